// A compiler's message, pasted as it came
// group: Composable Kernel
// arch: gfx942
// at: 17, 9

copy_kernel.hip:57:14: error: implicit instantiation of undefined template 'Reveal<ck_tile::tile_distribution_encoding<ck_tile::sequence<>, ck_tile::tuple<ck_tile::sequence<2, 16>, ck_tile::sequence<4, 8>>, ck_tile::tuple<ck_tile::sequence<1>, ck_tile::sequence<1, 2>>, ck_tile::tuple<ck_tile::sequence<0>, ck_tile::sequence<1, 0>>, ck_tile::sequence<2>, ck_tile::sequence<1>>>'
   57 |   Reveal<Dst> what;
      |               ^
