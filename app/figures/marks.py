"""The panels that are not grids: a Chart is a drawing in pixels, and a Plot has axes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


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
    x: float  # Of the centre, as is y.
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
    name: str = "chart"
    title: str = ""


class Scale(NamedTuple):
    """An axis of a Plot. `start` is at the left or the bottom, and may be above `end`."""

    title: str
    start: float
    end: float
    ticks: tuple[tuple[float, str], ...] = ()  # Place and text; without any, round numbers are chosen.


class Bar(NamedTuple):
    """A rectangle in the scales' units: a bar of a histogram, or a lifetime on a timeline."""

    x0: float
    x1: float
    y0: float
    y1: float
    colour: str
    text: str = ""  # Written inside, where it fits.
    readout: str = ""  # Shown under the pointer.
    hatched: bool = False


class Dot(NamedTuple):
    x: float
    y: float
    colour: str
    readout: str = ""
    size: float = 7  # The diameter, in pixels.


class Line(NamedTuple):
    """A straight line in the scales' units, such as a limit or the diagonal."""

    x0: float
    y0: float
    x1: float
    y1: float
    colour: str = "#8a8f98"
    dashed: bool = False


@dataclass(frozen=True)
class Plot:
    """Ties and picks treat the bars as the cells of one row."""

    x: Scale
    y: Scale
    bars: tuple[Bar, ...] = ()
    dots: tuple[Dot, ...] = ()
    lines: tuple[Line, ...] = ()
    name: str = "plot"
    title: str = ""
    keys: Mapping[str, Sequence[int]] = field(default_factory=dict)  # A number for each bar.
    selected: tuple[tuple[int, int], ...] = ()  # (0, bar), as a grid has (row, column).
    width: float = 460  # In a file, in pixels; on a page, the proportions.
    height: float = 170
