"""Giving each buffer a first column, so that no rivals overlap and the last column is as low as can be.

The problem is NP-hard, so this is a branch and bound with a budget. Some best packing has every buffer as far
left as it can go. Taken in order of their columns, each buffer of it sits in the first gap after its earlier
rivals. So it is enough to try orders in which the columns never decrease.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...hardware.tmem.geometry import ALIGNMENT

BUDGET = 400_000  # A search may look at this many buffers, whether placed by hand or not.


class Item(NamedTuple):
    width: int
    column: int | None  # Set, if it was placed by hand.
    rivals: frozenset[int]  # The items that it must not overlap.


class Packing(NamedTuple):
    starts: tuple[int, ...]
    columns: int
    at_least: int  # No packing takes fewer. It equals `columns`, unless the budget ran out.


def aligned(column: int) -> int:
    """The first column from this one on at which a buffer may start."""
    return -(-column // ALIGNMENT) * ALIGNMENT


class _Search:
    def __init__(self, items: Sequence[Item], budget: int) -> None:
        self.items, self.budget = items, budget
        self.fixed = {index: item.column for index, item in enumerate(items) if item.column is not None}
        self.free = sorted(set(range(len(items))) - set(self.fixed), key=lambda i: (-items[i].width, i))
        self.walls = {index: self.spans(index, self.fixed) for index in self.free}
        self.cliques = list(dict.fromkeys(self.clique(index) for index in self.free))
        orders = (sorted(self.free), self.free, sorted(self.free, key=lambda i: -len(items[i].rivals)))
        self.best = min(map(self.first_fit, orders), key=self.end)
        self.columns = self.end(self.best)
        self.at_least = max(self.end(self.fixed), self.bound({i: self.gap(i, 0) for i in self.free}, 0))
        self.twins = {index: self.twin(index) for index in self.free}

    def end(self, starts: dict[int, int]) -> int:
        return max((start + self.items[index].width for index, start in starts.items()), default=0)

    def spans(self, index: int, starts: dict[int, int]) -> list[tuple[int, int]]:
        rivals = self.items[index].rivals.intersection(starts)
        return sorted((starts[rival], starts[rival] + self.items[rival].width) for rival in rivals)

    def gap(self, index: int, column: int, spans: Iterable[tuple[int, int]] | None = None) -> int:
        """The first column from `column` on where an item is clear of some spans, or of its fixed rivals."""
        column = aligned(column)
        if spans is None:
            spans = self.walls[index]
            self.budget -= 1 + len(spans)
        for start, end in spans:
            if start < column + self.items[index].width and column < end:
                column = aligned(end)
        return column

    def first_fit(self, order: Iterable[int]) -> dict[int, int]:
        starts = dict(self.fixed)
        for index in order:
            starts[index] = self.gap(index, 0, self.spans(index, starts))
        return starts

    def clique(self, first: int) -> frozenset[int]:
        """Items that are all rivals of each other, widest first."""
        members, candidates = {first}, self.items[first].rivals
        for index in self.free:
            if index in candidates:
                members.add(index)
                candidates &= self.items[index].rivals
        return frozenset(members)

    def twin(self, index: int) -> int | None:
        """An earlier item that could swap places with this one; it is placed first."""
        item = self.items[index]
        for other in sorted((other for other in self.free if other < index), reverse=True):
            alike = self.items[other]
            if alike.width == item.width and alike.rivals - {index} == item.rivals - {other}:
                return other
        return None

    def bound(self, floors: dict[int, int], last: int) -> int:
        """A column that some unplaced item must reach: the members of a clique lie end to end."""
        bound = 0
        for clique in self.cliques:
            self.budget -= len(clique)
            total = padding = 0
            for index in sorted(clique.intersection(floors), key=floors.__getitem__, reverse=True):
                width = self.items[index].width
                total, padding = total + aligned(width), max(padding, aligned(width) - width)
                bound = max(bound, max(floors[index], last) + total - padding)
        return bound

    def extend(self, starts: dict[int, int], floors: dict[int, int], last: tuple[int, int], end: int) -> None:
        """Try each unplaced item next. `floors` says where each would go; `last` is (column, item)."""
        if not floors:
            self.best, self.columns = dict(starts), end
            return
        bound = max(end, self.bound(floors, last[0]), self.at_least)
        # An item that ends by here must come first, or it would be left with a gap to fall into.
        ceiling = min(floor + self.items[index].width for index, floor in floors.items())
        for index, floor in sorted(floors.items(), key=lambda pair: pair[1]):
            if bound >= self.columns or self.budget < 0 or floor >= ceiling:
                return
            if (floor, index) < last or self.twins[index] in floors:
                continue
            self.budget -= len(floors)
            top, rivals = floor + self.items[index].width, self.items[index].rivals
            raised = {
                other: self.gap(other, top) if other in rivals and low < top else low
                for other, low in floors.items()
                if other != index
            }
            if top < self.columns:
                self.extend(starts | {index: floor}, raised, (floor, index), max(end, top))


def pack(items: Sequence[Item], budget: int = BUDGET) -> Packing:
    search = _Search(items, budget)
    floors = {index: search.gap(index, 0) for index in search.free}
    search.extend(search.fixed, floors, (0, -1), search.end(search.fixed))
    starts = tuple(search.best[index] for index in range(len(items)))
    return Packing(starts, search.columns, search.at_least if search.budget < 0 else search.columns)
