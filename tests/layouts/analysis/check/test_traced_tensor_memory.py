"""Tensor memory, from a kernel's own tcgen05 instructions."""

import pytest
from support.ptx import kernel

import tilescope as ts

SHARED = ".shared .align 1024 .b8 tile[8192]; .shared .align 4 .b32 base;"
ALLOCATE = """setp.lt.u32 %p1, %r0, 32; setp.eq.u32 %p2, %r0, 0;
@%p1 tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [base], COLUMNS;
bar.sync 0; ld.shared.u32 %r1, [base]; and.b32 %r2, %r0, 96; mad.lo.u32 %r2, %r2, 65536, %r1;"""
EIGHT = "{%r10, %r11, %r12, %r13, %r14, %r15, %r16, %r17}"
# Thread t has row t of A (128x16 f16) and stores it to TMEM. B (8x16 f16) lies K-major with no swizzle.
PRODUCT = f"""
ld.param.u64 %rd4, [out]; mad.wide.u32 %rd5, %r0, 32, %rd0;
ld.global.v4.b32 {{%r10, %r11, %r12, %r13}}, [%rd5]; ld.global.v4.b32 {{%r14, %r15, %r16, %r17}}, [%rd5+16];
tcgen05.st.sync.aligned.32x32b.x8.b32 [%r2+32], {EIGHT};
mad.wide.u32 %rd5, %r0, 2, %rd1; ld.global.b16 %h1, [%rd5];
bfe.u32 %r3, %r0, 3, 1; shr.u32 %r4, %r0, 4; and.b32 %r5, %r0, 7; mov.u32 %r6, tile;
mad.lo.u32 %r7, %r3, 128, %r6; mad.lo.u32 %r7, %r4, 16, %r7; mad.lo.u32 %r7, %r5, 2, %r7; st.shared.b16 [%r7], %h1;
bar.sync 0; shr.u32 %r6, %r6, 4; cvt.u64.u32 %rd6, %r6; or.b64 %rd6, %rd6, 0x401000080000;
@%p2 tcgen05.mma.cta_group::1.kind::f16 [%r1], [%r1+32], %rd6, 0x08020010, 0;
bar.sync 0; tcgen05.ld.sync.aligned.32x32b.x8.b32 {EIGHT}, [%r2]; mad.wide.u32 %rd4, %r0, 32, %rd4;
st.global.v4.b32 [%rd4], {{%r10, %r11, %r12, %r13}}; st.global.v4.b32 [%rd4+16], {{%r14, %r15, %r16, %r17}};
"""


def check(body, columns=64):
    text = kernel(ALLOCATE.replace("COLUMNS", str(columns)) + body, SHARED, ("a", "b", "out"), "sm_100a")
    return ts.check(text, block=128, args=["128x16 f16", "8x16 f16", "128x8 f32"])


def test_the_plan_has_each_buffer_where_and_when_the_kernel_uses_it():
    checked = check(PRODUCT)
    assert (checked.computes, checked.problems, checked.tmem.allocated) == ("product", [], 64)
    placed = [
        (one.buffer.role, one.buffer.shape, one.column, one.end, one.buffer.live)
        for one in checked.tmem.placed
    ]
    assert placed == [("accumulator", (128, 8), 0, 8, ((1, 2),)), ("a", (128, 16), 32, 40, ((0, 1),))]


@pytest.mark.parametrize(
    ("body", "columns", "kind", "words"),
    [
        (PRODUCT, 32, "out of bounds", "outside what is allocated"),
        (PRODUCT.replace("[%r2+32]", "[%r1+32]"), 64, "out of bounds", "Warp 1 addresses TMEM from lane 0"),
        (PRODUCT.replace("0x08020010", "0x02020010"), 64, "descriptor", "not legal"),
        (ALLOCATE.replace("COLUMNS", "512"), 32, "deadlock", "only 480 are free"),
    ],
    ids=["columns", "lanes", "descriptor", "allocation"],
)
def test_a_misuse_is_a_problem(body, columns, kind, words):
    (problem,) = check(body, columns).problems
    assert problem.kind == kind and words in problem.text


def test_a_pair_of_blocks_is_named_and_not_guessed():
    checked = check(PRODUCT.replace("mma.cta_group::1", "mma.cta_group::2"))
    assert checked.computes is None and "other blocks of the cluster" in checked.warnings[0]
