"""Accesses outside their memory, and outputs that are not whole. Each answer holds by construction."""

import pytest
from support.ptx import kernel

import tilescope as ts

PAST = "ld.global.u32 %r1, [%rd2+4];"  # The last thread reads past the end.
STORE = "st.global.u32 [%rd3], %r2;"


def check(body, before="", dtype="f32", **options):
    return ts.check(kernel(body, before), block=32, args=[f"32 {dtype}"] * 2, **options)


def kinds(checked):
    return [one.kind for one in checked.problems]


@pytest.mark.parametrize(
    "use",
    [
        "setp.gt.f32 %p1, %r1, 0f00000000; selp.b32 %r2, 1, 2, %p1;",
        "mad.wide.u32 %rd4, %r1, 4, %rd0; ld.global.u32 %r2, [%rd4];",
        "mul.f32 %r2, %r1, 0f00000000;",  # IEEE 754: NaN times 0 is NaN.
    ],
)
def test_a_read_past_the_end_reaches_a_result(use):
    assert kinds(check(PAST + use + STORE)) == ["out of bounds"]


@pytest.mark.parametrize("use", ["mov.u32 %r2, 0;", "mul.lo.u32 %r2, %r1, 0;"])
def test_a_read_past_the_end_that_reaches_none_can_still_fault(use):
    checked = check(PAST + use + STORE, dtype="u32")
    assert not checked.problems and "Thread 31 reads element 32 of in" in checked.warnings[0]


@pytest.mark.parametrize(("offset", "expected"), [(28, []), (32, ["out of bounds"])])
def test_a_local_array_ends(offset, expected):
    assert kinds(check(f".local .align 4 .b8 r[32]; st.local.u32 [r+{offset}], 1;")) == expected


@pytest.mark.parametrize(
    ("end", "arch", "expected"),
    [(232448, "sm_90", ([], 0)), (232452, "sm_90", (["out of bounds"], 0)), (101380, "sm_120", ([], 1))],
)
def test_dynamic_shared_memory_ends_where_cutlass_says(end, arch, expected):
    checked = check(f"st.shared.u32 [s+{end - 4}], 1;", ".extern .shared .align 16 .b8 s[];", arch=arch)
    assert (kinds(checked), len(checked.warnings)) == expected


@pytest.mark.parametrize("address", ["bins", "%r1"])
@pytest.mark.parametrize(("clear", "expected"), [("", ["unwritten"]), ("st.shared.u32 [bins], 0;", [])])
def test_a_sum_must_be_cleared(address, clear, expected):
    body = (
        f"{clear} ld.global.u32 %r1, [%rd2]; red.shared.add.u32 [{address}], %r1; ld.shared.u32 %r2, [bins];"
    )
    assert kinds(check(body + STORE, ".shared .align 4 .b8 bins[64];", "u32")) == expected


def product(skips, b_row="%r1", shapes=("8x4", "8x4")):
    """Thread (i, j) sums A(i, k) B(j, k), and stores it unless `skips` sets %p1."""
    terms = "".join(
        f"ld.global.f32 %r4, [%rd4+{at}]; ld.global.f32 %r5, [%rd5+{at}]; fma.rn.f32 %r3, %r4, %r5, %r3;"
        for at in range(0, 16, 4)
    )
    body = f"""and.b32 %r1, %r0, 7; shr.u32 %r2, %r0, 3; mov.b32 %r3, 0; ld.param.u64 %rd6, [C];
        mad.wide.u32 %rd4, %r2, 16, %rd0; mad.wide.u32 %rd5, {b_row}, 16, %rd1; mad.wide.u32 %rd6, %r0, 4, %rd6;
        {terms} {skips} @!%p1 st.global.f32 [%rd6], %r3;"""
    args = [f"{shape} f32" for shape in (*shapes, "8x8")]
    return ts.check(kernel(body, parameters=("A", "B", "C")), block=64, args=args)


def test_a_sum_that_is_never_stored_is_a_problem():
    checked = product("setp.eq.u32 %p1, %r0, 19;")
    assert (kinds(checked), checked.computes) == (["unwritten"], None)
    assert "C(2, 3)" in checked.problems[0].text


def test_a_triangle_has_no_gap():
    checked = product("setp.gt.u32 %p1, %r1, %r2;")
    assert (checked.computes, checked.problems, checked.warnings) == ("product", [], [])


def test_a_gap_in_a_copy_may_be_for_another_block():
    text = kernel("ld.global.u32 %r2, [%rd2]; setp.eq.u32 %p1, %r0, 19; @!%p1 " + STORE)
    checked = ts.check(text, block=64, args=["8x8 f32"] * 2)
    assert not checked.problems and "out(2, 3)" in checked.warnings[0]


def test_sums_along_the_rows_of_two_tensors_are_no_part_of_their_product():
    checked = product("setp.eq.u32 %p1, %r0, 64;", "%r2", ("8x5", "8x4"))
    assert checked.computes == "other" and "whole product" not in checked.verdict


def test_outputs_of_no_known_kind_share_one_sentence():
    checked = check(f"ld.global.f32 %r1, [%rd2]; ex2.approx.f32 %r2, %r1; {STORE} st.global.u32 [%rd2], %r2;")
    assert checked.verdict.count("is not a copy") == 1 and "in and out" in checked.verdict


# On an H100, a block with 64 bytes of shared memory can read byte 124, and faults at byte 128.
@pytest.mark.parametrize(
    ("offset", "expected"), [(60, ([], 0)), (124, ([], 1)), (128, (["out of bounds"], 0))]
)
def test_a_shared_read_that_reaches_no_result_faults_past_the_blocks_allocation(offset, expected):
    checked = check(f"ld.shared.u32 %r1, [s+{offset}];", ".shared .align 4 .b8 s[64];", arch="sm_90")
    assert (kinds(checked), len(checked.warnings)) == expected
