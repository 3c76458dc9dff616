"""Operands laid out in shared memory for wgmma and tcgen05.mma, and maps of shared memory itself."""

from __future__ import annotations

import numpy as np

from ..core.layout import Layout
from ..hardware.tmem.shared_descriptor import SharedDescriptor, SharedTile
from .number_formats import NumberFormat, Numbers, pack_densely, unpack_densely
from .probe import Table, Words

LINE_BYTES = 128
LINES = "This is shared memory: a thread stands for a 128-byte line, and a value for a place in it."


class OperandTile:
    """K-major and not swizzled: core matrices of 8 rows by 16 bytes."""

    def __init__(self, rows: int, k: int, coding: NumberFormat, start_bytes: int = 0) -> None:
        self._coding = coding
        self.shared = SharedTile(rows, k * coding.bits // 8, "u8", "K", "none", start_bytes)
        self._words = (self.shared.addresses()[:, ::4] - start_bytes) // 4
        self.start_words = start_bytes // 4
        self.end_bytes = start_bytes + self.shared.size_bytes

    def image(self, numbers: Table) -> Words:
        """[block, row, k] -> [block, word]."""
        image = np.zeros((len(numbers), self._words.size), np.uint32)
        image[:, self._words] = pack_densely(self._coding.encode(numbers), self._coding.bits)
        return image

    def numbers(self, image: Words) -> Numbers:
        """The tile's numbers, from an image of all of shared memory."""
        return self._coding.decode(
            unpack_densely(image[:, self.start_words + self._words], self._coding.bits)
        )


def descriptor_words(descriptor: SharedDescriptor) -> tuple[int, int]:
    """The descriptor's low and high words."""
    return descriptor.value & 0xFFFFFFFF, descriptor.value >> 32


def by_lines(offsets: Table, element_bytes: int, lines: int, dims: tuple[str, ...]) -> Layout:
    """Which element of a tile each place of shared memory holds."""
    table = np.full(lines * LINE_BYTES // element_bytes, -1, np.int32)
    table[offsets.ravel()] = np.arange(offsets.size)
    return Layout.from_elements(table.reshape(lines, -1), shape=offsets.shape, dims=dims, lanes=8)
