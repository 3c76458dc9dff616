"""How large a grid's cells are, and which labels they have room for."""

from __future__ import annotations

from functools import cached_property
from math import ceil, floor
from typing import NamedTuple

import numpy as np

from ....layouts.core.errors import LimitError
from ..colours import ink_on
from ..figure import OUTSIDE, Grid, Numbers
from .cells import more_than, rectangles
from .items import MIDDLE, MONO_WIDTH, Item, Words

SIZE = 9
SMALLEST = 6.6  # 5 points.
_PITCH = 10 / SIZE  # From one line to the next, as a share of the font's size.
_MOST_LABELS = 4096  # By default. A larger grid has a label for each run, and the largest none.
_MOST_ASKED_FOR = 2**18
_ROOM = (1100, 900)  # The width and height that a grid with no labels aims at.

Window = tuple[slice, slice]


class Labelling(NamedTuple):
    unit: str  # What gets a label: 'cell', 'run', or '' for nothing.
    lines: int = 0
    size: float = SIZE


class CroppedGrid:
    """The window of a grid that is drawn."""

    def __init__(self, grid: Grid, window: Window | None, wanted: str) -> None:
        """`wanted` is the option `labels`."""
        self.grid, self.wanted = grid, wanted if grid.labels else "none"
        self.window = window or (slice(0, grid.classes.shape[0]), slice(0, grid.classes.shape[1]))
        self.classes, self.runs = grid.classes[self.window], grid.runs[self.window]
        self.rows, self.columns = self.classes.shape
        self.lengths = [label.longest for label in grid.labels]
        if self.wanted == "all" and self.classes.size > _MOST_ASKED_FOR:
            raise LimitError(
                f"labelling {self.classes.size:,} cells is past the limit of {_MOST_ASKED_FOR:,}; "
                "crop the picture, or label its runs"
            )

    @cached_property
    def run_boxes(self) -> Numbers:
        """A rectangle for each run; none if runs are not to be labelled, or are too many."""
        most = _MOST_ASKED_FOR if self.wanted == "runs" else _MOST_LABELS
        if self.wanted != "none" and self.grid.labels_run:
            runs = np.where(self.classes == OUTSIDE, -1, self.runs)
            if not more_than(most, runs) and len(boxes := rectangles(runs)[0]) <= most:
                return boxes
        return np.zeros((0, 4), int)

    @property
    def _each_cell(self) -> bool:
        chosen = self.wanted == "auto" or (self.wanted == "runs" and not self.grid.labels_run)
        return self.wanted == "all" or (chosen and self.classes.size <= _MOST_LABELS)

    @property
    def _usual_run(self) -> tuple[float, float]:
        width, height = np.median(self.run_boxes[:, 2:], axis=0).tolist()
        return width, height

    def _bare_size(self) -> tuple[float, float]:
        """Of a cell with no label: square, unless that would make the grid a sliver."""
        counts = max(self.columns, 1), max(self.rows, 1)
        side = min(14, *(room / count for room, count in zip(_ROOM, counts, strict=True)))
        side = side // 1 or side
        width, height = (max(side, min(4 * max(side, 1), 14, 300 // count)) for count in counts)
        return width, height

    def _cell_size(self, lines: int) -> tuple[float, float]:
        width = max(self.lengths[:lines]) * MONO_WIDTH * SIZE + 6
        return 2 * ceil(max(width, 22) / 2), 6 + 10 * lines  # Even, so that centres are whole numbers.

    @cached_property
    def sizes(self) -> list[tuple[float, float]]:
        """A cell's sizes for fewer and fewer labels: all lines, the first, one for each run, and none."""
        width, height = bare = self._bare_size()
        if len(self.run_boxes):
            across, down = self._usual_run
            needed = (
                max(min(width, 10), (self.lengths[0] * MONO_WIDTH * SIZE + 5) / across),
                max(height, 12 / down),
            )
            width, height = (ceil(side) if side > 1 else side for side in needed)
        if self.wanted == "all":
            return [self._cell_size(len(self.lengths))]
        if not self._each_cell:
            return [(width, height)] * 3 + [bare]
        first = self._cell_size(1)
        return [
            self._cell_size(len(self.lengths)),
            first,
            (width, height) if len(self.run_boxes) else first,
            bare,
        ]

    def labelling(self, width: float, height: float) -> Labelling:
        """As many labels as are legible in cells of this size."""
        grown = min(width / self.sizes[0][0], height / self.sizes[0][1])
        largest = SIZE * min(max(grown, 1), 1.25)

        def size(lines: int, across: float = 1, down: float = 1) -> float:
            widest = max(*self.lengths[:lines], 1) * MONO_WIDTH
            fitting = min(largest, (width * across - 3) / widest, (height * down - 1) / (lines * _PITCH))
            return floor(fitting * 10 + 1e-6) / 10

        count = len(self.lengths)
        if self.wanted == "all":
            return Labelling("cell", count, max(size(count), min(width, height) / 6))
        if self._each_cell and size(count) >= SMALLEST:
            return Labelling("cell", count, size(count))
        if len(self.run_boxes) and (found := size(1, *self._usual_run)) >= SMALLEST:
            return Labelling("run", 1, found)
        return Labelling("cell", 1, size(1)) if self._each_cell and size(1) >= SMALLEST else Labelling("")

    def labels(self, width: float, height: float, palette: list[str]) -> list[Item]:
        unit, lines, size = self.labelling(width, height)
        if not unit:
            return []
        if unit == "run":
            column, row, across, down = self.run_boxes.T
        else:
            row, column = np.nonzero((self.runs >= 0) & (self.classes != OUTSIDE))
            across = down = np.ones_like(row)
        dark = np.array([ink_on(colour) == "#000000" for colour in palette])[self.classes[row, column]]
        items: list[Item] = []
        for line, label in enumerate(self.grid.labels[:lines]):
            texts = label.texts(row + self.window[0].start, column + self.window[1].start)
            lengths = np.fromiter(map(len, texts), int, len(texts))
            shown = lengths > 0
            if unit == "run":  # A label that spills over would seem to be its neighbour's.
                shown &= (lengths * size * MONO_WIDTH <= across * width) & (size <= down * height)
            lowered = round(size * (MIDDLE + (line - (lines - 1) / 2) * _PITCH), 0 if size == SIZE else 1)
            places = np.column_stack([(column + across / 2) * width, (row + down / 2) * height + lowered])
            for ink, mine in (("#000000", shown & dark), ("#ffffff", shown & ~dark)):
                chosen = [texts[index] for index in np.flatnonzero(mine).tolist()]
                items.append(Words(places[mine], chosen, size, ink, mono=True))
        return items
