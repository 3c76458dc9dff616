"""Moves between the lanes of a wave: DPP, permutes, swizzles, and reading or writing one lane."""

from __future__ import annotations

import re

import numpy as np

from ...core.memory import Longs
from ...core.wording import quoted
from ...syntax.amd import integer
from ..cells import Value
from ..machine import Unread
from ..scheduler import Step
from .decoding import Get, Instruction, opcode
from .waves import Waves

_ROW = 16


def _dpp_sources(one: Instruction) -> Longs:
    """For each thread, the lane that it reads, or -1."""
    lane, lanes = one.machine.lane, one.machine.lanes
    row, column = lane - lane % _ROW, lane % _ROW
    for name, group in (("quad_perm", 4), ("dpp8", 8)):
        if one.flag(name):
            return np.asarray(lane - lane % group + np.array(one.choices(name, group))[lane % group] % group)
    for name, start, size in (("row", row, _ROW), ("wave", 0, lanes)):
        for way, sign in (("shl", 1), ("shr", -1), ("rol", 1), ("ror", -1)):
            if one.flag(f"{name}_{way}"):
                at = lane % size + sign * one.setting(f"{name}_{way}")
                return np.where((way[0] == "r") | (at % size == at), start + at % size, -1)
    if one.flag("row_bcast"):
        if one.setting("row_bcast") == 15:
            return row - 1
        return np.where(lane < 32, -1, 31)
    for name in ("row_newbcast", "row_share"):
        if one.flag(name):
            return row + one.setting(name) % _ROW
    for name, mask in (("row_mirror", 15), ("row_half_mirror", 7), ("row_xmask", one.setting("row_xmask"))):
        if one.flag(name):
            return row + (column ^ mask % _ROW)
    raise Unread(f"the way in which {one.opcode} moves lanes is not known")


