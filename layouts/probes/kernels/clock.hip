#include "amdgcn.h"
// Each block times one access pattern: all of its waves repeat it ROUNDS x 16 times.
// A block is sent each lane's byte offset (negative if the lane is off), and then a zero.
// PAIRED is defined for an instruction with two addresses.
KERNEL(1024) PROBE(const unsigned* sent, unsigned* received) {
    sent += block_id() * (LANES + 1);
    const int offset = sent[thread_id() % LANES];
    const unsigned address = shared_address(aligned_shared()) + offset;
    WordVector<REGISTERS>::type words = sent[LANES];
    barrier();
    const unsigned long long start = ticks();
    if (offset >= 0) {
#pragma unroll 1
        for (int round = 0; round < ROUNDS; ++round) {
            // One statement, with its wait: the compiler does not track loads that assembly leaves in flight.
            asm volatile(".rept 16\n\t" OPCODE
#if STORES && PAIRED
                         " %1, %0, %0 offset1:1"
#elif STORES
                         " %1, %0"
#elif PAIRED
                         " %0, %1 offset1:1"
#else
                         " %0, %1"
#endif
                         "\n\t.endr\n\t" AWAIT_LDS
                         : "+&v"(words)
                         : "v"(address)
                         : "memory");
        }
    }
    barrier();
    const unsigned long long end = ticks();
    if (thread_id() == 0) received[block_id()] = end - start;
}
