// CuTe: 128 threads copy a tile in 16-byte vectors
// group: CuTe
// at: 5, 20

using namespace cute;

// Eight threads share a row of 64 halves.
auto threads = Layout<Shape<_16, _8>,
                      Stride<_8, _1>>{};
auto values  = Layout<Shape<_1, _8>>{};

auto copy = make_tiled_copy(
    Copy_Atom<UniversalCopy<uint128_t>, half_t>{},
    threads, values);
