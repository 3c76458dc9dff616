"""What it takes to get one layout from another: nothing, registers, shuffles or shared memory."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from itertools import islice
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.access import holds_b, with_b_order
from ..core.arguments import whole
from ..core.bits import is_power_of_two
from ..core.digits import Ints
from ..core.displayed import Displayed
from ..core.errors import LayoutError
from ..core.layout import Layout, Owner
from ..core.wording import either, plural, shape_text

KINDS = ("same", "registers", "lanes", "shared")
VERDICTS = {
    "same": "Identical",
    "registers": "A renaming of registers",
    "lanes": "A shuffle within warps",
    "shared": "A trip through shared memory",
}
_MOST_ROUTES = 256
_SLOTS_AT_ONCE = 8192


class Reach(IntEnum):
    """How far a slot's element has to come, from the nearest slot that holds it."""

    EMPTY = -1
    STAYS = 0
    REGISTER = 1
    LANE = 2
    WARP = 3
    CTA = 4
    ABSENT = 5

    @property
    def kind(self) -> str:
        return KINDS[min(max(self, 0), Reach.WARP)]

    @property
    def words(self) -> str:
        return _WORDS[self]


_WORDS = {
    Reach.EMPTY: "holds nothing",
    Reach.STAYS: "stays in place",
    Reach.REGISTER: "changes register",
    Reach.LANE: "changes lane",
    Reach.WARP: "changes warp",
    Reach.CTA: "changes CTA",
    Reach.ABSENT: "has no source",
}


class Move(NamedTuple):
    """One slot of the second layout, and the nearest slot of the first that holds its element."""

    element: tuple[int, ...]
    source: Owner | None
    target: Owner
    kind: str


