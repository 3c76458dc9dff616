// HIP's bfloat16 types, on clang's own __bf16.
#pragma once
#include "hip_runtime.h"

typedef __bf16 __hip_bfloat16, hip_bfloat16;
typedef __bf16 __hip_bfloat162 __attribute__((ext_vector_type(2)));

TILESCOPE_BOTH __bf16 __float2bfloat16(float x) { return x; }
TILESCOPE_BOTH float __bfloat162float(__bf16 x) { return x; }
TILESCOPE_BOTH __hip_bfloat162 __float22bfloat162_rn(float2 x) { return {(__bf16)x.x, (__bf16)x.y}; }
TILESCOPE_BOTH float2 __bfloat1622float2(__hip_bfloat162 x) { return {x.x, x.y}; }
