"""Loads, stores and copies through pointers, as wide as Triton can prove them to be."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import gcd
from typing import Any

import numpy as np

from ....core.errors import LayoutError
from ....core.memory import Longs
from ....hardware.arch import Arch
from ....notations.triton.attributes import SHARED, Attribute
from ....notations.triton.program import Program, ValueType, short_name
from ....syntax.mlir import Operation
from ....tracing.cells import REGION_BITS, Mask
from ....tracing.launch import Launch
from ....tracing.machine import BY_DATA
from ....tracing.ttgir.integers import Numbers, offset_by, pointee_bytes, splat
from ...async_copy import LINE_BYTES
from ..report import Window
from .moves import WIDEST_BITS, Move, Pass, Registers, Target, priced, ptx_width
from .shared_moves import widest_vector

LOADS, STORES = ("load", "buffer_load"), ("store", "buffer_store")
COPY = "async_copy_global_to_local"
_CDNA_WIDTHS = {1: "byte", 2: "short", 4: "dword", 8: "dwordx2", 16: "dwordx4"}


def _scalar_type(operation: Operation, lanes: int, warps: int) -> ValueType:
    """A lone pointer is a tensor of one element, of which every thread has a copy."""
    fields = {"sizePerThread": (1,), "threadsPerWarp": (lanes,), "warpsPerCTA": (warps,), "order": (0,)}
    if "tensor<" in operation.text:
        raise LayoutError("this tensor has no encoding; give the .ttgir stage, and not .ttir")
    return ValueType((1,), f"u{8 * pointee_bytes(operation.text)}", Attribute("blocked", fields), (1,), True)


def _amd_width(arch: Arch, lane_bytes: int, is_load: bool) -> str:
    """The end of an instruction's name. A load of less than a register also says how it is extended."""
    extends = is_load and lane_bytes < 4
    if arch.family.startswith("cdna"):
        return f"u{_CDNA_WIDTHS[lane_bytes]}" if extends else _CDNA_WIDTHS[lane_bytes]
    return f"{'u' if extends else 'b'}{8 * lane_bytes}"


