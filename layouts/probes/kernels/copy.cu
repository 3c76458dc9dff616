#include "ptx.cuh"
// One ldmatrix or stmatrix for each block of one warp.
// A block is sent each lane's byte offset, IMAGE words of shared memory, and each lane's registers.
// It gives back shared memory and the registers.
KERNEL(32) PROBE(const unsigned* sent, unsigned* received) {
    sent += block_id() * (32 + IMAGE + 32 * REGISTERS);
    received += block_id() * (IMAGE + 32 * REGISTERS);
    unsigned* image = aligned_shared();
    const unsigned address = shared_address(image) + sent[thread_id()];
    DECLARE_REGISTERS(REGISTERS);
    put<0, REGISTERS>(sent + 32 + IMAGE + thread_id() * REGISTERS);
    copy_words(image, sent + 32, IMAGE, 32);
    barrier();
#if STORES
    asm volatile(OPCODE " [%0], " LIST ";" ::"r"(address) : "memory");
#else
    asm volatile(OPCODE " " LIST ", [%0];" ::"r"(address) : "memory");
#endif
    barrier();
    copy_words(received, image, IMAGE, 32);
    get<0, REGISTERS>(received + IMAGE + thread_id() * REGISTERS);
}
