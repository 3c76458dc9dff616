// A million elements: 1024x1024 over sixteen warps
// group: Composable Kernel
// arch: gfx942
// at: 300, 500

using Large = tile_distribution_encoding<
    sequence<>,
    tuple<sequence<4, 4, 8, 8>,
          sequence<2, 4, 8, 16>>,
    tuple<sequence<1, 2>, sequence<1, 2>>,
    tuple<sequence<1, 1>, sequence<2, 2>>,
    sequence<1, 2, 1, 2>,
    sequence<0, 0, 3, 3>>;
