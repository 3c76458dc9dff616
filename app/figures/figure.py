"""A picture as plain data. Every writer, and the page's charts, draw the same Figure."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...layouts.core.layout import Ints

OUTSIDE = -1  # The colour class of a cell that is not part of the picture.


class Axis(NamedTuple):
    """Rows or columns. Several `sizes` are dimensions folded together, the first slowest."""

    title: str
    sizes: tuple[int, ...]
    step: int = 1  # What one row or column adds to the last number.

    def tick(self, index: int) -> str:
        *outer, last = np.unravel_index(index, self.sizes)
        return ",".join(map(str, (*outer, last * self.step)))


class Label(NamedTuple):
    """One line of text for each cell: `template` filled from `fields`."""

    template: str
    fields: tuple[Ints, ...]

    def at(self, row: int, column: int) -> str:
        return self.template.format(*(field[row, column] for field in self.fields))

    @property
    def longest(self) -> int:
        return len(self.template.format(*(field.max(initial=0) for field in self.fields)))


@dataclass(frozen=True)
class Grid:
    """Arrays are [row, column]."""

    rows: Axis
    columns: Axis
    classes: Ints  # Index into `palette`.
    palette: tuple[str, ...]
    runs: Ints  # Neighbours with the same number share an outline; below 0, a cell has no label.
    labels: tuple[Label, ...]
    labels_run: bool  # The first label is the same all along a run.
    copies: Ints  # 0 is drawn as a hole, and more than 1 gets a mark.
    selected: tuple[tuple[int, int], ...] = ()


class Box(NamedTuple):
    x: float  # Of the centre, as is y. Charts count y downwards.
    y: float
    width: float
    height: float
    colour: str


class Link(NamedTuple):
    """A curve from the bottom of one box to the top of another."""

    x0: float
    y0: float
    x1: float
    y1: float
    colour: str
    dashed: bool = False


class Text(NamedTuple):
    x: float
    y: float
    text: str
    size: int = 12
    bold: bool = False


class Gauge(NamedTuple):
    """Where to show a digit of the slot in focus: `source // divisor % modulus`."""

    x: float
    y: float
    source: str  # 'thread', 'value', or an axis's number.
    divisor: int
    modulus: int


@dataclass(frozen=True)
class Chart:
    width: float
    height: float
    boxes: tuple[Box, ...] = ()
    links: tuple[Link, ...] = ()
    texts: tuple[Text, ...] = ()
    gauges: tuple[Gauge, ...] = ()


class Key(NamedTuple):
    """A legend's entry: one colour, or a ramp of several."""

    colours: tuple[str, ...]
    text: str


@dataclass(frozen=True)
class Figure:
    title: str
    body: Grid | Chart
    legend: tuple[Key, ...] = ()
    caption: tuple[str, ...] = ()
