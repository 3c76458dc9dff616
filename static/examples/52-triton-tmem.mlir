// Triton: a tile in tensor memory
// group: Tensor memory
// shape: 128x64
// at: 70, 9

#tmem = #ttng.tensor_memory_encoding<
  blockM = 64, blockN = 64, colStride = 1>
