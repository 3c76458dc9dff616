#include "ptx.cuh"
// One wgmma for each block of one warpgroup.
// A block is sent A's descriptor, B's, a word that says whether A is in registers, and IMAGE words of shared
// memory. Then come five registers for each thread: four of A, and the sparse index. It gives back D.
#if SPARSE
#define INDEX_OPERANDS ", r4, %2"
#else
#define INDEX_OPERANDS ""
#endif
#if SIGNS
#define SIGN_OPERANDS ", 1, 1"
#else
#define SIGN_OPERANDS ""
#endif
#if TRANSPOSES
#define TRANSPOSE_A ", 0"
#define TRANSPOSE_B ", %3"
#else
#define TRANSPOSE_A ""
#define TRANSPOSE_B ""
#endif
#define MULTIPLY(a, transposes)                                                                            \
    asm volatile("{ .reg .pred keep; setp.ne.u32 keep, 0, 0; wgmma.fence.sync.aligned;\n" OPCODE " " D_LIST \
                 ", " a ", %1" INDEX_OPERANDS ", keep" SIGN_OPERANDS transposes ";\n"                      \
                 "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; }" ::"l"(a_descriptor), \
                 "l"(b_descriptor), "n"(SELECTOR), "n"(B_IS_N_MAJOR)                                        \
                 : "memory")

KERNEL(128) PROBE(const unsigned* sent, unsigned* received) {
    sent += block_id() * (5 + IMAGE + 128 * 5);
    unsigned* image = aligned_shared();
    const unsigned long long a_descriptor = descriptor_at(sent, image);
    const unsigned long long b_descriptor = descriptor_at(sent + 2, image);
    copy_words(image, sent + 5, IMAGE, 128);
    publish_shared();
    DECLARE_REGISTERS(5 + RECEIVED);
    put<0, 5>(sent + 5 + IMAGE + thread_id() * 5);
    if (sent[4]) {
        MULTIPLY("{r0, r1, r2, r3}", TRANSPOSE_B);
    } else {
        MULTIPLY("%0", TRANSPOSE_A TRANSPOSE_B);
    }
    get<5, RECEIVED>(received + (block_id() * 128 + thread_id()) * RECEIVED);
}
#undef INDEX_OPERANDS
#undef SIGN_OPERANDS
#undef TRANSPOSE_A
#undef TRANSPOSE_B
#undef MULTIPLY
