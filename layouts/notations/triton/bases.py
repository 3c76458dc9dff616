"""Build a distributed encoding's bases, one doubling of a dimension at a time."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from ...core.bits import log2
from .attributes import Row


class Bases(NamedTuple):
    """The element that each bit of a register, lane, warp and CTA number stands for. They combine by XOR."""

    register: list[Row]
    lane: list[Row]
    warp: list[Row]
    block: list[Row]

    @property
    def plain(self) -> bool:
        """Whether no bit of the tile is shared or mixed with another, as Triton's `linear` demands."""
        moving = [basis for part in self for basis in part if any(basis)]
        return len(set(moving)) == len(moving) and all(sum(map(int.bit_count, row)) == 1 for row in moving)


class Builder:
    """Each new basis lies along one dimension, at the extent that is covered so far, which then doubles."""

    def __init__(self, shape: Row, cta_bases: list[Row]) -> None:
        self.whole, self.rank = shape, len(shape)
        parts = [inside(basis, shape) for basis in cta_bases]
        counts = [
            1 << max((basis[axis] for basis in parts), default=0).bit_length() for axis in range(self.rank)
        ]
        self.shape = tuple(
            length // count for length, count in zip(shape, counts, strict=True)
        )  # Of one CTA.
        self.extents = [1] * self.rank
        self.bases = Bases([], [], [], [_scaled(basis, self.shape) for basis in parts])

    def _double(self, bases: list[Row], axis: int | None, count: int) -> None:
        for _ in range(log2(count)):
            bases.append(tuple(self.extents[other] * (other == axis) for other in range(self.rank)))
            if axis is not None:
                self.extents[axis] *= 2

    def registers(self, axis: int, count: int) -> None:
        self._double(self.bases.register, axis, count)

    def lanes(self, axis: int | None, count: int) -> None:
        """With None for an axis, these lanes hold copies."""
        self._double(self.bases.lane, axis, count)

    def warps(self, axis: int | None, count: int) -> None:
        self._double(self.bases.warp, axis, count)

    def fill(self, axis: int, up_to: int | None = None) -> None:
        """More registers, until the dimension is covered."""
        self.registers(axis, (up_to or self.shape[axis]) // self.extents[axis])

    def tiles(self, registers: list[Row], warps: list[Row]) -> None:
        """Bases that count in units of what is covered so far."""
        unit = tuple(self.extents)
        for bases, given in ((self.bases.register, registers), (self.bases.warp, warps)):
            bases += [_scaled(basis, unit) for basis in given]
        for axis in range(self.rank):
            self.extents[axis] <<= max((basis[axis] for basis in registers + warps), default=0).bit_length()

    def finish(self, order: Iterable[int]) -> Bases:
        """Cover what is left, in this order. What lies past the tensor becomes a copy."""
        for axis in order:
            self.fill(axis)
        register, lane, warp = ([inside(basis, self.shape) for basis in part] for part in self.bases[:3])
        return Bases(register, lane, warp, self.bases.block)


def inside(basis: Row, shape: Row) -> Row:
    return tuple(step % length for step, length in zip(basis, shape, strict=True))


def _scaled(basis: Row, unit: Row) -> Row:
    return tuple(step * length for step, length in zip(basis, unit, strict=True))
