"""Runs a program's threads to their end: through branches, barriers and waits, and within limits."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

import numpy as np

from ..core.wording import numbered
from .cells import Mask
from .flow_graph import END, FlowGraph, Rank
from .machine import Fault, Machine, Unread
from .trace import Remark, Site, Trace

MOST_INSTRUCTIONS = 300_000
MOST_RECORDED = 2**26
_MOST_STALLS = 16  # How often waits may time out with nothing else happening.
_ENDLESS_ROUNDS = 64  # Of a loop that has no way out.
UNDECIDED = -2  # The target of threads whose branch depends on data.


class Wait(NamedTuple):
    """The active threads go on to the next instruction once `released` names them."""

    what: str  # Such as "at barrier 0".
    released: Callable[[Mask], Mask]
    give_up: Callable[[], None] | None = None  # For a wait that may time out.
    idle: bool = True  # Giving up is no progress.


class Branch(NamedTuple):
    ways: Sequence[tuple[int, Mask]]  # Threads that are in none go on to the next instruction.


# What a branch on data skips: one basic block, a loop that the branch itself ends, or anything else.
Region = Literal["block", "loop", "other"]
Step = Callable[[], Branch | Wait | None]


class Program(Protocol):
    """A front end's listing. An instruction that branches or waits must end a block of its graph."""

    sites: list[Site]
    graph: FlowGraph

    def step(self, pc: int) -> Step:
        """What an instruction does, for the machine's active threads."""

    def skip(self, pc: int, region: Region) -> None:
        """The active threads may or may not have run an instruction, so forget all that it could change."""


@dataclass(eq=False)
class _Waiting:
    block: int
    threads: Mask
    wait: Wait


