"""A figure on paper: the size that it gets by default, and how it is cut up to fit a width.

Panels that are too wide together go in bands, one under another. A long grid is folded, as a table in a
paper is, if that gives it labels.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from ..figure import Figure, Grid, beside, stacked
from ..themes import Theme
from . import cells
from .arrangement import PAGE_HEIGHT, Arranged, Arrangement, Paper
from .items import Group, Item
from .labels import SIZE, Window

PAGE_WIDTH = 6.9 * 96  # It fits both ACM's and IEEE's two-column papers.
# A sheet this much larger than a page still has text of 5 points once it is scaled to one.
_MOST_SHRUNK = 1.5
_SMALLEST_IN_PRINT = SIZE / _MOST_SHRUNK
_WIDEST_PAGE = 8.5 * 96  # A wider sheet is no page, and may have any height.
_TALLEST = 1.2  # Of a page's panels, over their width.
_MOST_FOLDS = 4
_BAND_GAP = 12


class Plan(NamedTuple):
    """Bands, one under another. `folds` has the grid that each folded part comes from."""

    bands: list[Figure]
    windows: Mapping[str, Window]
    labels: str
    paper: Paper
    folds: Mapping[str, str]

    def arranged(self, band: Figure, count: int) -> Arrangement:
        """As one of so many bands, which share the height."""
        height = self.paper.height and self.paper.height / count
        return Arrangement(band, self.windows, self.labels, self.paper._replace(height=height))

    @property
    def is_labelled(self) -> bool:
        return all(self.arranged(band, len(self.bands)).is_labelled for band in self.bands)


def _halves(figure: Figure, across: bool) -> list[tuple[Figure, Figure]]:
    """Each way to part its columns, or else its rows, that cuts no panel."""
    spans = {
        place.panel.name: (place.column, place.columns) if across else (place.row, place.rows)
        for place in figure.places
    }
    found = []
    for cut in sorted({first for first, _ in spans.values()})[1:]:
        before = {name for name, (first, _) in spans.items() if first < cut}
        if all(sum(spans[name]) <= cut for name in before):
            found.append((figure.only(before), figure.only(spans.keys() - before)))
    return found


def _uncramped(figure: Figure, plan: Plan) -> list[Figure]:
    if not plan.arranged(figure, 1).is_cramped:
        return [figure]
    ways = _halves(figure, True) or _halves(figure, False)
    if not ways:
        return [figure]
    halves = min(ways, key=lambda way: abs(len(way[0].panels) - len(way[1].panels)))
    return [band for half in halves for band in _uncramped(half, plan)]


def _folded(figure: Figure, grid: Grid, plan: Plan) -> Iterator[Plan]:
    """Its rows in parts that stand side by side, or its columns in parts one under another."""
    window = plan.windows.get(grid.name) or (slice(0, len(grid.classes)), slice(0, grid.classes.shape[1]))
    for count in range(2, _MOST_FOLDS + 1):
        names = [grid.name, *(f"{grid.name}-{number}" for number in range(2, count + 1))]
        for axis, join in enumerate((beside, stacked)):
            span = window[axis]
            edges = [span.start + (span.stop - span.start) * part // count for part in range(count + 1)]
            if edges[1] == edges[0]:
                continue
            cuts = (slice(*pair) for pair in pairwise(edges))
            windows = [(window[0], cut) if axis else (cut, window[1]) for cut in cuts]
            parts = (grid, *(replace(grid, name=name, title="") for name in names[1:]))
            yield plan._replace(
                bands=[replace(figure, body=join(*parts))],
                windows=dict(zip(names, windows, strict=True)),
                folds=dict.fromkeys(names, grid.name),
            )


def _within(figure: Figure, windows: Mapping[str, Window], labels: str, paper: Paper) -> Plan:
    """Whole, stacked or folded, whichever first has labels; else in bands that are not cramped."""
    whole = Plan([figure], windows, labels, paper, {})
    if labels != "none" and not whole.is_labelled:
        first, *others = figure.panels.values()
        ways: Iterator[Plan] = iter(())
        if others and len(figure.mosaic.rows) == 1:
            ways = iter([whole._replace(bands=[figure.only([name]) for name in figure.panels])])
        elif not others and isinstance(first, Grid):
            ways = _folded(figure, first, whole)
        if labelled := next((way for way in ways if way.is_labelled), None):
            return labelled
    return whole._replace(bands=_uncramped(figure, whole))


def plan_sheet(
    figure: Figure, windows: Mapping[str, Window], labels: str, width: float | None, margin: float
) -> Plan:
    """A `width` of None chooses one that suits a page, and an infinite one lets every cell have its size."""
    if width is not None and width < float("inf"):
        height = PAGE_HEIGHT if width <= _WIDEST_PAGE else None
        return _within(figure, windows, labels, Paper(width - 2 * margin, height, _SMALLEST_IN_PRINT))
    natural = Plan([figure], windows, labels, Paper(), {})
    across, down = natural.arranged(figure, 1).natural_size
    is_strip = down > max(PAGE_HEIGHT, _TALLEST * across)
    most = PAGE_WIDTH * (_MOST_SHRUNK if natural.is_labelled else 1)
    if width is not None or labels in ("all", "runs") or (across <= most and not is_strip):
        return natural
    page, larger = (
        _within(figure, windows, labels, Paper(round(scale * PAGE_WIDTH) - 2 * margin, scale * PAGE_HEIGHT))
        for scale in (1, _MOST_SHRUNK)
    )
    ways = (page, larger) if is_strip else (page, larger, natural)
    return next((way for way in ways if way.is_labelled), page)


def draw_panels(figure: Figure, plan: Plan, theme: Theme) -> Arranged:
    lit = cells.lit(figure)
    lit |= {part: lit[whole] for part, whole in plan.folds.items()}
    width, y, items = 0.0, 0.0, list[Item]()
    for band in plan.bands:
        drawn = plan.arranged(band, len(plan.bands)).draw(theme, lit)
        items += [panel._replace(y=panel.y + round(y)) for panel in drawn.items if isinstance(panel, Group)]
        width, y = max(width, drawn.width), y + drawn.height + _BAND_GAP
    return Arranged(width, y - _BAND_GAP, items)
