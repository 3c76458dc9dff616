"""Barriers, mbarriers, and the instructions that only order or hint."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ...core.memory import Longs
from ..barriers import Barriers
from ..cells import UNKNOWN, Mask, Value, predicate
from ..clocks import Times
from ..machine import Fault, Machine, Unread
from ..scheduler import Step, Wait
from .decoding import Instruction, opcode
from .loads import shared_offset

OTHER_BLOCKS = "it reaches other blocks of the cluster, and only one block is run"


@opcode("cp.async.commit_group", "cp.async.wait_group", "cp.async.wait_all")
@opcode("cp.async.bulk.commit_group", "cp.async.bulk.wait_group", "cp.async.bulk.prefetch")
@opcode("prefetch", "prefetchu", "applypriority", "discard")
@opcode("wgmma.fence", "wgmma.commit_group", "wgmma.wait_group", "fence", "membar")
@opcode("setmaxnreg", "nanosleep", "griddepcontrol", "pmevent", "bar.warp")
@opcode("tcgen05.relinquish_alloc_permit", "tcgen05.wait::ld", "tcgen05.wait::st")
@opcode("tcgen05.fence::before_thread_sync", "tcgen05.fence::after_thread_sync")
def _nothing(one: Instruction) -> Step:
    return lambda: None


@opcode("bar", "barrier")
def _barrier(one: Instruction) -> Step:
    machine, barriers, first = one.machine, one.block.unit(Barriers), int("red" in one.words)
    name = one.source(first, "u32")
    count = one.source(first + 1, "u32") if len(one.operands) > 1 + 2 * first else None
    aligned = one.name == "bar" or "aligned" in one.words

    def step() -> Wait | None:
        names, active = machine.known(name(), "number"), machine.active
        counts = machine.known(count(), "count of threads") if count else None
        waits = []
        for number in np.unique(names[active]).tolist():
            threads = active & (names == number)
            warps = None if counts is None else int(counts[threads][0]) // 32
            waits.append((threads, barriers.arrive(number, threads, warps, aligned)))
        if first:
            _reduce(one, count is None and machine.everyone)
        if "arrive" in one.words:
            return None
        if len(waits) == 1:
            return waits[0][1]
        return Wait(waits[0][1].what, lambda all: np.any([w.released(all & own) for own, w in waits], axis=0))

    return step


def _reduce(one: Instruction, is_whole: bool) -> None:
    machine, holds = one.machine, one.reader(one.operands[-1], "pred")().known_in(one.machine.active)
    if holds is None or not is_whole:
        return one.target()(machine.unknown(one.size))
    votes = holds[machine.active] != 0
    if "popc" in one.words:
        return one.target()(machine.constant(int(votes.sum()), 4))
    return one.target()(
        predicate(np.full(machine.threads, votes.all() if "and" in one.words else votes.any()))
    )


@opcode("barrier.cluster")
def _cluster_barrier(one: Instruction) -> Step:
    machine, barriers, pending = one.machine, one.block.unit(Barriers), one.block.unit(_ClusterArrivals)

    def step() -> Wait | None:
        if "arrive" in one.words:
            pending.wait = barriers.arrive("of the cluster", machine.active)
            return None
        machine.epoch += 1
        return pending.wait

    return step


class _ClusterArrivals:
    def __init__(self, machine: Machine) -> None:
        self.wait: Wait | None = None


@opcode("mapa", "getctarank")
def _map_address(one: Instruction) -> Step:
    machine, get, put = one.machine, one.source(1), one.target()
    if one.name == "getctarank":
        return lambda: put(machine.constant(0, 4))
    rank = one.source(2, "u32")

    def step() -> None:
        if machine.known(rank(), "block")[machine.active].any():
            raise Unread(OTHER_BLOCKS)
        put(get())

    return step


@dataclass
class _Mbarrier:
    expected: int
    pending: int
    arrived: Times  # What has been released to it.
    completed: Times  # What had been when its last phase ended.
    phase: int = 0
    bytes: int = 0  # That are expected and have not landed.


class Mbarriers:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._all: dict[int, _Mbarrier] = {}

    def start(self, address: int, count: int) -> None:
        self._machine.check_range("shared", np.array([address]), 8)
        self._machine.shared.write(np.array(address), np.full(8, UNKNOWN))
        self._all[address] = _Mbarrier(count, count, self._machine.clocks.start, self._machine.clocks.start)

    def at(self, address: int) -> _Mbarrier:
        if address not in self._all:
            if self._machine.trace.unread or address >> 24:
                raise Unread("its mbarrier was not seen to be initialised")
            raise Fault("unwritten", "This uses an mbarrier that nothing has initialised.")
        return self._all[address]

    def update(
        self, address: int, threads: Mask, arrivals: int = 0, bytes: int = 0, drop: bool = False
    ) -> None:
        """Some threads expect `bytes` more, or fewer if it is negative, and then arrive."""
        barrier = self.at(address)
        if bytes <= 0 or arrivals:
            barrier.arrived = self._machine.clocks.release(threads, barrier.arrived)
        barrier.bytes += bytes
        barrier.pending -= arrivals
        barrier.expected -= arrivals if drop else 0
        self._machine.epoch += 1
        if barrier.pending <= 0 and not barrier.bytes and barrier.expected > 0:
            phases = -barrier.pending // barrier.expected + 1
            barrier.phase += phases
            barrier.completed = barrier.arrived
            barrier.pending += phases * barrier.expected

    def acquire(self, addresses: Longs, threads: Mask) -> None:
        for address in set(addresses[threads].tolist()):
            self._machine.clocks.acquire(threads & (addresses == address), self.at(address).completed)

    def phases(self, addresses: Longs, threads: Mask) -> Longs:
        phases = np.zeros_like(addresses)
        for address in set(addresses[threads].tolist()):
            phases[addresses == address] = self.at(address).phase
        return phases


def shared_addresses(one: Instruction, place: int) -> Longs:
    return one.machine.known(shared_offset(one.machine, one.address(place).get()), "address")


@opcode("mbarrier.init", "mbarrier.expect_tx", "mbarrier.complete_tx", "mbarrier.inval")
def _set_mbarrier(one: Instruction) -> Step:
    machine, barriers, action = one.machine, one.block.unit(Mbarriers), one.words[0]
    if action == "inval":
        return lambda: None

    def step() -> None:
        numbers = machine.known(one.source(1, "u32")(), "count")[machine.active].tolist()
        for address, number in zip(shared_addresses(one, 0)[machine.active].tolist(), numbers, strict=True):
            if action == "init":
                barriers.start(address, number)
            else:
                barriers.update(address, machine.active, bytes=number if action == "expect_tx" else -number)

    return step


@opcode("mbarrier.arrive", "mbarrier.arrive_drop", "cp.async.mbarrier", "tcgen05.commit")
def _arrive(one: Instruction) -> Step:
    machine, barriers, has_state = one.machine, one.block.unit(Mbarriers), one.name == "mbarrier"
    # Without .noinc, cp.async adds an arrival to those expected, and makes it.
    default = "0" if one.name == "cp" and "noinc" not in one.words else "1"
    put = one.target() if has_state else lambda value: None
    number = one.source(2, "u32") if has_state and len(one.operands) > 2 else one.reader(default, "u32")

    def step() -> None:
        if "multicast::cluster" in one.words:
            require_own_block(one, 1)
        addresses = shared_addresses(one, int(has_state))
        numbers = machine.known(number(), "count")
        active = machine.active
        put(Value(8, barriers.phases(addresses, active)))
        for (address, count), times in Counter(
            zip(addresses[active].tolist(), numbers[active].tolist(), strict=True)
        ).items():
            arrivals, expected = (times, times * count) if "expect_tx" in one.words else (times * count, 0)
            barriers.update(
                address, active & (addresses == address), arrivals, expected, "arrive_drop" in one.words
            )

    return step


def require_own_block(one: Instruction, place: int) -> None:
    """Of an operand that is a mask of the cluster's blocks."""
    if (one.machine.known(one.source(place, "u16")(), "mask of blocks")[one.machine.active] != 1).any():
        raise Unread(OTHER_BLOCKS)


@opcode("mbarrier.try_wait", "mbarrier.test_wait")
def _wait(one: Instruction) -> Step:
    """It holds its threads until it would succeed, and fails only when nothing else can run."""
    machine = one.machine
    barriers = one.block.unit(Mbarriers)
    put = one.target()
    by_parity = "parity" in one.words
    state = one.source(2, "u32" if by_parity else "u64")
    yes, no = (predicate(np.full(machine.threads, holds)) for holds in (True, False))

    def step() -> Wait | None:
        addresses, wanted, seen = shared_addresses(one, 1), machine.known(state(), "phase"), -1

        def released(threads: Mask) -> Mask:
            nonlocal seen
            if seen == machine.epoch:
                return np.zeros_like(threads)
            phases = barriers.phases(addresses, threads)
            done: Mask = threads & ((phases ^ wanted) & 1 != 0 if by_parity else phases > wanted)
            barriers.acquire(addresses, done)
            machine.epoch += bool(done.any())
            seen = machine.epoch
            return done

        barriers.phases(addresses, machine.active)  # Each must exist.
        put(yes)
        return Wait("for a phase of an mbarrier", released, give_up=lambda: put(no))

    return step
