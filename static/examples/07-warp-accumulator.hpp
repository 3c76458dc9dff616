// One warp: a 32x32 MFMA accumulator
// group: Composable Kernel
// arch: gfx942
// at: 9, 5

// A lane keeps one column. Its 16 values are four
// groups of four rows, which the two halves of the
// warp take in turn.
constexpr index_t kGroups = 4, kHalves = 2;
constexpr index_t kRun = 4;

using WarpAccumulator = tile_distribution_encoding<
    sequence<>,
    tuple<sequence<kGroups, kHalves, kRun>,
          sequence<32>>,
    tuple<sequence<1, 2>>,
    tuple<sequence<1, 0>>,
    sequence<1, 1>,
    sequence<0, 2>>;
