"""Laws of layouts and their analysis, on seeded random encodings."""

import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.sources import LOAD, encoding

import tilescope as ts
from tilescope.layouts.analysis.arithmetic import work_out
from tilescope.layouts.analysis.ownership import summarise


@st.composite
def layouts(draw):
    """Any encoding that compiles: components may be unused, or used twice."""
    lengths = st.lists(st.integers(1, 3), min_size=1, max_size=3)
    rows = [draw(lengths), *draw(st.lists(lengths, min_size=1, max_size=3))]
    places = [(major, minor) for major, row in enumerate(rows) for minor in range(len(row))]
    ps = draw(st.lists(st.lists(st.sampled_from(places), min_size=1, max_size=2), min_size=1, max_size=2))
    ys = draw(st.lists(st.sampled_from(places[len(rows[0]) :]), min_size=1, max_size=3))
    majors, minors = ([[place[part] for place in p] for p in ps] for part in (0, 1))
    return ts.parse(encoding(rows[0], rows[1:], majors, minors, *zip(*ys, strict=True)))


@given(layouts())
def test_owners_invert_coords(layout):
    found = [(o.thread, o.value, at) for at in np.ndindex(layout.shape) for o in layout.owners(at)]
    assert sorted(found) == [
        (t, v, tuple(layout.coords[t, v])) for t, v in np.ndindex(layout.coords.shape[:2])
    ]


@given(layouts())
def test_text_parses_back_and_transposes(layout):
    assert np.array_equal(ts.parse(layout.to("ck")).coords, layout.coords)
    if len(layout.shape) > 1:
        swapped, order = layout.transposed(), [*range(len(layout.shape) - 2), -1, -2]
        assert np.array_equal(swapped.coords, layout.coords[..., order])
        assert np.array_equal(ts.parse(swapped.to("ck")).coords, swapped.coords)


@given(layouts())
def test_the_summary_matches_plain_counting(layout):
    counts, summary = (
        Counter(map(tuple, layout.coords.reshape(-1, len(layout.shape)).tolist())),
        summarise(layout),
    )
    assert (summary.held, summary.fewest_copies, summary.most_copies) == (
        len(counts),
        min(counts.values()),
        max(counts.values()),
    )

    def is_vector(width, axis):
        runs = layout.coords.reshape(-1, width, len(layout.shape))
        return (np.diff(runs, axis=1) == np.eye(len(layout.shape), dtype=int)[axis]).all()

    pairs = itertools.product(range(1, layout.values + 1), range(len(layout.shape)))
    assert summary.vector_width == max(
        w for w, axis in pairs if layout.values % w == 0 and is_vector(w, axis)
    )


@given(layouts(), st.integers(0, 10**6))
def test_the_worked_arithmetic_adds_up(layout, number):
    owner = layout.owner(number % (layout.threads * layout.values))
    due = dict(zip(layout.dims, layout.coords[owner.thread, owner.value], strict=True)) | owner._asdict()
    for equation in work_out(layout, owner):
        assert (
            sum(term.digit * term.weight for term in equation.terms) == equation.total == due[equation.name]
        )


def test_coords_are_read_only_int32():
    coords = ts.parse(LOAD).coords
    assert (coords.dtype, coords.shape, coords.flags.writeable) == (np.int32, (256, 32, 2), False)


@pytest.mark.parametrize("at", [(128, 0), (0, -1), (1,), (1, 2, 3), (1.5, 2), "17,40", None])
def test_an_element_outside_the_tile_is_an_error(at):
    with pytest.raises(ts.LayoutError):
        ts.parse(LOAD).owners(at)


def test_registers_that_lie_outside_an_empty_tile_are_refused():
    with pytest.raises(ts.LayoutError, match="length 0"):
        ts.parse(encoding([], [[0, 64, 2]], [[1]], [[1]], [1], [2]))
