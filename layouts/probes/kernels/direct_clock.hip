#include "amdgcn.h"
// As clock.hip, for a load that goes straight to LDS. Lane 0's offset is where the wave's bytes start.
// Each load comes with a read that has all lanes in one bank, so that the banks set the pace.
KERNEL(1024) PROBE(const unsigned* sent, unsigned* received) {
    const unsigned lane = thread_id() % LANES, first = shared_address(aligned_shared());
    const unsigned target = __builtin_amdgcn_readfirstlane(first + sent[block_id() * (LANES + 1)]);
    const unsigned* from = sent + lane * REGISTERS;
    unsigned word = sent[LANES];
    barrier();
    const unsigned long long start = ticks();
#pragma unroll 1
    for (int round = 0; round < ROUNDS; ++round) {
        asm volatile("s_mov_b32 m0, %3\n\ts_nop 0\n\t.rept 16\n\t" OPCODE " %1, off\n\t" READ " %0, %2\n\t.endr\n\t"
                     "s_waitcnt vmcnt(0) lgkmcnt(0)"
                     : "+&v"(word)
                     : "v"(from), "v"(first + 4096 + 256 * lane), "s"(target)
                     : "memory", "m0");
    }
    barrier();
    const unsigned long long end = ticks();
    if (thread_id() == 0) received[block_id()] = end - start;
}
