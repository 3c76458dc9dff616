// A transpose through shared memory, so that both the reads and
// the writes of global memory run along rows.

// Where a tile's element lies in shared memory.
__device__ int place(int row, int col) {
  return row * 32 + col;
}

__global__ void transpose(const float* in, float* out, int n) {
  __shared__ float tile[32 * 33];
  int x = threadIdx.x;
  in += blockIdx.y * 32 * n + blockIdx.x * 32;
  out += blockIdx.x * 32 * n + blockIdx.y * 32;

  for (int y = threadIdx.y; y < 32; y += 8) {
    float value = in[y * n + x];
    tile[place(y, x)] = value;
  }
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += 8) {
    float value = tile[place(x, y)];
    out[y * n + x] = value;
  }
}
