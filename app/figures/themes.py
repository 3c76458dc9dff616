"""Paper and ink: light, dark, and greyscale for print."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from .colours import channels, lightness, mix
from .figure import Figure, Grid, Panel
from .marks import Chart, Plot


class Theme(NamedTuple):
    paper: str
    ink: str
    faint: str  # Ticks and captions.
    rule: str  # A plot's grid lines.
    accent: str  # The selection, and marked cells.
    hole: str  # The lines across a cell that no thread holds.
    is_grey: bool = False


THEMES = {
    "light": Theme("#ffffff", "#1c2330", "#5b6472", "#e3e6eb", "#d1001f", "#c62828"),
    "dark": Theme("#14181f", "#f2f4f8", "#9aa4b2", "#2b323d", "#ff3b52", "#ff6b6b"),
    "print": Theme("#ffffff", "#000000", "#444444", "#e0e0e0", "#000000", "#000000", is_grey=True),
}
# The lightest and darkest grey. A fill must stand out from empty cells and from its faded self, where
# there are such, and lines and dots from white.
_FILLS, _BESIDE_EMPTY, _EMPHASISED, _WIRES = (240, 90), (210, 100), (150, 80), (185, 0)
_FEW_HUES = 4
_SHADING = 0.2  # Of the step between two hues' greys, that the shades of one span.


def _fills(panel: Panel) -> list[str]:
    if isinstance(panel, Grid):
        return list(panel.palette)
    if isinstance(panel, Plot):
        return [bar.colour for bar in panel.bars] + [dot.colour for dot in panel.dots]
    return []


def _grey(level: float) -> str:
    return "#" + f"{round(level):02x}" * 3


def _range(figure: Figure, fills: Collection[str]) -> tuple[int, int]:
    if not fills or any(isinstance(panel, Plot) and panel.dots for panel in figure.panels.values()):
        return _WIRES
    pale = {
        colour[:7]
        for grid in figure.grids
        for number in np.unique(grid.classes).tolist()
        if number >= 0 and (colour := grid.palette[number])[7:]
    }
    return _FILLS if not pale else _BESIDE_EMPTY if pale.isdisjoint(fills) else _EMPHASISED


def _shade_of(colour: str, ramps: Sequence[Sequence[str]]) -> tuple[str, float]:
    """The ramp that a colour is a shade of, by its last colour, and how far along it lies; else itself."""
    for light, dark in ramps:
        share = (lightness(light) - lightness(colour)) / (lightness(light) - lightness(dark) or 1)
        expected = channels(mix(light, dark, min(max(share, 0), 1)))
        if max(abs(a - b) for a, b in zip(expected, channels(colour), strict=True)) <= 3:
            return dark, share
    return colour, 0.5


def _levels(fills: Sequence[str], figure: Figure, span: tuple[int, int]) -> dict[str, float]:
    """The grey of each fill. The shades of one hue, such as a warp's lanes, stay close together."""
    ramps = [key.colours for key in figure.legend if len(key.colours) == 2 and not key.sign]
    shades = {colour: _shade_of(colour, ramps) for colour in dict.fromkeys(fills)}
    hues = list(dict.fromkeys(hue for hue, _ in shades.values()))
    if len(ramps) > _FEW_HUES:  # Neighbouring warps get greys that lie far apart.
        hues = hues[::2] + hues[1::2]
    lightest, darkest = span
    step, rank = (lightest - darkest) / max(len(hues) - 1, 2), {hue: rank for rank, hue in enumerate(hues)}
    return {
        colour: lightest - step * (rank[hue] + _SHADING * (share - 0.5))
        for colour, (hue, share) in shades.items()
    }


def greyed(figure: Figure) -> Figure:
    """Hues of one lightness would print alike, so fills are spread from light to dark in their order."""
    grids_first = sorted(figure.panels.values(), key=lambda panel: not isinstance(panel, Grid))
    fills = [colour for panel in grids_first for colour in _fills(panel) if len(colour) == 7]
    span = _range(figure, set(fills))
    # What the legend names keeps a grey of its own, even where nothing has its colour.
    named = (key.colours for key in figure.legend if not fills or (len(key.colours) == 1 and not key.sign))
    fills += [colour for colours in named for colour in colours if len(colour) == 7]
    order = _levels(fills, figure, span)

    def fill(colour: str) -> str:
        level = order.get(colour[:7])
        return line(colour) if level is None else _grey(level) + colour[7:]

    def line(colour: str) -> str:
        return colour and _grey(lightness(colour)) + colour[7:]

    @cache
    def swatch(colour: str) -> str:
        """A legend's ramp may pass between the colours that cells have."""
        if len(colour) > 7 or not order:
            return fill(colour)
        wanted = channels(colour)
        return fill(
            min(order, key=lambda c: sum(abs(a - b) for a, b in zip(channels(c), wanted, strict=True)))
        )

    def recoloured(panel: Panel) -> Panel:
        if isinstance(panel, Grid):
            return replace(
                panel,
                palette=tuple(map(fill, panel.palette)),
                outlines=tuple(outline._replace(colour=line(outline.colour)) for outline in panel.outlines),
            )
        if isinstance(panel, Chart):
            return replace(
                panel,
                boxes=tuple(box._replace(colour=fill(box.colour)) for box in panel.boxes),
                links=tuple(link._replace(colour=fill(link.colour)) for link in panel.links),
            )
        return replace(
            panel,
            bars=tuple(bar._replace(colour=fill(bar.colour)) for bar in panel.bars),
            dots=tuple(dot._replace(colour=fill(dot.colour)) for dot in panel.dots),
            lines=tuple(mark._replace(colour=line(mark.colour)) for mark in panel.lines),
        )

    legend = tuple(
        key._replace(colours=tuple(map(line if key.sign == "outline" else swatch, key.colours)))
        for key in figure.legend
    )
    panels = {name: recoloured(panel) for name, panel in figure.panels.items()}
    return replace(figure.with_panels(panels), legend=legend)