class Route(NamedTuple):
    """How some values of the second layout are filled, over all threads."""

    filled: range
    values: tuple[int, ...]  # The values of the first layout that they come from.
    threads: str  # Which threads hold those, in words.

    @property
    def words(self) -> tuple[str, str, str]:
        """Such as 'v0-v3', 'v1 or v5' and 'lane ^ 1'."""
        filled = f"v{self.filled[0]}-v{self.filled[-1]}" if self.filled[1:] else f"v{self.filled[0]}"
        if len(self.values) > 4:
            return filled, f"one of {len(self.values):,} values", self.threads
        return filled, either([f"v{value}" for value in self.values] or ["no value"]), self.threads


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Displayed):
    """How to get layout `b` from layout `a`. A thread that already holds an element need not fetch it."""

    a: Layout
    b: Layout
    lanes: int  # The warp size that was used.
    reach: NDArray[np.int8]  # [thread, value] over b's slots: a Reach.
    sources: Ints  # For each of b's slots, a's nearest slot, as thread * a.values + value; else -1.

    def __repr__(self) -> str:
        return f"<Comparison {self.kind}>"

    def __str__(self) -> str:
        return f"{VERDICTS[self.kind]}. {self.summary}"

    @cached_property
    def sides(self) -> tuple[Layout, Layout]:
        """`a` and `b` in warps of the size that was used, so that a warp means the same in both."""
        a, b = (
            side if side.lanes == self.lanes else replace(side, lanes=self.lanes, source=None)
            for side in (self.a, self.b)
        )
        return a, b

    @cached_property
    def furthest(self) -> Reach:
        return Reach(self.reach.max(initial=Reach.STAYS))

    @cached_property
    def kind(self) -> str:
        """One of "same", "registers", "lanes" and "shared"."""
        if self.furthest == Reach.STAYS and not np.array_equal(self.a.coords, self.b.coords):
            return "registers"  # Some of a's are dropped.
        return self.furthest.kind

    @cached_property
    def tally(self) -> dict[Reach, int]:
        """How many of b's slots have each reach."""
        return {reach: int((self.reach == np.int8(reach)).sum()) for reach in Reach if reach != Reach.EMPTY}

    @property
    def counts(self) -> dict[str, int]:
        """How many of b's slots need each kind of move."""
        return {kind: sum(n for reach, n in self.tally.items() if reach.kind == kind) for kind in KINDS}

    @cached_property
    def element_reach(self) -> NDArray[np.int8]:
        """For each element of the tile, the furthest that any copy of it comes; EMPTY if b lacks it."""
        furthest = np.full(prod(self.b.shape) + 1, Reach.EMPTY, np.int8)
        elements = self.b.elements()
        for reach in range(self.furthest + 1):
            furthest[elements[self.reach == reach]] = reach
        return furthest[:-1].reshape(self.b.shape)

    @property
    def differing(self) -> NDArray[np.bool_]:
        """Which elements of the tile move, or are held by only one of the two."""
        held = np.zeros(prod(self.a.shape) + 1, bool)
        held[self.a.elements()] = True
        dropped = held[:-1].reshape(self.a.shape) & (self.element_reach == Reach.EMPTY)
        return np.asarray((self.element_reach > Reach.STAYS) | dropped)

    @property
    def most_fetched(self) -> int:
        """The most elements that one thread gets from others, counting its copies of one only once."""
        wanted = np.sort(np.where(self.reach >= Reach.LANE, self.b.elements(), -1), axis=1)
        return int((np.diff(wanted, axis=1, prepend=-1) > 0).sum(axis=1).max(initial=0))

    @property
    def summary(self) -> str:
        tally, total = self.tally, plural(sum(self.tally.values()), "value")
        if self.kind == "same":
            return "Every thread holds the same element in every register."
        if tally[Reach.ABSENT]:
            return f"{tally[Reach.ABSENT]:,} of {total} are elements that the first layout does not hold."
        if self.kind == "registers":
            if not tally[Reach.REGISTER]:
                return "No element moves; the second layout only leaves some registers out."
            held = self.sources >= 0
            values = np.where(held, self.sources % self.a.values, -1)
            fixed = (values == values.max(axis=0))[held].all()
            how = "the same way in every thread, so it is free" if fixed else "by thread, which takes selects"
            return (
                f"No element leaves its thread. {tally[Reach.REGISTER]:,} of {total} change register, {how}."
            )
        if self.kind == "lanes":
            return (
                f"No element leaves its warp. {tally[Reach.LANE]:,} of {total} come from another lane, "
                f"at most {self.most_fetched:,} to a thread."
            )
        across = f", {tally[Reach.CTA]:,} of them from another CTA" if tally[Reach.CTA] else ""
        return f"{tally[Reach.WARP] + tally[Reach.CTA]:,} of {total} come from another warp{across}."

    @property
    def notes(self) -> tuple[str, ...]:
        # Only B has no order that all libraries share, so only there is the order worth a note.
        notes = [self.axes] if any(set(one.dims[-2:]) == {"n", "k"} for one in (self.a, self.b)) else []
        if self.a.lanes != self.b.lanes:
            notes.append(
                f"The layouts have {self.a.lanes} and {self.b.lanes} lanes to a warp. Warps are taken to "
                f"have {self.lanes}; give both the same architecture to be sure."
            )
        return tuple(notes)

    @property
    def axes(self) -> str:
        """Which axis of the first layout met which of the second."""
        first, second = (f"({', '.join(layout.dims)})" for layout in (self.a, self.b))
        if holds_b(self.a) and holds_b(self.b):
            return f"Both are operand B, so k meets k and n meets n. The tile is {second}."
        return f"The axes meet by position: {first} of the first layout, and {second} of the second."

    def move(self, slot: int) -> Move:
        """How b's slot number thread * values + value is filled."""
        target, source = self.sides[1].owner(slot), int(self.sources.flat[slot])
        element = tuple(self.b.coords[target.thread, target.value].tolist())
        origin = None if source < 0 else self.sides[0].owner(source)
        return Move(element, origin, target, Reach(int(self.reach.flat[slot])).kind)

    def moves(self, limit: int | None = None, thread: int | None = None) -> list[Move]:
        """The slots of b that do not stay, the furthest first; with `thread`, only that thread's."""
        limit = None if limit is None else whole(limit, "the number of moves")
        own = None if thread is None else whole(thread, "thread")
        slots = (
            slot
            for _, run in self.moving_slots()
            for slot in (run if own is None else run[run // self.b.values == own]).tolist()
        )
        return list(map(self.move, islice(slots, limit)))

    def moving_slots(self) -> Iterator[tuple[Reach, NDArray[np.intp]]]:
        """Their numbers, the furthest first, a few thousand at a time."""
        reaches = self.reach.ravel()
        for reach in map(Reach, range(self.furthest, Reach.STAYS, -1)):
            for start in range(0, reaches.size, _SLOTS_AT_ONCE):
                yield reach, start + np.flatnonzero(reaches[start : start + _SLOTS_AT_ONCE] == reach)

    def routes(self) -> list[Route]:
        """Where the threads get each of b's first values. Neighbours with one route share an entry."""
        found: list[Route] = []
        for value in range(min(self.b.values, _MOST_ROUTES)):
            threads = np.flatnonzero(self.sources[:, value] >= 0)
            givers, values = np.divmod(self.sources[threads, value], self.a.values or 1)
            words = _relation(threads, givers, Reach(self.reach[:, value].max()), self.lanes)
            route = Route(range(value, value + 1), tuple(np.unique(values).tolist()), words)
            if found and found[-1][1:] == route[1:]:
                route = route._replace(filled=range(found.pop().filled.start, value + 1))
            found.append(route)
        return found


def _relation(takers: NDArray[np.intp], givers: Ints, reach: Reach, lanes: int) -> str:
    moved = takers != givers
    if reach in (Reach.EMPTY, Reach.ABSENT):
        return "nowhere"
    if not moved.any():
        return "the same thread"
    share = "" if moved.all() else f", in {moved.sum():,} of {len(moved):,} threads"
    flips = np.unique((takers ^ givers)[moved])
    if reach == Reach.LANE:
        plain = len(flips) == 1 and is_power_of_two(lanes)
        return (f"lane ^ {flips[0]}" if plain else "other lanes") + share
    return f"other {'warps' if reach == Reach.WARP else 'CTAs'} or lanes{share}"


def _comparable(a: Layout, b: Layout) -> Layout:
    """`a`, with B's axes in the order of `b`."""
    for layout in (a, b):
        if not isinstance(layout, Layout):
            raise LayoutError(f"compare takes two layouts from parse, not a {type(layout).__name__}")
    if holds_b(b):
        a = with_b_order(a, b.dims[-2:])
    if a.shape != b.shape:
        flipped = len(a.shape) > 1 and a.transposed().shape == b.shape
        hint = "transpose one" if flipped else "give both the same shape"
        raise LayoutError(f"the tiles differ, {shape_text(a.shape)} and {shape_text(b.shape)}; {hint}")
    if a.threads != b.threads:
        raise LayoutError(
            f"the layouts have {a.threads:,} and {b.threads:,} threads; a kernel moves data among one set "
            "of threads, so give both the same number of warps"
        )
    return a


def shape_for(layout: Layout, other: Layout) -> tuple[int, ...]:
    """`other`'s shape, with B's axes in the order of `layout`, whose text has no shape."""
    return with_b_order(other, layout.dims[-2:]).shape if holds_b(layout) else other.shape


def borrowed(layout: Layout) -> Layout:
    """A layout whose text had no shape, with a note that it took that of the one it is compared with."""
    note = f"One text has no shape, so it takes the other's, {shape_text(layout.shape)}."
    return replace(layout, notes=(*layout.notes, note))


def _warp_size(a: Layout, b: Layout) -> int:
    """That of the layouts that name a target. Of two sizes the smaller is taken, which shuffles less."""
    known = [layout for layout in (a, b) if layout.arch] or [a, b]
    return max(min(layout.lanes for layout in known), 1)


def _holders(a: Layout, wanted: NDArray[np.int32]) -> list[Ints]:
    """For each wanted slot, a's holders of its element just before and after that thread's first slot.

    Threads, warps and CTAs are runs of slots, so the nearest holder is one of these two.
    """
    held, slots = a.elements().ravel(), a.threads * a.values
    only = np.full(prod(a.shape) + 1, -1, np.int32)
    only[held] = np.arange(slots, dtype=np.int32)
    only[-1] = -1
    if np.count_nonzero(only >= 0) == np.count_nonzero(held >= 0):
        return [only[wanted]]
    keys = np.sort(held.astype(np.int64) * slots + np.arange(slots))
    starts = wanted.astype(np.int64) * slots
    after = np.searchsorted(keys, starts + np.arange(a.threads)[:, None] * a.values)
    found = [keys[np.clip(index, 0, slots - 1)] - starts for index in (after, after - 1)]
    return [
        np.where((slot >= 0) & (slot < slots) & (wanted >= 0), slot, -1).astype(np.int32) for slot in found
    ]


def difference(a: Layout, b: Layout) -> Comparison:
    """As `compare`, but b may hold elements that a lacks."""
    a = _comparable(a, b)
    lanes, wanted = _warp_size(a, b), b.elements()
    per_cta = max(a.threads // max(a.ctas, b.ctas), 1)
    cta, within = np.divmod(np.arange(a.threads, dtype=np.int32), per_cta)
    warp, thread = cta * per_cta + within // lanes, np.arange(a.threads, dtype=np.int32)[:, None]
    reach, sources = np.full(wanted.shape, Reach.ABSENT, np.int8), np.full(wanted.shape, -1, np.int32)
    for slots in _holders(a, wanted) if a.coords.size else ():
        giver = slots // a.values
        far = (
            np.int8(Reach.REGISTER)
            + (giver != thread)
            + (warp[giver] != warp[thread])
            + (cta[giver] != cta[thread])
        )
        nearer = (slots >= 0) & (far < reach)
        np.copyto(reach, far, where=nearer)
        np.copyto(sources, slots, where=nearer)
    shared = min(a.values, b.values)
    stays = a.elements()[:, :shared] == wanted[:, :shared]
    reach[:, :shared][stays] = Reach.STAYS
    np.copyto(sources[:, :shared], thread * a.values + np.arange(shared, dtype=np.int32), where=stays)
    reach[wanted < 0], sources[wanted < 0] = Reach.EMPTY, -1
    return Comparison(a, b, lanes, reach, sources)


def compare(a: Layout, b: Layout) -> Comparison:
    """What it takes to get `b` from `a`. Its `kind` is "same", "registers", "lanes" or "shared".

    Raises LayoutError if the shapes or the numbers of threads differ, or if `a` lacks an element of `b`.
    """
    comparison = difference(a, b)
    if comparison.a.group_shape != b.group_shape and comparison.kind != "same":
        raise LayoutError(
            "a slot of a sparse operand stands for several positions of k, and which it holds depends on "
            "the data; compare it with another sparse operand, or give the layout of the stored matrix"
        )
    if comparison.furthest == Reach.ABSENT:
        element = comparison.moves(1)[0].element
        raise LayoutError(
            f"no move gives the second layout: it holds {element}, which no thread of the first does"
        )
    return comparison
