#include "digits.h"
// For CUDA and HIP. Loads a tile into registers through shared memory, and gives back [thread][value].
// It is sent the tile, each element's offset, and for a layout that has no digits, each slot's element.
// A tile may be larger than shared memory, so each block stages only its own WINDOW of offsets.
KERNEL(1024) PROBE(const unsigned* sent, unsigned* received) {
    const unsigned *tile = sent, *offsets = sent + ELEMENTS;
    unsigned* window = aligned_shared();
    for (unsigned element = thread_id(); element < ELEMENTS; element += 1024) {
        if (offsets[element] / WINDOW == block_id()) window[offsets[element] % WINDOW] = tile[element];
    }
    barrier();
    for (unsigned slot = thread_id(); slot < THREADS * VALUES; slot += 1024) {
#ifdef THREAD_DIGITS
        constexpr Digit thread_digits[] = {THREAD_DIGITS}, value_digits[] = {VALUE_DIGITS};
        constexpr int shape[][RANK] = {SHAPE};
        int coordinate[RANK] = {}, element = 0;
        add_digits(thread_digits, slot / VALUES, coordinate);
        add_digits(value_digits, slot % VALUES, coordinate);
#pragma unroll
        for (int axis = 0; axis < RANK; ++axis) element = element * shape[0][axis] + coordinate[axis];
#else
        const int element = sent[2 * ELEMENTS + slot];
#endif
        if (element < 0 || element >= ELEMENTS || offsets[element] / WINDOW != block_id()) continue;
        received[slot] = window[offsets[element] % WINDOW];
    }
}
