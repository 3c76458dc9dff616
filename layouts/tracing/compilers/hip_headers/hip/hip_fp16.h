// HIP's half types, on clang's own _Float16.
#pragma once
#include "../narrow_floats.h"
#include "hip_runtime.h"

typedef _Float16 __half, half;
typedef _Float16 __half2 __attribute__((ext_vector_type(2)));
typedef __half2 half2;

TILESCOPE_NARROW_FLOAT(half, half2, half)
