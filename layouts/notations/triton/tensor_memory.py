"""Triton's encodings of tensor memory: which element each lane and column of a CTA has."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from ...core.bits import powers_below
from ...core.digits import Ints, xor_table
from ...core.dtypes import find_dtype
from ...core.errors import LayoutError
from ...core.evidence import AS_TRITON
from ...core.layout import Layout
from ...core.limits import check_size
from ...core.wording import shape_text
from ...hardware.instructions.fragment import bits_name
from ...hardware.tmem.geometry import CELL_BITS, LANES, NOT_RUN, QUARTER
from ...hardware.tmem.placement import LANES_AS_THREADS, Placement
from ...hardware.tmem.placing import place
from .attributes import SCALES, Attribute, Row
from .distributed import Builder

M, N = 0, 1
_HALF = 16  # The lanes of a quarter that a block of 64 rows takes.


@dataclass(frozen=True)
class TensorTile:
    """One buffer. The bases are those of each bit of a lane, of a value within its lane, and of a CTA."""

    attribute: Attribute
    shape: Row
    dtype: str | None
    lanes: list[Row]
    values: list[Row]
    ctas: list[Row]
    half_lanes: bool = False  # Lanes 16-31 of each quarter hold nothing.

    @property
    def slot_bits(self) -> int:
        """The bits from one value of a lane to the next. This needs the element type."""
        bits, attribute = find_dtype(self.dtype).bits, self.attribute
        if attribute.kind == SCALES:
            return bits
        if attribute.flag("unpacked", False):
            return CELL_BITS
        return bits * attribute.power("colStride", 1) * (2 if attribute.flag("fp4Padded", False) else 1)

    @property
    def columns(self) -> int:
        return -(-(self.slot_bits << len(self.values)) // CELL_BITS)

    def coords(self) -> Ints:
        """[CTA and lane, value, dim]; -1 where a lane holds nothing."""
        check_size(1 << len(self.lanes + self.values + self.ctas), "slots (lanes x values)")
        coords = xor_table(self.lanes + self.ctas, 2)[:, None] ^ xor_table(self.values, 2)
        if self.half_lanes:
            coords[np.arange(len(coords)) % QUARTER >= _HALF] = -1
        return coords

    def _slots(self) -> Iterator[str]:
        bits = self.slot_bits if self.attribute.flag("fp4Padded", False) else find_dtype(self.dtype).bits
        for value in range(1 << len(self.values)):
            column, low = divmod(value * self.slot_bits, CELL_BITS)
            yield bits_name(f"column {column}", low, bits)

    def layout(self, notes: tuple[str, ...], **facts: Any) -> Layout:
        coords = self.coords()
        return Layout.from_table(
            coords,
            shape=self.shape,
            dims=("dim0", "dim1"),
            lanes=QUARTER,
            ctas=1 << len(self.ctas),
            slots=tuple(self._slots()) if self.dtype else (),
            dtype=self.dtype,
            evidence=f"{AS_TRITON}; {NOT_RUN}",
            library="Triton",
            notes=(LANES_AS_THREADS, *notes),
            **facts,
        )

    def placement(self) -> Placement | None:
        """The accumulator, A operand or scales that has every element where this has it, if there is one."""
        fields, cta_group = self.attribute.fields, 1 << len(self.ctas)
        dtype = self.dtype or ("f16" if fields.get("colStride") == 2 else "f32")
        forms: list[dict[str, Any]] = [{"role": "sfa"}]
        if self.attribute.kind != SCALES:
            block = fields["blockM"] * cta_group, min(fields["blockN"], self.shape[N])
            tiled = {"role": "accumulator", "mma_shape": block}
            forms = [tiled, tiled | {"interleaved": True}, {"role": "a"}]
        coords = self.coords()
        elements = np.maximum(coords[..., M] * self.shape[N] + coords[..., N], -1)
        for form in forms:
            with suppress(LayoutError):
                found = place(shape=self.shape, dtype=dtype, cta_group=cta_group, **form)
                is_as_wide = self.dtype is None or found.columns == self.columns
                if is_as_wide and np.array_equal(found.contents.reshape(found.ctas * LANES, -1), elements):
                    return found
        return None


def _along(axis: int, first: int, end: int) -> list[Row]:
    """The steps first, 2 first and so on, below `end`."""
    return [(step, 0) if axis == M else (0, step) for step in powers_below(end) if step >= first]


def _cta_bases(attribute: Attribute) -> list[Row]:
    """Up to 3.6 the splits are counts, and the CTAs go along M first."""
    if "CTASplitM" not in attribute and "CTASplitN" not in attribute:
        return attribute.bases("CGALayout", 2)
    if "CGALayout" in attribute:
        raise attribute.error("CGALayout", "give either CGALayout or the older CTASplitM, not both")
    return _along(M, 1, attribute.power("CTASplitM", 1)) + _along(N, 1, attribute.power("CTASplitN", 1))


def _scales(attribute: Attribute, rows: int, width: int) -> tuple[list[Row], list[Row]]:
    """Every quarter has all the scales. A tile of less than 64x4 is repeated up to that size."""
    order = attribute.fields.get("blockRepOrder", "mnThenK")
    if order not in ("mnThenK", "kThenMn"):
        raise attribute.wrong("blockRepOrder", "mnThenK or kThenMn")
    tall = max(rows, 2 * QUARTER)
    inner = min(tall, LANES) if order == "kThenMn" else tall
    lanes = [*_along(M, 1, QUARTER), (0, 0), (0, 0)]
    values = _along(N, 1, 4) + _along(M, QUARTER, inner) + _along(N, 4, width) + _along(M, inner, tall)
    return [(m % rows, n % width) for m, n in lanes], [(m % rows, n % width) for m, n in values]


def _blocks(attribute: Attribute, rows: int, width: int) -> tuple[list[Row], list[Row]]:
    """A block's columns come first, then the blocks along M, then those along N."""
    block_m, block_n = attribute.number("blockM", (64, 128)), min(attribute.power("blockN"), width)
    if rows < block_m:
        raise attribute.error(
            "blockM", f"each CTA has {rows} rows of this tile, less than blockM = {block_m}"
        )
    columns, repeats = _along(N, 1, block_n), _along(M, block_m, rows) + _along(N, block_n, width)
    if block_m == LANES:
        return _along(M, 1, LANES), columns + repeats
    if not attribute.flag("twoCTAs", False):
        upper = repeats.pop(0) if repeats else (0, 0)
        return [*_along(M, 1, _HALF), upper, *_along(M, _HALF, block_m)], columns + repeats
    # In a pair, lanes 64-127 have the later half of each block's columns; up to 3.6, of all the columns.
    is_older = "CTASplitM" in attribute
    if is_older and (rows > block_m or attribute.fields["CTASplitM"] != 2):
        raise attribute.error("CTASplitM", "a pair with blockM = 64 is read only if it has 128 rows in all")
    if not columns:
        raise attribute.error("blockN", "a pair with blockM = 64 halves its columns, so it needs two or more")
    values = columns + repeats
    upper = values.pop(-1 if is_older else len(columns) - 1)
    return [*_along(M, 1, block_m), upper], values


