// Attention: the scores, and their row maximum
// group: Composable Kernel
// arch: gfx942
// pick: scores
// at: 17, 40

struct Softmax
{
  static constexpr index_t kWarps = 4;
  static constexpr index_t kKeys  = 64;

  // A transposed accumulator: a lane keeps one
  // query, so it reduces half of a row alone.
  using scores = tile_distribution_encoding<
      sequence<>,
      tuple<sequence<1, kWarps, 32>,
            sequence<kKeys / 8, 2, 4>>,
      tuple<sequence<1>, sequence<2, 1>>,
      tuple<sequence<1>, sequence<1, 2>>,
      sequence<1, 2, 2>,
      sequence<0, 0, 2>>;

  // Pick this to see two lanes share each row.
  static constexpr auto row_max =
   detail::make_reduce_tile_distribution_encoding(
      scores{}, sequence<1>{});
};
