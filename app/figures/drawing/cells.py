"""Cells as few shapes: merged rectangles, the lines between runs, and the cells that a selection lights."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..figure import Figure, Grid, Numbers, cell_shape
from ..marks import Chart, Plot

Mask = NDArray[np.bool_]


def _stretches(numbers: Numbers | Mask) -> tuple[Numbers, Numbers, Numbers]:
    """Row, first column and length of each stretch of equal numbers along a row."""
    starts = np.ones(numbers.shape, bool)
    starts[:, 1:] = numbers[:, 1:] != numbers[:, :-1]
    flat = np.flatnonzero(starts)
    row, column = np.divmod(flat, max(numbers.shape[1], 1))
    return row, column, np.diff(flat, append=numbers.size)


def rectangles(numbers: Numbers) -> tuple[Numbers, Numbers]:
    """Rows of (column, row, width, height) over the cells that are not negative, and their numbers."""
    row, column, length = _stretches(numbers)
    found = numbers[row, column]
    kept = np.flatnonzero(found >= 0)
    kept = kept[np.argsort(column[kept], kind="stable")]
    row, column, length, found = row[kept], column[kept], length[kept], found[kept]
    below = (np.diff(row) == 1) & (np.diff(column) == 0) & (np.diff(length) == 0) & (np.diff(found) == 0)
    first = np.flatnonzero(np.concatenate([[True], ~below])[: len(row)])
    boxes = np.column_stack([column[first], row[first], length[first], np.diff(first, append=len(row))])
    order = np.lexsort((boxes[:, 0], boxes[:, 1]))
    return boxes[order], found[first][order]


def more_than(most: int, numbers: Numbers) -> bool:
    """Whether `rectangles` would surely give more. A cell unlike both those before it starts one."""
    starts = numbers >= 0
    starts[1:] &= numbers[1:] != numbers[:-1]
    starts[:, 1:] &= numbers[:, 1:] != numbers[:, :-1]
    return bool(np.count_nonzero(starts) > most)


def covering(mask: Mask) -> Numbers:
    """The rectangles of a set of cells."""
    return rectangles(mask.astype(np.int8) - 1)[0]


def borders(numbers: Numbers | Mask) -> tuple[Numbers, Numbers]:
    """The level lines and the upright lines between neighbours that differ, as rows of (x0, y0, x1, y1)."""
    found = []
    for cells in (numbers, numbers.T):
        edges = cells[1:] != cells[:-1]
        line, start, length = _stretches(edges)
        found.append(np.column_stack([start, line + 1, start + length, line + 1])[edges[line, start]])
    return found[0], found[1][:, [1, 0, 3, 2]]


def boundary(mask: Mask) -> Numbers:
    """The lines around a set of cells."""
    return np.concatenate(borders(np.pad(mask, 1))) - 1


class Lit(NamedTuple):
    """A panel's cells that are selected or the same as the selection, and its relatives."""

    strong: Mask
    weak: Mask


def key_of(panel: Grid | Plot, name: str) -> Numbers:
    return np.asarray(panel.keys[name]).reshape(cell_shape(panel))


def lit(figure: Figure) -> dict[str, Lit]:
    """What the selection lights in each panel; static/js/figure.js does the same under the pointer."""
    panels = {name: panel for name, panel in figure.panels.items() if not isinstance(panel, Chart)}
    found = {name: Lit(*np.zeros((2, *cell_shape(panel)), bool)) for name, panel in panels.items()}
    chosen = [(name, cell) for name, panel in panels.items() for cell in panel.selected]
    for name, cell in chosen:
        found[name].strong[cell] = True
    for source, cell in chosen[:1]:
        for tie in figure.ties:
            if tie.source == source:
                agree = np.ones(cell_shape(panels[tie.target]), bool)
                for mine, theirs in zip(tie.on, tie.to or tie.on, strict=True):
                    wanted = key_of(panels[source], mine)[cell]
                    agree &= (key_of(panels[tie.target], theirs) == wanted) & (wanted >= 0)
                found[tie.target][0 if tie.strong else 1][agree] = True
    return found
