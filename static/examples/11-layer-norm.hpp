// Layer norm: a row for each warp, and the weights they share
// group: Composable Kernel
// arch: gfx942
// define: Problem::kHidden = 768
// define: Problem::XDataType = bf16_t
// pick: Activations
// at: 1, 300

template <typename Problem>
struct NormPolicy
{
  using X = typename Problem::XDataType;
  static constexpr index_t kRows  = 4;
  static constexpr index_t kLanes =
      get_warp_size();
  static constexpr index_t kShare =
      Problem::kHidden / kLanes;
  static constexpr index_t kVec =
      gcd(kShare, index_t(16 / sizeof(X)));
  static constexpr index_t kTrips =
      kShare / kVec;
  static_assert(Problem::kHidden % kLanes == 0);

  using Activations = tile_distribution_encoding<
      sequence<>,
      tuple<sequence<kRows>,
            sequence<kTrips, kLanes, kVec>>,
      tuple<sequence<1>, sequence<2>>,
      tuple<sequence<0>, sequence<1>>,
      sequence<2, 2>,
      sequence<0, 2>>;

  // One dimension; every warp has a copy.
  using Weights = tile_distribution_encoding<
      sequence<kRows>,
      tuple<sequence<kTrips, kLanes, kVec>>,
      tuple<sequence<0>, sequence<1>>,
      tuple<sequence<0>, sequence<1>>,
      sequence<1, 1>,
      sequence<0, 2>>;
};
