// Kernels whose results are known by construction. Each brings instructions that the others do not.
#include <hip/hip_runtime.h>

template <class T, int N> using Vector = T __attribute__((ext_vector_type(N)));
using half = _Float16;
constexpr int WAVE = warpSize;

// A transpose of 32x32 by one thread for each few elements, from any type to any other.
template <class In, class Out, int RUN>
__global__ void flip(const In* in, Out* out, int n) {
    __shared__ In tile[32][32 + 4];
    for (int i = threadIdx.x * RUN; i < 1024; i += blockDim.x * RUN)
        for (int j = 0; j < RUN; ++j) tile[i / 32][i % 32 + j] = in[i / 32 * n + i % 32 + j];
    __syncthreads();
    for (int i = threadIdx.x * RUN; i < 1024; i += blockDim.x * RUN) {
        Vector<Out, RUN> run;
        for (int j = 0; j < RUN; ++j) run[j] = tile[i % 32 + j][i / 32];
        *(Vector<Out, RUN>*)&out[i / 32 * n + i % 32] = run;
    }
}
template __global__ void flip<char, char, 8>(const char*, char*, int);
template __global__ void flip<char, float, 4>(const char*, float*, int);
template __global__ void flip<short, int, 2>(const short*, int*, int);
template __global__ void flip<half, half, 4>(const half*, half*, int);
template __global__ void flip<half, float, 4>(const half*, float*, int);
template __global__ void flip<float, half, 4>(const float*, half*, int);
template __global__ void flip<float, __bf16, 4>(const float*, __bf16*, int);
template __global__ void flip<__bf16, float, 4>(const __bf16*, float*, int);
template __global__ void flip<double, double, 2>(const double*, double*, int);

// C = A B with no matrix instruction, for any sizes up to 16 x 16.
template <class In, class Sum>
__global__ void plain_product(const In* A, const In* B, Sum* C, int M, int N, int K) {
    __shared__ In As[16][16], Bs[16][16];
    const int x = threadIdx.x, y = threadIdx.y;
    Sum sum = 0;
    for (int k0 = 0; k0 < K; k0 += 16) {
        As[y][x] = y < M && k0 + x < K ? A[y * K + k0 + x] : In(0);
        Bs[x][y] = x < N && k0 + y < K ? B[(k0 + y) * N + x] : In(0);
        __syncthreads();
        for (int k = 0; k < 16; ++k) sum += Sum(As[y][k]) * Sum(Bs[x][k]);
        __syncthreads();
    }
    if (y < M && x < N) C[y * N + x] = sum;
}
template __global__ void plain_product<float, float>(const float*, const float*, float*, int, int, int);
template __global__ void plain_product<half, float>(const half*, const half*, float*, int, int, int);
template __global__ void plain_product<half, half>(const half*, const half*, half*, int, int, int);
template __global__ void plain_product<signed char, int>(const signed char*, const signed char*, int*, int, int, int);
template __global__ void plain_product<double, double>(const double*, const double*, double*, int, int, int);

// One wave multiplies 16 x 16 by the transpose of 16 x 16. With `wrong`, a lane loads its neighbour's row.
__global__ void one_mma(const half* A, const half* B, float* C, int wrong) {
    const int lane = threadIdx.x, row = lane % 16, set = lane / 16;
    A += 16 * (wrong && lane == 19 ? 2 : row);
    B += 16 * row;
#if defined(__GFX12__)
    auto d = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(((Vector<half, 8>*)A)[set], ((Vector<half, 8>*)B)[set], {});
    for (int i = 0; i < 8; ++i) C[(8 * set + i) * 16 + row] = d[i];
#elif defined(__GFX11__)
    auto d = __builtin_amdgcn_wmma_f16_16x16x16_f16_w32(*(Vector<half, 16>*)A, *(Vector<half, 16>*)B, {}, true);
    for (int i = 0; i < 8; ++i) C[(2 * i + set) * 16 + row] = d[2 * i + 1];
#else
    auto d = __builtin_amdgcn_mfma_f32_16x16x16f16(((Vector<half, 4>*)A)[set], ((Vector<half, 4>*)B)[set], {}, 0, 0, 0);
    for (int i = 0; i < 4; ++i) C[(4 * set + i) * 16 + row] = d[i];
#endif
}

#ifdef __GFX9__
// C (64 x 4) = A (64 x 4) times the transpose of B (4 x 4), as sixteen blocks.
__global__ void by_blocks(const Vector<half, 4>* A, const Vector<half, 4>* B, float* C) {
    const int lane = threadIdx.x;
    auto d = __builtin_amdgcn_mfma_f32_4x4x4f16(A[lane], B[lane % 4], {}, 0, 0, 0);
    for (int i = 0; i < 4; ++i) C[(lane / 4 * 4 + i) * 4 + lane % 4] = d[i];
}

