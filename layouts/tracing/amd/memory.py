"""Global, flat, scratch, buffer and scalar accesses, and the loads that go straight to LDS."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...core.memory import Longs
from ..cells import REGION_BITS, UNKNOWN, Mask, Value, places, signed, wrapped
from ..machine import AnySpace, Machine, Unread
from ..scheduler import Step
from ..spaces import LOCAL_WINDOW, SHARED_WINDOW
from . import lds
from .accesses import WIDTH, Width, atomic
from .decoding import Instruction, opcode, registers_of

_KINDS = "global|flat|scratch|buffer"
_DIRECT = "no source gives the phases of a load that goes straight to LDS, so it is counted as a plain store"
_MOST_LDS_BYTES = 160 * 1024
_UNCHECKED = 2  # As RDNA's OOB_SELECT: only a size of 0 is out of range.


class Reach(NamedTuple):
    """The lanes of an access that go to one space."""

    space: AnySpace | None  # None for a flat address that is not known.
    address: Value
    lanes: Mask
    room: Longs | None = None  # The bytes from each address to its buffer's end, if any access overruns.


Reaches = Callable[[], list[Reach]]


def _in_memory(machine: Machine, address: Value, lanes: Mask, room: Longs | None = None) -> Reach:
    """The kernel's arguments are no tensor, so reading them is not listed."""
    bits = address.known_in(lanes)
    is_constant = bits is not None and int(bits[lanes.argmax()]) >> REGION_BITS in machine.memory.read_only
    return Reach("constant" if is_constant else "global", address, lanes, room)


def _summed(one: Instruction, places: tuple[int, ...], offset: int) -> Callable[[], Value]:
    """The operands that are not `off`, as 64 bits, and a constant."""
    alu = one.alu
    parts = [one.whole(at, len(registers_of(one.operand(at))) or 1) for at in places if not one.is_off(at)]

    def total() -> Value:
        value = alu.constant(offset, 8)
        for get in parts:
            value = alu.add(get().resized(8), value)
        return value

    return total


def _flat(machine: Machine, address: Value) -> list[Reach]:
    bits, rest, found = address.known_in(machine.active), machine.active, []
    if bits is None:
        return [Reach(None, address, rest)]
    windows: tuple[tuple[AnySpace, int], ...] = (("shared", SHARED_WINDOW), ("local", LOCAL_WINDOW))
    for space, start in windows:
        if (inside := rest & (bits >> 32 == start >> 32)).any():
            found.append(Reach(space, Value(8, bits - start), inside))
            rest = rest & ~inside
    return [*found, _in_memory(machine, address, rest)] if rest.any() else found


