"""Blackwell's tensor memory: its allocation, loads, stores and copies, and the MMA that works in it."""

from __future__ import annotations

import re
from functools import cache
from typing import Any

import numpy as np

from ...core.dtypes import find_dtype
from ...core.errors import LayoutError
from ...core.memory import Longs
from ...hardware.tmem.geometry import CAPACITY, LANES, QUARTER
from ...hardware.tmem.instruction_descriptor import InstructionDescriptor, decode_instruction
from ...hardware.tmem.placing import place
from ...hardware.tmem.shared_descriptor import STEP_BYTES
from ...hardware.tmem.transfer import SHAPES, SPLIT, Transfer
from ..cells import UNKNOWN, ZERO, Value, cells_of, places, refs_of
from ..machine import Fault, Machine, Unread
from ..scheduler import Step
from ..trace import TensorMemoryUse
from .decoding import Instruction, opcode
from .matrices import described, read_tile
from .synchronisation import OTHER_BLOCKS, shared_addresses
from .tma import alone

_CELL_BYTES = 4
# For each shape of tcgen05.cp: its rows, and the bytes of each.
_COPIES = {
    "128x256b": (128, 32),
    "128x128b": (128, 16),
    "32x128b": (32, 16),
    "64x128b": (64, 16),
    "4x256b": (4, 32),
}


class TensorMemory:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self.capacity = CAPACITY.get(machine.trace.arch.name, 512)
        self.cells = np.full((LANES, self.capacity, _CELL_BYTES), UNKNOWN)
        self.allocated = np.zeros(self.capacity, bool)

    def forget(self) -> None:
        self.cells[:] = UNKNOWN

    def use(self, role: str, writes: bool, lanes: Longs, columns: Longs, **facts: Any) -> None:
        first, end = int(columns.min()), int(columns.max()) + 1
        if lanes.max() >= LANES or end > self.capacity or not self.allocated[first:end].all():
            where = f"columns {first}-{end - 1}" if lanes.max() < LANES else f"lane {lanes.max()}"
            raise Fault("out of bounds", f"This reaches {where} of tensor memory, outside what is allocated.")
        self.log(role, writes, first, end - first, **facts)

    def log(self, role: str, writes: bool, column: int, columns: int, **facts: Any) -> None:
        machine = self._machine
        machine.trace.tensor_memory.append(
            TensorMemoryUse(machine.site, role, writes, column, columns, **facts)
        )


def _own(one: Instruction) -> TensorMemory:
    if "cta_group::2" in one.words:
        raise Unread(OTHER_BLOCKS)
    return one.block.unit(TensorMemory)


@opcode("tcgen05.alloc", "tcgen05.dealloc")
def _allocate(one: Instruction) -> Step:
    machine, memory, count = one.machine, one.block.unit(TensorMemory), one.source(1, "u32")

    def step() -> None:
        for warp in machine.active_warps():
            thread = 32 * warp + int(machine.by_warp(machine.active)[warp].argmax())
            columns = int(machine.known(count(), "count of columns")[thread])
            if "dealloc" in one.words:
                first = int(machine.known(one.source(0, "u32")(), "address")[thread]) & 0xFFFF
                memory.allocated[first : first + columns] = False
                memory.log("dealloc", True, first, columns)
                continue
            starts = range(0, memory.capacity - columns + 1, QUARTER)
            first = next((at for at in starts if not memory.allocated[at : at + columns].any()), -1)
            if first < 0:
                free = memory.capacity - int(memory.allocated.sum())
                raise Fault("deadlock", f"This waits for ever for {columns} columns; only {free} are free.")
            memory.allocated[first : first + columns] = True
            memory.log("alloc", True, first, columns)
            address = shared_addresses(one, 0)[thread : thread + 1]
            machine.check_range("shared", address, 4)
            machine.shared.write(address, cells_of(np.array([first]), 4))

    return step


