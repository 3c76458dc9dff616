"""One access of shared memory, and which axis of its layout meets which axis of its memory.

A is (m, k) and an accumulator (m, n) in every library, but they disagree about B. So B's axes are matched by
name, and all others by position.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from .arguments import is_whole
from .errors import LayoutError, Location
from .layout import Layout
from .memory import Memory, packed
from .wording import as_text, quoted

Order = tuple[str, ...]

N_K: Order = ("n", "k")
K_N: Order = ("k", "n")
B_ORDERS = {"CuTe": N_K, "CK": N_K, "Triton": K_N}  # How each library indexes a tile of B in memory.


class GlobalMatrix(NamedTuple):
    """The matrix that cp.async copies a tile from. The tile's first element starts a 128-byte line."""

    pitch: int | None = None  # The elements from one row, or column, to the next. None is the default.
    col_major: bool = False

    @property
    def fastest(self) -> int:
        return 0 if self.col_major else -1

    def tile(self, shape: tuple[int, ...], dtype: str | None) -> Memory:
        """The tile at its corner. This needs the pitch."""
        pitch, length = self.pitch, shape[self.fastest]
        if pitch is None or not is_whole(pitch) or pitch < length:
            raise LayoutError(
                f"the pitch is in elements, and at least the tile's {length}, not {quoted(pitch)}"
            )
        return Memory.of(packed(shape, self.fastest, int(pitch) - length), dtype=dtype)

    def __str__(self) -> str:
        lines = "columns" if self.col_major else "rows"
        return f"a global matrix whose {lines} are {self.pitch:,} elements apart"


DEFAULT_MATRIX = GlobalMatrix()


@dataclass(frozen=True, eq=False, kw_only=True)
class Access:
    """A layout that one instruction moves to or from a memory. Only `analysis.assembly` makes these."""

    layout: Layout  # Its axes are in the memory's order.
    memory: Memory
    instruction: str  # Such as "ld" or "ldmatrix.x4.trans".
    lane_bytes: int | None  # None: the widest that the memory allows.
    arch: str
    name: str = ""  # Such as "read".
    operand: str = ""  # Of a product, such as "B".
    location: Location | None = None  # Where the layout's text has it.
    matrix: GlobalMatrix = DEFAULT_MATRIX  # Only cp.async depends on it.

    @property
    def axes(self) -> str:
        return axes_met(self.layout, self.memory)


def with_axes(memory: Memory, text: object) -> Memory:
    """The memory, whose first two axes the user says to be 'n,k', 'kn', ('n', 'k') or the like."""
    order = read_order(text)
    if len(memory.shape) < 2:
        raise LayoutError("a tile of B has two axes, and this memory has one; leave the axes out")
    return replace(memory, dims=(*order, *[""] * (len(memory.shape) - 2)))


def read_order(text: object) -> Order:
    order = tuple(re.sub(r"[\s,x'()\[\]]", "", as_text(text).lower()))
    if order not in (N_K, K_N):
        raise LayoutError(f"{quoted(text)} is not an order of B's axes; give n,k or k,n")
    return order


def holds_b(layout: Layout) -> bool:
    """Whether a layout is a B whose axes are matched by name. One that the user transposed is not."""
    return layout.dims[-2:] in (N_K, K_N) and not layout.swapped


def with_b_order(layout: Layout, order: Order) -> Layout:
    """The layout, with B's axes in this order."""
    if holds_b(layout) and layout.dims[-2:] == order[::-1]:
        return replace(layout.transposed(), swapped=False)
    return layout


def usual_b_order(layouts: Sequence[Layout], memory: Memory | None = None) -> Order:
    """How a tile orders B: as the user says, else as the memory's library does, else as the layouts' does.

    It is empty if no layout is a B, or if the user transposed the memory.
    """
    wanted = [B_ORDERS.get(one.library, one.dims[-2:]) for one in layouts if holds_b(one)]
    if not wanted or (memory and memory.swapped and not memory.dims):
        return ()
    if memory and memory.dims:
        return memory.b_order
    return B_ORDERS.get(memory.library if memory else "", N_K if N_K in wanted else K_N)


def _b_order(layouts: Sequence[Layout], memory: Memory) -> Order:
    """The usual order, unless only the other fits, and neither the user nor one library rules that out."""
    order, operands = usual_b_order(layouts, memory), list(filter(holds_b, layouts))
    certain = memory.dims or (memory.library and any(one.library == memory.library for one in operands))
    if not certain and all(_fits_only_as_given(one, order, memory) for one in operands):
        return order[::-1]
    return order


def _fits_only_as_given(layout: Layout, order: Order, memory: Memory) -> bool:
    def fits(shape: tuple[int, ...]) -> bool:
        return all(part and length % part == 0 for length, part in zip(memory.shape, shape, strict=False))

    return fits(layout.shape) and not fits(with_b_order(layout, order).shape)


def matched(layouts: Sequence[Layout], memory: Memory) -> tuple[list[Layout], Memory]:
    """The layouts with their axes in the memory's order, and the memory with the names of B's axes."""
    order = _b_order(layouts, memory)
    turned = [with_b_order(layout, order) for layout in layouts]
    if not order:
        return turned, memory
    batches = len(next(filter(holds_b, turned)).dims) - 2
    dims = (*[""] * batches, *order, *[""] * len(memory.shape))[: len(memory.shape)]
    return turned, replace(memory, dims=dims) if set(order) <= set(dims) else memory


def axes_met(layout: Layout, memory: Memory) -> str:
    """A sentence on what the tile's axes are to a matched layout, and why."""
    dims = layout.dims[: len(memory.shape)]
    if len(dims) == len(memory.shape) == 2:
        met = f"The tile's rows are {dims[0]} and its columns {dims[1]}"
    else:
        met = "The tile's " + ", ".join(f"axis {axis} is {dim}" for axis, dim in enumerate(dims))
    if layout.swapped:
        return f"{met}, since the layout was transposed."
    if not holds_b(layout) or not memory.dims:
        return f"{met}, by position."
    library = memory.library or layout.library
    if library not in B_ORDERS:
        return f"{met}."
    if B_ORDERS[library] == dims[-2:]:
        return f"{met}, as {library} orders B."
    return f"{met}, although {library} orders B as ({', '.join(B_ORDERS[library])})."


def as_library_orders(memory: Memory, library: str) -> Memory:
    """A tile that is known to hold B, with its axes as that library's code must give them."""
    named = memory.b_order
    if named and named[::-1] == B_ORDERS.get(library):
        return memory.swapping(*map(memory.dims.index, named))
    return memory