def tensor_tile(attribute: Attribute, shape: Row, dtype: str | None) -> TensorTile:
    attribute.check_fits(shape, 2)
    check_size(prod(shape), "elements")
    split = Builder(shape, _cta_bases(attribute))
    if attribute.kind == SCALES:
        if dtype and find_dtype(dtype).bits != 8:
            raise attribute.error("", f"a scale is one byte, not {dtype}")
        return TensorTile(attribute, shape, dtype, *_scales(attribute, *split.shape), split.bases.block)
    if ("colStride" in attribute) == ("unpacked" in attribute):
        raise attribute.error("colStride", "give colStride, or else unpacked as up to Triton 3.5")
    if attribute.flag("twoCTAs", False) and not any(basis[M] for basis in split.bases.block[:1]):
        raise attribute.error(
            "twoCTAs", f"twoCTAs needs the first two CTAs to split the rows of {shape_text(shape)}"
        )
    lanes, values = _blocks(attribute, *split.shape)
    tile = TensorTile(attribute, shape, dtype, lanes, values, split.bases.block, (0, 0) in lanes)
    stride = attribute.power("colStride", 1)
    if dtype and tile.slot_bits > CELL_BITS:
        raise attribute.error(
            "colStride", f"a column has 32 bits, too few for {dtype} with colStride = {stride}"
        )
    return tile
