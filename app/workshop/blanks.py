"""Pictures with the owners left blank, but for one thread or a few elements."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...layouts.core.layout import Layout
from ...layouts.core.wording import coordinate
from ..figures.colours import BAD, EMPTY, HUES, faded, paint
from ..figures.figure import OUTSIDE, Axis, Figure, Grid, Key, Label, Lookup, Mosaic, Outline
from ..figures.ownership import Look, tile_grid

ASKED, GIVEN = HUES[1], HUES[0]  # What the question is about, and what the learner answered.


def thread_word(layout: Layout) -> str:
    """Within one warp, people say lane."""
    return "thread" if layout.warps > 1 else "lane"


def thread_name(layout: Layout, thread: int) -> str:
    return f"{thread_word(layout)} {thread}"


def element_numbers(layout: Layout, thread: int, value: int | None = None) -> list[int]:
    held = layout.elements()[thread]
    return [number for number in (held if value is None else held[[value]]).tolist() if number >= 0]


def holders(layout: Layout, elements: Sequence[int]) -> list[int]:
    return np.flatnonzero(np.isin(layout.elements(), elements).any(axis=1)).tolist()


def element_number(layout: Layout, at: tuple[int, ...] | None) -> int:
    return int(np.ravel_multi_index(layout.element(at or ()), layout.shape))


def element_at(layout: Layout, element: int) -> list[int]:
    return [int(index) for index in np.unravel_index(element, layout.shape)]


def element_name(layout: Layout, element: int) -> str:
    return coordinate(element_at(layout, element))


def blank_tile(layout: Layout, asked: Sequence[int] = (), thread: int | None = None) -> Grid:
    """The tile with no owners, but for one thread's values. `asked` are elements to draw attention to."""
    whole = tile_grid(layout, Look(thread=thread))
    element = whole.keys["element"]
    shown = whole.keys["thread"] == (-2 if thread is None else thread)
    wanted = np.isin(element, asked)
    value = np.where(shown, whole.keys["value"], -1)
    place = Label("{}", (Lookup(value, layout.slots),)) if layout.slots else Label("v{}", (value,))
    return Grid(
        whole.rows,
        whole.columns,
        np.select([element < 0, shown, wanted], [OUTSIDE, 1, 2], 0),
        (EMPTY, GIVEN, ASKED),
        labels=(Label("v{}", (value,)),),
        name="tile",
        title="Tile",
        readout=(whole.readout[0], place),
        outlines=(Outline(wanted, ASKED),) if len(asked) else (),
    )


def thread_grid(layout: Layout, lit: Sequence[int] | None = None) -> Grid:
    """Every thread, in the colour that a tile gives it. With `lit`, the others are faded."""
    width = 16 if layout.threads > 64 else min(8, layout.threads)
    thread = np.arange(-(-layout.threads // width) * width).reshape(-1, width)
    thread[thread >= layout.threads] = -1
    colours = paint(layout, "warp")
    dimmed = np.zeros(thread.shape, bool) if lit is None else ~np.isin(thread, lit)
    classes = colours.classes[thread] + len(colours.palette) * dimmed
    warp, lane = np.divmod(thread, layout.lanes)
    whole = layout.warps > 1 and not layout.lanes % width
    return Grid(
        Axis("", (len(thread),), width, rule=layout.lanes // width if whole else 0),
        Axis("", (width,)),
        np.where(thread < 0, OUTSIDE, classes),
        (*colours.palette, *map(faded, colours.palette)),
        labels=(Label("{}", (thread,)),),
        name="threads",
        title=f"{thread_word(layout).capitalize()}s",
        readout=(
            Label("warp {} · lane {} · thread {}", (warp, lane, thread))
            if layout.warps > 1
            else Label("lane {}", (thread,)),
        ),
        outlines=() if lit is None else (Outline(~dimmed),),
    )


def tile_and_threads(
    layout: Layout,
    asked: Sequence[int] = (),
    thread: int | None = None,
    lit: Sequence[int] | None = None,
    legend: Sequence[Key] = (),
) -> Figure:
    """`blank_tile` beside `thread_grid`. The legend gains a key for the elements of `thread`."""
    tile, threads = blank_tile(layout, asked, thread), thread_grid(layout, lit)
    legend = tuple(legend)
    if thread is not None:
        legend += (Key((GIVEN,), f"what {thread_name(layout, thread)} holds"),)
    if len(tile.classes) == 1:
        return Figure("", Mosaic(((tile,), (threads,)), heights=(1, 3)), legend)
    return Figure("", Mosaic(((tile, threads),), widths=(3, 3 if threads.classes.size > 64 else 2)), legend)


def part_of(figure: Figure, body: Mosaic) -> Figure:
    """A figure with only the panels of `body`, and the ties among those."""
    names = {panel.name for row in body.rows for panel in row if panel}
    ties = tuple(tie for tie in figure.ties if {tie.source, tie.target} <= names)
    return replace(figure, body=body, ties=ties)


def outlined(grid: Grid, elements: Sequence[int], colour: str = BAD) -> Grid:
    """A tile of `tile_grid` with a line around some elements."""
    outline = Outline(np.isin(grid.keys["element"], elements), colour, 3)
    return replace(grid, outlines=(*grid.outlines, outline))
