#include "ptx.cuh"
// Tensor memory for a block of 128 threads, where thread t reaches lane t. All threads call each function.
DEVICE void tmem_barrier(int cta_group) {
    asm volatile("tcgen05.fence::before_thread_sync;" ::: "memory");
    barrier();
    if (cta_group == 2) asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
    asm volatile("tcgen05.fence::after_thread_sync;" ::: "memory");
}

// Takes all 512 columns, and returns their address. `slot` is a word of shared memory.
template <int CtaGroup>
DEVICE unsigned tmem_allocate(volatile unsigned* slot) {
    tmem_barrier(CtaGroup);
    if (thread_id() < 32) {
        asm volatile("tcgen05.alloc.cta_group::%1.sync.aligned.shared::cta.b32 [%0], 512;\n"
                     "tcgen05.relinquish_alloc_permit.cta_group::%1.sync.aligned;" ::"r"(
                         shared_address((const void*)slot)),
                     "n"(CtaGroup)
                     : "memory");
    }
    tmem_barrier(CtaGroup);
    return *slot;
}

template <int CtaGroup>
DEVICE void tmem_free(unsigned base) {
    tmem_barrier(CtaGroup);
    if (thread_id() < 32) {
        asm volatile("tcgen05.dealloc.cta_group::%1.sync.aligned.b32 %0, 512;" ::"r"(base), "n"(CtaGroup)
                     : "memory");
    }
}

// The address of the 32 lanes that this warp may reach.
DEVICE unsigned tmem_quarter(unsigned base) { return base + (thread_id() / 32 * 32 << 16); }

// `cells` is [lane][column].
DEVICE void tmem_fill(unsigned base, const unsigned* cells, unsigned columns) {
#pragma unroll 1
    for (unsigned column = 0; column < columns; ++column) {
        asm volatile("tcgen05.st.sync.aligned.32x32b.x1.b32 [%0], {%1};\n"
                     "tcgen05.wait::st.sync.aligned;" ::"r"(tmem_quarter(base) + column),
                     "r"(cells[thread_id() * columns + column])
                     : "memory");
    }
}

DEVICE void tmem_dump(unsigned base, unsigned* cells, unsigned columns) {
#pragma unroll 1
    for (unsigned column = 0; column < columns; ++column) {
        unsigned cell;
        asm volatile("tcgen05.ld.sync.aligned.32x32b.x1.b32 {%0}, [%1];\n"
                     "tcgen05.wait::ld.sync.aligned;"
                     : "=r"(cell)
                     : "r"(tmem_quarter(base) + column)
                     : "memory");
        cells[thread_id() * columns + column] = cell;
    }
}
