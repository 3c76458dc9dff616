// A stand-in for libamdhip64, so that the HIP back end can be driven through the real bindings with no card.
// Its only "kernel" gives back the last words that it was sent. That is right for the index arithmetic of a
// layout given by a table, and wrong for every other probe.
// The first letter of the file $STAND_IN_SCRIPT is taken for each launch: f faults, h hangs, c crashes, and
// t is a kernel (const float* in, float* out, int n) that transposes, if it is launched as one block of 256.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { INVALID_IMAGE = 200, ILLEGAL_ADDRESS = 700, SHARED_BYTES_AT = 296, ARCH_NAME_AT = 1160, HEADER = 16 };

static int next_order(void) {
    char orders[64] = "";
    FILE* script = fopen(getenv("STAND_IN_SCRIPT"), "r");
    if (!script) return 0;
    size_t count = fread(orders, 1, sizeof orders - 1, script);
    script = freopen(getenv("STAND_IN_SCRIPT"), "w", script);
    fputs(orders + (count > 0), script);
    fclose(script);
    return orders[0];
}

static size_t size_of(char* buffer) { return *(size_t*)(buffer - HEADER); }

int hipGetDeviceCount(int* count) { return *count = 2, 0; }
int hipDriverGetVersion(int* version) { return *version = 60342134, 0; }
int hipSetDevice(int device) { return 0; }
int hipDeviceSynchronize(void) { return 0; }
int hipModuleUnload(void* module) { return 0; }
int hipModuleLoadData(void** module, char* image) { return *module = image, memcmp(image, "\177ELF", 4) ? INVALID_IMAGE : 0; }
int hipModuleGetFunction(void** function, void* module, char* name) { return *function = module, 0; }
int hipFuncGetAttribute(int* value, int attribute, void* function) { return *value = 4096, 0; }
int hipMemcpy(void* to, void* from, size_t bytes, int kind) { return memcpy(to, from, bytes), 0; }
int hipFree(char* buffer) { return free(buffer - HEADER), 0; }

int hipMalloc(char** buffer, size_t bytes) {
    size_t* block = malloc(HEADER + bytes);
    *block = bytes;
    *buffer = (char*)block + HEADER;
    return 0;
}

int hipGetDevicePropertiesR0600(char* properties, int device) {
    strcpy(properties, device ? "Second <b>stand-in</b>" : "First stand-in");
    strcpy(properties + ARCH_NAME_AT, device ? "gfx1100" : "gfx942:sramecc+:xnack-");
    *(size_t*)(properties + SHARED_BYTES_AT) = 65536;
    return 0;
}

struct Arguments { float *in, *out; int n; };

static int transpose(struct Arguments* given, size_t bytes, int blocks, int threads, int shared) {
    if (bytes != 20 || blocks != 1 || threads != 256 || shared + 4096 > 65536) return ILLEGAL_ADDRESS;
    for (int i = 0; i < given->n * given->n; ++i) given->out[i] = given->in[i % given->n * given->n + i / given->n];
    return 0;
}

int hipModuleLaunchKernel(void* function, int blocks, int by, int bz, int threads, int ty, int tz, int shared,
                          void* stream, void** parameters, void** extra) {
    switch (next_order()) {
        case 'f': return ILLEGAL_ADDRESS;
        case 't': return transpose(extra[1], *(size_t*)extra[3], blocks, threads * ty * tz, shared);
        case 'h': sleep(600);
        case 'c': abort();
    }
    char *sent = ((char**)extra[1])[0], *received = ((char**)extra[1])[1];
    if (size_of(sent) >= size_of(received)) memcpy(received, sent + size_of(sent) - size_of(received), size_of(received));
    return 0;
}
