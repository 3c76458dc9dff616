"""The pictures of one line of a checked kernel, and of one element's way through it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from math import gcd
from typing import NamedTuple

import numpy as np

from ....layouts.analysis.banks import INACTIVE, Traffic
from ....layouts.analysis.check.report import Mismatch, Operand, Part, Stop, Window
from ....layouts.core.memory import Longs
from ....layouts.core.wording import capitalised, coordinate, numbered, plural, sentence
from ....layouts.hardware.shared_ops import WORD_BYTES
from ....layouts.notations.ck.encoding import Encoding
from .. import ownership
from ..banks import HUES_KEY, SIGN_KEYS, step_of, traffic_figure
from ..banks.grids import Cells, Step, Tile, banks_grid, tile_grid, vector_length
from ..colours import BAD, EMPTY, HUES, mix
from ..figure import Axis, Figure, Grid, Key, Label, Mosaic, beside, same
from ..tmem.plan import plan_figure
from ..wiring import wiring
from .accesses import counted_on, replayed
from .focus import Focus
from .grids import (
    VECTOR_BITS,
    banks_of,
    close_up,
    in_block,
    in_tensor,
    layout_grid,
    memory_grid,
    selecting,
)
from .stages import Stage

_MOST_STOPS = 12
_SHADES = 8


class Picture(NamedTuple):
    figure: Figure
    windows: Mapping[str, Window] = {}  # For each grid whose key "element" counts through a tile.


def _title(focus: Focus) -> str:
    action = f": {focus.stage.action}" if focus.stage and focus.stage.where else ""
    return f"{focus.kernel.name}, {focus.place()}{action}" if focus.place() else focus.kernel.name


def _cost(stage: Stage | None) -> list[str]:
    return [sentence(stage.access.cost)] if stage and stage.access else []


def _evidence(stage: Stage | None) -> list[str]:
    words = stage.where.evidence if stage and stage.where else ""
    return [f"Evidence: {words.rstrip('.')}."] if words else []


def _picture(focus: Focus, grids: Sequence[Grid], legend: Sequence[Key], caption: Sequence[str]) -> Picture:
    """Of grids that all show the tile of the access in focus."""
    window, names = focus.part.window if focus.part else None, [grid.name for grid in grids]
    figure = Figure(
        _title(focus),
        beside(*(in_tensor(grid, window) for grid in grids)),
        tuple(legend),
        (*caption, *_evidence(focus.stage)),
        same("element", *names),
    )
    return Picture(figure, dict.fromkeys(names, window) if window else {})


def _fix_line(focus: Focus) -> list[str]:
    """A fix that is a whole function is too long for a caption."""
    if (fix := focus.fix) is None:
        return []
    code = "" if "\n" in fix.code else f"{fix.code}. "
    return [f"The fix: {code}{fix}."]


def _one_phase(traffic: Traffic, instruction: int, phase: int | None = None) -> Step:
    """Without the lanes of the other phases, so that only the lines of banks that matter are drawn."""
    step = step_of(traffic, instruction, phase)
    is_active = np.isin(np.arange(len(step.addresses)), step.phase.lanes)
    return Step(Traffic(traffic.rule, np.where(is_active, step.addresses, INACTIVE)[None]), 0, step.phase)


def banks(focus: Focus) -> Picture:
    """The worst phase of the worst instruction, beside its tile or beside the same phase after the fix."""
    part, fix = focus.part, focus.fix
    assert part is not None and part.worst is not None
    found = replayed(part)
    if found is None:
        figure = traffic_figure(part.worst)
        caption = *_cost(focus.stage), *figure.caption[1:]
        return Picture(replace(figure, title=_title(focus), caption=caption))
    now, after = found.conflicts, counted_on(part, fix.memory) if fix else None
    first = _one_phase(now.traffic, found.instruction)
    sides = [("banks", "Now" if after else "Banks", now, first)]
    if after and np.array_equal(after.plan.runs, now.plan.runs):
        phase = min(first.phase.number, len(after.traffic.groups(found.instruction)) - 1)
        sides.append(
            ("banks-after", "With the fix", after, _one_phase(after.traffic, found.instruction, phase))
        )
    length = gcd(*(vector_length(one.memory, one.plan.runs.shape[-1]) for _, _, one, _ in sides))
    at, grids = focus.in_tile(part.window), []
    for name, side, access, step in sides:
        tile = Tile(access.memory, length)
        cells = Cells(length * access.memory.bits, step.traffic.rule.banks, step)
        lanes = numbered("lane", step.phase.lanes, typeset=True)
        title = f"{side}: {plural(step.phase.cost, 'wavefront')} for {lanes}"
        if not sides[1:]:
            grids.append(selecting(tile_grid(tile, cells, False, "tile", "Tile"), tile, at))
        grids.append(selecting(banks_grid(tile, cells, False, name, title), tile, at))
    cell = Key((), f"cell: {plural(length, 'element')}; L: the lane that takes it")
    said = *_cost(focus.stage), f"In its worst instruction, {first.phase}.", *_fix_line(focus)
    return _picture(focus, grids, (*SIGN_KEYS, cell), said)


def tile(focus: Focus) -> Picture:
    assert focus.part is not None and focus.tile is not None and focus.tile.memory is not None
    memories = {"tile": focus.tile.memory} | ({"tile-after": focus.fix.memory} if focus.fix else {})
    titles = ("Now", "With the fix") if focus.fix else (str(focus.tile),)
    most = gcd(
        VECTOR_BITS // focus.tile.memory.bits, *(vector_length(one, None) for one in memories.values())
    )
    at = focus.in_tile(focus.part.window)
    grids = [
        replace(memory_grid(memory, banks_of(focus.kernel), at, name, title, most), scrolls=True)
        for (name, memory), title in zip(memories.items(), titles, strict=True)
    ]
    cell = Key((), f"cell: {plural(most, 'element')}; b: its first bank")
    return _picture(focus, grids, (HUES_KEY, cell), (f"{focus.tile}.", *_fix_line(focus)))


def _legend(views: Sequence[Part | Operand]) -> tuple[Key, ...]:
    layouts = [layout for view in views if (layout := in_block(view))]
    widest = max(layouts, key=lambda layout: layout.threads, default=None)
    return (*ownership.legend(widest), ownership.LABELS_KEY) if widest else ()


def layout(focus: Focus) -> Picture:
    """Who holds each element of an access's tile, or of each operand of an MMA."""
    assert focus.stage is not None
    views, grids = [view for view in focus.stage.views if view.layout], []
    windows: dict[str, Window] = {}
    for view in views:
        name = view.role if isinstance(view, Operand) else "tile"
        is_renamed = isinstance(view, Operand) and view.role != view.window.tensor
        title = f"{name} = {view.window}" if is_renamed else str(view.window or "")
        grids.append(layout_grid(view, focus.in_tile(view.window), name, title))
        windows |= {name: view.window} if view.window else {}
    figure = Figure(
        _title(focus),
        beside(*grids),
        _legend(views),
        (*_cost(focus.stage), *_evidence(focus.stage)),
        same("thread", *(grid.name for grid in grids), strong=False),
        None if views[1:] else views[0].layout,
    )
    return Picture(figure, windows)