def with_dpp(one: Instruction) -> Step:
    """The first source comes from another lane. A lane without one keeps its result, or reads 0."""
    machine, sources = one.machine, _dpp_sources(one)
    threads = one.waves.first + np.maximum(sources, 0)
    rows, banks = one.setting("row_mask", 15), one.setting("bank_mask", 15)
    enabled = (rows >> machine.lane // _ROW) & (banks >> machine.lane // 4 % 4) & 1 != 0
    reads_zero, reads_idle = one.flag("bound_ctrl") or one.flag("dpp8"), one.setting("fi")
    readable = np.zeros(machine.threads, bool)
    one.moved = lambda value: value.taken(threads).where(readable, machine.constant(0, value.size))
    inner = one.decoded()

    def step() -> None:
        readable[:] = (sources >= 0) & (machine.active[threads] | bool(reads_idle))
        if machine.unsure is not None:
            machine.unsure = machine.unsure | machine.unsure[threads]
        active = machine.active & enabled & (readable | reads_zero)
        machine.everyone = machine.everyone and bool((active == machine.active).all())
        machine.active = active
        if machine.unsure is not None:
            machine.unsure = machine.unsure & active
        if active.any() or one.masks:
            inner()

    return step


def _from_lanes(waves: Waves, value: Value, lanes: Value | Longs, idle: Value | None) -> Value:
    """Each lane's choice among its wave's values. `idle` stands for that of a lane that is not enabled."""
    machine = waves.machine
    chosen = lanes.known_in(machine.active) if isinstance(lanes, Value) else lanes
    if chosen is None:
        return waves.undefined
    threads = waves.first + chosen % machine.lanes
    result = value.taken(threads)
    if idle is not None and not machine.active[threads].all():
        result = result.where(machine.active[threads], idle)
    return result if machine.unsure is None else waves.undefined.where(machine.unsure[threads], result)


@opcode(r"v_readlane_b32")
def _read_lane(one: Instruction) -> Step:
    (value, lane), put = one.sources("u32", "u32"), one.target()
    return lambda: put(_from_lanes(one.waves, value(), lane(), None))


@opcode(r"v_readfirstlane_b32")
def _read_first_lane(one: Instruction) -> Step:
    waves, machine, (get,), put = one.waves, one.machine, one.sources("u32"), one.target()

    def step() -> None:
        enabled, value = waves.lanes_of(waves.exec).within(waves.running), get()
        first = machine.by_warp(enabled.possible).argmax(axis=1).repeat(machine.lanes)
        result = value.taken(waves.first + first)
        if enabled.unsure is not None:
            differs = enabled.possible & (value.cells != result.cells).any(axis=1)
            result = waves.undefined.where(
                machine.whole_warps(differs) & enabled.unsure[waves.first + first], result
            )
        put(result)

    return step


@opcode(r"v_writelane_b32")
def _write_lane(one: Instruction) -> Step:
    waves = one.waves
    machine = one.machine
    get, lane = one.sources("u32", "u32")
    (name,) = one.registers(0, 1)

    def step() -> None:
        chosen = machine.known(lane(), "lane") % machine.lanes == machine.lane
        value = get().taken(waves.first)
        waves.registers[name] = value.where(chosen & waves.running[waves.first], waves.read(name))

    return step


@opcode(r"ds_(bpermute|bpermute_fi|permute)_b32")
def _permute(one: Instruction, name: str) -> Step:
    waves, machine, (address, get), put = one.waves, one.machine, one.sources("u32", "u32"), one.target()
    offset, zero = one.setting("offset"), one.alu.constant(0)
    # RDNA's wave64 permutes within each half, until RDNA4.
    span = 32 if machine.trace.arch.family == "rdna3" else machine.lanes

    def step() -> None:
        bits = address().part(0, 2).known_in(machine.active)
        if bits is None:
            return put(waves.undefined)
        lanes = machine.lane - machine.lane % span + (bits + offset) // 4 % span
        if name != "permute":
            return put(_from_lanes(waves, get(), lanes, None if name == "bpermute_fi" else zero))
        senders = np.full(machine.threads, -1)
        np.maximum.at(senders, (waves.first + lanes)[machine.active], machine.lane[machine.active])
        return put(_from_lanes(waves, get(), senders, zero).where(senders >= 0, zero))

    return step


def _swizzle_sources(one: Instruction) -> Longs:
    lane, text = one.machine.lane, one.modifier("offset") or "0"
    mode, *words = text.removeprefix("swizzle(").removesuffix(")").replace(" ", "").split(",")
    numbers, bits = [integer(word) or 0 for word in words], integer(text)
    if bits is not None and bits >> 8 == 0x80:
        mode, numbers = "QUAD_PERM", [bits >> 2 * place & 3 for place in range(4)]
    if mode == "QUAD_PERM" and len(numbers) == 4:
        return np.asarray(lane - lane % 4 + np.array([one % 4 for one in numbers])[lane % 4])
    # A lane reads (lane & kept | forced) ^ flipped, within its 32.
    masks = (bits & 31, bits >> 5 & 31, bits >> 10) if bits is not None and 0 <= bits < 0x8000 else None
    if mode in ("SWAP", "REVERSE") and len(numbers) == 1:
        masks = 31, 0, numbers[0] - (mode == "REVERSE")
    elif mode == "BROADCAST" and len(numbers) == 2:
        masks = 32 - numbers[0], numbers[1], 0
    elif mode == "BITMASK_PERM" and re.fullmatch(r'"[01pi]{5}"', "".join(words)):
        kept, forced, flipped = (
            sum((letter in letters) << 4 - at for at, letter in enumerate(words[0][1:-1]))
            for letters in ("pi", "1", "i")
        )
        masks = kept, forced, flipped
    if masks is None:
        raise Unread(f"the pattern {quoted(text)} of {one.opcode} is not known")
    return np.asarray(lane & 32 | (lane & masks[0] % 32 | masks[1] % 32) ^ masks[2] % 32)


@opcode(r"ds_swizzle_b32")
def _swizzle(one: Instruction) -> Step:
    lanes, (get,), put = _swizzle_sources(one), one.sources("u32"), one.target()
    return lambda: put(_from_lanes(one.waves, get(), lanes, one.alu.constant(0)))


@opcode(r"v_permlane(x?)16(_var|)_b32")
def _within_rows(one: Instruction, crosses: str, by_lane: str) -> Step:
    machine = one.machine
    alu = one.alu
    get = one.whole(1, 1)
    old = one.whole(0, 1)
    put = one.whole_target(0, 1)
    selectors: list[Get] = [one.whole(place, 1) for place in ((2,) if by_lane else (2, 3))]
    (reads_idle, reads_zero), column = one.choices("op_sel", 2), machine.lane % _ROW
    row = machine.lane - column ^ (_ROW if crosses else 0)

    def step() -> None:
        known = alu.known(*[selector() for selector in selectors])
        if known is None:
            return put(one.waves.undefined)
        chosen = known[0] if by_lane else (known[0] | known[1] << 32) >> 4 * column
        idle = None if reads_idle else alu.constant(0) if reads_zero else old()
        return put(_from_lanes(one.waves, get(), row + chosen % _ROW, idle))

    return step


@opcode(r"v_permlane64_b32")
def _other_half(one: Instruction) -> Step:
    (get,), put = one.sources("u32"), one.target()
    if one.machine.lanes == 32:
        return lambda: None
    return lambda: put(_from_lanes(one.waves, get(), one.machine.lane ^ 32, None))


@opcode(r"v_permlane(16|32)_swap_b32")
def _swap_rows(one: Instruction, span: str) -> Step:
    """The odd rows, or the high half, of the first register change places with the others of the second."""
    machine, first, second = one.machine, one.whole(0, 1), one.whole(1, 1)
    put_first, put_second = one.whole_target(0, 1), one.whole_target(1, 1)
    partner, is_high = machine.thread ^ int(span) % machine.lanes, machine.lane & int(span) != 0
    one.ignore_all()

    def step() -> None:
        a, b = first(), second()
        if (machine.active != machine.active[partner]).any():
            raise Unread("only one of two lanes that swap is enabled")
        put_first(b.taken(partner).where(is_high, a))
        put_second(b.where(is_high, a.taken(partner)))

    return step
