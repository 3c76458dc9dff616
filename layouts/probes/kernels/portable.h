// What CUDA and HIP spell differently. No vendor's header is needed.
#ifdef __HIP__
#define KERNEL(threads) extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, threads))) void
#define DEVICE static inline __attribute__((device, always_inline))
#define SHARED __attribute__((shared))
DEVICE unsigned thread_id() { return __builtin_amdgcn_workitem_id_x(); }
DEVICE unsigned block_id() { return __builtin_amdgcn_workgroup_id_x(); }
DEVICE void barrier() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
DEVICE unsigned shared_address(const void* pointer) {
    return (unsigned)(unsigned long long)(const __attribute__((address_space(3))) void*)pointer;
}
#else
#define KERNEL(threads) extern "C" __global__ void __launch_bounds__(threads)
#define DEVICE static __device__ __forceinline__
#define SHARED __shared__
DEVICE unsigned thread_id() { return threadIdx.x; }
DEVICE unsigned block_id() { return blockIdx.x; }
DEVICE void barrier() { __syncthreads(); }
DEVICE unsigned shared_address(const void* pointer) { return (unsigned)__cvta_generic_to_shared(pointer); }
#endif

extern SHARED __attribute__((aligned(16))) unsigned dynamic_shared[];

// Swizzles act on absolute addresses, so tiles start at a multiple of 1024 bytes. Launches leave that room.
DEVICE unsigned* aligned_shared() { return dynamic_shared + (0u - shared_address(dynamic_shared)) % 1024 / 4; }

// All `threads` of the block take part.
DEVICE void copy_words(unsigned* to, const unsigned* from, unsigned words, unsigned threads) {
#pragma unroll 1
    for (unsigned word = thread_id(); word < words; word += threads) to[word] = from[word];
}
