"""What cp.async costs on Hopper, from each lane's global and shared address.

Both rules were fitted to the Source page of Nsight Compute, which works its counts out from the addresses.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from ..core.access import GlobalMatrix
from ..core.memory import Longs, Memory
from ..core.wording import either, numbered, plural
from ..hardware.bank_rules import BankRule, Groups
from ..hardware.shared_ops import COPY_BYTES, Op, Uncounted, parse_op
from .banks import INACTIVE, Phase, Traffic, distinct
from .vectors import InstructionPlan, TiledLayout, Unfit, plan

LINE_BYTES = 128
SECTOR_BYTES = 32
_HALF = 16  # Of a sector: what one lane of cp.async.cg copies.

Pairs = NDArray[np.bool_]  # [..., lane, lane]


def _equal(values: Longs, others: Longs | None = None) -> Pairs:
    pairs: Pairs = values[..., :, None] == (values if others is None else others)[..., None, :]
    return pairs


def _both_active(sources: Longs) -> Pairs:
    return (sources >= 0)[..., :, None] & (sources >= 0)[..., None, :]


def _leaders(together: Pairs) -> NDArray[np.bool_]:
    """The first lane of each class. An inactive lane is together with none."""
    first: NDArray[np.bool_] = together.argmax(axis=-1) == np.arange(together.shape[-1])
    return first & together.any(axis=-1)


def _rivals(sources: Longs, targets: Longs) -> Pairs:
    """For ca, within a phase: the lanes that start in one bank, of the L1 cache or of shared memory."""
    return (_equal(sources % LINE_BYTES) | _equal(targets % LINE_BYTES)) & _both_active(sources)


def _one_wavefront(sources: Longs, targets: Longs) -> Pairs:
    """For cg: the lanes that are written together.

    A wavefront takes sectors from one global line to one shared line. It moves the same halves of each,
    and exchanges halves, and odd with even sectors, in all of them or in none.
    """
    partners = _equal(sources, sources ^ _HALF) & _equal(targets, targets ^ _HALF)
    halves = np.where(partners.any(axis=-1), 1, sources & _HALF)
    move = (sources ^ targets) & (SECTOR_BYTES | _HALF)
    return (
        _equal(sources // LINE_BYTES)
        & _equal(targets // LINE_BYTES * LINE_BYTES + move)
        & _equal(halves)
        & _both_active(sources)
    )


def copy_costs(rule: BankRule, sources: Longs, targets: Longs) -> Longs:
    """The wavefronts of each row of byte addresses: a phase of ca, or a whole instruction of cg."""
    if rule.bypasses_l1:
        costs: Longs = _leaders(_one_wavefront(sources, targets)).sum(axis=-1)
    else:
        costs = _rivals(sources, targets).sum(axis=-1).max(axis=-1)
    return costs


@dataclass(frozen=True, eq=False)
class AsyncCopy(Traffic, ABC):
    """`sources` has the global byte address that each of `addresses` is copied from."""

    sources: Longs
    why_floor: ClassVar[str]

    @cached_property
    def sectors(self) -> int:
        """Those asked of global memory, by all instructions."""
        return int(distinct(self.sources // SECTOR_BYTES)[1].sum())

    @cached_property
    def ideal_sectors(self) -> int:
        needed = distinct(self.sources)[1].sum(axis=-1) * self.rule.lane_bytes
        return int((-(-needed // SECTOR_BYTES)).sum())

    @property
    @abstractmethod
    def floor(self) -> int:
        """The wavefronts that the global addresses take, wherever the shared ones are."""

    def phases(self, instruction: int = 0) -> list[Phase]:
        return [self._explained(phase, instruction) for phase in super().phases(instruction)]

    @abstractmethod
    def _explained(self, phase: Phase, instruction: int) -> Phase: ...

    def __str__(self) -> str:
        least = f", where {self.ideal_sectors:,} would do" if self.sectors > self.ideal_sectors else ""
        return f"{super().__str__()}; {plural(self.sectors, 'global sector')}{least}"


class CachedCopy(AsyncCopy):
    """cp.async.ca reads the L1 cache and writes shared memory, so lanes can meet in the banks of either."""

    why_floor = "has lanes that meet in the banks of the L1 cache"

    @cached_property
    def costs(self) -> Longs:
        groups = np.array(self.rule.phases)
        return copy_costs(self.rule, self.sources[:, groups], self.addresses[:, groups])

    @property
    def floor(self) -> int:
        sources = self.sources[:, np.array(self.rule.phases)]
        return int(copy_costs(self.rule, sources, sources).sum())

    def _explained(self, phase: Phase, instruction: int) -> Phase:
        cost = int(self.costs[instruction, phase.number])
        if cost <= 1:
            return phase
        lanes = np.array(phase.lanes)
        sources, targets = self.sources[instruction, lanes], self.addresses[instruction, lanes]
        worst = int(_rivals(sources, targets).sum(axis=-1).argmax())
        meetings = []
        for where, addresses in (("shared memory", targets), ("the L1 cache", sources)):
            others = lanes[_equal(addresses % LINE_BYTES)[worst] & (lanes != lanes[worst])].tolist()
            if others:
                meetings.append(f"{numbered('lane', others)} in a bank of {where}")
        return phase._replace(cost=cost, cause=f"lane {lanes[worst]} meets {', and '.join(meetings)}")


class BypassingCopy(AsyncCopy):
    """cp.async.cg has no fixed phases. The addresses decide them, and each takes one wavefront."""

    why_floor = "takes a wavefront for each 128-byte line of global memory that an instruction touches"

    @cached_property
    def _together(self) -> Pairs:
        return _one_wavefront(self.sources, self.addresses)

    @cached_property
    def costs(self) -> Longs:
        counts = _leaders(self._together).sum(axis=-1, keepdims=True)
        costs: Longs = (np.arange(self.rule.wave) < counts).astype(np.int64)
        return costs

    @cached_property
    def _ideals(self) -> Longs:
        ideals: Longs = -(-distinct(self.sources)[1].sum(axis=-1) * _HALF // LINE_BYTES)
        return ideals

    @property
    def _ratios(self) -> NDArray[np.float64]:
        ratios: NDArray[np.float64] = self.costs.sum(axis=1) / np.maximum(self._ideals, 1)
        return ratios

    @property
    def ideal(self) -> int:
        """A wavefront for each 128 bytes of an instruction."""
        return int(self._ideals.sum())

    @property
    def ways(self) -> int:
        """How many times its ideal the worst instruction takes, rounded up."""
        return int(np.ceil(self._ratios.max()))

    @property
    def worst(self) -> tuple[int, int]:
        """The worst instruction, and its phase with the fewest lanes."""
        instruction = int(self._ratios.argmax())
        return instruction, self.worst_phase(instruction)

    def worst_phase(self, instruction: int) -> int:
        return int(np.argmin([len(lanes) for lanes in self.groups(instruction)]))

    @cached_property
    def sectors(self) -> int:
        """A sector is fetched once for each 32 bytes of shared memory that it goes to."""
        same = _equal(self.sources // SECTOR_BYTES) & _equal(self.addresses // SECTOR_BYTES)
        return int(_leaders(same & _both_active(self.sources)).sum())

    @property
    def floor(self) -> int:
        return int(distinct(self.sources // LINE_BYTES)[1].sum())

    def groups(self, instruction: int) -> Groups:
        together = self._together[instruction]
        return tuple(tuple(np.flatnonzero(row).tolist()) for row in together[_leaders(together)]) or ((),)

    def _explained(self, phase: Phase, instruction: int) -> Phase:
        if not phase.lanes or all(phase.load):
            return phase
        source, target = (int(side[instruction, phase.lanes[0]]) for side in (self.sources, self.addresses))
        lines = f"from global line {source // LINE_BYTES} to shared line {target // LINE_BYTES}"
        return phase._replace(cause=f"it moves only {4 * sum(phase.load)} of {LINE_BYTES} bytes, {lines}")


def async_copy(rule: BankRule, addresses: Longs, sources: Longs) -> AsyncCopy:
    sources = np.where(addresses < 0, INACTIVE, sources)
    if not rule.bypasses_l1:
        return CachedCopy(rule, addresses, sources)
    if ((_equal(sources) != _equal(addresses)) & _both_active(sources)).any():
        why = "its rule is not known where one instruction copies a vector to two places, or two to one"
        raise Uncounted(rule.name, rule.lane_bytes, why)
    return BypassingCopy(rule, addresses, sources)


def with_pitch(matrix: GlobalMatrix, cover: TiledLayout, bits: int) -> GlobalMatrix:
    """With no pitch, the matrix is contiguous the way that the layout runs, and its rows start on lines."""
    if matrix.pitch is not None:
        return matrix
    matrix = matrix._replace(col_major=matrix.col_major or _runs_down_columns(cover))
    per_line = 8 * LINE_BYTES // bits
    return matrix._replace(pitch=-(-cover.shape[matrix.fastest] // per_line) * per_line)


def _runs_down_columns(cover: TiledLayout) -> bool:
    """Whether the first warp's elements have more neighbours down columns than along rows."""
    held = cover.elements[0, 0]
    for part in (held[0], held):  # A thread's own values decide, if they have neighbours.
        own = np.unique(part[part >= 0])
        at = np.unravel_index(own, cover.shape)
        down = np.isin(own + int(np.prod(cover.shape[1:])), own).sum()
        along = (np.isin(own + 1, own) & (at[-1] + 1 < cover.shape[-1])).sum()
        if down != along:
            return bool(down > along)
    return False


