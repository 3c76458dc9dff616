#include "ptx.cuh"
// Each block times one access pattern: all of its 32 warps repeat it ROUNDS x 16 times.
// A block is sent each lane's byte offset (negative if the lane is off), and then a zero. The compiler cannot
// know that it is zero, so it cannot merge the accesses.
KERNEL(1024) PROBE(const unsigned* sent, unsigned* received) {
    sent += block_id() * 33;
    const int offset = sent[thread_id() % 32];
    const unsigned zero = sent[32];
    unsigned address = shared_address(aligned_shared()) + offset, kept = 0, words[REGISTERS];
    for (int word = 0; word < REGISTERS; ++word) words[word] = thread_id() * (word + 3) + zero;
    DECLARE_REGISTERS(REGISTERS);
    put<0, REGISTERS>(words);
    barrier();
    const long long start = clock64();
    if (offset >= 0) {
#pragma unroll 1
        for (int round = 0; round < ROUNDS; ++round) {
#pragma unroll
            for (int repeat = 0; repeat < 16; ++repeat) {
#if STORES
                asm volatile(OPCODE " [%0], " LIST ";" ::"r"(address) : "memory");
#else
                asm volatile(OPCODE " " LIST ", [%0];" ::"r"(address) : "memory");
                get<0, REGISTERS>(words);
                for (int word = 0; word < REGISTERS; ++word) kept ^= words[word];
#endif
                address += zero;
            }
        }
    }
    if (zero && kept == 1) received[block_id()] = kept;
    barrier();
    const long long end = clock64();
    if (thread_id() == 0) received[block_id()] = end - start;
}
