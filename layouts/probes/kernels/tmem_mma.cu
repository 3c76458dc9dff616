#include "tmem.cuh"
// Fills tensor memory, runs one tcgen05.mma with D at column 0, and gives tensor memory back.
// A CTA is sent A's descriptor, B's, the instruction descriptor, the columns of A and of the two scales,
// IMAGE words of shared memory, and COLUMNS columns of tensor memory. In a pair, the first CTA multiplies.
KERNEL(128)
#if CTA_GROUP == 2
__cluster_dims__(2, 1, 1)
#endif
PROBE(const unsigned* sent, unsigned* received) {
    sent += block_id() * (8 + IMAGE + 128 * COLUMNS);
    unsigned* image = aligned_shared();
    const unsigned mbarrier = shared_address(image + IMAGE);
    const unsigned base = tmem_allocate<CTA_GROUP>(image + IMAGE + 2);
    copy_words(image, sent + 8, IMAGE, 128);
    tmem_fill(base, sent + 8 + IMAGE, COLUMNS);
    start_mbarrier(mbarrier);
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    publish_shared();
    tmem_barrier(CTA_GROUP);
    if (thread_id() == 0 && block_id() % CTA_GROUP == 0) {
        asm volatile("{ .reg .pred keep; setp.ne.u32 keep, 0, 0;\n" OPCODE " [%0], "
#if A_IN_TMEM
                     "[%4], "
#else
                     "%1, "
#endif
                     "%2, %3, "
#if SCALED
                     "[%5], [%6], "
#endif
                     "keep; }" ::"r"(base),
                     "l"(descriptor_at(sent, image)), "l"(descriptor_at(sent + 2, image)), "r"(sent[4]),
                     "r"(base + sent[5]), "r"(base + sent[6]), "r"(base + sent[7])
                     : "memory");
#if CTA_GROUP == 2
        asm volatile("tcgen05.commit.cta_group::2.mbarrier::arrive::one.shared::cluster.multicast::cluster.b64"
                     " [%0], %1;" ::"r"(mbarrier), "h"((unsigned short)3)
                     : "memory");
#else
        asm volatile("tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [%0];" ::"r"(mbarrier)
                     : "memory");
#endif
    }
    await_mbarrier(mbarrier);
    tmem_barrier(1);
    tmem_dump(base, received + block_id() * 128 * COLUMNS, COLUMNS);
    tmem_free<CTA_GROUP>(base);
}
