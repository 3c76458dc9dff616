// The part of HIP that plain kernels use. Host functions are only declared, since no host code is built.
#pragma once
#if __has_include(<cstdio>)
#include <cassert>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#endif

#define TILESCOPE_VECTORS(name, T) \
    struct alignas(2 * sizeof(T)) name##2 { T x, y; }; \
    struct name##3 { T x, y, z; }; \
    struct alignas(4 * sizeof(T)) name##4 { T x, y, z, w; }; \
    TILESCOPE_BOTH name##2 make_##name##2(T x, T y) { return {x, y}; } \
    TILESCOPE_BOTH name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
    TILESCOPE_BOTH name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
TILESCOPE_VECTORS(char, char)
TILESCOPE_VECTORS(uchar, unsigned char)
TILESCOPE_VECTORS(short, short)
TILESCOPE_VECTORS(ushort, unsigned short)
TILESCOPE_VECTORS(int, int)
TILESCOPE_VECTORS(uint, unsigned)
TILESCOPE_VECTORS(longlong, long long)
TILESCOPE_VECTORS(ulonglong, unsigned long long)
TILESCOPE_VECTORS(float, float)
TILESCOPE_VECTORS(double, double)
typedef unsigned uint;
typedef unsigned short ushort;

struct dim3 {
    unsigned x, y, z;
    TILESCOPE_BOTH constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};
#define TILESCOPE_AXES(what) dim3(__builtin_amdgcn_##what##_x(), __builtin_amdgcn_##what##_y(), __builtin_amdgcn_##what##_z())
TILESCOPE_DEVICE dim3 tilescope_grid() {
    const dim3 all = TILESCOPE_AXES(grid_size), block = TILESCOPE_AXES(workgroup_size);
    return {all.x / block.x, all.y / block.y, all.z / block.z};
}
#define TILESCOPE_BUILT_IN(name, value) \
    struct tilescope_##name { \
        __declspec(property(get = get_x)) unsigned x; \
        __declspec(property(get = get_y)) unsigned y; \
        __declspec(property(get = get_z)) unsigned z; \
        TILESCOPE_DEVICE unsigned get_x() { return value.x; } \
        TILESCOPE_DEVICE unsigned get_y() { return value.y; } \
        TILESCOPE_DEVICE unsigned get_z() { return value.z; } \
    }; \
    static constexpr tilescope_##name name{};
TILESCOPE_BUILT_IN(threadIdx, TILESCOPE_AXES(workitem_id))
TILESCOPE_BUILT_IN(blockIdx, TILESCOPE_AXES(workgroup_id))
TILESCOPE_BUILT_IN(blockDim, TILESCOPE_AXES(workgroup_size))
TILESCOPE_BUILT_IN(gridDim, tilescope_grid())
#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
#ifdef __GFX9__
static constexpr int warpSize = 64;
#else
static constexpr int warpSize = 32;
#endif

TILESCOPE_DEVICE void __syncthreads() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
TILESCOPE_DEVICE void __syncwarp(unsigned long long = 0) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}
TILESCOPE_DEVICE void __threadfence_block() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup"); }
TILESCOPE_DEVICE void __threadfence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
TILESCOPE_DEVICE unsigned __lane_id() { return __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0)); }
TILESCOPE_DEVICE unsigned long long __ballot(int holds) { return __builtin_amdgcn_ballot_w64(holds); }
TILESCOPE_DEVICE int __any(int holds) { return __ballot(holds) != 0; }
TILESCOPE_DEVICE int __all(int holds) { return __ballot(!holds) == 0; }
TILESCOPE_DEVICE int __popc(unsigned x) { return __builtin_popcount(x); }
TILESCOPE_DEVICE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
TILESCOPE_DEVICE int __clz(int x) { return x ? __builtin_clz(x) : 32; }
TILESCOPE_DEVICE int __ffs(int x) { return __builtin_ffs(x); }
TILESCOPE_DEVICE int __ffsll(long long x) { return __builtin_ffsll(x); }
TILESCOPE_DEVICE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
TILESCOPE_DEVICE unsigned __umulhi(unsigned x, unsigned y) { return (unsigned long long)x * y >> 32; }
TILESCOPE_DEVICE unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
TILESCOPE_DEVICE int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
TILESCOPE_DEVICE float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
TILESCOPE_DEVICE float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
TILESCOPE_DEVICE void* memcpy(void* to, const void* from, size_t bytes) { return __builtin_memcpy(to, from, bytes); }
template <class T> TILESCOPE_DEVICE T __ldg(const T* from) { return *from; }
template <class... T> TILESCOPE_DEVICE int printf(const char*, T...) { return 0; }
TILESCOPE_DEVICE void __assert_fail(const char*, const char*, unsigned, const char*) { __builtin_trap(); }

