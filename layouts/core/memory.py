"""At which offset each element of a tile is stored: the type that every memory notation lowers to."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from math import prod
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from .bits import is_power_of_two, log2
from .digits import digits_of
from .displayed import Displayed
from .dtypes import find_dtype
from .errors import LayoutError, LimitError, Location, MissingOption
from .limits import check_size
from .wording import shape_text

Longs = NDArray[np.int64]
Mode = tuple[tuple[int, int], ...]  # One axis as (size, stride) pairs, fastest first.
Offsets = TypeVar("Offsets", int, Longs)

OFFSET_BITS = 40


def check_offset(offset: int) -> None:
    """Refuse an offset so large that sums of a few could overflow."""
    if abs(offset) >> OFFSET_BITS:
        raise LimitError(f"an offset of this memory is past the limit of 2^{OFFSET_BITS}")


class Swizzle(NamedTuple):
    """CuTe's Swizzle<B,M,S>: `bits` bits are XORed onto those `shift` places lower, above `base` bits."""

    bits: int
    base: int
    shift: int  # If negative, the low bits go onto the high ones.

    def __str__(self) -> str:
        return f"Swizzle<{self.bits},{self.base},{self.shift}>"

    @property
    def source(self) -> int:
        """The lowest bit that it reads."""
        return self.base + max(self.shift, 0)

    @property
    def target(self) -> int:
        """The lowest bit that it changes."""
        return self.base - min(self.shift, 0)

    def __call__(self, offsets: Offsets) -> Offsets:
        return offsets ^ (((offsets >> self.source) & ((1 << self.bits) - 1)) << self.target)


def swizzled(swizzles: Iterable[Swizzle], offsets: Offsets) -> Offsets:
    for swizzle in swizzles:
        offsets = swizzle(offsets)
    return offsets


