// C = A B^T on Hopper, for 64 x 32 of C. Warp 4 fetches tiles with
// TMA into two stages, and warps 0 to 3 multiply them with wgmma.
#include <cuda.h>
#include <cuda_fp16.h>
#include <stdint.h>

struct Stage { half a[64 * 64], b[32 * 64]; };

__device__ uint32_t at(const void* pointer) {
  return __cvta_generic_to_shared(pointer);
}

// Groups of eight rows are 1,024 bytes apart, swizzled over 128.
__device__ uint64_t describe(const half* tile) {
  const uint64_t swizzle = 1, stride = 1024 / 16;
  return swizzle << 62 | stride << 32 | 1 << 16 | at(tile) / 16;
}

__device__ void wait(uint64_t* barrier, int parity) {
  asm volatile("{ .reg .pred done; retry:"
    " mbarrier.try_wait.parity.shared.b64 done, [%0], %1;"
    " @!done bra retry; }" :: "r"(at(barrier)), "r"(parity)
    : "memory");
}

#define BARRIER(text, barrier, count) asm volatile( \
  "mbarrier." text ";" :: "r"(at(barrier)), "n"(count) : "memory")

#define TMA(to, map, x, barrier) asm volatile( \
  "cp.async.bulk.tensor.2d.shared::cluster.global" \
  ".mbarrier::complete_tx::bytes [%0], [%1, {%2, 0}], [%3];" \
  :: "r"(at(to)), "l"(&map), "r"(x), "r"(at(barrier)) : "memory")

#define FOUR(d) "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
#define SUMS(d) FOUR(d[0]), FOUR(d[1]), FOUR(d[2]), FOUR(d[3])
#define WGMMA(d, a, b) asm volatile( \
  "wgmma.mma_async.sync.aligned.m64n32k16.f32.f16.f16" \
  " {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12," \
  " %13, %14, %15}, %16, %17, 1, 1, 1, 0, 0;" \
  : SUMS(d) : "l"(a), "l"(b))

__global__ void hopper_gemm(const __grid_constant__ CUtensorMap A,
                            const __grid_constant__ CUtensorMap B,
                            float* C, int K) {
  __shared__ __align__(1024) Stage stages[2];
  __shared__ uint64_t full[2], empty[2];
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  if (threadIdx.x < 2) {
    BARRIER("init.shared.b64 [%0], %1", &full[lane], 1);
    BARRIER("init.shared.b64 [%0], %1", &empty[lane], 128);
    asm volatile("fence.proxy.async;" ::: "memory");
  }
  __syncthreads();

  if (warp == 4) {
    for (int step = 0; lane == 0 && step < K / 64; ++step) {
      int s = step % 2;
      if (step >= 2) wait(&empty[s], (step / 2 - 1) % 2);
      BARRIER("arrive.expect_tx.shared.b64 _, [%0], %1",
              &full[s], sizeof(Stage));
      TMA(stages[s].a, A, step * 64, &full[s]);
      TMA(stages[s].b, B, step * 64, &full[s]);
    }
    return;
  }

  float sum[4][4] = {};
  for (int step = 0; step < K / 64; ++step) {
    Stage& stage = stages[step % 2];
    wait(&full[step % 2], step / 2 % 2);
    asm volatile("wgmma.fence.sync.aligned;" : SUMS(sum));
    for (int k = 0; k < 64; k += 16)
      WGMMA(sum, describe(stage.a + k), describe(stage.b + k));
    asm volatile("wgmma.commit_group.sync.aligned;"
                 "wgmma.wait_group.sync.aligned 0;" : SUMS(sum));
    BARRIER("arrive.shared.b64 _, [%0], %1", &empty[step % 2], 1);
  }

  for (int n = 0; n < 4; ++n)
    for (int i = 0; i < 2; ++i) {
      int row = warp * 16 + i * 8 + lane / 4;
      float2 pair = {sum[n][2 * i], sum[n][2 * i + 1]};
      *(float2*)&C[row * 32 + n * 8 + lane % 4 * 2] = pair;
    }
}