template <class T> TILESCOPE_DEVICE T __shfl(T value, int lane, int width = warpSize) {
    int words[(sizeof(T) + 3) / 4] = {};
    __builtin_memcpy(words, &value, sizeof value);
    for (int& word : words) word = __builtin_amdgcn_ds_bpermute(4 * ((__lane_id() & -width) + (lane & (width - 1))), word);
    __builtin_memcpy(&value, words, sizeof value);
    return value;
}
// A lane whose partner would lie outside its group keeps its own value.
#define TILESCOPE_SHUFFLE(name, partner) \
    template <class T> TILESCOPE_DEVICE T name(T value, int by, int width = warpSize) { \
        const int lane = __lane_id(), first = lane & -width, other = partner; \
        return __shfl(value, other >= first + width || other < 0 ? lane : other); \
    } \
    template <class T> TILESCOPE_DEVICE T name##_sync(unsigned long long, T value, int by, int width = warpSize) { \
        return name(value, by, width); \
    }
TILESCOPE_SHUFFLE(__shfl_xor, lane ^ by)
TILESCOPE_SHUFFLE(__shfl_down, lane + by)
TILESCOPE_SHUFFLE(__shfl_up, lane - by < first ? lane : lane - by)
template <class T> TILESCOPE_DEVICE T __shfl_sync(unsigned long long, T value, int lane, int width = warpSize) {
    return __shfl(value, lane, width);
}

#define TILESCOPE_ATOMIC(name, operation) \
    template <class T, class U> TILESCOPE_DEVICE T name(T* at, U value) { \
        [[clang::atomic(no_remote_memory, no_fine_grained_memory, ignore_denormal_mode)]] { \
            return __hip_atomic_##operation(at, (T)value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT); \
        } \
    }
TILESCOPE_ATOMIC(atomicAdd, fetch_add)
TILESCOPE_ATOMIC(unsafeAtomicAdd, fetch_add)
TILESCOPE_ATOMIC(atomicMax, fetch_max)
TILESCOPE_ATOMIC(atomicMin, fetch_min)
TILESCOPE_ATOMIC(atomicAnd, fetch_and)
TILESCOPE_ATOMIC(atomicOr, fetch_or)
TILESCOPE_ATOMIC(atomicXor, fetch_xor)
TILESCOPE_ATOMIC(atomicExch, exchange)
template <class T, class U> TILESCOPE_DEVICE T atomicSub(T* at, U value) { return atomicAdd(at, -(T)value); }
template <class T, class U, class V> TILESCOPE_DEVICE T atomicCAS(T* at, U expected, V value) {
    T found = expected;
    __hip_atomic_compare_exchange_strong(at, &found, (T)value, __ATOMIC_RELAXED, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
    return found;
}

enum hipError_t { hipSuccess };
enum hipMemcpyKind { hipMemcpyHostToDevice, hipMemcpyDeviceToHost, hipMemcpyDeviceToDevice, hipMemcpyDefault };
typedef struct tilescope_stream* hipStream_t;
typedef struct tilescope_event* hipEvent_t;
struct hipDeviceProp_t {
    char name[256], gcnArchName[256];
    size_t totalGlobalMem, sharedMemPerBlock;
    int major, minor, warpSize, multiProcessorCount, maxThreadsPerBlock, clockRate;
};
#define hipStreamDefault 0
const char* hipGetErrorName(hipError_t);
const char* hipGetErrorString(hipError_t);
extern "C" hipError_t hipConfigureCall(dim3, dim3, size_t = 0, hipStream_t = 0);
extern "C" hipError_t __hipPushCallConfiguration(dim3, dim3, size_t = 0, hipStream_t = 0);
#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define hipLaunchKernelGGL(kernel, grid, block, bytes, stream, ...) (kernel)<<<(grid), (block), (bytes), (stream)>>>(__VA_ARGS__)
#define TILESCOPE_HOST(name) template <class... T> hipError_t hip##name(T...);
TILESCOPE_HOST(Malloc) TILESCOPE_HOST(MallocManaged) TILESCOPE_HOST(HostMalloc)
TILESCOPE_HOST(Free) TILESCOPE_HOST(HostFree) TILESCOPE_HOST(Memcpy)
TILESCOPE_HOST(MemcpyAsync) TILESCOPE_HOST(Memset) TILESCOPE_HOST(MemsetAsync)
TILESCOPE_HOST(SetDevice) TILESCOPE_HOST(GetDevice) TILESCOPE_HOST(DeviceSynchronize)
TILESCOPE_HOST(GetLastError) TILESCOPE_HOST(PeekAtLastError) TILESCOPE_HOST(StreamCreate)
TILESCOPE_HOST(StreamSynchronize) TILESCOPE_HOST(StreamDestroy) TILESCOPE_HOST(EventCreate)
TILESCOPE_HOST(EventRecord) TILESCOPE_HOST(EventSynchronize) TILESCOPE_HOST(EventElapsedTime)
TILESCOPE_HOST(EventDestroy) TILESCOPE_HOST(GetDeviceCount) TILESCOPE_HOST(GetDeviceProperties)
TILESCOPE_HOST(DeviceReset) TILESCOPE_HOST(MemcpyToSymbol) TILESCOPE_HOST(Memcpy2D)
#define HIP_SYMBOL(name) name
