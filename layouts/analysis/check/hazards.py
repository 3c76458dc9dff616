"""Finds accesses outside a buffer or a tensor, reads of what nothing wrote, and missing barriers."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ...core.wording import plural, shape_text
from ...tracing.cells import UNWRITTEN, is_known, is_unwritten, places
from ...tracing.machine import IF_DATA
from ...tracing.spaces import SHARED_BYTES
from ...tracing.trace import SharedBuffer, Site, Space, Transfer
from .blame import Blame
from .races import Party, find_races
from .report import Problem

# The most shared memory of one block, in KB (CUDA programming guide, technical specifications).
_SHARED_KB = {70: 96, 75: 64, 80: 163, 86: 99, 87: 163, 89: 99, 90: 227, 100: 227, 103: 227, 120: 99, 121: 99}


def _who(transfer: Transfer, row: int) -> str:
    return "This" if transfer.bulk else f"Thread {row}"


class Hazards:
    def __init__(self, blame: Blame, names: Mapping[str, str]) -> None:
        self._blame, self._flow, self._trace, self._names = blame, blame.flow, blame.flow.trace, names
        self._in_buffer = np.zeros(SHARED_BYTES, bool)
        for _, start, size in self._trace.buffers:
            self._in_buffer[start : None if size is None else start + size] = True

        self.problems: list[Problem] = []
        self.warnings: list[str] = []
        self.has_unchecked_races = False
        self._outside()
        self._too_much_shared()
        self._partial_barriers()
        self._races()

    def _warn(self, site: Site, text: str) -> None:
        self.warnings.append(f"{self._blame.lines.name(site)}: {text}")

    def _nearest(self, address: int) -> SharedBuffer:
        def distance(buffer: SharedBuffer) -> int:
            return max(buffer.start - address, address + 1 - buffer.start - (buffer.size or SHARED_BYTES), 0)

        buffer = min(self._trace.buffers, key=distance, default=SharedBuffer("shared memory", 0, 0))
        return buffer._replace(name=self._names.get(buffer.name, buffer.name))

    def _place(self, space: Space, address: int) -> str:
        if space == "shared":
            name, start, _ = self._nearest(address)
            return f"byte {address - start:,} of {name}"
        tensor = self._flow.tensors.of(address)
        assert tensor
        index = (address - tensor.address) // tensor.size
        return f"{'element' if tensor.shape else 'byte'} {index:,} of {tensor.name}"

    def _outside(self) -> None:
        """A read is a problem only if a result depends on it, since kernels often prefetch too far."""
        seen, tensors = set[object](), self._flow.tensors
        unused: dict[object, tuple[Site, str]] = {}
        for one in self._trace.transfers:
            place = self._blame.lines.of(one.site), one.space, one.is_load
            if place in seen:
                continue
            busy = (one.addresses >= 0)[:, None]
            if one.space == "global":
                ends = np.stack([one.addresses, one.addresses + one.cells.shape[1] - 1], axis=1)
                if not (tensors.outside(ends) & busy).any():
                    continue
                addresses = one.addresses[:, None] + places(one.cells.shape[1])
                wrong = tensors.outside(addresses) & busy
            elif one.is_load and not is_unwritten(one.cells).any():
                continue
            else:
                addresses = one.addresses[:, None] + places(one.cells.shape[1])
                wrong = one.cells == UNWRITTEN + addresses if one.is_load else ~self._in_buffer[addresses]
                wrong &= busy
            if one.space == "global" and one.is_load:
                wrong &= ~is_known(one.cells)  # A copy fills what it leaves out with zeros.
            if not wrong.any():
                continue
            harmful = wrong & np.isin(one.cells, self._flow.spoilers) if one.is_load else wrong
            row, byte = np.argwhere(harmful if harmful.any() else wrong)[0].tolist()
            if harmful.any():
                seen.add(place)
                self.problems.append(self._described(one, row, byte))
            elif one.space == "global":
                unused.setdefault(place, (one.site, self._stray(one, row, byte)))
            elif self._trace.arch.sm and (outside := wrong & ~self._in_buffer[addresses]).any():
                # Only NVIDIA's cards fault here. AMD's read zeros.
                row, byte = np.unravel_index(np.where(outside, addresses, -1).argmax(), outside.shape)
                text = self._stray(one, int(row), int(byte))
                if self._is_past_allocation(int(addresses[row, byte])) and not one.doubt:
                    seen.add(place)
                    text += ". That is past all of the block's shared memory, so the GPU ends the kernel."
                    self.problems.append(self._blame.problem("out of bounds", one.site, text))
                else:
                    unused.setdefault(place, (one.site, text))
        for site, text in (found for place, found in unused.items() if place not in seen):
            self._warn(site, f"{text}. No result was seen to depend on it, but the read can fault.")

    def _is_past_allocation(self, address: int) -> bool:
        """Whether that is so in whichever order the buffers lie. Each may be padded to a whole unit."""
        sizes, unit = [size for *_, size in self._trace.buffers], 128 if self._trace.arch.sm >= 80 else 256
        total = sum(-(-size // unit) * unit for size in sizes if size)
        return None not in sizes and address - self._nearest(address).start >= total

    def _stray(self, one: Transfer, row: int, byte: int) -> str:
        address = int(one.addresses[row]) + byte
        does = f"{_who(one, row)} {'reads' if one.is_load else 'writes'} {self._place(one.space, address)}"
        if one.space == "global":
            tensor = self._flow.tensors.of(address)
            assert tensor
            return f"{does}, which was given as {shape_text(tensor.shape)}"
        if self._in_buffer[address]:
            return f"{does}, which nothing has written"
        size = self._nearest(address).size
        return f"{does}, which has {plural(size, 'byte')}" if size else does

    def _described(self, one: Transfer, row: int, byte: int) -> Problem:
        text = self._stray(one, row, byte) + (", and a result depends on it." if one.is_load else ".")
        if one.is_load and one.cells[row, byte] not in self._flow.strays:
            text += " It is multiplied by 0, but it may be NaN, and NaN times 0 is NaN."
        if one.space == "global":
            text += " Do the arguments agree with each other?"
        is_inside = one.space == "shared" and self._in_buffer[one.addresses[row] + byte]
        return self._blame.problem("unwritten" if is_inside else "out of bounds", one.site, text)

    def _too_much_shared(self) -> None:
        """PTX may run on a later card than its target, so only what no card has is a problem."""
        arch, buffers = self._trace.arch, self._trace.buffers
        if arch.sm not in _SHARED_KB or not buffers or buffers[-1].size is not None:
            return
        stores = [
            one
            for one in self._trace.transfers
            if one.space == "shared" and not one.is_load and one.doubt != IF_DATA
        ]
        ends = [int(one.addresses.max(initial=-1)) + one.cells.shape[1] for one in stores]
        needed = max(ends, default=0) - buffers[-1].start + sum(size or 0 for *_, size in buffers)
        if needed > 1024 * _SHARED_KB[arch.sm]:
            site = stores[ends.index(max(ends))].site
            text = (
                f"This write needs {needed:,} bytes of shared memory, and a block of {arch.name} "
                f"can have {1024 * _SHARED_KB[arch.sm]:,}."
            )
            if needed > 1024 * max(_SHARED_KB.values()):
                self.problems.append(self._blame.problem("out of bounds", site, text))
            else:
                self._warn(site, text)

    def _races(self) -> None:
        races, unchecked = find_races(self._blame.flow)
        # Of a read and a write, the read is blamed. It makes the clearer message, so such a race comes first.
        for earlier, later, address in sorted(
            races, key=lambda race: not any(own.transfer.is_load for own in race[:2])
        ):
            blamed, other = (earlier, later) if earlier.transfer.is_load else (later, earlier)
            self.problems.append(self._race(blamed, other, other is later, address))
        self.has_unchecked_races = bool(unchecked)
        for site, why in unchecked.items():
            self._warn(site, f"Races were not checked here, since {why}.")

    def _race(self, blamed: Party, other: Party, comes_later: bool, address: int) -> Problem:
        one, its = blamed.transfer, other.transfer
        place = self._place(one.space, address)
        if one is its:
            first, second = sorted((blamed.row, other.row))
            text = f"Threads {first} and {second} write different values to {place}, and either may win."
            return self._blame.problem("race", one.site, text)
        text = (
            f"Warp {blamed.warp} {_verb(one)} {place}, which warp {other.warp} "
            f"{'overwrites' if comes_later and its.strength != 'atomic' else _verb(its)} "
            f"on {self._blame.lines.name(its.site, one.site)}"
            f"{' if its data says so' if its.doubt == IF_DATA else ''}, with no barrier between them."
        )
        return self._blame.problem("race", one.site, text)

    def _partial_barriers(self) -> None:
        """Threads may end before a barrier. They may not go round it, and meet the others after it."""
        transfers = self._trace.transfers
        if self._trace.lost_waits or not self._trace.finished:
            return  # Threads that were not followed to a barrier may yet reach it.
        for site, arrived, first, last in {
            one.site: one for one in self._trace.partial_barriers[::-1]
        }.values():
            passing = [one for one in transfers[first:last] if (one.active & ~arrived).any()]
            shared = {one.site for one in passing if one.space == "shared"}
            shared -= {one.site for one in transfers[:last] if (one.active & arrived).any()}
            reach = f"Only {arrived.sum():,} of the {self._trace.launch.threads:,} threads reach this barrier"
            if met := next((one.site for one in transfers[last:] if one.site in shared), None):
                text = (
                    f"{reach}. The others go on to use shared memory on {self._blame.lines.name(met, site)}."
                )
                self.problems.append(self._blame.problem("barrier", site, text))
            elif passing:
                self._warn(site, f"{reach}. The others go on without it, and it waits until they end.")


def _verb(one: Transfer) -> str:
    return "reads" if one.is_load else "updates" if one.strength == "atomic" else "writes"
