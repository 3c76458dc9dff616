"""For each measure, a picture of what to count and a sentence about it. Neither gives the count away."""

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
from . import pictures
from .blanks import (
    ASKED,
    GIVEN,
    element_name,
    holders,
    outlined,
    part_of,
    thread_name,
    thread_word,
    tile_and_threads,
)
from .scene import Scene

Hint = tuple[Figure, str]


def threads(scene: Scene) -> Hint:
    return ownership.tile(scene.layout), "Each element is now in the colour of its holder."


def one_thread(scene: Scene) -> Hint:
    figure = tile_and_threads(scene.layout, thread=0, lit=[0])
    return figure, f"The blue elements are those of {thread_name(scene.layout, 0)}."


def registers(scene: Scene) -> Hint:
    figure, why = one_thread(scene)
    if not scene.layout.slots:
        return figure, f"{why} How many fit in 32 bits?"
    tile = next(figure.grids)
    value = tile.labels[0].fields[0]
    assert not isinstance(value, Lookup)
    names = Lookup(value, [slot.partition("[")[0] or slot for slot in scene.layout.slots])
    labelled = replace(tile, labels=(Label("{}", (names,)),))
    return figure.with_panels({tile.name: labelled}), f"{why} Each is labelled with its register."


def _holders_of(layout: Layout, elements: Sequence[int], what: str) -> Hint:
    figure = tile_and_threads(layout, elements, lit=holders(layout, elements), legend=[Key((ASKED,), what)])
    return figure, f"The {thread_word(layout)}s in full colour are those that hold {what}."


def copies(scene: Scene) -> Hint:
    element = int(copies_of(scene.layout).argmax())
    return _holders_of(scene.layout, [element], f"element {element_name(scene.layout, element)}")


def row(scene: Scene, number: int) -> Hint:
    width = scene.layout.shape[-1]
    return _holders_of(scene.layout, range(number * width, (number + 1) * width), f"some of row {number}")


def holes(scene: Scene) -> Hint:
    missing = np.flatnonzero(copies_of(scene.layout) == 0).tolist()
    figure = pictures.PICTURES["wiring" if scene.view.show == "wiring" else "tile"].build(scene)
    if not missing:
        return figure, "Look for an element with no colour."
    tile = outlined(next(figure.grids), missing)
    why = f"Nobody holds the outlined elements, such as {element_name(scene.layout, missing[0])}."
    return figure.with_panels({tile.name: tile}), why


def moves(scene: Scene) -> Hint:
    thread = next((move.target.thread for move in scene.comparison.moves(1)), 0)
    who = thread_name(scene.other, thread)
    figure = replace(pictures.pair(scene, thread), legend=(Key((GIVEN,), f"the elements of {who}"),))
    return figure, f"On the left is what {who} has, and on the right what it needs."


def loads(scene: Scene) -> Hint:
    return pictures.sectors(scene), "On the right is one instruction. Each box is a sector that it fetches."


def phase(scene: Scene) -> Hint:
    """The histogram is left out, since it would be the answer."""
    access = scene.worst_access
    figure = banks.conflicts_figure(access)
    lanes = numbered("lane", banks.step_of(access.traffic).phase.lanes)
    name = "read" if access is scene.accesses.get("read") else "write"
    why = f"One phase of the {name}, {lanes}, is in solid colour. On the right, a column is a bank."
    return part_of(figure, beside(*figure.grids)), why


def vectors(scene: Scene) -> Hint:
    if scene.view.pitch is not None and scene.view.layout:
        figure, why = one_thread(scene)
        return figure, f"{why} One load can take only neighbours along a row, from an aligned address."
    access = min(scene.accesses.values(), key=lambda access: access.lane_bytes)
    why = access.warnings[0] if access.warnings else "A vector's elements must be neighbours, and aligned."
    return pictures.memory(scene), why


def padding(scene: Scene) -> Hint:
    return pictures.memory(scene), "On the right is the memory itself. Hatched cells hold nothing."


def overlaps(scene: Scene) -> Hint:
    return pictures.memory(scene), storage(scene.memory).warnings[0]


def kernel_lines(scene: Scene) -> Hint:
    return pictures.blank(scene), "Go back along the way that these elements took, one line at a time."


def kernel_phase(scene: Scene) -> Hint:
    """The titles are left out, since they would be the answer."""
    figure = pictures.PICTURES["access"].build(scene)
    now = replace(figure.panels["banks"], title="One phase")
    return replace(figure, body=now, ties=()), "One phase is in solid colour. A column is a bank."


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
