// The accumulator of a block's XDL traits
// group: Composable Kernel
// arch: gfx942
// define: BlockSize = 256
// define: MPerBlock = 128
// define: NPerBlock = 128
// define: KPerBlock = 32
// define: DataType = half_t
// at: 41, 70

using Traits =
    BlockwisGemmXdlTraits<32, 32, 2, 2, 8>;