def plan_copy(
    cover: TiledLayout, memory: Memory, op: Op, matrix: GlobalMatrix
) -> tuple[InstructionPlan, Memory]:
    """The widest copies that both sides allow, and the tile in the global matrix, which has a pitch."""
    source = matrix.tile(cover.shape, memory.dtype)
    planned = plan(cover, memory, op)
    widest = planned.op.lane_bytes or 0
    widths = [op.lane_bytes] if op.lane_bytes else [w for w in COPY_BYTES[op.kind][::-1] if w <= widest]
    widths = [width for width in widths if 8 * width >= memory.bits]
    if not widths:
        raise Unfit(
            f"{op} copies {either(COPY_BYTES[op.kind])} bytes a lane, and the widest vector here has {widest}"
        )
    for width in widths:
        narrowed = planned if width == widest else plan(cover, memory, op._replace(lane_bytes=width))
        runs = source.offsets.ravel()[narrowed.runs[narrowed.runs[..., 0] >= 0]]
        length = runs.shape[-1]
        if (runs == runs[:, :1] // length * length + np.arange(length)).all():
            return narrowed._replace(op=parse_op(op, width)), source
    raise Unfit(
        f"{op} cannot copy {plural(widths[-1], 'byte')} a lane here: the vectors of shared memory are not "
        f"contiguous and aligned in {matrix}"
    )
