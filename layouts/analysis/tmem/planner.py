"""A plan's report, with the changes that make it fit. Each is tried, so only those that work are offered."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from ...core.errors import LayoutError
from ...core.wording import capitalised
from ...hardware.tmem.geometry import tmem_target
from ...syntax.source import Text
from .occupancy import Occupancy, listed
from .plan import Buffer, Plan
from .plan_text import read_plan
from .presets import neighbours, origin_of

_MOST_FIXES = 6
_TRIALS = 4000  # All trials together may place this many buffers.
_TRIAL_BUDGET = 5000  # Each trial's search may look at this many buffers.
_STAGE = re.compile(r"(.*?\D)(\d{1,3})")


class Fix(NamedTuple):
    change: str
    columns: int
    plan: Plan


class _Change(NamedTuple):
    text: str
    buffers: Sequence[Buffer]


def _names(buffers: Sequence[Buffer]) -> str:
    return listed([buffer.name for buffer in buffers])


def _loosened(occupancy: Occupancy) -> list[Buffer]:
    """The buffers without columns. A partial overlap depends on its columns, so it is no longer allowed."""
    nested = set()
    for first, second, column, end, _ in occupancy.overlaps:
        if (column, end) in (first[1:], second[1:]):
            nested |= {(first.buffer.name, second.buffer.name), (second.buffer.name, first.buffer.name)}
    by_hand = {buffer.name for buffer in occupancy.plan.buffers if buffer.column is not None}

    def kept(buffer: Buffer) -> tuple[str, ...]:
        return tuple(n for n in buffer.shares if (buffer.name, n) in nested or not by_hand & {buffer.name, n})

    return [replace(buffer, column=None, shares=kept(buffer)) for buffer in occupancy.plan.buffers]


def _without(buffers: Sequence[Buffer], chosen: Sequence[Buffer]) -> list[Buffer]:
    return [buffer for buffer in buffers if buffer not in chosen]


def _families(buffers: Sequence[Buffer]) -> list[list[Buffer]]:
    """Stages of one buffer, such as O0 and O1, go together. The widest family comes first."""
    families: dict[object, list[Buffer]] = {}
    for buffer in buffers:
        stage = _STAGE.fullmatch(buffer.name)
        stem = stage[1] if stage else buffer.name
        families.setdefault((stem, buffer.role, buffer.shape), []).append(buffer)
    return sorted(families.values(), key=lambda family: -len(family) * family[0].placement.columns)


def _upper_lanes(buffers: Sequence[Buffer]) -> Iterator[_Change]:
    """The A and D of an MMA must start at one lane, and a plan does not say which go together."""
    lower = [buffer for buffer in buffers if buffer.placement.letter == "F" and not buffer.interleaved]
    if len(lower) > 1 and not any(buffer.lane or buffer.role == "a" for buffer in lower):
        moved = sorted(lower, key=lambda buffer: -buffer.placement.columns)[1::2]
        edited = [replace(buffer, lane=16) if buffer in moved else buffer for buffer in buffers]
        yield _Change(f"start {_names(moved)} at lane 16, in the half that M = 64 leaves free", edited)


def _fewer_stages(buffers: Sequence[Buffer]) -> Iterator[_Change]:
    staged = [family for family in _families(buffers) if len(family) > 1]
    for count in reversed(range(1, max(map(len, staged), default=0))):
        dropped = [buffer for buffer in buffers if any(buffer in family[count:] for family in staged)]
        yield _Change(f"use fewer stages: drop {_names(dropped)}", _without(buffers, dropped))


def _operands_in_shared(buffers: Sequence[Buffer]) -> Iterator[_Change]:
    if operands := [buffer for buffer in buffers if buffer.role == "a"]:
        yield _Change(f"read {_names(operands)} from shared memory", _without(buffers, operands))


def _narrower(buffers: Sequence[Buffer], chosen: Sequence[Buffer]) -> Iterator[_Change]:
    """Each narrower width for some buffers, the widest first."""
    rows, width = chosen[0].shape
    step = max(16, 1 << width.bit_length() >> 5)
    for narrow in range((width - 1) // step * step, 0, -step):
        edited = [replace(b, shape=(rows, narrow), mma_shape=None) if b in chosen else b for b in buffers]
        yield _Change(f"narrow {_names(chosen)} from {rows}x{width} to {rows}x{narrow}", edited)


def _halved(buffers: Sequence[Buffer]) -> Iterator[_Change]:
    wide = [buffer for buffer in buffers if buffer.role in ("accumulator", "a", "raw")]
    for parts, word in ((2, "half"), (4, "a quarter"), (8, "an eighth")):
        edited = [
            replace(b, shape=(b.shape[0], max(1, b.shape[1] // parts)), mma_shape=None) if b in wide else b
            for b in buffers
        ]
        yield _Change(f"make every tile {word} as wide", edited)


def _paired(buffers: Sequence[Buffer]) -> Iterator[_Change]:
    if all(buffer.placement.letter == "D" and buffer.shape[0] == 128 and not buffer.ws for buffer in buffers):
        text = "use cta_group 2 with M = 128: each CTA keeps 64 rows of an accumulator, in half the columns"
        yield _Change(text, [replace(buffer, cta_group=2) for buffer in buffers])


def _series(buffers: Sequence[Buffer], of_preset: bool) -> Iterator[Iterator[_Change]]:
    """Kinds of change. Of each kind, the first that fits is offered."""
    yield _upper_lanes(buffers)
    if not of_preset:  # What fewer stages save there is for the kernel's own arithmetic to say.
        yield _fewer_stages(buffers)
    yield _operands_in_shared(buffers)
    yield _paired(buffers)
    for family in _families(buffers)[:3]:
        if family[0].role not in ("sfa", "sfb", "metadata"):
            yield _narrower(buffers, family)
    yield _halved(buffers)


class _Trials:
    def __init__(self) -> None:
        self.left = _TRIALS

    def fix(self, text: str, plan: Plan) -> Fix | None:
        self.left -= len(plan.buffers) + len(plan.buffers) ** 2 // 16
        if self.left < 0 or not plan.buffers:
            return None
        try:
            found = Occupancy(plan, _TRIAL_BUDGET)
        except LayoutError:  # The change gave a shape that no MMA has.
            return None
        return Fix(capitalised(text), found.columns, plan) if found.fits else None


def _fixes(occupancy: Occupancy) -> Iterator[Fix | None]:
    plan, trials, loose = occupancy.plan, _Trials(), _loosened(occupancy)
    enough: list[set[str]] = []  # Parameters that are known to be enough by themselves.
    for change, other in neighbours(plan):
        text = "set " + listed([f"{name} = {value}" for name, value in change.items()])
        if not any(names <= set(change) for names in enough) and (fix := trials.fix(text, other)):
            enough.append(set(change))
            yield fix
    by_hand = any(buffer.column is not None for buffer in plan.buffers)
    of_preset = origin_of(plan) is not None
    lead = "rewrite the kernel: " if of_preset else ""  # No parameter of it gives the columns below.
    if by_hand and (
        moved := trials.fix(f"{lead}let the planner place the buffers", plan.with_buffers(loose))
    ):
        yield moved
        return
    for series in _series(loose, of_preset):
        tried = (trials.fix(lead + text, plan.with_buffers(buffers)) for text, buffers in series)
        yield next(filter(None, tried), None)


class PlanReport(Occupancy):
    """What a plan takes (`columns`, `allocated`, `fits`), its `problems`, and the `fixes` that would help."""

    @cached_property
    def fixes(self) -> list[Fix]:
        """A preset's own parameters come first; then changes to the buffers, which are placed anew."""
        return [] if self.fits else list(islice(filter(None, _fixes(self)), _MOST_FIXES))

    def pinned(self) -> Plan:
        """The plan, with the column of every buffer written in."""
        return self.plan.with_buffers(
            [replace(placed.buffer, column=placed.column) for placed in self.placed]
        )

    def facts(self) -> dict[str, Any]:
        """Ready for JSON."""
        names = ("columns", "allocated", "fits", "ctas_per_sm", "cells", "problems", "warnings", "evidence")
        return {name: getattr(self, name) for name in ("arch", "capacity", *names)} | {
            "buffers": [
                buffer.table() | {"column": column, "columns": end - column, "live": buffer.live}
                for buffer, column, end in self.placed
            ],
            "overlaps": [
                {
                    "buffers": [overlap.first.buffer.name, overlap.second.buffer.name],
                    "column": overlap.column,
                    "columns": overlap.end - overlap.column,
                    "step": overlap.step,
                    "clash": overlap.is_clash,
                }
                for overlap in self.overlaps
            ],
            "fixes": [
                {"change": fix.change, "columns": fix.columns, "plan": fix.plan.to_toml()}
                for fix in self.fixes
            ],
        }


def tmem_plan(toml_text: Text, *, arch: str | None = None) -> PlanReport:
    """Place the buffers of a plan in tensor memory. `arch` replaces the plan's own target.

    The report has `columns` (the highest used, plus 1), `allocated`, `problems` (an overflow, and overlaps
    of live buffers), `fits` (there are none), `warnings`, `placed` and `fixes`.
    """
    plan = read_plan(toml_text)
    return PlanReport(plan if arch is None else replace(plan, arch=tmem_target(arch)))
