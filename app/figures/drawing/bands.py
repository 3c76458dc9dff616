"""A figure that is too wide for its paper, cut into bands that go one under another."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from ..figure import Figure
from ..themes import Theme
from . import cells
from .arrangement import Arranged, Arrangement
from .items import Group, Item
from .labels import Window

_GAP = 12

Arrange = Callable[[Figure, int], Arrangement]  # As one of so many bands.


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


def _uncramped(figure: Figure, arrange: Arrange) -> list[Figure]:
    if not arrange(figure, 1).is_cramped:
        return [figure]
    ways = _halves(figure, True) or _halves(figure, False)
    if not ways:
        return [figure]
    halves = min(ways, key=lambda way: abs(len(way[0].panels) - len(way[1].panels)))
    return [band for half in halves for band in _uncramped(half, arrange)]


def _bands(figure: Figure, arrange: Arrange) -> list[Figure]:
    """A single row of panels is also stacked if that gives all its grids labels."""
    singles = [figure.only([name]) for name in figure.panels]
    in_a_row = len(figure.mosaic.rows) == 1 < len(singles)
    if in_a_row and not arrange(figure, 1).is_labelled:
        stacked = (arrange(single, len(singles)) for single in singles)
        if all(arrangement.is_labelled for arrangement in stacked):
            return singles
    return _uncramped(figure, arrange)


def draw_panels(
    figure: Figure, windows: Mapping[str, Window], labels: str, room: float | None, theme: Theme
) -> Arranged:
    def arrange(band: Figure, count: int) -> Arrangement:
        return Arrangement(band, windows, labels, room, count)

    bands, lit = [figure] if room is None else _bands(figure, arrange), cells.lit(figure)
    width, y, items = 0.0, 0.0, list[Item]()
    for band in bands:
        drawn = arrange(band, len(bands)).draw(theme, lit)
        items += [panel._replace(y=panel.y + round(y)) for panel in drawn.items if isinstance(panel, Group)]
        width, y = max(width, drawn.width), y + drawn.height + _GAP
    return Arranged(width, y - _GAP, items)