def encoding(focus: Focus) -> Picture:
    assert focus.stage is not None
    view = next(one for one in focus.stage.views if one.layout and isinstance(one.layout.origin, Encoding))
    assert view.layout is not None
    look = ownership.Look(at=focus.in_tile(view.window))
    return Picture(replace(wiring(view.layout, look), title=_title(focus)))


def _side(mismatch: Mismatch, coords: Longs, sizes: Sequence[int], name: str) -> Grid:
    """An element's hue follows its column and its shade its row, so a misplaced one breaks the pattern."""
    planes, present = list(np.moveaxis(coords, -1, 0)), coords[..., 0] >= 0
    palette = [mix(hue, "#ffffff", 0.8 - 0.08 * shade) for hue in HUES for shade in range(_SHADES)]
    classes = planes[-1] // 8 % len(HUES) * _SHADES + planes[-2 if planes[1:] else -1] % _SHADES
    (down, across), (rows, columns) = mismatch.dims, present.shape
    wrong = mismatch.wrong & (name == "actual")
    return Grid(
        Axis(down, (rows,)),
        Axis(across, (columns,)),
        np.where(present, classes, len(palette)),
        (*palette, EMPTY),
        labels=(Label.of_coords(planes),),
        name=name,
        title=capitalised(name),
        readout=(
            Label.of_coords(list(np.moveaxis(mismatch.expected, -1, 0)), "expected ({})"),
            Label.of_coords(list(np.moveaxis(mismatch.actual, -1, 0)), "actual ({})"),
        ),
        keys={
            "place": np.arange(present.size).reshape(present.shape),
            "element": np.where(present, np.ravel_multi_index(tuple(planes), tuple(sizes), "clip"), -1),
        },
        marked=wrong,
    )