class Scheduler:
    def __init__(self, machine: Machine, program: Program) -> None:
        self._machine, self._program, self._graph = machine, program, program.graph
        self._steps: list[Step | None] = [None] * len(program.sites)
        self._ready: dict[Rank, tuple[int, Mask]] = {(): (0, machine.alive)} if program.sites else {}
        self._waiting: list[_Waiting] = []
        self._stalls, self._stalled_epoch, self._endless = 0, -1, 0

    def run(self) -> Trace:
        machine = self._machine
        try:
            while self._ready or self._waiting:
                if group := self._next_group():
                    self._run_block(*group)
                    self._check_limits()
                else:
                    self._stall()
                self._release()
        except Fault as fault:
            machine.trace.finished = False
            machine.trace.faults.append(Remark(fault.kind, machine.site, fault.text))
        return machine.trace

    def _activate(self, threads: Mask) -> None:
        machine = self._machine
        machine.active, machine.unsure = threads, None
        machine.everyone = np.count_nonzero(threads) == np.count_nonzero(machine.alive)

    def _next_group(self) -> tuple[int, Mask] | None:
        """The earliest threads that can run. A warp of which some lanes wait goes last, to stay together."""
        if self._waiting and self._ready:
            held = self._machine.whole_warps(np.any([one.threads for one in self._waiting], axis=0))
            for rank in sorted(self._ready):
                block, threads = self._ready[rank]
                if (free := threads & ~held).any():
                    del self._ready[rank]
                    if (rest := threads & held).any():
                        self._ready[rank] = block, rest
                    return block, free
        return self._ready.pop(min(self._ready)) if self._ready else None

    def _run_block(self, block: int, threads: Mask) -> None:
        machine, steps, sites, end = self._machine, self._steps, self._program.sites, self._graph.ends[block]
        self._activate(threads)
        machine.trace.instructions += end - block
        outcome = None
        try:
            for pc in range(block, end):
                machine.site = sites[pc]
                step = steps[pc]
                if step is None:
                    step = steps[pc] = self._program.step(pc)
                outcome = step()
                if machine.recorded > MOST_RECORDED:
                    self._check_limits()
        except Unread as unread:
            machine.not_followed(f"Tracing stopped here: {unread}.")
            machine.trace.finished = False
            self._go(block, END, threads)
            return
        if isinstance(outcome, Wait):
            self._waiting.append(_Waiting(block, machine.active, outcome))
            threads = threads & ~machine.active
        elif outcome is not None:
            for target, taking in outcome.ways:
                threads = threads & ~taking
                self._go(block, target, taking)
        self._go(block, end, threads)

    def _go(self, source: int, target: int, threads: Mask) -> None:
        machine = self._machine
        if not threads.any():
            return
        if target == UNDECIDED:
            target = self._skip_to_join(source, threads)
        if target not in self._graph.ends:
            machine.alive = machine.alive & ~threads
            return
        rank = self._graph.rank(source, target)
        if target <= source and not self._graph.can_end(target):
            self._endless += 1
        others = self._ready.get(rank)
        self._ready[rank] = target, threads if others is None else threads | others[1]

    def _skip_to_join(self, block: int, threads: Mask) -> int:
        join, between = self._graph.until_join(block)
        self._activate(threads)
        if between:
            self._machine.not_followed("This branch depends on data, so what it may skip is not followed.")
        self._machine.trace.instructions += len(between)
        starts = [pc for pc in between if pc in self._graph.ends]
        region: Region = "loop" if block in starts else "block" if len(starts) == 1 else "other"
        for pc in between:
            self._program.skip(pc, region)
        return join

    def _release(self) -> None:
        for waiting in list(self._waiting):
            released = waiting.wait.released(waiting.threads)
            if released.any():
                self._resume(waiting, released)

    def _resume(self, waiting: _Waiting, threads: Mask) -> None:
        waiting.threads = waiting.threads & ~threads
        if not waiting.threads.any():
            self._waiting.remove(waiting)
        self._go(waiting.block, self._graph.ends[waiting.block], threads)

    def _stall(self) -> None:
        """No thread can run. Waits that may time out do so, until that has proved useless."""
        machine = self._machine
        patient = [one for one in self._waiting if one.wait.give_up]
        if all(one.wait.idle for one in patient):
            self._stalls = self._stalls + 1 if machine.epoch == self._stalled_epoch else 0
            self._stalled_epoch = machine.epoch
        if not patient or self._stalls > _MOST_STALLS:
            self._deadlock()
            return
        for waiting in [one for one in patient if not one.wait.idle] or patient:
            assert waiting.wait.give_up
            self._activate(waiting.threads)
            waiting.wait.give_up()
            self._resume(waiting, waiting.threads)

    def _deadlock(self) -> None:
        machine, trace = self._machine, self._machine.trace
        for waiting in self._waiting:
            site = self._program.sites[self._graph.ends[waiting.block] - 1]
            warps = np.flatnonzero(machine.by_warp(waiting.threads).any(axis=1)).tolist()
            who = f"{numbered('Warp', warps)} {'wait' if warps[1:] else 'waits'} {waiting.wait.what}"
            if trace.unread:
                machine.not_followed(f"{who}, perhaps for something that was not followed.", site)
            else:
                trace.faults.append(Remark("deadlock", site, f"{who}, and nothing can end that wait."))
        trace.finished, self._waiting = False, []

    def _check_limits(self) -> None:
        machine = self._machine
        if self._endless > _ENDLESS_ROUNDS:
            raise Fault("unfinished", "This loop has no way out, so the kernel never ends.")
        too_long = machine.trace.instructions > MOST_INSTRUCTIONS
        if too_long or machine.recorded + machine.memory.stored_cells > MOST_RECORDED:
            limit = f"{MOST_INSTRUCTIONS:,} instructions" if too_long else "what a trace can hold"
            raise Fault(
                "unfinished",
                f"The kernel was still running here at the limit of {limit}. If it does end, give it "
                "smaller sizes: a few rounds of each loop show all of its layouts.",
            )
