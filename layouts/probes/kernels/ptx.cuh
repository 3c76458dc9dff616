#include "portable.h"
// An asm statement cannot take a list of operands whose length is a macro. So a kernel declares the PTX
// registers r0, r1, ... by name, moves words in and out of them, and gets each operand as text: "{r4, r5}".
#define DECLARE_REGISTERS(count) asm volatile(".reg .b32 r<%0>;" ::"n"(count))
#define DECLARE_WIDE_REGISTERS(count) asm volatile(".reg .b64 r<%0>;" ::"n"(count))

template <int First, int Count, typename Word>
DEVICE void put(const Word* words) {
    if constexpr (Count > 1) {
        put<First, Count / 2>(words);
        put<First + Count / 2, Count - Count / 2>(words + Count / 2);
    } else if constexpr (sizeof(Word) == 8) {
        asm volatile("mov.b64 r%0, %1;" ::"n"(First), "l"(*words));
    } else {
        asm volatile("mov.b32 r%0, %1;" ::"n"(First), "r"(*words));
    }
}

template <int First, int Count, typename Word>
DEVICE void get(Word* words) {
    if constexpr (Count > 1) {
        get<First, Count / 2>(words);
        get<First + Count / 2, Count - Count / 2>(words + Count / 2);
    } else if constexpr (sizeof(Word) == 8) {
        asm volatile("mov.b64 %0, r%1;" : "=l"(*words) : "n"(First));
    } else {
        asm volatile("mov.b32 %0, r%1;" : "=r"(*words) : "n"(First));
    }
}

// Makes ordinary stores to shared memory visible to TMA and the tensor cores.
DEVICE void publish_shared() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    barrier();
}

DEVICE void start_mbarrier(unsigned address) {
    if (thread_id() == 0) asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(address) : "memory");
}

// Waits for the first phase. It traps, and does not hang, if that never ends.
DEVICE void await_mbarrier(unsigned address) {
    const long long deadline = clock64() + (1ll << 32);
    for (unsigned done = 0; !done;) {
        asm volatile(
            "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
            : "=r"(done)
            : "r"(address)
            : "memory");
        if (!done && clock64() > deadline) __trap();
    }
}

// The descriptor in two sent words, moved to where the tiles are.
DEVICE unsigned long long descriptor_at(const unsigned* words, const unsigned* tiles) {
    return ((unsigned long long)words[1] << 32 | words[0]) + (shared_address(tiles) % (1 << 18) >> 4);
}
