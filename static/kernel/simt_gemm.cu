// C = A B with no tensor cores. A block of 256 threads makes
// 64 x 64 of C, and each thread 4 x 4 of that.

// A's 64 x 16 tile is stored by columns, so that one load gives a
// thread its four rows.
__device__ int place(int row, int col) {
  return col * 64 + row;
}

__global__ void simt_gemm(const float* A, const float* B, float* C,
                          int N, int K) {
  __shared__ __align__(16) float As[68 * 16], Bs[16 * 64];
  int row = threadIdx.x / 16 * 4, col = threadIdx.x % 16 * 4;
  A += blockIdx.y * 64 * K;
  B += blockIdx.x * 64;
  C += blockIdx.y * 64 * N + blockIdx.x * 64;
  float sum[4][4] = {};

  for (int k0 = 0; k0 < K; k0 += 16, A += 16, B += 16 * N) {
    for (int i = threadIdx.x; i < 1024; i += 256) {
      float a = A[i / 16 * K + i % 16];
      float b = B[i / 64 * N + i % 64];
      As[place(i / 16, i % 16)] = a;
      Bs[i] = b;
    }
    __syncthreads();
    for (int k = 0; k < 16; ++k) {
      float4 a = *(float4*)&As[place(row, k)];
      float4 b = *(float4*)&Bs[k * 64 + col];
      float down[] = {a.x, a.y, a.z, a.w};
      float across[] = {b.x, b.y, b.z, b.w};
      for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 4; ++j)
          sum[i][j] += down[i] * across[j];
    }
    __syncthreads();
  }

  for (int i = 0; i < 4; ++i) {
    float4 four = {sum[i][0], sum[i][1], sum[i][2], sum[i][3]};
    *(float4*)&C[(row + i) * N + col] = four;
  }
}
