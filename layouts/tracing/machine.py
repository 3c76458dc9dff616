"""The state of one block, and all that instructions do to it. It knows no instruction set.

An instruction runs at once for all the threads that have reached it. Asynchronous work lands as it is issued.
"""

from __future__ import annotations

from typing import Any, Literal

import numpy as np

from ..core.memory import Longs
from ..hardware.arch import Arch
from .cells import COMPUTED, REGION_BITS, UNKNOWN, Mask, Value, is_known, is_unwritten, width_code
from .clocks import Clocks, Times
from .launch import Launch
from .spaces import SHARED_BYTES, GlobalMemory, LocalMemory, SharedMemory
from .trace import Arithmetic, Operation, Product, Remark, Site, Strength, Trace, Transfer

AnySpace = Literal["shared", "global", "local", "constant"]
BY_DATA = "its address depends on data"
IF_DATA = "whether it runs depends on data"
ATOMIC = "no rule is known for what an atomic costs"


class Unread(Exception):
    """An instruction that is not understood. The threads that reach it stop there."""


class Fault(Exception):
    """What would end the kernel on a GPU."""

    def __init__(self, kind: str, text: str) -> None:
        super().__init__(kind, text)
        self.kind, self.text = kind, text


class Machine:
    def __init__(self, name: str, arch: Arch, lanes: int, launch: Launch, shared: SharedMemory) -> None:
        self.launch, self.lanes = launch, lanes
        self.warps = -(-launch.threads // lanes)
        self.threads = self.warps * lanes  # The last warp's missing threads are never alive.
        self.thread = np.arange(self.threads)
        self.lane = self.thread % lanes
        self.alive: Mask = self.thread < launch.threads
        self.active: Mask = self.alive  # The threads that run the present instruction.
        self.everyone = True  # They are all that are alive.
        self.unsure: Mask | None = None  # Those of them whose predicate depends on data.
        self.site = Site("", 0)
        self.epoch = 0  # It goes up whenever threads synchronise.
        self.clocks = Clocks(self.warps)
        self._flags: dict[tuple[AnySpace, int], Times] = {}  # What was released through each address.
        self.shared, self.memory, self.local = shared, GlobalMemory(), LocalMemory(self.threads)
        self.trace = Trace(name, arch, lanes, launch, shared.buffers)
        self.recorded = 0  # Cells and refs that the trace keeps.
        self._constants: dict[tuple[int, int], Value] = {}
        self._named: set[tuple[Site, str]] = set()
        for address, cells in launch.contents:
            self.memory.write(np.array(address), cells)
        self.memory.read_only.update(address >> REGION_BITS for address, _ in launch.contents)

    @property
    def thread_ids(self) -> tuple[Longs, Longs, Longs]:
        """Each thread's x, y and z in the block."""
        x, y, _ = self.launch.block
        return self.thread % x, self.thread // x % y, self.thread // (x * y)

    def by_warp(self, array: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
        return array.reshape(self.warps, self.lanes, *array.shape[1:])

    def whole_warps(self, threads: Mask) -> Mask:
        """Every thread of the warps that have one of these."""
        return np.repeat(self.by_warp(threads).any(axis=1), self.lanes)

    def active_warps(self) -> Longs:
        return np.flatnonzero(self.by_warp(self.active).any(axis=1))

    def require_whole_warps(self) -> None:
        if (self.whole_warps(self.active) != self.active).any():
            warp = "wave" if self.trace.arch.vendor == "AMD" else "warp"
            raise Unread(f"only a part of a {warp} reaches it, and it needs all {self.lanes} lanes")

    def known(self, value: Value, what: str) -> Longs:
        """The bits of an operand without which the instruction cannot run."""
        bits = value.known_in(self.active)
        if bits is None:
            raise Unread(f"its {what} depends on data")
        return bits

    def merged(self, new: Value, old: Value | None) -> Value:
        """What a register holds after the active threads have written to it."""
        if old is None:
            return new if self.unsure is None else self.unknown(new.size).where(self.unsure, new)
        if self.unsure is not None and new.size > 8:
            new = self.unknown(new.size).where(self.unsure, new)
        elif self.unsure is not None:
            new = self.compute("either", f"u{8 * new.size}", new.size, new, old).where(self.unsure, new)
        return new if self.everyone else new.where(self.active, old)

    def constant(self, number: int, size: int = 4) -> Value:
        if (number, size) not in self._constants:
            self._constants[number, size] = Value.uniform(number, size, self.threads)
        return self._constants[number, size]

    def unknown(self, size: int) -> Value:
        return Value.unknown(size, self.threads)

    def not_followed(self, text: str, site: Site | None = None) -> None:
        site = site or self.site
        if (site, text) not in self._named:
            self._named.add((site, text))
            self.trace.unread.append(Remark("unread", site, text))

    def lose_wait(self, site: Site) -> None:
        """Warps may have waited for each other here, in a way that is not followed."""
        self.trace.lost_waits.append((len(self.trace.transfers), site))

    def note(self, text: str) -> None:
        if text not in self.trace.notes:
            self.trace.notes.append(text)

    def _new_results(self, count: int, size: int) -> tuple[int, Longs]:
        first = self.trace.results
        self.trace.results += count
        self.recorded += 3 * count
        start = COMPUTED + 8 * first + width_code(size)
        return first, np.arange(start, start + 8 * count, 8)

    def compute(
        self, operation: Operation, dtype: str, size: int, *operands: Value, read_as: str = ""
    ) -> Value:
        """A result of `size` bytes that depends on data."""
        refs = tuple([operand.refs(read_as or dtype) for operand in operands])
        return Value(size, results=self.compute_refs(operation, dtype, size, refs))

    def compute_refs(self, operation: Operation, dtype: str, size: int, refs: tuple[Longs, ...]) -> Longs:
        first, results = self._new_results(len(refs[0]), size)
        self.trace.steps.append(Arithmetic(self.site, first, dtype, operation, refs))
        return results

    def multiply(
        self, dtype: str, size: int, warps: Longs, a: Longs, b: Longs, c: Longs, **facts: Any
    ) -> Longs:
        """The refs of D = A B + C. `facts` are the other fields of a Product."""
        first, results = self._new_results(c.size, size)
        self.recorded += a.size + b.size
        self.trace.steps.append(Product(self.site, first, dtype, warps, a, b, c, epoch=self.epoch, **facts))
        return results.reshape(c.shape)

    def _addresses(self, space: AnySpace, address: Value, size: int, lanes: Mask, alignment: int) -> Longs:
        """For `lanes`, checked; -1 for other threads, and where it is not known."""
        bits = address.known_in(lanes)
        if bits is None:
            bits, known = address.partly()
            if space == "global" and address.size == 8:
                sure = lanes if self.unsure is None else lanes & ~self.unsure
                self.trace.pointers.append(address.refs("u64")[sure & ~known])
            lanes = lanes & known
        used = bits[lanes]
        if used.size:
            self.check_range(space, used, size)
            if alignment > 1 and (used & alignment - 1).any():
                thread = int((lanes & (bits & alignment - 1 != 0)).argmax())
                raise Fault(
                    "misaligned",
                    f"Thread {thread} moves {size} bytes at an address that is {bits[thread] % alignment} "
                    f"past a multiple of {alignment}. The GPU ends the kernel with a misaligned address.",
                )
        return np.where(lanes, bits, -1)

    def check_range(self, space: AnySpace, addresses: Longs, size: int) -> None:
        low, high = int(addresses.min()), int(addresses.max())
        if space == "shared" and (low < 0 or high + size > SHARED_BYTES):
            far = low if low < 0 else high
            raise Fault("out of bounds", f"The address {far % 2**32:#x} is outside shared memory.")
        if space == "local" and (low < 0 or high + size > LocalMemory.MOST_BYTES):
            raise Unread(f"it is outside the {LocalMemory.MOST_BYTES:,} bytes of stack that are followed")
        if space in ("global", "constant") and not (self.launch.maps(low) and self.launch.maps(high)):
            raise Unread("its address lies in none of the kernel's arguments, so one of them may be wrong")

    def record(self, space: AnySpace, is_load: bool, op: str, at: Longs, cells: Longs, **facts: Any) -> None:
        if space == "shared" or space == "global":
            self.recorded += cells.size + at.size + 64
            transfer = Transfer(self.site, space, is_load, op, self.active, at, cells, self.epoch, **facts)
            transfer.clocks = self.clocks.now
            self.trace.transfers.append(transfer)

    def is_flag(self, addresses: Longs, cells: Longs) -> bool:
        """A flag holds a known number, so that a branch on it is followed, and a warp uses one at a time."""
        lanes, rows = addresses >= 0, self.by_warp(addresses)
        is_spread = ((rows >= 0) & (rows != rows.max(axis=1)[:, None])).any()
        return bool(lanes.any() and not is_spread and is_known(cells[lanes]).all())

    def through_flags(self, space: AnySpace, addresses: Longs, cells: Longs, is_load: bool) -> bool:
        """Acquire or release by a volatile or atomic access, if it is of flags. Say whether it is."""
        if not self.is_flag(addresses, cells):
            return False
        for address in set(addresses[addresses >= 0].tolist()):
            earlier = self._flags.get((space, address))
            if not is_load:
                self._flags[space, address] = self.clocks.release(addresses == address, earlier)
            elif earlier is not None:
                self.clocks.acquire(addresses == address, earlier)
        return True

    def _doubt(self, addresses: Longs, lanes: Mask) -> str:
        if self.unsure is not None:
            return IF_DATA
        return BY_DATA if addresses[lanes].min(initial=0) < 0 else ""

    def load(
        self,
        space: AnySpace,
        address: Value,
        size: int,
        op: str = "ld",
        lanes: Mask | None = None,
        alignment: int | None = None,
        strength: Strength = "plain",
        **facts: Any,
    ) -> Longs:
        """[thread, byte] from each active thread's address, or only from those of `lanes`."""
        lanes = self.active if lanes is None else lanes
        sure = lanes if self.unsure is None else lanes & ~self.unsure
        addresses = self._addresses(space, address, size, sure, alignment or size)
        doubt, first = self._doubt(addresses, lanes), int(addresses.max())
        if first < 0:
            cells = self.unknown(size).cells
        else:
            # Idle threads read what a busy one does, so that the register keeps one form.
            memory = self.shared if space == "shared" else self.local if space == "local" else self.memory
            cells = memory.read(np.where(addresses < 0, first, addresses), size)
            if doubt:
                cells = np.where(addresses[:, None] < 0, UNKNOWN, cells)
        if strength != "plain":
            facts["strength"] = "atomic" if self.through_flags(space, addresses, cells, True) else strength
        self.record(space, True, op, addresses, cells, **({"doubt": doubt} if doubt else {}) | facts)
        return cells

    def store(
        self,
        space: AnySpace,
        address: Value,
        cells: Longs,
        op: str = "st",
        lanes: Mask | None = None,
        alignment: int | None = None,
        adds: bool = False,
        **facts: Any,
    ) -> None:
        """With `adds`, it adds to what was there, so shared memory that nothing wrote stays so."""
        lanes, size = self.active if lanes is None else lanes, cells.shape[1]
        addresses = self._addresses(space, address, size, lanes, alignment or size)
        if self.unsure is not None:
            cells = np.where(self.unsure[:, None], UNKNOWN, cells)
        if adds and space == "shared":
            before = self.shared.read(np.maximum(addresses, 0), size)
            cells = np.where(is_unwritten(before), before, cells)
        threads = np.flatnonzero(addresses >= 0)
        if threads.size and space == "local":
            self._check_stack(addresses, size)
            self.local.write(threads, addresses[threads], cells[threads])
        elif threads.size:
            memory = self.shared if space == "shared" else self.memory
            at = addresses[threads]
            given = cells[threads]
            memory.write(at, given)
            # Where threads write different things to one address, any may win. Results may be equal, though.
            if len(np.unique(at)) < len(at):
                kept = memory.read(at, size)
                lost = ((kept != given) & (np.minimum(kept, given) < COMPUTED)).any(axis=1)
                if lost.any():
                    facts["offered"] = cells
                    memory.write(at[lost], np.full_like(given[lost], UNKNOWN))
                    cells = np.where(np.isin(addresses, at[lost])[:, None], UNKNOWN, cells)
        if len(threads) < np.count_nonzero(lanes):
            self.forget(space, adds)
        doubt = self._doubt(addresses, lanes)
        self.record(space, False, op, addresses, cells, **facts | ({"doubt": doubt} if doubt else {}))
        if facts.get("strength", "plain") != "plain":
            self.through_flags(space, addresses, cells, False)

    def _check_stack(self, addresses: Longs, size: int) -> None:
        declared, faults = self.local.declared, self.trace.faults
        sure = addresses if self.unsure is None else np.where(self.unsure, -1, addresses)
        is_past = declared is not None and sure.max() >= 0 and sure.max() + size > declared
        if is_past and all(fault.site is not self.site for fault in faults):
            text = f"Thread {sure.argmax()} writes byte {sure.max():,} of its local arrays"
            faults.append(Remark("out of bounds", self.site, f"{text}, which have {declared:,} bytes."))

    def forget(self, space: AnySpace, added: bool = False) -> None:
        """Something was stored in a space, and it is not known where."""
        if space == "shared":
            self.shared.forget(added=added)
        elif space == "local":
            self.local.forget()
        else:
            self.memory.forget()
            self.trace.lost_stores = True

    def uncounted(
        self, site: Site, space: AnySpace, is_load: bool, size: int, why: str, **facts: Any
    ) -> None:
        """List an access whose addresses are not known."""
        if space == "shared" or space == "global":
            nowhere, cells = np.full(self.threads, -1), self.unknown(size).cells
            self.recorded += cells.size
            facts |= {"doubt": why, "clocks": self.clocks.now}
            self.trace.transfers.append(
                Transfer(site, space, is_load, "", self.active, nowhere, cells, self.epoch, **facts)
            )
