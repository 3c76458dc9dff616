// Triton: operand A of a dot on four warps
// group: Triton
// shape: 64x32
// pick: a
// at: 25, 10

#mma = #ttg.nvidia_mma<{
  versionMajor = 2, versionMinor = 0,
  warpsPerCTA = [2, 2], instrShape = [16, 8]
}>
#a = #ttg.dot_op<{
  opIdx = 0, parent = #mma, kWidth = 2
}>
