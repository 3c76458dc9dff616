"""The structure that a layout's digits give: the block as warps, a warp as lanes, and a lane as values.

A level is the smallest pattern that its digits repeat over the tile. Its cells are slots: those of one slot
in focus, with the level's digits replaced. static/js/structure.js draws the same levels under the pointer.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from math import prod
from typing import NamedTuple

import numpy as np

from ...layouts.core.digits import split_at
from ...layouts.core.errors import LayoutError
from ...layouts.core.layout import Layout
from ...layouts.core.wording import capitalised, coordinate, plural, shape_text
from .colours import paint, warp_labels, warp_name
from .figure import Axis, Figure, Grid, Label, Mosaic, Numbers, beside
from .ownership import (
    PLAIN,
    Look,
    caption,
    element_label,
    holder_readout,
    layout_view,
    legend,
    slot_classes,
    tile,
)
from .projection import project

_WARP, _LANE, _VALUE = range(3)
_NAMES = ("block", "warp", "lane")  # What the digits of each role divide.
_MOST_CELLS = 1024  # Beyond this, a level leaves out the faster roles' digits that lie among its own.
_LONGEST_ROW = 16  # Of a level whose cells lie in one line.
_COPIES_NAMED = 2
_MOST_LABELS = 4096


class SlotDigit(NamedTuple):
    """A digit of a slot's number, thread * values + value."""

    size: int
    weight: int
    role: int
    axis: int | None
    step: int


Digits = tuple[SlotDigit, ...]


class Level(NamedTuple):
    name: str
    rows: Digits  # The slowest first, as are the columns.
    columns: Digits
    wrapped: bool  # Its cells lie in one line, which is drawn in several rows.
    within: Digits  # These move within a cell.
    grain: tuple[int, ...]  # The elements that a cell covers along each axis.
    copies: Digits  # These give the other warps, lanes or values that hold the same elements.
    unit: int  # A slot's number over this, modulo the number of labels, is its label's number.
    labels: tuple[str, ...]
    repeats: int  # How often its warp, lane or block has the pattern.
    about: str  # What a cell is, and the repeats, in words.


def _slot_digits(layout: Layout) -> list[SlotDigit] | None:
    threads = split_at(layout.thread_digits, layout.lanes) if layout.has_digits else None
    if threads is None or not layout.threads * layout.values:
        return None
    found, weight = [], 1
    for role, digits in reversed(list(enumerate((*threads, layout.value_digits)))):
        for size, axis, step, _ in reversed(digits):
            if size > 1:
                found.append(SlotDigit(size, weight, role, axis if step else None, step))
            weight *= size
    return found


def _by_axis(layout: Layout, digits: Sequence[SlotDigit]) -> list[list[SlotDigit]] | None:
    """Each axis's digits, the fastest first; None unless they count through it with no gap or overlap."""
    axes = []
    for axis, (reach, length) in enumerate(zip(layout.group_shape, layout.shape, strict=True)):
        axes.append(sorted((digit for digit in digits if digit.axis == axis), key=lambda digit: digit.step))
        for digit in axes[-1]:
            if digit.step != reach:
                return None
            reach *= digit.size
        if reach != length:
            return None
    return axes


def _count(digits: Sequence[SlotDigit]) -> int:
    return prod(digit.size for digit in digits)


