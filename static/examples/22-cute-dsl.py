// CuTe DSL: 64 threads take 2x4 patches
// group: CuTe
// shape: 16x32
// at: 5, 9

import cutlass.cute as cute

# (thread, value) to an element of a 16x32 tile,
# counted down its columns.
tv = cute.make_layout(
    ((8, 8), (4, 2)),
    stride=((64, 2), (16, 1)))