// The same transpose of 16 x 16, which reaches LDS without passing through registers.
__global__ void direct(const float* in, float* out) {
    __shared__ float tile[256];
    __builtin_amdgcn_global_load_lds((float*)in + threadIdx.x, tile + threadIdx.x / 64 * 64, 4, 0, 0);
    __syncthreads();
    out[threadIdx.x] = tile[threadIdx.x % 16 * 16 + threadIdx.x / 16];
}
#endif

// Each element goes to other lanes and comes back.
__global__ void round_trip(const int* in, int* out) {
    int x = in[threadIdx.x];
    x = __builtin_amdgcn_mov_dpp(x, 0x140, 15, 15, false);  // It mirrors each row of 16.
    x = __shfl_xor(x, 15);
    x = __builtin_amdgcn_mov_dpp(x, 0x123, 15, 15, false);  // Lane l gets that of lane l - 3, around its row.
    x = __shfl(x, threadIdx.x + 3, 16);
    x = __builtin_amdgcn_mov_dpp(x, 0x1b, 15, 15, false);  // It reverses each quad.
    x = __builtin_amdgcn_ds_swizzle(x, 0x0c1f);  // XOR by 3.
    x = __builtin_amdgcn_ds_permute(4 * (threadIdx.x + 5), x);
    x = __shfl(x, threadIdx.x + 5);
#ifndef __GFX9__
    x = __builtin_amdgcn_permlanex16(x, x, 0x76543210, 0xfedcba98, false, false);
    x = __shfl_xor(x, 16);
#endif
    out[threadIdx.x] = x;
}

// After branches on data, all lanes run again, and their accesses are counted.
__global__ void after_branches(const float* in, float* out, float* other) {
    __shared__ float tile[64 * 32];
    float x = in[threadIdx.x];
    if (x > 0) {
        if (x > 5) x = in[threadIdx.x + 64] * x;
    } else {
        x = in[threadIdx.x + 128] + x;
    }
    while (x > 1) x /= 3;
    tile[threadIdx.x * 32] = x;
    __syncthreads();
    out[threadIdx.x] = tile[(63 - threadIdx.x) * 32];
}

__global__ void by_data(const int* in, int* out) {
    __shared__ int counts[64];
    counts[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(&counts[in[threadIdx.x] & 63], 1);
    __syncthreads();
    atomicAdd(out + threadIdx.x, counts[threadIdx.x]);
}

__global__ void no_barrier(const float* in, float* out) {
    __shared__ float tile[256];
    tile[threadIdx.x] = in[threadIdx.x];
    out[threadIdx.x] = ((volatile float*)tile)[255 - threadIdx.x];
}

// Three static buffers and a dynamic one, each with a tensor of its own.
__global__ void buffers(const char* a, const float* b, const float* c, const double* d, float* out) {
    __shared__ char bytes[128];
    __shared__ float second[64], first[64];
    extern __shared__ double rest[];
    const int t = threadIdx.x;
    bytes[t] = a[t], first[t] = b[t], second[t] = c[t], rest[t] = d[t];
    __syncthreads();
    out[t] = bytes[t ^ 1] + first[t ^ 1] + second[t ^ 1] + rest[t ^ 1];
}

__device__ __attribute__((noinline)) void move(float* to, const float* from) { *to = *from; }
__constant__ const int ORDER[4] = {2, 0, 3, 1}, BACK[4] = {1, 3, 0, 2};

// Generic pointers, a call, and constant tables.
__global__ void through_a_call(const float* in, float* out) {
    __shared__ float tile[64];
    const int t = threadIdx.x, quad = t / 4 * 4;
    move(tile + t, in + quad + ORDER[t % 4]);
    __syncthreads();
    move(out + t, tile + quad + BACK[t % 4]);
}

// The buffer ends after `count` elements, so the stores past it are dropped.
__global__ void bounded(const int* in, int* out, int count) {
    const int flags = WAVE == 64 ? 0x27000 : 0x31027000;
    auto from = __builtin_amdgcn_make_buffer_rsrc((void*)in, 0, 4 * count, flags);
    auto to = __builtin_amdgcn_make_buffer_rsrc(out, 0, 4 * count, flags);
    auto four = __builtin_amdgcn_raw_buffer_load_b128(from, 16 * threadIdx.x, 0, 0);
    __builtin_amdgcn_raw_buffer_store_b128(four, to, 16 * threadIdx.x, 0, 0);
}
