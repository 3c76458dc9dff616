"""Tags: each element's own number, sent through an instruction to see where it arrives.

A tag is split into bit planes, one for each block, so that any element type and any product can carry it.
The planes hold the tag plus one: what no instruction wrote stays zero, and reads as -1.
"""

from __future__ import annotations

from math import prod

import numpy as np
from numpy.typing import NDArray

from .probe import Table


def bit_planes(*shape: int) -> Table:
    """[plane, *shape]: each position's own row-major number."""
    count = prod(shape)
    tags, planes = np.arange(1, count + 1, dtype=np.int32), np.arange(count.bit_length(), dtype=np.int32)
    return (tags >> planes[:, None] & 1).reshape(-1, *shape)


def from_bit_planes(bits: NDArray[np.number]) -> Table:
    """The tags in bits of shape [plane, ...]; -1 where a plane holds anything but 0 or 1."""
    ones = bits == 1
    tags = sum((plane.astype(np.int32) << place for place, plane in enumerate(ones)), np.int32(-1))
    return np.where((ones | (bits == 0)).all(axis=0), tags, -1)


def elements_by_slot(tags: Table, elements: Table, slots: int) -> Table:
    """Slot -> element, given the tag of the slot in which each of `elements` was found."""
    tags, elements = np.broadcast_arrays(tags, elements)
    table, valid = np.full(slots, -1, np.int32), (tags >= 0) & (tags < slots)
    table[tags[valid]] = elements[valid]
    table[tags[valid][table[tags[valid]] != elements[valid]]] = -1  # Two elements from one slot.
    return table


def coordinate_factors(m: int, n: int, a_columns: int, b_rows: int) -> tuple[Table, Table]:
    """A and B, plane by plane, whose products are the bits of each element's row and then its column."""
    a = np.zeros((m.bit_length() + n.bit_length(), m, a_columns), np.int32)
    b = np.zeros((len(a), b_rows, n), np.int32)
    a[:, :, 0] = b[:, 0] = 1
    a[: m.bit_length(), :, 0], b[m.bit_length() :, 0] = bit_planes(m), bit_planes(n)
    return a, b


def elements_from_coordinates(products: NDArray[np.number], m: int, n: int) -> Table:
    """The row-major elements that the products of `coordinate_factors` give."""
    row, column = from_bit_planes(products[: m.bit_length()]), from_bit_planes(products[m.bit_length() :])
    return np.where((row >= 0) & (row < m) & (column >= 0) & (column < n), row * n + column, -1)


def selected_columns(columns: int, n: int) -> Table:
    """[round, n]: which column of A each column of D shows, so that all are shown in the fewest rounds."""
    return np.arange(-(-columns // n) * n).reshape(-1, n) % columns


def selecting(positions: Table, k: int) -> Table:
    """[..., k, n]: a B that copies A's position `positions[..., n]` of k to column n of D."""
    return np.asarray(np.arange(k)[:, None] == positions[..., None, :], np.int32)