def _wrapped(digits: Sequence[SlotDigit]) -> tuple[Digits, Digits]:
    """One axis's digits, the slowest first, as rows and columns."""
    rows, columns = list(digits), list[SlotDigit]()
    while rows and (room := _LONGEST_ROW // _count(columns)) > 1:
        digit = rows.pop()
        size = max(part for part in range(1, room + 1) if digit.size % part == 0)
        columns.insert(0, digit._replace(size=size))
        if size < digit.size:
            rest = digit._replace(size=digit.size // size, weight=digit.weight * size, step=digit.step * size)
            rows.append(rest)
            break
    return tuple(rows), tuple(columns)


def _offsets(digits: Sequence[SlotDigit]) -> Numbers:
    """What each combination of the digits adds to a slot's number, in order."""
    found = np.zeros(1, np.int32)
    for digit in digits:
        found = np.add.outer(found, np.arange(digit.size, dtype=np.int32) * digit.weight).ravel()
    return found


def _without(slot: int, digits: Sequence[SlotDigit]) -> int:
    return slot - sum(slot // digit.weight % digit.size * digit.weight for digit in digits)


def _labels(layout: Layout, role: int, unit: int, copies: Digits) -> tuple[str, ...]:
    """Each warp's, lane's or value's label, which names those that hold the same elements too."""
    if role == _WARP:
        own = warp_labels(layout)
    else:
        letter, count = ("L", layout.lanes) if role == _LANE else ("v", layout.values)
        own = tuple(f"{letter}{number}" for number in range(count))
    if not copies:
        return own
    if _count(copies) > _COPIES_NAMED:
        return tuple(f"{label}+{_count(copies) - 1}" for label in own)
    firsts = (_without(number * unit, copies) // unit for number in range(len(own)))
    return tuple(f"{own[first]},{own[first + copies[0].weight // unit].lstrip('WLv')}" for first in firsts)


def _level(
    layout: Layout,
    role: int,
    digits: Sequence[SlotDigit],
    axes: Sequence[list[SlotDigit]],
    order: Sequence[int],
) -> Level:
    inner = [list(takewhile(lambda digit: digit.role > role, along)) for along in axes]
    drawn = []
    for along in axes:
        own = [place for place, digit in enumerate(along) if digit.role == role]
        drawn.append([digit for digit in along[own[0] : own[-1] + 1] if digit.role >= role] if own else [])
    if prod(map(_count, drawn)) > _MOST_CELLS:
        drawn = [[digit for digit in along if digit.role == role] for along in drawn]
    *down, across = (tuple(reversed(drawn[axis])) for axis in order)
    wrapped = not any(down) and _count(across) > _LONGEST_ROW
    rows, columns = _wrapped(across) if wrapped else (sum(down, ()), across)
    within = tuple(digit for along in inner for digit in along)
    grain = tuple(_count(along) * size for along, size in zip(inner, layout.group_shape, strict=True))
    reached = _count([digit for digit in digits if digit.role >= role and digit.axis is not None])
    repeats = reached // _count(rows + columns + within)
    about = f"a cell is {shape_text(grain, '×')} elements" if prod(grain) > 1 else "a cell is one element"
    if repeats > 1:
        about += f"; 1 of {repeats:,} repeats"
    copies = tuple(digit for digit in digits if digit.role == role and digit.axis is None)
    unit = (layout.lanes * layout.values, layout.values, 1)[role]
    labels = _labels(layout, role, unit, copies)
    return Level(_NAMES[role], rows, columns, wrapped, within, grain, copies, unit, labels, repeats, about)


def levels(layout: Layout, order: Sequence[int]) -> tuple[Level, ...]:
    """There are none for a table, or for digits that leave holes or overlap. `order` is a projection's."""
    digits = _slot_digits(layout)
    if digits is None or max(layout.warps, layout.lanes, layout.values) > _MOST_LABELS:
        return ()
    axes, roles = _by_axis(layout, digits), sorted({digit.role for digit in digits})
    return () if axes is None else tuple(_level(layout, role, digits, axes, order) for role in roles)


def _ticks(starts: Numbers, grain: Sequence[int], sign: str = "") -> tuple[str, ...]:
    """`starts` is [cell, axis]."""

    def span(start: int, length: int) -> str:
        return f"{start}–{start + length - 1}" if length > 1 else str(start)

    return tuple(sign + ",".join(map(span, start, grain)) for start in starts.tolist())


def _title(layout: Layout, level: Level, slot: int) -> str:
    warp, lane = divmod(slot // layout.values, layout.lanes)
    whose = capitalised(warp_name(layout, warp))
    return {
        "block": f"The block, as {plural(layout.warps, 'warp')}",
        "warp": f"{whose}, as {plural(min(layout.lanes, layout.threads), 'lane')}",
        "lane": f"Lane {lane}, as {plural(layout.values, 'value')}",
    }[level.name]


def level_grid(layout: Layout, look: Look, level: Level, focus: int) -> Grid:
    view, drawn = project(layout, look.axes), level.rows + level.columns
    slots = _without(focus, drawn + level.within) + _offsets(level.rows)[:, None] + _offsets(level.columns)
    thread, value = np.divmod(slots, layout.values)
    starts, (*down, across) = layout.coords[thread, value], view.order
    if not level.wrapped:
        rows = _ticks(starts[:, 0, down], [level.grain[axis] for axis in down])
        columns = _ticks(starts[0][:, [across]], [level.grain[across]])
    else:
        rows, columns = (
            tuple(coordinate(at) if down else str(at[0]) for at in starts[:, 0].tolist()),
            _ticks((starts[0] - starts[0, 0])[:, [across]], [level.grain[across]], "+"),
        )
    shown = look.shows(thread, value, layout.lanes)
    classes, palette = slot_classes(paint(layout, look.colour), thread, value, shown)
    ((row, column),) = np.argwhere(slots == _without(focus, level.within)).tolist()
    return Grid(
        Axis(
            ", ".join(layout.dims if level.wrapped else (layout.dims[axis] for axis in down)),
            (len(rows),),
            names=rows,
        ),
        Axis(layout.dims[across], (len(columns),), names=columns),
        classes,
        palette,
        labels=(Label.of_words(slots // level.unit % len(level.labels), level.labels),),
        copies=np.full((), _count(level.copies), np.int32),
        selected=((row, column),),
        name=level.name,
        title=_title(layout, level, focus),
        readout=(element_label(list(np.moveaxis(starts, -1, 0))), *holder_readout(layout, thread, value)),
    )


def structure(layout: Layout, look: Look = PLAIN) -> Figure:
    """The levels around the selected element, or else around the first slot that is shown."""
    look.check(layout)
    found = levels(layout, project(layout, look.axes).order)
    if not found:
        raise LayoutError(
            "this layout's digits do not count through its tile evenly, so it has no structure to draw; "
            "use the view 'tile'"
        )
    thread = (look.warp or 0) * layout.lanes if look.thread is None else look.thread
    focus = int(next(iter(look.holders(layout)), thread * layout.values + (look.value or 0)))
    finding, *rest = caption(layout, look)
    what = "warps, lanes and values"
    return Figure(
        f"{layout.name}: {what}" if layout.name else what.capitalize(),
        beside(*(level_grid(layout, look, level, focus) for level in found)),
        legend(layout, look),
        (finding, *(f"In the {level.name}, {level.about}." for level in found), *rest),
        table=layout,
    )


def beside_tile(layout: Layout, look: Look = PLAIN) -> Figure:
    """The tile, with a warp and a lane beside it, as Explore shows them."""
    whole, held = structure(layout, look), tile(layout, look)
    grid = replace(held.panels["tile"], title="Tile")
    rows = [(grid, level) for level in whole.grids if level.name != "block"]
    return replace(
        whole, body=Mosaic(rows, widths=(1, 1)) if rows else grid, caption=held.caption, ties=held.ties
    )


VIEWS = (layout_view("structure", structure),)
