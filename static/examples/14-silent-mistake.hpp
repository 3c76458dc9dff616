// A mistake that CK compiles: half the tile has no owner
// group: Composable Kernel
// arch: gfx942
// at: 3, 9

// The first Y should have minor 0, for kTrips.
// It names the warp's component again. Make the
// last line sequence<0, 1>, and the holes close.
constexpr index_t kTrips = 2, kWarps = 2;

using Mistaken = tile_distribution_encoding<
    sequence<>,
    tuple<sequence<kTrips, kWarps, 8>,
          sequence<8, 4>>,
    tuple<sequence<1>, sequence<1, 2>>,
    tuple<sequence<1>, sequence<2, 0>>,
    sequence<1, 2>,
    sequence<1, 1>>;
