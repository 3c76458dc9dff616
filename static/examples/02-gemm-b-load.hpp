// GEMM: the B load follows B's memory order
// group: Composable Kernel
// arch: gfx942
// define: Problem::BLayout = RowMajor
// define: Problem::BDataType = bf16_t
// define: Problem::kN = 128
// define: Problem::kK = 32
// at: 9, 20

// The tile is N x K either way; only the direction
// of the vectors changes. Try ColumnMajor.
template <typename Problem>
CK_TILE_DEVICE constexpr auto MakeBLoad()
{
  using Elem = typename Problem::BDataType;
  constexpr index_t kVec   = 16 / sizeof(Elem);
  constexpr index_t kWarps = 4;
  constexpr index_t kWave  = get_warp_size();

  if constexpr(std::is_same_v<
      typename Problem::BLayout,
      tensor_layout::gemm::RowMajor>)
  {
    constexpr index_t nLanes = Problem::kN / kVec;
    constexpr index_t kLanes = kWave / nLanes;
    constexpr index_t kTrips =
        Problem::kK / (kWarps * kLanes);
    static_assert(kTrips * kWarps * kLanes ==
                  Problem::kK);
    return make_static_tile_distribution(
      tile_distribution_encoding<
        sequence<>,
        tuple<sequence<nLanes, kVec>,
              sequence<kTrips, kWarps, kLanes>>,
        tuple<sequence<2>, sequence<2, 1>>,
        tuple<sequence<1>, sequence<2, 0>>,
        sequence<2, 1>,
        sequence<0, 1>>{});
  }
  else
  {
    constexpr index_t kLanes = Problem::kK / kVec;
    constexpr index_t nLanes = kWave / kLanes;
    constexpr index_t nTrips =
        Problem::kN / (kWarps * nLanes);
    static_assert(nTrips * kWarps * nLanes ==
                  Problem::kN);
    return make_static_tile_distribution(
      tile_distribution_encoding<
        sequence<>,
        tuple<sequence<nTrips, kWarps, nLanes>,
              sequence<kLanes, kVec>>,
        tuple<sequence<1>, sequence<1, 2>>,
        tuple<sequence<1>, sequence<2, 0>>,
        sequence<1, 2>,
        sequence<0, 1>>{});
  }
}
