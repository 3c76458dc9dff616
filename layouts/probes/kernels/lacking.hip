#include "portable.h"
// This compiles only where the compiler does not have the builtin.
#if __has_builtin(BUILTIN)
#error
#endif
KERNEL(32) PROBE() {}
