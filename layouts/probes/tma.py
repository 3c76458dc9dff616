"""TMA: load boxes of tags, dump shared memory, and read where each element went."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core.evidence import Claim
from ..core.layout import Layout
from ..core.memory import Memory
from ..hardware.tma import CHUNK_BYTES, Tma
from . import tags
from .judging import ReadingProbe, claim
from .kernel import Kernel
from .probe import ALIGNMENT_BYTES, Box, Dump, Launch, Tables, joined
from .shared_operands import LINE_BYTES, LINES, by_lines

_OPCODE = "cp.async.bulk.tensor.2d.shared::cluster.global.tile.mbarrier::complete_tx::bytes"
_HEADER_WORDS = 64
_ROWS_ABOVE = 3  # The box does not start at the tensor's corner, nor does it reach an edge.
_OUTSIDE = 7  # Fills the tensor around the box. A tag's bit is 0 or 1, so this reads as no tag.


class Load(NamedTuple):
    rows: int
    row_bytes: int
    element_bytes: int
    base_bytes: int = 0

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.row_bytes // self.element_bytes

    @property
    def dtype(self) -> str:
        return f"u{8 * self.element_bytes}"

    def __str__(self) -> str:
        return f"a {self.rows}x{self.shape[1]} {self.dtype} box at byte {self.base_bytes}"


@dataclass(frozen=True)
class TmaProbe(ReadingProbe):
    kind = "tma"
    note = LINES

    swizzle_bytes: int

    @property
    def name(self) -> str:
        return Tma(self.swizzle_bytes).claim()[0]

    @property
    def _loads(self) -> tuple[Load, ...]:
        """Every element size, odd heights, boxes narrower than the swizzle, and bases that shift it."""
        full = self.swizzle_bytes or 48
        return (
            *(Load(rows, full, size) for size in (1, 2, 4, 8) for rows in (5, 16, 64)),
            *(Load(16, narrow, 2) for narrow in (16, 32, 48, 64) if narrow < full),
            *(Load(16, full, 2, base) for base in (128, 256, 384, 512, 1024)),
        )

    def _lines(self, load: Load) -> int:
        """How many lines of shared memory are dumped: more than the box should reach."""
        return (load.base_bytes + load.rows * max(self.swizzle_bytes, load.row_bytes)) // LINE_BYTES + 8

    def kernels(self) -> list[Kernel]:
        return [Kernel.with_opcode("tma.cu", _OPCODE)]

    def _launch(self, load: Load) -> Launch:
        tagged, margin = tags.bit_planes(*load.shape), CHUNK_BYTES // load.element_bytes
        padded = np.pad(tagged, ((0, 0), (_ROWS_ABOVE, 1), (margin, margin)), constant_values=_OUTSIDE)
        tensor = padded.astype(f"<u{load.element_bytes}").reshape(-1, padded.shape[2])
        words = self._lines(load) * LINE_BYTES // 4
        header = np.zeros((1, _HEADER_WORDS), np.uint32)
        box_bytes, (planes, rows, columns) = load.rows * load.row_bytes, padded.shape
        header[0, :6] = words, load.base_bytes, box_bytes, rows, _ROWS_ABOVE, margin
        box = Box(header.nbytes, load.element_bytes, (planes * rows, columns), load.shape, self.swizzle_bytes)
        sent, shared_bytes = joined(header, tensor[None]), 4 * words + 8 + ALIGNMENT_BYTES
        return Launch(self.kernels()[0], planes, 128, sent, (planes, words), shared_bytes, box)

    def launches(self, random: np.random.Generator) -> list[Launch]:
        return [self._launch(load) for load in self._loads]

    def maps(self) -> dict[str, Layout]:
        maps = {}
        for load in self._loads:
            memory = Tma(self.swizzle_bytes, load.base_bytes).memory(load.shape, load.dtype)
            offsets = memory.addresses // load.element_bytes
            maps[str(load)] = by_lines(offsets, load.element_bytes, self._lines(load), ("row", "col"))
        return maps

    def read(self, dumps: Sequence[Dump]) -> Tables:
        return {
            str(load): tags.from_bit_planes(dump.received.view(f"<u{load.element_bytes}"))
            for load, dump in zip(self._loads, dumps, strict=True)
        }

    def pictures(self) -> dict[str, Memory]:
        load = Load(16, self.swizzle_bytes or 48, 2)
        return {str(load): Tma(self.swizzle_bytes).memory(load.shape, load.dtype)}

    def claims(self) -> list[Claim]:
        return [claim(*Tma(self.swizzle_bytes).claim())]
