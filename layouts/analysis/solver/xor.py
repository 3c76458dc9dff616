"""Construct an XOR map that spreads each phase over the banks.

The offsets of a phase differ by the vectors of a subspace over GF(2). Each bank bit is the parity of
some offset bits, and it halves the part of that subspace that still shares a bank, unless it is zero on
all of that part. Some parity of one or two bits is nonzero on any two subspaces, so for two accesses
choosing the bank bits in turn reaches the best that a linear map can do. More accesses need a search.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from ...core import gf2
from ...core.bits import log2
from ...core.memory import Swizzle, swizzled
from .phases import Phases

_KINDS = 8  # The phases of one access that the construction looks at.
_BRANCHES = 4
_NODES = 60


class _Clash(NamedTuple):
    """Differences between offsets of one phase that the bank bits chosen so far do not tell apart."""

    space: tuple[int, ...]
    top: int  # Offset bits from here up choose no bank.
    weight: int

    def after(self, bit: int, parity: int) -> _Clash:
        return self._replace(space=gf2.kernel(self.space, parity)) if bit < self.top else self

    def at_best(self, bit: int) -> int:
        """Its wavefronts, if each bank bit from `bit` up halves it."""
        return self.weight << max(0, len(self.space) - max(0, self.top - bit))


def _clashes(kinds: Sequence[Phases], kept: int) -> Iterator[_Clash]:
    for phases in kinds:
        first = log2(phases.unit)
        top = log2(phases.unit * phases.rule.units)
        for offsets, weight in zip(phases.offsets[:_KINDS].tolist(), phases.weights.tolist(), strict=False):
            space = gf2.basis(offset >> first << first for offset in offsets if offset >= 0)
            for bit in range(first, kept):
                space = gf2.kernel(space, 1 << bit)
            yield _Clash(space, top, weight)


def _parities(bit: int, kept: int, width: int, taken: int) -> Iterator[int]:
    """What a bank bit might be, simplest first: itself, then itself with higher bits not yet `taken`."""
    others = sorted(
        set(range(kept, width)) - {bit}, key=lambda other: (other < bit, taken >> other & 1, other)
    )
    for own, count in ((1, 0), (1, 1), (1, 2), (0, 1), (0, 2), (1, 3)):
        for chosen in combinations(others, count):
            yield own << bit | sum(1 << other for other in chosen)


class _Search:
    def __init__(self, clashes: list[_Clash], kept: int, width: int) -> None:
        self._kept, self._width = kept, width
        self._top = min(width, max(clash.top for clash in clashes))
        self._nodes = 0
        self._cost = float("inf")
        self.rows: list[int] = []  # The parity behind each bank bit.
        self._extend([], clashes, tuple(1 << bit for bit in range(kept, width)))

    def _extend(self, rows: list[int], clashes: list[_Clash], free: tuple[int, ...]) -> None:
        bit = self._kept + len(rows)
        bound = sum(clash.at_best(bit) for clash in clashes)
        if bit >= self._top and bound < self._cost:
            self._cost, self.rows = bound, rows
        self._nodes += 1
        for parity in self._choices(rows, clashes, free, bound) if bit < self._top else ():
            if bound >= self._cost or (self.rows and self._nodes > _NODES):
                return
            self._extend([*rows, parity], [c.after(bit, parity) for c in clashes], gf2.kernel(free, parity))

    def _choices(
        self, rows: list[int], clashes: list[_Clash], free: tuple[int, ...], bound: int
    ) -> Iterator[int]:
        """The simplest parities that lose nothing, or else those that lose least."""
        bit, taken = self._kept + len(rows), 0
        for row in rows:
            taken |= row
        urgent = [clash for clash in clashes if bit < clash.top <= bit + len(clash.space)]
        lossy: list[tuple[int, int, int]] = []
        given = 0
        for parity in _parities(bit, self._kept, self._width, taken):
            if not any(gf2.parity(vector & parity) for vector in free):
                continue  # It repeats earlier bank bits, so two elements would share an offset.
            missed = (clash for clash in urgent if not any(gf2.parity(v & parity) for v in clash.space))
            if loss := sum(clash.at_best(bit) for clash in missed):
                lossy.append((loss, len(lossy), parity))
                continue
            yield parity
            if (given := given + 1) == _BRANCHES:
                return
        yield from (parity for _, _, parity in sorted(lossy)[: _BRANCHES - given])


def construct(kinds: Sequence[Phases], kept: int, width: int) -> tuple[Swizzle, ...]:
    """Swizzles of `width`-bit offsets that neither read nor change the lowest `kept` bits."""
    clashes = list(_clashes(kinds, kept))
    if not clashes or width <= kept:
        return ()
    rows = [*(1 << bit for bit in range(kept)), *_Search(clashes, kept, width).rows]
    for bit in range(len(rows), width):  # Each higher bit stays itself if it can.
        rows.append(next(1 << b for b in (bit, *range(width)) if len(gf2.basis([*rows, 1 << b])) > len(rows)))
    images = [sum((row >> bit & 1) << place for place, row in enumerate(rows)) for bit in range(width)]
    swizzles = gf2.factor(images)
    assert swizzles is not None
    return (*_exchanges([log2(swizzled(swizzles[::-1], image)) for image in images]), *swizzles)


def _exchanges(places: list[int]) -> Iterator[Swizzle]:
    """Swizzles that move bit i to `places[i]`. Three XORs exchange two bits."""
    for bit in range(len(places)):
        while (other := places[bit]) != bit:
            yield from (gf2.between(bit, other), gf2.between(other, bit), gf2.between(bit, other))
            places[bit], places[other] = places[other], other
