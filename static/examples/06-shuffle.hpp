// Shuffle: turn row vectors into column vectors in registers
// group: Composable Kernel
// arch: gfx942
// pick: as_loaded
// other: as_stored
// tab: moves
// at: 5, 9

// Both give a thread the same 4 x 8 block. Only
// the Ys' order differs: shuffle_tile applies.
template <typename YMajor, typename YMinor>
using Block4x8 = tile_distribution_encoding<
    sequence<>,
    tuple<sequence<2, 8, 4>, sequence<8, 8>>,
    tuple<sequence<1>, sequence<1, 2>>,
    tuple<sequence<0>, sequence<1, 0>>,
    YMajor, YMinor>;

using as_loaded =
    Block4x8<sequence<1, 2>, sequence<2, 1>>;
using as_stored =
    Block4x8<sequence<2, 1>, sequence<1, 2>>;
