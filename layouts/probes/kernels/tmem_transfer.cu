#include "tmem.cuh"
// One tcgen05.ld or tcgen05.st by each of four warps, in its own quarter of the lanes.
// It is sent, and gives back, COLUMNS columns of tensor memory and then each thread's registers.
KERNEL(128) PROBE(const unsigned* sent, unsigned* received) {
    const unsigned base = tmem_allocate<1>(dynamic_shared);
    const unsigned own_words = 128 * COLUMNS + thread_id() * REGISTERS;
    tmem_fill(base, sent, COLUMNS);
    tmem_barrier(1);
    DECLARE_REGISTERS(REGISTERS);
    put<0, REGISTERS>(sent + own_words);
    asm volatile(OPCODE
#if STORES && HALF_SPLIT
                 " [%0], %1, " LIST "; tcgen05.wait::st.sync.aligned;"
#elif STORES
                 " [%0], " LIST "; tcgen05.wait::st.sync.aligned;"
#elif HALF_SPLIT
                 " " LIST ", [%0], %1; tcgen05.wait::ld.sync.aligned;"
#else
                 " " LIST ", [%0]; tcgen05.wait::ld.sync.aligned;"
#endif
                 ::"r"(tmem_quarter(base)), "n"(HALF_SPLIT)
                 : "memory");
    get<0, REGISTERS>(received + own_words);
    tmem_barrier(1);
    tmem_dump(base, received, COLUMNS);
    tmem_free<1>(base);
}
