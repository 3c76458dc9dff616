"""A generic pointer whose value is not known, as that of cooperative groups' scratch is not."""

from support.ptx import kernel

import tilescope as ts


def test_a_pointer_made_by_cvta_shared_is_into_shared_memory():
    body = """mov.u32 %r1, %reserved_smem_offset_1; cvt.u64.u32 %rd4, %r1; cvta.shared.u64 %rd5, %rd4;
    add.s64 %rd6, %rd5, 32;
    st.u32 [%rd6+4], %r0;
    ld.global.u32 %r2, [%rd2]; st.global.u32 [%rd3], %r2;
    setp.eq.u32 %p1, %r2, 0; @%p1 bra END;
    st.u32 [%rd6], %r0;
    END:"""
    checked = ts.check(kernel(body), block=32, args=["1x32 f32"] * 2)
    assert [one.space for one in checked.accesses if one.instruction == "st.u32"] == ["shared"] * 2
    assert checked.problems == []
