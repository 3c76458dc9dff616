"""Accesses of LDS: plain, with two addresses, transposing, and atomic."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np

from ...core.errors import LayoutError
from ...core.memory import Longs
from ...hardware.instructions.lookup import find
from ...hardware.shared_ops import WORD_BYTES
from ..cells import UNKNOWN, Mask, Value, wrapped
from ..fragments import dealt_bytes
from ..machine import Machine, Unread
from ..scheduler import Step
from .accesses import WIDTH, Width, atomic
from .decoding import Get, Instruction, opcode

_TWO = "no source gives the phases of this two-address form, so it is counted as two plain accesses"
_TRANSPOSING = "no source gives the phases of a transposing read, so it is counted as a plain one"
_UNALIGNED = "no rule is known for an access that is not aligned to its width"


def _address(one: Instruction, place: int, offset: int) -> Get:
    get, machine = one.whole(place, 1), one.machine

    def address() -> Value:
        base = get()
        bits = base.known_in(machine.active)
        if bits is not None:
            return Value(8, wrapped(bits + offset, 4))
        return one.alu.add(base, one.alu.constant(offset)).resized(8)

    return address


def _facts(address: Value, size: int, lanes: Mask, facts: dict[str, Any]) -> dict[str, Any]:
    bits, unit = address.known_in(lanes), 16 if size == 12 else size
    return facts | {"doubt": _UNALIGNED} if bits is not None and (bits[lanes] % unit).any() else facts


def load(machine: Machine, address: Value, size: int, lanes: Mask, op: str = "ld", **facts: Any) -> Longs:
    return machine.load("shared", address, size, op, lanes, 1, **_facts(address, size, lanes, facts))


def store(machine: Machine, address: Value, cells: Longs, lanes: Mask, **facts: Any) -> None:
    machine.store("shared", address, cells, "st", lanes, 1, **_facts(address, cells.shape[1], lanes, facts))


@opcode(rf"ds_(?:read|load)_({WIDTH})")
def _read(one: Instruction, text: str) -> Step:
    machine, width = one.machine, Width.of(text)
    address, put = _address(one, 1, one.setting("offset")), width.target(one)
    return lambda: put(Value.of(load(machine, address(), width.size, machine.active)))


@opcode(rf"ds_(?:write|store)_({WIDTH})")
def _write(one: Instruction, text: str) -> Step:
    machine = one.machine
    address = _address(one, 0, one.setting("offset"))
    get = Width.of(text).source(one, 1)
    return lambda: store(machine, address(), get().cells, machine.active)


def _pair(one: Instruction, place: int, stride: str, size: int) -> list[Get]:
    """Equal offsets make one access."""
    unit = size * (64 if stride else 1)
    offsets = dict.fromkeys(one.setting(name) for name in ("offset0", "offset1"))
    return [_address(one, place, unit * offset) for offset in offsets]


@opcode(r"ds_(?:read2|load_2addr)(st64|_stride64|)_b(32|64)")
def _read_two(one: Instruction, stride: str, bits: str) -> Step:
    machine, size = one.machine, int(bits) // 8
    addresses, put = _pair(one, 1, stride, size), one.whole_target(0, size // 2)
    # AMD's kernel optimization guide has ds_read2_b64 on CDNA3 as two reads of 8 bytes.
    assumed = "" if (machine.trace.arch.family, size) == ("cdna3", 8) else _TWO

    def step() -> None:
        parts = [
            load(machine, address(), size, machine.active, assumed=assumed, part=part)
            for part, address in enumerate(addresses)
        ]
        put(Value.of(np.concatenate([parts[0], parts[-1]], axis=1)))

    return step


@opcode(r"ds_(?:write2|store_2addr)(st64|_stride64|)_b(32|64)")
def _write_two(one: Instruction, stride: str, bits: str) -> Step:
    machine, size = one.machine, int(bits) // 8
    addresses, sources = _pair(one, 0, stride, size), [one.whole(place, size // 4) for place in (1, 2)]

    def step() -> None:
        for part, (address, get) in enumerate(zip(addresses, sources, strict=False)):
            store(machine, address(), get().cells, machine.active, assumed=_TWO, part=part)

    return step


@opcode(r"ds_(read|load|write|store)_addtid_b32")
def _by_lane(one: Instruction, verb: str) -> Step:
    machine, offset = one.machine, one.setting("offset") + WORD_BYTES * one.machine.lane
    get, put = one.whole(0, 1), one.whole_target(0, 1)

    def step() -> None:
        address = Value(8, machine.known(one.waves.read("m0").part(0, 2), "m0") + offset)
        if verb in ("read", "load"):
            return put(Value.of(load(machine, address, WORD_BYTES, machine.active)))
        return store(machine, address, get().cells, machine.active)

    return step


@cache
def _dealt_bytes(name: str) -> Longs:
    return dealt_bytes(find(name).fragment("D"), 64)


@opcode(r"ds_read_b(64|96)_tr_b(4|6|8|16)")
def _read_transposed(one: Instruction, total: str, bits: str) -> Step:
    machine, size = one.machine, int(total) // 8
    address, put = _address(one, 1, one.setting("offset")), one.whole_target(0, size // 4)
    try:
        find(one.name, machine.trace.arch.name)
    except LayoutError:
        raise Unread(f"{machine.trace.arch.name} has no {one.name}") from None
    where = _dealt_bytes(one.name) if int(bits) >= 8 else None

    def step() -> None:
        machine.require_whole_warps()
        cells = load(machine, address(), size, machine.active, one.name, assumed=_TRANSPOSING)
        if where is None:
            machine.not_followed("Elements of less than a byte are not followed through a transposing read.")
            held = np.full_like(cells, UNKNOWN)
        else:
            held = cells.reshape(machine.warps, -1)[:, where].reshape(machine.threads, -1)
        machine.trace.transfers[-1].held = held
        put(Value.of(held))

    return step


@opcode(
    r"ds_((?:pk_)?add|sub|rsub|inc|dec|min|max|and|or|xor|mskor|wrxchg|storexchg|cmpst|cmpstore|cond_sub|sub_clamp)"
    r"(?:_num)?(_rtn|)_([biuf](?:32|64)|b?f16)"
)
def _atomic(one: Instruction, name: str, returns: str, dtype: str) -> Step:
    first, size = int(bool(returns)), 8 if dtype.endswith("64") else 4
    address = _address(one, first, one.setting("offset"))
    run = atomic(one, f"{name}_{dtype}", first + 1, size)
    put = one.whole_target(0, size // 4) if returns else None
    if name in ("mskor", "cmpst", "cmpstore"):
        one.operand(first + 2)

    def step() -> None:
        old = run("shared", address(), one.machine.active)
        if put:
            put(old)

    return step
