// Three dimensions: a copy of four attention heads

constexpr index_t kHeads = 4, kTokens = 16, kDepth = 32;

// A warp for each head; the picture stacks the heads.
using HeadCopy = tile_distribution_encoding<
    sequence<>,
    tuple<sequence<kHeads>,
          sequence<kTokens / 8, 8>,
          sequence<kDepth / 4, 4>>,
    tuple<sequence<1>, sequence<2, 3>>,
    tuple<sequence<0>, sequence<1, 0>>,
    sequence<2, 3>,
    sequence<0, 1>>;
