// C = A x B^T in CK Tile, for gfx942: four warps compute 64x64, with A and B staged through LDS.
// The rows in LDS are 128 bytes apart, so the lanes that read one column all meet in the same banks.
#include <hip/hip_runtime.h>
#include "ck_tile/core.hpp"
#include "ck_tile/ops/gemm/block/block_gemm_areg_breg_creg_v1.hpp"
#include "ck_tile/ops/gemm/block/block_gemm_areg_breg_creg_v1_custom_policy.hpp"
#include "ck_tile/ops/gemm/block/block_gemm_problem.hpp"
#include "ck_tile/ops/gemm/pipeline/tile_gemm_shape.hpp"

using namespace ck_tile;

using Warps     = sequence<2, 2, 1>;
using Shape     = TileGemmShape<sequence<64, 64, 64>, Warps, sequence<32, 32, 16>>;
using WarpGemm  = WarpGemmMfmaF16F16F32M32N32K16<>;
using BlockGemm = BlockGemmARegBRegCRegV1<
    BlockGemmProblem<half_t, half_t, float, 256, Shape>,
    BlockGemmARegBRegCRegV1CustomPolicy<half_t, half_t, float, Warps, WarpGemm>>;

// Eight lanes share a row, and each copies 16 bytes of it. A warp covers 8 rows, twice.
using Copy = tile_distribution_encoding<sequence<>, tuple<sequence<2, 4, 8>, sequence<8, 8>>,
                                        tuple<sequence<1>, sequence<1, 2>>,
                                        tuple<sequence<1>, sequence<2, 0>>,
                                        sequence<1, 2>, sequence<0, 1>>;

CK_TILE_HOST_DEVICE constexpr auto MakeLdsDescriptor()
{
    return make_naive_tensor_descriptor_packed(make_tuple(number<64>{}, number<64>{}), number<8>{});
}

template <typename T>
__device__ auto matrix(T* data, index_t rows, index_t columns)
{
    return make_naive_tensor_view<address_space_enum::global>(
        data, make_tuple(rows, columns), make_tuple(columns, 1), number<16 / sizeof(T)>{}, number<1>{});
}

__global__ __launch_bounds__(256) void ck_gemm(const half_t* A, const half_t* B, float* C, int M, int N, int K)
{
    constexpr auto lengths = make_tuple(number<64>{}, number<64>{});
    constexpr auto copy    = make_static_tile_distribution(Copy{});
    constexpr auto a_read  = make_static_tile_distribution(BlockGemm::MakeABlockDistributionEncode());
    constexpr auto b_read  = make_static_tile_distribution(BlockGemm::MakeBBlockDistributionEncode());

    alignas(16) __shared__ half_t lds[2][MakeLdsDescriptor().get_element_space_size()];
    auto a_lds = make_tensor_view<address_space_enum::lds>(lds[0], MakeLdsDescriptor());
    auto b_lds = make_tensor_view<address_space_enum::lds>(lds[1], MakeLdsDescriptor());
    auto a_in  = make_tile_window(a_lds, lengths, {0, 0}, copy);
    auto b_in  = make_tile_window(b_lds, lengths, {0, 0}, copy);

    const index_t m = blockIdx.y * 64, n = blockIdx.x * 64;
    auto sum = BlockGemm::MakeCBlockTile();
    clear_tile(sum);
    for(index_t k = 0; k < K; k += 64)
    {
        store_tile(a_in, load_tile(make_tile_window(matrix(A, M, K), lengths, {m, k}, copy)));
        store_tile(b_in, load_tile(make_tile_window(matrix(B, N, K), lengths, {n, k}, copy)));
        block_sync_lds();
        const auto a = load_tile(make_tile_window(a_lds, lengths, {0, 0}, a_read));
        const auto b = load_tile(make_tile_window(b_lds, lengths, {0, 0}, b_read));
        BlockGemm{}(sum, a, b);
        block_sync_lds();
    }
    auto result = make_tile_window(matrix(C, M, N), lengths, {m, n});
    store_tile(result, sum);
}
