"""CuTe's tensors: a pointer and a layout, and for a partition also what each thread holds."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...core.dtypes import DType
from ...core.errors import LayoutError
from ...core.layout import CopyAtom
from ...core.limits import check_size
from ...core.memory import Longs, Swizzle
from ...evaluation.values import Object, Pending, if_known
from . import algebra, slicing
from .slicing import Coord
from .strided import Composed, Leaf, Strided, any_leaves, pending_in
from .terms import Term

SHARED, GLOBAL, REGISTERS, TMEM, COORDINATES = "smem", "gmem", "rmem", "tmem", "coordinates"


@dataclass(frozen=True)
class Pointer(Object):
    """A pointer, or the flag that stands for one in a layout."""

    space: str = ""  # Empty if it is not known.
    dtype: DType | None = None
    swizzle: Swizzle | None = None  # It acts on bytes.
    address: int = 0  # In bytes, or in tensor memory's own form, if it was printed.
    offset: tuple[Leaf, ...] = ()  # The elements that were added to it, as the parts of a sum.
    source: Tensor | None = None  # The tensor that it was taken from.
    noun = "a pointer"
    fixed_by_type = False
    is_view = True

    @classmethod
    def of_bits(cls, space: str, bits: int, address: int = 0) -> Pointer:
        """As it is printed, with only its elements' width."""
        if bits < 1:
            raise LayoutError("the elements behind a pointer are at least 1 bit wide")
        return cls(space, DType("b1" if bits == 1 else f"u{bits}", bits), address=address)


@dataclass(frozen=True, eq=False)
class Holding:
    """Which elements of `whole` the threads have: thread t's value v is at threads[t] + values[v].

    A run-time length counts as 1 here. The partition's layout remembers it, and asks for it.
    """

    whole: Tensor
    threads: Longs  # [thread, axis]
    values: Longs  # [value, axis]
    active: Longs  # The threads that have a share. A thread layout may skip some numbers.
    name: str = ""  # Of the whole.
    dims: tuple[str, ...] = ()
    ctas: int = 0  # If not 0, CTAs divide the whole, and their threads follow each other.
    atom: CopyAtom | None = None
    registers: Tensor | None = None  # If these are the rows that ldmatrix or stmatrix addresses.
    is_load: bool | None = None
    instruction: str = ""  # Of an MMA.
    by_descriptor: bool = False  # An MMA reads it from shared memory itself.
    chosen: int | None = None  # The thread that the text names by its number.
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    def plain(self) -> Holding:
        """Without the copy atom, whose values are no longer together."""
        return replace(self, atom=None, registers=None)

    def reordered(self, order: Longs, first: int = 0) -> Holding:
        """With these of its values, counted from `first`."""
        order = order + first
        if order.min() < 0 or order.max() >= len(self.values):
            raise LayoutError("this reaches past the values that a thread has")
        start = self.values[order[0]]
        return replace(self, threads=self.threads + start, values=self.values[order] - start)


