"""Sparse operands, in which one slot stands for several elements."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

import numpy as np
from numpy.typing import NDArray

from .digits import Ints
from .layout import Layout


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class GroupedLayout(Layout):
    """One slot stands for `group` neighbours along k. `coords` names the first of them."""

    group: int = 1

    def slots_holding(self, at: int | Sequence[int]) -> NDArray[np.intp]:
        return super().slots_holding(group_start(self, self.element(at)))


def group_shape(layout: Layout) -> tuple[int, ...]:
    """How many elements a slot stands for along each axis."""
    group = layout.group if isinstance(layout, GroupedLayout) else 1
    return tuple(group if dim == "k" else 1 for dim in layout.dims)


def group_size(layout: Layout) -> int:
    return prod(group_shape(layout))


def group_start(layout: Layout, at: Sequence[int]) -> tuple[int, ...]:
    """The element by which `coords` names the group that another is in."""
    return tuple(index - index % size for index, size in zip(at, group_shape(layout), strict=True))


def group_starts(layout: Layout, order: Sequence[int] | None = None) -> Ints | slice:
    """`group_start` of every element, numbered as by `Layout.elements`. It indexes a table over them."""
    if group_size(layout) == 1:
        return slice(None)
    axes = range(len(layout.shape)) if order is None else order
    shape, sizes = ([lengths[axis] for axis in axes] for lengths in (layout.shape, group_shape(layout)))
    starts = [index - index % size for index, size in zip(np.indices(shape), sizes, strict=True)]
    return np.asarray(np.ravel_multi_index(starts, shape), np.int32).ravel()
