// Triton: a blocked layout that wraps around its tensor
// shape: 64x64

#blocked = #ttg.blocked<{
  sizePerThread = [1, 8],
  threadsPerWarp = [4, 8],
  warpsPerCTA = [4, 1],
  order = [1, 0]
}>
