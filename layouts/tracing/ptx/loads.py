"""Loads, stores, atomics, and the copies that each thread addresses: cp.async, ldmatrix and stmatrix."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np

from ...core.errors import LayoutError
from ...core.memory import Longs
from ...hardware.instructions.lookup import find
from ...hardware.shared_ops import ROW_BYTES
from ...syntax.ptx import TYPE_BYTES
from ..cells import FIRST_TAG, UNKNOWN, Mask, Value, places, wrapped
from ..fragments import dealt_bytes
from ..machine import ATOMIC, BY_DATA, AnySpace, Machine, Unread
from ..scheduler import Step, Wait
from ..spaces import LOCAL_WINDOW, SHARED_WINDOW
from ..trace import Strength
from .decoding import Address, Instruction, opcode

_SPACES: dict[str, AnySpace] = {"global": "global", "local": "local", "const": "constant"}
_SPACES |= dict.fromkeys(("shared", "shared::cta", "shared::cluster"), "shared")
_ORDERED = ("volatile", "acquire", "relaxed", "release", "acq_rel", "mmio")
_OPAQUE = "NVIDIA does not say which lane of wmma moves which element"


def may_wait(opcode: str) -> bool:
    """Whether an instruction may hold its threads up. One that polls memory gives way to other warps."""
    name, *words = opcode.split(".")
    polls = name == "atom" or (name == "ld" and any(word in _ORDERED for word in words))
    return polls or name in ("bar", "barrier", "mbarrier")


def strength_of(one: Instruction) -> Strength:
    if one.name in ("atom", "red"):
        return "atomic"
    return "volatile" if "volatile" in one.words else "atomic" if one.one_of(*_ORDERED) else "plain"


def _width(one: Instruction) -> int:
    return one.size * int((one.one_of("v2", "v4", "v8") or "v1")[1])


def _stated_space(one: Instruction) -> AnySpace | None:
    return _SPACES.get(one.one_of(*_SPACES))


def _evident_space(one: Instruction) -> AnySpace | None:
    """The stated one, or the one that a generic pointer was made from."""
    bases = (re.split(r"[\s+\]-]", text[1:].lstrip())[0] for text in one.operands if text.startswith("["))
    return _stated_space(one) or (None if one.call.shared_pointers.isdisjoint(bases) else "shared")


def access_of(one: Instruction) -> tuple[AnySpace | None, bool, int] | None:
    """What a load or a store accesses (None if its address is generic), whether it loads, and its width."""
    if one.name in ("ldmatrix", "stmatrix"):
        return "shared", one.name == "ldmatrix", ROW_BYTES
    if one.name == "cp" and one.one_of("ca", "cg"):
        return "shared", False, next((size for size in (4, 8) if one.operands[2:3] == [str(size)]), 16)
    if one.name == "wmma" and one.one_of("load", "store"):
        return _evident_space(one), "load" in one.words, 4
    if one.name not in ("ld", "ldu", "st", "atom", "red") or not one.types:
        return None
    is_parameter = any(word.startswith("param") for word in one.words)
    return "local" if is_parameter else _evident_space(one), one.name[:2] == "ld", _width(one)


def shared_offset(machine: Machine, address: Value) -> Value:
    """Of a shared or a generic address, whose low 32 bits are the same."""
    bits = address.known_in(machine.active)
    return address.part(0, 4).resized(8) if bits is None else Value(8, wrapped(bits, 4))


def possible_addresses(one: Instruction) -> Longs | None:
    """Where the active threads would load or store in shared memory, if they ran an instruction."""
    if one.name not in ("ld", "st") or _stated_space(one) != "shared":
        return None
    machine = one.machine
    try:
        bits = shared_offset(machine, one.address(int(one.name == "ld")).get()).known_in(machine.active)
    except Unread:
        return None
    return None if bits is None else np.where(machine.active, bits, -1)


def _by_space(
    one: Instruction, address: Address
) -> Callable[[], Iterator[tuple[AnySpace | None, Value, Mask]]]:
    """Each space that the active threads address, with the address in it and the threads. None: unknown."""
    machine, stated = one.machine, _stated_space(one) or _SPACES.get(address.space)
    is_parameter = address.space == "param" or any(word.startswith("param") for word in one.words)

    def spaces() -> Iterator[tuple[AnySpace | None, Value, Mask]]:
        value, active = address.get(), machine.active
        if stated:
            yield stated, shared_offset(machine, value) if stated == "shared" else value, active
            return
        bits = value.known_in(active)
        if bits is None:
            yield _evident_space(one), value, active
        elif is_parameter:
            yield "constant" if bits[active.argmax()] >= FIRST_TAG else "local", value, active
        else:
            window, parameters = bits & -(2**32), machine.launch.parameter_address
            for space, start in (
                ("shared", SHARED_WINDOW),
                ("local", LOCAL_WINDOW),
                ("constant", parameters),
            ):
                if (inside := active & (window == start)).any():
                    yield space, value if space == "constant" else Value(8, bits - start), inside  # type: ignore[misc]
                    active = active & ~inside
            if active.any():
                yield "global", value, active

    return spaces


def _giving_way(one: Instruction, step: Callable[[], None]) -> Step:
    """For an ordered access, which may be how threads synchronise."""
    machine = one.machine
    if one.name not in ("atom", "red") and not one.one_of(*_ORDERED):
        return step

    def ordered() -> Wait | None:
        machine.epoch += 1
        step()
        if one.in_loop and may_wait(one.opcode) and not machine.everyone and machine.unsure is None:
            return Wait("for other warps", np.zeros_like, give_up=lambda: None, idle=False)
        return None

    return ordered


@opcode("ld", "ldu")
def _load(one: Instruction) -> Step:
    machine, size, spaces = one.machine, _width(one), _by_space(one, one.address(1))
    put = one.vector_target(one.size, one.type[0] == "s")
    strength = strength_of(one)

    def step() -> None:
        value = None
        for space, address, lanes in spaces():
            loaded = Value.of(machine.load(space or "global", address, size, lanes=lanes, strength=strength))
            value = loaded if value is None else loaded.where(lanes, value)
        assert value
        put(value)

    return _giving_way(one, step)


@opcode("st")
def _store(one: Instruction) -> Step:
    if one.one_of("async", "bulk"):
        raise Unread(f"{one.opcode} is not known")
    machine, get, spaces = one.machine, one.vector(1), _by_space(one, one.address(0))
    strength = strength_of(one)

    def step() -> None:
        for space, address, lanes in spaces():
            machine.store(space or "global", address, get().cells, lanes=lanes, strength=strength)
            if space is None:
                machine.forget("shared")
                machine.forget("local")

    return _giving_way(one, step)


@opcode("atom", "red")
def _atomic(one: Instruction) -> Step:
    if "async" in one.words:
        raise Unread(f"{one.opcode} is not known")
    machine, size, first = one.machine, _width(one), int(one.name == "atom")
    spaces, get = _by_space(one, one.address(first)), one.vector(first + 1)
    put = one.vector_target(one.size) if first else lambda value: None
    dtype = re.sub(r"^b(?=\d)", "u", one.type.removesuffix("x2"))
    width = TYPE_BYTES.get(dtype, 8)

    def updated(old: Value, operand: Value) -> Value:
        before, added = old.known_in(machine.active), operand.known_in(machine.active)
        if "exch" in one.words:
            return operand
        if "add" in one.words and "f" not in dtype and before is not None and added is not None:
            return Value(size, wrapped(before + added, size))
        pairs = ((old.part(at, width), operand.part(at, width)) for at in range(0, size, width))
        return Value.joined(
            [machine.compute("add" if "add" in one.words else "bits", dtype, width, *two) for two in pairs]
        )

    def step() -> None:
        for space, address, lanes in spaces():
            bits, old = address.known_in(lanes), machine.unknown(size)
            new = old
            if space in ("shared", "global") and bits is not None:
                machine.check_range(space, bits[lanes], size)
                memory = machine.shared if space == "shared" else machine.memory
                before = Value.of(memory.read(np.where(lanes, bits, bits[lanes][0]), size))
                added = get().known_in(lanes) if "add" in one.words and "f" not in dtype else None
                if len(set(bits[lanes])) == lanes.sum():
                    old, new = before, updated(before, get())
                    if first:
                        machine.through_flags(space, np.where(lanes, bits, -1), old.cells, True)
                elif added is not None:  # Their total is known, but not the order in which threads add to it.
                    new = updated(before, Value(size, ((bits[:, None] == bits) & lanes) @ added))
            machine.store(
                space or "global",
                address,
                new.cells,
                "",
                lanes,
                adds="add" in one.words,
                doubt=ATOMIC,
                strength="atomic",
            )
            if space is None:
                machine.forget("shared")
            put(old)

    return _giving_way(one, step)


@opcode("cp.async.ca", "cp.async.cg")
def _copy(one: Instruction) -> Step:
    machine, target, source, size = one.machine, one.address(0), one.address(1), one.number(2)
    if size not in (4, 8, 16):
        raise Unread("cp.async copies 4, 8 or 16 bytes")
    has_limit = len(one.operands) > 3 + ("L2::cache_hint" in one.words)
    is_ignore = has_limit and one.size_of(one.operand(3)) == 1
    limit = one.source(3, "pred" if is_ignore else "u32") if has_limit else one.reader(str(size), "u32")
    op = f"cp.async.{one.words[1]}"

    def step() -> None:
        wanted, address = limit().known_in(machine.active), source.get()
        facts: dict[str, Any] = {"doubt": "how much it copies depends on data"} if wanted is None else {}
        if wanted is None:
            length = np.full(machine.threads, size)
        else:
            length = np.where(wanted, 0, size) if is_ignore else wanted
        reading = machine.active & (length > 0)
        cells = machine.load("global", address, size, op, reading, **facts)
        loaded = machine.trace.transfers[-1]
        cells = np.where(places(size) < length[:, None], UNKNOWN if facts else cells, 0)
        if loaded.doubt:
            facts = {"doubt": loaded.doubt}
        elif (length[reading] < size).any():
            loaded.doubt = "a copy that fills part of a vector with zeros has no known rule"
            facts = {"doubt": loaded.doubt}
        machine.store(
            "shared", shared_offset(machine, target.get()), cells, op, partner=loaded.addresses, **facts
        )
        loaded.cells, loaded.partner = cells, machine.trace.transfers[-1].addresses

    return step


@cache
def _matrix_bytes(name: str) -> tuple[Longs, int]:
    """The copy's `dealt_bytes`, and how many rows it addresses."""
    try:
        instruction = find(name)
    except LayoutError:
        raise Unread(f"{name} is not known") from None
    return dealt_bytes(instruction.fragment("D"), 32), instruction.blocks * instruction.m


