"""Where a tile's elements lie in a grid of rows and columns, and the colours that say so."""

from __future__ import annotations

from collections.abc import Sequence
from math import isqrt, prod
from typing import NamedTuple

import numpy as np

from ...layouts.core.errors import LayoutError
from ...layouts.core.layout import Layout
from .colours import PLACE_SHADES, PLACES
from .figure import Axis, Key, Numbers

_LONGEST_ROW = 64  # A longer tile of one dimension is wrapped, unless the user says otherwise.


class Projection(NamedTuple):
    """Element number e, counted with the axes in `order`, is drawn in row e // width and column e % width."""

    order: tuple[int, ...]
    rows: Axis
    columns: Axis

    @property
    def shape(self) -> tuple[int, int]:
        return prod(self.rows.sizes), prod(self.columns.sizes)


def wrapped_width(length: int) -> int:
    return length if length <= _LONGEST_ROW else 1 << isqrt(length).bit_length()


def project(layout: Layout, axes: Sequence[int] | None) -> Projection:
    """`axes` is (down, across), with other dimensions stacked; for one dimension, (elements per row,)."""
    shape, dims, rank = layout.shape, layout.dims, len(layout.shape)
    if rank == 1:
        if axes is not None and not (len(axes) == 1 and axes[0] > 0):
            raise LayoutError("for a tile with one dimension, axes is one number: the elements in a row")
        width = max(1, min(axes[0], shape[0]) if axes else wrapped_width(shape[0]))
        height = -(-shape[0] // width)
        rows = Axis(dims[0] if height > 1 else "", (height,), width)
        return Projection((0,), rows, Axis(dims[0] if height == 1 else "+" if width > 1 else "", (width,)))
    chosen = layout.main_axes if axes is None else tuple(axes)
    if len(chosen) != 2 or len(set(chosen) & set(range(rank))) != 2:
        raise LayoutError(f"axes takes two different dimensions from 0 to {rank - 1}: down, then across")
    *down, across = order = (*(axis for axis in range(rank) if axis not in chosen), *chosen)
    rows = Axis(", ".join(dims[axis] for axis in down), tuple(shape[axis] for axis in down))
    return Projection(order, rows, Axis(dims[across], (shape[across],)))


def cell_coords(layout: Layout, view: Projection) -> tuple[Numbers, list[Numbers]]:
    """Each cell's element, as a row-major number and by dimension; -1 past the tile's end."""
    row, column = np.indices(view.shape, np.int32, sparse=True)
    if len(layout.shape) == 1:
        element = row * view.shape[1] + column
        element[element >= layout.shape[0]] = -1
        return element, [element]
    along: dict[int, Numbers] = {view.order[-1]: column}
    for axis in reversed(view.order[:-1]):
        row, along[axis] = np.divmod(row, max(layout.shape[axis], 1))
    coords = [along[axis] for axis in range(len(layout.shape))]
    number = coords[0]
    for plane, length in zip(coords[1:], layout.shape[1:], strict=True):
        number = number * length + plane
    return number, coords


def places_legend(layout: Layout, axes: Sequence[int] | None = None) -> tuple[Key, ...]:
    """For a register table, whose colours say where in the tile each slot's element is."""
    view, hues = project(layout, axes), PLACES[PLACE_SHADES // 2 :: PLACE_SHADES][::3]
    if len(layout.shape) == 1:
        return (Key(hues, f"element 0 to {layout.shape[0] - 1}"),)
    rows, columns = view.shape
    return (
        Key(hues, f"{view.rows.title} {view.rows.tick(0)} to {view.rows.tick(rows - 1)}" if rows else ""),
        Key((), f"{view.columns.title} 0 (light) to {columns - 1} (dark)"),
    )


def place_classes(layout: Layout, axes: Sequence[int] | None) -> Numbers:
    """[thread, value]: each slot's entry of PLACES."""
    view, hues = project(layout, axes), len(PLACES) // PLACE_SHADES
    element: Numbers = np.maximum(layout.elements(view.order), 0)
    if len(layout.shape) == 1:
        return element * hues // max(layout.shape[0], 1) * PLACE_SHADES + PLACE_SHADES // 2
    rows, columns = (max(count, 1) for count in view.shape)
    return element // columns * hues // rows * PLACE_SHADES + element % columns * PLACE_SHADES // columns
