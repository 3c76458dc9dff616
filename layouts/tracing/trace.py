"""The record of one block's run. The analysis reads only this, and so knows no instruction set."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ..core.memory import Longs
from ..hardware.arch import Arch
from .cells import Mask
from .clocks import Times
from .launch import Launch

Space = Literal["shared", "global"]
# An "atomic" access races only with a plain one. A read that polls a flag counts as atomic.
Strength = Literal["plain", "volatile", "atomic"]
# "other" is any function of its operands. "bits" may also pick an element apart, so it keeps no identity.
# "round" changes an integer, but only converts the bits of a float.
# "either" is one of two operands, and which one depends on data: on a third operand, if it has one.
Operation = Literal["convert", "round", "add", "mul", "fma", "either", "other", "bits"]


class Place(NamedTuple):
    file: str
    line: int


@dataclass(frozen=True, eq=False, slots=True)
class Site:
    """One instruction of the listing."""

    instruction: str  # Its opcode, as the listing spells it.
    line: int  # In the listing.
    frames: tuple[Place, ...] = ()  # Its line of source, and each call around it, innermost first.


@dataclass(eq=False, slots=True)
class Transfer:
    """One run of a memory instruction, by all the warps that reached it together."""

    site: Site
    space: Space
    is_load: bool
    op: str  # How it meets the banks, as `parse_op` reads it. Empty if no rule is known.
    active: Mask
    addresses: Longs  # [thread] in bytes, and -1 for none. For a bulk transfer, those of its pieces.
    cells: Longs  # [address, byte]: what was read or written there.
    epoch: int  # Transfers of one epoch have no barrier between them.
    held: Longs | None = None  # [thread, byte] in register order, where lanes exchange what they address.
    partner: Longs | None = None  # For a copy: each lane's address in the other space; -1 if it writes zeros.
    doubt: str = ""  # Why it cannot be counted.
    assumed: str = ""  # Why its count is only an assumption.
    bulk: bool = False  # TMA or a tensor core moved it, and no thread holds it.
    wavefronts: int | None = None  # Of a bulk transfer, where that is known.
    swizzle: int | None = None  # The span in bytes that a tensor map or a descriptor states.
    part: int = 0  # Which address of a two-address instruction this is. Only part 0 counts as a run.
    clocks: Times | None = None  # What is ordered before it, in each warp.
    strength: Strength = "plain"
    offered: Longs | None = None  # What each thread stored, where `cells` cannot say which of them won.
    possible: Longs | None = None  # Its addresses, where a branch on data may skip it.


@dataclass(eq=False, slots=True)
class Arithmetic:
    """One result for each thread, numbered from `first`. Idle threads' results are never used."""

    site: Site
    first: int
    dtype: str
    operation: Operation
    operands: tuple[Longs, ...]  # Refs.

    @property
    def count(self) -> int:
        return len(self.operands[0])


@dataclass(eq=False, slots=True)
class Product:
    """D = A B + C, once for each of some warps. D's results are numbered from `first`, in C's order."""

    site: Site
    first: int
    dtype: str
    warps: Longs
    a: Longs  # Refs [warp, m, k].
    b: Longs  # [warp, k, n].
    c: Longs  # [warp, m, n].
    fragments: dict[str, Longs]  # For each of A, B and D in registers: [lane, value] -> its flat index.
    epoch: int
    exact: bool = True  # False if the instruction also scales or negates.
    evidence: str = ""  # How the instruction's maps are known.

    @property
    def count(self) -> int:
        return self.c.size


class SharedBuffer(NamedTuple):
    name: str
    start: int
    size: int | None  # None for dynamic shared memory.


class TensorMemoryUse(NamedTuple):
    site: Site
    role: str  # As in a plan; "raw" for loads, stores and copies, and "alloc" or "dealloc".
    writes: bool
    column: int
    columns: int
    shape: tuple[int, int] = (0, 0)
    dtype: str = "f32"
    lane: int = 0
    fresh: bool = True  # A write that does not add to what was there.


class Remark(NamedTuple):
    """A fault of the kernel, or a part of it that was not followed."""

    kind: str
    site: Site
    text: str


class PartialBarrier(NamedTuple):
    """A barrier of the whole block, which some threads ended without reaching."""

    site: Site
    arrived: Mask
    first: int  # The transfers from `first` to before `last` ran while it waited.
    last: int


@dataclass(eq=False)
class Trace:
    name: str
    arch: Arch
    lanes: int
    launch: Launch
    buffers: list[SharedBuffer] = field(default_factory=list)
    transfers: list[Transfer] = field(default_factory=list)
    steps: list[Arithmetic | Product] = field(default_factory=list)
    results: int = 0
    tensor_memory: list[TensorMemoryUse] = field(default_factory=list)
    faults: list[Remark] = field(default_factory=list)
    unread: list[Remark] = field(default_factory=list)
    partial_barriers: list[PartialBarrier] = field(default_factory=list)
    # Barriers and waits that were not followed, each with the number of transfers before it.
    lost_waits: list[tuple[int, Site]] = field(default_factory=list)
    pointers: list[Longs] = field(default_factory=list)  # The refs of global addresses that are data.
    notes: list[str] = field(default_factory=list)
    instructions: int = 0  # Run, counting those of all warps that ran together as one.
    finished: bool = True  # Every thread ran to its end.
    lost_stores: bool = False  # Global memory may hold more than `transfers` says.
