"""For each measure, a picture of what to count, and a sentence that goes with it. None states the count."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...layouts.analysis.ownership import copies as copies_of
from ...layouts.core.layout import Layout
from ...layouts.core.storage import storage
from ...layouts.core.wording import numbered
from ..figures import banks, ownership
from ..figures.colours import BAD
from ..figures.figure import Figure, Key, Label, Lookup, Outline, beside
from . import pictures, puzzles
from .puzzles import ASKED, GIVEN, bare_tile, holder, holders, named, thread_grid, with_threads
from .scene import Scene
from .sectors import sectors

Hint = tuple[Figure, str]


def threads(scene: Scene) -> Hint:
    return ownership.tile(scene.layout), "Each element is now in the colour of its holder."


def one_thread(scene: Scene) -> Hint:
    layout, who = scene.layout, f"{holder(scene.layout)} 0"
    figure = with_threads(
        bare_tile(layout, (), 0), thread_grid(layout, [0]), Key((GIVEN,), f"what {who} holds")
    )
    return figure, f"The blue elements are those of {who}."


def registers(scene: Scene) -> Hint:
    figure, say = one_thread(scene)
    if not scene.layout.slots:
        return figure, f"{say} How many fit in 32 bits?"
    tile = next(figure.grids)
    value = tile.labels[0].fields[0]
    assert not isinstance(value, Lookup)
    names = Lookup(value, [slot.partition("[")[0] or slot for slot in scene.layout.slots])
    labelled = replace(tile, labels=(Label("{}", (names,)),))
    return figure.with_panels({tile.name: labelled}), f"{say} Each is labelled with its register."


def _holders_of(layout: Layout, elements: Sequence[int], what: str) -> Hint:
    grids = bare_tile(layout, elements), thread_grid(layout, holders(layout, elements))
    return with_threads(
        *grids, Key((ASKED,), what)
    ), f"The {holder(layout)}s in full colour are those that hold {what}."


def copies(scene: Scene) -> Hint:
    element = int(copies_of(scene.layout).argmax())
    return _holders_of(scene.layout, [element], f"element {named(scene.layout, element)}")


def row(scene: Scene, number: int) -> Hint:
    width = scene.layout.shape[-1]
    return _holders_of(scene.layout, range(number * width, (number + 1) * width), f"some of row {number}")


def holes(scene: Scene) -> Hint:
    missing = np.flatnonzero(copies_of(scene.layout) == 0).tolist()
    figure = pictures.PICTURES["wiring" if scene.view.show == "wiring" else "tile"].build(scene)
    if not missing:
        return figure, "Look for an element with no colour."
    tile = puzzles.flagged(next(figure.grids), missing)
    return figure.with_panels(
        {tile.name: tile}
    ), f"Nobody holds the outlined elements, such as {named(scene.layout, missing[0])}."


def moves(scene: Scene) -> Hint:
    thread = next((move.target.thread for move in scene.comparison.moves(1)), 0)
    who = f"{holder(scene.other)} {thread}"
    figure = replace(pictures.pair(scene, thread), legend=(Key((GIVEN,), f"the elements of {who}"),))
    return figure, f"On the left is what {who} has, and on the right what it needs."


def loads(scene: Scene) -> Hint:
    return sectors(scene), "On the right is one instruction. Each box is a sector that it fetches."


def phase(scene: Scene) -> Hint:
    """The histogram is left out, since it would be the answer."""
    access = scene.worst_access
    figure = banks.conflicts_figure(access)
    lanes = numbered("lane", banks.step_of(access.traffic).phase.lanes)
    name = "read" if access is scene.accesses.get("read") else "write"
    say = f"One phase of the {name}, {lanes}, is in solid colour. On the right, a column is a bank."
    return puzzles.part_of(figure, beside(*figure.grids)), say


def vectors(scene: Scene) -> Hint:
    if scene.view.pitch is not None and scene.view.layout:
        figure, say = one_thread(scene)
        return figure, f"{say} One load can take only neighbours along a row, from an aligned address."
    access = min(scene.accesses.values(), key=lambda access: access.lane_bytes)
    say = access.warnings[0] if access.warnings else "A vector's elements must be neighbours, and aligned."
    return pictures.stored(scene), say


def room(scene: Scene) -> Hint:
    return pictures.stored(scene), "On the right is the memory itself. Hatched cells hold nothing."


def overlaps(scene: Scene) -> Hint:
    return pictures.stored(scene), storage(scene.memory).warnings[0]


def buffers(scene: Scene, names: Sequence[str]) -> Figure:
    """The plan's picture, with a line around some buffers."""
    figure = pictures.PICTURES["plan"].build(scene)
    grid = next(figure.grids)
    column = np.arange(grid.classes.shape[1]) // grid.columns.split
    spans = (
        Outline((column >= first) & (column < end), BAD, 3)
        for buffer, first, end in scene.report.placed
        if buffer.name in names
    )
    return figure.with_panels({grid.name: replace(grid, outlines=(*grid.outlines, *spans))})


def columns(scene: Scene) -> Hint:
    last = max(scene.report.placed, key=lambda placed: placed.end).buffer.name
    return buffers(scene, [last]), f"The buffers are now in place. {last}, which is outlined, ends last."


def clashes(scene: Scene) -> Hint:
    if not scene.report.clashes:
        return columns(scene)
    first, second, *_ = scene.report.clashes[0]
    problem = scene.report.problems[-len(scene.report.clashes)]
    return buffers(scene, [first.buffer.name, second.buffer.name]), problem
