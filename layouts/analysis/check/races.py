"""Finds accesses of one address that nothing orders. `tracing/clocks.py` says what orders two."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...core.memory import Longs
from ...tracing.cells import COMPUTED, FIRST_TAG, SIGN, UNKNOWN, Mask, is_known, places
from ...tracing.machine import BY_DATA, IF_DATA
from ...tracing.trace import Site, Strength, Transfer
from .flow import Flow

_CHUNK = 16  # Bytes.
_SAME, _UNSURE, _DIFFERENT = range(3)


class Party(NamedTuple):
    transfer: Transfer
    warp: int
    row: int  # The thread, unless the transfer is bulk.


class Race(NamedTuple):
    earlier: Party
    later: Party
    address: int


class Findings(NamedTuple):
    races: list[Race]
    unchecked: dict[Site, str]  # Where races cannot be judged, and why.


class _Rows(NamedTuple):
    """The pieces of some transfers, each moved by one warp."""

    numbers: Longs  # Of the transfer.
    rows: Longs
    warps: Longs
    addresses: Longs

    def taken(self, chosen: Longs | Mask) -> _Rows:
        return _Rows(*(column[chosen] for column in self))


def find_races(flow: Flow) -> Findings:
    found, trace = Findings([], {}), flow.trace
    stored = {_region(one) for one in trace.transfers if one.space == "global" and not one.is_load}
    for first, last in pairwise([0, *_cuts(trace.transfers), len(trace.transfers)]):
        waits = [site for number, site in trace.lost_waits if first <= number <= last]
        for space in ("shared", "global"):
            own = [one for one in trace.transfers[first:last] if one.space == space]
            if all(one.is_load for one in own):
                continue
            if space == "global":
                own = [one for one in own if not one.is_load or _region(one) in stored - {0}]
            new = Findings([], {})
            _Stretch(flow, own, new).search()
            found.unchecked.update(new.unchecked)
            if waits and new.races:
                found.unchecked[waits[0]] = "warps may wait for each other here, and that is not followed"
            else:
                found.races.extend(new.races)
    return found


def _region(one: Transfer) -> int:
    return (int(one.addresses.max(initial=0)) + 2**32) // FIRST_TAG


def _cuts(transfers: Sequence[Transfer]) -> Iterator[int]:
    """The transfers from which on every warp is ordered after all that came before."""
    latest: np.ndarray | int = 0
    first = 0
    for number, (before, one) in enumerate(pairwise(transfers), 1):
        if one.clocks is not before.clocks and one.clocks is not None and before.clocks is not None:
            threads = np.any([own.active for own in transfers[first:number]], axis=0)
            busy = threads.reshape(len(one.clocks), -1).any(axis=1)
            latest, first = np.maximum(latest, before.clocks.diagonal() * busy), number
            if (one.clocks >= latest).all():
                yield number


def _may_race(one: tuple[bool, Strength], other: tuple[bool, Strength]) -> bool:
    """Of two kinds of access. Kernels make whole tiles volatile, so two volatile accesses may race."""
    strengths = one[1], other[1]
    return not (one[0] and other[0]) and ("plain" in strengths or "atomic" not in strengths)


def _addresses(one: Transfer) -> Longs:
    return one.addresses if one.possible is None else one.possible


class _Stretch:
    """The accesses of one space between two points at which the whole block is ordered."""

    def __init__(self, flow: Flow, transfers: list[Transfer], found: Findings) -> None:
        self._flow, self._transfers, self._found, self._lanes = flow, transfers, found, flow.trace.lanes
        self._kinds = [(one.is_load, one.strength) for one in transfers]
        self._seen: set[tuple[Site, Site]] = set()

    def search(self) -> None:
        self._name_unknown_addresses()
        self._split()
        if self._keep_contested():
            self._compare_in_order()

    def _name_unknown_addresses(self) -> None:
        kinds = set(self._kinds)
        for one, kind in zip(self._transfers, self._kinds, strict=True):
            unknown = one.doubt and not one.bulk and (_addresses(one)[one.active] < 0).all()
            if (unknown or one.doubt == BY_DATA) and any(_may_race(kind, other) for other in kinds):
                self._found.unchecked[one.site] = "its addresses are not known"

    def _pieces(self, one: Transfer) -> tuple[Longs, Longs, int]:
        """The rows that it moves, the warp of each, and their size."""
        addresses, size = _addresses(one), one.cells.shape[1]
        rows = np.flatnonzero(addresses >= 0)
        if not one.bulk:
            return rows, rows // self._lanes, size
        starts = rows[addresses[rows] % _CHUNK == 0]
        if len(starts) * _CHUNK == len(rows) * size and size < _CHUNK:
            rows, size = starts, _CHUNK
        warps = np.flatnonzero(one.active.reshape(-1, self._lanes).any(axis=1))
        if one.part:  # Each warp of a warpgroup reads its own rows of A, and all of B.
            return rows, warps[rows * len(warps) // len(addresses)], size
        return np.tile(rows, len(warps)), warps.repeat(len(rows)), size

    def _split(self) -> None:
        """Cut all accesses into the largest unit that none of them divides."""
        rows, warps, sizes = zip(*map(self._pieces, self._transfers), strict=True)
        numbers = np.arange(len(rows)).repeat([len(own) for own in rows])
        starts = np.concatenate(
            [_addresses(one)[own] for one, own in zip(self._transfers, rows, strict=True)]
        )
        bits = int(np.bitwise_or.reduce(starts)) | int(np.bitwise_or.reduce(sizes))
        self._unit = bits & -bits
        self._all = _Rows(numbers, np.concatenate(rows), np.concatenate(warps), starts)
        if max(sizes) > self._unit:
            counts = (np.array(sizes) // self._unit)[numbers]
            each = np.arange(len(numbers)).repeat(counts)
            self._all = self._all.taken(each)
            self._all.addresses[:] += self._unit * (np.arange(len(each)) - (counts.cumsum() - counts)[each])

    def _keep_contested(self) -> bool:
        """Keep the units that are written, and that two warps use or one instruction writes twice."""
        every = self._all
        is_store = np.array([not one.is_load for one in self._transfers])[every.numbers]
        order = np.argsort(every.addresses, kind="stable")
        addresses, numbers, stores = every.addresses[order], every.numbers[order], is_store[order]
        is_new = np.diff(addresses, prepend=-1) != 0
        slots = is_new.cumsum() - 1
        shares = (np.diff(every.warps[order], prepend=0) != 0) | (stores & (np.diff(numbers, prepend=0) == 0))
        written, shared = np.zeros((2, len(order)), bool)
        written[slots[stores]], shared[slots[shares & ~is_new]] = True, True
        self._all = every.taken(np.sort(order[(written & shared)[slots]]))
        return bool(len(self._all.rows))

    def _compare_in_order(self) -> None:
        every, clocks = self._all, self._transfers[0].clocks
        assert clocks is not None
        distinct, self._slots = np.unique(every.addresses, return_inverse=True)
        # For each kind of access, unit and warp: its last piece. Piece -1 has time 0, so it races with none.
        last = {
            kind: np.full((len(distinct), len(clocks)), -1, np.int32) for kind in dict.fromkeys(self._kinds)
        }
        times = np.zeros(len(every.rows) + 1, np.int32)
        self._own_store = np.full(len(every.rows), -1)  # For a read, its own warp's last write there.
        writes = [
            table for (is_load, strength), table in last.items() if not is_load and strength != "atomic"
        ]
        for first, end in pairwise(np.flatnonzero(np.diff(every.numbers, prepend=-1, append=-1))):
            pieces, slots, warps = np.arange(first, end), self._slots[first:end], every.warps[first:end]
            one, kind = self._transfers[every.numbers[first]], self._kinds[every.numbers[first]]
            assert one.clocks is not None
            times[pieces], last[kind][slots, warps] = one.clocks[warps, warps], pieces
            if one.is_load and writes:
                self._own_store[pieces] = np.max([table[slots, warps] for table in writes], axis=0)
            for other, table in last.items():
                if _may_race(kind, other):
                    before = table[slots]
                    racing = times[before] > one.clocks[warps]
                    if other == kind and not one.bulk:  # Lanes of one instruction have no order either.
                        racing[places(len(pieces)), warps] = True
                        racing &= before != pieces[:, None]
                    if racing.any():
                        self._judge(before[racing], pieces[racing.nonzero()[0]])

    def _judge(self, earlier: Longs, later: Longs) -> None:
        """Of pairs that nothing orders. The later ones are of one transfer."""
        numbers = self._all.numbers
        second = self._transfers[numbers[later[0]]]
        for number in np.unique(numbers[earlier]).tolist():
            first, own = self._transfers[number], numbers[earlier] == number
            if (first.site, second.site) in self._seen:
                continue
            harm = self._harm(first, second, earlier[own], later[own])
            if harm.max() == _DIFFERENT:
                self._seen.add((first.site, second.site))
                a, b = (int(side[own][harm.argmax()]) for side in (earlier, later))
                self._found.races.append(Race(self._party(a), self._party(b), int(self._all.addresses[a])))
            elif harm.max() == _UNSURE:
                self._found.unchecked[second.site] = "whether its accesses collide depends on data"

    def _harm(self, first: Transfer, second: Transfer, earlier: Longs, later: Longs) -> Longs:
        """Whether the order of each pair makes a difference."""
        unsure = [one for one in (first, second) if one.doubt == IF_DATA]
        harm = np.full(len(later), _DIFFERENT)
        if first.is_load or second.is_load:
            reads, stores = (earlier, later) if first.is_load else (later, earlier)
            # A warp that has itself written the same value there reads that either way.
            wrote = self._own_store[reads] >= 0
            if wrote.any() and "atomic" not in (first.strength, second.strength):
                harm[wrote] = self._difference(self._own_store[reads[wrote]], stores[wrote])
        elif "atomic" not in (first.strength, second.strength):
            harm = self._difference(earlier, later)
            if first.space == "shared" and harm.any():
                harm *= self._is_read(second, self._all.addresses[later])
        # Data may keep two accesses apart: by letting only one run, or through a ticket from an atomic.
        if unsure[1:] or (unsure and any(strength == "atomic" for _, strength in self._kinds)):
            return harm.clip(max=_UNSURE)
        return harm

    def _is_read(self, store: Transfer, addresses: Longs) -> Mask:
        """Some that may be read before they are written again. Idle lanes often share a spare word."""
        transfers, kept = self._flow.trace.transfers, np.ones(len(addresses), bool)
        for one in transfers[transfers.index(store) :]:
            if one.space == "shared" and (one.is_load or one not in self._transfers):
                starts = np.sort(one.addresses[one.addresses >= 0])
                before = np.searchsorted(starts, addresses - one.cells.shape[1], side="right")
                touched = np.searchsorted(starts, addresses + self._unit) > before
                if not one.is_load:
                    kept &= ~touched
                elif (read := kept & touched if starts.size else kept & bool(one.doubt)).any():
                    return read
        return np.zeros_like(kept)

    def _cells(self, pieces: Longs) -> Longs:
        every, cells = self._all.taken(pieces), np.full((len(pieces), self._unit), UNKNOWN)
        for number in np.unique(every.numbers).tolist():
            one, own = self._transfers[number], every.numbers == number
            rows, given = every.rows[own, None], one.cells if one.offered is None else one.offered
            at = every.addresses[own, None] - _addresses(one)[rows] + places(self._unit)
            cells[own] = given.ravel().take(rows * given.shape[1] + at, mode="clip")
        return cells

    def _difference(self, some: Longs, others: Longs) -> Longs:
        """Whether pairs of writes have different values. Results count as equal if their data is the same."""
        x, y = self._cells(some), self._cells(others)
        unknown = (x == UNKNOWN) | (y == UNKNOWN)
        differ = (x != y) & ~unknown & (x != SIGN) & (y != SIGN)
        computed = differ & (np.maximum(x, y) >= COMPUTED)
        if computed.any():
            # An element and a result compare by the element's first byte.
            sides = (np.where(is_known(side), 0, side) for side in (x[computed], y[computed]))
            a, b = (self._flow.sources(self._whole(side)) for side in sides)
            unknown[computed] = a[:, 0] | b[:, 0]
            differ[computed] = (a != b).any(axis=1) & ~unknown[computed]
        return np.where(differ.any(axis=1), _DIFFERENT, np.where(unknown.any(axis=1), _UNSURE, _SAME))

    def _whole(self, cells: Longs) -> Longs:
        tensors = self._flow.tensors
        return np.asarray(cells - cells % np.maximum(tensors.sizes[tensors.regions(cells)], 1))

    def _party(self, piece: int) -> Party:
        every = self._all
        return Party(self._transfers[every.numbers[piece]], int(every.warps[piece]), int(every.rows[piece]))
