"""Grids of a traced tile, which name their cells as elements of the user's own tensor."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from ....layouts.analysis.check.report import CheckedKernel, Operand, Part, Window
from ....layouts.core.layout import Layout
from ....layouts.core.memory import Longs, Memory
from .. import ownership
from ..banks.grids import Cells, Tile, tile_grid, vector_length
from ..figure import Grid, Label

TileView = TypeVar("TileView", Part, Operand)

VECTOR_BITS = 128
_CLOSE_UP = (4, 8)  # Rows and columns.


def banks_of(kernel: CheckedKernel) -> int:
    worst = (part.worst for access in kernel.accesses for part in access.parts)
    return next((traffic.rule.banks for traffic in worst if traffic), 32)


def _rebuilt(layout: Layout, coords: Longs, shape: Sequence[int]) -> Layout:
    facts = {name: getattr(layout, name) for name in ("lanes", "dims", "name", "dtype", "evidence")}
    return Layout.from_table(coords, shape=shape, **facts)


def in_block(view: Part | Operand) -> Layout | None:
    """Its layout with the block's own numbers of threads."""
    layout = view.layout
    if layout is None or not view.first_thread:
        return layout
    before = ((view.first_thread, 0), (0, 0), (0, 0))
    return _rebuilt(layout, np.pad(layout.coords, before, constant_values=-1), layout.shape)


def close_up(view: TileView, at: tuple[int, ...]) -> tuple[TileView, tuple[int, ...]]:
    """A view cut down to the elements around one, and that one's place in it."""
    window = view.window
    if window is None or len(window.axes) != len(_CLOSE_UP):
        return view, at
    first = [index // length * length for index, length in zip(at, _CLOSE_UP, strict=True)]
    cuts = tuple(slice(start, start + length) for start, length in zip(first, _CLOSE_UP, strict=True))
    window = window._replace(axes=tuple(own[cut] for own, cut in zip(window.axes, cuts, strict=True)))
    layout, at = view.layout, tuple(index - start for index, start in zip(at, first, strict=True))
    if layout:
        coords = layout.coords - first
        inside = ((coords >= 0) & (coords < window.shape)).all(axis=-1, keepdims=True)
        layout = _rebuilt(layout, np.where(inside, coords, -1), window.shape)
    if isinstance(view, Operand):
        return view._replace(window=window, layout=layout or view.layout), at
    memory = view.memory and Memory(
        offsets=view.memory.offsets[cuts], dtype=view.memory.dtype, base_bytes=view.memory.base_bytes
    )
    return replace(view, window=window, layout=layout, memory=memory), at


def in_tensor(grid: Grid, window: Window | None, is_whole: bool = False) -> Grid:
    """For a tile that is not at its tensor's corner. `is_whole` says that each cell is one element."""
    if window is None or all(own[-1] == len(own) - 1 for own in window.axes):
        return grid
    element = grid.keys["element"]
    places = dict(zip(window.kept, np.unravel_index(np.maximum(element, 0), window.shape), strict=True))
    coords = [
        np.where(element < 0, -1, np.array(own)[places.get(axis, 0)]) for axis, own in enumerate(window.axes)
    ]
    name = Label.of_coords(coords, "({}) of the tensor")
    if not is_whole or grid.classes.shape != window.shape:
        return replace(grid, readout=(name, *grid.readout))
    rows, columns = (
        axis._replace(names=tuple(map(str, window.axes[kept])))
        for axis, kept in zip((grid.rows, grid.columns), window.kept, strict=True)
    )
    return replace(grid, rows=rows, columns=columns, readout=(name, *grid.readout[1:]))


def layout_grid(view: Part | Operand, at: Sequence[int] | None, name: str, title: str) -> Grid:
    layout = in_block(view)
    assert layout is not None
    return in_tensor(ownership.tile_grid(layout, ownership.Look(at=at), name, title), view.window, True)


def selecting(grid: Grid, tile: Tile, at: Sequence[int] | None) -> Grid:
    """With the cell selected whose vector has this element."""
    if at is None:
        return grid
    offsets, element = tile.memory.offsets, grid.keys["element"]
    after = offsets[tuple(at)] - offsets.ravel()[element]
    cells = np.argwhere((element >= 0) & (after >= 0) & (after < tile.length))
    return replace(grid, selected=tuple((row, column) for row, column in cells[:1].tolist()))


def memory_grid(
    memory: Memory, banks: int, at: Sequence[int] | None, name: str, title: str, most: int
) -> Grid:
    """Each vector in the hue of its banks. A vector has at most `most` elements."""
    tile = Tile(memory, vector_length(memory, most))
    cells = Cells(tile.length * memory.bits, banks, None)
    return selecting(tile_grid(tile, cells, True, name, title), tile, at)
