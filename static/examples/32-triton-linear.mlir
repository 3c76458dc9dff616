// Triton: a linear layout, bit by bit
// group: Triton
// shape: 16x16
// at: 3, 5

// Each basis is the step along the rows and
// the columns that one bit of an index makes.
#linear = #ttg.linear<{
  register = [[0, 1], [8, 0]],
  lane = [[0, 2], [0, 4],
          [1, 0], [2, 0], [4, 0]],
  warp = [[0, 8]],
  block = []
}>
