// C = A B^T on Blackwell, for 128 x 192 of C in three tiles. Two
// accumulators in tensor memory take turns: while one is read out,
// tcgen05.mma fills the other.
#include <cuda.h>
#include <cuda_fp16.h>
#include <stdint.h>

__device__ uint32_t at(const void* pointer) {
  return __cvta_generic_to_shared(pointer);
}

// Groups of eight rows are 1,024 bytes apart, swizzled over 128.
__device__ uint64_t describe(const half* tile) {
  const uint64_t swizzle = 2, version = 1, stride = 1024 / 16;
  return swizzle << 61 | version << 46 | stride << 32 | 1 << 16
       | at(tile) / 16;
}

__device__ void wait(uint64_t* barrier) {
  asm volatile("{ .reg .pred done; retry:"
    " mbarrier.try_wait.parity.shared.b64 done, [%0], 0;"
    " @!done bra retry; } tcgen05.fence::after_thread_sync;"
    :: "r"(at(barrier)) : "memory");
}

__device__ void sync_block() {
  asm volatile("tcgen05.fence::before_thread_sync;" ::: "memory");
  __syncthreads();
  asm volatile("tcgen05.fence::after_thread_sync;" ::: "memory");
}

#define PTX(text, word) asm volatile(text :: "r"(word) : "memory")

#define TMA(to, map, barrier) asm volatile( \
  "cp.async.bulk.tensor.2d.shared::cluster.global" \
  ".mbarrier::complete_tx::bytes [%0], [%1, {0, 0}], [%2];" \
  :: "r"(at(to)), "l"(&map), "r"(at(barrier)) : "memory")

// The instruction descriptor says f32 from f16, N = 64, M = 128.
#define MMA(d, a, b, adds) asm volatile( \
  "{ .reg .pred adds; setp.ne.u32 adds, %4, 0;" \
  " tcgen05.mma.cta_group::1.kind::f16 [%0], %1, %2, %3, adds; }" \
  :: "r"(d), "l"(describe(a)), "l"(describe(b)), \
     "r"(1 << 4 | 64 / 8 << 17 | 128 / 16 << 24), "r"(adds))

#define LOAD(v, from) asm volatile( \
  "tcgen05.ld.sync.aligned.32x32b.x4.b32 {%0, %1, %2, %3}, [%4];" \
  " tcgen05.wait::ld.sync.aligned;" \
  : "=f"(v.x), "=f"(v.y), "=f"(v.z), "=f"(v.w) : "r"(from))

__global__ void blackwell_gemm(
    const __grid_constant__ CUtensorMap A,
    const __grid_constant__ CUtensorMap B, float* C) {
  __shared__ __align__(1024) half As[128 * 64], Bs[192 * 64];
  __shared__ uint64_t ready[4];  // Each tile, and then the copies.
  __shared__ uint32_t slot;
  int row = threadIdx.x, warp = threadIdx.x / 32;
  if (row < 4)
    PTX("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;",
        at(&ready[row]));
  __syncwarp();
  if (warp == 0)
    PTX("tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32"
        " [%0], 128;", at(&slot));
  sync_block();
  uint32_t tmem = slot;
  if (row == 0) {
    PTX("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 40960;",
        at(&ready[3]));
    TMA(As, A, &ready[3]);
    TMA(Bs, B, &ready[3]);
  }
  wait(&ready[3]);

  for (int n = 0; n <= 3; ++n) {
    if (row == 0 && n < 3) {
      for (int k = 0; k < 64; k += 16)
        MMA(tmem + n % 2 * 64, &As[k], &Bs[n * 4096 + k], k);
      PTX("tcgen05.commit.cta_group::1.mbarrier::arrive::one"
          ".shared::cluster.b64 [%0];", at(&ready[n]));
    }
    __syncwarp();
    if (int done = n - 1; done >= 0) {
      wait(&ready[done]);
      for (int col = 0; col < 64; col += 4) {
        float4 four;
        LOAD(four, tmem + (warp * 32 << 16) + done % 2 * 64 + col);
        *(float4*)&C[row * 192 + done * 64 + col] = four;
      }
    }
    sync_block();
  }
  if (warp == 0)
    PTX("tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, 128;",
        tmem);
}
