"""Plots and charts as shapes."""

from __future__ import annotations

from itertools import compress
from math import ceil, floor, log10
from typing import NamedTuple

import numpy as np

from ..colours import ink_on, mix, solid
from ..marks import Bar, Chart, Plot, Scale
from ..themes import Theme
from .cells import Lit
from .items import Boxes, Disc, Group, Hatch, Item, Lines, text_width, word

TICK_SIZE, BAR_TEXT_SIZE = 10, 11
BELOW = 34  # Room for the ticks and the title under a plot.


def ticks(scale: Scale, pixels: float, upright: bool) -> list[tuple[float, str]]:
    """The scale's own ticks, thinned to fit; else round numbers."""
    low, high = sorted((scale.start, scale.end))
    span = high - low or 1
    if given := sorted(tick for tick in scale.ticks if low <= tick[0] <= high):
        room = 12 if upright else max(text_width(text, TICK_SIZE) for _, text in given) + 6
        closest = span / len(given) if len(given) == 1 else (given[-1][0] - given[0][0]) / (len(given) - 1)
        return given[:: max(1, ceil(room / max(closest / span * pixels, 1e-6)))]
    rough = span / max(pixels / (26 if upright else 48), 1)
    power = 10.0 ** floor(log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    if span >= 1:  # Nearly all that is plotted here is a count.
        step = max(step, 1)
    return [(n * step, f"{n * step:.10g}") for n in range(ceil(low / step), floor(high / step) + 1)]


def left_margin(plot: Plot) -> float:
    widths = (text_width(text, TICK_SIZE) for _, text in ticks(plot.y, plot.height, True))
    return ceil(max(widths, default=0)) + (24 if plot.y.title else 7)


class Frame(NamedTuple):
    """From a plot's units to pixels."""

    plot: Plot
    width: float
    height: float

    def x(self, value: float) -> float:
        return (value - self.plot.x.start) / (self.plot.x.end - self.plot.x.start or 1) * self.width

    def y(self, value: float) -> float:
        return (self.plot.y.end - value) / (self.plot.y.end - self.plot.y.start or 1) * self.height

    def box(self, bar: Bar) -> tuple[float, float, float, float]:
        """The part of a bar that is inside the frame."""
        left, right = sorted(min(max(self.x(x), 0), self.width) for x in (bar.x0, bar.x1))
        top, bottom = sorted(min(max(self.y(y), 0), self.height) for y in (bar.y0, bar.y1))
        return left, top, right - left, bottom - top

    def text_size(self, bar: Bar) -> float:
        """The size at which a bar's text fits inside it, or 0."""
        _, _, width, height = self.box(bar)
        size = min(BAR_TEXT_SIZE, height - 1, (width - 3) / max(text_width(bar.text, 1), 0.1))
        return floor(size) if bar.text and size >= 10 else 0


def _axes(frame: Frame, theme: Theme) -> list[Item]:
    plot, width, height = frame
    across, down = ticks(plot.x, width, False), ticks(plot.y, height, True)
    items: list[Item] = [
        Lines([(0, frame.y(y), width, frame.y(y)) for y, _ in down], theme.rule),
        Lines([(0, height, width, height)], theme.faint),
        Lines([(frame.x(x), height, frame.x(x), height + 3) for x, _ in across], theme.faint),
        word(width / 2, height + 26, plot.x.title, 11, theme.faint),
        word(6 - left_margin(plot), height / 2, plot.y.title, 11, theme.faint, turned=True),
    ]
    items += [word(frame.x(x), height + 11, text, TICK_SIZE, theme.faint) for x, text in across]
    return items + [word(-5, frame.y(y), text, TICK_SIZE, theme.faint, "end") for y, text in down]


def draw_plot(frame: Frame, theme: Theme, lit: Lit | None, labelled: bool = True) -> list[Item]:
    plot, name = frame.plot, frame.plot.name
    bars: list[Item] = []
    labels: list[Item] = []
    for bar in plot.bars:
        x, y, width, height = box = frame.box(bar)
        if bar.y0 == bar.y1:
            continue
        colour = solid(bar.colour, theme.paper)
        bars.append(Boxes([box], colour, mix(colour, "#000000", 0.3), 0.6))
        if bar.hatched:
            bars.append(Hatch([box], ink_on(colour) + "60"))
        if labelled and (size := frame.text_size(bar)):
            labels.append(word(x + width / 2, y + height / 2, bar.text, size, ink_on(colour)))
    lines = [
        Lines([(frame.x(x0), frame.y(y0), frame.x(x1), frame.y(y1))], colour, 1.3, dashed)
        for x0, y0, x1, y1, colour, dashed in plot.lines
    ]
    dots = [Disc(frame.x(dot.x), frame.y(dot.y), dot.size / 2, dot.colour) for dot in plot.dots]
    outlines = [(lit.weak, theme.ink, 1.4), (lit.strong, theme.accent, 2.2)] if lit else []
    chosen = [
        Boxes([frame.box(bar) for bar in compress(plot.bars, mask[0])], "", colour, width)
        for mask, colour, width in outlines
    ]
    return [
        Group(f"{name}-axes", _axes(frame, theme)),
        Group(f"{name}-bars", bars),
        Group(f"{name}-lines", lines),
        Group(f"{name}-dots", dots),
        Group(f"{name}-labels", labels),
        Group(f"{name}-selection", chosen),
    ]


def draw_chart(chart: Chart, scale: float, theme: Theme) -> list[Item]:
    links = [
        link._replace(x0=link.x0 * scale, y0=link.y0 * scale, x1=link.x1 * scale, y1=link.y1 * scale)
        for link in chart.links
    ]
    boxes = [
        Boxes(
            np.array([(box.x - box.width / 2, box.y - box.height / 2, box.width, box.height)]) * scale,
            mix(box.colour, theme.paper, 0.82),
            box.colour,
            radius=5 * scale,
        )
        for box in chart.boxes
    ]
    texts = [
        word(text.x * scale, text.y * scale, text.text, text.size * scale, theme.ink, bold=text.bold)
        for text in chart.texts
    ]
    name = chart.name
    return [Group(f"{name}-links", links), Group(f"{name}-boxes", boxes), Group(f"{name}-labels", texts)]
