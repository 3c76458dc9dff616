"""Instructions in which the lanes of a warp exchange values."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core.memory import Longs
from .. import integer_maths as maths
from ..cells import Mask, Value, places, predicate, wrapped
from ..machine import Machine, Unread
from ..scheduler import Step
from .decoding import Instruction, opcode


def _ballot(machine: Machine, holds: Mask) -> Longs:
    """For each thread, the active lanes of its warp in which something holds, as bits."""
    return np.repeat((machine.by_warp(holds & machine.active) << places(32)).sum(axis=1), 32)


def _members(one: Instruction, place: int) -> Any:
    """[thread, lane]: the lanes that take part with each thread."""
    machine = one.machine
    named = machine.known(one.source(place, "u32")(), "mask of lanes") & _ballot(machine, machine.active)
    return (named[:, None] >> places(32) & 1).astype(bool)


def _of_lanes(machine: Machine, bits: Any) -> Any:
    """[thread, lane]: the values in each thread's warp."""
    return np.repeat(machine.by_warp(bits), 32, axis=0)


@opcode("shfl")
def _shuffle(one: Instruction) -> Step:
    machine, mode, (put, put_valid) = one.machine, one.one_of("up", "down", "bfly", "idx"), one.targets()
    get, index, bounds, lane = one.source(1), one.source(2, "u32"), one.source(3, "u32"), one.machine.lane
    if not mode:
        raise Unread(f"{one.opcode} is not known")

    def step() -> None:
        b, c = index().known_in(machine.active), bounds().known_in(machine.active)
        if b is None or c is None:
            put(machine.unknown(4))
            return put_valid(machine.unknown(1))
        b, segment = b & 31, c >> 8 & 31
        edge = lane & segment | c & 31 & ~segment
        by_mode = {"up": lane - b, "down": lane + b, "bfly": lane ^ b, "idx": lane & segment | b & ~segment}
        other = by_mode[mode]
        valid = other >= edge if mode == "up" else other <= edge
        threads = machine.thread - lane + np.where(valid, other, lane)
        value, absent = get().taken(threads), machine.active & ~machine.active[threads]
        put(machine.unknown(4).where(absent, value) if absent.any() else value)
        return put_valid(predicate(valid))

    return step


@opcode("vote")
def _vote(one: Instruction) -> Step:
    machine = one.machine
    get = one.source(1, "pred")
    put = one.target()
    mode = one.one_of("all", "any", "uni")

    def step() -> None:
        holds = get().known_in(machine.active)
        if holds is None:
            return put(machine.compute("bits", "u32", one.size, get()))
        members = _members(one, 2)
        yes = _of_lanes(machine, holds != 0) & members
        some, every = yes.any(axis=1), (yes == members).all(axis=1)
        if mode:
            return put(predicate({"all": every, "any": some, "uni": every | ~some}[mode]))
        return put(Value(4, (yes << places(32)).sum(axis=1)))

    return step


@opcode("activemask")
def _active_mask(one: Instruction) -> Step:
    put = one.target()
    return lambda: put(Value(4, _ballot(one.machine, one.machine.active)))


@opcode("elect")
def _elect(one: Instruction) -> Step:
    machine, (put, put_chosen) = one.machine, one.targets()

    def step() -> None:
        leader = _members(one, 1).argmax(axis=1)
        put(Value(4, leader))
        put_chosen(predicate(machine.lane == leader))

    return step


@opcode("match")
def _match(one: Instruction) -> Step:
    machine, get, (put, put_all) = one.machine, one.source(1), one.targets()

    def step() -> None:
        bits = get().known_in(machine.active)
        if bits is None:
            put(machine.unknown(4))
            return put_all(machine.unknown(1))
        members = _members(one, 2)
        same = (_of_lanes(machine, bits) == bits[:, None]) & members
        every, lanes = (same == members).all(axis=1), (same << places(32)).sum(axis=1)
        put(Value(4, lanes * every if "all" in one.words else lanes))
        return put_all(predicate(every))

    return step


@opcode("redux")
def _reduce(one: Instruction) -> Step:
    machine, get, put = one.machine, one.source(1), one.target()
    functions: dict[str, Any] = {"add": np.add, "min": np.minimum, "max": np.maximum, **maths.LOGIC}
    name = one.one_of(*functions)

    def step() -> None:
        value = get()
        bits = value.known_in(machine.active)
        if bits is None or "f32" in one.types or not name:
            return put(machine.compute("bits", "u32", 4, value))
        numbers = _of_lanes(machine, maths.number(bits, 4, one.type == "s32").view(np.int64))
        neutral = {"min": 2**32, "max": -(2**32), "and": -1}.get(name, 0)
        return put(
            Value(4, wrapped(functions[name].reduce(np.where(_members(one, 2), numbers, neutral), axis=1), 4))
        )

    return step


@opcode("movmatrix")
def _transpose(one: Instruction) -> Step:
    """Lane 4r + c / 2 holds element (r, c) of an 8x8 matrix."""
    machine, get, put = one.machine, one.source(1, "b32"), one.target()
    return lambda: put(Value.of(get().cells.reshape(-1, 8, 8, 2).swapaxes(1, 2).reshape(machine.threads, 4)))
