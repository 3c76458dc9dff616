// What HIP has alike for half and for bfloat16. `one` and `two` are the type and its pair, and `name` its word.
#pragma once

#define TILESCOPE_ARITHMETIC(T, suffix) \
    TILESCOPE_BOTH T __hadd##suffix(T x, T y) { return x + y; } \
    TILESCOPE_BOTH T __hsub##suffix(T x, T y) { return x - y; } \
    TILESCOPE_BOTH T __hmul##suffix(T x, T y) { return x * y; } \
    TILESCOPE_BOTH T __hfma##suffix(T x, T y, T z) { return x * y + z; } \
    TILESCOPE_BOTH T __hneg##suffix(T x) { return -x; } \
    TILESCOPE_BOTH T __habs##suffix(T x) { return __builtin_elementwise_abs(x); } \
    TILESCOPE_BOTH T __hmax##suffix(T x, T y) { return __builtin_elementwise_max(x, y); } \
    TILESCOPE_BOTH T __hmin##suffix(T x, T y) { return __builtin_elementwise_min(x, y); }
#define TILESCOPE_COMPARISON(T, name, sign) TILESCOPE_BOTH bool __h##name(T x, T y) { return x sign y; }
#define TILESCOPE_FUNCTION(one, two, name) \
    TILESCOPE_DEVICE one h##name(one x) { return name##f(x); } \
    TILESCOPE_DEVICE two h2##name(two x) { return {h##name(x.x), h##name(x.y)}; }
#define TILESCOPE_NARROW_FLOAT(one, two, name) \
    TILESCOPE_ARITHMETIC(one, ) TILESCOPE_ARITHMETIC(two, 2) \
    TILESCOPE_COMPARISON(one, eq, ==) TILESCOPE_COMPARISON(one, ne, !=) TILESCOPE_COMPARISON(one, lt, <) \
    TILESCOPE_COMPARISON(one, le, <=) TILESCOPE_COMPARISON(one, gt, >) TILESCOPE_COMPARISON(one, ge, >=) \
    TILESCOPE_FUNCTION(one, two, exp) TILESCOPE_FUNCTION(one, two, exp2) TILESCOPE_FUNCTION(one, two, log) \
    TILESCOPE_FUNCTION(one, two, sqrt) TILESCOPE_FUNCTION(one, two, rsqrt) \
    TILESCOPE_BOTH one __hdiv(one x, one y) { return x / y; } \
    TILESCOPE_BOTH two __h2div(two x, two y) { return x / y; } \
    TILESCOPE_BOTH one __float2##name(float x) { return x; } \
    TILESCOPE_BOTH one __float2##name##_rn(float x) { return x; } \
    TILESCOPE_BOTH one __int2##name##_rn(int x) { return x; } \
    TILESCOPE_BOTH float __##name##2float(one x) { return x; } \
    TILESCOPE_BOTH one __ushort_as_##name(unsigned short x) { return __builtin_bit_cast(one, x); } \
    TILESCOPE_BOTH one __short_as_##name(short x) { return __builtin_bit_cast(one, x); } \
    TILESCOPE_BOTH unsigned short __##name##_as_ushort(one x) { return __builtin_bit_cast(unsigned short, x); } \
    TILESCOPE_BOTH short __##name##_as_short(one x) { return __builtin_bit_cast(short, x); } \
    TILESCOPE_BOTH two make_##name##2(one low, one high) { return {low, high}; } \
    TILESCOPE_BOTH two __halves2##name##2(one low, one high) { return {low, high}; } \
    TILESCOPE_BOTH two __##name##2##name##2(one x) { return {x, x}; } \
    TILESCOPE_BOTH two __float2##name##2_rn(float x) { return {(one)x, (one)x}; } \
    TILESCOPE_BOTH two __floats2##name##2_rn(float low, float high) { return {(one)low, (one)high}; } \
    TILESCOPE_BOTH two __float22##name##2_rn(float2 x) { return {(one)x.x, (one)x.y}; } \
    TILESCOPE_BOTH float2 __##name##22float2(two x) { return {x.x, x.y}; } \
    TILESCOPE_BOTH one __low2##name(two x) { return x.x; } \
    TILESCOPE_BOTH one __high2##name(two x) { return x.y; } \
    TILESCOPE_BOTH two __low2##name##2(two x) { return x.xx; } \
    TILESCOPE_BOTH two __high2##name##2(two x) { return x.yy; } \
    TILESCOPE_BOTH two __lows2##name##2(two x, two y) { return {x.x, y.x}; } \
    TILESCOPE_BOTH two __highs2##name##2(two x, two y) { return {x.y, y.y}; } \
    TILESCOPE_BOTH two __lowhigh2highlow(two x) { return x.yx; } \
    TILESCOPE_BOTH float __low2float(two x) { return x.x; } \
    TILESCOPE_BOTH float __high2float(two x) { return x.y; }
