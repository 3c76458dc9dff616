// CuTe: a thread's partition of a tensor
// group: CuTe
// pick: mine
// at: 25, 10

using namespace cute;

Tensor sA = make_tensor(
    make_smem_ptr(pool),
    Layout<Shape<_64, _32>, Stride<_32, _1>>{});
auto mma = make_tiled_mma(
    SM80_16x8x16_F32F16F16F32_TN{},
    Layout<Shape<_4, _1>>{});
Tensor mine =
    mma.get_slice(threadIdx.x).partition_A(sA);
