"""The levels of a layout. The law: a cell's label names a holder of every element that its ticks span."""

import re
from itertools import product

import numpy as np
import pytest
from support.samples import layouts
from support.sources import LOAD, encoding

import tilescope as ts
from tilescope.app.figures.ownership import Look, register_grid
from tilescope.app.figures.structure import levels, structure
from tilescope.layouts.notations.reading import read


def labels(grid):
    return [
        [grid.labels[0].at(row, column) for column in range(grid.classes.shape[1])]
        for row in range(len(grid.classes))
    ]


def test_the_load_is_four_warps_of_eight_by_eight_lanes_that_each_hold_four_vectors():
    """Row = 32 x trip + 8 x warp + lane / 8, and column = 8 x (lane % 8) + place in the vector."""
    block, warp, lane = structure(ts.parse(LOAD), Look(at=(49, 43))).grids
    assert labels(block) == [["W0"], ["W1"], ["W2"], ["W3"]]
    assert (block.rows.names, block.columns.names) == (("32–39", "40–47", "48–55", "56–63"), ("0–63",))
    assert warp.title == "Warp 2, as 64 lanes"
    assert labels(warp) == [[f"L{8 * row + column}" for column in range(8)] for row in range(8)]
    assert (warp.rows.names[0], warp.columns.names[5], warp.selected) == ("48", "40–47", ((1, 5),))
    assert lane.title == "Lane 13, as 32 values"
    assert (lane.rows.names, lane.columns.names[3]) == (("17", "49", "81", "113"), "43")
    assert labels(lane)[1][3] == "v11" and lane.selected == ((1, 3),)


def ends(tick):
    """For each axis of a tick such as '1,8–15', its first and last index."""
    return [[int(end) for end in re.findall(r"\d+", part)] for part in tick.split(",")]


def corners(grid, row, column):
    down, across = ends(grid.rows.names[row]), ends(grid.columns.names[column])[0]
    if grid.columns.names[column].startswith("+"):
        return product(*down[:-1], [down[-1][0] + end for end in across])
    return product(*filter(None, down), across)


def test_every_cell_names_a_holder_of_its_elements():
    random, drawn = np.random.default_rng(0), 0
    for layout in filter(None, (read(query).layout for query in layouts())):
        if not levels(layout, range(len(layout.shape))):
            continue
        drawn += 1
        at = tuple(int(random.integers(length)) for length in layout.shape)
        focus = layout.owners(at)[0]
        for grid in structure(layout, Look(at=at)).grids:
            for row, column in random.integers(grid.classes.shape, size=(3, 2)).tolist():
                label = re.match(r"(?:C(\d+))?[WLv](\d+)", grid.labels[0].at(row, column))
                number = int(label[2])
                wanted = {
                    "block": (int(label[1] or 0), number),
                    "warp": (focus.cta, focus.warp, number),
                    "lane": (focus.cta, focus.warp, focus.lane, number),
                }[grid.name]
                for element in corners(grid, row, column):
                    holders = {owner[1 : 1 + len(wanted)] for owner in layout.owners(element)}
                    assert wanted in holders, (layout, grid.name, element)
    assert drawn > 30


def test_copies_are_named_and_a_tile_with_holes_has_no_structure():
    twice = ts.parse(encoding([2], [[2, 8], [8, 1]], [[0, 1], [1, 2]], [[0, 0], [1, 0]], [2], [1]))
    assert labels(structure(twice).panels["block"]) == [["W0,2"], ["W1,3"]]
    holed = ts.parse(encoding([], [[2, 8], [8, 1]], [[1, 2]], [[1, 0]], [2], [1]))
    with pytest.raises(ts.LayoutError, match="use the view 'tile'"):
        structure(holed)


def test_a_register_has_the_colour_of_its_element_whoever_holds_it():
    swapped = encoding([], [[4, 4, 8], [8, 8]], [[1], [2, 1]], [[0], [0, 2]], [2, 1], [1, 1])
    colours = []
    for layout in (ts.parse(LOAD), ts.parse(swapped)):
        grid = register_grid(layout)
        colours.append(grid.classes.ravel()[np.argsort(layout.elements().ravel())])
        assert len(set(grid.classes[0].tolist())) > 1
    assert np.array_equal(*colours)
    assert register_grid(ts.parse(LOAD)).run_label.at(141, 11) == "49,40–47"