@dataclass(frozen=True, eq=False)
class Tensor(Object):
    pointer: Pointer
    layout: Strided  # Under any swizzle. Of a partition, it is one thread's.
    swizzled: Composed | None = None  # The layout's own swizzle, which acts on elements.
    start: tuple[Leaf, ...] = ()  # What slicing has added to the layout, as the parts of a sum.
    by_thread: tuple[tuple[Strided, Longs], ...] = ()  # A thread adds each layout at its own index.
    holding: Holding | None = None
    zeros: tuple[str, ...] = ()  # The run-time indices that were taken as 0.
    is_sliced: bool = False
    is_descriptors: bool = False  # CuTe has one descriptor in place of each atom's elements.
    lacks: Pending | None = None  # What to ask for, if it is made from something that the text lacks.
    is_tiled: bool = False  # Its later modes count the tiles that local_tile has cut.
    noun = "a tensor"
    fixed_by_type = False
    is_view = True

    def __str__(self) -> str:
        return f"tensor {id(self):x}"

    @property
    def steps(self) -> int:
        return 4 * len(self.layout.any_pairs)

    @property
    def term(self) -> Term:
        """Its layout."""
        return Term(self.swizzled.over(self.layout) if self.swizzled else self.layout)

    def viewed(self, operation: Callable[[Strided], Strided]) -> Tensor:
        """The same elements under another layout. `operation` must only choose among a layout's indices."""
        layout, holding = operation(self.layout), self.holding
        if holding:
            order = operation(_indices(self.layout))
            if (pending := pending_in(self.layout.shape)) and not pending_in(layout.shape):
                raise pending.missing()
            holding = holding.reordered(order.line()).plain()
        return replace(self, layout=layout, holding=holding)

    def __getitem__(self, coord: Coord) -> Tensor:
        if coord is None:
            return self
        kept, terms = slicing.sliced(self.layout, coord)
        holding = self.holding
        if holding:
            order, firsts = slicing.sliced(
                _indices(self.layout), slicing.within_known(coord, self.layout.shape)
            )
            holding = holding.reordered(Strided.of(order).line(), known_part(tuple(firsts)))
            if not isinstance(coord, tuple) or coord[0] is not None:  # It cuts into an atom's values.
                holding = holding.plain()
            elif holding.registers:
                holding = replace(holding, registers=holding.registers[coord])
        return replace(
            self,
            layout=Strided.of(kept),
            start=(*self.start, *(term for term in terms if term != 0)),
            holding=holding,
            zeros=tuple(dict.fromkeys((*self.zeros, *slicing.unknown_indices(coord)))),
            is_sliced=True,
        )

    def start_of(self, thread: int) -> tuple[Leaf, ...]:
        own = (slicing.terms_at(layout, int(indices[thread])) for layout, indices in self.by_thread)
        return (*self.start, *(term for terms in own for term in terms))

    def folded(self) -> Strided | None:
        """The layout with its swizzle turned into strides, if CuTe does that. Run-time ones are Pending.

        It does so for a slice that never steps through both a bit that the swizzle reads and the bit
        which that one flips. The flipped bits then only decide the signs of some strides.
        """
        if not (self.is_sliced and self.swizzled and isinstance(self.swizzled.layout, Strided)):
            return None
        return if_known(partial(_folded, self, self.swizzled.swizzle))

    @property
    def seen(self) -> Strided:
        """The layout whose shape CuTe's type has."""
        layout = self.folded() or self.layout
        return Strided.of([algebra.UNIT, *layout.modes[1:]]) if self.is_descriptors else layout


def known_part(terms: tuple[Leaf, ...]) -> int:
    return sum(term for term in terms if isinstance(term, int))


def _indices(layout: Strided) -> Strided:
    indices = Strided.compact(slicing.least_shape(layout.shape))
    check_size(indices.size, "values")
    return indices


def _folded(tensor: Tensor, swizzle: Swizzle) -> Strided | None:
    if not swizzle.bits or any(
        not isinstance(step, int) or step < 0 for step in any_leaves(tensor.layout.stride)
    ):
        return None
    mask, low = (1 << swizzle.bits) - 1, swizzle.base
    high = low + abs(swizzle.shift)
    reached = int(np.bitwise_or.reduce(tensor.layout.line()))
    if (reached >> low) & (reached >> high) & mask:
        return None
    starts = np.zeros(1, np.int64)
    for layout, indices in tensor.by_thread:
        starts = starts + layout.line()[indices]
    varying = int(np.bitwise_or.reduce(starts))

    def bit(place: int, partner: int) -> tuple[Leaf, Leaf]:
        is_dynamic = varying >> partner & 1
        return 2, Pending() if is_dynamic else swizzle(1 << place)

    pairs: list[tuple[Leaf, Leaf]] = [(1 << low, 1)]
    pairs += (bit(low + index, high + index) for index in range(swizzle.bits))
    pairs.append((1 << (high - low - swizzle.bits), 1 << (low + swizzle.bits)))
    pairs += (bit(high + index, low + index) for index in range(swizzle.bits))
    return algebra.composition(Strided.flat([*pairs, (1, 1 << (high + swizzle.bits))]), tensor.layout)
