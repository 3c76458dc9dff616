"""Which element each (thread, value) holds: the type that every notation lowers to."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .arguments import in_order, is_whole
from .digits import Digit, Ints, along, digits_of, split_at, weighted, xor_table
from .displayed import Displayed
from .errors import LayoutError, Location
from .limits import check_size
from .memory import Memory
from .query import Query
from .wording import as_text, plural, quoted, shape_text

REST = "rest"  # How the name of a later axis starts, if that only counts stages or tiles.


class Owner(NamedTuple):
    """One holder of an element."""

    thread: int
    cta: int
    warp: int  # Within its CTA.
    lane: int
    value: int

    def __str__(self) -> str:
        cta = f"CTA {self.cta}, " if self.cta else ""
        return f"{cta}warp {self.warp}, lane {self.lane}, thread {self.thread}, value {self.value}"


class Origin(Protocol):
    """A layout in its own notation. `str` of it is text that parses back."""

    @property
    def notation(self) -> str: ...

    def transposed(self) -> Origin | None: ...


class CopyAtom(NamedTuple):
    """What a layout's own text says about the instruction that copies it."""

    name: str
    instruction: str = ""  # Such as "ldmatrix.x4"; empty for plain loads and stores.
    lane_bytes: int | None = None  # None if the atom is not known.
    exact: bool = True  # Else the width is an upper bound.
    registers: Layout | None = None  # If the layout is the rows that ldmatrix or stmatrix addresses.

    @property
    def moves_matrices(self) -> bool:
        return self.instruction.startswith(("ldmatrix", "stmatrix"))


