// Mojo: a tile, vectorised and distributed
// group: Other languages
// pick: mine
// at: 20, 11

comptime threads = Layout.row_major(16, 4)
var tile = LayoutTensor[
    DType.float16, Layout.row_major(32, 32)
](ptr)
var mine = tile.vectorize[1, 8]().distribute[
    threads
](thread_idx.x)
