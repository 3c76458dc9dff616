"""Pictures of a memory, and of what an access does to its banks, before and after a fix."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import gcd
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from ....layouts.analysis.banks import Traffic
from ....layouts.analysis.conflicts import Conflicts
from ....layouts.analysis.solver.search import Fix, Fixes
from ....layouts.core.errors import LayoutError
from ....layouts.core.memory import Memory, axis_names
from ....layouts.core.storage import storage
from ....layouts.core.wording import plural, quoted, shape_text
from ....layouts.hardware.arch import find_arch
from ..colours import BAD, HUES, ramp
from ..figure import (
    Axis,
    Figure,
    Grid,
    Key,
    Label,
    LazyRows,
    Mosaic,
    Panel,
    Row,
    Table,
    Tie,
    beside,
    same,
    warning_lines,
)
from ..marks import Plot
from ..views import View, instance_of
from .grids import PALETTE, Cells, Step, Tile, banks_grid, load_plot, tile_grid, vector_length
from .state import best_of, fix_state, joint_state, memory_state, traffic_state

_FEW_LINES = 8  # Up to this many lines of banks are drawn above their histogram, and more beside it.
HUES_KEY = Key(PALETTE[2 * len(HUES) : -1], "hue: 4 banks")
PHASE_KEYS = (Key(PALETTE[2 * len(HUES) :][:1], "this phase"), Key(PALETTE[len(HUES) :][:1], "other phases"))
SIGN_KEYS = (
    Key((BAD,), "collides", "marked"),
    Key((), "holds no element", "holes"),
    Key((), "holds several elements", "copies"),
)


def _number(value: Any, count: int, noun: str) -> int:
    if not isinstance(value, Integral) or not 0 <= int(value) < count:
        raise LayoutError(f"there is no {noun} {quoted(value)}; use 0 to {count - 1}")
    return int(value)


def step_of(traffic: Traffic, instruction: int | None = None, phase: int | None = None) -> Step:
    """By default the worst instruction, and its worst phase."""
    count = len(traffic.addresses)
    chosen = traffic.worst[0] if instruction is None else _number(instruction, count, "instruction")
    phases = traffic.phases(chosen)
    number = traffic.worst_phase(chosen) if phase is None else _number(phase, len(phases), "phase")
    return Step(traffic, chosen, phases[number])


class _Side(NamedTuple):
    """The panels of one memory: the one in use, or the fix."""

    tile: Grid
    banks: Grid
    load: Plot


def _side(access: Conflicts, step: Step, length: int, whole: bool, side: str, top: int) -> _Side:
    tile, suffix = Tile(access.memory, length), "-after" if side == "After" else ""
    cells = Cells(length * access.memory.bits, access.traffic.rule.banks, step)
    titles = (f"{side}: tile", f"{side}: banks") if side else ("Tile", "Banks")
    return _Side(
        tile_grid(tile, cells, whole, f"tile{suffix}", titles[0]),
        banks_grid(tile, cells, whole, f"banks{suffix}", titles[1]),
        load_plot(cells, f"load{suffix}", side, top),
    )


def _arranged(sides: Sequence[_Side]) -> Mosaic:
    """Sides go one above the other if their grids are wide, and else side by side over their histograms."""
    rows, columns = zip(sides[0].tile.classes.shape, sides[0].banks.classes.shape, strict=True)
    if sum(columns) * len(sides) > 5 * max(rows):
        stack = [side._replace(load=replace(side.load, width=300, height=150)) for side in sides]
        return Mosaic(stack, (1, 1.15, 0.95))
    widths = max(columns[0], 6) + 2, max(columns[1], 6) + 3
    above = [grid for side in sides for grid in (side.tile, side.banks)]
    loads = [replace(side.load, width=440, height=110) for side in sides]
    below = [load for load in loads for _ in range(2)]  # Each spans its two grids.
    least = (10.5 * min(max(rows), 16), 36)  # Room for the lanes' labels.
    return Mosaic([above, below], widths * len(sides), (2.6, 1), least)


def _ties(rows: Sequence[Sequence[Panel]]) -> tuple[Tie, ...]:
    grids = [
        panel.name for row in rows for panel in row if isinstance(panel, Grid) and "element" in panel.keys
    ]
    by_bank = (tie for row in rows for tie in same("bank", *(panel.name for panel in row), strong=False))
    return (*by_bank, *same("element", *grids))


def _table(sides: Sequence[tuple[str, Traffic]]) -> Table:
    def rows() -> list[Row]:
        return [
            (name, instruction, phase, int(traffic.costs[instruction, phase]))
            for name, traffic in sides
            for instruction, phase in np.argwhere(traffic.costs).tolist()
        ]

    return Table(("memory", "instruction", "phase", "wavefronts"), LazyRows(rows))


def conflicts_figure(
    access: Conflicts,
    *,
    instruction: int | None = None,
    phase: int | None = None,
    whole: bool = False,
    after: Conflicts | None = None,
) -> Figure:
    """One phase in the tile, the banks and a histogram. `after` is the same access on another memory."""
    if not isinstance(after, Conflicts | None) or (after and after.memory.shape != access.memory.shape):
        raise LayoutError("`after` is the result of conflicts() for another memory of the same shape")
    first = step_of(access.traffic, instruction, phase)
    sides = [(access, first)]
    if after:  # The same step, as nearly as the instructions on the other memory allow.
        number = first.instruction * len(after.traffic.addresses) // len(first.traffic.addresses)
        last = len(after.traffic.groups(number)) - 1
        sides.append((after, step_of(after.traffic, number, min(first.phase.number, last))))
    length = gcd(*(vector_length(one.memory, one.plan.runs.shape[-1]) for one, _ in sides))
    if len({storage(one.memory).axis for one, _ in sides}) > 1:
        length = 1  # The two sides must have the same cells, to be linked.
    headings, top = ("Before", "After") if after else ("",), max(step.phase.cost for _, step in sides)
    rows = [
        _side(*side, length, bool(whole), heading, top) for side, heading in zip(sides, headings, strict=True)
    ]
    names = [one.memory.name or "this memory" for one, _ in sides]
    rule, memory = access.traffic.rule, access.memory
    cell = Key((), f"cell: {plural(length, 'element')}; L: its lane")
    drawn = rows[0].tile.classes.size * length
    size = memory.offsets.size
    part = [Key((), f"{drawn:,} of {size:,} elements drawn")] if drawn < size else []
    return Figure(
        f"{rule.name} on {', then '.join(names)} ({shape_text(memory.shape)} {memory.dtype})",
        _arranged(rows),
        (HUES_KEY, *PHASE_KEYS, *SIGN_KEYS, cell, *part),
        (
            *(
                f"On {name}, {one}. "
                f"Instruction {step.instruction} ({one.describe(step.instruction)}), {step.phase}."
                for name, (one, step) in zip(names, sides, strict=True)
            ),
            *filter(None, [access.copied_from, access.axes if memory.dims else ""]),
            *warning_lines(access.cover.layout.warnings),
            f"Evidence for {rule.arch.name}: {rule.evidence}.",
        ),
        _ties(rows),
        _table([(name, one.traffic) for name, (one, _) in zip(names, sides, strict=True)]),
    )


def fix_figure(
    fix: Fix | Fixes,
    *,
    access: int = -1,
    instruction: int | None = None,
    phase: int | None = None,
    whole: bool = False,
) -> Figure:
    """One of a fix's accesses, by default the last. Of several fixes, the best is drawn."""
    fix = best_of(fix)
    chosen = fix.accesses[-1 if access == -1 else _number(access, len(fix.accesses), "access")]
    return conflicts_figure(chosen, instruction=instruction, phase=phase, whole=whole)


