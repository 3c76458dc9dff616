"""The order in which to run a listing's instructions so that threads meet again as they do on a GPU.

Of the places where threads stand, the earliest in this order runs next. It has each loop whole before what
follows it, and threads that go round a loop wait at its end for the others.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from math import inf

Rank = tuple[float, ...]
END = -1  # The target of a return.


def _postorder(start: int, edges: Mapping[int, Sequence[int]]) -> list[int]:
    order, seen, stack = [], {start}, [(start, iter(edges.get(start, ())))]
    while stack:
        following = next((one for one in stack[-1][1] if one not in seen), None)
        if following is None:
            order.append(stack.pop()[0])
        else:
            seen.add(following)
            stack.append((following, iter(edges.get(following, ()))))
    return order


class FlowGraph:
    """`jumps` has the successors of each instruction that may do other than go on to the next."""

    def __init__(self, length: int, jumps: Mapping[int, Sequence[int]]) -> None:
        starts = {0, *(pc + 1 for pc in jumps), *(to for targets in jumps.values() for to in targets)}
        ordered = sorted(start for start in starts if 0 <= start < length)
        self.ends = dict(zip(ordered, [*ordered[1:], length], strict=False))  # Of each basic block.
        self._next = {
            start: [to if to < length else END for to in jumps.get(end - 1, (end,))]
            for start, end in self.ends.items()
        }
        self._number = {block: number for number, block in enumerate(reversed(_postorder(0, self._next)))}
        self._previous: dict[int, list[int]] = {block: [] for block in self._number}
        for block in self._number:
            for to in self._next.get(block, ()):
                self._previous[to].append(block)
        self._loops: dict[int, list[int]] = {block: [] for block in self._number}  # Outermost first.
        for header in self._number:
            for block in self._body(header):
                self._loops[block].append(self._number[header])

    def _body(self, header: int) -> set[int]:
        first = self._number[header]
        waiting = [block for block in self._previous[header] if self._number[block] >= first]
        body = {header} if waiting else set()
        while waiting:
            block = waiting.pop()
            if block not in body and self._number[block] > first:
                body.add(block)
                waiting += self._previous[block]
        return body

    def rank(self, source: int, block: int) -> Rank:
        """Of threads that go from the block `source` to another."""
        if self._number[block] <= self._number[source]:
            return (*self._loops[block], inf)
        return (*self._loops[block], self._number[block])

    def in_loop(self, block: int) -> bool:
        return bool(self._loops[block])

    @cached_property
    def _joins(self) -> dict[int, int]:
        """Immediate post-dominators, of the blocks from which the kernel can end."""
        order = _postorder(END, self._previous)
        number, joins, changed = {block: place for place, block in enumerate(order)}, {END: END}, True
        while changed:
            changed = False
            for block in reversed(order[:-1]):
                join, *others = (to for to in self._next[block] if to in joins)
                for other in others:
                    while join != other:
                        join, other = (
                            (joins[join], other) if number[join] < number[other] else (join, joins[other])
                        )
                changed |= joins.get(block) != join
                joins[block] = join
        return joins

    def can_end(self, block: int) -> bool:
        return block in self._joins

    def until_join(self, block: int) -> tuple[int, list[int]]:
        """Where all ways from a block's last instruction meet, and the instructions that may run before."""
        join = self._joins.get(block, END)
        waiting, seen = list(self._next[block]), set()
        while waiting:
            other = waiting.pop()
            if other not in seen and other not in (join, END) and (self.can_end(other) or join == END):
                seen.add(other)
                waiting += self._next[other]
        return join, [pc for other in sorted(seen) for pc in range(other, self.ends[other])]
