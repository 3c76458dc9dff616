"""Shared, global and local memory, as cells."""

from __future__ import annotations

import numpy as np

from ..core.memory import Longs
from .cells import REGION_BITS, UNKNOWN, UNWRITTEN, is_unwritten, places
from .trace import SharedBuffer

SHARED_BYTES = 1 << 19  # More than any GPU has, with room for the gaps between buffers.
# Where generic (on AMD, flat) addresses have shared and local memory. Both are above every tensor, and within
# the 48 bits of AMD's buffers.
SHARED_WINDOW = 0x7F00 << 32
LOCAL_WINDOW = 0x7E00 << 32
_GAP = 1024
_MOST_GAPS = 24  # With more, the largest dynamic buffer would be past a descriptor's reach.
_PAGE = 256


class SharedMemory:
    def __init__(self, first: int, gaps: bool) -> None:
        """With `gaps`, buffers lie apart, so that an overrun shows; each keeps its banks."""
        self.cells = UNWRITTEN + np.arange(SHARED_BYTES)
        self.buffers: list[SharedBuffer] = []
        self._end, self._gaps = first, gaps

    def declare(self, name: str, size: int | None, alignment: int) -> int:
        """The address of a new buffer. The dynamic one, of size None, must come last."""
        start = -(-self._end // alignment) * alignment
        self.buffers.append(SharedBuffer(name, start, size))
        self._end = start + (size or 0) + (_GAP if self._gaps and len(self.buffers) < _MOST_GAPS else 0)
        return start

    def read(self, addresses: Longs, size: int) -> Longs:
        return np.asarray(self.cells[addresses[..., None] + places(size)])

    def write(self, addresses: Longs, cells: Longs) -> None:
        self.cells[addresses[..., None] + places(cells.shape[-1])] = cells

    def forget(self, address: int | None = None, added: bool = False) -> None:
        """Something unknown was written, or only added, to the buffer at an address, or else anywhere."""
        for _, start, size in self.buffers:
            end = SHARED_BYTES if size is None else start + size
            if address is None or start <= address < end:
                own = self.cells[start:end]
                own[~is_unwritten(own) if added else slice(None)] = UNKNOWN


class GlobalMemory:
    """A byte that was never written holds its own address as its tag."""

    def __init__(self) -> None:
        self._numbers = np.array([-1])  # Of the pages that were written, sorted.
        self._rows = np.zeros(1, np.int64)  # Where each is in `_pages`.
        self._pages = np.zeros((16, _PAGE), np.int64)
        self._written: set[int] = set()
        self._forgotten = False
        self.read_only: set[int] = set()  # Regions that an unknown store cannot have reached.

    def _find(self, numbers: Longs) -> Longs:
        """Each page's row, or 0."""
        at = np.searchsorted(self._numbers, numbers, side="right") - 1
        return np.where(self._numbers[at] == numbers, self._rows[at], 0)

    def read(self, addresses: Longs, size: int) -> Longs:
        cells: Longs = addresses[..., None] + places(size)
        low, high = int(addresses.min()) >> REGION_BITS, int(addresses.max()) >> REGION_BITS
        if self._forgotten and not (low == high and low in self.read_only):
            return np.full_like(cells, UNKNOWN)
        if any(low <= region <= high for region in self._written):
            rows = self._find(cells // _PAGE)
            return np.where(rows > 0, self._pages[rows, cells % _PAGE], cells)
        return cells

    def write(self, addresses: Longs, cells: Longs) -> None:
        each = addresses[..., None] + places(cells.shape[-1])
        rows = self._find(each // _PAGE)
        if not rows.all():
            self._add(np.unique(each[rows == 0] // _PAGE))
            rows = self._find(each // _PAGE)
        self._pages[rows, each % _PAGE] = cells

    def _add(self, numbers: Longs) -> None:
        rows = len(self._numbers) + np.arange(len(numbers))
        if rows[-1] >= len(self._pages):
            self._pages = np.resize(self._pages, (2 * int(rows[-1]), _PAGE))
        self._pages[rows] = numbers[:, None] * _PAGE + places(_PAGE)
        at = np.searchsorted(self._numbers, numbers)
        self._numbers, self._rows = np.insert(self._numbers, at, numbers), np.insert(self._rows, at, rows)
        self._written.update((numbers * _PAGE >> REGION_BITS).tolist())

    @property
    def stored_cells(self) -> int:
        return self._pages.size

    def forget(self) -> None:
        self._forgotten = True


class LocalMemory:
    """Each thread's own stack. It grows as it is used."""

    MOST_BYTES = 1 << 14

    def __init__(self, threads: int) -> None:
        self._cells = np.full((threads, 0), UNKNOWN)
        self.declared: int | None = None  # The bytes of stack that the kernel has, if that is known.

    def _reach(self, addresses: Longs, size: int) -> Longs:
        lacking = int(addresses.max()) + size - self._cells.shape[1]
        if lacking > 0:
            self._cells = np.pad(self._cells, ((0, 0), (0, lacking + 256)), constant_values=UNKNOWN)
        return addresses[:, None] + places(size)

    def read(self, addresses: Longs, size: int) -> Longs:
        where = self._reach(addresses, size)
        return self._cells[places(len(addresses))[:, None], where]

    def write(self, threads: Longs, addresses: Longs, cells: Longs) -> None:
        where = self._reach(addresses, cells.shape[-1])
        self._cells[threads[:, None], where] = cells

    def forget(self) -> None:
        self._cells[:] = UNKNOWN
