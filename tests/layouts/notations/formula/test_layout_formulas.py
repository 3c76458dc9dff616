"""Layouts as C statements, against the instructions whose fragments they spell."""

import numpy as np
import pytest
from support.sources import needs, refusal

import tilescope as ts

SUMS = "row = lane / 4 + 8 * (value / 2); col = lane % 4 * 2 + value % 2;"
WARP = {"threads": 32, "values": 4}


@pytest.mark.parametrize(
    "text",
    [
        SUMS,
        SUMS.rstrip(";"),
        "row = lane / 4 + 8 * (value / 2)\ncol = lane % 4 * 2 + value % 2\n",
        "const int group = thread >> 2;  // A row's lanes.\nint row = group, col = 2 * (thread & 3);\nif (value >= 2) row += 8;\ncol += value & 1;",
        "int lane = threadIdx.x % warpSize;\nint row = value < 2 ? (lane / 4) : (lane / 4 + 8);\nint col = lane % 4 * 2 + value % 2;",
        f"__device__ void place(int lane, int value, int& row, int& col) {{ {SUMS} }}",
    ],
)
def test_the_accumulator_of_mma_however_it_is_written(text):
    layout = ts.parse(text, define=WARP)
    assert np.array_equal(layout.coords, ts.parse("mma.m16n8k8.f32.f16.f16.f32").coords)
    assert (layout.shape, layout.warnings) == ((16, 8), ())


def test_threads_and_values_are_asked_for_unless_the_text_has_them():
    assert needs(SUMS) == {"threads", "values"}
    assert [entry.needs for entry in ts.scan(SUMS)] == [("threads", "values")]
    assert ts.parse(f"threads = 32; const int values = 4; {SUMS}").shape == (16, 8)
    assert needs("row = thread / WIDE; col = thread % WIDE;", define=WARP) == {"WIDE"}
    assert ts.parse("row = tid; col = i;", define=WARP | {"tid": "thread", "i": "value"}).shape == (32, 4)


def test_a_warp_is_as_wide_as_the_target_says():
    text, counts = "row = 16 * warp + lane / 16 * 4 + value; col = lane % 16;", {"threads": 64, "values": 4}
    expected = ts.parse("v_mfma_f32_16x16x16_f16", arch="gfx942")
    assert np.array_equal(ts.parse(text, define=counts, arch="gfx942").coords, expected.coords)
    assert "32 lanes" in ts.parse(text, define=counts).notes[0]


def test_the_texts_own_warp_and_lane_win():
    layout = ts.parse(
        "int warp = thread / 8, lane = thread % 8; row = warp; col = lane * 4 + value;", define=WARP
    )
    assert layout.shape == (4, 32)


def test_gaps_and_idle_threads_are_shown():
    layout = ts.parse("if (lane >= 16) return; x0 = lane * 4 + value;", define=WARP, shape=(128,))
    assert layout.coords[16, 0].tolist() == [-1] and "64 of the 128" in layout.warnings[0]


@pytest.mark.parametrize(
    ("text", "shape", "words"),
    [
        (SUMS, (8, 8), "value 2 of thread 0 is at (8, 0), outside"),
        ("row = lane - 2; col = value;", None, "start at 0"),
        ("row = lane // 4\ncol = value", None, "for a division write /"),
        ("row = lane / (value - 1); col = value;", None, "division by zero"),
        ("int row, col; for (int i = 0; i < 4; ++i) { row = lane; col = i; }", None, "outside any loop"),
        ("if (lane < 8) row = lane; col = value;", None, "for every thread"),
    ],
)
def test_a_mistake_in_a_formula_is_named(text, shape, words):
    assert words in str(refusal(text, define=WARP, shape=shape))
