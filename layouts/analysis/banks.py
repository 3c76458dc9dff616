"""What shared-memory instructions cost, from the address that each lane gives.

A phase costs the largest number of distinct words that it needs from any one bank.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.arguments import whole
from ..core.displayed import Displayed
from ..core.memory import Longs
from ..core.wording import numbered, plural
from ..hardware.bank_rules import BankRule, Groups
from ..hardware.shared_ops import WORD_BYTES

INACTIVE = -1


class Collision(NamedTuple):
    """Lanes that need `words` different words from each of some banks."""

    banks: tuple[int, ...]
    lanes: tuple[int, ...]
    words: int

    def __str__(self) -> str:
        lanes, banks = numbered("lane", self.lanes), numbered("bank", self.banks)
        return f"{lanes} need {self.words} different words of {banks}"


class Phase(NamedTuple):
    """Lanes that are served together."""

    number: int
    lanes: tuple[int, ...]  # The active ones.
    load: tuple[int, ...]  # Distinct words in each bank.
    collisions: tuple[Collision, ...]  # Worst first.
    cost: int  # In wavefronts.
    cause: str = ""  # Where the collisions in shared memory do not explain it, as with cp.async.

    def __str__(self) -> str:
        if not self.lanes:
            return f"phase {self.number}: no lane is active"
        head = f"phase {self.number} ({numbered('lane', self.lanes)}) takes {plural(self.cost, 'wavefront')}"
        if self.cause:
            return f"{head}: {self.cause}"
        if not self.collisions:
            return head
        more = f"; and {len(self.collisions) - 2} more like these" if self.collisions[2:] else ""
        return f"{head}: {'; '.join(map(str, self.collisions[:2]))}{more}"


def distinct(values: Longs) -> tuple[Longs, NDArray[np.bool_]]:
    """Each row sorted, and which of its entries are active and the first of their value."""
    ordered = np.sort(values, axis=-1)
    first = ordered >= 0
    first[..., 1:] &= ordered[..., 1:] != ordered[..., :-1]
    return ordered, first


def phase_costs(units: Longs, count: int) -> Longs:
    """The cost of each row of unit numbers, where `count` units fill the banks and inactive lanes are < 0."""
    ordered, first = distinct(units.reshape(-1, units.shape[-1]))
    bins = (ordered & (count - 1)) + np.arange(len(ordered))[:, None] * count
    load = np.bincount(bins[first], minlength=len(ordered) * count).reshape(-1, count)
    costs: Longs = load.max(axis=1).reshape(units.shape[:-1])
    return costs


def paired(rule: BankRule, addresses: Longs) -> NDArray[np.bool_]:
    """The instructions in which every lane has lane^1's address, or every lane has lane^2's."""
    found = np.zeros(len(addresses), bool)
    for flip in (1, 2) if rule.paired_phases else ():
        other = addresses[:, np.arange(rule.wave) ^ flip]
        found |= ((addresses == other) | (addresses < 0) | (other < 0)).all(axis=1)
    return found


def by_phases(rule: BankRule, addresses: Longs) -> Iterator[tuple[NDArray[np.bool_], Groups]]:
    """Each way to cut a warp into phases, with the instructions that are cut so."""
    pairs = paired(rule, addresses)
    for chosen, groups in ((~pairs, rule.phases), (pairs, rule.paired_phases)):
        if chosen.any():
            yield chosen, groups


@dataclass(frozen=True, eq=False)
class Traffic(Displayed):
    """Instructions of one kind. `addresses` is [instruction, lane] in bytes, and -1 for an inactive lane."""

    rule: BankRule
    addresses: Longs
    notes: tuple[str, ...] = field(default=(), kw_only=True)  # How text was read to get the addresses.

    @cached_property
    def costs(self) -> Longs:
        """[instruction, phase]; 0 for a phase that is empty, or that a paired load does not have."""
        costs = np.zeros((len(self.addresses), len(self.rule.phases)), np.int64)
        units = self.addresses // self.rule.unit_bytes
        for chosen, groups in by_phases(self.rule, self.addresses):
            costs[chosen, : len(groups)] = phase_costs(units[chosen][:, np.array(groups)], self.rule.units)
        return costs

    @property
    def wavefronts(self) -> int:
        return int(self.costs.sum())

    @property
    def ideal(self) -> int:
        """The phases that are not empty."""
        return int(np.count_nonzero(self.costs))

    @property
    def ways(self) -> int:
        """The cost of the worst phase."""
        return int(self.costs.max(initial=0))

    @property
    def cycles(self) -> int:
        """What an H100's clock shows: an instruction takes no fewer cycles than it has phases."""
        rule = self.rule
        phases = np.where(paired(rule, self.addresses), len(rule.paired_phases), len(rule.phases))
        return int(np.maximum(self.costs.sum(axis=1), phases).sum())

    @property
    def worst(self) -> tuple[int, int]:
        """The first of the worst phases, as (instruction, phase)."""
        instruction, phase = divmod(int(self.costs.argmax()), self.costs.shape[1])
        return instruction, phase

    def worst_phase(self, instruction: int) -> int:
        return int(self.costs[instruction].argmax())

    def groups(self, instruction: int) -> Groups:
        """The lanes of each phase of one instruction."""
        return next(by_phases(self.rule, self.addresses[instruction][None]))[1]

    def phases(self, instruction: int = 0) -> list[Phase]:
        instruction = whole(instruction, "an instruction's number", 0, len(self.addresses) - 1)
        addresses = self.addresses[instruction].tolist()
        return [
            self._phase(number, {lane: addresses[lane] for lane in lanes if addresses[lane] >= 0})
            for number, lanes in enumerate(self.groups(instruction))
        ]

    def _phase(self, number: int, addresses: dict[int, int]) -> Phase:
        words: list[set[int]] = [set() for _ in range(self.rule.banks)]
        lanes: list[list[int]] = [[] for _ in words]
        for lane, address in addresses.items():
            for word in range(address // WORD_BYTES, (address + self.rule.lane_bytes - 1) // WORD_BYTES + 1):
                words[word % len(words)].add(word)
                lanes[word % len(words)].append(lane)
        shared: dict[tuple[int, ...], list[int]] = {}
        for bank, users in enumerate(lanes):
            if len(words[bank]) > 1:
                shared.setdefault(tuple(users), []).append(bank)
        collisions = [Collision(tuple(banks), users, len(words[banks[0]])) for users, banks in shared.items()]
        collisions.sort(key=lambda collision: -collision.words)
        load = tuple(map(len, words))
        return Phase(number, tuple(addresses), load, tuple(collisions), max(load))

    def __str__(self) -> str:
        counts = f"{plural(len(self.addresses), 'instruction')}, {plural(self.wavefronts, 'wavefront')}"
        if self.ways <= 1:
            return f"{self.rule.name} is conflict-free: {counts}"
        return f"{self.rule.name} has {self.ways}-way conflicts: {counts}, where {self.ideal:,} would do"
