"""A plan of tensor memory, with lifetimes, from the tcgen05 instructions that a block ran."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ...core.dtypes import find_dtype
from ...core.errors import LayoutError
from ...hardware.tmem.geometry import ARCH, CAPACITY, LANES
from ...tracing.trace import TensorMemoryUse, Trace
from ..tmem.plan import Buffer, Plan
from ..tmem.planner import PlanReport
from .lines import Lines

_MOST_STEPS = 64
_NAMES = {"accumulator": "D", "a": "A", "sfa": "SFA", "sfb": "SFB", "raw": "raw"}


@dataclass(eq=False)
class _Region:
    first: TensorMemoryUse
    column: int
    end: int
    live: list[tuple[int, int]] = field(default_factory=list)
    was_read: bool = True

    def overlaps(self, use: TensorMemoryUse) -> bool:
        return self.column < use.column + use.columns and use.column < self.end


def _region(regions: list[_Region], use: TensorMemoryUse, site_before: object) -> _Region:
    """An accumulator is as one MMA has it. Anything else grows by what the same line uses next to it."""
    end = use.column + use.columns
    for region in regions:
        same = (region.first.role, region.first.dtype, region.first.lane) == (use.role, use.dtype, use.lane)
        if use.role == "accumulator":
            if same and (region.column, region.end) == (use.column, end):
                return region
        elif same and (region.overlaps(use) or (region is site_before and region.end == use.column)):
            region.column, region.end = min(region.column, use.column), max(region.end, end)
            return region
    regions.append(_Region(use, use.column, end))
    return regions[-1]


def _owners(uses: Sequence[TensorMemoryUse]) -> list[_Region]:
    """A store belongs to the MMA operand that next reads it, and a load to what was last written there."""
    regions: list[_Region] = []
    owners: dict[int, _Region] = {}
    last: dict[str, _Region] = {}
    for number, use in enumerate(uses):
        if use.role != "raw":
            owners[number] = last[use.role] = _region(regions, use, last.get(use.role))
    ahead: dict[int, _Region | None] = {}
    for number, use in reversed(list(enumerate(uses))):
        if use.role != "raw":
            reader = None if use.role == "accumulator" and use.fresh else owners[number]
            ahead |= dict.fromkeys(range(use.column, use.column + use.columns), reader)
        elif use.writes and (reader := ahead.get(use.column)):
            owners[number] = reader
    behind: dict[int, _Region] = {}
    for number, use in enumerate(uses):
        if number not in owners:
            known = None if use.writes else behind.get(use.column)
            owners[number] = last["raw"] = known or _region(regions, use, last.get("raw"))
        if use.writes:
            behind |= dict.fromkeys(range(use.column, use.column + use.columns), owners[number])
    return [owners[number] for number in range(len(uses))]


def _buffer(region: _Region, name: str) -> Buffer:
    use, columns = region.first, region.end - region.column
    raw = Buffer(name, "raw", (LANES, columns), "f32", column=region.column, live=tuple(region.live))
    if use.role == "raw":
        return raw
    shape = use.shape if use.role == "accumulator" else (use.shape[0], use.shape[1] * columns // use.columns)
    typed = replace(raw, role=use.role, shape=shape, dtype=find_dtype(use.dtype).name, lane=use.lane)
    try:
        return typed if typed.placement.columns == columns else raw
    except LayoutError:
        return raw


def traced_plan(trace: Trace, lines: Lines) -> tuple[PlanReport | None, list[str]]:
    """The plan and notes on it. A step is a run of one line's instructions on one buffer."""
    uses = [use for use in trace.tensor_memory if use.role in _NAMES]
    if not uses:
        return None, []
    steps: list[str] = []
    before: object = None
    owners = _owners(uses)
    for number, (use, region) in enumerate(zip(uses, owners, strict=True)):
        # An MMA's operands are logged before its accumulator, and belong to the same step.
        target = next(
            owners[at]
            for at in range(number, len(uses))
            if uses[at].role in ("raw", "accumulator") or at + 1 == len(uses)
        )
        now = lines.of(use.site), use.site.instruction.split(".")[1], target
        if now != before and len(steps) < _MOST_STEPS:
            steps.append(f"{now[1]} on {lines.name(use.site, use.site)}")
        before, step = now, len(steps) - 1
        is_new = (
            use.writes and use.fresh and (use.role == "accumulator" or region.first.role != "accumulator")
        )
        if not region.live or (is_new and region.was_read and region.live[-1][1] < step):
            region.live.append((step, step))
        region.live[-1], region.was_read = (region.live[-1][0], step), not use.writes
    regions = sorted(set(owners), key=lambda region: (region.column, region.live[0]))
    names = {}
    for region in regions:
        kin = [other for other in regions if other.first.role == region.first.role]
        names[region] = _NAMES[region.first.role] + (str(kin.index(region)) if kin[1:] else "")
    # The kernel's own order is what was traced, so an overlap is no clash.
    buffers = tuple(
        replace(
            _buffer(region, names[region]),
            shares=tuple(names[other] for other in regions[:place] if other.end > region.column),
        )
        for place, region in enumerate(regions)
    )
    allocated = max(
        (use.column + use.columns for use in trace.tensor_memory if use.role == "alloc"), default=0
    )
    arch = trace.arch.name if trace.arch.name in CAPACITY else ARCH
    plan = Plan(buffers, trace.name[:80], tuple(steps), arch=arch, min_allocation=allocated)
    notes = ["Tensor memory's steps are in the order in which the block was traced; warps may overlap them."]
    if len(steps) == _MOST_STEPS:
        notes.append(f"Step {_MOST_STEPS - 1} stands for all the rest of the kernel.")
    return PlanReport(plan), notes
