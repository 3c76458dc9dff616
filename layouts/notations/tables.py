"""A layout that the user gives element by element, through a formula, a function or an array."""

from __future__ import annotations

from math import prod
from typing import Any

import numpy as np

from ..core.errors import LayoutError, Need
from ..core.layout import Layout
from ..core.limits import check_size
from ..core.memory import Longs, count_distinct
from ..core.wording import coordinate, plural, shape_text
from .document import Request
from .warps import target_facts

COUNTS = {
    "threads": Need("threads", options=("32", "64", "128"), why="how many threads hold the tile"),
    "values": Need("values", options=("4", "8"), why="how many elements each thread holds"),
}


def checked_layout(coords: Longs, dims: tuple[str, ...], request: Request, **facts: Any) -> Layout:
    """From [thread, value, dim], with -1 in empty slots. Without a shape, the tile ends where they do."""
    empty = (coords == -1).all(axis=2)
    if empty.all():
        raise LayoutError("no thread holds anything here")
    shape = request.shape or tuple(int(top) + 1 for top in coords.max(axis=(0, 1)))
    if len(shape) != len(dims):
        raise LayoutError(
            f"each element has {plural(len(dims), 'coordinate')}, but the shape is {shape_text(shape)}"
        )
    if (outside := np.argwhere(((coords < 0) | (coords >= shape)).any(axis=2) & ~empty)).size:
        thread, value = outside[0]
        why = f"outside the {shape_text(shape)} tile" if request.shape else "and coordinates start at 0"
        raise LayoutError(
            f"value {value} of thread {thread} is at {coordinate(coords[thread, value])}, {why}"
        )
    check_size(size := prod(shape), "elements")
    unheld = size - count_distinct(np.ravel_multi_index(tuple(coords[~empty].T), shape))
    lost = f"No thread holds {unheld:,} of the {size:,} elements of this {shape_text(shape)} tile."
    warnings = (lost,) if unheld else ()
    return Layout.from_table(
        coords, shape=shape, dims=dims, warnings=warnings, **target_facts(request), **facts
    )
