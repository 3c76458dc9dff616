"""The pictures of one line of a checked kernel, and of one element's way through it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from math import gcd
from typing import NamedTuple

import numpy as np

from ....layouts.analysis.check.report import CheckedKernel, Mismatch, Operand, Part, Stop, Window
from ....layouts.core.memory import Longs, Memory
from ....layouts.core.wording import capitalised, coordinate, plural, sentence
from ....layouts.hardware.shared_ops import WORD_BYTES
from ....layouts.notations.ck.encoding import Encoding
from .. import ownership
from ..banks import HUES_KEY, PHASE_KEYS, SIGN_KEYS, step_of, traffic_figure
from ..banks.grids import Cells, Tile, banks_grid, tile_grid, vector_length
from ..colours import BAD, EMPTY, HUES, mix
from ..figure import Axis, Figure, Grid, Key, Label, Mosaic, beside, same
from ..tmem.plan import plan_figure
from ..wiring import wiring
from .accesses import counted_on, in_block, replayed
from .focus import Focus
from .stages import Stage, short_name

_MOST_STOPS = 12
_STOPS_IN_A_ROW = 4
_SHADES = 8


class Picture(NamedTuple):
    figure: Figure
    windows: Mapping[str, Window] = {}  # For each grid whose key "element" counts through a tile.


def _title(focus: Focus) -> str:
    action = f": {focus.stage.action}" if focus.stage and focus.stage.where else ""
    return f"{focus.kernel.name}, {focus.place}{action}" if focus.place else focus.kernel.name


def _cost(stage: Stage | None) -> list[str]:
    return [sentence(stage.access.cost)] if stage and stage.access else []


def _evidence(stage: Stage | None) -> list[str]:
    words = stage.where.evidence if stage and stage.where else ""
    return [f"Evidence: {words.rstrip('.')}."] if words else []


def _in_tensor(grid: Grid, window: Window) -> Grid:
    """A tile that is not at its tensor's corner also says which of the tensor's elements a cell is."""
    if all(own[-1] == len(own) - 1 for own in window.axes):
        return grid
    element = grid.keys["element"]
    places = dict(zip(window.kept, np.unravel_index(np.maximum(element, 0), window.shape), strict=True))
    coords = [
        np.where(element < 0, -1, np.array(own)[places.get(axis, 0)]) for axis, own in enumerate(window.axes)
    ]
    name = Label.where(element >= 0, f"of {window.tensor}")
    return replace(grid, readout=(_coordinates(coords, "({})"), name, *grid.readout))


def _coordinates(coords: Sequence[Longs], around: str) -> Label:
    return Label(around.format(",".join(["{}"] * len(coords))), tuple(coords))


def _followed(focus: Focus, window: Window) -> tuple[int, ...] | None:
    state = focus.state
    return window.in_tile(state.at) if state.at is not None and state.tensor == window.tensor else None


def layout_grid(view: Part | Operand, at: Sequence[int] | None, name: str, title: str) -> Grid:
    layout = in_block(view)
    assert layout is not None
    grid = ownership.tile_grid(layout, ownership.Look(at=at), name, title)
    return _in_tensor(grid, view.window) if view.window else grid


def _selecting(grid: Grid, tile: Tile, at: Sequence[int] | None) -> Grid:
    """With the cell selected whose vector has this element."""
    if at is None:
        return grid
    offsets, element = tile.memory.offsets, grid.keys["element"]
    after = offsets[tuple(at)] - offsets.ravel()[element]
    cells = np.argwhere((element >= 0) & (after >= 0) & (after < tile.length))
    return replace(grid, selected=tuple((row, column) for row, column in cells[:1].tolist()))


def banks_of(kernel: CheckedKernel) -> int:
    worst = (part.worst for access in kernel.accesses for part in access.parts)
    return next((traffic.rule.banks for traffic in worst if traffic), 32)


def memory_grid(
    memory: Memory, banks: int, at: Sequence[int] | None, name: str, title: str, most: int = 0
) -> Grid:
    """Each vector in the hue of its banks. A vector has at most `most` elements."""
    tile = Tile(memory, vector_length(memory, most))
    return _selecting(
        tile_grid(tile, Cells(tile.length * memory.bits, banks, None), True, name, title), tile, at
    )


def _picture(focus: Focus, grids: Sequence[Grid], legend: Sequence[Key], caption: Sequence[str]) -> Picture:
    """Of grids that all show the tile of the access in focus."""
    window, names = focus.part and focus.part.window, [grid.name for grid in grids]
    figure = Figure(
        _title(focus),
        beside(*(_in_tensor(grid, window) if window else grid for grid in grids)),
        tuple(legend),
        (*caption, *_evidence(focus.stage)),
        same("element", *names),
    )
    return Picture(figure, dict.fromkeys(names, window) if window else {})


def _fix_line(focus: Focus) -> list[str]:
    return [f"The fix: {focus.fix.code}. {sentence(focus.fix)}"] if focus.fix else []


def banks(focus: Focus) -> Picture:
    """The worst phase of the worst instruction, beside its tile or beside the same phase after the fix."""
    part, fix = focus.part, focus.fix
    assert part is not None and part.worst is not None
    found = replayed(part)
    if found is None:
        figure = traffic_figure(part.worst)
        return Picture(
            replace(figure, title=_title(focus), caption=(*_cost(focus.stage), *figure.caption[1:]))
        )
    now, after = found.conflicts, counted_on(part, fix.memory) if fix else None
    first = step_of(now.traffic, found.instruction)
    sides = [(now, first)]
    if after and after.traffic.addresses.shape == now.traffic.addresses.shape:
        last = len(after.traffic.groups(first.instruction)) - 1
        sides.append((after, step_of(after.traffic, first.instruction, min(first.phase.number, last))))
    length = gcd(*(vector_length(one.memory, one.plan.runs.shape[-1]) for one, _ in sides))
    at, grids = part.window and _followed(focus, part.window), []
    for (access, step), name in zip(sides, ("banks", "banks-after"), strict=False):
        tile, cells = (
            Tile(access.memory, length),
            Cells(length * access.memory.bits, step.traffic.rule.banks, step),
        )
        side = "With the fix" if grids else "Now" if sides[1:] else "Banks"
        title = f"{side}: {plural(step.phase.cost, 'wavefront')}"
        if not sides[1:]:
            grids.append(_selecting(tile_grid(tile, cells, False, "tile", "Tile"), tile, at))
        grids.append(_selecting(banks_grid(tile, cells, False, name, title), tile, at))
    cell = Key((), f"cell: {plural(length, 'element')}; L: its lane")
    caption = *_cost(focus.stage), f"In its worst instruction, {first.phase}.", *_fix_line(focus)
    return _picture(focus, grids, (*PHASE_KEYS, *SIGN_KEYS, cell), caption)


def tile(focus: Focus) -> Picture:
    assert focus.part is not None and focus.tile is not None and focus.tile.memory is not None
    memories = {"tile": focus.tile.memory} | ({"tile-after": focus.fix.memory} if focus.fix else {})
    titles = ("Now", "With the fix") if focus.fix else (str(focus.tile),)
    most = gcd(128 // focus.tile.memory.bits, *(vector_length(one, None) for one in memories.values()))
    at = focus.part.window and _followed(focus, focus.part.window)
    grids = [
        memory_grid(memory, banks_of(focus.kernel), at, name, title, most)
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
    views, grids, windows = [view for view in focus.stage.views if view.layout], [], {}
    for view in views:
        name = view.role if isinstance(view, Operand) else "tile"
        title = f"{name}: {view.window}" if isinstance(view, Operand) else str(view.window or "")
        grids.append(layout_grid(view, view.window and _followed(focus, view.window), name, title))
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
    look = ownership.Look(at=view.window and _followed(focus, view.window))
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
        labels=(_coordinates(planes, "{}"),),
        name=name,
        title=capitalised(name),
        readout=(
            _coordinates(list(np.moveaxis(mismatch.expected, -1, 0)), "expected ({})"),
            _coordinates(list(np.moveaxis(mismatch.actual, -1, 0)), "actual ({})"),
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
        f"{focus.kernel.name}, {focus.place}: {focus.problem.kind}",
        beside(*(_side(mismatch, coords, sizes, name) for name, coords in sides.items())),
        (
            Key((BAD,), "wrong", "marked"),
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
    """Every stage that has the followed element, with it marked."""
    grids, windows, caption = [], {}, []
    for stage, stop in focus.stops[:_MOST_STOPS]:
        place, name = focus.stages.place(stop.where.file, stop.where.line), f"stage{len(grids) + 1}"
        title, view = f"{capitalised(place)}: {short_name(stop.where.instruction)}", stop.view
        caption.append(f"{capitalised(place)}, {stage.action}: {stop_words(focus, stop)}.")
        assert view.window is not None
        if view.layout:
            grids.append(layout_grid(view, stop.at, name, title))
        elif isinstance(view, Part) and view.memory and view.memory.dtype:
            most = 128 // view.memory.bits
            grids.append(
                _in_tensor(
                    memory_grid(view.memory, banks_of(focus.kernel), stop.at, name, title, most), view.window
                )
            )
        windows |= {name: view.window} if grids and grids[-1].name == name else {}
    rows = [grids[at : at + _STOPS_IN_A_ROW] for at in range(0, len(grids), _STOPS_IN_A_ROW)]
    figure = Figure(
        f"{focus.kernel.name}: the way of {focus.element}",
        Mosaic([[*row, *[None] * (len(rows[0]) - len(row))] for row in rows]),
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
