"""TileLang's Fragment, against the formulas that TileLang printed."""

import numpy as np
import pytest
from reference.digest_tables import cases
from support.sources import needs, refusal

import tilescope as ts

PROGRAM = """
import tilelang.language as T

def make_store(rows, WIDE=4):
    across = lambda i, j: i * WIDE + j // 2
    base = T.Fragment((rows, 8), forward_thread_fn=across)
    block = base.repeat([2, 1], repeat_on_thread=True)
    T.annotate_layout({out: block})
"""


@pytest.mark.parametrize("case", cases("tilelang/fragments"), ids=lambda case: case["text"][-50:])
def test_a_fragment_is_what_tilelang_prints_for_it(case):
    written, printed = ts.parse(case["text"]), ts.parse(case["printed"])
    assert np.array_equal(written.coords, printed.coords)
    assert f"-> ({written.values},)" in case["printed"] and f"thread: {written.threads}," in case["printed"]


def test_a_program_is_read_as_source():
    assert [(entry.name, entry.needs) for entry in ts.scan(PROGRAM)] == [
        ("base", ("rows",)),
        ("block", ("rows",)),
    ]
    assert ts.parse(PROGRAM, define={"rows": 8}).owners((9, 3))[0][::4] == (37, 1)
    assert needs("T.Fragment((8, 8), forward_thread_fn=lambda i, j: i * STEP + j)") == {"STEP"}


def test_an_older_print_with_a_range_of_threads():
    text = "Fragment([4, 2] -> [2], replicate: 1, thread: 4, forward_thread: _i, forward_index: [_j], thread_range: I.Range(128, 132))"
    layout = ts.parse(text)
    assert layout.coords[3, 1].tolist() == [3, 1] and "thread 128" in layout.notes[0]


@pytest.mark.parametrize(
    ("functions", "words"),
    [
        ("forward_fn=lambda i, j: (i, j // 2)", "both go to index 0 of thread 0"),
        ("forward_thread_fn=lambda i, j: i ^ j", "give forward_index_fn"),
        ("forward_thread_fn=lambda i, j: i - 1", "negative"),
        ("forward_thread_fn=lambda i, j: i / 2", "whole number"),
        ("forward_thread_fn=lambda i, j: i if j > 1 else j", "differs between elements"),
        ("forward_thread_fn=lambda i, j: i, replicate=2", "3 arguments"),
        ("forward_index_fn=lambda i, j: j", "needs forward_thread_fn"),
    ],
)
def test_a_mistake_in_a_fragment_is_named(functions, words):
    assert words in str(refusal(f"T.Fragment((4, 4), {functions})"))


@pytest.mark.parametrize("case", cases("tilelang/layouts")[:-1], ids=lambda case: case["text"])
def test_a_layout_stores_its_elements_as_its_print_says(case):
    written, printed = ts.parse_memory(case["text"]), ts.parse_memory(case["printed"])
    assert np.array_equal(written.offsets, printed.offsets)


def test_an_xor_whose_axis_tilelang_rounds_up_needs_its_print():
    case = cases("tilelang/layouts")[-1]
    with pytest.raises(ts.LayoutError, match="paste what the Layout prints"):
        ts.parse_memory(case["text"])
    assert ts.parse_memory(case["printed"]).offsets[1, 0] == 16 + 1


def test_a_layout_is_a_memory_and_lists_beside_a_fragment():
    stored = "padded = T.Layout((32, 32), lambda i, j: i * (32 + pad) + j)\n"
    text = stored + "column = T.Fragment((32, 32), forward_thread_fn=lambda i, j: i)\n"
    assert [(one.name, one.needs) for one in ts.scan(text, memories=True)] == [
        ("column", ()),
        ("padded", ("pad",)),
    ]
    memories = (ts.parse_memory(text, define={"pad": pad}, dtype="f32") for pad in (0, 1))
    assert [ts.conflicts(ts.parse(text), one, arch="H100", lane_bytes=4).ways for one in memories] == [32, 1]
    with pytest.raises(ts.LayoutError, match="is a memory"):
        ts.parse(stored)
