"""Files on a paper's page, which is 6.9 by 9 inches: their size, their labels and their greys."""

from itertools import combinations

import numpy as np
import pytest
from support.pictures import SVG, Svg, numbers
from support.sources import LOAD, encoding
from support.views import thing

import tilescope as ts
from tilescope.app.figures.colours import BAD
from tilescope.app.figures.tmem.plan import plan_figure

MILLION = encoding(
    [], [[4, 4, 8, 8], [2, 4, 8, 16]], [[1, 2], [1, 2]], [[1, 1], [2, 2]], [1, 2, 1, 2], [0, 0, 3, 3]
)


@pytest.fixture
def draw(tmp_path):
    def drawn(subject, **options):
        ts.export(ts.parse(subject) if isinstance(subject, str) else subject, tmp_path / "a.svg", **options)
        return Svg(tmp_path / "a.svg")

    return drawn


def test_a_tall_tile_is_folded_onto_one_page_with_all_its_labels(draw):
    svg = draw(LOAD, at=(81, 40))
    assert svg.size[0] <= 6.9 * 96 and svg.size[1] <= 9 * 96
    assert min(svg.font_sizes()) >= 10
    due = {(row, run): f"T{row % 32 * 8 + run}" for row, run in np.ndindex(64, 8)}
    for half in ("tile", "tile-2"):
        assert {(row, column // 8): text for (row, column), text in svg.labels(half).items()} == due
    assert svg.outlined("tile-2", "selection") == {(81 - 64, 40)}
    assert draw(LOAD, width="full").size[1] > 1500


@pytest.mark.parametrize("name", ["block", "conflicts", "plan", "comparison", "descriptor"])
def test_no_default_file_is_a_strip_or_has_small_print(draw, name):
    svg = draw(thing(name))
    shrunk = min(6.9 * 96 / svg.size[0], 9 * 96 / svg.size[1], 1)
    assert min(svg.font_sizes()) * shrunk >= 5 * 96 / 72 - 0.05 and svg.size[1] < 1.8 * svg.size[0]
    assert min(svg.font_sizes()) >= 10


def test_a_tile_too_large_for_threads_names_its_warps_and_outlines_an_isolated_thread(draw):
    assert draw(MILLION).words("tile-zone-names").split().count("W5") == 8
    svg = draw(MILLION, thread=77)
    # Warp 1 starts at column 128. Lane 13 is 8 rows down and 5 x 16 across, and has 8 x 16 elements, 4 x 2 times.
    held = {(8 + 256 * i + row, 208 + 512 * j + column) for i, j, row, column in np.ndindex(4, 2, 8, 16)}
    assert svg.outlined("tile", "outlines") == held


@pytest.mark.parametrize(("warps", "apart"), [(4, 30), (8, 12)])
def test_greys_keep_the_warps_apart(draw, warps, apart):
    svg = draw(encoding([], [[warps, 2], [32, 1]], [[1], [1, 2]], [[0], [1, 0]], [2], [1]), theme="print")
    greys = [[] for _ in range(warps)]
    for (row, _), fill in svg.fills().items():
        greys[row // 2].append(int(fill[1:3], 16))
    for first, second in combinations(greys, 2):
        assert max(min(first) - max(second), min(second) - max(first)) >= apart
    assert svg.groups["tile-zones"][0].get("d").count("M") == warps - 1


def test_corner_marks_stop_short_of_the_labels(draw):
    svg = draw(thing("comparison"))
    _, (width, _) = svg.frame("a")
    side = abs(numbers(svg.groups["a-marked"][0].get("d"))[2])
    group = svg.groups["a-labels"][0]
    size, first = (
        float(group.get("font-size")),
        min(group.iter(f"{SVG}text"), key=lambda text: float(text.get("y"))),
    )
    # Three characters are 0.6 em wide each, and a capital is 0.73 em tall.
    assert 3 <= side <= (width - 1.8 * size) / 2 + float(first.get("y")) - 0.73 * size + 0.5


def test_an_overflowing_buffer_keeps_its_one_colour():
    plan = "\n".join(
        f'[[buffer]]\nname = "{name}"\nrole = "accumulator"\nshape = [128, 192]\ndtype = "f32"'
        for name in "XYZ"
    )
    grid, timeline = plan_figure(ts.tmem_plan(plan)).panels.values()
    (bar,) = (bar for bar in timeline.bars if bar.x1 == 576)
    assert {grid.palette[number] for number in np.unique(grid.classes[:, 384:576])} == {bar.colour}
    assert not grid.marked.any()
    (outline,) = grid.outlines
    assert outline.colour == BAD and np.flatnonzero(outline.cells[0]).tolist() == list(range(512, 576))
