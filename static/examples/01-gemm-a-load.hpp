// GEMM: a block loads its A tile, 16 bytes per lane
// group: Composable Kernel
// arch: gfx942
// define: Problem::kBlockSize = 256
// define: Shape::kM = 128
// define: Shape::kK = 64
// define: Problem::ADataType = half_t
// at: 17, 40

// Paste your own code over this: CK, CuTe,
// Triton, or the name of an instruction.

template <typename Problem>
CK_TILE_DEVICE constexpr auto MakeALoad()
{
  using Shape = typename Problem::BlockGemmShape;
  using Elem  = typename Problem::ADataType;

  // One 16-byte load for each lane.
  constexpr index_t kVec  = 16 / sizeof(Elem);
  constexpr index_t kCols = Shape::kK / kVec;
  constexpr index_t kRows =
      get_warp_size() / kCols;
  constexpr index_t kWarps =
      Problem::kBlockSize / get_warp_size();
  constexpr index_t kTrips =
      Shape::kM / (kWarps * kRows);
  static_assert(
      kTrips * kWarps * kRows == Shape::kM,
      "the trips must cover every row");

  return make_static_tile_distribution(
    tile_distribution_encoding<
      sequence<>,
      tuple<sequence<kTrips, kWarps, kRows>,
            sequence<kCols, kVec>>,
      tuple<sequence<1>, sequence<1, 2>>,
      tuple<sequence<1>, sequence<2, 0>>,
      sequence<1, 2>,
      sequence<0, 1>>{});
}
