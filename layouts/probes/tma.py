"""TMA: load boxes of tags, dump shared memory, and read where each element went."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core.evidence import Claim, Level, digest
from ..core.layout import Layout
from ..core.memory import Memory
from ..hardware.tma import CHUNK_BYTES, Tma
from . import tags
from .images import LINE_BYTES, LINES, by_lines
from .judging import ReadingProbe
from .kernel import Kernel, Opcode
from .probe import ALIGNMENT_BYTES, Box, Dump, Launch, Tables, joined

_OPCODE = "cp.async.bulk.tensor.2d.shared::cluster.global.tile.mbarrier::complete_tx::bytes"
_HEADER_WORDS = 64
_ROWS_ABOVE = 3  # The box does not start at the tensor's corner, nor does it reach an edge.
_OUTSIDE = 7  # Not a bit of any tag.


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


def usual_loads(swizzle_bytes: int) -> tuple[Load, ...]:
    """Every element size, odd heights, boxes narrower than the swizzle, and bases that shift its pattern."""
    full = swizzle_bytes or 48
    return (
        *(Load(rows, full, size) for size in (1, 2, 4, 8) for rows in (5, 16, 64)),
        *(Load(16, narrow, 2) for narrow in (16, 32, 48, 64) if narrow < full),
        *(Load(16, full, 2, base) for base in (128, 256, 384, 512, 1024)),
    )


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
        return usual_loads(self.swizzle_bytes)

    def _lines(self, load: Load) -> int:
        """Of shared memory that is dumped: more than the box should reach."""
        return (load.base_bytes + load.rows * max(self.swizzle_bytes, load.row_bytes)) // LINE_BYTES + 8

    def kernels(self) -> list[Kernel]:
        return [Kernel.of("tma.cu", _OPCODE, OPCODE=Opcode(_OPCODE))]

    def _launch(self, load: Load) -> Launch:
        spelled, margin = tags.spell(*load.shape), CHUNK_BYTES // load.element_bytes
        padded = np.pad(spelled, ((0, 0), (_ROWS_ABOVE, 1), (margin, margin)), constant_values=_OUTSIDE)
        tensor = padded.astype(f"<u{load.element_bytes}").reshape(-1, padded.shape[2])
        words = self._lines(load) * LINE_BYTES // 4
        header = np.zeros((1, _HEADER_WORDS), np.uint32)
        header[0, :6] = (
            words,
            load.base_bytes,
            load.rows * load.row_bytes,
            padded.shape[1],
            _ROWS_ABOVE,
            margin,
        )
        box = Box(
            header.nbytes, load.element_bytes, (len(tensor), tensor.shape[1]), load.shape, self.swizzle_bytes
        )
        shape, shared_bytes = (len(spelled), words), 4 * words + 8 + ALIGNMENT_BYTES
        return Launch(
            self.kernels()[0], len(spelled), 128, joined(header, tensor[None]), shape, shared_bytes, box
        )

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
            str(load): tags.gather(dump.received.view(f"<u{load.element_bytes}"))
            for load, dump in zip(self._loads, dumps, strict=True)
        }

    def pictures(self) -> dict[str, Memory]:
        load = Load(16, self.swizzle_bytes or 48, 2)
        return {str(load): Tma(self.swizzle_bytes).memory(load.shape, load.dtype)}

    def claims(self) -> list[Claim]:
        subject, operand, table = Tma(self.swizzle_bytes).claim()
        return [Claim(subject, operand, digest(table), Level.MEASURED)]