def traffic_figure(traffic: Traffic, *, instruction: int | None = None, phase: int | None = None) -> Figure:
    """Bare addresses, which have no tile."""
    step, rule = step_of(traffic, instruction, phase), traffic.rule
    cells = Cells(8 * gcd(rule.lane_bytes, 16), rule.banks, step)
    banks, load = (
        banks_grid(None, cells, False, "banks", "Banks"),
        load_plot(cells, "load", "", step.phase.cost),
    )
    row: list[Panel] = [banks, load]
    lines = len(banks.classes)
    return Figure(
        f"{rule.name} on {rule.arch.name}",
        beside(*row) if lines > _FEW_LINES else Mosaic([[banks], [load]], heights=(lines + 1.2, 4)),
        (HUES_KEY, *PHASE_KEYS, *SIGN_KEYS),
        (f"{traffic}.", f"In {step.phase}.", f"Evidence: {rule.evidence}."),
        _ties([row]),
        _table([("", traffic)]),
    )


def memory_figure(memory: Memory) -> Figure:
    """Where each element is stored. With no element type there are no banks, only offsets."""
    size = f"{shape_text(memory.shape)} {memory.dtype or ''}".strip()
    title = f"{memory.name} ({size})".strip()
    names = axis_names(len(memory.shape))
    listing = np.column_stack([*np.indices(memory.shape).reshape(len(names), -1), memory.offsets.ravel()])
    facts = storage(memory)
    caption = (
        f"It reserves {plural(facts.reserved, 'element')}, and leaves {facts.wasted:,} unused.",
        *warning_lines(memory.warnings),
        *filter(None, [memory.evidence and f"Evidence: {memory.evidence}."]),
    )
    table = Table((*names, "offset"), LazyRows(listing.tolist))
    if memory.dtype is None or memory.offsets.min() < 0:
        return Figure(
            title, _offsets_grid(memory), (Key(ramp(5), "offset, low to high"),), caption, (), table
        )
    tile = Tile(memory, vector_length(memory, None))
    banks = 64 if memory.arch and find_arch(memory.arch).family in ("cdna4", "gfx1250") else 32
    cells = Cells(tile.length * memory.bits, banks, None)
    row = [tile_grid(tile, cells, True, "tile", "Tile"), banks_grid(tile, cells, True, "banks", "Banks")]
    cell = Key((), f"a cell is {plural(tile.length, 'element')}; b is its first bank, of {banks}")
    return Figure(title, beside(*row), (HUES_KEY, *SIGN_KEYS, cell), caption, _ties([row]), table)


def _offsets_grid(memory: Memory) -> Grid:
    offsets = np.atleast_2d(memory.offsets)
    offsets = offsets.reshape(len(offsets), -1, order="F")  # As CuTe prints a layout of more modes.
    low, shades = int(offsets.min()), 64
    return Grid(
        Axis("row", offsets.shape[:1]),
        Axis("column", offsets.shape[1:]),
        (offsets - low) * shades // (int(offsets.max()) - low + 1),
        ramp(shades),
        labels=(Label.of_signed("{}", offsets),),
        name="tile",
        title="Offsets, in elements",
    )


VIEWS = (
    View("banks", instance_of(Conflicts), conflicts_figure, joint_state),
    View("banks", instance_of(Fix, Fixes), fix_figure, fix_state),
    View("banks", instance_of(Traffic), traffic_figure, traffic_state),
    View("memory", instance_of(Memory), memory_figure, memory_state),
)
