// HIP's bfloat16 types, on clang's own __bf16.
#pragma once
#include "../narrow_floats.h"
#include "hip_runtime.h"

typedef __bf16 __hip_bfloat16, hip_bfloat16;
typedef __bf16 __hip_bfloat162 __attribute__((ext_vector_type(2)));

TILESCOPE_NARROW_FLOAT(__hip_bfloat16, __hip_bfloat162, bfloat16)
