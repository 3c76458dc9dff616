"""The rule of a nested_layout.

An index along an axis has five digits: subgroup, batch, outer, thread and element, slowest first.
"""

from __future__ import annotations

from math import prod
from typing import NamedTuple

import numpy as np

from ...core.digits import Ints
from ...core.errors import LayoutError
from ...core.limits import check_size

Row = tuple[int, ...]


class NestedLayout(NamedTuple):
    """Each field has a number for each axis. A stride steps through ids, not elements."""

    subgroup_tile: Row
    batch_tile: Row
    outer_tile: Row
    thread_tile: Row
    element_tile: Row
    subgroup_strides: Row
    thread_strides: Row

    @property
    def shape(self) -> Row:
        return tuple(map(prod, zip(*self[:5], strict=True)))

    @property
    def subgroups(self) -> int:
        return _ids(self.subgroup_tile, self.subgroup_strides)

    @property
    def least_lanes(self) -> int:
        return _ids(self.thread_tile, self.thread_strides)

    def coords(self, lanes: int) -> Ints:
        """[thread, value, dim]. Values are row-major over every batch, every outer and every element."""
        if self.least_lanes > lanes:
            raise LayoutError(
                f"these thread strides reach {self.least_lanes:,} lanes, and a subgroup has {lanes}"
            )
        held = self.batch_tile + self.outer_tile + self.element_tile
        check_size(prod(self.shape), "elements")
        check_size(self.subgroups * lanes * prod(held), "slots (threads x values)")
        subgroup, lane = np.divmod(np.arange(self.subgroups * lanes)[:, None], lanes)
        rank, places = len(self.shape), np.unravel_index(np.arange(prod(held)), held)
        planes = []
        for axis, (groups, *tiles, group_stride, lane_stride) in enumerate(zip(*self, strict=True)):
            batch, outer, element = places[axis::rank]
            thread = lane // max(lane_stride, 1) % tiles[2]
            index = subgroup // max(group_stride, 1) % groups
            for digit, size in zip((batch, outer, thread, element), tiles, strict=True):
                index = index * size + digit
            planes.append(index)
        return np.stack(planes, axis=-1).astype(np.int32)


def _ids(tiles: Row, strides: Row) -> int:
    return max(1, *(tile * stride for tile, stride in zip(tiles, strides, strict=True)))
