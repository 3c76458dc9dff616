"""A block's numbered barriers. They count warps, and do not wait for threads that have ended."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from .cells import Mask
from .clocks import Times
from .machine import Machine
from .scheduler import Wait
from .trace import PartialBarrier, Remark, Site


@dataclass(eq=False)
class _Round:
    arrived: Mask
    warps: int | None  # How many it waits for; None means all.
    released: Times
    site: Site
    first: int  # How many transfers came before its first arrival.
    aligned: dict[Site, Mask] = field(default_factory=dict)  # Who came by each aligned instruction.
    over: bool = False


class Barriers:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._rounds: dict[object, _Round] = {}

    def arrive(self, name: object, threads: Mask, warps: int | None = None, aligned: bool = False) -> Wait:
        """Count some threads in. They need not take the wait, but only it orders what they do next."""
        machine = self._machine
        current = self._rounds.get(name)
        if current is None or self._is_over(current):
            first = len(machine.trace.transfers)
            current = self._rounds[name] = _Round(threads, warps, machine.clocks.start, machine.site, first)
        if aligned:
            self._require_one_instruction(current, threads)
        current.arrived = current.arrived | threads
        current.released = machine.clocks.release(threads, current.released)
        machine.epoch += 1
        self._is_over(current)

        def released(waiting: Mask) -> Mask:
            if not self._is_over(current):
                return np.zeros_like(waiting)
            machine.clocks.acquire(waiting | ~machine.whole_warps(machine.alive), current.released)
            return waiting

        return Wait(f"at barrier {name}", released)

    def _require_one_instruction(self, one: _Round, threads: Mask) -> None:
        """PTX ISA, barrier: with .aligned, all of a warp's threads must execute the same instruction."""
        machine = self._machine
        for site, others in one.aligned.items():
            if site is not machine.site and (split := threads & machine.whole_warps(others)).any():
                text = (
                    f"Only some lanes of warp {split.argmax() // machine.lanes} reach this barrier, while "
                    "others wait at another. What the GPU then does is not defined."
                )
                if all(fault.site is not machine.site for fault in machine.trace.faults):
                    machine.trace.faults.append(Remark("barrier", machine.site, text))
        one.aligned[machine.site] = one.aligned.get(machine.site, threads) | threads

    def _is_over(self, one: _Round) -> bool:
        if not one.over:
            machine = self._machine
            absent = machine.by_warp(machine.alive & ~one.arrived).any(axis=1)
            there = machine.by_warp(one.arrived).any(axis=1) & ~absent
            one.over = not absent.any() if one.warps is None else int(there.sum()) >= one.warps
            if one.over and one.warps is None and not one.arrived[: machine.launch.threads].all():
                # PTX ISA, exit: a barrier of the whole block waits until the other threads have ended.
                one.released = machine.clocks.release(~one.arrived, one.released)
                last = len(machine.trace.transfers)
                machine.trace.partial_barriers.append(PartialBarrier(one.site, one.arrived, one.first, last))
        return one.over
