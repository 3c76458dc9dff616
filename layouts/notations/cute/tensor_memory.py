"""Tensor memory in CuTe: an MMA's fragments, the copies that read them, and their lanes and columns."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np

from ...core.dtypes import DType
from ...core.errors import LayoutError
from ...core.layout import CopyAtom
from ...core.limits import check_size
from ...core.memory import Longs, count_distinct
from ...core.wording import either
from ...hardware.tmem.geometry import CELL_BITS, LANES, QUARTER
from ...hardware.tmem.transfer import legal_nums
from . import algebra
from .algebra import composition
from .strided import Nested, Strided, leaves, printed, wrapped
from .tensors import TMEM, Pointer, Tensor, known_part
from .tiled import Copy, CopySides, TiledCopy, TmemMove, TmemUse

LANE_CELLS = 1 << 16  # From one lane to the next, in an address.
_LANE_BITS = LANE_CELLS * CELL_BITS
_COPY_NAME = re.compile(r"SM100_TMEM_(LOAD|STORE)_(16|32)dp(\d{2,3})b(\d{1,3})x(_16b)?")
# Each shape's lanes and bits, as CuTe's names have them.
SHAPES = {
    "32x32b": (32, 32),
    "16x32bx2": (16, 32),
    "16x64b": (16, 64),
    "16x128b": (16, 128),
    "16x256b": (16, 256),
}


def _registers(shape: str, count: int) -> tuple[int, Strided]:
    """The bits that a warp takes of each lane, and (thread, bit) -> bit of that piece, lane after lane."""
    if shape == "32x32b":
        return 32 * count, Strided((32, 32 * count), (32 * count, 1))
    if shape == "16x32bx2":
        return 64 * count, Strided(((16, 2), 32 * count), ((64 * count, 32 * count), 1))
    bits = SHAPES[shape][1]
    row = bits * count
    if shape == "16x64b":
        return row, Strided(((2, 2, 8), (32, count)), ((8 * row, 32, row), (1, bits)))
    return row, Strided(((4, 8), (bits // 4, 2, count)), ((bits // 4, row), (1, 8 * row, bits)))


def repeats(shape: str) -> dict[int, int]:
    """The counts that a shape may have, each with the bits that it takes of a lane."""
    return {count: _registers(shape, count)[0] for count in legal_nums(shape)}


def tmem_copy(shape: str, count: int, is_load: bool, packs: bool) -> Copy:
    """tcgen05.ld or tcgen05.st. With `packs`, it takes the low half of each cell."""
    if count not in legal_nums(shape):
        raise LayoutError(f"the shape {shape} is repeated {either(legal_nums(shape))} times, not {count}")
    (row, registers), lanes = _registers(shape, count), SHAPES[shape][0]
    piece = Strided((QUARTER, row * lanes), (0, 1))
    addresses = Strided.of(
        [Strided((16, row // 16), (1, 32)) if packs else Strided(row, 1), Strided(lanes, _LANE_BITS)]
    )
    sides = CopySides(piece, registers, piece) if is_load else CopySides(registers, piece, piece)
    name = f"tcgen05.{'ld' if is_load else 'st'}.{shape}.x{count}"
    return Copy(sides, CopyAtom(name), tmem=TmemMove(shape, count, is_load, packs, addresses))


def copy_named(word: str) -> Copy | None:
    found = _COPY_NAME.fullmatch(word)
    shape = found and next(
        (name for name, sizes in SHAPES.items() if sizes == (int(found[2]), int(found[3]))), None
    )
    return tmem_copy(shape, int(found[4]), found[1] == "LOAD", bool(found[5])) if found and shape else None


def gathering(layout: Strided, lengths: tuple[int, ...]) -> tuple[Strided, tuple[Strided, ...]]:
    """The part of a tile that a thread-value layout reaches, as a tiler; and the layout within that part."""
    tiler = tuple(
        algebra.without_zeros(
            composition(Strided(lengths, tuple(int(axis == other) for other in range(len(lengths)))), layout)
        )
        for axis in range(len(lengths))
    )
    return composition(algebra.left_inverse(composition(Strided.compact(lengths), tiler)), layout), tiler


def cotiled(atom_layout: Strided, data: Strided) -> tuple[Strided, tuple[Strided, ...]]:
    """make_cotiled_copy: from (thread, value) -> offset, to a layout and a tiler over the data."""
    inverse = Strided.of([algebra.left_inverse(data), algebra.UNIT])
    places = composition(inverse, atom_layout)
    reached = composition(data, places)
    if any(
        not np.array_equal(mine.line(), theirs.line())
        for mine, theirs in zip(reached.modes, atom_layout.modes, strict=True)
    ):
        raise LayoutError(f"the copy reaches memory that the layout {data} does not have")
    return gathering(places, data.mode_sizes)


def tiled_copy(copy: Copy, tensor: Tensor) -> TiledCopy:
    """make_tmem_copy: four warps, each on its quarter of the lanes. The copy counts elements already."""
    if copy.tmem is None or copy.dtype is None:
        raise LayoutError("make_tmem_copy takes a load or a store of tensor memory")
    if tensor.pointer.space not in (TMEM, ""):
        raise LayoutError("make_tmem_copy takes a tensor in tensor memory")
    bits = copy.dtype.bits
    warps = Strided((QUARTER, LANES // QUARTER), (0, QUARTER * _LANE_BITS // bits))
    values = algebra.coalesce(algebra.recast(copy.tmem.addresses, 1, bits))
    layout, tiler = cotiled(Strided.of([warps, values]), tensor.layout)
    return TiledCopy(layout, tiler, copy.atom, copy.dtype, copy.instruction, made_for=tensor, tmem=copy.tmem)


def fragment(use: TmemUse, operand: str, dtype: DType, shape: Nested) -> Tensor:
    """An accumulator or an A, for a shape ((rows, columns), repeats, ...) of one CTA."""
    piece, *counts = wrapped(shape)
    if len(wrapped(piece)) != 2 or not counts:
        raise LayoutError(
            f"a fragment in tensor memory has a shape such as ((128,64),1,1), not {printed(shape)}"
        )
    rows, columns = Strided.compact(piece).mode_sizes
    if dtype.bits < 8 or (operand, rows, use.ctas) == ("A", 64, 2):
        raise LayoutError("tilescope does not place this A; describe it as in tmem(a, 128x64, f16)")
    if rows == LANES:
        atom = Strided((rows, columns), (1, LANES))
    elif (rows, use.ctas) == (64, 1):
        atom = Strided(((16, 4), columns), ((1, QUARTER), LANES))
    elif use.ctas == 2 and rows in (32, 64) and columns % (LANES // rows) == 0:
        atom = Strided((rows, (columns * rows // LANES, LANES // rows)), (1, (LANES, rows)))
    else:
        raise LayoutError(f"one CTA's part of an MMA has 64 or 128 rows, not {rows}")
    # Two accumulators of 64 rows share their columns, unless the MMA takes A from tensor memory.
    apart = 2 if (rows, use.ctas) == (64, 1) and use.holds_a else 1
    logical = algebra.tiled_product(atom, Strided.compact(tuple(counts), start=apart))
    column = CELL_BITS // dtype.bits if operand == "C" else 1
    addresses = Strided((LANES, 16384), (_LANE_BITS // dtype.bits, column))
    return Tensor(Pointer(TMEM, dtype), composition(addresses, logical))


class Lanes(NamedTuple):
    """[lane, value] -> the index of an element in a tensor, or -1; and where each value lies."""

    indices: Longs
    slots: tuple[str, ...]


def lanes_of(tensor: Tensor) -> Lanes:
    """Values run along the columns from the tensor's first, and padding is no value."""
    if tensor.pointer.dtype is None:
        raise LayoutError("the width of this tensor's elements is not known; paste what CuTe's print gives")
    bits = tensor.pointer.dtype.bits
    start = known_part((*tensor.pointer.offset, *tensor.start)) * bits
    lane, bit = np.divmod(tensor.layout.line() * bits + start, _LANE_BITS)
    lane += tensor.pointer.address // LANE_CELLS
    if lane.min() < 0 or lane.max() >= LANES:
        raise LayoutError(
            f"this reaches the lanes {lane.min():,} to {lane.max():,}, and tensor memory has {LANES}"
        )
    places, value = np.unique(bit, return_inverse=True)
    check_size(LANES * len(places), "slots (threads x values)")
    if count_distinct(lane * len(places) + value) != len(lane):
        raise LayoutError("two elements of this tensor lie at one place of tensor memory")
    indices = np.full((LANES, len(places)), -1)
    indices[lane, value] = np.arange(len(lane))
    column, low = np.divmod(places - places[0] // CELL_BITS * CELL_BITS, CELL_BITS)
    parts = ("" if bits >= CELL_BITS else f"[{at + bits - 1}:{at}]" for at in low.tolist())
    return Lanes(
        indices, tuple(f"column {at}{part}" for at, part in zip(column.tolist(), parts, strict=True))
    )


def as_matrix(tensor: Tensor) -> Strided:
    """A layout from rows, columns and any further modes to the tensor's indices.

    ((M, N), i, j) is an (M * i, N * j) tile. It is known by its M, which steps through lanes alone.
    """
    indices, layout = Strided.compact(tensor.layout.shape), tensor.layout
    assert tensor.pointer.dtype
    lane = _LANE_BITS // tensor.pointer.dtype.bits
    if len(layout.modes[0].modes) == 2 and len(layout.modes) != 2:
        down, across = (leaves(mode.stride) for mode in layout.modes[0].modes)
        if not any(step % lane for step in down) and any(step % lane for step in across):
            return algebra.as_rows_and_columns(indices)
    return indices