@opcode("tcgen05.ld", "tcgen05.st")
def _transfer(one: Instruction) -> Step:
    machine, memory, is_load = one.machine, one.block.unit(TensorMemory), one.words[0] == "ld"
    shape, packed = one.one_of(*SHAPES), bool(one.one_of("pack::16b", "unpack::16b"))
    count = next((int(word[1:]) for word in one.words if re.fullmatch(r"x\d{1,3}", word)), 0)
    if "red" in one.words:
        raise Unread(f"{one.opcode} is not known")
    try:
        layout = Transfer(
            one.words[0], shape, count, packed, one.number(1 + is_load) if shape == SPLIT else None
        ).layout()
    except LayoutError as error:
        raise Unread(error.problem) from None
    address, size, coords = one.address(int(is_load)), 2 if packed else 4, layout.coords.astype(np.int64)
    if is_load:
        put = one.vector_target(4)
    else:
        get = one.vector(len(one.operands) - 1, "b32")

    def step() -> None:
        warps = machine.active_warps()
        starts = machine.known(address.get(), "address")[32 * warps, None, None]
        lanes, columns = (starts >> 16) + coords[..., 0], (starts & 0xFFFF) + coords[..., 1]
        if (foreign := (lanes // QUARTER != warps[:, None, None] % 4).any(axis=(1, 2))).any():
            warp, lane = warps[foreign][0], lanes[foreign][0].min()
            own = f"{warp % 4 * QUARTER}-{warp % 4 * QUARTER + QUARTER - 1}"
            raise Fault(
                "out of bounds", f"Warp {warp} addresses TMEM from lane {lane}, but can reach only {own}."
            )
        memory.use("raw", not is_load, lanes, columns)
        if is_load:
            cells = np.full((machine.warps, 32, layout.values, size), UNKNOWN)
            cells[warps] = memory.cells[lanes, columns, :size]
            return put(Value.of(cells.reshape(machine.threads, -1)))
        if get().size != layout.values * size:
            raise Unread(f"{one.opcode} has the wrong number of registers")
        memory.cells[lanes, columns, :size] = get().cells.reshape(machine.warps, 32, -1, size)[warps]
        return None

    return step


@opcode("tcgen05.cp")
def _copy(one: Instruction) -> Step:
    machine, memory, shape = one.machine, _own(one), one.one_of(*_COPIES)
    if not shape:
        raise Unread(f"{one.opcode} is not known")
    (rows, width), target, descriptor = _COPIES[shape], one.address(0), one.source(1, "u64")

    def step() -> None:
        starts = machine.known(target.get(), "address")
        descriptors = machine.known(descriptor(), "descriptor")
        for thread in np.flatnonzero(machine.active).tolist():
            columns = (starts[thread] & 0xFFFF) + places(width // _CELL_BYTES)
            memory.use("raw", True, places(LANES), columns)
            if rows not in (LANES, QUARTER) or "b8x16" in one.words:
                machine.not_followed("Where this form of tcgen05.cp puts each element is not followed.")
                memory.cells[:, columns] = UNKNOWN
                continue
            addresses, swizzle = described(int(descriptors[thread]), machine.trace.arch.name, rows, "u8", "K")
            with alone(machine, thread):
                read_tile(machine, addresses[:, :width], swizzle, "u8")
            cells = machine.shared.read(addresses[:, :width], 1).reshape(rows, -1, _CELL_BYTES)
            memory.cells[:, columns] = np.tile(cells, (LANES // rows, 1, 1))

    return step


@opcode("tcgen05.shift")
def _shift(one: Instruction) -> Step:
    def step() -> None:
        one.machine.not_followed("What tcgen05.shift moves is not followed.")
        _own(one).forget()

    return step


@cache
def _cells(role: str, shape: tuple[int, int], dtype: str, ws: bool) -> tuple[Longs, Longs, Longs]:
    """The lane, the column and the bytes of each element."""
    try:
        cells = place(role, shape, dtype, ws=ws).cells.astype(np.int64)
    except LayoutError as error:
        raise Unread(error.problem) from None
    return cells[..., 1], cells[..., 2], cells[..., 3, None] // 8 + places(find_dtype(dtype).size_bytes)


def _matrix(
    memory: TensorMemory, start: int, role: str, shape: tuple[int, int], dtype: str, **facts: bool
) -> Any:
    """An index into tensor memory's cells."""
    lanes, columns, bytes = _cells(role, shape, dtype, facts.pop("ws"))
    lanes, columns = lanes + (start >> 16), columns + (start & 0xFFFF)
    memory.use(
        role, role == "accumulator", lanes, columns, shape=shape, dtype=dtype, lane=start >> 16, **facts
    )
    return lanes[..., None], columns[..., None], bytes


@opcode("tcgen05.mma")
def _mma(one: Instruction) -> Step:
    machine, memory = one.machine, _own(one)
    kind = next((word.removeprefix("kind::") for word in one.words if word.startswith("kind::")), "")
    if one.one_of("sp", "ashift"):
        raise Unread("a sparse or shifting tcgen05.mma is not followed")
    is_scaled, a_in_tmem = "block_scale" in one.words, one.operand(1).startswith("[")
    scales = [one.address(4).get, one.address(5).get] if is_scaled else []
    disabled = one.vector(4, "b32") if one.operand(4).startswith("{") else None
    after = 4 + len(scales) + bool(disabled)
    operands = [
        one.address(0).get,
        one.address(1).get if a_in_tmem else one.source(1, "u64"),
        one.source(2, "u64"),
    ]
    operands += [one.source(3, "u32"), one.source(after, "pred"), *scales]
    is_exact = not is_scaled and len(one.operands) == after + 1

    def step() -> None:
        if disabled and disabled().cells[machine.active].any():
            raise Unread("an MMA that leaves lanes out is not followed")
        known = [machine.known(get(), "address or descriptor") for get in operands]
        for thread in np.flatnonzero(machine.active).tolist():
            d, a, b, number, adds, *starts = (int(bits[thread]) for bits in known)
            try:
                form = decode_instruction(number, kind)
            except LayoutError as error:
                raise Unread(f"its instruction descriptor is not understood: {error.problem}") from None
            if form.problems:
                raise Fault(
                    "descriptor", f"The instruction descriptor {form} is not legal: {form.problems[0]}."
                )
            for start, role, rows in zip(starts, ("sfa", "sfb"), (form.m, form.n), strict=False):
                columns = (start & 0xFFFF) + places(-(-rows // LANES) * LANES // QUARTER)
                memory.use(
                    role, False, places(LANES), columns, shape=(-(-rows // LANES) * LANES, 4), dtype="ue8m0"
                )
            with alone(machine, thread):
                _multiply(one, form, (d, a, b), bool(adds), is_exact and form.negate_a == form.negate_b)

    return step


def _multiply(
    one: Instruction, form: InstructionDescriptor, addresses: tuple[int, int, int], adds: bool, exact: bool
) -> None:
    machine, memory, ws, (d, a, b) = one.machine, _own(one), "ws" in one.words, addresses
    if form.k_size:
        raise Unread("an MMA of the larger K is not followed")

    def followed(dtype: str) -> str:
        return dtype if find_dtype(dtype).bits >= 8 else "u8"

    def from_shared(descriptor: int, rows: int, dtype: str, major: str, part: int = 0) -> Longs:
        tile = described(descriptor, machine.trace.arch.name, rows, dtype, major)
        return read_tile(machine, *tile, dtype, part=part)

    a_type, b_type = followed(form.a_dtype), followed(form.b_dtype)
    if one.operand(1).startswith("["):
        shape = form.m, STEP_BYTES // find_dtype(a_type).size_bytes
        left = refs_of(memory.cells[_matrix(memory, a, "a", shape, a_type, ws=ws)], a_type)
    else:
        left = from_shared(a, form.m, a_type, form.a_major, part=1)
    right = from_shared(b, form.n, b_type, form.b_major)
    where = _matrix(memory, d, "accumulator", (form.m, form.n), form.d_dtype, ws=ws, fresh=not adds)
    if form.kind in ("f8f6f4", "mxf8f6f4") and "u8" in (a_type, b_type):
        machine.not_followed("Padded 4- and 6-bit operands are not followed.")
        memory.cells[where] = UNKNOWN
        return
    before = refs_of(memory.cells[where], form.d_dtype) if adds else np.full((form.m, form.n), ZERO)
    size = find_dtype(form.d_dtype).size_bytes
    evidence = "matches the vendor's code (CuTe); not run on a card"
    results = machine.multiply(
        form.d_dtype,
        size,
        machine.active_warps(),
        left[None],
        right.T[None],
        before[None],
        fragments={},
        exact=exact,
        evidence=evidence,
    )
    memory.cells[where] = Value(size, results=results.ravel()).cells.reshape(form.m, form.n, size)
