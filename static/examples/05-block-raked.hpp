// Block-raked: the block sweeps down the tile together
// group: Composable Kernel
// arch: gfx942
// at: 17, 40

constexpr index_t kThreads = 256;
constexpr index_t kRows    = 128;
constexpr index_t kColumns = 64;
constexpr index_t kVector  = 8;

using Rake = tile_distribution_encoding_pattern_2d<
    kThreads, kRows, kColumns, kVector,
    tile_distribution_pattern::block_raked>;

constexpr auto block_raked_load =
    Rake::make_2d_static_tile_distribution();
