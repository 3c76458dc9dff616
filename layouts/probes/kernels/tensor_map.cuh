#include "ptx.cuh"
// The driver's CUtensorMap.
struct __align__(64) TensorMap {
    unsigned long long opaque[16];
};
