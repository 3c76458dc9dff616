"""Whole kernels against an H100: its profiler's counts, and whether its output was right."""

import numpy as np
import pytest
from support.kernels import CASES, check, checked

import tilescope as ts
from tilescope.layouts.analysis.check.entry import check_request, request_of

JOINED = ("sgemm_rows", "sgemm_turned")
EACH = [pytest.param(name, marks=[pytest.mark.compiler] if name in JOINED else []) for name in CASES]


def profiled(name, counter, line=None):
    return sum(row.get(counter, 0) for row in CASES[name]["counted"] if line in (None, row["line"]))


def traced(kernel, counter, line=None):
    return sum(getattr(one, counter) or 0 for one in kernel.accesses if line in (None, one.line))


@pytest.mark.parametrize("name", EACH)
def test_the_counts_are_the_profilers(name):
    expected = {counter: profiled(name, counter) for counter in ("wavefronts", "ideal", "sectors")}
    if name == "gather":  # Its read depends on data.
        expected |= {counter: profiled(name, counter, 90) for counter in ("wavefronts", "ideal")}
    if name == "triton_matmul_128x128x64_f16_s3":  # The profiler has 16 fewer than A, B and C contain.
        expected["sectors"] = (2 * 128 * 256 + 128 * 128) * 2 // 32
    assert {counter: traced(checked(name), counter) for counter in expected} == expected


@pytest.mark.parametrize(
    "name", ["hgemm_plain", "hgemm_async_padded", "scan_tree", "stencil", "transpose_half"]
)
def test_each_line_has_its_own_counts(name):
    for line in {row["line"] for row in CASES[name]["counted"]}:
        for counter in ("wavefronts", "sectors"):
            assert traced(checked(name), counter, line) == profiled(name, counter, line)


@pytest.mark.parametrize("name", EACH)
def test_it_is_right_or_wrong_as_the_card_found(name):
    kernel, right = checked(name), CASES[name]["right"]
    meant = "product" if "gemm" in name or "matmul" in name else "copy" if "epilogue" in name else "transpose"
    assert kernel.computes == (meant if right else None if name == "gather" else "other")
    assert bool(kernel.problems) == (right is False)


@pytest.mark.parametrize(
    ("name", "faults", "words"),
    [
        ("hgemm_two_swizzles", [("swizzle", 152), ("swizzle", 159)], "written with on line 141"),
        ("hgemm_no_trans", [("trans", 157)], "Add .trans"),
        ("hgemm_swapped_quarters", [("operands", 152)], "lanes 8-15 and lanes 16-23"),
        ("hgemm_wrong_epilogue", [("misplaced", 172)], "(0, 1) gets element (8, 0)"),
        ("hopper_gemm_tn_wrong_mode", [("swizzle", 238)] * 2, "a 64-byte swizzle, but TMA"),
    ],
)
def test_a_planted_bug_is_named_at_its_line_with_a_picture(name, faults, words):
    problems = checked(name).problems
    assert [(one.kind, one.line) for one in problems] == faults
    assert words in problems[0].text
    assert all(one.mismatch.wrong.any() and not one.mismatch.wrong.all() for one in problems)


def test_an_address_that_depends_on_data_has_no_count():
    (read,) = (one for one in checked("gather").accesses if (one.space, one.direction) == ("shared", "load"))
    assert (read.wavefronts, read.ways, read.layout, read.executed) == (None, None, None, 4)


@pytest.mark.parametrize(
    ("name", "offset"),
    [
        ("transpose_padded", "row * 33 + col"),
        ("transpose_xor", "row * 32 + (col ^ row)"),
        ("hgemm_padded", "row * 72 + col"),
        ("hgemm_async", "row * 64 + (col ^ row % 8 * 8)"),
        ("hopper_gemm_tn", "row * 64 + (col ^ row % 8 * 8)"),
    ],
)
def test_a_tile_has_the_memory_that_its_source_gives_it(name, offset):
    for tile in checked(name).tiles:
        row, col = np.indices(tile.memory.shape)
        assert np.array_equal(tile.memory.offsets, eval(offset, {"row": row, "col": col}))


def test_an_mma_has_the_manuals_fragments_in_the_tensors_coordinates():
    a, b, d = (operand.layout for operand in checked("hgemm_xor").products[0].operands)
    # Thread 37 is lane 5 of warp 1, which has the rows from 16.
    assert a.coords[37, :4].tolist() == [[17, 2], [17, 3], [25, 2], [25, 3]]
    assert b.coords[37, :4].tolist() == [[2, 1], [3, 1], [10, 1], [11, 1]]
    assert d.coords[37, :6].tolist() == [[17, 2], [17, 3], [25, 2], [25, 3], [17, 10], [17, 11]]


@pytest.mark.parametrize(
    "name", ["transpose_plain", "hgemm_xor4", "epilogue_plain", "triton_flip_128x64_f16"]
)
def test_recovered_layouts_and_memories_work_in_the_rest_of_the_library(name):
    for access in checked(name).accesses:
        layout, part = access.layout, access.worst
        back = ts.parse(layout.to("triton"), shape=layout.shape)
        assert np.array_equal(back.coords, layout.coords)
        if access.space == "shared":
            width = None if "matrix" in part.op else part.lane_bytes
            assert ts.conflicts(layout, access.memory, op=part.op, lane_bytes=width).ways == access.ways


def test_an_element_is_followed_through_each_stage():
    stops = checked("hgemm_xor").follow("param_0", (17, 40))
    assert [stop.where.line for stop in stops] == [141, 141, 152, 162]
    assert stops[0].owners[0].thread == (17 * 8 + 40 // 8) % 128
    assert stops[1].offset == 17 * 64 + (40 ^ 8)
    assert {(owner.warp, owner.lane) for owner in stops[3].owners} == {(1, 4)}


def test_conflicts_are_counted_without_any_tensor():
    kernel = check("hgemm_plain", args={"param_3": 128})
    assert traced(kernel, "wavefronts") == profiled("hgemm_plain", "wavefronts")
    assert kernel.computes is None and all(one.layout is None for one in kernel.accesses)


def test_without_ptxas_a_count_that_it_may_lower_is_an_upper_bound():
    case = CASES["sgemm_rows"]
    kernel = check_request(
        request_of(case["text"], block=case["block"], args=case["args"], may_compile=False)
    )
    reads = [one for one in kernel.accesses if (one.space, one.direction) == ("shared", "load")]
    assert all(one.upper_bound and "upper bound" in one.evidence for one in reads)
    assert traced(kernel, "wavefronts") > profiled("sgemm_rows", "wavefronts")
