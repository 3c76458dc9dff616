// What hipcc gives every file before it includes anything. This folder stands in for ROCm where there is none.
#pragma once
#include <stddef.h>
#include <stdint.h>

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define TILESCOPE_FIRST(first, ...) first
#define __launch_bounds__(...) __attribute__((amdgpu_flat_work_group_size(1, TILESCOPE_FIRST(__VA_ARGS__, ))))
#define TILESCOPE_DEVICE static __device__ __forceinline__
#define TILESCOPE_BOTH __host__ __device__ __forceinline__

// Data is only followed, never computed, so the accuracy of these does not matter.
#define TILESCOPE_MATH(name, result) \
    TILESCOPE_DEVICE float name##f(float x) { return result; } \
    TILESCOPE_DEVICE float name(float x) { return result; }
TILESCOPE_MATH(exp, __builtin_expf(x))
TILESCOPE_MATH(exp2, __builtin_exp2f(x))
TILESCOPE_MATH(log, __builtin_logf(x))
TILESCOPE_MATH(log2, __builtin_log2f(x))
TILESCOPE_MATH(sqrt, __builtin_sqrtf(x))
TILESCOPE_MATH(rsqrt, __builtin_amdgcn_rsqf(x))
TILESCOPE_MATH(sin, __builtin_sinf(x))
TILESCOPE_MATH(cos, __builtin_cosf(x))
TILESCOPE_MATH(tanh, 1 - 2 / (__builtin_expf(2 * x) + 1))
TILESCOPE_MATH(erf, 1 - 2 / (__builtin_expf(2.4f * x) + 1))
TILESCOPE_MATH(fabs, __builtin_fabsf(x))
TILESCOPE_MATH(floor, __builtin_floorf(x))
TILESCOPE_MATH(ceil, __builtin_ceilf(x))
TILESCOPE_MATH(trunc, __builtin_truncf(x))
TILESCOPE_MATH(rint, __builtin_rintf(x))
TILESCOPE_MATH(round, __builtin_roundf(x))
TILESCOPE_DEVICE float __expf(float x) { return expf(x); }
TILESCOPE_DEVICE float __logf(float x) { return logf(x); }
TILESCOPE_DEVICE float __fdividef(float x, float y) { return x / y; }
TILESCOPE_DEVICE float powf(float x, float y) { return exp2f(y * log2f(x)); }
TILESCOPE_DEVICE float fmaxf(float x, float y) { return __builtin_fmaxf(x, y); }
TILESCOPE_DEVICE float fminf(float x, float y) { return __builtin_fminf(x, y); }
TILESCOPE_DEVICE float fmaf(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
TILESCOPE_DEVICE float __fmaf_rn(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
TILESCOPE_DEVICE double fma(double x, double y, double z) { return __builtin_fma(x, y, z); }
TILESCOPE_DEVICE float __frcp_rn(float x) { return 1 / x; }
TILESCOPE_DEVICE float __frsqrt_rn(float x) { return rsqrtf(x); }
TILESCOPE_DEVICE float __sinf(float x) { return sinf(x); }
TILESCOPE_DEVICE float __cosf(float x) { return cosf(x); }
TILESCOPE_DEVICE float __powf(float x, float y) { return powf(x, y); }
TILESCOPE_DEVICE float copysignf(float x, float y) { return __builtin_copysignf(x, y); }
TILESCOPE_DEVICE int abs(int x) { return x < 0 ? -x : x; }
template <class A, class B> TILESCOPE_BOTH constexpr auto min(A a, B b) -> decltype(a + b) { return a < b ? a : b; }
template <class A, class B> TILESCOPE_BOTH constexpr auto max(A a, B b) -> decltype(a + b) { return a < b ? b : a; }
