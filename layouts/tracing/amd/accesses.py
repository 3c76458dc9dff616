"""What LDS and global accesses share: their widths, the registers that they fill, and atomics."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..cells import Mask, Value, wrapped
from ..machine import ATOMIC, AnySpace, Machine
from .decoding import Get, Instruction, Put, registers_of

# The type in a load's or a store's name, in the spellings of CDNA and of RDNA.
_TYPE = r"[us]?byte|[us]?short|dword(?:x(?:2|3|4|8|16))?|[biu](?:8|16|32|64|96|128|256|512)"
WIDTH = rf"(?:d16_(?:hi_)?)?(?:{_TYPE})(?:_d16(?:_hi)?)?"


class Width(NamedTuple):
    size: int
    with_sign: bool
    half: int | None  # The first byte of the half of a register that a d16 form uses.

    @classmethod
    def of(cls, text: str) -> Width:
        word = re.sub(r"_?d16(_hi)?_?", "", text)
        if word.startswith("dword"):
            size = 4 * int(word[6:] or 1)
        else:
            size = 1 if "byte" in word else 2 if "short" in word else int(word[1:]) // 8
        with_sign = word in ("sbyte", "sshort", "i8", "i16")
        return cls(size, with_sign, 2 if "d16_hi" in text else 0 if "d16" in text else None)

    @property
    def registers(self) -> int:
        return -(-self.size // 4)

    def source(self, one: Instruction, place: int) -> Get:
        get = one.whole(place, self.registers)
        return get if self.size >= 4 else lambda: get().part(self.half or 0, self.size)

    def target(self, one: Instruction) -> Put:
        if self.half is not None:
            put_half = one.part_target(0, self.half, 2)
            return lambda value: put_half(value.resized(2, self.with_sign))
        put = one.whole_target(0, self.registers)
        return put if self.size >= 4 else lambda value: put(value.resized(4, self.with_sign))


def atomic(one: Instruction, name: str, place: int, size: int) -> Callable[[AnySpace, Value, Mask], Value]:
    """A function that does an atomic at some addresses, and gives what was there. Its data is at `place`."""
    machine, get = one.machine, one.whole(place, len(registers_of(one.operand(place))) or 1)
    element = re.search(r"b?f(16|32|64)$", name)
    dtype, width = (element[0], int(element[1]) // 8) if element else (f"s{8 * size}", size)
    adds = bool(re.match(r"(pk_)?add", name))

    def updated(old: Value, operand: Value) -> Value:
        if name.startswith(("swap", "wrxchg", "storexchg")):
            return operand
        if adds and not element and (known := one.alu.known(old, operand)):
            return Value(size, wrapped(known[0] + known[1], size))
        pairs = ((old.part(at, width), operand.part(at, width)) for at in range(0, size, width))
        return Value.joined([machine.compute("add" if adds else "bits", dtype, width, *two) for two in pairs])

    def run(space: AnySpace, address: Value, lanes: Mask) -> Value:
        machine.epoch += 1
        old = _before(machine, space, address, size, lanes)
        new = updated(old, get().part(0, size)) if old else machine.unknown(size)
        if old and (bits := address.known_in(lanes)) is not None:
            machine.through_flags(space, np.where(lanes, bits, -1), old.cells, True)
        machine.store(space, address, new.cells, "", lanes, adds=adds, doubt=ATOMIC, strength="atomic")
        return old or new

    return run


def _before(machine: Machine, space: AnySpace, address: Value, size: int, lanes: Mask) -> Value | None:
    """What each lane finds, if no two have one address."""
    bits = address.known_in(lanes)
    if space not in ("shared", "global") or bits is None or not 0 < len(set(bits[lanes])) == lanes.sum():
        return None
    machine.check_range(space, bits[lanes], size)
    memory = machine.shared if space == "shared" else machine.memory
    return Value.of(memory.read(np.where(lanes, bits, bits[lanes][0]), size))
