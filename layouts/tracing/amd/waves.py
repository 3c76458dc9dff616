"""What a workgroup has beyond the machine: registers, and the exec mask of each wave.

To the scheduler, all threads of a wave are always at one place. Each of them has a copy of the wave's scalar
registers, so scalar and vector instructions share their arithmetic.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..barriers import Barriers
from ..cells import Mask, Value
from ..machine import Machine
from . import lane_masks
from .alu import Alu
from .lane_masks import BITS, Doubtful


class Condition(NamedTuple):
    holds: Mask
    unsure: Mask | None = None  # The threads in which it depends on data. It does not hold in those.

    @property
    def possible(self) -> Mask:
        return self.holds if self.unsure is None else self.holds | self.unsure

    def within(self, threads: Mask) -> Condition:
        unsure = None if self.unsure is None else self.unsure & threads
        return Condition(self.holds & threads, unsure if unsure is not None and unsure.any() else None)

    def negated(self) -> Condition:
        return Condition(~self.possible, self.unsure)


class Waves:
    def __init__(self, machine: Machine, address_of: Callable[[str, bool], int]) -> None:
        """`address_of` gives a symbol's address, or with True the address of a pointer to it."""
        self.machine, self.address_of = machine, address_of
        self.alu, self.barriers = Alu(machine), Barriers(machine)
        self.registers: dict[str, Value] = {}
        self.variables: set[int] = set()  # The regions of global variables.
        self.is_cdna = machine.trace.arch.family.startswith("cdna")
        halves = ("lo", "hi")[: machine.lanes // BITS]
        self.exec, self.vcc = ([f"{name}_{half}" for half in halves] for name in ("exec", "vcc"))
        self.first = machine.thread - machine.lane  # Of each thread's wave.
        self.undefined = machine.unknown(4)
        self.running, self._all_run = machine.alive, True
        self._enabled: tuple[Mask, bool, Mask | None] | None = None
        self._any_enabled = True

    def enter(self) -> None:
        """The scheduler has just chosen the waves that run."""
        self.running, self._all_run, self._enabled = self.machine.active, self.machine.everyone, None

    def as_scalar(self) -> None:
        machine = self.machine
        machine.active, machine.everyone, machine.unsure = self.running, self._all_run, None

    def as_vector(self) -> bool:
        """Make the lanes of exec the active threads, and say whether there are any."""
        machine = self.machine
        if self._enabled is None:
            condition = self.lanes_of(self.exec).within(self.running)
            active = condition.possible
            count = int(np.count_nonzero(active))
            self._enabled = active, count == np.count_nonzero(machine.alive), condition.unsure
            self._any_enabled = count > 0
        machine.active, machine.everyone, machine.unsure = self._enabled
        return self._any_enabled

    def read(self, name: str) -> Value:
        return self.registers.get(name) or self.undefined

    def write_vector(self, name: str, value: Value) -> None:
        self.registers[name] = self.machine.merged(value, self.registers.get(name))

    def write_scalar(self, name: str, value: Value) -> None:
        if not self._all_run:
            old = self.read(name)
            if isinstance(value, Doubtful) or isinstance(old, Doubtful):
                value = self._merged_mask(value, old)
            else:
                value = value.where(self.running, old)
        self.registers[name] = value
        if name in self.exec:
            self._enabled = None

    def _merged_mask(self, new: Value, old: Value) -> Value:
        """Other waves may keep data in a register that these use for a mask, and the reverse."""
        merged = lane_masks.chosen(self.running, new, old, self.machine.lanes)
        if isinstance(merged, Doubtful):
            merged.cells[:] = new.where(self.running, old).cells
        return merged

    def lanes_of(self, names: Sequence[str]) -> Condition:
        """Each lane's own bit of a mask."""
        sides = [lane_masks.bounds(self.read(name), self.machine.lanes) for name in names]
        sure = np.concatenate([side[0] for side in sides], axis=1).ravel()
        if all(side[0] is side[1] for side in sides):
            return Condition(sure)
        return Condition(sure, np.concatenate([side[1] for side in sides], axis=1).ravel() & ~sure)

    def write_lanes(self, names: Sequence[str], condition: Condition) -> None:
        """Idle lanes get 0."""
        machine, lanes = self.machine, self.machine.lanes
        condition = condition.within(machine.active)
        sure, possible = machine.by_warp(condition.holds), machine.by_warp(condition.possible)
        for half, name in enumerate(names):
            low = sure[:, BITS * half :][:, :BITS]
            high = low if condition.unsure is None else possible[:, BITS * half :][:, :BITS]
            word = lane_masks.between(low, high, lanes)
            if machine.unsure is not None:
                word = lane_masks.combined(np.bitwise_and, [word, self.read(self.exec[half])], lanes)
            self.write_scalar(name, word)

    def nonzero(self, words: Sequence[Value]) -> Condition:
        """Of a wave's scalar value."""
        lanes = self.machine.lanes
        if len(words) == 1 and words[0].bits is not None:
            return Condition(words[0].bits != 0)
        sides = [lane_masks.bounds(word, lanes) for word in words]
        sure, possible = (
            np.concatenate(side, axis=1).any(axis=1).repeat(lanes) for side in zip(*sides, strict=True)
        )
        return Condition(sure, possible & ~sure).within(self.running)

    @property
    def scc(self) -> Condition:
        return self.nonzero([self.read("scc")])

    def set_scc(self, condition: Condition) -> None:
        self.write_scalar("scc", self.as_number(condition))

    def as_number(self, condition: Condition) -> Value:
        """1 where it holds."""
        value = Value(4, condition.holds.astype(np.int64))
        return value if condition.unsure is None else self.undefined.where(condition.unsure, value)

    def selected(self, condition: Condition, yes: Value, no: Value) -> Value:
        holds, unsure = condition.within(self.machine.active)
        value = yes.where(holds, no)
        if unsure is None:
            return value
        either = self.machine.compute("other", f"u{8 * yes.size}", yes.size, yes, no)
        same = (yes.cells == no.cells).all(axis=1)
        return either.where(unsure & ~same, value)
