"""Which element each (thread, value) holds: the type that every notation lowers to."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from .errors import LayoutError, plural, quoted
from .limits import check_size

Ints = NDArray[np.int32]


class Digit(NamedTuple):
    """One digit of a thread or value number. Each unit of it moves `step` along `axis`."""

    size: int
    axis: int | None  # None: every value of this digit holds a copy.
    step: int = 1
    name: str = ""


class Owner(NamedTuple):
    """One holder of an element."""

    thread: int
    cta: int
    warp: int
    lane: int
    value: int

    def __str__(self) -> str:
        return f"warp {self.warp}, lane {self.lane}, thread {self.thread}, value {self.value}"


class Origin(Protocol):
    """A layout in its own notation. `str` of it is text that parses back."""

    @property
    def notation(self) -> str: ...

    def transposed(self) -> Origin: ...


def along(digits: Sequence[Digit], axis: int) -> Ints:
    """How far along `axis` each number lands, given its digits from slowest to fastest."""
    offsets = np.zeros(1, np.int32)
    for digit in reversed(digits):
        if digit.size != 1:
            step = digit.step if digit.axis == axis else 0
            offsets = np.add.outer(np.arange(digit.size, dtype=np.int32) * step, offsets).ravel()
    return offsets


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Layout:
    """A tile spread over threads and their registers. Get one from `tilescope.parse`.

    thread = warp * lanes + lane, and values are in register order.
    """

    shape: tuple[int, ...]
    dims: tuple[str, ...]
    lanes: int
    thread_digits: tuple[Digit, ...]  # Slowest first, as are the value digits.
    value_digits: tuple[Digit, ...]
    name: str = ""
    arch: str | None = None
    dtype: str | None = None
    evidence: str = ""  # How we know that this map is right.
    warnings: tuple[str, ...] = ()  # What is probably a mistake in the input.
    notes: tuple[str, ...] = ()  # Defaults that were used, and other things worth knowing.
    origin: Origin | None = None

    def __post_init__(self) -> None:
        # An empty axis must not hide a huge one, whose offsets would still be computed.
        check_size(prod(max(length, 1) for length in self.shape), "elements")
        digits = self.thread_digits + self.value_digits
        check_size(prod(max(digit.size, 1) for digit in digits), "slots (threads x values)")

    def __repr__(self) -> str:
        shape = "x".join(map(str, self.shape))
        return f"<Layout {shape}: {plural(self.threads, 'thread')} x {plural(self.values, 'value')}>"

    def __getstate__(self) -> dict[str, object]:
        return {
            name: value for name, value in vars(self).items() if name != "coords"
        }  # It is quickly remade.

    @property
    def threads(self) -> int:
        return prod(digit.size for digit in self.thread_digits)

    @property
    def values(self) -> int:
        """Slots per thread."""
        return prod(digit.size for digit in self.value_digits)

    @property
    def warps(self) -> int:
        return self.threads // self.lanes if self.lanes else 0

    @cached_property
    def coords(self) -> Ints:
        """Read-only [thread, value, dim]; -1 where a slot holds nothing."""
        planes = np.empty((len(self.shape), self.threads, self.values), np.int32)
        for axis, plane in enumerate(planes):
            np.add.outer(along(self.thread_digits, axis), along(self.value_digits, axis), out=plane)
        planes.flags.writeable = False
        return np.moveaxis(planes, 0, -1)

    def elements(self, order: Sequence[int] | None = None) -> Ints:
        """[thread, value]: each slot's element, numbered row-major with the axes in `order`."""
        by_thread, by_value = np.zeros(self.threads, np.int32), np.zeros(self.values, np.int32)
        for axis in range(len(self.shape)) if order is None else order:
            by_thread = by_thread * self.shape[axis] + along(self.thread_digits, axis)
            by_value = by_value * self.shape[axis] + along(self.value_digits, axis)
        return np.add.outer(by_thread, by_value)

    def element(self, at: int | Sequence[int]) -> tuple[int, ...]:
        """`at` as a coordinate of this tile; an error if it is none."""
        try:
            index = tuple(map(operator.index, [at] if isinstance(at, int | np.integer) else at))
        except TypeError:
            raise LayoutError(
                f"{quoted(at)} is not an element; give whole numbers, such as (17, 40)"
            ) from None
        shape = "x".join(map(str, self.shape))
        if len(index) != len(self.shape):
            raise LayoutError(f"an element of this {shape} tile has {plural(len(self.shape), 'coordinate')}")
        for dim, position, length in zip(self.dims, index, self.shape, strict=True):
            if not 0 <= position < length:
                raise LayoutError(f"{dim} = {position} is outside the {shape} tile; coordinates start at 0")
        return index

    def slots_holding(self, at: int | Sequence[int]) -> NDArray[np.intp]:
        """Every slot that holds an element, numbered thread * values + value."""
        return np.flatnonzero(self.elements() == np.ravel_multi_index(self.element(at), self.shape))

    def owner(self, slot: int) -> Owner:
        """Where slot number thread * values + value is."""
        thread, value = divmod(int(slot), self.values)
        return Owner(thread, 0, *divmod(thread, self.lanes), value)

    def owners(self, at: int | Sequence[int]) -> list[Owner]:
        """Every holder of an element, by thread and then by value."""
        return [self.owner(slot) for slot in self.slots_holding(at).tolist()]

    def transposed(self) -> Layout:
        """The same ownership, with the last two axes swapped."""
        rank = len(self.shape)
        if rank < 2:
            raise LayoutError("a tile with one dimension cannot be transposed")
        swap: dict[int | None, int] = {rank - 2: rank - 1, rank - 1: rank - 2}

        def moved(digits: tuple[Digit, ...]) -> tuple[Digit, ...]:
            return tuple(digit._replace(axis=swap.get(digit.axis, digit.axis)) for digit in digits)

        return replace(
            self,
            shape=(*self.shape[:-2], self.shape[-1], self.shape[-2]),
            dims=(*self.dims[:-2], self.dims[-1], self.dims[-2]),
            thread_digits=moved(self.thread_digits),
            value_digits=moved(self.value_digits),
            origin=self.origin and self.origin.transposed(),
        )

    def to(self, notation: str) -> str:
        """This layout as text that parses back."""
        if self.origin is None or self.origin.notation != str(notation).lower():
            can = f"; it can be written as '{self.origin.notation}'" if self.origin else ""
            raise LayoutError(f"this layout cannot be written in the notation {quoted(notation)}{can}")
        return str(self.origin)
