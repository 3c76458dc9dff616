"""What a byte of a register or of memory holds while a block is traced.

A *cell* stands for one byte. It is the byte itself where that is known, as in an address or a loop counter.
A byte of data is a *tag* instead, which says where it came from:

    the byte of a tensor         its made-up global address
    shared memory, never written UNWRITTEN + its shared address
    the result of arithmetic     COMPUTED + 8 * the result's number + the byte's place in it

Moves, shifts by whole bytes and permutes carry cells along. Arithmetic takes *refs*: a ref is the first tag
of a whole element, with the element's width in its top bits, or one of the small codes below.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ..core.memory import Longs

Mask = NDArray[np.bool_]

UNKNOWN = -1  # As a cell or a ref: it could not be followed.
SIGN = -2  # A cell that repeats the sign of the data below it.
ZERO, ONE, CONSTANT, MIXED = range(4)  # Refs. MIXED is made of the bytes of several elements.

REGION_BITS = 36  # Each tensor has a region of this many address bits to itself.
FIRST_TAG = 1 << REGION_BITS
SCALAR = 1 << 50  # The tags of floating-point arguments that were not given.
UNWRITTEN = 1 << 52
COMPUTED = 1 << 56
WIDTH_SHIFT = 60
TAG_MASK = (1 << WIDTH_SHIFT) - 1
TRUE = 0xFF  # A predicate is one byte, so that `and` and `or` treat it as they do any other.

_ONES = {"f16": 0x3C00, "bf16": 0x3F80, "f32": 0x3F800000, "tf32": 0x3F800000, "f64": 0x3FF << 52}
_ONES |= {"e4m3": 0x38, "e5m2": 0x3C}


@cache
def places(count: int) -> Longs:
    numbers = np.arange(count)
    numbers.flags.writeable = False
    return numbers


def width_code(size: int) -> int:
    return size.bit_length() - 1 << WIDTH_SHIFT


def is_known(cells: Longs) -> Mask:
    known: Mask = cells.view(np.uint64) < 256
    return known


def is_unwritten(cells: Longs) -> Mask:
    return (cells >= UNWRITTEN) & (cells < COMPUTED)


def cells_of(bits: Longs, size: int) -> Longs:
    return bits[..., None] >> 8 * places(size) & 0xFF


def bits_of(cells: Longs) -> Longs:
    """The number in each row of cells; meaningless where a cell is not known."""
    bits: Longs = ((cells & 0xFF) << 8 * places(cells.shape[-1])).sum(axis=-1)
    return bits


def wrapped(bits: Longs, size: int) -> Longs:
    return bits if size >= 8 else bits & (1 << 8 * size) - 1


def signed(bits: Longs, size: int) -> Longs:
    spare = 64 - 8 * size
    return bits << spare >> spare if spare else bits


def sign_cells(top: Longs) -> Longs:
    """What a sign extension puts above these cells."""
    return np.where(is_known(top), (top >> 7) * 0xFF, np.where(top == UNKNOWN, UNKNOWN, SIGN))


def _is_float(dtype: str) -> bool:
    return dtype[0] not in "sub" or dtype == "bf16"


def _number_refs(bits: Longs, size: int, dtype: str) -> Longs:
    is_float = _is_float(dtype)
    magnitude = bits & (1 << 8 * size - 1) - 1 if is_float else bits
    one = _ONES.get(dtype, 0) if is_float else 1
    return np.where(magnitude == 0, ZERO, np.where(bits == one, ONE, CONSTANT))


def _is_run(cells: Longs) -> Mask:
    run: Mask = (cells == cells[..., :1] + places(cells.shape[-1])).all(axis=-1)
    return run & (cells[..., 0] >= FIRST_TAG)


def refs_of(cells: Longs, dtype: str) -> Longs:
    """The ref of each row of cells, read as one number of `dtype`."""
    size = cells.shape[-1]
    whole = _is_run(cells)
    if whole.all():
        return cells[..., 0] | width_code(size)
    refs = np.where(is_known(cells).all(axis=-1), _number_refs(bits_of(cells), size, dtype), MIXED)
    if not _is_float(dtype):
        for width in (width for width in (4, 2, 1) if width < size):
            above = cells[..., width:]
            extended = _is_run(cells[..., :width]) & ((above == 0) | (above == SIGN)).all(axis=-1)
            refs = np.where(extended, cells[..., 0] | width_code(width), refs)
    elif size == 4 or (size, dtype) == (2, "f16"):  # By a shift, a bf16 becomes an f32, and an e5m2 an f16.
        half = size // 2
        shifted = _is_run(cells[..., half:]) & (cells[..., :half] == 0).all(axis=-1)
        refs = np.where(shifted, cells[..., half] | width_code(half), refs)
    refs = np.where(whole, cells[..., 0] | width_code(size), refs)
    return np.where((cells == UNKNOWN).any(axis=-1), UNKNOWN, refs)


class Value:
    """One register, in every thread of the block. It is never changed once made.

    It is held in the cheapest of three forms: `bits` if every byte is known, `results` if it is the whole
    result of arithmetic in every thread, and else cells.
    """

    __slots__ = ("_cells", "_refs", "bits", "results", "size")

    def __init__(
        self, size: int, bits: Longs | None = None, cells: Longs | None = None, results: Longs | None = None
    ) -> None:
        self.size, self.bits, self.results, self._cells = size, bits, results, cells
        self._refs: tuple[str, Longs] | None = None

    @classmethod
    def of(cls, cells: Longs) -> Value:
        """From [thread, byte]."""
        return cls(cells.shape[1], cells=cells)

    @classmethod
    def uniform(cls, number: int, size: int, threads: int) -> Value:
        if size > 8:
            return cls.of(np.tile([number >> 8 * place & 0xFF for place in range(size)], (threads, 1)))
        return cls(size, wrapped(np.full(threads, number % 2**64, np.uint64).view(np.int64), size))

    @classmethod
    def unknown(cls, size: int, threads: int) -> Value:
        return cls.of(np.full((threads, size), UNKNOWN))

    @classmethod
    def joined(cls, parts: Sequence[Value]) -> Value:
        """The first part is the lowest."""
        return parts[0] if len(parts) == 1 else cls.of(np.concatenate([part.cells for part in parts], axis=1))

    @property
    def cells(self) -> Longs:
        if self._cells is None:
            if self.results is not None:
                self._cells = (self.results & TAG_MASK)[:, None] + places(self.size)
            else:
                assert self.bits is not None
                self._cells = cells_of(self.bits, self.size)
        return self._cells

    def refs(self, dtype: str) -> Longs:
        if self.results is not None:
            return self.results
        if self._refs is None or self._refs[0] != dtype:
            known = self.bits
            refs = refs_of(self.cells, dtype) if known is None else _number_refs(known, self.size, dtype)
            self._refs = dtype, refs
        return self._refs[1]

    def known_in(self, threads: Mask) -> Longs | None:
        """Its bits, if each of these threads knows all of them."""
        if self.bits is not None or self.results is not None or self.size > 8:
            return self.bits
        if not 0 <= self.cells[threads.argmax(), 0] < 256:
            return None
        known = np.asarray(is_known(self.cells).all(axis=1))
        if known.all():
            self.bits = bits_of(self.cells)
            return self.bits
        return bits_of(self.cells) if known[threads].all() else None

    def partly(self) -> tuple[Longs, Mask]:
        """Its bits, and the threads in which they mean something."""
        return bits_of(self.cells), np.asarray(is_known(self.cells).all(axis=1))

    def part(self, first: int, size: int) -> Value:
        if size == self.size:
            return self
        if self.bits is not None:
            return Value(size, wrapped(self.bits >> 8 * first, size))
        return Value.of(self.cells[:, first : first + size])

    def resized(self, size: int, with_sign: bool = False) -> Value:
        if size <= self.size:
            return self.part(0, size)
        if self.bits is not None and size <= 8:
            return Value(size, wrapped(signed(self.bits, self.size), size) if with_sign else self.bits)
        top = self.cells[:, -1:]
        fill = sign_cells(top) if with_sign else np.zeros_like(top)
        return Value.of(np.concatenate([self.cells, fill.repeat(size - self.size, axis=1)], axis=1))

    def taken(self, threads: Longs) -> Value:
        """Each thread gets the value of the thread that it names."""
        if self.bits is not None:
            return Value(self.size, self.bits[threads])
        if self.results is not None:
            return Value(self.size, results=self.results[threads])
        return Value.of(self.cells[threads])

    def where(self, threads: Mask, other: Value) -> Value:
        """This value in some threads, and `other` in the rest."""
        if self.bits is not None and other.bits is not None:
            return Value(self.size, np.where(threads, self.bits, other.bits))
        if self.results is not None and other.results is not None:
            return Value(self.size, results=np.where(threads, self.results, other.results))
        return Value.of(np.where(threads[:, None], self.cells, other.cells))


def predicate(holds: Mask) -> Value:
    return Value(1, holds * np.int64(TRUE))
