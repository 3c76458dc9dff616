#include "portable.h"
// This compiles only where the compiler does not have the builtin. __has_builtin alone would not expand the macro.
#define HAS_BUILTIN(name) __has_builtin(name)
#if HAS_BUILTIN(BUILTIN)
#error
#endif
KERNEL(32) PROBE(const unsigned* sent, unsigned* received) {}
