#include "amdgcn.h"
// One transposing LDS read for each block of one wave. Words are sent and given back as in copy.cu.
KERNEL(64) PROBE(const unsigned* sent, unsigned* received) {
    sent += block_id() * (64 + IMAGE + 64 * REGISTERS);
    received += block_id() * (IMAGE + 64 * REGISTERS);
    unsigned* image = aligned_shared();
    const unsigned address = shared_address(image) + sent[thread_id()];
    copy_words(image, sent + 64, IMAGE, 64);
    barrier();
    WordVector<REGISTERS>::type registers;
    asm volatile(OPCODE " %0, %1\n\t" AWAIT_LDS : "=v"(registers) : "v"(address) : "memory");
    copy_words(received, image, IMAGE, 64);
    __builtin_memcpy(received + IMAGE + thread_id() * REGISTERS, &registers, 4 * REGISTERS);
}
