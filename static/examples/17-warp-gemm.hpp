// A warp GEMM, by its name in CK
// group: Composable Kernel
// arch: gfx942
// operand: A
// at: 5, 20

using Gemm = WarpGemmDispatcher<
    half_t, half_t, float, 16, 16, 32, false>;
