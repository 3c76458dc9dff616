"""Recovers each shared tile's Memory, and each access's Layout in it, from the tags that were moved.

A buffer is filled many times. Its tile is what the first reads between two barriers take from it, with all
else that the stores of those elements brought.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from ...core.dtypes import find_dtype
from ...core.layout import Layout
from ...core.memory import Longs, Memory
from ...tracing.cells import FIRST_TAG, Mask, places, refs_of, width_code
from ...tracing.launch import Tensor
from ...tracing.trace import Transfer
from .elements import within
from .flow import Flow
from .report import Part, Tile, Window
from .windows import TRACED, in_window, layout_of, window_of

_MOST_TILES = 64
_MOST_TRANSFERS = 1024  # Of one part, that make its layout.


@dataclass(eq=False)
class Moves:
    """The transfers of one Part."""

    part: Part
    name: str
    tensor: Tensor | None
    dtype: str  # As it is in that memory.
    transfers: list[Transfer] = field(default_factory=list)
    firsts: list[tuple[int, int]] = field(default_factory=list)  # Each one's first address and element.


def first_elements(flow: Flow, transfers: Sequence[Transfer]) -> list[tuple[int, int, str]]:
    """For each transfer: an address of data that it moves, the element there or 0, and the data's type."""
    found, refs = [], []
    for one in transfers:
        row = int(
            ((one.addresses >= 0) & ((one.cells[:, 0] >= FIRST_TAG) | (one.space == "global"))).argmax()
        )
        address = int(one.addresses[row])
        cell = address if one.space == "global" else int(one.cells[row, 0])
        dtype = flow.dtype_of(cell) if cell >= FIRST_TAG and address >= 0 else ""
        size = find_dtype(dtype).size_bytes if dtype else 0
        found.append((address, dtype))
        refs.append(cell | width_code(size) if size else 0)
    tags = flow.elements(np.array(refs, np.int64)).tolist() if refs else []
    return [(address, tag, dtype) for (address, dtype), tag in zip(found, tags, strict=True)]


