"""Finds accesses outside a buffer or a tensor, reads of what nothing wrote, and missing barriers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import groupby

import numpy as np

from ...core.memory import Longs
from ...core.wording import plural, shape_text
from ...tracing.cells import COMPUTED, UNWRITTEN, places
from ...tracing.spaces import SHARED_BYTES
from ...tracing.trace import SharedBuffer, Transfer
from .blame import Blame
from .report import Problem


def _who(transfer: Transfer, row: int) -> str:
    return "This" if transfer.bulk else f"Thread {row}"


class Hazards:
    def __init__(self, blame: Blame, names: Mapping[str, str]) -> None:
        self._blame, self._flow, self._trace, self._names = blame, blame.flow, blame.flow.trace, names
        self._in_buffer = np.zeros(SHARED_BYTES, bool)
        for _, start, size in self._trace.buffers:
            self._in_buffer[start : None if size is None else start + size] = True

    def problems(self) -> list[Problem]:
        return [*self._outside(), *self._races()]

    def _nearest(self, address: int) -> SharedBuffer:
        def distance(buffer: SharedBuffer) -> int:
            return max(buffer.start - address, address + 1 - buffer.start - (buffer.size or SHARED_BYTES), 0)

        buffer = min(self._trace.buffers, key=distance, default=SharedBuffer("shared memory", 0, 0))
        return buffer._replace(name=self._names.get(buffer.name, buffer.name))

    def _outside(self) -> Iterator[Problem]:
        """A read counts only if something stored depends on it, since kernels often prefetch too far."""
        seen, tensors = set[object](), self._flow.tensors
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
            elif one.is_load and not ((one.cells >= UNWRITTEN) & (one.cells < COMPUTED)).any():
                continue
            else:
                addresses = one.addresses[:, None] + places(one.cells.shape[1])
                wrong = one.cells == UNWRITTEN + addresses if one.is_load else ~self._in_buffer[addresses]
                wrong &= busy
            if one.is_load and wrong.any():
                wrong &= np.isin(one.cells, self._flow.destinations.strays)
            if wrong.any():
                seen.add(place)
                row, byte = np.argwhere(wrong)[0].tolist()
                yield self._described(one, row, int(addresses[row, byte]))

    def _described(self, one: Transfer, row: int, address: int) -> Problem:
        does = f"{_who(one, row)} {'reads' if one.is_load else 'writes'}"
        used = ", and a result depends on it" if one.is_load else ""
        if one.space == "global":
            tensor = self._flow.tensors.of(address)
            assert tensor
            index = (address - tensor.address) // tensor.size
            given = f"{tensor.name}, which was given as {shape_text(tensor.shape)}"
            text = f"{does} element {index:,} of {given}{used}."
            return self._blame.problem(
                "out of bounds", one.site, f"{text} Do the arguments agree with each other?"
            )
        name, start, size = self._nearest(address)
        if self._in_buffer[address]:
            text = f"{does} byte {address - start:,} of {name}, which nothing has written{used}."
            return self._blame.problem("unwritten", one.site, text)
        has = f", which has {plural(size, 'byte')}" if size else ""
        return self._blame.problem(
            "out of bounds", one.site, f"{does} byte {address - start:,} of {name}{has}{used}."
        )

    def _races(self) -> Iterator[Problem]:
        """One warp reads what another writes, with no barrier of any kind in between."""
        shared = (one for one in self._trace.transfers if one.space == "shared" and one.op and not one.doubt)
        writers, seen = np.zeros(SHARED_BYTES, np.int64), set[object]()  # For each byte, its warps as bits.
        for _, epoch in groupby(shared, lambda one: one.epoch):
            transfers = list(epoch)
            stores, loads = ([one for one in transfers if one.is_load == side] for side in (False, True))
            if not stores or not loads:
                continue
            written = [self._bytes(one) for one in stores]
            for addresses, warps in written:
                np.bitwise_or.at(writers, addresses, warps)
            for load in loads:
                addresses, warps = self._bytes(load)
                racing = (writers[addresses] != 0) & (writers[addresses] & warps == 0)
                if racing.any() and self._blame.lines.of(load.site) not in seen:
                    seen.add(self._blame.lines.of(load.site))
                    address, warp = int(addresses[racing][0]), int(warps[racing][0])
                    store = next(one for one, (own, _) in zip(stores, written, strict=True) if address in own)
                    yield self._race(load, store, address, warp, int(writers[address]), transfers)
            for addresses, _ in written:
                writers[addresses] = 0

    def _bytes(self, one: Transfer) -> tuple[Longs, Longs]:
        """The address of each byte that it moves, and the warp that moves it, as a bit."""
        threads, size = np.flatnonzero(one.addresses >= 0), one.cells.shape[1]
        addresses = (one.addresses[threads, None] + places(size)).ravel()
        return addresses, np.repeat(1 << threads // self._trace.lanes, size)

    def _race(
        self, load: Transfer, store: Transfer, address: int, reader: int, writer: int, order: list[Transfer]
    ) -> Problem:
        name, start, _ = self._nearest(address)
        verb = "writes" if order.index(store) < order.index(load) else "overwrites"
        text = (
            f"Warp {reader.bit_length() - 1} reads byte {address - start:,} of {name}, which warp "
            f"{writer.bit_length() - 1} {verb} on {self._blame.lines.name(store.site, load.site)}, "
            "with no barrier between them."
        )
        return self._blame.problem("race", load.site, text)
