// Triton: a blocked layout that wraps around its tensor
// group: Triton
// shape: 64x64
// at: 17, 40

#blocked = #ttg.blocked<{
  sizePerThread = [1, 8],
  threadsPerWarp = [4, 8],
  warpsPerCTA = [4, 1],
  order = [1, 0]
}>
