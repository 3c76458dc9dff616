"""Where each element of an accumulator, an A operand, scales or sparsity metadata lives in TMEM.

For example, a 64x128 accumulator (layout F) keeps D(17, 40) in lane 33, column 40: each quarter of the
lanes takes 16 rows, and leaves its other 16 lanes free.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.digits import Ints
from ...core.dtypes import find_dtype
from ...core.evidence import Level
from ...core.layout import Layout
from ...core.wording import shape_text
from ..instructions.fragment import bits_name
from .geometry import ARCH, AS_CUTE_ON_CPU, CELL_BITS, LANES, NOT_RUN, QUARTER

_DIMS = {
    "accumulator": ("m", "n"),
    "a": ("m", "k"),
    "sfa": ("m", "s"),
    "sfb": ("n", "s"),
    "metadata": ("m", "chunk"),
    "raw": ("row", "col"),
}
ROLES = tuple(_DIMS)
SCALES = ("sfa", "sfb")
LANES_AS_THREADS = (
    "This is tensor memory, not registers: a thread stands for a TMEM lane, and its values run along "
    "the columns, as four warps would receive them from tcgen05.ld.32x32b."
)
_INDEX_BITS = 4  # The metadata of one chunk of a sparse row takes this many bits.


class DataPath(NamedTuple):
    """One of the PTX manual's layouts: how one CTA's rows of an MMA spread over the 128 lanes."""

    letter: str
    rows: int  # One CTA's share of M.
    folds: int  # Into how many parts N is cut; each part has lanes of its own.

    @property
    def half_lanes(self) -> bool:
        return self.rows * self.folds < LANES


# By (cta_group, M, ws).
DATA_PATHS = {
    (1, 128, False): DataPath("D", 128, 1),
    (1, 64, False): DataPath("F", 64, 1),
    (2, 256, False): DataPath("A", 128, 1),
    (2, 128, False): DataPath("B", 64, 2),
    (1, 128, True): DataPath("D", 128, 1),
    (1, 64, True): DataPath("E", 64, 2),
    (1, 32, True): DataPath("G", 32, 4),
}


@dataclass(frozen=True)
class Placement:
    """A matrix in tensor memory, from column 0. Get one from `placing.place`, which checks its arguments."""

    role: str
    shape: tuple[int, int]
    dtype: str  # For metadata, that of the sparse A.
    cta_group: int
    ws: bool
    mma_shape: tuple[int, int]  # (M, N) of one MMA, for an accumulator and B's scales; else `shape`.
    interleaved: bool
    lane: int
    fp4_padded: bool | None = None  # Whether each element of a 4-bit A has a byte to itself.
    scale_id: int = 0  # The byte of its cell at which a row's first scale is.

    @property
    def dims(self) -> tuple[str, str]:
        return _DIMS[self.role]

    @property
    def bits(self) -> int:
        return _INDEX_BITS if self.role == "metadata" else find_dtype(self.dtype).bits

    @property
    def slot_bits(self) -> int:
        """The bits from one element of a cell to the next."""
        return 8 if self.fp4_padded else self.bits

    @property
    def low_bit(self) -> int:
        """An element's lowest bit within its slot. Padded FP4 is in the middle of its byte."""
        return 2 if self.fp4_padded else 0

    def part_name(self, holder: str, slot: int) -> str:
        """An element's bits within a cell or a register, such as r3[31:16]."""
        return bits_name(holder, slot * self.slot_bits + self.low_bit, self.bits)

    @property
    def per_cell(self) -> int:
        """Elements in a cell. An f16 accumulator has one, in the low half."""
        return 1 if self.role == "accumulator" else CELL_BITS // self.slot_bits

    @property
    def path(self) -> DataPath | None:
        if self.role not in ("accumulator", "a"):
            return None
        return DATA_PATHS[self.cta_group, self.mma_shape[0], self.ws]

    @property
    def letter(self) -> str:
        return self.path.letter if self.path else ""

    @property
    def ctas(self) -> int:
        """The number of CTAs that share the rows. Each CTA of a pair has all of B's scales."""
        return 1 if self.role in ("sfb", "raw") else self.cta_group

    @property
    def _scale_folds(self) -> int:
        """In layout B the upper 64 lanes have the second half of N, and so the scales of that half."""
        return 2 if (self.role, self.cta_group, self.mma_shape[0]) == ("sfb", 2, 128) else 1

    @property
    def _scale_rows(self) -> int:
        """The number of rows whose scales one quarter holds."""
        return self.shape[0] // self.ctas // self._scale_folds

    @property
    def copies(self) -> tuple[int, ...]:
        """What to add to an element's lane for each of its copies."""
        if self.role in SCALES:
            return tuple(range(0, LANES // self._scale_folds, QUARTER))
        if self.role == "metadata":
            return tuple(range(0, LANES, self.shape[0] // self.ctas))
        return (0, 64) if self.role == "a" and self.letter == "B" else (0,)

    @property
    def tiles(self) -> int:
        if self.role != "accumulator":
            return 1
        return self.shape[0] // self.mma_shape[0] * (self.shape[1] // self.mma_shape[1])

    @property
    def columns(self) -> int:
        """The columns that it takes in each CTA."""
        if self.role == "accumulator" and self.path:
            return -(-self.tiles // (1 + self.interleaved)) * self.mma_shape[1] // self.path.folds
        groups = self._scale_rows // QUARTER if self.role in SCALES else 1
        return groups * -(-(self.scale_id + self.shape[1]) // self.per_cell)

    def _where(self, row: Ints, col: Ints) -> tuple[Ints | int, ...]:
        """(CTA, lane, column, bit) of the lowest copy."""
        cell, slot = np.divmod(col + self.scale_id, self.per_cell)
        bit = slot * self.slot_bits + self.low_bit
        if self.role == "raw":
            return 0, self.lane + row, cell, bit
        if self.role == "metadata":
            cta, within = np.divmod(row, self.shape[0] // self.ctas)
            if find_dtype(self.dtype).bits <= 8:
                return cta, within, cell, bit
            # For wider types, rows 8 apart share a cell, and the later four chunks are 8 lanes down.
            lane = within // 16 * 16 + within % 8 + slot // 4 * 8
            return cta, lane, cell, bit % 16 + within // 8 % 2 * 16
        if self.path is None:
            part, within = np.divmod(row, self._scale_rows)
            cta, fold = np.divmod(part, self._scale_folds)
            column = within // QUARTER + self._scale_rows // QUARTER * cell
            return cta, row % QUARTER + 64 * fold, column, bit
        m, n = self.mma_shape
        cta, within = np.divmod(row % m, self.path.rows)
        lane = self.lane + (within % 16 + QUARTER * (within // 16) if self.path.half_lanes else within)
        if self.role == "a":
            return cta, lane, cell, bit
        width = n // self.path.folds
        fold, column = np.divmod(col % n, width)
        tile, upper = np.divmod(row // m + self.shape[0] // m * (col // n), 1 + self.interleaved)
        return cta, lane + self.path.rows * fold + 16 * upper, column + width * tile, 0

    @cached_property
    def cells(self) -> Ints:
        """Read-only [row, col] -> (CTA, lane, column, bit) of the lowest copy."""
        cells = np.empty((*self.shape, 4), np.int32)
        for index, part in enumerate(self._where(*np.ogrid[: self.shape[0], : self.shape[1]])):
            cells[..., index] = part
        cells.flags.writeable = False
        return cells

    @cached_property
    def contents(self) -> Ints:
        """[CTA, lane, column, place in the cell] -> row * shape[1] + col; -1 where nothing is."""
        contents = np.full((self.ctas, LANES, self.columns, self.per_cell), -1, np.int32)
        cta, lane, column, bit = self.cells.reshape(-1, 4).T
        for copy in self.copies:
            contents[cta, lane + copy, column, bit // self.slot_bits] = np.arange(len(cta))
        contents.flags.writeable = False
        return contents

    @cached_property
    def occupied(self) -> NDArray[np.bool_]:
        """[lane, column]: the cells of one CTA that hold anything. It is much quicker than `contents`."""
        if self.role in (*SCALES, "metadata"):
            return np.ones((LANES, self.columns), bool)
        run = self.mma_shape[1] // self.path.folds if self.path and self.role == "accumulator" else 0
        row, col = np.ogrid[: self.shape[0], : self.shape[1] : run or self.shape[1]]
        _, lane, column, _ = np.broadcast_arrays(*self._where(row, col), row + col)[:4]
        runs = np.zeros((LANES, self.columns // run if run else 1), bool)
        for copy in self.copies:
            runs[lane + copy, column // (run or self.columns)] = True
        return runs.repeat(run or self.columns, axis=1)

    @property
    def evidence(self) -> str:
        if self.role == "raw":
            return f"{Level.ASSUMED}: a raw buffer is packed densely, a row to a lane"
        if self.fp4_padded:
            return f"{Level.DOCUMENTED} (a byte each, by the PTX manual; bits 2–5, by Triton); {NOT_RUN}"
        return AS_CUTE_ON_CPU

    def __str__(self) -> str:
        """Text that `parse` reads."""
        words = [self.role, shape_text(self.shape), self.dtype]
        needs_mma = self.tiles > 1 or (self.role, self.cta_group) == ("sfb", 2)
        options = {
            "cta_group=2": self.cta_group == 2,
            "ws=true": self.ws,
            f"mma_shape={shape_text(self.mma_shape)}": needs_mma,
            "interleaved=true": self.interleaved,
            "lane=16": self.lane,
            f"fp4_padded={str(self.fp4_padded).lower()}": self.fp4_padded is not None,
            f"scale_id={self.scale_id}": self.scale_id,
        }
        words += [word for word, applies in options.items() if applies]
        return f"tmem({', '.join(words)})"

    def as_layout(self, elements: Ints, slots: Sequence[str], name: str, *notes: str) -> Layout:
        """A Layout of this matrix, from [thread, value] -> element as numbered in `contents`."""
        return Layout.from_elements(
            elements,
            shape=self.shape,
            dims=self.dims,
            lanes=QUARTER,
            ctas=self.ctas,
            slots=tuple(slots),
            name=name,
            arch=ARCH,
            dtype="u4" if self.role == "metadata" else self.dtype,
            evidence=self.evidence,
            notes=notes,
        )

    def layout(self) -> Layout:
        """A Layout that has a thread for each lane, with its values along the columns."""
        slots = [
            self.part_name(f"column {column}", place)
            for column in range(self.columns)
            for place in range(self.per_cell)
        ]
        return self.as_layout(
            self.contents.reshape(self.ctas * LANES, -1), slots, str(self), LANES_AS_THREADS
        )
