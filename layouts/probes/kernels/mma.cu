#include "ptx.cuh"
// One mma.sync or mma.sp for each block of one warp.
// A thread is sent SENT registers, which hold all its inputs, and gives back the RECEIVED registers of D.
KERNEL(32) PROBE(const unsigned* sent, unsigned* received) {
    const unsigned thread = block_id() * 32 + thread_id();
#if WIDE
    using Word = unsigned long long;
    DECLARE_WIDE_REGISTERS(SENT + RECEIVED);
#else
    using Word = unsigned;
    DECLARE_REGISTERS(SENT + RECEIVED);
#endif
    put<0, SENT>((const Word*)sent + thread * SENT);
    asm volatile(OPCODE " " D_LIST ", " A_LIST ", " B_LIST ", " C_LIST
#ifdef INDEX_LIST
                 ", " INDEX_LIST ", %0"
#endif
#ifdef SFA_LIST
                 ", " SFA_LIST ", {%1, %2}, " SFB_LIST ", {%3, %4}"
#endif
                 ";" ::"n"(SELECTOR), "n"(BYTE_ID_A), "n"(THREAD_ID_A), "n"(BYTE_ID_B), "n"(THREAD_ID_B));
    get<SENT, RECEIVED>((Word*)received + thread * RECEIVED);
}
