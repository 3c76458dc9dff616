"""A plan with every buffer placed: what it takes, and what is wrong with it."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.displayed import Displayed
from ...core.evidence import Level
from ...core.wording import all_of, plural
from ...hardware.tmem.geometry import (
    ALIGNMENT,
    ARCH,
    CAPACITY,
    CELL_BITS,
    LANES,
    NOT_RUN,
    SHARED_COLUMNS,
    allocation,
)
from .packing import BUDGET, Item, pack
from .plan import Buffer, Plan


class Placed(NamedTuple):
    buffer: Buffer
    column: int
    end: int  # One past its last column.

    @property
    def span(self) -> str:
        return f"{self.column}–{self.end - 1}"


class Overlap(NamedTuple):
    """Cells that two buffers have in common."""

    first: Placed
    second: Placed
    column: int
    end: int
    step: int | None  # The first at which both are live. None: they take turns.

    @property
    def is_clash(self) -> bool:
        return self.step is not None and not self.first.buffer.shares_with(self.second.buffer)


def listed(names: Sequence[str], most: int = 8) -> str:
    """Such as 'S, P and O', or 'S, P and 9 more'."""
    return all_of(names if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1} more"])


class Occupancy(Displayed):
    """Columns are counted in one CTA, from the start of its allocation."""

    evidence = f"{Level.DOCUMENTED} (allocation), with placements that match CuTe's; {NOT_RUN}"

    def __init__(self, plan: Plan, budget: int = BUDGET) -> None:
        self.plan = plan
        buffers = plan.buffers
        # The steps at which something becomes live. Whatever is live together is so at one of them.
        self._moments = sorted({first for buffer in buffers for first, _ in buffer.intervals})
        self._live = np.zeros((len(buffers), len(self._moments)), np.float32)
        for row, buffer in zip(self._live, buffers, strict=True):
            for first, last in buffer.intervals:
                row[bisect_left(self._moments, first) : bisect_right(self._moments, last)] = 1
        placements = [buffer.placement for buffer in buffers]
        lanes = np.array([placement.occupied[:, 0] for placement in placements], np.float32)
        same_time, same_lanes = (np.einsum("ix,jx->ij", rows, rows) > 0 for rows in (self._live, lanes))
        items = []
        for index, (buffer, placement) in enumerate(zip(buffers, placements, strict=True)):
            others = np.flatnonzero(same_time[index] & same_lanes[index]).tolist()
            rivals = frozenset(other for other in others if not buffer.shares_with(buffers[other]))
            items.append(Item(placement.columns, buffer.column, rivals - {index}))
        starts, self.columns, self.at_least = pack(items, budget)
        self.placed = tuple(
            Placed(buffer, start, start + item.width)
            for buffer, start, item in zip(buffers, starts, items, strict=True)
        )

    def __repr__(self) -> str:
        return f"<TMEM plan: {self.finding}>"

    @property
    def arch(self) -> str:
        return self.plan.arch

    @property
    def capacity(self) -> int:
        """The columns that the target has."""
        return CAPACITY[self.arch]

    @property
    def excess(self) -> int:
        """The columns that it needs beyond the target's."""
        return max(0, self.columns - self.capacity)

    @property
    def fits(self) -> bool:
        """Whether it works as placed: there are enough columns, and no live buffers overlap by accident."""
        return not self.excess and not self.clashes

    @property
    def allocated(self) -> int:
        return self._allocation(self.columns)

    def _allocation(self, columns: int) -> int:
        return allocation(max(columns, self.plan.min_allocation), self.arch)

    @property
    def ctas_per_sm(self) -> int:
        """How many can hold their allocation at once. Registers and shared memory may allow fewer."""
        return 0 if self.excess else max(1, SHARED_COLUMNS // self.allocated)

    def cells_of(self, placed: Placed, column: int, end: int) -> NDArray[np.bool_]:
        """[lane, column]: a buffer's cells, in some columns that lie within it."""
        return placed.buffer.placement.occupied[:, column - placed.column : end - placed.column]

    @cached_property
    def _bits(self) -> NDArray[np.int8]:
        """[lane, column]: the most bits of each cell that any buffer uses."""
        bits = np.zeros((LANES, self.columns), np.int8)
        for buffer, column, end in self.placed:
            placement = buffer.placement
            used = placement.occupied * np.int8(placement.bits * placement.per_cell)
            np.maximum(bits[:, column:end], used, out=bits[:, column:end])
        return bits

    @property
    def cells(self) -> int:
        """The number of cells that hold something at some step."""
        return int(np.count_nonzero(self._bits))

    @property
    def usage(self) -> str:
        """The cells that are used, of those that are allocated."""
        return f"{self.cells:,} of {self.allocated * LANES:,}"

    @property
    def filled(self) -> float:
        """The share of the allocation's bits that hold something at some step."""
        return int(self._bits.sum()) / (self.allocated * LANES * CELL_BITS)

    @cached_property
    def busiest(self) -> tuple[int, list[Placed]]:
        """The step at which the live buffers are widest together, and those buffers."""
        widths = np.array([placed.end - placed.column for placed in self.placed], np.float32)
        moment = int(np.einsum("i,is->s", widths, self._live).argmax())
        return self._moments[moment], [self.placed[index] for index in np.flatnonzero(self._live[:, moment])]

    @cached_property
    def overlaps(self) -> tuple[Overlap, ...]:
        found = []
        for (i, first), (j, second) in combinations(enumerate(self.placed), 2):
            column, end = max(first.column, second.column), min(first.end, second.end)
            if column < end and any(
                (self.cells_of(first, at, at + 1) & self.cells_of(second, at, at + 1)).any()
                for at in (column, end - 1)
            ):
                together = np.flatnonzero(self._live[i] * self._live[j])
                step = self._moments[together[0]] if together.size else None
                found.append(Overlap(first, second, column, end, step))
        return tuple(found)

    @property
    def clashes(self) -> list[Overlap]:
        return [overlap for overlap in self.overlaps if overlap.is_clash]

    @property
    def finding(self) -> str:
        target = "" if self.arch == ARCH else f" on {self.arch}"
        if self.excess and self.at_least <= self.capacity:
            return f"No fit was found{target}: the search stopped early, at {self.columns:,} columns."
        if self.excess:
            return f"Does not fit{target}: {self.columns:,} columns, {self.excess:,} more than there are."
        ctas = plural(self.ctas_per_sm, "CTA")
        size = f"{plural(self.columns, 'column')}, {self.allocated} allocated, at most {ctas} per SM."
        if clashes := self.clashes:
            return f"Live buffers overlap in {plural(len(clashes), 'place')}. {size}"
        return f"Fits{target}: {size}"

    def _at(self, step: int, *buffers: Buffer) -> str:
        return f"at {self.plan.step_name(step)}" if any(buffer.live for buffer in buffers) else "all the time"

    @cached_property
    def problems(self) -> list[str]:
        """Why the kernel would fail to load, or would compute wrong numbers."""
        found = []
        if self.excess:
            step, live = self.busiest
            needs = "The plan needs" if self.at_least == self.columns else "The best placement found needs"
            names = listed([f"{placed.buffer.name} ({placed.end - placed.column})" for placed in live])
            found.append(
                f"{needs} {self.columns} columns, {self.excess} more than the {self.capacity} "
                f"there are. Live {self._at(step, *(placed.buffer for placed in live))}: {names}."
            )
        for first, second, column, end, at in self.clashes:
            found.append(
                f"{first.buffer.name} and {second.buffer.name} overlap in columns {column}–{end - 1}, and "
                f"both are live {self._at(at or 0, first.buffer, second.buffer)}."
            )
        return found

    @cached_property
    def warnings(self) -> list[str]:
        return list(self._warnings())

    def _warnings(self) -> Iterator[str]:
        if self.at_least < self.columns:
            yield (
                f"The search for a placement stopped at its limit. The best takes from {self.at_least} to "
                f"{self.columns} columns; give some buffers a column to narrow the search."
            )
        if len({buffer.cta_group for buffer in self.plan.buffers if buffer.role != "raw"}) > 1:
            yield "The buffers mix cta_group 1 and 2, but all tcgen05 instructions of a kernel must agree."
        if odd := [placed.buffer.name for placed in self.placed if placed.column % ALIGNMENT]:
            yield f"Not at a multiple of {ALIGNMENT} columns, where Triton puts every buffer: {listed(odd)}."
        for first, second, column, end, step in self.overlaps:
            if step is not None and first.buffer.shares_with(second.buffer):
                yield (
                    f"{first.buffer.name} and {second.buffer.name} share columns {column}–{end - 1} "
                    "on purpose while both are live. The kernel must order their uses of them."
                )
        if self.excess:
            return
        half = self.allocated // 2
        if self.allocated > SHARED_COLUMNS:
            yield f"Past {SHARED_COLUMNS} columns, the kernel must allocate with tcgen05.alloc.exclusive."
        elif self._allocation(half) == half and self.columns - half <= self.allocated // 8:
            yield (
                f"With {plural(self.columns - half, 'column')} less, the allocation would halve to {half}, "
                f"and {2 * self.ctas_per_sm} CTAs could hold one on an SM."
            )
