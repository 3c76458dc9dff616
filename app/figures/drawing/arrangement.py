"""Panels in rows and columns: how much room each gets, and where."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ..figure import Chart, Figure, Grid, Place, Plot
from ..themes import Theme
from . import cells, grids, plots
from .labels import Part, Window
from .scene import Group, Item, text_width, word, wrapped

_GAP = 20
_TITLE, _TITLE_LINE = 12, 16
_MOST_GROWN = 1.6  # A picture that is narrower than the width asked for grows by no more.

Sizes = dict[str, tuple[float, float]]


def tracks(needs: Iterable[tuple[int, int, float]], count: int, gap: float = 0) -> list[float]:
    """The least sizes of rows or columns, given each panel's first, how many it spans, and its need."""
    sizes = [0.0] * count
    for first, span, need in sorted(needs, key=lambda entry: entry[1]):
        lacking = need - sum(sizes[first : first + span]) - gap * (span - 1)
        for index in range(first, first + span):
            sizes[index] += max(lacking, 0) / span
    return sizes


class Arranged(NamedTuple):
    width: float
    height: float
    items: list[Item]


class Arrangement:
    def __init__(self, figure: Figure, windows: Mapping[str, Window], labels: str) -> None:
        self._figure, self._labels = figure, labels
        self._places = {place.panel.name: place for place in figure.places}
        self._parts = {grid.name: Part(grid, windows.get(grid.name), labels) for grid in figure.grids}
        self._rows = len(figure.mosaic.rows)
        self._columns = max(map(len, figure.mosaic.rows), default=0)
        self._left = [0.0] * self._columns
        for place in self._places.values():
            self._left[place.column] = max(self._left[place.column], self._margins(place)[0])

    def _margins(self, place: Place) -> tuple[float, float, float]:
        """Left, top and bottom."""
        if isinstance(place.panel, Grid):
            return *grids.margins(self._parts[place.panel.name]), 0
        return (
            (plots.left_margin(place.panel), 6, plots.BELOW) if isinstance(place.panel, Plot) else (0, 0, 0)
        )

    def _bodies(self, cell_sizes: Sizes) -> Sizes:
        """Each panel's size. Grids with the same columns, one above the other, line up; so do rows."""
        bodies: Sizes = {}
        for name, place in self._places.items():
            if not isinstance(place.panel, Grid):
                bodies[name] = place.panel.width, place.panel.height
                continue
            part, widths, heights = self._parts[name], [], []
            for other, (width, height) in cell_sizes.items():
                there, theirs = self._places[other], self._parts[other]
                if (there.column, there.columns, theirs.columns) == (
                    place.column,
                    place.columns,
                    part.columns,
                ):
                    widths.append(width)
                if (there.row, there.rows, theirs.rows) == (place.row, place.rows, part.rows):
                    heights.append(height)
            bodies[name] = (
                (max(widths) * part.columns, max(heights) * part.rows) if part.classes.size else (80, 16)
            )
        return bodies

    def _widths(self, bodies: Sizes, scale: float, titled: bool = False) -> list[float]:
        needs = []
        for name, place in self._places.items():
            title = min(text_width(place.panel.title, _TITLE, True) + 2, 260) * titled
            needs.append(
                (place.column, place.columns, self._left[place.column] + max(bodies[name][0] * scale, title))
            )
        return tracks(needs, self._columns, _GAP)

    def _scale(self, bodies: Sizes, room: float) -> float:
        low, high = 1e-4, _MOST_GROWN
        for _ in range(24):
            middle = (low + high) / 2
            fits = sum(self._widths(bodies, middle)) + _GAP * (self._columns - 1) <= room
            low, high = (middle, high) if fits else (low, middle)
        return low

    def _fitted(self, room: float | None) -> tuple[Sizes, float]:
        """The panels' sizes, and the factor that brings them to the room."""
        sizes = {name: part.natural_size() for name, part in self._parts.items()}
        bodies = self._bodies(sizes)
        if room is None:
            return bodies, 1
        scale = self._scale(bodies, room)
        for name, part in self._parts.items():  # Cells that lose their labels need not keep their shape.
            width, height = sizes[name]
            if part.classes.size and not part.plan(width * scale, height * scale).unit:
                across, down = part.bare_size()
                sizes[name] = width, width * down / across
        bodies = self._bodies(sizes)
        return bodies, self._scale(bodies, room)

    def _draw(
        self, place: Place, width: float, height: float, theme: Theme, lit: cells.Lit | None
    ) -> list[Item]:
        panel = place.panel
        if isinstance(panel, Chart):
            return plots.draw_chart(panel, width / panel.width, theme)
        if isinstance(panel, Plot):
            return plots.draw_plot(plots.Frame(panel, width, height), theme, lit, self._labels != "none")
        assert lit is not None
        part = self._parts[panel.name]
        return grids.draw_grid(part, width / max(part.columns, 1), height / max(part.rows, 1), theme, lit)

    def draw(self, room: float | None, theme: Theme) -> Arranged:
        """At the panels' natural sizes, or within a width."""
        bodies, scale = self._fitted(room)
        widths = self._widths(bodies, scale, titled=room is None)
        above, titles, sizes = [0.0] * self._rows, {}, {}
        for name, place in self._places.items():
            spanned = widths[place.column : place.column + place.columns]
            across = sum(spanned) + _GAP * (len(spanned) - 1) - self._left[place.column]
            width, height = (side * scale for side in bodies[name])
            is_plot = isinstance(place.panel, Plot)
            sizes[name] = (across, max(height, min(bodies[name][1], 110))) if is_plot else (width, height)
            titles[name] = wrapped(place.panel.title, _TITLE, max(across, 40), True)
            above[place.row] = max(
                above[place.row], self._margins(place)[1] + _TITLE_LINE * len(titles[name])
            )
        needs = (
            (place.row, place.rows, above[place.row] + sizes[name][1] + self._margins(place)[2])
            for name, place in self._places.items()
        )
        heights, lit, items = tracks(needs, self._rows, _GAP), cells.lit(self._figure), list[Item]()
        for name, place in self._places.items():
            x = sum(widths[: place.column]) + _GAP * place.column + self._left[place.column]
            y = sum(heights[: place.row]) + _GAP * place.row + above[place.row]
            heading = [
                word(
                    0, 6 + _TITLE_LINE * index - above[place.row], line, _TITLE, theme.ink, "start", bold=True
                )
                for index, line in enumerate(titles[name])
            ]
            drawn = self._draw(place, *sizes[name], theme, lit.get(name))
            items.append(Group(name, [Group(f"{name}-title", heading), *drawn], round(x), round(y)))
        return Arranged(
            sum(widths) + _GAP * (self._columns - 1), sum(heights) + _GAP * (self._rows - 1), items
        )
