// Reduction: after a row sum, 16 lanes hold each result
// group: Composable Kernel
// arch: gfx942
// at: 5

constexpr auto input = tile_distribution_encoding<
    sequence<>,
    tuple<sequence<4, 4, 4>, sequence<16, 4>>,
    tuple<sequence<1>, sequence<1, 2>>,
    tuple<sequence<1>, sequence<2, 0>>,
    sequence<1, 2>,
    sequence<0, 1>>{};

// The lanes that spanned a row move to R.
constexpr auto row_sums =
  detail::make_reduce_tile_distribution_encoding(
      input, sequence<1>{});