@opcode("ldmatrix", "stmatrix")
def _matrix_copy(one: Instruction) -> Step:
    machine, is_load = one.machine, one.name == "ldmatrix"
    shape = one.one_of("m8n8", "m16n16", "m16n8")
    count = one.one_of("x1", "x2", "x4")
    trans = one.one_of("trans")
    if not shape or one.type not in ("b8", "b16") or "b8x16" in one.words:
        raise Unread(f"{one.opcode} is not known")
    where, rows = _matrix_bytes(
        ".".join(filter(None, (one.name, "sync.aligned", shape, count, trans, "shared", one.type)))
    )
    op = ".".join(filter(None, (one.name, count, trans))) if shape == "m8n8" else ""
    facts: dict[str, Any] = {} if op else {"doubt": "no rule is known for this shape's wavefronts"}
    address, addressing = one.address(int(is_load)), machine.lane < rows
    if is_load:
        put = one.vector_target(4)
    else:
        get = one.vector(1, "b32")

    def step() -> None:
        at, lanes = shared_offset(machine, address.get()), machine.active & addressing
        machine.require_whole_warps()
        if is_load:
            cells = machine.load("shared", at, ROW_BYTES, op, lanes, **facts)
            held = cells.reshape(machine.warps, -1)[:, where].reshape(machine.threads, -1)
            machine.trace.transfers[-1].held = held
            return put(Value.of(held))
        held, cells = get().cells, np.full((machine.warps, 32 * ROW_BYTES), UNKNOWN)
        if held.shape[1] != where.shape[1]:
            raise Unread(f"{one.opcode} has the wrong number of registers")
        cells[:, where] = machine.by_warp(held)
        return machine.store("shared", at, cells.reshape(-1, ROW_BYTES), op, lanes, held=held, **facts)

    return step


@opcode("wmma")
def _wmma(one: Instruction) -> Step:
    machine, is_store = one.machine, "store" in one.words
    forget_result = None if is_store else one.unknown_target()
    spaces = (
        _by_space(one, one.address(int(not is_store))) if one.one_of("load", "store") else lambda: iter(())
    )

    def step() -> None:
        for space, address, lanes in spaces():
            machine.uncounted(machine.site, space or "global", not is_store, 4, _OPAQUE if space else BY_DATA)
            bits = address.known_in(lanes)
            if is_store and space == "shared" and bits is not None:
                machine.shared.forget(int(bits[lanes][0]))
            elif is_store:
                machine.forget(space or "shared")
                machine.forget(space or "global")
        if forget_result:
            forget_result()

    return step


@opcode("tex", "tld4", "suld", "txq", "suq", "createpolicy")
def _opaque(one: Instruction) -> Step:
    machine, forget_result = one.machine, one.unknown_target()

    def step() -> None:
        if one.name != "createpolicy":
            machine.not_followed("What a texture or a surface holds is not followed.")
        forget_result()

    return step
