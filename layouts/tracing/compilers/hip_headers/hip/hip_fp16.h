// HIP's half types, on clang's own _Float16.
#pragma once
#include "hip_runtime.h"

typedef _Float16 __half, half;
typedef _Float16 __half2 __attribute__((ext_vector_type(2)));
typedef __half2 half2;

TILESCOPE_BOTH half __float2half(float x) { return x; }
TILESCOPE_BOTH half __float2half_rn(float x) { return x; }
TILESCOPE_BOTH float __half2float(half x) { return x; }
TILESCOPE_BOTH half2 make_half2(half low, half high) { return {low, high}; }
TILESCOPE_BOTH half2 __halves2half2(half low, half high) { return {low, high}; }
TILESCOPE_BOTH half2 __floats2half2_rn(float low, float high) { return {(half)low, (half)high}; }
TILESCOPE_BOTH half2 __float22half2_rn(float2 x) { return __floats2half2_rn(x.x, x.y); }
TILESCOPE_BOTH float2 __half22float2(half2 x) { return {x.x, x.y}; }
TILESCOPE_BOTH half __low2half(half2 x) { return x.x; }
TILESCOPE_BOTH half __high2half(half2 x) { return x.y; }
TILESCOPE_BOTH float __low2float(half2 x) { return x.x; }
TILESCOPE_BOTH float __high2float(half2 x) { return x.y; }
TILESCOPE_BOTH half __hadd(half x, half y) { return x + y; }
TILESCOPE_BOTH half __hsub(half x, half y) { return x - y; }
TILESCOPE_BOTH half __hmul(half x, half y) { return x * y; }
TILESCOPE_BOTH half __hfma(half x, half y, half z) { return x * y + z; }
TILESCOPE_BOTH half2 __hadd2(half2 x, half2 y) { return x + y; }
TILESCOPE_BOTH half2 __hsub2(half2 x, half2 y) { return x - y; }
TILESCOPE_BOTH half2 __hmul2(half2 x, half2 y) { return x * y; }
TILESCOPE_BOTH half2 __hfma2(half2 x, half2 y, half2 z) { return x * y + z; }
