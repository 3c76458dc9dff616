"""A block's numbered barriers. They count warps, and do not wait for threads that have ended."""

from __future__ import annotations

from dataclasses import dataclass

from .cells import Mask
from .machine import Machine
from .scheduler import Wait


@dataclass(eq=False)
class _Round:
    arrived: Mask
    warps: int | None  # How many it waits for; None means all.
    over: bool = False


class Barriers:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._rounds: dict[object, _Round] = {}

    def arrive(self, name: object, threads: Mask, warps: int | None = None) -> Wait:
        """Count some threads in. They need not take the wait."""
        machine = self._machine
        current = self._rounds.get(name)
        if current is None or self._is_over(current):
            current = self._rounds[name] = _Round(threads, warps)
        current.arrived = current.arrived | threads
        machine.epoch += 1
        self._is_over(current)
        return Wait(f"at barrier {name}", lambda waiting: waiting & self._is_over(current))

    def _is_over(self, one: _Round) -> bool:
        if not one.over:
            machine = self._machine
            absent = machine.by_warp(machine.alive & ~one.arrived).any(axis=1)
            there = machine.by_warp(one.arrived).any(axis=1) & ~absent
            one.over = not absent.any() if one.warps is None else int(there.sum()) >= one.warps
        return one.over