def _buffer(one: Instruction, place: int, size: int) -> Reaches:
    """The address, resource and scalar offset are the operands from `place`."""
    machine, alu, offset = one.machine, one.alu, one.setting("offset")
    has_index, has_offset = one.flag("idxen"), one.flag("offen")
    vector = one.words(place, has_index + has_offset) if has_index or has_offset else None
    resource, scalar = one.words(place + 1, 4), one.whole(place + 2, 1)
    one.operand(place)

    def reaches() -> list[Reach]:
        own, active = vector() if vector else [], machine.active
        known = alu.known(*resource(), scalar())
        if known is None:
            return [Reach("global", machine.unknown(8), active)]
        low, high, records, flags, added = known
        base, stride, sure = low | (high & 0xFFFF) << 32, high >> 16 & 0x3FFF, active
        bits = alu.known(*own)
        if bits is None:
            parts = [word.partly() for word in own]
            bits, sure = [numbers for numbers, _ in parts], np.all([threads for _, threads in parts], axis=0)
        index = bits[0] if has_index else 0 * low
        within = wrapped(offset + (bits[-1] if has_offset else 0 * low), 4)
        if base[active.argmax()] >> 32 == LOCAL_WINDOW >> 32:  # Its scalar offset counts all lanes' bytes.
            address = Value(8, wrapped(within + (base - LOCAL_WINDOW + added) // machine.lanes, 4))
            return [
                Reach("local", address if sure is active else address.where(sure, machine.unknown(8)), active)
            ]
        if ((high >> 31 != 0) | (flags >> 23 & 1 != 0))[active].any():
            raise Unread("its buffer is swizzled, or adds each lane's number")
        room = np.where((stride > 0) & has_index, np.where(index < records, size, 0), records - within)
        if not one.waves.is_cdna:
            room = np.where((flags >> 28 & 3 == _UNCHECKED) & (records > 0), size, room)
        address = Value(8, base + added + index * stride + within)
        if sure is not active:
            address, room = address.where(sure, machine.unknown(8)), np.where(sure, room, size)
        if (room[active] >= size).all():
            return [_in_memory(machine, address, active)]
        # Each dword is checked by itself.
        room = np.clip(room, 0, size) // min(size, 4) * min(size, 4)
        return [Reach("global", address, active & (room > 0), room)]

    return reaches


def _reaches(one: Instruction, kind: str, address: int, scalar: int, size: int) -> Reaches:
    """`address` and `scalar` are the places of the operands that make a global or a scratch address."""
    machine = one.machine
    if kind == "buffer":
        return _buffer(one, address, size)
    total = _summed(one, (address,) if kind == "flat" else (address, scalar), one.setting("offset"))
    if kind == "scratch":
        return lambda: [Reach("local", total().part(0, 4).resized(8), machine.active)]
    return lambda: (
        _flat(machine, total()) if kind == "flat" else [_in_memory(machine, total(), machine.active)]
    )


def _loaded(machine: Machine, reach: Reach, size: int) -> Longs:
    space, address, lanes, room = reach
    if space == "shared":
        return lds.load(machine, address, size, lanes)
    cells = machine.load(space or "global", address, size, "ld", lanes, 1)
    if room is not None:
        cells = np.where(places(size) < room[:, None], cells, 0)
        if space == "global":
            machine.trace.transfers[-1].cells = cells
    return cells


def _straight_to_lds(one: Instruction, reaches: Reaches, size: int) -> Step:
    machine, pitch = one.machine, 4 if size <= 4 else 16
    offsets = one.setting("offset") + pitch * machine.lane

    def step() -> None:
        (reach,), start = reaches(), one.waves.read("m0").known_in(machine.active)
        cells = Value.of(_loaded(machine, reach, size)).resized(max(size, 4)).cells
        if start is None:
            return lds.store(machine, machine.unknown(8), cells, machine.active)
        # Triton turns a wave's load off with an address that is past the end of LDS.
        lanes = machine.active & (start < _MOST_LDS_BYTES)
        return lds.store(machine, Value(8, start + offsets), cells, lanes, assumed=_DIRECT)

    return step


@opcode(rf"(global|scratch)_load_lds_({WIDTH})")
def _load_to_lds(one: Instruction, kind: str, text: str) -> Step:
    size = Width.of(text).size
    return _straight_to_lds(one, _reaches(one, kind, 0, 1, size), size)


@opcode(rf"({_KINDS})_load_({WIDTH})")
def _load(one: Instruction, kind: str, text: str) -> Step:
    machine, width = one.machine, Width.of(text)
    if kind != "flat" and one.flag("lds"):
        first = int(len(one.operands) == (4 if kind == "buffer" else 3))  # Older assemblers name a register.
        one.operand(0)
        return _straight_to_lds(one, _reaches(one, kind, first, first + 1, width.size), width.size)
    reaches, put = _reaches(one, kind, 1, 2, width.size), width.target(one)

    def step() -> None:
        value = None
        for reach in reaches():
            loaded = Value.of(_loaded(machine, reach, width.size))
            value = loaded if value is None else loaded.where(reach.lanes, value)
        assert value
        put(value)

    return step


@opcode(r"global_load_tr_b(64|128)")
def _load_transposed(one: Instruction, bits: str) -> Step:
    machine, count = one.machine, len(one.registers(0))
    reaches, put = _reaches(one, "global", 1, 2, int(bits) // 8), one.word_targets(0, count)

    def step() -> None:
        _loaded(machine, reaches()[0], 4 * count)
        machine.trace.transfers[-1].held = np.full((machine.threads, 4 * count), UNKNOWN)
        machine.not_followed("Which lane gets which element of a transposing global load is not followed.")
        put([one.waves.undefined] * count)

    return step


def _keeps_number(one: Instruction, address: Value, value: Value, lanes: Mask) -> bool:
    """A size that a kernel keeps in a global variable, as CK's partitioner does, is none of its results."""
    bits = address.known_in(lanes) if one.waves.variables else None
    is_variable = bits is not None and int(bits[lanes.argmax()]) >> REGION_BITS in one.waves.variables
    return is_variable and value.known_in(lanes) is not None


@opcode(rf"({_KINDS})_store_({WIDTH})")
def _store(one: Instruction, kind: str, text: str) -> Step:
    machine, width, data = one.machine, Width.of(text), int(kind != "buffer")
    reaches, get = _reaches(one, kind, 1 - data, 2, width.size), width.source(one, data)

    def step() -> None:
        cells = get().cells
        for space, address, lanes, room in reaches():
            if space == "shared":
                lds.store(machine, address, cells, lanes)
                continue
            if space == "global" and _keeps_number(one, address, get(), lanes):
                space = "constant"
            whole = lanes if room is None else lanes & (room == width.size)
            machine.store(space or "global", address, cells, "st", whole, 1)
            for size in np.unique(room[lanes & ~whole]).tolist() if room is not None else ():
                machine.store("global", address, cells[:, :size], "st", lanes & (room == size), 1, part=1)
            if space is None:
                machine.forget("shared")
                machine.forget("local")

    return step


@opcode(r"(global|flat|buffer)_atomic_(\w+)")
def _atomic(one: Instruction, kind: str, name: str) -> Step:
    returns = any([one.flag("glc"), one.flag("sc0"), "RETURN" in (one.modifier("th") or "")])
    size, first = 8 if name.endswith(("64", "_x2")) else 4, int(returns)
    if kind == "buffer":
        reaches, run = _reaches(one, kind, 1, 2, size), atomic(one, name, 0, size)
    else:
        reaches, run = _reaches(one, kind, first, first + 2, size), atomic(one, name, first + 1, size)
    puts = [one.writer(register) for register in one.registers(0)[: size // 4]] if returns else []

    def step() -> None:
        old = one.alu.constant(0, size)
        for space, address, lanes, _ in reaches():
            old = run(space or "global", address, lanes).where(lanes, old)
            if space is None:
                one.machine.forget("shared")
        for at, put in enumerate(puts):
            put(old.part(4 * at, 4))

    return step


@opcode(rf"s_(buffer_|)load_({WIDTH})")
def _scalar_load(one: Instruction, is_buffer: str, text: str) -> Step:
    machine, alu, width = one.machine, one.alu, Width.of(text)
    base, put = one.words(1, 4 if is_buffer else 2), width.target(one)
    is_register = bool(registers_of(one.operand(2))) or one.is_off(2)
    added = _summed(
        one, (2,) if is_register else (), one.setting("offset") + (0 if is_register else one.number(2))
    )
    leaders = machine.lane == 0

    def step() -> None:
        low, high, *rest = base()
        offset, lanes, room = added(), machine.active & leaders, None
        address = alu.add(Value.joined([low, high.part(0, 2).resized(4) if is_buffer else high]), offset)
        if is_buffer and (known := alu.known(rest[0], offset)):
            room = np.clip(known[0] - signed(known[1], 8), 0, width.size)
            lanes = lanes & (room > 0)
        cells = _loaded(machine, _in_memory(machine, address, lanes, room), width.size)
        put(Value.of(cells[one.waves.first]))

    return step
