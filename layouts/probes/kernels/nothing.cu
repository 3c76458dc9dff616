#include "portable.h"
// Shows whether a compiler knows a target at all.
KERNEL(32) PROBE(const unsigned* sent, unsigned* received) {}
