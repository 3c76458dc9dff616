// Attention: Q stays in registers, sliced along the head
// group: Composable Kernel
// arch: gfx942
// define: kHeadDim = 128
// define: kStep = 1
// at: 17, 5

// A warp keeps its 32 queries throughout.
constexpr index_t kChunks = kHeadDim / 16;

constexpr auto q_all =
  make_static_tile_distribution(
    tile_distribution_encoding<
        sequence<>,
        tuple<sequence<1, 4, 32>,
              sequence<kChunks, 2, 8>>,
        tuple<sequence<1>, sequence<2, 1>>,
        tuple<sequence<1>, sequence<1, 2>>,
        sequence<1, 2, 2>,
        sequence<0, 0, 2>>{});

// Each step along the head takes 32 columns.
auto q_step = get_slice_tile(
    make_static_distributed_tensor<half_t>(q_all),
    sequence<0, 32 * kStep>{},
    sequence<128, 32 * (kStep + 1)>{});
