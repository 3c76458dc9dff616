"""Panels in rows and columns: how much room each gets, and where."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from ..figure import Figure, Grid, Panel
from ..marks import Chart, Plot
from ..themes import Theme
from . import cells, grids, plots
from .items import Group, Item, text_width, word, wrapped
from .labels import SIZE, CroppedGrid, Window

# The most that a picture grows to fill a width: with all its labels, and once sized for fewer.
_MOST_GROWN, _MOST_REGROWN = 1.35, 2.5
_MOST_MARGIN = 0.45  # Of a width, that ticks and gaps may take.
_FINEST = 3  # Pixels for a cell, below which a grid had better have the width to itself.
_LARGEST_AREA = 5_000_000
PAGE_HEIGHT = 8 * 96  # Of the panels, which leaves room for a title and a caption.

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


class Paper(NamedTuple):
    """The most that the panels may take. With no `room` they have their natural sizes."""

    room: float | None = None
    height: float | None = None
    smallest: float = SIZE  # Of a label.


class Margins(NamedTuple):
    left: float
    top: float
    right: float = 0
    bottom: float = 0


class Arrangement:
    """Lays a figure's panels out on some paper."""

    def __init__(self, figure: Figure, windows: Mapping[str, Window], labels: str, paper: Paper) -> None:
        self._labels, (self._room, self._height, self._smallest) = labels, paper
        self._gap, self._title_size = (20, 12.0) if self._room is None else (12, 10.5)
        self._places = {place.panel.name: place for place in figure.places}
        self._parts = {
            grid.name: CroppedGrid(grid, windows.get(grid.name), labels, paper.smallest)
            for grid in figure.grids
        }
        self._margins = {name: self._margins_of(place.panel) for name, place in self._places.items()}
        self._is_product = not all(map(all, figure.mosaic.rows))  # Only A, B and D as a product leave a gap.
        self._rows = len(figure.mosaic.rows)
        self._left = [0.0] * max(map(len, figure.mosaic.rows), default=0)
        self._right = list(self._left)
        for name, place in self._places.items():
            last = place.column + place.columns - 1
            self._left[place.column] = max(self._left[place.column], self._margins[name].left)
            self._right[last] = max(self._right[last], self._margins[name].right)

    def _sides(self, column: int, columns: int) -> float:
        return self._left[column] + self._right[column + columns - 1]

    def _margins_of(self, panel: Panel) -> Margins:
        if isinstance(panel, Grid):
            return Margins(*grids.margins(self._parts[panel.name]))
        if isinstance(panel, Plot):
            return Margins(plots.left_margin(panel), 6, 8, plots.BELOW)
        return Margins(0, 0)

    def _in_line(self, name: str, upright: bool) -> list[str]:
        """The grids that have the same columns, above and below this one; or the same rows, beside it."""

        def line(other: str) -> tuple[int, int, int]:
            place, part = self._places[other], self._parts[other]
            return (
                (place.column, place.columns, part.columns) if upright else (place.row, place.rows, part.rows)
            )

        return [other for other in self._parts if line(other) == line(name)]

    def _bodies(self, step: int) -> Sizes:
        """Each panel's size, with every grid at one step of its list of cell sizes."""
        cell = {name: part.sizes[min(step, len(part.sizes) - 1)] for name, part in self._parts.items()}
        bodies: Sizes = {}
        for name, (panel, *_) in self._places.items():
            if not isinstance(panel, Grid):
                bodies[name] = panel.width, panel.height
                continue
            part = self._parts[name]
            width = max(cell[other][0] for other in self._in_line(name, True)) * part.columns
            height = max(cell[other][1] for other in self._in_line(name, False)) * part.rows
            bodies[name] = (width, height) if part.classes.size else (80, 16)
        return bodies

    def _widths(self, bodies: Sizes, scale: float) -> list[float]:
        needs = []
        for name, (panel, _, column, _, columns) in self._places.items():
            words = [panel.title] if self._room is None else panel.title.split()
            title = max((text_width(word, self._title_size, True) + 2 for word in words), default=0)
            # A plot under several grids takes their width, and must not make them shrink.
            stretched = isinstance(panel, Plot) and columns > 1 and self._room is not None
            body = 0 if stretched else bodies[name][0] * scale
            body = max(body, min(title, 260 if self._room is None else self._room / 6))
            needs.append((column, columns, self._sides(column, columns) + body))
        return tracks(needs, len(self._left), self._gap)

    def _heights(self, bodies: Mapping[str, float]) -> list[float]:
        needs = ((place.row, place.rows, bodies[name]) for name, place in self._places.items())
        return tracks(needs, self._rows, self._gap)

    def _length(self, sizes: Sequence[float]) -> float:
        return sum(sizes) + self._gap * (len(sizes) - 1)

    def _scales(self, bodies: Sizes, room: float, most: float) -> tuple[float, float]:
        """The factors for widths and heights. On paper, a picture must not be taller than the page."""
        low, high = 1e-4, most
        for _ in range(24):
            middle = (low + high) / 2
            fits = self._length(self._widths(bodies, middle)) <= room
            low, high = (middle, high) if fits else (low, middle)
        if self._height is None or not self._parts:
            return low, low
        height = sum(self._heights({name: body[1] for name, body in bodies.items()}))
        return low, min(low, max(self._height - 65 * self._rows, 200) / max(height, 1))

    def _fits_a_screen(self, bodies: Sizes) -> bool:
        """Several labelled grids together can make a sheet too large for any screen."""
        heights = self._heights({name: body[1] for name, body in bodies.items()})
        area = sum(self._widths(bodies, 1)) * sum(heights)
        return area <= _LARGEST_AREA or len(self._parts) == 1 or self._labels != "auto"

    @cached_property
    def _fitted(self) -> tuple[Sizes, float, float]:
        """The panels' sizes with as many labels as stay legible, and the factors that fit them in."""
        last = max((len(part.sizes) for part in self._parts.values()), default=1) - 1
        if self._room is None:
            steps = (self._bodies(step) for step in range(last))
            return next(filter(self._fits_a_screen, steps), self._bodies(last)), 1, 1
        for step in range(last):
            across, down = self._scales(
                self._bodies(step), self._room, _MOST_REGROWN if step else _MOST_GROWN
            )
            if min(across, down) >= self._smallest / SIZE:
                return self._bodies(step), across, down
        most = _MOST_REGROWN if self._parts else _MOST_GROWN
        return self._bodies(last), *self._scales(self._bodies(last), self._room, most)

    @property
    def natural_size(self) -> tuple[float, float]:
        """The width with titles and ticks, and the height of the cells alone."""
        bodies, *_ = self._fitted
        heights = self._heights({name: body[1] for name, body in bodies.items()})
        return self._length(self._widths(bodies, 1)), self._length(heights)

    @property
    def is_cramped(self) -> bool:
        """Whether ticks, titles and neighbours leave a panel too little of the width."""
        if self._room is None:
            return False
        margins = self._length([left + right for left, right in zip(self._left, self._right, strict=True)])
        least = self._length(self._widths(self._bodies(0), 0))
        if margins > _MOST_MARGIN * self._room or least > self._room:
            return True
        bodies, across, _ = self._fitted
        fine = (bodies[name][0] * across < _FINEST * part.columns for name, part in self._parts.items())
        return len(self._left) > 1 and not self._is_product and any(fine)

    @property
    def is_labelled(self) -> bool:
        """Whether each grid that has labels has room for those of its cells or runs."""
        bodies, across, down = self._fitted
        return all(
            part.classes.size
            and part.labelling(
                bodies[name][0] * across / part.columns, bodies[name][1] * down / part.rows
            ).unit
            in ("cell", "run")
            for name, part in self._parts.items()
            if part.wanted != "none"
        )

    def _draw(
        self, panel: Panel, size: tuple[float, float], theme: Theme, lit: cells.Lit | None
    ) -> list[Item]:
        if isinstance(panel, Chart):
            return plots.draw_chart(panel, size[0] / panel.width, theme)
        if isinstance(panel, Plot):
            return plots.draw_plot(plots.Frame(panel, *size), theme, lit, self._labels != "none")
        assert lit is not None
        part = self._parts[panel.name]
        return grids.draw_grid(part, size[0] / max(part.columns, 1), size[1] / max(part.rows, 1), theme, lit)

    def draw(self, theme: Theme, lit: Mapping[str, cells.Lit]) -> Arranged:
        bodies, across, down = self._fitted
        widths, pitch = self._widths(bodies, across), round(self._title_size * 1.3)
        above, titles, sizes = [0.0] * self._rows, {}, Sizes()
        for name, (panel, row, column, _, columns) in self._places.items():
            room = self._length(widths[column : column + columns]) - self._sides(column, columns)
            width, height = bodies[name]
            if isinstance(panel, Plot):
                sizes[name] = room, max(height * min(down, _MOST_GROWN), min(height, 110))
            else:
                sizes[name] = width * across, height * (down if isinstance(panel, Grid) else across)
            titles[name] = wrapped(panel.title, self._title_size, max(room, 30), True)
            above[row] = max(above[row], self._margins[name].top + pitch * len(titles[name]))
        around = {name: above[place.row] + self._margins[name].bottom for name, place in self._places.items()}
        heights = self._heights({name: around[name] + sizes[name][1] for name in sizes})
        items = list[Item]()
        for name, (panel, row, column, rows, _) in self._places.items():
            width, height = sizes[name]
            if name in self._parts and self._in_line(name, False) == self._in_line(name, True) == [name]:
                # Nothing lines up with this grid, so thin rows may take what room is spare.
                spare = self._length(heights[row : row + rows]) - around[name]
                height = max(height, min(spare, 13 * self._parts[name].rows, 4 * height))
            heading = [
                word(0, 6 + pitch * index - above[row], line, self._title_size, theme.ink, "start", bold=True)
                for index, line in enumerate(titles[name])
            ]
            x = sum(widths[:column]) + self._gap * column + self._left[column]
            y = sum(heights[:row]) + self._gap * row + above[row]
            drawn = self._draw(panel, (width, height), theme, lit.get(name))
            items.append(Group(name, [Group(f"{name}-title", heading), *drawn], round(x), round(y)))
        return Arranged(self._length(widths), self._length(heights), items)
