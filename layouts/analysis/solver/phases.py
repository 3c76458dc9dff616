"""Price many memories at once, on the few phases of an access that really differ.

Moving all of a phase's addresses alike leaves its cost alone: by an XOR under a swizzle, and by a sum
under a padding. So a tile's thousands of phases fall into a handful of kinds. For cp.async.cg a sum
must be of whole 128-byte lines, and a whole instruction stands for a phase.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...core.memory import Longs, Swizzle
from ...hardware.bank_rules import BankRule
from ...hardware.shared_ops import WORD_BYTES
from ..async_copy import LINE_BYTES, AsyncCopy, copy_costs
from ..banks import INACTIVE, by_phases, phase_costs
from ..conflicts import Conflicts

_MOST_KINDS = 1024  # A layout with more is ranked on its commonest. The answers are still counted in full.
_BATCH = 2**18


class Phases(NamedTuple):
    """Phases of one size. `offsets` is [phase, lane] in elements, and each phase occurs `weights` times."""

    offsets: Longs
    weights: Longs
    rule: BankRule
    bits: int
    sources: Longs | None = None  # For cp.async: the global byte addresses, each row moved by an XOR.

    @property
    def unit(self) -> int:
        """The elements in one of the rule's units."""
        return 8 * self.rule.unit_bytes // self.bits

    def cost(self, moved: Longs) -> Longs:
        """Wavefronts for each candidate, from its [candidate, phase, lane] offsets."""
        if self.sources is not None:
            targets = np.where(self.offsets < 0, INACTIVE, moved * self.bits // 8)
            return copy_costs(self.rule, self.sources, targets) @ self.weights
        units = np.where(self.offsets < 0, INACTIVE, moved // self.unit)
        return phase_costs(units, self.rule.units) @ self.weights

    def kinds(self, canonical: Longs) -> Phases:
        """These phases, moved to `canonical`, with equal ones joined."""
        rows = np.where(self.offsets < 0, INACTIVE, canonical)
        keys = rows if self.sources is None else np.hstack([rows, self.sources])
        salt = np.random.default_rng(0).integers(2**63, size=keys.shape[1])
        _, first, counts = np.unique(keys @ salt, return_index=True, return_counts=True)
        common = np.argsort(-counts, kind="stable")[:_MOST_KINDS]
        sources = None if self.sources is None else self.sources[first[common]]
        return self._replace(offsets=rows[first[common]], weights=counts[common], sources=sources)

    def under_xor(self) -> Phases:
        return self.kinds(self.offsets ^ self.offsets.max(axis=1, keepdims=True))

    def under_padding(self, length: int, every: int) -> Phases:
        """`length` is that of a line of the plain tile. Whole groups of lines, and whole units, may move."""
        line, place = np.divmod(
            np.where(self.offsets < 0, self.offsets.max(axis=1)[:, None], self.offsets), length
        )
        lines = max(every, WORD_BYTES * 8 // self.bits if self.rule.lane_bytes < WORD_BYTES else 1)
        step = self.unit
        if self.rule.bypasses_l1:
            lines, step = every * LINE_BYTES // self.rule.lane_bytes, 8 * LINE_BYTES // self.bits
        line -= line.min(axis=1, keepdims=True) // lines * lines
        place -= place.min(axis=1, keepdims=True) // step * step
        return self.kinds(line * length + place)

    def batches(self, count: int) -> Iterator[slice]:
        step = max(1, _BATCH // self.offsets.size)
        return (slice(first, first + step) for first in range(0, count, step))


def phases_of(accesses: Sequence[Conflicts], offsets: Longs) -> list[Phases]:
    """Every phase that is not empty, with its elements placed at `offsets`."""
    found = []
    for access in accesses:
        starts, rule = access.plan.runs[..., 0], access.traffic.rule
        placed = np.where(starts < 0, INACTIVE, offsets.ravel()[starts])
        for chosen, groups in by_phases(rule, access.traffic.addresses):
            rows = placed[chosen][:, np.array(groups)].reshape(-1, len(groups[0]))
            used, sources = rows.max(axis=1) >= 0, None
            if isinstance(access.traffic, AsyncCopy):
                sources = access.traffic.sources.reshape(rows.shape)[used]
                sources = np.where(sources < 0, INACTIVE, sources ^ sources.max(axis=1, keepdims=True))
            if used.any():
                weights = np.ones(int(used.sum()), np.int64)
                found.append(Phases(rows[used], weights, rule, access.memory.bits, sources))
    return found


def swizzle_costs(kinds: Sequence[Phases], swizzles: Sequence[Swizzle]) -> Longs:
    """`kinds` come from `under_xor`."""
    table = np.array([(s.source, (1 << s.bits) - 1, s.target) for s in swizzles], np.int64).reshape(
        -1, 3, 1, 1
    )
    costs = np.zeros(len(swizzles), np.int64)
    for phases in kinds:
        for batch in phases.batches(len(swizzles)):
            source, mask, target = table[batch].swapaxes(0, 1)
            costs[batch] += phases.cost(phases.offsets ^ (phases.offsets >> source & mask) << target)
    return costs


def pad_costs(every_phase: Sequence[Phases], length: int, pads: Sequence[int], every: int) -> Longs:
    """For each pad, placed after `every` lines of the plain tile."""
    costs, sizes = np.zeros(len(pads), np.int64), np.array(pads, np.int64)[:, None, None]
    for phases in (whole.under_padding(length, every) for whole in every_phase):
        for batch in phases.batches(len(pads)):
            costs[batch] += phases.cost(phases.offsets + phases.offsets // (length * every) * sizes[batch])
    return costs