class Partition(NamedTuple):
    """What a layout knows of the CuTe tensor that it divides among threads."""

    tensor: str  # The name that picks it, if one does.
    share: Callable[[int], str]  # One thread's part, as CuTe prints it. An export knows only one thread's.
    memory: Memory | None  # Its offsets, if threads access it in shared memory.
    stage: Layout | None  # Its first two modes, if the others only repeat them. `memory` then has just those.
    is_load: bool | None
    thread: int | None  # The one that the text names by its number.
    arch: str  # Whose bank rule counts if nothing names a target.


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Layout(Displayed):
    """A tile spread over threads and their registers. Get one from `tilescope.parse`.

    thread = warp * lanes + lane, with the CTA slowest, and values are in register order.
    It is given by digits if their steps add up to its map, and otherwise by a table.
    """

    shape: tuple[int, ...]
    dims: tuple[str, ...]
    lanes: int
    thread_digits: tuple[Digit, ...] = ()  # Slowest first, as are the value digits.
    value_digits: tuple[Digit, ...] = ()
    table: Ints | None = None  # In place of the digits; see `from_table`.
    ctas: int = 1
    group: int = 1  # In a sparse operand: the neighbours along k that a slot stands for, from its coordinate.
    slots: tuple[str, ...] = ()  # For an instruction: where each value sits, such as "v1[15:0]".
    name: str = ""
    arch: str | None = None
    dtype: str | None = None
    evidence: str = ""  # How we know that this map is right.
    warnings: tuple[str, ...] = ()  # What is probably a mistake in the input.
    notes: tuple[str, ...] = ()  # Defaults that were used, and other things worth knowing.
    spans: tuple[Location, ...] = ()  # The expressions of the source that it was computed from.
    library: str = ""  # "CuTe" or "Triton", whose habits then give the defaults of an access.
    copy_atom: CopyAtom | None = None
    partition: Partition | None = None
    swapped: bool = False  # By `transposed`, so its axes meet a memory's or another layout's by position.
    origin: Origin | None = None
    source: Query | None = None  # What `parse` was given, if that still yields this layout.

    def __post_init__(self) -> None:
        # An empty axis must not hide a huge one, whose offsets would still be computed.
        check_size(prod(max(length, 1) for length in self.shape), "elements")
        digits = self.thread_digits + self.value_digits
        check_size(prod(max(digit.size, 1) for digit in digits), "slots (threads x values)")

    @classmethod
    def from_table(cls, coords: ArrayLike, *, shape: Sequence[int], lanes: int, **facts: Any) -> Layout:
        """From [thread, value, dim], with -1 in empty slots. It gets digits if any give that table."""
        given = np.asarray(coords)
        check_size(prod(given.shape[:2]), "slots (threads x values)")
        if given.ndim != 3 or given.shape[2] != len(shape):
            raise LayoutError(
                f"a table for this tile is indexed by thread, value and {len(shape)} dimensions"
            )
        empty = (given == -1).all(axis=2, keepdims=True)
        if (((given < 0) & ~empty) | (given >= np.array(shape))).any():
            raise LayoutError(f"this layout reaches outside its {shape_text(shape)} tile")
        table = given.astype(np.int32)
        table.flags.writeable = False
        facts |= {"shape": tuple(map(int, shape)), "lanes": lanes}
        threads, values = (digits_of(table[:, 0]), digits_of(table[0])) if table.size else (None, None)
        if threads is None or values is None or not np.array_equal(table, table[:, :1] + table[:1]):
            return cls(table=table, **facts)
        warp, lane = split_at(threads, lanes) or (threads, ())
        return cls(thread_digits=warp + lane, value_digits=values, **facts)

    @classmethod
    def from_elements(
        cls,
        elements: NDArray[np.integer],
        *,
        shape: Sequence[int],
        order: Literal["C", "F"] = "C",
        **facts: Any,
    ) -> Layout:
        """From [thread, value] -> the element's number, row-major or with "F" column-major; -1 for none."""
        coords = np.stack(np.unravel_index(np.maximum(elements, 0), shape, order), axis=-1)
        coords[elements < 0] = -1
        return cls.from_table(coords, shape=shape, **facts)

    @classmethod
    def from_bases(
        cls,
        thread_bases: Sequence[Sequence[int]],
        value_bases: Sequence[Sequence[int]],
        *,
        shape: Sequence[int],
        **facts: Any,
    ) -> Layout:
        """From the coordinates of each bit, lowest first, which combine by XOR."""
        check_size(1 << (len(thread_bases) + len(value_bases)), "slots (threads x values)")
        check_size(prod(shape), "elements")
        bases = [*thread_bases, *value_bases]
        if any(not 0 <= step < size for basis in bases for step, size in zip(basis, shape, strict=True)):
            raise LayoutError(f"a basis of this layout lies outside its {shape_text(shape)} tile")
        threads, values = (xor_table(part, len(shape)) for part in (thread_bases, value_bases))
        return cls.from_table(threads[:, None] ^ values, shape=shape, **facts)

    def __repr__(self) -> str:
        shape = shape_text(self.shape)
        return f"<Layout {shape}: {plural(self.threads, 'thread')} x {plural(self.values, 'value')}>"

    def __getstate__(self) -> dict[str, object]:
        """Without `coords`, which is large and quickly remade."""
        return {name: value for name, value in vars(self).items() if name != "coords"}

    @property
    def threads(self) -> int:
        return prod(digit.size for digit in self.thread_digits) if self.table is None else len(self.table)

    @property
    def values(self) -> int:
        """Slots per thread."""
        return prod(digit.size for digit in self.value_digits) if self.table is None else self.table.shape[1]

    @property
    def warps(self) -> int:
        """In all CTAs together."""
        return -(-self.threads // self.lanes) if self.lanes else 0

    @property
    def main_axes(self) -> tuple[int, int]:
        """The two that are drawn down and across by default."""
        rank = len(self.shape)
        return (0, 1) if self.dims[-1].startswith(REST) else (rank - 2, rank - 1)

    @property
    def has_digits(self) -> bool:
        return self.table is None

    @property
    def group_shape(self) -> tuple[int, ...]:
        """How many elements a slot stands for along each axis."""
        return tuple(self.group if dim == "k" else 1 for dim in self.dims)

    def group_starts(self, order: Sequence[int] | None = None) -> Ints | slice:
        """The first of each element's group, numbered as by `elements`. It indexes a table over them."""
        if self.group == 1:
            return slice(None)
        axes = range(len(self.shape)) if order is None else order
        shape, sizes = ([lengths[axis] for axis in axes] for lengths in (self.shape, self.group_shape))
        starts = [index - index % size for index, size in zip(np.indices(shape), sizes, strict=True)]
        return np.asarray(np.ravel_multi_index(starts, shape), np.int32).ravel()

    @cached_property
    def coords(self) -> Ints:
        """Read-only [thread, value, dim]; -1 where a slot holds nothing."""
        if self.table is not None:
            view = self.table.view()
            view.flags.writeable = False
            return view
        planes = np.empty((len(self.shape), self.threads, self.values), np.int32)
        for axis, plane in enumerate(planes):
            along(self.thread_digits + self.value_digits, axis, plane.ravel())
        planes.flags.writeable = False
        return planes.transpose(1, 2, 0)

    def strides(self, order: Sequence[int] | None = None) -> list[int]:
        """What a step along each axis adds to an element's number, row-major with the axes in `order`."""
        strides, stride = [0] * len(self.shape), 1
        for axis in reversed(range(len(self.shape)) if order is None else order):
            strides[axis], stride = stride, stride * self.shape[axis]
        return strides

    def elements(self, order: Sequence[int] | None = None) -> Ints:
        """[thread, value]: each slot's element, numbered row-major with the axes in `order`; else -1."""
        strides = self.strides(order)
        if self.table is not None:
            return np.maximum(self.table @ np.array(strides, np.int32), -1)
        return weighted(self.thread_digits + self.value_digits, strides).reshape(self.threads, self.values)

    def element(self, at: int | Sequence[int]) -> tuple[int, ...]:
        """`at` as a coordinate of this tile; an error if it is none."""
        index: list[Any] | None = [at] if is_whole(at) else in_order(at, len(self.shape))
        if index is None or not all(map(is_whole, index)):
            raise LayoutError(f"{quoted(at)} is not an element; give whole numbers, such as (17, 40)")
        shape = shape_text(self.shape)
        if len(index) != len(self.shape):
            raise LayoutError(f"an element of this {shape} tile has {plural(len(self.shape), 'coordinate')}")
        for dim, position, length in zip(self.dims, index, self.shape, strict=True):
            if not 0 <= position < length:
                raise LayoutError(
                    f"{dim} = {as_text(position)} is outside the {shape} tile; coordinates start at 0"
                )
        return tuple(map(int, index))

    def slots_holding(self, at: int | Sequence[int]) -> NDArray[np.intp]:
        """Every slot that holds an element, numbered thread * values + value."""
        first = [index - index % size for index, size in zip(self.element(at), self.group_shape, strict=True)]
        return np.flatnonzero(self.elements() == np.ravel_multi_index(first, self.shape))

    def owner(self, slot: int) -> Owner:
        """Where slot number thread * values + value is."""
        return Owner(*self._fields_of(int(slot)))

    def _fields_of(self, slots: Any) -> tuple[Any, ...]:
        """The fields of an Owner, for one slot or an array of them."""
        thread, value = divmod(slots, self.values)
        cta, within = divmod(thread, self.threads // self.ctas)
        return thread, cta, *divmod(within, self.lanes), value

    def describe(self, owner: Owner) -> str:
        """A holder in words, with its register if that is known."""
        cta = "CTA 0, " if self.ctas > 1 and not owner.cta else ""
        return f"{cta}{owner}" + (f" in {self.slots[owner.value]}" if self.slots else "")

    def owners(self, at: int | Sequence[int]) -> list[Owner]:
        """Every holder of an element, by thread and then by value."""
        return list(map(Owner, *(field.tolist() for field in self._fields_of(self.slots_holding(at)))))

    def transposed(self) -> Layout:
        """The same ownership, with the last two axes swapped."""
        rank = len(self.shape)
        if rank < 2:
            raise LayoutError("a tile with one dimension cannot be transposed")
        swap: dict[int | None, int] = {rank - 2: rank - 1, rank - 1: rank - 2}

        def moved(digits: tuple[Digit, ...]) -> tuple[Digit, ...]:
            return tuple(digit._replace(axis=swap.get(digit.axis, digit.axis)) for digit in digits)

        atom = self.copy_atom
        if atom and atom.registers:
            atom = atom._replace(registers=atom.registers.transposed())
        return replace(
            self,
            copy_atom=atom,
            partition=None,
            swapped=not self.swapped,
            shape=(*self.shape[:-2], self.shape[-1], self.shape[-2]),
            dims=(*self.dims[:-2], self.dims[-1], self.dims[-2]),
            thread_digits=moved(self.thread_digits),
            value_digits=moved(self.value_digits),
            table=None if self.table is None else self.table[..., [*range(rank - 2), rank - 1, rank - 2]],
            origin=self.origin and self.origin.transposed(),
            source=None,
        )

    def to(self, notation: str) -> str:
        """This layout as "ck", "cute" or "triton" text that parses back, given the shape."""
        from ..notations.translate import translate

        return translate(self, notation)
