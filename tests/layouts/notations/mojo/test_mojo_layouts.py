"""Mojo's layouts and tensors, against what Mojo printed."""

import numpy as np
import pytest
from reference.digest_tables import cases, digest
from support.sources import needs, refusal

import tilescope as ts

CASES = cases("mojo/layouts")
KERNEL = """
from layout import Layout, LayoutTensor

def stage[dtype: DType, ROWS: Int, source_layout: Layout](source: LayoutTensor[dtype, source_layout]):
    comptime crew = Layout.row_major(8, 4)  # Layout.col_major(9, 9) is only words here.
    var staged = LayoutTensor[
        DType.float16, Layout.row_major(ROWS, 32), MutAnyOrigin, address_space=AddressSpace.SHARED
    ].stack_allocation()
    var part = source.tile[ROWS, 32](block_idx.y, 0).vectorize[1, 8]().distribute[crew](thread_idx.x)
    staged.vectorize[1, 8]().distribute[crew](thread_idx.x).copy_from(part)
"""


@pytest.mark.parametrize("case", [case for case in CASES if "printed" in case], ids=lambda case: case["text"])
def test_a_layout_or_a_swizzle_is_what_mojo_prints_for_it(case):
    printed, is_layout = case["printed"], ":" in case["printed"]
    shape = None if is_layout else (16, 64)
    expected = ts.parse_memory(printed[1:-1] if is_layout else f"Swizzle<{printed[1:-1]}>", shape=shape)
    for text in (f"comptime made = {case['text']}", printed):
        assert np.array_equal(ts.parse_memory(text, shape=shape).offsets, expected.offsets)


@pytest.mark.parametrize("case", [case for case in CASES if "steps" in case], ids=lambda case: case["steps"])
def test_each_thread_gets_the_elements_that_mojo_gives_it(case):
    layout = ts.parse(f"var mine = LayoutTensor[DType.float32, {case['layout']}](ptr){case['steps']}(id)")
    offsets = ts.parse_memory(case["layout"]).offsets[tuple(np.moveaxis(layout.coords, -1, 0))]
    assert digest(offsets) == case["offsets_digest"]


def test_a_kernel_lists_what_it_holds_and_asks_for_its_parameters():
    assert [(entry.name, entry.needs) for entry in ts.scan(KERNEL)] == [
        ("crew", ()),
        ("staged", ("ROWS",)),
        ("part", ("ROWS",)),
        ("layout@10", ("ROWS",)),
    ]
    part, stored = (ts.parse(KERNEL, pick=pick, define={"ROWS": 16}) for pick in ("part", 10))
    assert part.coords[5, 9].tolist() == [9, 9] and ts.compare(part, stored).kind == "same"
    memory = ts.parse_memory(KERNEL, pick="staged", define={"ROWS": 16})
    assert (memory.dtype, ts.conflicts(stored, memory, arch="sm_90").ways) == ("f16", 1)


def test_a_variable_that_is_assigned_again_is_asked_for():
    text = "var crew = Layout.row_major(2, 4)\nif wide:\n    crew = Layout.row_major(4, 2)\nvar mine = a.tile[8, 8](0, 0).distribute[crew](id)"
    assert needs(text, pick="mine") == {"crew"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Layout.row_major(4, 8)", "as a memory"),
        ("a.tile[8, 8](0, 0).distribute[Layout.row_major(3, 4)](id)", "do not divide"),
        ("a.tile[8, 8](0, 0).vectorize[2, 2]().distribute[Layout.row_major(2, 2)](id)", "strides"),
        ("a.tile[8, 8](0, 0).distribute[Layout.row_major(2, 2), swizzle=Swizzle(1, 0, 3)](id)", "swizzle"),
        ("tile_to_shape(Layout(IntTuple(2, 2), IntTuple(1, 8)), IntTuple(4, 6))", "without gaps"),
    ],
)
def test_a_mistake_in_mojo_is_named(text, words):
    assert words in str(refusal(text))