def problem(focus: Focus) -> Picture:
    assert focus.problem is not None and focus.problem.mismatch is not None
    mismatch = focus.problem.mismatch
    sizes = (np.maximum(mismatch.expected, mismatch.actual).max(axis=(0, 1)).clip(0, 2**15) + 1).tolist()
    sides = {"expected": mismatch.expected, "actual": mismatch.actual}
    figure = Figure(
        f"{focus.kernel.name}, {focus.place()}: {focus.problem.kind}",
        beside(*(_side(mismatch, coords, sizes, name) for name, coords in sides.items())),
        (
            Key((BAD,), "another element", "marked"),
            Key((), f"{mismatch.title}; a label is an element of {mismatch.tensor}"),
        ),
        (focus.problem.text,),
        same("place", *sides) + same("element", *sides, strong=False),
    )
    window = Window(mismatch.tensor, tuple(tuple(range(size)) for size in sizes))
    return Picture(figure, dict.fromkeys(sides, window) if max(sizes) <= 2**15 else {})


def tensor_memory(focus: Focus) -> Picture:
    assert focus.kernel.tmem is not None
    return Picture(plan_figure(focus.kernel.tmem))


def stop_words(focus: Focus, stop: Stop) -> str:
    """Such as 'thread 37, value 2; offset 197, bank 2'."""
    found = []
    if stop.owners:
        more = f" and {len(stop.owners) - 1} more" if stop.owners[1:] else ""
        found.append(f"thread {stop.owners[0].thread}, value {stop.owners[0].value}{more}")
    memory = stop.view.memory if isinstance(stop.view, Part) else None
    if memory and stop.offset is not None:
        bank = (memory.base_bytes + stop.offset * memory.bits // 8) // WORD_BYTES % banks_of(focus.kernel)
        found.append(f"offset {stop.offset}, bank {bank}")
    return "; ".join(found) or f"at {coordinate(stop.at)} of the tile"


def element(focus: Focus) -> Picture:
    """A close-up of the followed element at each stage."""
    grids: list[Grid] = []
    windows, caption = {}, []
    for stage, stop in focus.stops[:_MOST_STOPS]:
        place = focus.stages.called(stage, "Line")
        caption.append(f"{place}, {stage.action}: {stop_words(focus, stop)}.")
        name, title = f"stage{len(grids) + 1}", f"{place}: {stage.action}"
        view, at = close_up(stop.view, stop.at)  # type: ignore[type-var]
        assert view.window is not None
        if view.layout:
            grids.append(layout_grid(view, at, name, title))
        elif isinstance(view, Part) and view.tile and view.memory:
            grid = memory_grid(view.memory, banks_of(focus.kernel), at, name, title, 1)
            grids.append(in_tensor(grid, view.window, True))
        else:
            continue
        windows[name] = view.window
    across = 2 if len(grids) < 5 else 3
    rows = [grids[at : at + across] for at in range(0, len(grids), across)]
    figure = Figure(
        f"{focus.kernel.name}: the way of {focus.element}",
        Mosaic(
            [[*row, *[None] * (len(rows[0]) - len(row))] for row in rows], least_heights=(72,) * len(rows)
        ),
        _legend([stop.view for _, stop in focus.stops]),
        (*caption, f"Evidence: {focus.kernel.evidence}"),
        tuple(tie for tie in same("element", *windows) if windows[tie.source] == windows[tie.target]),
    )
    return Picture(figure, windows)


PICTURES: dict[str, Callable[[Focus], Picture]] = {
    "problem": problem,
    "banks": banks,
    "layout": layout,
    "tile": tile,
    "wiring": encoding,
    "tmem": tensor_memory,
    "element": element,
}
