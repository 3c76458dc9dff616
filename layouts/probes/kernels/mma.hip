#include "amdgcn.h"
// One MFMA, SMFMAC, WMMA or SWMMAC for each block of one wave.
// A lane is sent SENT registers, which hold all its inputs, and gives back the RECEIVED registers of D.
KERNEL(LANES) PROBE(const unsigned* sent, unsigned* received) {
    const unsigned thread = block_id() * LANES + thread_id();
    sent += thread * SENT;
    const AnyVector a{sent + A_FIRST, A_WORDS}, b{sent + B_FIRST, B_WORDS}, c{sent + C_FIRST, C_WORDS};
#if GFX1250 && defined(SFA_FIRST)  // The scales are E8M0, in one register or two.
    const AnyVector sfa{sent + SFA_FIRST, SFA_WORDS}, sfb{sent + SFB_FIRST, SFB_WORDS};
#if FORMATS
    const auto d = BUILTIN(MATRIX_A_FMT, a, MATRIX_B_FMT, b, 0, c, MATRIX_A_SCALE, 0, sfa, MATRIX_B_SCALE, 0, sfb, false, false);
#else
    const auto d = BUILTIN(a, b, 0, c, MATRIX_A_SCALE, 0, sfa, MATRIX_B_SCALE, 0, sfb, false, false);
#endif
#elif GFX1250 && FORMATS
    const auto d = BUILTIN(MATRIX_A_FMT, a, MATRIX_B_FMT, b, 0, c);
#elif GFX1250 && NIBBLES
    const auto d = BUILTIN(a, b, 0, c);
#elif GFX1250 && BYTES
    const auto d = BUILTIN(a, b, 0, c, false, false);
#elif GFX1250 && INTEGERS
    const auto d = BUILTIN(true, a, true, b, c, false, false);
#elif FORMATS && defined(SFA_FIRST)
    const auto d = BUILTIN(a, b, c, CBSZ, BLGP, OPSEL, sent[SFA_FIRST], OPSEL, sent[SFB_FIRST]);
#elif FORMATS  // Constant zero scales select the mnemonic that has none.
    const auto d = BUILTIN(a, b, c, CBSZ, BLGP, 0, 0, 0, 0);
#elif CDNA && defined(INDEX_FIRST)
    const auto d = BUILTIN(a, b, c, sent[INDEX_FIRST], CBSZ, ABID);
#elif CDNA
    const auto d = BUILTIN(a, b, c, CBSZ, ABID, BLGP);
#elif GFX1250  // No negation, and no reuse of operands.
    const auto d = BUILTIN(false, a, false, b, 0, c, false, false);
#elif INTEGERS && defined(INDEX_FIRST)  // Signed, and not clamped.
    const auto d = BUILTIN(true, a, true, b, c, sent[INDEX_FIRST], false);
#elif defined(INDEX_FIRST)
    const auto d = BUILTIN(a, b, c, sent[INDEX_FIRST]);
#elif INTEGERS
    const auto d = BUILTIN(true, a, true, b, c, false);
#elif HALVES
    const auto d = BUILTIN(a, b, c, OPSEL != 0);
#else
    const auto d = BUILTIN(a, b, c);
#endif
    static_assert(sizeof d == 4 * RECEIVED, "the builtin's result is not as wide as the atlas says");
    store_words(received + thread * RECEIVED, d);
}
