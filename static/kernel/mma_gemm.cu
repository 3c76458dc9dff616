// C = A B on tensor cores. Four warps make 64 x 64 of C.
#include <cuda_fp16.h>

// Where a tile's element lies in shared memory.
__device__ int place(int row, int col) {
  return row * 64 + col;
}

#define LDMATRIX(how, r, from) asm volatile( \
  "ldmatrix.sync.aligned.m8n8." how ".shared.b16" \
  " {%0, %1, %2, %3}, [%4];" \
  : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3]) \
  : "r"(unsigned(__cvta_generic_to_shared(from))))

#define MMA(d, a, b0, b1) asm volatile( \
  "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32" \
  " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}," \
  " {%0, %1, %2, %3};" \
  : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) \
  : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1))

__global__ void mma_gemm(const half* A, const half* B, float* C,
                         int N, int K) {
  __shared__ __align__(128) half As[64 * 72], Bs[64 * 72];
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  A += blockIdx.y * 64 * K;
  B += blockIdx.x * 64;
  C += blockIdx.y * 64 * N + blockIdx.x * 64;
  float sum[8][4] = {};

  for (int k0 = 0; k0 < K; k0 += 64) {
    for (int i = threadIdx.x; i < 512; i += 128) {
      int row = i / 8, col = i % 8 * 8;
      int a = row * K + k0 + col, b = (k0 + row) * N + col;
      (uint4&)As[place(row, col)] = (uint4&)A[a];
      (uint4&)Bs[place(row, col)] = (uint4&)B[b];
    }
    __syncthreads();
    int row = lane % 16, col = lane / 16 * 8;
    for (int k = 0; k < 64; k += 16) {
      unsigned a[4], b[4];
      half* from = &As[place(warp * 16 + row, k + col)];
      LDMATRIX("x4", a, from);
      for (int n = 0; n < 64; n += 16) {
        from = &Bs[place(k + row, n + col)];
        LDMATRIX("x4.trans", b, from);
        for (int j = 0; j < 2; ++j)
          MMA(sum[n / 8 + j], a, b[2 * j], b[2 * j + 1]);
      }
    }
    __syncthreads();
  }

  for (int n = 0; n < 8; ++n)
    for (int i = 0; i < 2; ++i) {
      int row = warp * 16 + i * 8 + lane / 4;
      int col = n * 8 + lane % 4 * 2;
      float2 pair = {sum[n][2 * i], sum[n][2 * i + 1]};
      *(float2*)&C[row * N + col] = pair;
    }
}
