// C = A B on AMD's matrix cores, with B stored as N x K. Each
// of four waves computes 32 x 32 of a 64 x 64 tile.
#include <hip/hip_runtime.h>

using half = _Float16;
using half8 = half __attribute__((ext_vector_type(8)));
using float16 = float __attribute__((ext_vector_type(16)));

// Where a tile's element lies in LDS.
__device__ int place(int row, int col) {
  return row * 64 + col;
}

__global__ __launch_bounds__(256) void mfma_gemm(
    const half* A, const half* B, float* C, int N, int K) {
  __shared__ __align__(16) half As[64 * 72], Bs[64 * 72];
  int lane = threadIdx.x % 64, wave = threadIdx.x / 64;
  int m = wave / 2 * 32, n = wave % 2 * 32;
  A += blockIdx.y * 64 * K;
  B += blockIdx.x * 64 * K;
  C += blockIdx.y * 64 * N + blockIdx.x * 64;
  float16 sum = {};

  for (int k0 = 0; k0 < K; k0 += 64) {
    for (int i = threadIdx.x; i < 512; i += 256) {
      int row = i / 8, col = i % 8 * 8;
      half8 a = *(const half8*)&A[row * K + k0 + col];
      half8 b = *(const half8*)&B[row * K + k0 + col];
      *(half8*)&As[place(row, col)] = a;
      *(half8*)&Bs[place(row, col)] = b;
    }
    __syncthreads();
    // A lane reads eight k at once, which feed two MFMAs.
    for (int k = 0; k < 64; k += 16) {
      int row = lane % 32, col = k + lane / 32 * 8;
      half8 a = *(half8*)&As[place(m + row, col)];
      half8 b = *(half8*)&Bs[place(n + row, col)];
      for (int h = 0; h < 2; ++h)
        sum = __builtin_amdgcn_mfma_f32_32x32x8f16(
            h ? a.hi : a.lo, h ? b.hi : b.lo, sum, 0, 0, 0);
    }
    __syncthreads();
  }

  for (int i = 0; i < 16; ++i) {
    int row = i / 4 * 8 + lane / 32 * 4 + i % 4;
    C[(m + row) * N + n + lane % 32] = sum[i];
  }
}
