"""Where a class clicked, as a heat map on the tile."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...layouts.core.wording import plural
from ..figures.colours import EMPTY, mix
from ..figures.figure import OUTSIDE, Figure, Grid, Key, Label, Numbers, Outline
from ..figures.ownership import tile_grid
from .blanks import element_number, element_numbers, holders, thread_word, tile_and_threads
from .lesson import Exercise
from .scene import Scene

_SHADES = tuple(mix("#ffd98a", "#a31515", share / 5) for share in range(6))
_RIGHT = "#009e73"


def _heated(
    grid: Grid, counts: Numbers, most: int, right: Numbers | None, owners: Numbers | None = None
) -> Grid:
    """With `owners`, the neighbouring cells of one owner share a label."""
    shade = -(-counts * len(_SHADES) // max(most, 1))
    said = np.where(counts > 0, counts, -1)
    cells = np.arange(said.size).reshape(said.shape)
    runs = cells if owners is None else np.where(counts > 0, said.size + owners * (most + 1) + counts, cells)
    numbers = grid.labels[:1] if grid.name == "threads" else ()
    return replace(
        grid,
        classes=np.where(grid.classes == OUTSIDE, OUTSIDE, shade),
        palette=(EMPTY, *_SHADES),
        labels=(*numbers, Label("{}×", (said,))),
        runs=runs,
        labels_run=owners is not None,
        readout=(grid.readout[0], Label("chosen by {}", (said,))),
        outlines=grid.outlines if right is None else (*grid.outlines, Outline(right > 0, _RIGHT, 3)),
    )


def heat_map(exercise: Exercise, scene: Scene, meanings: Sequence[str], with_solution: bool) -> Figure:
    """`meanings` are the numbers of the threads or the elements that were clicked."""
    layout = scene.layout
    keys = tile_grid(layout).keys
    element = keys["element"]
    clicked = np.array([int(meaning) for meaning in meanings if meaning.isdecimal()], int)
    on_elements, size = np.zeros(element.size, int), int(np.prod(layout.shape))
    if exercise.kind == "element":
        thread = exercise.thread or 0
        figure = tile_and_threads(layout, lit=[thread])
        tile, threads = figure.grids
        on_elements += np.bincount(clicked[clicked < size], minlength=element.size)
        wanted = np.isin(element, element_numbers(layout, thread, exercise.value)).astype(int)
        tile = _heated(tile, on_elements[element], on_elements.max(), wanted if with_solution else None)
        legend = [Key(_SHADES, "how many clicked it")]
    else:
        asked = element_number(layout, exercise.element)
        figure = tile_and_threads(layout, [asked])
        tile, threads = figure.grids
        on_threads = np.bincount(clicked[clicked < layout.threads], minlength=threads.classes.size)
        for thread in np.flatnonzero(on_threads).tolist():
            on_elements[element_numbers(layout, thread)] += on_threads[thread]
        numbers, most = np.arange(on_threads.size).reshape(threads.classes.shape), on_elements.max()
        wanted = np.isin(numbers, holders(layout, [asked])).astype(int)
        tile = _heated(tile, on_elements[element], most, None, keys["thread"])
        threads = _heated(
            threads, on_threads[numbers], max(most, on_threads.max()), wanted if with_solution else None
        )
        legend = [Key(_SHADES, f"how many chose that {thread_word(layout)}; the tile shows what it holds")]
    if with_solution:
        legend.append(Key((_RIGHT,), "right", "outline"))
    return replace(
        figure.with_panels({"tile": tile, "threads": threads}),
        legend=tuple(legend),
        caption=(f"The first tries of {plural(len(clicked), 'attendee')}.",),
    )
