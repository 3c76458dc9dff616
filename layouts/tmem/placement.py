"""Where each element of an accumulator, an A operand or a block of scale factors lives in tensor memory.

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

from ..core.arguments import flag, number_among, word_among
from ..core.digits import Ints
from ..core.dtypes import find_dtype
from ..core.errors import LayoutError, LimitError
from ..core.evidence import Level
from ..core.layout import Layout
from ..core.limits import check_size
from ..core.wording import either, shape_text
from ..notations.shapes import Shape, read_shape
from .geometry import ARCH, AS_CUTE_ON_CPU, CELL_BITS, LANES, QUARTER
from .shapes import describe_ns, legal_ms, legal_ns

ROLES = ("accumulator", "a", "sfa", "sfb", "raw")
MOST_COLUMNS = 8192  # Of one buffer: far more than fits, so that a plan can still say by how much.
_ROLE_NAMES = {
    "accumulator_tiled": "accumulator",
    "acc": "accumulator",
    "c": "accumulator",
    "d": "accumulator",
}
_ROLE_NAMES |= {"sa": "sfa", "sb": "sfb"}
_DIMS = {
    "accumulator": ("m", "n"),
    "a": ("m", "k"),
    "sfa": ("m", "s"),
    "sfb": ("n", "s"),
    "raw": ("row", "col"),
}
_STEP_COLUMNS = 8  # What one dense MMA reads of A, whatever its type.


class DataPath(NamedTuple):
    """One of the PTX manual's layouts: how one CTA's rows of an MMA spread over the 128 lanes."""

    letter: str
    rows: int  # In one CTA.
    folds: int  # Into how many parts N is cut; each part has lanes of its own.

    @property
    def half_lanes(self) -> bool:
        return self.rows * self.folds < LANES

    def lanes_of(self, row: Ints) -> Ints:
        return row % 16 + QUARTER * (row // 16) if self.half_lanes else row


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


def part_name(holder: str, low: int, bits: int) -> str:
    """Some bits of a cell or a register, such as r3[31:16]."""
    return holder if bits == CELL_BITS else f"{holder}[{low + bits - 1}:{low}]"


@dataclass(frozen=True)
class Placement:
    """A matrix in tensor memory, from column 0. Get one from `place`, which checks its arguments."""

    role: str
    shape: tuple[int, int]
    dtype: str
    cta_group: int
    ws: bool
    mma_shape: tuple[int, int]  # Of one MMA's tile. It is `shape`, unless an accumulator has several.
    interleaved: bool
    lane: int

    @property
    def dims(self) -> tuple[str, str]:
        return _DIMS[self.role]

    @property
    def bits(self) -> int:
        return find_dtype(self.dtype).bits

    @property
    def per_cell(self) -> int:
        """Elements in a cell. An f16 accumulator has one, in the low half."""
        return 1 if self.role == "accumulator" else CELL_BITS // self.bits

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
        """Over how many CTAs the rows are split. Each CTA of an M = 256 pair has all of B's scales."""
        return 1 if self.role in ("sfb", "raw") else self.cta_group

    @property
    def copies(self) -> tuple[int, ...]:
        """What to add to an element's lane for each of its copies."""
        if self.role in ("sfa", "sfb"):
            return tuple(range(0, LANES, QUARTER))
        return (0, 64) if self.role == "a" and self.letter == "B" else (0,)

    @property
    def tiles(self) -> int:
        return self.shape[0] // self.mma_shape[0] * (self.shape[1] // self.mma_shape[1])

    @property
    def columns(self) -> int:
        """In each CTA."""
        rows, width = self.shape
        if self.role == "accumulator" and self.path:
            return -(-self.tiles // (1 + self.interleaved)) * self.mma_shape[1] // self.path.folds
        groups = rows // self.ctas // QUARTER if self.role in ("sfa", "sfb") else 1
        return groups * -(-width // self.per_cell)

    def _where(self, row: Ints, col: Ints) -> tuple[Ints | int, ...]:
        """(CTA, lane, column, bit) of the lowest copy."""
        cell, bit = col // self.per_cell, col % self.per_cell * self.bits
        if self.role == "raw":
            return 0, self.lane + row, cell, bit
        if self.path is None:
            rows = self.shape[0] // self.ctas
            return row // rows, row % QUARTER, row % rows // QUARTER + rows // QUARTER * cell, bit
        m, n = self.mma_shape
        cta, within = np.divmod(row % m, self.path.rows)
        lane = self.lane + self.path.lanes_of(within)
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
            contents[cta, lane + copy, column, bit // self.bits] = np.arange(len(cta))
        contents.flags.writeable = False
        return contents

    @cached_property
    def occupied(self) -> NDArray[np.bool_]:
        """[lane, column]: the cells of one CTA that hold anything. It is much quicker than `contents`."""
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
        return AS_CUTE_ON_CPU

    def __str__(self) -> str:
        """Text that `parse` reads."""
        words = [self.role, shape_text(self.shape), self.dtype]
        words += ["cta_group=2"] * (self.cta_group == 2) + ["ws=true"] * self.ws
        words += [f"mma_shape={shape_text(self.mma_shape)}"] * (self.tiles > 1)
        words += ["interleaved=true"] * self.interleaved + ["lane=16"] * bool(self.lane)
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
            dtype=self.dtype,
            evidence=self.evidence,
            notes=notes,
        )

    def layout(self) -> Layout:
        """With a thread for each lane, and its values along the columns."""
        slots = [
            part_name(f"column {column}", place * self.bits, self.bits)
            for column in range(self.columns)
            for place in range(self.per_cell)
        ]
        note = (
            "This is tensor memory, not registers: a thread stands for a TMEM lane, and its values run along "
            "the columns, as four warps would receive them from tcgen05.ld.32x32b."
        )
        return self.as_layout(self.contents.reshape(self.ctas * LANES, -1), slots, str(self), note)


def role_named(role: object) -> str:
    word = role.strip().lower() if isinstance(role, str) else ""
    return word_among(_ROLE_NAMES.get(word, role), "role", ROLES)


def checked_dtype(role: str, dtype: str | None) -> str:
    if dtype is None and role == "a":
        raise LayoutError("an A operand needs its dtype, such as bf16: that decides how many share a column")
    name = find_dtype(dtype).name if dtype is not None else "f32"
    bits = find_dtype(name).bits
    if role == "accumulator" and name not in ("f32", "f16", "s32"):
        raise LayoutError(f"an accumulator is f32, f16 or s32, not {name}; an operand in TMEM has the role a")
    if role in ("sfa", "sfb"):
        if (bits != 8 or name == "bool") and name != "f32":  # f32 is every caller's default.
            raise LayoutError(f"a scale factor is one byte, ue8m0 or ue4m3, not {name}")
        return name if bits == 8 else "ue8m0"
    if role == "a" and bits in (4, 6):
        raise LayoutError(f"no vendor's table shows where a {bits}-bit A lives; reserve it with the role raw")
    if role == "a" and name not in ("f16", "bf16", "tf32", "f32", "e4m3", "e5m2", "s8", "u8"):
        raise LayoutError(f"an A operand is f16, bf16, tf32, e4m3, e5m2, s8 or u8, not {name}")
    if bits not in (8, 16, 32):
        raise LayoutError(f"a raw buffer has elements of 8, 16 or 32 bits, not {name}")
    return name


def _check_m(placement: Placement) -> None:
    m, form = placement.mma_shape[0], (placement.cta_group, placement.ws)
    if (form[0], m, form[1]) in DATA_PATHS:
        return
    ways = {256: ["cta_group = 2 splits 256 rows over a pair of CTAs"], 32: ["M = 32 needs ws"]}.get(m, [])
    if placement.role == "accumulator" and m % 128 == 0:
        ways.append("mma_shape cuts an accumulator into several tiles")
    where = "with ws" if placement.ws else f"with cta_group {placement.cta_group}"
    raise LayoutError("; ".join([f"{where}, M is {either(legal_ms('f16', *form))}, not {m}", *ways]))


def _check_accumulator(placement: Placement) -> None:
    (rows, width), (m, n) = placement.shape, placement.mma_shape
    ns = legal_ns("f16", placement.cta_group, placement.ws)
    if n not in ns:
        wide = "; mma_shape cuts a wider accumulator into several tiles" * (n > ns[-1])
        raise LayoutError(f"the N of such an MMA is {describe_ns(ns)}, not {n}{wide}")
    if rows % m or width % n:
        raise LayoutError(f"{rows}x{width} is not a whole number of {m}x{n} tiles")


def _check_shape(placement: Placement) -> None:
    role, (rows, width) = placement.role, placement.shape
    if role != "accumulator" and placement.mma_shape != placement.shape:
        raise LayoutError("only an accumulator takes mma_shape; place each tile of another buffer by itself")
    if placement.ws and role in ("a", "sfa", "sfb"):
        what = "no vendor's table shows where A lives under .ws" if role == "a" else ".ws takes no scales"
        raise LayoutError(f"{what}; leave ws out, or reserve the columns with the role raw")
    if role in ("accumulator", "a"):
        _check_m(placement)
    if role == "accumulator":
        _check_accumulator(placement)
    if role == "a" and width % (step := _STEP_COLUMNS * placement.per_cell):
        raise LayoutError(
            f"one MMA reads {step} {placement.dtype} along K, and {width} is no multiple of that"
        )
    if role in ("sfa", "sfb") and rows not in (128, 256):
        raise LayoutError(f"scale factors come for 128 or 256 rows, not {rows}; round up to one of those")
    if role == "sfa" and (placement.cta_group, rows) == (2, 128):
        raise LayoutError(
            "no vendor's table shows the scales of a pair with M = 128; a pair with 256 is known"
        )
    if role == "raw" and placement.lane + rows > LANES:
        raise LayoutError(f"a raw buffer has a lane for each row, so at most {LANES - placement.lane} rows")


def _check_lanes(placement: Placement) -> None:
    half = placement.letter == "F"
    if placement.lane and not half and placement.role != "raw":
        raise LayoutError("only M = 64 on one CTA without ws (layout F) may start at lane 16")
    if placement.interleaved and not (half and placement.role == "accumulator"):
        raise LayoutError("only the M = 64 tiles of an accumulator on one CTA (layout F) interleave")
    if placement.interleaved and placement.lane:
        raise LayoutError("interleaved tiles take both halves of each quarter, so they start at lane 0")


def place(
    role: str,
    shape: Shape,
    dtype: str | None = None,
    cta_group: int = 1,
    ws: bool = False,
    mma_shape: Shape | None = None,
    interleaved: bool = False,
    lane: int = 0,
) -> Placement:
    """The placement of a matrix. Its rows count both CTAs of a pair, as the instruction's M does."""
    role = role_named(role)
    rows, width = read_shape(shape, ranks=(2,))
    m, n = (rows, width) if mma_shape is None else read_shape(mma_shape, "mma_shape", (2, 3))[:2]
    if number_among(cta_group, "cta_group", (1, 2)) == 2 and flag(ws, "ws"):
        raise LayoutError("ws needs cta_group 1")
    placement = Placement(
        role=role,
        shape=(rows, width),
        dtype=checked_dtype(role, dtype),
        cta_group=int(cta_group),
        ws=flag(ws, "ws"),
        mma_shape=(m, n),
        interleaved=flag(interleaved, "interleaved"),
        lane=number_among(lane, "lane", (0, 16)),
    )
    _check_shape(placement)
    _check_lanes(placement)
    if placement.columns > MOST_COLUMNS:
        raise LimitError(
            f"this takes {placement.columns:,} columns; the limit for a buffer is {MOST_COLUMNS:,}"
        )
    check_size(placement.ctas * LANES * placement.columns * placement.per_cell, "slots")
    return placement


def tmem_cells(
    role: str,
    shape: Shape,
    *,
    dtype: str = "f32",
    cta_group: int = 1,
    ws: bool = False,
    mma_shape: Shape | None = None,
    interleaved: bool = False,
) -> Ints:
    """Array [row, col] -> (cta, lane, column, bit): where the lowest copy of each element lives.

    `role` is "accumulator" (shape M x N), "a" (M x K), "sfa" or "sfb" (rows x scales along K), or "raw".
    M counts both CTAs of a pair. `mma_shape` cuts an accumulator into several MMA tiles, and
    `interleaved` puts every second M = 64 tile at lane 16.
    """
    return place(role, shape, dtype, cta_group, ws, mma_shape, interleaved).cells
