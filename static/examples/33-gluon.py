// Gluon: a blocked layout, column by column
// group: Triton
// shape: 32x32
// at: 9, 6

from triton.experimental.gluon import language as gl

layout = gl.BlockedLayout(
    size_per_thread=[4, 1],
    threads_per_warp=[8, 4],
    warps_per_cta=[1, 4],
    order=[0, 1])
