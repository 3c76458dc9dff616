// CuTe: ldmatrix on a swizzled tensor
// group: CuTe
// at: 17, 40

auto atom = composition(Swizzle<3, 3, 3>{},
    Layout<Shape<_8, _64>, Stride<_64, _1>>{});
Tensor sA = make_tensor(make_smem_ptr<half_t>(smem),
    tile_to_shape(atom, Shape<_32, _64>{}));

auto mma = make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{},
    Layout<Shape<_2, _1>>{});
auto load = make_tiled_copy_A(
    Copy_Atom<SM75_U32x4_LDSM_N, half_t>{}, mma);

// Each lane gives ldmatrix the address of one row.
Tensor tXsA = load.get_slice(threadIdx.x).partition_S(sA);