def _tags(flow: Flow, moves: Moves, transfers: Sequence[Transfer], held: bool = False) -> Longs:
    """[address, element] of all the transfers; with `held`, [thread, value]. 0 where there is none."""
    assert moves.tensor
    size = find_dtype(moves.dtype).size_bytes
    addresses = np.concatenate([one.addresses for one in transfers])
    if transfers[0].space == "global":
        tags = addresses[:, None] + size * places(transfers[0].cells.shape[1] // size)
        return np.where((addresses[:, None] >= 0) & within(moves.tensor, tags), tags, 0)
    in_registers = held and transfers[0].held is not None
    cells = np.concatenate(
        [one.held if in_registers and one.held is not None else one.cells for one in transfers]
    )
    busy = np.concatenate([one.active for one in transfers]) if in_registers else addresses >= 0
    tags = np.zeros((len(cells), cells.shape[1] // size), np.int64)
    tags[busy] = flow.elements(refs_of(cells[busy].reshape(-1, tags.shape[1], size), moves.dtype))
    return np.where(within(moves.tensor, tags), tags, 0)


@dataclass(eq=False)
class _Filling:
    """What a buffer holds of one tensor at one time."""

    tensor: Tensor
    dtype: str
    addresses: Longs  # Sorted.
    tags: Longs

    def has(self, addresses: Longs, tags: Longs) -> Mask:
        at = np.minimum(np.searchsorted(self.addresses, addresses), len(self.addresses) - 1)
        return np.asarray((self.addresses[at] == addresses) & (self.tags[at] == tags))

    @cached_property
    def window(self) -> Window | None:
        return window_of(self.tensor, self.tags)

    @property
    def is_tile(self) -> bool:
        """The partial sums of a reduction all become one element, and so make no tile."""
        return len(np.unique(self.tags)) > max(len(self.tags) // 8, 1)

    def memory(self, name: str, arch: str) -> Memory | None:
        """None unless it has each element of its window once."""
        size, window = find_dtype(self.dtype).size_bytes, self.window
        if window is None or len(self.tags) != np.prod(window.shape):
            return None
        offsets, base = np.full(window.shape, -1), int(self.addresses[0])
        offsets[tuple(in_window(self.tensor, window, self.tags).T)] = (self.addresses - base) // size
        if offsets.min() < 0 or ((self.addresses - base) % size).any():
            return None
        facts: dict[str, Any] = {"dtype": self.dtype, "name": name, "arch": arch, "evidence": TRACED}
        return Memory(offsets=offsets, base_bytes=base % 1024, notes=(f"The tile is {window}.",), **facts)


class TileFinder:
    def __init__(self, flow: Flow, every: Sequence[Moves], names: dict[str, str]) -> None:
        """`names` has the buffers' names in the source."""
        self._flow, self._names = flow, names
        self._every = [moves for moves in every if moves.tensor and _moves_whole_elements(moves)]
        self._shared = [moves for moves in self._every if moves.transfers[0].space == "shared"]
        self._loose = [moves for moves in every if moves.transfers[0].space == "shared"]
        self._fillings: list[tuple[_Filling, Tile]] = []
        self._buffer = cache(self._buffer_at)
        self.tiles: list[Tile] = []

    def find(self) -> list[Tile]:
        """It also gives each part its layout, memory and tile."""
        for moves in sorted(self._shared, key=lambda moves: not moves.transfers[0].is_load):
            if (
                not any(self._place(moves, *pair) for pair in self._fillings)
                and len(self._fillings) < _MOST_TILES
            ):
                filling = self._filling(moves)
                if filling and filling.window and filling.is_tile:
                    self._fillings.append((filling, self._tile(filling, filling.window)))
                    self._place(moves, *self._fillings[-1])
        for moves in self._every:
            if moves.transfers[0].space == "global":
                self._place_global(moves)
        return self.tiles

    def place(self, shares: Sequence[Moves]) -> None:
        """Gives the same to shares of the accesses, on the tiles that were found."""
        for moves in (moves for moves in shares if moves.tensor and _moves_whole_elements(moves)):
            if moves.transfers[0].space == "global":
                self._place_global(moves)
            else:
                any(self._place(moves, *pair) for pair in self._fillings)

    def start_of(self, tile: Tile) -> int:
        return int(self._first_filling(tile).addresses[0])

    def in_buffer(self, tile: Tile) -> list[Moves]:
        """Every access of a tile's buffer, whatever it moves, with only its transfers there."""
        found = []
        for moves in self._loose:
            own = [n for n, (at, _) in enumerate(moves.firsts) if at >= 0 and self._buffer(at) == tile.buffer]
            transfers, firsts = [moves.transfers[n] for n in own], [moves.firsts[n] for n in own]
            found += [replace(moves, transfers=transfers, firsts=firsts)] if own else []
        return found

    def _first_filling(self, tile: Tile) -> _Filling:
        return next(filling for filling, own in self._fillings if own is tile)

    def by_address(self, tile: Tile, transfers: Sequence[Transfer]) -> Layout | None:
        """A layout over the tile's places. A kernel that works in place uses them for other values too."""
        filling, transfers = self._first_filling(tile), transfers[:_MOST_TRANSFERS]
        size, lanes = find_dtype(filling.dtype).size_bytes, self._flow.trace.lanes
        if not filling.window or transfers[0].cells.shape[1] % size:
            return None
        first = np.stack([one.addresses for one in transfers])[..., None]
        addresses = first + size * places(transfers[0].cells.shape[1] // size)
        at = np.minimum(np.searchsorted(filling.addresses, addresses), len(filling.addresses) - 1)
        tags = np.where((filling.addresses[at] == addresses) & (first >= 0), filling.tags[at], 0)
        runs = tags.reshape(-1, lanes, tags.shape[-1])
        warps = np.arange(len(runs)) % (len(runs) // len(transfers))
        found = layout_of(filling.tensor, filling.window, runs, warps, dtype=filling.dtype)
        return found[0] if found else None

    def _buffer_at(self, address: int) -> str:
        name = next((one.name for one in reversed(self._flow.trace.buffers) if one.start <= address), "")
        return self._names.get(name, name) or "shared memory"

    def _pairs(self, moves: Moves, transfers: Sequence[Transfer]) -> tuple[Longs, Longs]:
        tags = _tags(self._flow, moves, transfers)
        first = np.concatenate([one.addresses for one in transfers])
        return first[:, None] + find_dtype(moves.dtype).size_bytes * places(tags.shape[1]), tags

    def _gathered(self, moves: Moves, pairs: Sequence[tuple[Longs, Longs]]) -> _Filling | None:
        """The first element that each address had."""
        assert moves.tensor
        addresses, tags = (np.concatenate([pair[side][pair[1] > 0] for pair in pairs]) for side in (0, 1))
        addresses, first = np.unique(addresses, return_index=True)
        return _Filling(moves.tensor, moves.dtype, addresses, tags[first]) if len(first) else None

    def _filling(self, moves: Moves) -> _Filling | None:
        buffer, start = self._buffer(moves.firsts[0][0]), moves.transfers[0]
        kin = [other for other in self._shared if (other.tensor, other.dtype) == (moves.tensor, moves.dtype)]

        def during(is_load: bool, first: int, last: int) -> list[tuple[Moves, list[Transfer]]]:
            found = []
            for other in (other for other in kin if other.transfers[0].is_load == is_load):
                own = zip(other.transfers, other.firsts, strict=True)
                some = [
                    one for one, (at, _) in own if first <= one.epoch <= last and self._buffer(at) == buffer
                ]
                found += [(other, some[:_MOST_TRANSFERS])] if some else []
            return found

        epoch = start.epoch
        if not start.is_load:
            written = self._gathered(moves, [self._pairs(moves, [start])])
            reads = [
                one.epoch
                for other in kin
                if written and other.transfers[0].is_load
                for one, has in zip(other.transfers, self._overlapping(other, written), strict=True)
                if has and one.epoch >= epoch
            ]
            if not reads:
                return self._gathered(moves, [self._pairs(*some) for some in during(False, epoch, epoch)])
            epoch = min(reads)
        read = self._gathered(moves, [self._pairs(*some) for some in during(True, epoch, epoch)])
        if read is None:
            return None
        pairs = [(read.addresses, read.tags)]
        for other, transfers in during(False, 0, epoch):
            addresses, tags = self._pairs(other, transfers)
            sizes = [len(one.addresses) for one in transfers]
            brings = np.add.reduceat(read.has(addresses, tags).any(axis=1), np.cumsum([0, *sizes[:-1]])) > 0
            pairs.append((addresses[np.repeat(brings, sizes)], tags[np.repeat(brings, sizes)]))
        return self._gathered(moves, pairs)

    def _overlapping(self, moves: Moves, filling: _Filling) -> Mask:
        return filling.has(*np.array(moves.firsts).T)

    def _tile(self, filling: _Filling, window: Window) -> Tile:
        """Another stage of a tile that is known already is that tile."""
        buffer = self._buffer(int(filling.addresses[0]))
        memory = filling.memory(f"{filling.tensor.name} in {buffer}", self._flow.trace.arch.name)
        for tile in self.tiles:
            is_beside = (tile.buffer, tile.window.tensor) == (buffer, window.tensor)
            alike = is_beside and tile.window.shape == window.shape
            if alike and tile.memory and memory and np.array_equal(tile.memory.offsets, memory.offsets):
                return tile
        self.tiles.append(Tile(buffer, window, memory))
        return self.tiles[-1]

    def _place(self, moves: Moves, filling: _Filling, tile: Tile) -> bool:
        if (moves.tensor, moves.dtype) != (filling.tensor, filling.dtype) or not filling.window:
            return False
        inside = [
            one for one, has in zip(moves.transfers, self._overlapping(moves, filling), strict=True) if has
        ]
        if inside:
            moves.part.tile, moves.part.memory = tile, tile.memory
            self._lay_out(moves, inside, filling.window)
        return bool(inside)

    def _place_global(self, moves: Moves) -> None:
        assert moves.tensor
        tensor, firsts = moves.tensor, np.array(moves.firsts)[:, 1]
        windows = (one.window for one, _ in self._fillings if one.tensor == tensor and one.window)
        window = next((one for one in windows if in_window(tensor, one, firsts[:1]).min() >= 0), None)
        if window:
            inside = in_window(tensor, window, firsts)[:, 0] >= 0
            transfers = [one for one, has in zip(moves.transfers, inside, strict=True) if has]
        else:
            epoch = moves.transfers[0].epoch
            transfers = [one for one in moves.transfers if one.epoch == epoch][:_MOST_TRANSFERS]
            window = window_of(tensor, _tags(self._flow, moves, transfers))
        if window:
            self._lay_out(moves, transfers, window)
            grid = np.ravel_multi_index(np.ix_(*map(np.array, window.axes)), tensor.shape).reshape(
                window.shape
            )
            name = f"{window} in global memory"
            moves.part.memory = Memory(
                offsets=grid - grid.min(), dtype=tensor.dtype, name=name, evidence=TRACED
            )

    def _lay_out(self, moves: Moves, transfers: Sequence[Transfer], window: Window) -> None:
        assert moves.tensor
        trace, part = self._flow.trace, moves.part
        part.window = window
        if transfers[0].bulk:
            return
        transfers = list({one.addresses.tobytes(): one for one in transfers}.values())[:_MOST_TRANSFERS]
        tags = _tags(self._flow, moves, transfers, held=True)
        runs = tags.reshape(-1, trace.lanes, tags.shape[1])
        warps = np.arange(len(runs)) % (len(runs) // len(transfers))
        found = layout_of(
            moves.tensor, window, runs, warps, name=moves.name, arch=trace.arch.name, dtype=moves.dtype
        )
        part.layout, part.first_thread = found or (None, 0)


def _moves_whole_elements(moves: Moves) -> bool:
    return bool(moves.dtype) and moves.transfers[0].cells.shape[1] % find_dtype(moves.dtype).size_bytes == 0
