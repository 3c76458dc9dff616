"""What shared-memory instructions cost, from the address that each lane gives.

A phase costs the largest number of distinct words that it needs from any one bank.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.arch import Arch, find_arch
from ..core.arguments import in_order, is_whole, whole
from ..core.errors import LayoutError, MissingOption
from ..core.hooks import Displayed
from ..core.memory import OFFSET_BITS, Longs
from ..core.wording import either, numbered, plural, quoted
from .bank_rules import MATRIX_ROWS, WORD_BYTES, BankRule, Groups, Op, bank_rule, check_op, parse_op

INACTIVE = -1
_INACTIVE_HINT = "an inactive lane is written - in text, and None in Python"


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

    @property
    def cost(self) -> int:
        return max(self.load)

    def __str__(self) -> str:
        if not self.lanes:
            return f"phase {self.number}: no lane is active"
        head = f"phase {self.number} ({numbered('lane', self.lanes)}) takes {plural(self.cost, 'wavefront')}"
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
        counts = len(self.rule.paired_phases), len(self.rule.phases)
        return int(
            np.maximum(self.costs.sum(axis=1), np.where(paired(self.rule, self.addresses), *counts)).sum()
        )

    @property
    def worst(self) -> tuple[int, int]:
        """The first of the worst phases, as (instruction, phase)."""
        instruction, phase = divmod(int(self.costs.argmax()), self.costs.shape[1])
        return instruction, phase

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
        return Phase(number, tuple(addresses), tuple(map(len, words)), tuple(collisions))

    def __str__(self) -> str:
        counts = f"{plural(len(self.addresses), 'instruction')}, {plural(self.wavefronts, 'wavefront')}"
        if self.ways <= 1:
            return f"{self.rule.name} is conflict-free: {counts}"
        return f"{self.rule.name} has {self.ways}-way conflicts: {counts}, where {self.ideal:,} would do"


def one_instruction(
    addresses: Iterable[int | None],
    *,
    op: str | Op = "ld",
    lane_bytes: int | None = None,
    arch: str | None = None,
) -> Traffic:
    """One warp's instruction, from its lanes' byte addresses. None is an inactive lane."""
    access = parse_op(op, lane_bytes)
    if arch is None:
        raise MissingOption("banks differ between GPUs; give arch, such as sm_90 or gfx942", "arch")
    target = find_arch(arch)
    check_op(access, target)
    if access.lane_bytes is None:
        raise MissingOption("say how many bytes each lane moves: 1, 2, 4, 8 or 16", "lane_bytes")
    given = _whole_numbers(addresses)
    if access.is_matrix:
        access, given = _matrix_rows(access, given)
    rule = bank_rule(access, target, _wave(target, len(given)))
    alignment = rule.unit_bytes if rule.lane_bytes > WORD_BYTES else rule.lane_bytes
    for lane, address in enumerate(given):
        if address != INACTIVE and address % alignment:
            raise LayoutError(
                f"lane {lane} gives address {address}, but {rule.name} needs a multiple of {alignment}; "
                "addresses are in bytes"
            )
    return Traffic(rule, np.array([given], np.int64))


def wavefronts(
    addresses: Iterable[int | None], *, op: str = "ld", lane_bytes: int | None = None, arch: str | None = None
) -> int:
    """The passes through the banks that one warp's instruction takes.

    `addresses` has a byte address for each lane, or None where the lane is inactive. `op` is ld, st,
    ldmatrix or stmatrix; the first two need `lane_bytes`, the bytes that each lane moves.
    """
    return one_instruction(addresses, op=op, lane_bytes=lane_bytes, arch=arch).wavefronts


def _whole_numbers(addresses: Iterable[int | None]) -> list[int]:
    listed = in_order(addresses, 1024)
    if listed is None:
        raise LayoutError("give a list with a byte address for each lane, or None where it is inactive")
    for lane, address in enumerate(listed):
        if address is not None and not is_whole(address):
            raise LayoutError(f"lane {lane} gives {quoted(address)}; an address is a whole number")
        if address is not None and not 0 <= int(address) < 2**OFFSET_BITS:
            raise LayoutError(f"lane {lane}'s address is not between 0 and 2^{OFFSET_BITS}; {_INACTIVE_HINT}")
    return [INACTIVE if address is None else int(address) for address in listed]


def _wave(arch: Arch, count: int) -> int:
    if count not in arch.waves:
        found = "over 1,024" if count > 1024 else count
        raise LayoutError(
            f"{arch.name} has {either(arch.waves)} lanes to a warp, but the addresses are for {found}; "
            f"give one for each lane; {_INACTIVE_HINT}"
        )
    return count


def _matrix_rows(op: Op, given: list[int]) -> tuple[Op, list[int]]:
    """The op with its matrix count, and 32 addresses. Lanes past the last matrix are ignored."""
    if len(given) > 32:
        return op, given
    used = max((lane + 1 for lane, address in enumerate(given) if address != INACTIVE), default=0)
    matrices = op.matrices or next(count for count in (1, 2, 4) if count * MATRIX_ROWS >= used)
    op = op._replace(matrices=matrices)
    rows = (given + [INACTIVE] * 32)[: matrices * MATRIX_ROWS]
    if INACTIVE in rows:
        raise LayoutError(
            f"{op} takes a row's address from each of lanes 0-{len(rows) - 1}, "
            f"but lane {rows.index(INACTIVE)} gives none"
        )
    return op, rows + [INACTIVE] * (32 - len(rows))
