"""What TTGIR's operations move through shared memory, with the instruction that Triton would choose."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from math import prod

import numpy as np

from ....core.dtypes import find_dtype
from ....core.errors import LayoutError
from ....core.evidence import Level
from ....core.layout import Layout
from ....core.memory import Memory
from ....hardware.bank_rules import bank_rule, check_op
from ....hardware.shared_ops import ROW_BYTES, WORD_BYTES, Op
from ....notations.triton.attributes import SHARED
from ....notations.triton.program import Program, ValueType
from ....syntax.mlir import Operation
from ...vectors import InstructionPlan, TiledLayout, plan
from ..costs import BULK, TENSOR_CORE
from ..report import Part, Window
from .moves import WIDEST_BITS, Move, Pass, Registers, Target, priced, ptx_width, summed, with_registers

_WAVEFRONT_BYTES = 128
_WARPGROUP = 4
_SCRATCH = "Triton lays its scratch memory out only when it lowers the operation"
_LEAST = (
    f"{Level.ASSUMED}: no conflict and whole words, as Triton aims for when it lays out a "
    "conversion's scratch"
)


def widest_vector(layout: Layout, memory: Memory) -> int:
    """How many of a thread's values, in their own order, are neighbours in memory everywhere."""
    offsets, vector = memory.offsets.ravel()[layout.elements()], 1
    while 2 * vector <= min(layout.values, WIDEST_BITS // memory.bits):
        runs = offsets.reshape(-1, 2 * vector)
        if (runs != runs[:, :1] // (2 * vector) * (2 * vector) + np.arange(2 * vector)).any():
            break
        vector *= 2
    return vector


def _neighbours_first(registers: Registers, memory: Memory) -> Layout:
    """The layout with its registers renamed, so that those which share a word of memory come first."""
    bases, layout = registers.bases, registers.layout
    word = 8 * WORD_BYTES // memory.bits
    ordered = sorted(bases.register, key=lambda basis: min(int(memory.offsets[basis]), word))
    return layout if ordered == bases.register else with_registers(layout, bases, ordered)


def _planned(registers: Registers, memory: Memory, kind: str) -> tuple[Layout, InstructionPlan]:
    """Triton takes ldmatrix or stmatrix wherever one fits, and else the widest vector."""
    layout = _neighbours_first(registers, memory)
    cover = TiledLayout(layout, memory.shape)
    for trans in (False, True):
        with suppress(LayoutError):
            check_op(op := Op(f"{kind}matrix", None, trans, ROW_BYTES), registers.arch)
            return layout, plan(cover, memory, op)
    return layout, plan(cover, memory, Op(kind))


def _in_shared(program: Program, operation: Operation) -> list[ValueType]:
    return [type for type in program.types(operation) if type.attribute.kind in SHARED]


def local_access(
    operation: Operation, times: int, program: Program, target: Target, is_load: bool
) -> Iterator[Move]:
    """local_load, local_store, or a local_alloc that is given a tensor."""
    types = program.types(operation)
    if len(types) != 2 or types[0].shape != types[1].shape:
        raise LayoutError("this needs a tensor and a memdesc of one shape")
    tensor, memdesc = types[::-1] if is_load else types
    registers, memory, kind = target.registers(tensor), target.memory(memdesc), "ld" if is_load else "st"
    layout, planned = _planned(registers, memory, kind)
    op = planned.op
    assert op.lane_bytes is not None
    part, evidence, doubt = priced(
        target.arch, "shared", str(op), op.lane_bytes, [Pass(times, planned.addresses(memory))]
    )
    if target.arch.vendor == "AMD":
        instruction = bank_rule(op, target.arch, layout.lanes).name
    elif op.is_matrix:
        instruction = f"{op.kind}.sync.aligned.m8n8.x{op.matrices}{'.trans' if op.trans else ''}.shared.b16"
    else:
        instruction = f"{kind}.shared.{ptx_width(op.lane_bytes, memory.bits)}"
    views = operation.operands[:1] if is_load else operation.results[:1] or operation.operands[1:2]
    yield Move(
        operation=operation,
        space="shared",
        is_load=is_load,
        instruction=instruction,
        part=replace(part, layout=layout, memory=memory),
        evidence=evidence,
        doubt=doubt,
        buffer=next((one for view in views for one in program.buffers(view)), None),
    )


def wgmma_reads(operation: Operation, times: int, program: Program, target: Target) -> Iterator[Move]:
    """Each warpgroup's instruction reads its 64 rows of A, unless they are in registers, and all of its B."""
    types = program.types(operation)
    if len(types) != 3 or len(operation.operands) < 2 or any(len(type.shape) != 2 for type in types):
        raise LayoutError("this needs the types of A, B and the result, each with two dimensions")
    sums, depth = target.registers(types[2]), types[0].shape[1]
    _, n, k = types[2].attribute.powers("instrShape", 3)
    # One instruction gives each thread n / 2 values.
    runs = times * sums.layout.warps // _WARPGROUP * max(2 * sums.layout.values // n, 1) * max(depth // k, 1)
    is_first = True
    for type, value, lines in zip(types[:2], operation.operands, (64, n), strict=False):
        if type.attribute.kind in SHARED:
            wavefronts = runs * lines * k * find_dtype(type.dtype).bits // 8 // _WAVEFRONT_BYTES
            part = Part(
                executed=runs * _WARPGROUP if is_first else 0, wavefronts=wavefronts, ideal=wavefronts, ways=1
            )
            yield Move(
                operation=operation,
                space="shared",
                is_load=True,
                instruction=f"wgmma.mma_async.sync.aligned.m64n{n}k{k}",
                part=replace(part, memory=target.memory(type)),
                evidence=TENSOR_CORE,
                buffer=next(iter(program.buffers(value)), None),
            )
            is_first = False


def by_hardware(
    operation: Operation, program: Program, target: Target, instruction: str, is_load: bool
) -> Iterator[Move]:
    """TMA, or a tensor core, moves whole tiles. The barriers beside them have one element."""
    tiles = [type for type in _in_shared(program, operation) if prod(type.shape) > 1 and type.dtype != "s64"]
    views = [buffers[0] for value in operation.operands if (buffers := program.buffers(value))]
    buffers = [one for one in views if any(type.dtype != "s64" for type in _in_shared(program, one))]
    for place, type in enumerate(tiles):
        part = Part(memory=target.memory(type))
        buffer = buffers[place] if len(buffers) == len(tiles) else None
        yield Move(
            operation=operation,
            space="shared",
            is_load=is_load,
            instruction=instruction,
            part=part,
            doubt=BULK,
            buffer=buffer,
        )


def conversion_kind(source: Registers, target: Registers) -> str:
    """Triton shuffles only within unchanged warps, where at most one lane bit becomes a register's."""
    a, b = source.bases, target.bases
    if (a.warp, a.block) != (b.warp, b.block):
        return "shared"
    if a.lane == b.lane and set(b.register) <= set(a.register):
        return "same" if a.register == b.register else "registers"
    exchanged = max(len(set(one.lane) & set(other.register)) for one, other in ((a, b), (b, a)))
    return "lanes" if exchanged < 2 else "shared"


def _scratch(operation: Operation, is_load: bool, registers: Registers, part: Part, doubt: str) -> Move:
    names = ("ds_write", "ds_read") if registers.arch.family.startswith("cdna") else ("ds_store", "ds_load")
    if registers.arch.vendor == "NVIDIA":
        names = ("st.shared", "ld.shared")
    name = (operation.results if is_load else operation.operands)[0].name
    return Move(
        operation=operation,
        space="shared",
        is_load=is_load,
        instruction=names[is_load],
        part=replace(
            part, tensor=name, layout=registers.layout, window=Window.whole(name, registers.type.shape)
        ),
        evidence="" if doubt else _LEAST,
        doubt=doubt,
    )


def through_scratch(operation: Operation, times: int, source: Registers, target: Registers) -> Iterator[Move]:
    """A conversion's store and load. They are counted only if each lane moves whole words of its own."""
    bits = source.bits
    in_common = bits << len(set(source.bases.register) & set(target.bases.register))
    has_copies = not all(any(basis) for side in (source, target) for basis in side.bases.lane)
    is_known = in_common >= 8 * WORD_BYTES and not has_copies and source.arch.vendor == "NVIDIA"
    for is_load, side in enumerate((source, target)):
        least = side.layout.threads * side.layout.values * bits // 8 // _WAVEFRONT_BYTES
        part = summed(None, Part(wavefronts=least, ideal=least, ways=1), times) if is_known else Part()
        yield _scratch(operation, bool(is_load), side, part, "" if is_known else _SCRATCH)


def across_warps(operation: Operation, source: Registers) -> Iterator[Move]:
    """A reduction or a scan goes through shared memory if its axis spans warps."""
    axis = operation.number("axis") or 0
    if any(basis[axis : axis + 1] != (0,) for basis in source.bases.warp):
        yield from (_scratch(operation, is_load, source, Part(), _SCRATCH) for is_load in (False, True))
