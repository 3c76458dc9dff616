"""A comparison: both layouts, linked, and how far each element goes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import repeat
from typing import Any

import numpy as np

from ...layouts.analysis.chaining import Chain, Remedy
from ...layouts.analysis.comparison import Comparison, Reach
from ...layouts.core.errors import LayoutError
from ...layouts.core.wording import coordinate, quoted
from ...layouts.notations.translate import query_for
from ..states import CompareState
from .colours import BAD, EMPTY, GOOD, GREY, faded
from .figure import (
    OUTSIDE,
    Figure,
    Grid,
    Key,
    Label,
    LazyRows,
    Mosaic,
    Row,
    Table,
    beside,
    same,
    stacked,
    unquoted,
)
from .ownership import LABELS_KEY, Look, legend, register_grid, tile_grid
from .projection import places_legend
from .views import View, instance_of

SHOWS = {"tiles": "Tiles", "registers": "Registers", "distance": "Distance"}
MOVE_COLUMNS = ("element", "from thread", "from value", "to thread", "to value", "through")

_COLOURS = {
    Reach.EMPTY: EMPTY,
    Reach.STAYS: faded(GOOD, 0.3),
    Reach.REGISTER: "#a9b8e8",
    Reach.LANE: "#f2cc8f",
    Reach.WARP: BAD,
    Reach.CTA: "#7b61c9",
    Reach.ABSENT: GREY,
}
_TITLES = CompareState.titles
_MOST_MARKED = 2048  # Elements.
_WORDS = [reach.words for reach in Reach if reach != Reach.EMPTY]


def _move_rows(comparison: Comparison) -> Iterator[Row]:
    a, b = comparison.a, comparison.b
    for reach, slots in comparison.moving_slots():
        target = np.divmod(slots, b.values)
        source = np.divmod(comparison.sources[target], max(a.values, 1))
        givers = [repeat(None) if reach == Reach.ABSENT else part.tolist() for part in source]
        elements = map(coordinate, b.coords[target].tolist())
        yield from zip(elements, *givers, *(part.tolist() for part in target), repeat(reach.kind))


def moves_table(comparison: Comparison) -> Table:
    return Table(MOVE_COLUMNS, LazyRows(partial(_move_rows, comparison)))


def _by_element(grid: Grid, values: Any, absent: int) -> Any:
    """An array over the tile, for each cell of a grid."""
    return np.append(values.ravel(), absent)[grid.keys["element"]]


def _with_reach(grid: Grid, reach: Any, marked: Any) -> Grid:
    return replace(grid, marked=marked, readout=(*grid.readout, Label.of_words(reach, _WORDS)))


def _distance(comparison: Comparison, tile: Grid) -> Grid:
    reach = _by_element(tile, comparison.element_reach, Reach.EMPTY)
    source = np.full(comparison.element_reach.size + 1, -1)
    for far in range(comparison.furthest + 1):
        chosen = comparison.reach == far
        source[comparison.b.elements()[chosen]] = comparison.sources[chosen] // comparison.a.values
    giver = np.where(reach >= Reach.LANE, source[tile.keys["element"]], -1)
    return replace(
        _with_reach(tile, reach, np.zeros((), bool)),
        name="distance",
        title="Distance",
        classes=np.where(tile.classes == OUTSIDE, OUTSIDE, reach + 1),
        palette=tuple(_COLOURS.values()),
        runs=np.where(giver < 0, -1, tile.runs),
        copies=np.ones((), np.int32),
        labels=(Label("←T{}", (giver,)),),
        labels_run=False,
        zones=None,
    )


def _arranged(grids: Sequence[Grid]) -> Mosaic:
    rows, columns = grids[0].classes.shape
    return stacked(*grids) if columns >= 3 * rows else beside(*grids)


def _caption(comparison: Comparison, titles: Sequence[str]) -> tuple[str, ...]:
    sides = list(zip(titles, (comparison.a, comparison.b), strict=True))
    warnings = [
        f"Warning ({title}): {unquoted(warning)}" for title, layout in sides for warning in layout.warnings
    ]
    known = [f"{title}: {layout.evidence.rstrip('.')}." for title, layout in sides if layout.evidence]
    return str(comparison), *comparison.notes, *warnings, *([f"Evidence. {' '.join(known)}"] if known else [])


def comparison_figure(
    comparison: Comparison,
    titles: Sequence[str] = _TITLES,
    *,
    show: str = "tiles",
    colour: str = "warp",
    mark: str = "all",
) -> Figure:
    """`show` is "tiles", "registers" or "distance". `mark` is "all" that differs, or only the "furthest"."""
    for name, given, known in (("show", show, tuple(SHOWS)), ("mark", mark, ("all", "furthest"))):
        if given not in known:
            raise LayoutError(f"{name} is {' or '.join(known)}, not {quoted(given)}")
    if not isinstance(titles, list | tuple) or len(titles) != 2:
        raise LayoutError("titles takes two texts, one for each layout")
    layouts = comparison.sides
    look, least = Look(colour), Reach.REGISTER
    differing = comparison.differing
    if mark == "furthest" and comparison.furthest > least:
        least = min(comparison.furthest, Reach.WARP)
        differing = comparison.element_reach >= least
    build, grids = register_grid if show == "registers" else tile_grid, []
    for name, title, layout in zip("ab", titles, layouts, strict=True):
        grid = build(layout, look, name, f"{title}: {layout.name}" if layout.name else str(title))
        if show == "registers" and name == "b":
            grids.append(_with_reach(grid, comparison.reach, comparison.reach >= least))
        else:
            reach = _by_element(grid, comparison.element_reach, Reach.EMPTY)
            grids.append(_with_reach(grid, reach, _by_element(grid, differing, False).astype(bool)))
    keys = [
        *(places_legend(layouts[0]) if show == "registers" else (*legend(layouts[0], look), LABELS_KEY)),
        Key((), "differs" if least == Reach.REGISTER else least.words, "marked"),
    ]
    # On a large tile, marks would hide the colours under them, so the moves get a panel of their own.
    is_crowded = mark == "furthest" and show == "tiles" and differing.size > _MOST_MARKED and differing.any()
    if show == "distance" or is_crowded:
        unmarked = [replace(grid, marked=np.zeros((), bool)) for grid in (grids if is_crowded else grids[1:])]
        grids = [*unmarked, _distance(comparison, grids[1])]
        keys[-1:] = (
            Key((_COLOURS[reach],), reach.words) for reach, count in comparison.tally.items() if count
        )
    names = [grid.name for grid in grids]
    return Figure(
        "What moves between two layouts",
        _arranged(grids),
        tuple(keys),
        _caption(comparison, titles),
        same("thread", *names, strong=False) + same("element", *names),
        moves_table(comparison),
    )


def comparison_state(
    comparison: Comparison,
    titles: Sequence[str] = _TITLES,
    *,
    show: str = "tiles",
    mark: str = "all",
    **look: Any,
) -> CompareState:
    a, b = query_for(comparison.a), query_for(comparison.b)
    return CompareState(a=a, b=b, titles=(str(titles[0]), str(titles[1])), view=show, mark=mark, **look)


def chosen_remedy(chain: Chain, remedy: int) -> Remedy | None:
    """0 is the kernel as written, and the remedies count from 1."""
    if remedy not in range(len(chain.remedies) + 1):
        raise LayoutError(
            f"there is no remedy {quoted(remedy)}; use 0 to {len(chain.remedies)}, where 0 is none"
        )
    return chain.remedies[remedy - 1] if remedy else None


def chain_figure(chain: Chain, *, remedy: int = 0, show: str = "tiles", colour: str = "warp") -> Figure:
    chosen = chosen_remedy(chain, remedy)
    titles = (
        "Accumulator, transposed" if chosen and chosen.transposed else "Accumulator",
        "Next A, k renumbered" if chosen and chosen.order else "Next A",
    )
    comparison = chosen.comparison if chosen else chain.direct
    figure = comparison_figure(comparison, titles, show=show, colour=colour, mark="furthest")
    advice = [chosen.advice] if chosen else [f"Remedy: {other.title.lower()}." for other in chain.remedies]
    finding, *rest = figure.caption
    return replace(
        figure, title="An accumulator as the next A", caption=(finding, chain.tiling, *advice, *rest)
    )


def chain_state(chain: Chain, *, show: str = "tiles", **look: Any) -> CompareState:
    first, second = query_for(chain.accumulator), query_for(chain.operand)
    return CompareState(tab="chain", accumulator=first, next_a=second, view=show, **look)


VIEWS = tuple(
    View(show, instance_of(kind), partial(build, show=show), partial(state, show=show), keywords, table=table)
    for kind, build, state, keywords, table in (
        (Comparison, comparison_figure, comparison_state, ("colour", "mark", "titles"), moves_table),
        (Chain, chain_figure, chain_state, ("colour", "remedy"), None),
    )
    for show in SHOWS
)
