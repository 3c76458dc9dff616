// Block GEMM: operand A, embedded and held by two warps
// group: Composable Kernel
// arch: gfx942
// define: kMWarps = 2
// define: kNWarps = 2
// at: 17, 5

// What one warp feeds to a 32x32x8 instruction.
using WarpA = tile_distribution_encoding<
    sequence<>,
    tuple<sequence<32>, sequence<2, 4>>,
    tuple<sequence<2, 1>>,
    tuple<sequence<0, 0>>,
    sequence<2>,
    sequence<1>>;

template <index_t kMWarps, index_t kNWarps>
constexpr auto MakeBlockA()
{
  constexpr index_t kMTrips = 4 / kMWarps;
  constexpr index_t kKTrips = 32 / 8;

  // Warps side by side along N need the same A,
  // so that digit of the warp goes to R.
  using Warps = tile_distribution_encoding<
      sequence<kNWarps>,
      tuple<sequence<kMTrips, kMWarps>,
            sequence<kKTrips>>,
      tuple<sequence<1, 0>>,
      tuple<sequence<1, 0>>,
      sequence<1, 2>,
      sequence<0, 0>>;

  return make_static_tile_distribution(
    detail::make_embed_tile_distribution_encoding(
      Warps{}, WarpA{}));
}
