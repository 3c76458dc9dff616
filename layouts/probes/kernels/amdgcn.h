#include "portable.h"
// Words that become whatever vector type a builtin asks for. Those types change between releases of clang.
struct AnyVector {
    const unsigned* words;
    unsigned count;

    template <typename Vector>
    inline __attribute__((device, always_inline)) operator Vector() const {
        unsigned padded[sizeof(Vector) / 4];
        for (unsigned word = 0; word < sizeof(Vector) / 4; ++word) padded[word] = word < count ? words[word] : 0;
        return __builtin_bit_cast(Vector, padded);
    }
};

template <int Words>
struct WordVector {
    typedef unsigned type __attribute__((ext_vector_type(Words)));
};
template <>
struct WordVector<1> {
    typedef unsigned type;
};

template <typename Vector>
DEVICE void store_words(unsigned* to, Vector vector) {
    __builtin_memcpy(to, &vector, sizeof vector);
}

#ifdef __GFX12__
#define AWAIT_LDS "s_wait_dscnt 0"
#else
#define AWAIT_LDS "s_waitcnt lgkmcnt(0)"
#endif

// RDNA's cycle counter is short and wraps, so there the steady 100 MHz one is read. The host finds the scale.
DEVICE unsigned long long ticks() {
#if defined(__GFX11__) || defined(__GFX12__)
    return __builtin_amdgcn_s_sendmsg_rtnl(0x83);
#else
    return __builtin_amdgcn_s_memtime();
#endif
}
