"""What an operation of TTGIR moves, and the parts that all kinds of them are priced with."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ....core.digits import Ints
from ....core.dtypes import find_dtype
from ....core.errors import LayoutError
from ....core.evidence import AS_TRITON
from ....core.layout import Layout
from ....core.memory import Form, Longs, Memory
from ....hardware.arch import Arch
from ....notations.document import Request
from ....notations.triton import distributed, shared
from ....notations.triton.attributes import DISTRIBUTED, SHARED, TensorType
from ....notations.triton.distributed import Bases
from ....notations.triton.lowering import lowered
from ....notations.triton.program import ValueType
from ....syntax.mlir import Operation
from ....syntax.source import Source
from ....tracing.cells import Mask
from ....tracing.launch import Launch
from ....tracing.trace import Site, Space, Trace, Transfer
from ..costs import counted
from ..report import Part

WIDEST_BITS = 128


@dataclass(eq=False, kw_only=True)
class Move:
    """One operation's work in one space."""

    operation: Operation
    space: Space
    is_load: bool
    instruction: str
    part: Part
    evidence: str = ""
    doubt: str = ""  # Why it has no count.
    buffer: Operation | None = None  # The local_alloc that it accesses.


def with_registers(like: Layout, bases: Bases, register: Sequence[tuple[int, ...]]) -> Layout:
    """The layout of one CTA's threads, with these bases for its registers."""
    names = ("shape", "dims", "lanes", "arch", "dtype", "evidence", "library")
    return Layout.from_bases(
        bases.lane + bases.warp, register, **{name: getattr(like, name) for name in names}
    )


@dataclass(frozen=True, eq=False)
class Registers:
    """A tensor in the registers of one CTA. Triton moves a register that is a copy only once."""

    type: ValueType
    bases: Bases
    arch: Arch

    @property
    def bits(self) -> int:
        return find_dtype(self.type.dtype).bits

    @cached_property
    def layout(self) -> Layout:
        type = TensorType(self.type.attribute, self.type.shape, self.type.dtype)
        whole = lowered(type, Request(Source.of(""), "", arch=self.arch.name))
        if whole.lanes not in self.arch.waves:
            raise LayoutError(
                f"this tensor has {whole.lanes} lanes to a warp, which {self.arch.name} does not"
            )
        return with_registers(whole, self.bases, self.bases.register)

    @property
    def leaders(self) -> Mask:
        """[thread]: of the threads that hold the same elements, the first. Only it stores them."""
        copies = sum(
            1 << bit for bit, basis in enumerate(self.bases.lane + self.bases.warp) if not any(basis)
        )
        return np.asarray(np.arange(self.layout.threads) & copies == 0)

    def by_instruction(self, table: Longs | Mask, vector: int) -> Longs:
        """[warp's instruction, lane]: a tile's entry for the first element of each vector."""
        coords: Ints = self.layout.coords[:, ::vector]
        return self.in_warps(np.broadcast_to(table, self.type.shape)[tuple(np.moveaxis(coords, -1, 0))])

    def in_warps(self, table: Longs | Mask) -> Longs:
        """From [thread, instruction]."""
        lanes = self.layout.lanes
        return np.asarray(
            table.reshape(-1, lanes, table.shape[1]).swapaxes(1, 2).reshape(-1, lanes), np.int64
        )


@dataclass(eq=False)
class Target:
    """Makes the layouts and memories of one kernel for its GPU, each once."""

    arch: Arch
    _made: dict[object, Registers | Memory] = field(default_factory=dict)

    def registers(self, type: ValueType) -> Registers:
        if type.attribute.kind not in DISTRIBUTED:
            raise LayoutError(f"a tensor in registers cannot have the encoding {type.attribute.kind}")
        key = type.shape, type.dtype, str(type.attribute)
        if key not in self._made:
            bases = distributed.bases_of(type.attribute, type.shape)
            self._made[key] = Registers(
                type, bases._replace(register=list(filter(any, bases.register))), self.arch
            )
        found = self._made[key]
        assert isinstance(found, Registers)
        return found

    def memory(self, type: ValueType) -> Memory:
        """Of a slice, the first: every other meets the banks as that one does."""
        if type.attribute.kind not in SHARED:
            raise LayoutError(f"shared memory cannot have the encoding {type.attribute.kind}")
        key = type.shape, type.dtype, str(type.attribute), type.allocation
        if key not in self._made:
            placed = shared.placement(type.attribute, type.allocation, find_dtype(type.dtype).bits)
            offsets = placed.offsets[tuple(map(slice, type.shape))]
            self._made[key] = Memory(
                offsets=offsets,
                form=Form.confirmed(offsets, placed.swizzles),
                cta_bases=placed.cta_bases if type.allocation == type.shape else (),
                dtype=type.dtype,
                name=str(type.attribute),
                arch=self.arch.name,
                evidence=AS_TRITON,
                library="Triton",
            )
        found = self._made[key]
        assert isinstance(found, Memory)
        return found


class Pass(NamedTuple):
    """One run of an operation, as [warp's instruction, lane], and how often it ran."""

    times: int
    addresses: Longs
    partner: Longs | None = None
    active: Mask | None = None  # If not just the lanes that have an address.


def priced(
    arch: Arch, space: Space, op: str, lane_bytes: int, passes: list[Pass], doubt: str = ""
) -> tuple[Part, str, str]:
    """The counts, their evidence, and why there are none."""
    trace = Trace("", arch, passes[0].addresses.shape[1], Launch((1, 1, 1)))
    total, evidence, why = None, "", ""
    for times, addresses, partner, active in passes:
        transfer = Transfer(
            site=Site(op, 0),
            space=space,
            is_load=op.startswith("ld"),
            op=op,
            active=(addresses >= 0 if active is None else active).ravel(),
            addresses=addresses.ravel(),
            cells=np.empty((0, lane_bytes), np.int64),
            epoch=0,
            partner=None if partner is None else partner.ravel(),
            doubt=doubt,
        )
        part, own, lacking = counted(trace, [transfer])
        total, evidence, why = summed(total, part, times), own or evidence, lacking or why
    assert total is not None
    return total, evidence, why


def summed(total: Part | None, part: Part, times: int) -> Part:
    counts: dict[str, Any] = {}
    for name in ("executed", "wavefronts", "ideal", "sectors", "ideal_sectors"):
        before, more = getattr(total, name) if total else 0, getattr(part, name)
        counts[name] = None if before is None or more is None else before + more * times
    worse = part if total is None or (part.ways or 0) > (total.ways or 0) else total
    return replace(worse, traffic=None, **counts)


def ptx_width(lane_bytes: int, bits: int) -> str:
    """Such as 'v4.b32'."""
    word = min(max(bits, 32), 8 * lane_bytes)
    count = 8 * lane_bytes // word
    return f"v{count}.b{word}" if count > 1 else f"b{word}"
