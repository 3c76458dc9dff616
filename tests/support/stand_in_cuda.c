// A stand-in for libcuda.so.1 that only describes one card. $STAND_IN_CUDA is the driver's version, as 12040.
#include <stdlib.h>
#include <string.h>

enum { CAPABILITY_MAJOR = 75 };

static int start(unsigned flags) { return 0; }
static int version(int* number) { return *number = atoi(getenv("STAND_IN_CUDA")), 0; }
static int count(int* devices) { return *devices = 1, 0; }
static int get(int* device, int ordinal) { return *device = ordinal, 0; }
static int name(char* text, int length, int device) { return strcpy(text, "Stand-in"), 0; }
static int attribute(int* value, int which, int device) { return *value = which == CAPABILITY_MAJOR ? 9 : 0, 0; }

int cuGetProcAddress_v2(const char* symbol, void** function, int cuda, unsigned long long flags, int* status) {
    const struct { const char* symbol; void* function; } known[] = {
        {"cuInit", start}, {"cuDriverGetVersion", version}, {"cuDeviceGetCount", count},
        {"cuDeviceGet", get}, {"cuDeviceGetName", name}, {"cuDeviceGetAttribute", attribute},
    };
    *function = NULL;
    for (size_t n = 0; n < sizeof known / sizeof *known; ++n)
        if (!strcmp(symbol, known[n].symbol)) *function = known[n].function;
    return 0;
}
