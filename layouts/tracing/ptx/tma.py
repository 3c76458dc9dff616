"""Bulk copies, by TMA through a tensor map or of plain bytes, and making a tensor map on the device."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ...core.memory import Longs
from ...hardware.tma import ALIGNMENT, CHUNK_BYTES
from ...syntax.ptx import TYPE_BYTES, split_operands
from .. import tensor_map
from ..cells import REGION_BITS, UNKNOWN, Value, is_known, signed
from ..machine import Fault, Machine, Unread
from ..scheduler import Step
from ..spaces import SHARED_BYTES, SHARED_WINDOW
from .decoding import Instruction, opcode
from .synchronisation import OTHER_BLOCKS, Mbarriers, require_own_block, shared_addresses


@contextmanager
def alone(machine: Machine, thread: int) -> Iterator[None]:
    """Each thread that runs a bulk instruction starts its own copy."""
    active, machine.active = machine.active, machine.thread == thread
    try:
        yield
    finally:
        machine.active = active


def _is_load(one: Instruction) -> bool:
    spaces = [word for word in one.words if word == "global" or word.startswith("shared")]
    if len(spaces) != 2 or "global" not in spaces or one.one_of("cta_group::2"):
        raise Unread(OTHER_BLOCKS)
    return spaces[1] == "global"


def _move(one: Instruction, thread: int, shared: Longs, sources: Longs, size: int, **facts: int) -> None:
    """Pieces of `size` bytes between shared addresses and global ones, of which -1 is outside the tensor."""
    machine, inside = one.machine, sources >= 0
    machine.check_range("shared", shared, size)
    if inside.any():
        machine.check_range("global", sources[inside], size)
    if _is_load(one):
        cells = np.full((len(shared), size), facts.pop("fill", 0))
        if inside.any():
            cells[inside] = machine.memory.read(sources[inside], size)
        machine.shared.write(shared, cells)
        machine.record("global", True, "", sources, cells, bulk=True)
        machine.record("shared", False, "", shared, cells, bulk=True, **facts)
        barrier = shared_addresses(one, 2 if "tensor" in one.words else 3)[thread]
        one.block.unit(Mbarriers).update(int(barrier), machine.active, bytes=-cells.size)
        return
    cells = machine.shared.read(shared, size)
    machine.record("shared", True, "", shared, cells, bulk=True, swizzle=facts.get("swizzle"))
    if inside.any():
        cells = cells[inside]
        if "reduce" in one.words:
            cells = _reduced(one, sources[inside], cells)
        machine.memory.write(sources[inside], cells)
        machine.record("global", False, "", sources[inside], cells, bulk=True)


def _reduced(one: Instruction, addresses: Longs, cells: Longs) -> Longs:
    machine = one.machine
    tensor = machine.launch.tensors.get(int(addresses[0]) >> REGION_BITS)
    dtype = one.types[-1] if one.types else tensor.dtype if tensor else ""
    if dtype not in TYPE_BYTES or cells.shape[1] % TYPE_BYTES[dtype]:
        return np.full_like(cells, UNKNOWN)
    size = TYPE_BYTES[dtype]
    sides = (machine.memory.read(addresses, cells.shape[1]), cells)
    refs = tuple(Value.of(side.reshape(-1, size)).refs(dtype) for side in sides)
    results = machine.compute_refs("add" if "add" in one.words else "bits", dtype, size, refs)
    return Value(size, results=results).cells.reshape(cells.shape)


@opcode("cp.async.bulk", "cp.reduce.async.bulk")
def _bulk(one: Instruction) -> Step:
    machine, is_load, by_map = one.machine, _is_load(one), "tensor" in one.words
    if one.one_of("cp_mask") or any("im2col" in word or word.startswith("tile::") for word in one.words):
        raise Unread(f"this mode of {one.opcode} is not known")
    far = one.address(int(is_load))
    corner = [one.reader(item, "s32") for text in far.rest for item in split_operands(text.strip("{}"))]
    if by_map and not 0 < len(corner) < 6:
        raise Unread("its coordinates are not understood")

    def step() -> None:
        if "multicast::cluster" in one.words:
            require_own_block(one, 3 if by_map else 4)
        near, source = shared_addresses(one, int(not is_load)), machine.known(far.get(), "address")
        at = [signed(machine.known(get(), "coordinate"), 4) for get in corner]
        sizes = near if by_map else machine.known(one.source(2, "u32")(), "size")
        for thread in np.flatnonzero(machine.active).tolist():
            with alone(machine, thread):
                start, alignment = int(near[thread]), ALIGNMENT if by_map else CHUNK_BYTES
                if start % alignment or (not by_map and (source[thread] | sizes[thread]) % CHUNK_BYTES):
                    raise Fault("misaligned", f"This copy needs addresses that are multiples of {alignment}.")
                if by_map:
                    box = _box(machine, int(source[thread]), [int(axis[thread]) for axis in at], start)
                    fill = 0 if box.zero_filled else UNKNOWN
                    _move(one, thread, box.shared, box.sources, box.size, swizzle=box.swizzle, fill=fill)
                elif sizes[thread]:
                    pieces = np.arange(0, min(sizes[thread], SHARED_BYTES + CHUNK_BYTES), CHUNK_BYTES)
                    _move(one, thread, start + pieces, source[thread] + pieces, CHUNK_BYTES)

    return step


def _box(machine: Machine, address: int, corner: list[int], start: int) -> tensor_map.Box:
    machine.check_range("global", np.array([address]), tensor_map.MAP_BYTES)
    cells = machine.memory.read(np.array(address), tensor_map.MAP_BYTES)
    if not is_known(cells).all():
        raise Unread("its tensor map is not known; give it as an argument")
    box = tensor_map.box_at(bytes(cells.tolist()), corner, start)
    if box is None:
        raise Unread(f"its tensor map has more than {len(corner)} axes, or a mode that is not known")
    return box


@opcode("tensormap.replace")
def _replace(one: Instruction) -> Step:
    machine, name = one.machine, one.one_of(*tensor_map.FIELDS)
    if not name:
        raise Unread(f"{one.opcode} is not known")
    first, size = tensor_map.FIELDS[name]
    first += size * min(one.number(1), 4) if len(one.operands) > 2 else 0
    get, address = one.reader(one.operands[-1], "u64" if size == 8 else "u32"), one.address(0)

    def step() -> None:
        at, cells = machine.known(address.get(), "address")[machine.active], get().part(0, size).cells
        is_shared = "shared::cta" in one.words or at[0] >= SHARED_WINDOW
        at = at % 2**32 if is_shared else at
        machine.check_range("shared" if is_shared else "global", at, tensor_map.MAP_BYTES + size)
        (machine.shared if is_shared else machine.memory).write(at + first, cells[machine.active])

    return step


@opcode("tensormap.cp_fenceproxy")
def _publish(one: Instruction) -> Step:
    machine, target = one.machine, one.address(0)

    def step() -> None:
        source = shared_addresses(one, 1)[machine.active]
        to = machine.known(target.get(), "address")[machine.active]
        machine.check_range("shared", source, tensor_map.MAP_BYTES)
        machine.check_range("global", to, tensor_map.MAP_BYTES)
        machine.memory.write(to, machine.shared.read(source, tensor_map.MAP_BYTES))

    return step
