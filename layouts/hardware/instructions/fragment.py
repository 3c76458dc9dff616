"""One operand of one instruction: the element behind each thread and value, and the bits that hold it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.digits import Digit, Ints, digit_text
from ...core.layout import Layout

REGISTER_BITS = 32
# A fragment's matrix is its last two axes. Where it has several matrices, the first axis counts them.
BLOCK, ROW, COLUMN = 0, -2, -1


def input_axes(operand: str) -> tuple[int, int]:
    """The axis along m or n, and the one along k. B and its scales are (k, n), and the others (m, k)."""
    return (COLUMN, ROW) if operand in ("B", "sfb") else (ROW, COLUMN)


class LaneMask(NamedTuple):
    """The lanes with lane & mask == match."""

    mask: int = 0
    match: int = 0


class LaneSource(NamedTuple):
    """A lane's operand is taken from lane ((lane & keep) + add) % the number of lanes."""

    keep: int = -1
    add: int = 0


ALL_LANES = LaneMask()
NO_MOVE = LaneSource()


@dataclass(frozen=True, kw_only=True)
class Fragment:
    """What a family's rule gives for one operand. A modifier changes a field or two."""

    axes: Mapping[str, int]
    thread: tuple[Digit, ...]
    value: tuple[Digit, ...]
    dtype: str
    bits: int  # The width of a slot.
    evidence: str
    pitch: int = 0  # Bits from one slot to the next, if they are not packed.
    first_bit: int = 0
    group: int = 1  # The positions of k that one slot describes.
    sharing: int = 1  # The values that one slot holds.
    held: LaneMask = ALL_LANES
    move: LaneSource = NO_MOVE
    signs: tuple[str, ...] = ()  # For each value: "x", "-x", "|x|" or "-|x|". Empty if none is changed.
    notes: tuple[str, ...] = ()

    def noting(self, *notes: str, **changes: Any) -> Fragment:
        return replace(self, notes=self.notes + notes, **changes)

    @property
    def dims(self) -> tuple[str, ...]:
        return tuple(self.axes)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.axes.values())

    @property
    def threads(self) -> int:
        return prod(digit.size for digit in self.thread)

    @property
    def values(self) -> int:
        return prod(digit.size for digit in self.value)

    @property
    def thread_name(self) -> str:
        return "thread" if self.threads > 64 else "lane"

    @property
    def thread_digits(self) -> tuple[Digit, ...]:
        return self._named(self.thread, self.thread_name)

    @property
    def value_digits(self) -> tuple[Digit, ...]:
        return self._named(self.value, "value")

    def _named(self, digits: Sequence[Digit], number: str) -> tuple[Digit, ...]:
        """Each is named by the C expression that gives it, and has its axis counted from 0."""
        named, below = list[Digit](), prod(digit.size for digit in digits)
        for size, axis, step, _ in digits:
            if size > 1:
                below //= size
                name = digit_text(number, below, size, slowest=not named)
                named.append(Digit(size, None if axis is None else axis % len(self.axes), step, name))
        return tuple(named)

    @property
    def offsets(self) -> tuple[int, ...]:
        """Each value's first bit, counted from bit 0 of the operand's first register."""
        pitch = self.pitch or self.bits
        return tuple(self.first_bit + value // self.sharing * pitch for value in range(self.values))

    @property
    def registers(self) -> int:
        """32-bit registers in each thread."""
        return -(-(self.offsets[-1] + self.bits) // REGISTER_BITS)

    @property
    def active(self) -> NDArray[np.bool_]:
        """For each thread, whether it holds anything."""
        return np.asarray((np.arange(self.threads) & self.held.mask) == self.held.match)

    @property
    def sources(self) -> Ints:
        """For each thread, the thread whose registers the multiplier reads in its place."""
        return ((np.arange(self.threads, dtype=np.int32) & self.move.keep) + self.move.add) % self.threads

    def slots(self, prefix: str) -> tuple[str, ...]:
        return tuple(slot_name(prefix, offset, self.bits) for offset in self.offsets)

    def layout(self, lanes: int, **facts: Any) -> Layout:
        """What the multiplier receives at each thread and value."""
        facts |= {"shape": self.shape, "dims": self.dims, "lanes": lanes, "dtype": self.dtype}
        facts["group"] = self.group // self.sharing
        plain = Layout(thread_digits=self.thread_digits, value_digits=self.value_digits, **facts)
        if (self.held, self.move) == (ALL_LANES, NO_MOVE):
            return plain
        return Layout.from_table(
            np.where(self.active[:, None, None], plain.coords[self.sources], -1), **facts
        )


def slot_name(prefix: str, offset: int, bits: int) -> str:
    """Such as v1, v1[15:0] or v[1:0]; a field that straddles two registers is v[1:0][35:30]."""
    first, low = divmod(offset, REGISTER_BITS)
    last = (offset + bits - 1) // REGISTER_BITS
    return bits_name(f"{prefix}{first}" if first == last else f"{prefix}[{last}:{first}]", low, bits)


def bits_name(holder: str, low: int, bits: int) -> str:
    return holder if bits % REGISTER_BITS == 0 else f"{holder}[{low + bits - 1}:{low}]"


class Supply(NamedTuple):
    """`contents` and `read` are indexed as the registers are, and the others as the operand is."""

    contents: Ints  # [thread, value, dim], as the registers are filled; -1 where they hold nothing.
    read: Ints  # The threads whose registers the instruction reads.
    thread: Ints  # The lowest thread that supplies each element.
    value: Ints
    copies: Ints  # How many slots hold each element.


def supply(fragment: Fragment, lanes: int) -> Supply:
    """Which registers supply each element of the operation."""
    layout = replace(fragment, move=NO_MOVE).layout(lanes)
    contents = layout.coords
    threads, values = np.nonzero(contents[..., 0] >= 0)
    elements = tuple(contents[threads, values].T)
    slot = np.full(fragment.shape, contents.size, np.int32)
    np.minimum.at(slot, elements, threads * fragment.values + values)
    copies = np.zeros(fragment.shape, np.int32)
    np.add.at(copies, elements, 1)
    slot, copies = (table.ravel()[layout.group_starts()].reshape(table.shape) for table in (slot, copies))
    thread, value = np.divmod(slot, fragment.values)
    return Supply(
        contents, np.unique(fragment.sources[fragment.active]), fragment.sources[thread], value, copies
    )


class Stretch(NamedTuple):
    """Neighbouring elements of a row or a column that one thread supplies."""

    first: int
    last: int
    thread: int
    values: tuple[int, int]  # The first's and the last's.


def stretches(threads: Sequence[int], values: Sequence[int]) -> list[Stretch]:
    """A row or a column, cut wherever the thread changes."""
    found = []
    for thread, group in groupby(range(len(threads)), threads.__getitem__):
        places = list(group)
        found.append(Stretch(places[0], places[-1], thread, (values[places[0]], values[places[-1]])))
    return found
