"""Tensor memory as a grid: lanes down, columns across, and each cell cut into its packed parts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ....layouts.hardware.tmem.geometry import CELL_BITS, LANES, QUARTER, warps_reaching
from ....layouts.hardware.tmem.placement import Placement
from ..colours import EMPTY, faded, mix
from ..figure import Axis, Grid, Label, Lookup, Numbers

MOST_COLUMNS = 1536  # Columns past these are not drawn.


class Block(NamedTuple):
    """A placed matrix. Later blocks are drawn over earlier ones."""

    name: str
    placement: Placement
    column: int
    colour: str
    lit: bool = True
    lane: int = 0  # Added to the placement's own lanes.
    origin: tuple[int, int] = (0, 0)  # Of this block, within a larger matrix.


class Cells(NamedTuple):
    """[lane, column * split + part]: what the topmost block keeps there; -1 for nothing."""

    split: int
    block: Numbers
    row: Numbers
    col: Numbers
    low_bit: Numbers
    users: Numbers  # How many blocks use the cell.


def cells_of(blocks: Sequence[Block], columns: int, cta: int = 0) -> Cells:
    split = max(CELL_BITS // block.placement.slot_bits for block in blocks)
    number, row, col, low_bit = np.full((4, LANES, columns, split), -1, np.int32)
    count = np.zeros((LANES, columns), np.int32)
    for index, block in enumerate(blocks):
        placement, parts = block.placement, split * block.placement.slot_bits // CELL_BITS
        if block.column >= columns or block.lane >= LANES:
            continue
        held = placement.contents[cta % placement.ctas, : LANES - block.lane, : columns - block.column]
        elements = np.full((*held.shape[:2], split), -1, np.int32)
        elements[..., : placement.per_cell * parts] = held.repeat(parts, axis=-1)
        window = np.s_[block.lane :, block.column : block.column + held.shape[1]]
        used = held.max(axis=-1) >= 0
        count[window] += used
        down, across = np.divmod(elements, placement.shape[1])
        bits = np.arange(split) // parts * placement.slot_bits
        planes = (
            (number, index),
            (row, down + block.origin[0]),
            (col, across + block.origin[1]),
            (low_bit, bits),
        )
        for plane, values in planes:
            np.copyto(plane[window], np.where(elements < 0, -1, values), where=used[..., None])
    number, row, col, low_bit = (plane.reshape(LANES, -1) for plane in (number, row, col, low_bit))
    return Cells(split, number, row, col, low_bit, count.repeat(split, axis=1))


def place_readout(split: int, columns: int) -> tuple[Label, ...]:
    lane, part = np.indices((LANES, columns * split), np.int32, sparse=True)
    column, digits = part // split, [f"{number:04x}" for number in range(max(columns, LANES))]
    reach = [warps_reaching(first) for first in range(0, LANES, QUARTER)]
    return (
        Label("lane {}, column {}", (lane, column)),
        Label("address +0x{}{}", (Lookup(lane, digits), Lookup(column, digits))),
        Label("reached by {}", (Lookup(lane // QUARTER, reach),)),
    )


def memory_grid(blocks: Sequence[Block], cells: Cells, name: str = "tmem", title: str = "") -> Grid:
    """Each block in its colour; an element in the upper half of its cell is a shade lighter.

    Its keys are block, and x0 and x1: the element's row and column.
    """
    columns, held = cells.block.shape[1] // cells.split, cells.block >= 0
    tones = [(block.colour, mix(block.colour, "#ffffff", 0.22)) for block in blocks]
    palette = [
        tone if block.lit else faded(tone, 0.2)
        for block, pair in zip(blocks, tones, strict=True)
        for tone in pair
    ]
    sizes = [(block.placement.bits, block.placement.slot_bits, block.placement.low_bit) for block in blocks]
    bits, slot_bits, inset = np.array(sizes, np.int32).T[:, cells.block]
    classes = np.where(held, 2 * cells.block + cells.low_bit // slot_bits % 2, len(palette))
    names = Lookup(cells.block, [block.name for block in blocks])
    lane, part = np.ogrid[:LANES, : classes.shape[1]]
    first_part = part - part % cells.split + cells.low_bit * cells.split // CELL_BITS
    narrow = np.where(held & (bits < CELL_BITS), cells.low_bit + inset, -1)
    return Grid(
        Axis("lane", (LANES,), rule=QUARTER),
        Axis("column", (columns * cells.split,), split=cells.split),
        classes.astype(np.int32),
        (*palette, EMPTY),
        runs=np.where(held, lane * classes.shape[1] + first_part, -1),
        labels=(Label("{},{}", (cells.row, cells.col)), Label("{}", (names,))),
        labels_run=True,
        name=name,
        title=title,
        readout=(
            Label("{}({}, {})", (names, cells.row, cells.col)),
            Label("bits {}–{}", (narrow, narrow + bits - 1)),
            Label.where(~held, "free"),
            *place_readout(cells.split, columns),
        ),
        keys={"block": cells.block, "x0": cells.row, "x1": cells.col},
    )
