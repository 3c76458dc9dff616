"""Moves a tile's traced accesses to another memory, to see what that would do to every one of them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ...core.memory import Longs, Memory, count_distinct
from ...hardware.shared_ops import is_copy
from ...tracing.cells import places
from ...tracing.trace import Trace, Transfer
from ..async_copy import LINE_BYTES
from .costs import counted
from .elements import within
from .tiles import Moves


class Cost(NamedTuple):
    wavefronts: int
    ways: int


def _bytes_of(transfer: Transfer) -> Longs:
    return transfer.addresses[transfer.addresses >= 0, None] + places(transfer.cells.shape[1])


def touched(every: Sequence[Moves]) -> Longs:
    """The addresses of all the bytes that are read or written, sorted."""
    found = [np.zeros(0, np.int64)]
    for moves in every:
        starts = np.concatenate([one.addresses for one in moves.transfers])
        starts = np.flatnonzero(np.bincount(starts[starts >= 0]))
        found.append((starts[:, None] + places(moves.transfers[0].cells.shape[1])).ravel())
    return np.flatnonzero(np.bincount(np.concatenate(found)))


def families(every: Sequence[Moves], in_order: Sequence[Transfer]) -> list[list[Moves]]:
    """The accesses that must agree on their addresses: one reads what another wrote, or is its next round."""
    numbers = {one: number for number, moves in enumerate(every) for one in moves.transfers}
    writers, family = np.full(int(touched(every).max(initial=0)) + 1, -1), np.arange(len(every))
    for (first, moves), (second, other) in combinations(enumerate(every), 2):
        if moves.name == other.name and np.isin(touched([moves]), touched([other])).any():
            family[family == family[second]] = family[first]
    for one in (one for one in in_order if one in numbers):
        if not one.is_load:
            writers[_bytes_of(one)] = numbers[one]
            continue
        sources = writers[_bytes_of(one)]
        sources, own = family[sources[sources >= 0]], family[numbers[one]]
        if (sources != own).any():
            family[np.isin(family, sources)] = own
    return [[every[number] for number in np.flatnonzero(family == own).tolist()] for own in np.unique(family)]


class Replay:
    """All of a tile's accesses. Their bytes lie in its stages, which are copies of it at other addresses."""

    def __init__(self, trace: Trace, every: Sequence[Moves], memory: Memory, start: int) -> None:
        """`start` is the address of the tile's offset 0."""
        self._trace, self._size = trace, memory.bits // 8
        self._pattern = self._bytes_in(memory)
        self._rounds = [rounds for moves in every for rounds in _rounds(moves)]
        self.starts, self.strays = [start], np.setdiff1d(touched(every), start + self._pattern, True)
        data = [
            address
            for moves in every
            for address, tag in moves.firsts
            if moves.tensor and within(moves.tensor, np.array(tag))
        ]
        while self.strays.size:
            # Rows of zeros may have a tile's shape too, but they are more of that tile and no stage.
            stage = self.strays[0] + self._pattern
            if not (np.isin(stage, self.strays).all() and np.isin(data, stage).any()):
                break
            self.starts.append(int(self.strays[0]))
            self.strays = np.setdiff1d(self.strays, stage, True)

    def _bytes_in(self, memory: Memory) -> Longs:
        return (memory.offsets.reshape(-1, 1) * self._size + places(self._size)).ravel()

    def _table(self, starts: Sequence[int], pattern: Longs) -> Longs:
        """Where each byte goes. The last entry is for the address -1 of an idle lane."""
        table = np.full(max(self.starts) + int(self._pattern.max()) + 2, -1)
        table[np.add.outer(self.starts, self._pattern)] = np.add.outer(starts, pattern)
        return table

    def in_first_stage(self, every: Sequence[Moves]) -> list[Transfer]:
        table = self._table([self.starts[0]] * len(self.starts), self._pattern)
        distinct = {one.addresses.tobytes(): one for moves in every for one in moves.transfers}.values()
        return [replace(one, addresses=table[one.addresses]) for one in distinct]

    def cost(self, memory: Memory | None = None) -> Cost | None:
        """As traced, or on another memory. None if that makes two bytes one, or breaks up a vector."""
        starts, pattern = self.starts, self._pattern if memory is None else self._bytes_in(memory)
        moved = np.add.outer(starts, pattern)
        if memory and count_distinct(moved) < moved.size:  # Each stage gets the room that it now needs.
            room = -(-memory.bytes // LINE_BYTES) * LINE_BYTES
            starts = [min(starts) + room * stage for stage in range(len(starts))]
        table, wavefronts, ways = self._table(starts, pattern), 0, 0
        if count_distinct(table[table >= 0]) < moved.size:
            return None
        for times, transfers in self._rounds:
            width, old = transfers[0].cells.shape[1], np.stack([one.addresses for one in transfers])
            first = np.flatnonzero(np.bincount(old[old >= 0]))[:, None]
            alignment = np.gcd.reduce(first.ravel(), initial=width)
            is_whole = (table[first + places(width)] == table[first] + places(width)).all()
            if not is_whole or (table[first] % alignment).any():
                return None
            again = [replace(one, addresses=new) for one, new in zip(transfers, table[old], strict=True)]
            part = counted(self._trace, again)[0]
            wavefronts, ways = wavefronts + times * (part.wavefronts or 0), max(ways, part.ways or 0)
        return Cost(wavefronts, ways)


def _rounds(moves: Moves) -> list[tuple[int, list[Transfer]]]:
    """The distinct transfers that lanes make, by how often each ran."""
    if moves.transfers[0].bulk:
        return []
    # Without a rule for cp.async on this target, its addresses still count as a store's.
    as_store = moves.part.wavefronts is None and is_copy(moves.part.op)
    keys = [
        (one.addresses.tobytes(), None if one.partner is None else one.partner.tobytes())
        for one in moves.transfers
    ]
    times, found = Counter(keys), defaultdict[int, list[Transfer]](list)
    for key, one in dict(zip(keys, moves.transfers, strict=True)).items():
        found[times[key]].append(replace(one, op="st") if as_store else one)
    return list(found.items())
