"""How large a grid's cells are, and which labels they have room for."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from math import ceil, floor
from typing import NamedTuple

import numpy as np

from ....layouts.core.errors import LimitError
from ..colours import ink_on
from ..figure import OUTSIDE, Grid, Label, Numbers, numbers_of
from .cells import more_than, rectangles
from .items import MIDDLE, MONO_WIDTH, Item, Words

SIZE, _ZONE_SIZE = 10, 13
_PITCH = 1.1  # From one line to the next, as a share of the font's size.
_MOST_LABELS = 4096  # By default. A larger grid has a label for each run, and the largest none.
_MOST_ASKED_FOR = 2**18
_ROOM = (1100, 900)  # The width and height that a grid with no labels aims at.

_NO_BOXES = np.zeros((0, 4), int)

Window = tuple[slice, slice]


class Labelling(NamedTuple):
    unit: str  # What gets a label: 'cell', 'run', 'zone', or '' for nothing.
    lines: int = 0
    size: float = SIZE
    turned: bool = False


def _usual(boxes: Numbers) -> tuple[float, float]:
    width, height = np.median(boxes[:, 2:], axis=0).tolist()
    return width, height


class CroppedGrid:
    """The window of a grid that is drawn."""

    def __init__(self, grid: Grid, window: Window | None, wanted: str, smallest: float = SIZE) -> None:
        """`wanted` is the option `labels`, and `smallest` the size below which a label is left out."""
        self._smallest = smallest
        self._run_label = grid.labels[0] if grid.labels_run and grid.labels else grid.run_label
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
        if self.wanted != "none" and self._run_label:
            return self._boxes(self.runs, most)
        return _NO_BOXES

    @cached_property
    def zone_boxes(self) -> Numbers:
        zones = self.grid.zones
        return self._boxes(numbers_of(zones.fields[0])[self.window], _MOST_LABELS) if zones else _NO_BOXES

    def _boxes(self, numbers: Numbers, most: int) -> Numbers:
        numbers = np.where(self.classes == OUTSIDE, -1, numbers)
        if not more_than(most, numbers) and len(boxes := rectangles(numbers)[0]) <= most:
            return boxes
        return _NO_BOXES

    @property
    def _each_cell(self) -> bool:
        chosen = self.wanted == "auto" or (self.wanted == "runs" and not self._run_label)
        return self.wanted == "all" or (chosen and self.classes.size <= _MOST_LABELS)

    def _bare_size(self) -> tuple[float, float]:
        """Of a cell with no label: square, unless that would make the grid a sliver."""
        counts = max(self.columns, 1), max(self.rows, 1)
        side = min(14, *(room / count for room, count in zip(_ROOM, counts, strict=True)))
        side = side // 1 or side
        width, height = (max(side, min(4 * max(side, 1), 14, 300 // count)) for count in counts)
        return width, height

    def _cell_size(self, lines: int) -> tuple[float, float]:
        width = max(self.lengths[:lines]) * MONO_WIDTH * SIZE + 6
        return 2 * ceil(max(width, 22) / 2), max(12 * lines, 16)  # Even, so that centres are whole numbers.

    @cached_property
    def sizes(self) -> list[tuple[float, float]]:
        """A cell's sizes for fewer and fewer labels.

        They are for all lines, the first, one for each run, the same with no room to spare, and none.
        """
        if self.wanted == "all":
            return [self._cell_size(len(self.lengths))]
        bare = self._bare_size()
        roomy = tight = self._cell_size(1) if self._each_cell else bare
        if self._run_label and len(self.run_boxes) and (self.grid.labels_run or not self._each_cell):
            across, down = _usual(self.run_boxes)
            letters = self._run_label.longest * MONO_WIDTH * SIZE
            needed = max(min(bare[0], 10), (letters + 5) / across), max(bare[1], 12 / down)
            width, height = (ceil(side) if side > 1 else side for side in needed)
            roomy, tight = (width, height), ((letters + 3.1) / across, (SIZE + 0.6) / down)
        elif self._each_cell:
            tight = self.lengths[0] * MONO_WIDTH * SIZE + 3.1, SIZE + 0.6
        if not self._each_cell:
            return [roomy, roomy, roomy, tight, bare]
        return [self._cell_size(len(self.lengths)), self._cell_size(1), roomy, tight, bare]

    def labelling(self, width: float, height: float) -> Labelling:
        """As many labels as are legible in cells of this size."""
        grown = min(width / self.sizes[0][0], height / self.sizes[0][1])
        largest = SIZE * min(max(grown, 1), 1.2)

        def size(lengths: Sequence[int], across: float, down: float, most: float = largest) -> float:
            tall = (down - 1) / (len(lengths) * _PITCH) if lengths[1:] else down - 0.5
            return floor(min(most, (across - 3) / (max(*lengths, 1) * MONO_WIDTH), tall) * 10 + 1e-6) / 10

        def room(boxes: Numbers) -> tuple[float, float]:
            across, down = _usual(boxes)
            return across * width, down * height

        count, ways = len(self.lengths), list[Labelling]()
        if self.wanted == "all":
            return Labelling("cell", count, max(size(self.lengths, width, height), min(width, height) / 6))
        if self._each_cell:
            ways.append(Labelling("cell", count, size(self.lengths, width, height)))
        if self._run_label and len(self.run_boxes):
            ways.append(Labelling("run", 1, size([self._run_label.longest], *room(self.run_boxes))))
        if self._each_cell:
            ways.append(Labelling("cell", 1, size(self.lengths[:1], width, height)))
        found = next((way for way in ways if way.size >= self._smallest), None)
        if found is None and self.wanted != "none" and self.grid.zones and len(self.zone_boxes):
            letters, (across, down) = [self.grid.zones.longest], room(self.zone_boxes)
            upright, turned = size(letters, across, down, _ZONE_SIZE), size(letters, down, across)
            ways = [Labelling("zone", 1, upright), Labelling("zone", 1, turned, turned=True)]
            found = next((way for way in ways if way.size >= self._smallest), None)
        return found or Labelling("")

    def _labelled(self, unit: str) -> tuple[Numbers, Sequence[Label]]:
        """Rows of (column, row, width, height), and the lines that each may have."""
        if unit == "cell":
            row, column = np.nonzero((self.runs >= 0) & (self.classes != OUTSIDE))
            return np.column_stack([column, row, np.ones_like(row), np.ones_like(row)]), self.grid.labels
        boxes, label = (
            (self.run_boxes, self._run_label) if unit == "run" else (self.zone_boxes, self.grid.zones)
        )
        return boxes, [label] if label else []

    def labels(self, width: float, height: float, palette: list[str]) -> list[Item]:
        unit, lines, size, turned = self.labelling(width, height)
        if not unit:
            return []
        boxes, labels = self._labelled(unit)
        column, row, across, down = boxes.T
        middles = self.classes[row + down // 2, column + across // 2]
        dark = np.array([ink_on(colour) == "#000000" for colour in palette])[middles]
        long, short = (down * height, across * width) if turned else (across * width, down * height)
        items: list[Item] = []
        for line, label in enumerate(labels[:lines]):
            texts = label.texts(row + self.window[0].start, column + self.window[1].start)
            lengths = np.fromiter(map(len, texts), int, len(texts))
            shown = lengths > 0
            if unit != "cell":  # A label that spills over would seem to be its neighbour's.
                shown &= (lengths * size * MONO_WIDTH <= long) & (size <= short)
            lowered = round(size * (MIDDLE + (line - (lines - 1) / 2) * _PITCH), 0 if size == SIZE else 1)
            places = np.column_stack([(column + across / 2) * width, (row + down / 2) * height + lowered])
            for ink, mine in (("#000000", shown & dark), ("#ffffff", shown & ~dark)):
                chosen = [texts[index] for index in np.flatnonzero(mine).tolist()]
                items.append(Words(places[mine], chosen, size, ink, mono=True, turned=turned))
        return items