def tma_swizzle(span_bytes: int, bits: int) -> Swizzle:
    """TMA's and wgmma's, counted in elements of `bits`: each line of 128 bytes moves its 16-byte pieces."""
    return Swizzle(log2(span_bytes // 16), log2(128 // bits), 3)


def axis_names(rank: int) -> tuple[str, ...]:
    """What a C formula calls the coordinates."""
    return ("row", "col") if rank == 2 else tuple(f"x{axis}" for axis in range(rank))


def mode_offsets(mode: Mode) -> Longs:
    """The offset of each position along one axis."""
    offsets = np.zeros(1, np.int64)
    for size, stride in mode:
        offsets = np.add.outer(np.arange(size) * stride, offsets).ravel()
    return offsets


def count_distinct(numbers: NDArray[np.integer]) -> int:
    """By sorting: `np.unique` hashes, which takes seconds on a large tile's offsets."""
    ordered = np.sort(numbers, axis=None)
    return int(np.count_nonzero(ordered[1:] != ordered[:-1])) + bool(ordered.size)


def edges(offsets: Longs) -> list[Longs]:
    """The offsets along each axis, from the first element."""
    return [np.moveaxis(offsets, axis, -1)[(0,) * (offsets.ndim - 1)] for axis in range(offsets.ndim)]


def first_part(shape: tuple[int, ...], cta_bases: Iterable[tuple[int, ...]]) -> list[Longs]:
    """The coordinates that CTA 0 has along each axis."""
    masks = np.bitwise_or.reduce([(0,) * len(shape), *cta_bases])
    return [np.flatnonzero(np.arange(length) & mask == 0) for length, mask in zip(shape, masks, strict=True)]


class Form(NamedTuple):
    """Offsets as a rule: `start` plus a strided layout, then each swizzle in turn, less `origin`."""

    modes: tuple[Mode, ...]
    swizzles: tuple[Swizzle, ...] = ()
    start: int = 0  # In elements, as are the strides.
    origin: int = 0  # Where the swizzles act on addresses, the address of offset 0.

    @classmethod
    def fitting(cls, offsets: Longs) -> Form | None:
        """The strides that give a table of offsets; None if none do."""
        start, modes = int(offsets.flat[0]), []
        for line in (edge - start for edge in edges(offsets)):
            sign = -1 if line.min() < 0 else 1
            digits = digits_of(sign * line[:, None])
            if digits is None:
                return None
            modes.append(tuple((d.size, 0 if d.axis is None else sign * d.step) for d in reversed(digits)))
        form = cls(tuple(modes), (), start)
        return form if np.array_equal(form.offsets(), offsets) else None

    @classmethod
    def confirmed(cls, offsets: Longs, swizzles: Iterable[Swizzle]) -> Form | None:
        """The form with these swizzles that gives every one of the offsets; None if there is none."""
        used = tuple(swizzle for swizzle in swizzles if swizzle.bits > 0)
        if any(base < 0 or abs(shift) < bits for bits, base, shift in used):
            return None
        form = cls.fitting(swizzled(used[::-1], offsets))  # Each swizzle is its own inverse.
        return form and form._replace(swizzles=used)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(prod(size for size, _ in mode) for mode in self.modes)

    @property
    def reach(self) -> int:
        """No offset is further from 0 than this before the swizzles."""
        return abs(self.start) + sum((size - 1) * abs(stride) for mode in self.modes for size, stride in mode)

    def swizzled(self, offsets: Offsets) -> Offsets:
        return swizzled(self.swizzles, offsets)

    def offsets(self) -> Longs:
        check_size(prod(max(length, 1) for length in self.shape), "elements")
        check_offset(self.reach + sum(abs(stride) for mode in self.modes for _, stride in mode))
        offsets = np.array(self.start, np.int64)
        for mode in self.modes:
            offsets = np.add.outer(offsets, mode_offsets(mode))
        return self.swizzled(offsets) - self.origin


def packed(shape: tuple[int, ...], fastest: int = -1, pad: int = 0, every: int = 1) -> Form:
    """Row-major, or with `fastest` = 0 column-major, with `pad` elements after each `every` contiguous lines.

    `every` is for a tile of rows and columns, and must divide its lines.
    """
    if every > 1:
        lines, length = shape if fastest else shape[::-1]
        pair = ((every, length), (lines // every, every * length + pad)), ((length, 1),)
        return Form(pair if fastest else pair[::-1])
    axes = range(len(shape)) if fastest == 0 else reversed(range(len(shape)))
    modes, stride = {}, 1
    for axis in axes:
        modes[axis] = ((shape[axis], stride),)
        stride, pad = stride * shape[axis] + pad, 0
    return Form(tuple(modes[axis] for axis in sorted(modes)))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Memory(Displayed):
    """A tile in shared memory. Get one from `tilescope.parse_memory`."""

    offsets: Longs  # Read-only, of the tile's shape, in elements.
    dtype: str | None = None
    name: str = ""
    space: int | None = None  # Elements reserved, where the notation says.
    base_bytes: int = 0  # The address of offset 0.
    arch: str | None = None
    evidence: str = ""  # How we know that this map is right.
    warnings: tuple[str, ...] = ()  # What is probably a mistake in the input.
    notes: tuple[str, ...] = ()
    spans: tuple[Location, ...] = ()  # The expressions of the source that it was computed from.
    form: Form | None = None  # The rule behind the offsets, if the notation gave one.
    formula: str = ""  # The same in C, if it was written so.
    library: str = ""  # "CuTe", "CK" or "Triton", if it was written for one. Each has its order of B's axes.
    dims: tuple[str, ...] = ()  # Where it is known to hold B: "n", "k" or "" for each axis.
    absent: NDArray[np.bool_] | None = None  # Elements that CK's pad transforms add, and nothing accesses.
    assumed_arch: str | None = None  # The target that its offsets are for, if they needed one and had none.
    swapped: bool = False  # The user transposed it, so its axes meet a layout's by position.
    # If CTAs split the tile: the step that each bit of a CTA's number makes. Offsets are within their CTA.
    cta_bases: tuple[tuple[int, ...], ...] = ()

    def __post_init__(self) -> None:
        given = np.asarray(self.offsets)
        if given.dtype.kind not in "iu" or not given.ndim or not given.size:
            raise LayoutError("a memory needs a whole-number offset for each of one or more elements")
        check_size(given.size, "elements")
        check_offset(max(int(given.max()), -int(given.min())))
        offsets = np.array(given, np.int64, order="C")
        offsets.flags.writeable = False
        object.__setattr__(self, "offsets", offsets)

    @classmethod
    def of(cls, form: Form, **facts: Any) -> Memory:
        return cls(offsets=form.offsets(), form=form, **facts)

    def __repr__(self) -> str:
        return f"<Memory {' '.join(filter(None, (shape_text(self.shape), self.dtype, self.name)))}>"

    @property
    def shape(self) -> tuple[int, ...]:
        return self.offsets.shape

    @property
    def b_order(self) -> tuple[str, ...]:
        """("n", "k") or ("k", "n") if it is known to hold B, and otherwise empty."""
        return tuple(filter(None, self.dims))

    @property
    def bits(self) -> int:
        """The width of an element."""
        if self.dtype is None:
            raise MissingOption("this needs the element type; give dtype, such as f16", "dtype")
        return element_bits(self.dtype)

    @cached_property
    def elements_reserved(self) -> int:
        """CuTe's cosize, or CK's element space size: gaps count, but no padding after the last element."""
        if self.space is not None:
            return self.space
        return int(self.offsets.max()) + 1 - min(int(self.offsets.min()), 0)

    @property
    def bytes(self) -> int:
        return -(-self.elements_reserved * self.bits // 8)

    @property
    def addresses(self) -> Longs:
        """The byte in which each element starts."""
        return self.base_bytes + self.offsets * self.bits // 8

    def transposed(self) -> Memory:
        """The same storage, with the last two axes swapped."""
        if len(self.shape) < 2:
            raise LayoutError("a tile with one dimension cannot be transposed")
        name = f"{self.name}, transposed" if self.name else ""
        turned = self.swapping(len(self.shape) - 2, len(self.shape) - 1)
        return replace(turned, name=name, swapped=not self.swapped)

    def swapping(self, first: int, second: int) -> Memory:
        order = [{first: second, second: first}.get(axis, axis) for axis in range(len(self.shape))]
        form = self.form and self.form._replace(modes=tuple(self.form.modes[axis] for axis in order))
        dims = self.dims and tuple(self.dims[axis] for axis in order)
        absent = None if self.absent is None else self.absent.transpose(order)
        offsets = self.offsets.transpose(order)
        bases = tuple(tuple(basis[axis] for axis in order) for basis in self.cta_bases)
        return replace(
            self, offsets=offsets, form=form, formula="", dims=dims, absent=absent, cta_bases=bases
        )

    def of_one_cta(self) -> Memory:
        """The part that CTA 0 has. Every other CTA keeps its own at the same offsets."""
        if not self.cta_bases:
            return self
        offsets = self.offsets[np.ix_(*first_part(self.shape, self.cta_bases))]
        form = self.form and Form.confirmed(offsets, self.form.swizzles)
        return replace(self, offsets=offsets, form=form, formula="", cta_bases=())

    def to(self, notation: str) -> str:
        """These offsets as "c", "cute", "ck" or "triton" text that parses back, given the shape.

        A tile that is known to hold B is written with its axes in that library's order.
        """
        from ..notations.memory.writing import write_memory

        return write_memory(self, notation)


@cache
def element_bits(dtype: str) -> int:
    """The bits that an element takes in memory."""
    bits = find_dtype(dtype).bits
    if not is_power_of_two(bits):
        raise LayoutError(
            f"{dtype} has {bits} bits, so its place depends on its packing; give the container, such as u8"
        )
    return bits
