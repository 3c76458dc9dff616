// Three dimensions: a copy of four attention heads
// group: Composable Kernel
// arch: gfx942
// at: 1, 5, 9

constexpr index_t kHeads = 4, kTokens = 16;
constexpr index_t kDepth = 32;

// A warp for each head. The picture stacks them.
using HeadCopy = tile_distribution_encoding<
    sequence<>,
    tuple<sequence<kHeads>,
          sequence<kTokens / 8, 8>,
          sequence<kDepth / 4, 4>>,
    tuple<sequence<1>, sequence<2, 3>>,
    tuple<sequence<0>, sequence<1, 0>>,
    sequence<2, 3>,
    sequence<0, 1>>;