class GlobalAccess:
    """One operation. It keeps each different run, since its width is known only once all have been seen."""

    def __init__(
        self, operation: Operation, program: Program, target: Target, block: tuple[int, int]
    ) -> None:
        """`block` has the lanes of a warp, and the warps."""
        self._operation, self._target, self._name = operation, target, short_name(operation)
        types = program.types(operation)
        self._registers = target.registers(types[0] if types else _scalar_type(operation, *block))
        self._memdesc = next((type for type in types if type.attribute.kind in SHARED), None)
        self._buffer = next(
            (one for value in operation.operands[1:2] for one in program.buffers(value)), None
        )
        self._axis, self._vector = _contiguous(self._registers)
        self._runs: dict[bytes, tuple[Longs | None, Mask]] = {}
        self._times = Counter[bytes]()
        self._region = 0
        self.assumed = set[str]()
        self.masked_by_data = False

    def _operands(self, operands: Sequence[Numbers]) -> tuple[Numbers, Numbers | None]:
        """The pointers and the mask."""
        text, shape = self._operation.text, self._registers.type.shape
        if len(operands) < 1 + (self._name != "load") + (self._name == "buffer_store"):
            raise LayoutError("this lacks an operand")
        if self._name == COPY:
            return operands[0], operands[2] if re.search(r" mask %", text) and operands[2:] else None
        if self._name.startswith("buffer_"):
            base, offsets, *rest = operands[self._name in STORES :]
            pointers = offset_by(splat(base, shape), offsets, pointee_bytes(text), shape)
            return pointers, rest[0] if re.search(r"\], %", text) and rest else None
        masks = operands[2:] if self._name in STORES else operands[1:]
        return operands[0], masks[0] if masks else None

    def visit(self, operands: Sequence[Numbers], counts: bool) -> None:
        (pointers, mask), shape = self._operands(operands), self._registers.type.shape
        runs, size = pointers.along(self._axis), max(self._registers.bits // 8, 1)
        proven = max(gcd(runs.rising, max(runs.divisor // size, 1)), 1)
        if mask:
            proven = gcd(proven, mask.along(self._axis).equal)
        self._vector = min(self._vector, max(proven, self._operation.number("contiguity") or 1))
        if not counts:
            return
        self.assumed |= pointers.assumed | (mask.assumed if mask else frozenset())
        self.masked_by_data |= mask is not None and mask.array is None
        try:
            live = np.broadcast_to(mask.array != 0 if mask and mask.array is not None else True, shape)
            addresses = None if pointers.array is None else np.broadcast_to(pointers.array, shape)
        except ValueError:
            raise LayoutError("the operands of this do not have the shape that its type says") from None
        if addresses is not None:
            lowest = int(addresses.min())
            self._region = int(addresses.max()) >> REGION_BITS
            addresses = addresses - lowest // LINE_BYTES * LINE_BYTES
        key = live.tobytes() + (b"" if addresses is None else addresses.tobytes())
        self._runs.setdefault(key, (addresses, live))
        self._times[key] += 1

    def _passes(self, vector: int, all_threads: bool) -> Iterator[tuple[int, Longs, Mask]]:
        """How often, each lane's address or -1, and the lanes that run the instruction."""
        registers = self._registers
        leaders = np.broadcast_to(
            (registers.leaders | all_threads)[:, None], registers.layout.coords[:, ::vector].shape[:2]
        )
        active = registers.in_warps(leaders) != 0
        for key, (addresses, live) in self._runs.items():
            starts = registers.by_instruction(np.array(0) if addresses is None else addresses, vector)
            yield (
                self._times[key],
                np.where(active & (registers.by_instruction(live, vector) != 0), starts, -1),
                active,
            )

    def moves(self, launch: Launch) -> Iterator[Move]:
        if not self._runs:
            return
        registers, arch, operation = self._registers, self._target.arch, self._operation
        doubt = BY_DATA if any(addresses is None for addresses, _ in self._runs.values()) else ""
        tensor = launch.tensors.get(self._region)
        name = operation.operands[self._name == "buffer_store"].name
        shown: dict[str, Any] = {
            "tensor": tensor.name if tensor else "",
            "layout": registers.layout,
            "window": Window.whole(name, registers.type.shape),
        }
        if self._name == COPY:
            yield from self._copy(doubt, shown)
            return
        is_load, lane_bytes = self._name in LOADS, max(self._vector * registers.bits // 8, 1)
        passes = [Pass(times, addresses) for times, addresses, _ in self._passes(self._vector, is_load)]
        part, evidence, doubt = priced(arch, "global", "ld" if is_load else "st", lane_bytes, passes, doubt)
        instruction = f"{'ld' if is_load else 'st'}.global.{ptx_width(lane_bytes, registers.bits)}"
        if arch.vendor == "AMD":
            kind = self._name if self._name.startswith("buffer_") else f"global_{self._name}"
            instruction = f"{kind}_{_amd_width(arch, lane_bytes, is_load)}"
        yield Move(
            operation=operation,
            space="global",
            is_load=is_load,
            instruction=instruction,
            part=replace(part, **shown),
            evidence=evidence,
            doubt=doubt,
        )

    def _copy(self, doubt: str, shown: dict[str, Any]) -> Iterator[Move]:
        """cp.async. A lane whose mask is false still runs it, and writes zeros."""
        registers, arch = self._registers, self._target.arch
        if self._memdesc is None or self._memdesc.shape != registers.type.shape:
            raise LayoutError("this copy has no memdesc of its pointers' shape")
        memory = self._target.memory(self._memdesc)
        vector = min(self._vector, widest_vector(registers.layout, memory))
        lane_bytes = max(vector * registers.bits // 8, 1)
        op = (
            "cp.async.cg"
            if lane_bytes == WIDEST_BITS // 8 and "cacheModifier = ca" not in self._operation.text
            else "cp.async.ca"
        )
        instruction, places = f"{op}.shared.global", registers.by_instruction(memory.addresses, vector)
        sides = [
            (times, sources, np.where(active, places, -1), active)
            for times, sources, active in self._passes(vector, False)
        ]
        unknown = ""
        if arch.vendor == "AMD":
            instruction = "global_load_lds"
            op = "ld"
            unknown = "no rule is known for a load straight into LDS"
        loads = [Pass(times, sources, targets, active) for times, sources, targets, active in sides]
        stores = [Pass(times, targets, sources) for times, sources, targets, _ in sides]
        move = partial(Move, operation=self._operation, instruction=instruction)
        part, evidence, why = priced(arch, "global", op, lane_bytes, loads, doubt)
        yield move(space="global", is_load=True, part=replace(part, **shown), evidence=evidence, doubt=why)
        part, evidence, why = priced(arch, "shared", op, lane_bytes, stores, unknown or doubt)
        part = replace(part, memory=memory, **shown)
        yield move(
            space="shared", is_load=False, part=part, evidence=evidence, doubt=why, buffer=self._buffer
        )


def _contiguous(registers: Registers) -> tuple[int, int]:
    """The axis along which a thread's first values are neighbours, and how many may make one vector."""
    bases, rank = registers.bases.register, len(registers.type.shape)
    axis = next((axis for basis in bases[:1] for axis in range(rank) if basis[axis]), rank - 1)
    vector = 1
    for basis in bases:
        if basis != tuple(vector * (other == axis) for other in range(rank)):
            break
        vector *= 2
    return axis, min(vector, max(WIDEST_BITS // registers.bits, 1))
