"""A placement seen through a load or store: which thread and register has matrix element (m, n).

A warp reaches only its own quarter of the lanes, so four warps cover a buffer. Each repeats the
instruction until its quarter is covered, and its registers are numbered in that order.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core.arguments import word_among
from ...core.errors import LayoutError
from ...core.layout import Layout
from ...core.limits import check_size
from ...core.wording import plural
from .geometry import LANES, QUARTER
from .placement import Placement
from .transfer import COLUMN, Transfer, legal_nums

SPLITS = ("none", "lanes", "columns")  # How a second warpgroup shares the work of the first.
Address = tuple[int, int]  # (lane within the quarter, column) of one instruction's address.


def widest(placement: Placement, shape: str, packed: bool = False) -> Transfer:
    """The load of this shape that covers the buffer in the fewest instructions, without reading past it."""
    loads = [Transfer("ld", shape, num, packed) for num in legal_nums(shape)]
    return [loads[0], *(load for load in loads if placement.columns % load.columns == 0)][-1]


def _addresses(placement: Placement, transfer: Transfer) -> list[Address]:
    """The addresses at which a warp issues the instruction; halves of a quarter vary fastest."""
    used = (
        (placement.contents >= 0).any(axis=(0, 2, 3)).reshape(-1, QUARTER // transfer.lanes, transfer.lanes)
    )
    halves = np.flatnonzero(used.any(axis=(0, 2))) * transfer.lanes
    touched = np.unique(transfer.layout().coords[..., COLUMN])
    covered, addresses = np.zeros(placement.columns + transfer.columns, bool), list[Address]()
    for column in range(placement.columns):
        if not covered[column]:
            covered[column + touched] = True
            addresses += [(int(half), column) for half in halves]
    return addresses


def _shared_out(addresses: list[Address], split: str) -> list[list[Address]]:
    """The addresses of each warpgroup."""
    if split == "none":
        return [addresses]
    axis = SPLITS.index(split) - 1
    places = sorted({address[axis] for address in addresses})
    if len(places) % 2:
        need = "a 16-lane shape and a buffer in both halves of a quarter"
        need = need if split == "lanes" else "an even number of instructions across; try a smaller .x count"
        raise LayoutError(f"to split the {split} between two warpgroups takes {need}")
    middle = places[len(places) // 2]
    return [
        [address for address in addresses if (address[axis] >= middle) == upper] for upper in (False, True)
    ]


def through(placement: Placement, transfer: Transfer, split: str = "none") -> Layout:
    """The Layout of the matrix in the registers of four warps; of eight, with a `split`."""
    split = word_among(split, "split", SPLITS)
    if transfer.packed and (placement.bits, placement.per_cell) != (16, 1):
        raise LayoutError(
            "packing moves only bits 0..15 of each cell, which suits an f16 accumulator; "
            "this buffer fills its cells, so leave the packing out"
        )
    groups = np.array(_shared_out(_addresses(placement, transfer), split))  # [warpgroup, instruction, axis]
    touch = transfer.layout().coords  # [thread, value, axis]
    check_size(placement.ctas * groups[..., 0].size * LANES * touch.shape[1] * placement.per_cell, "slots")
    # [warpgroup, warp, thread, instruction, value]
    lane, column = np.moveaxis(groups[:, None, None, :, None] + touch[:, None], -1, 0)
    lane = lane + np.arange(0, LANES, QUARTER)[:, None, None, None]
    beyond = max(0, int(column.max()) + 1 - placement.columns)
    contents = np.pad(placement.contents, ((0, 0), (0, 0), (0, beyond), (0, 0)), constant_values=-1)
    elements = contents[:, lane, column].reshape(placement.ctas * len(groups) * LANES, -1)

    per_register = 2 if transfer.packed else placement.per_cell
    slots = [
        placement.part_name(f"r{value // per_register}", value % per_register)
        for value in range(elements.shape[1])
    ]
    name = f"{placement} via {transfer}" + ("" if split == "none" else f" split={split}")
    layout = placement.as_layout(elements, slots, name, _order(groups.tolist()))
    past = f"The last instruction reaches {plural(beyond, 'column')} past the buffer; use a smaller .x count."
    return replace(layout, warnings=(*transfer.warnings, past) if beyond else transfer.warnings)


def _order(groups: list[list[list[int]]]) -> str:
    first = groups[0]
    listed = ", ".join(f"({lane}, {column})" for lane, column in first[:4]) + (", …" if first[4:] else "")
    second = " Warps 4 to 7 start at ({}, {}).".format(*groups[1][0]) if groups[1:] else ""
    return (
        f"Warp w issues {plural(len(first), 'instruction')}, at (lane, column) = {listed} from lane "
        f"32 × (w % 4), and numbers its registers in that order.{second}"
    )
