"""A block's or a warp's GEMM as a picture: A, B and C arranged as a product."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...layouts.core.errors import LayoutError
from ...layouts.core.layout import Layout
from ...layouts.core.query import Query
from ...layouts.core.wording import coordinate, numbered, plural, shape_text
from ...layouts.notations.gemm import Gemm, gemm_in
from ..states import InstructionsState
from .figure import Axis, Figure, Grid, Mosaic, Pick, Tie, warning_lines
from .ownership import LABELS_KEY, PLAIN, Look, holders_text, legend, read_look, tile_grid, unmapped_grid
from .views import View

_AXES = {"A": ("m", "k"), "B": ("k", "n"), "C": ("m", "n")}


def _grid(gemm: Gemm, name: str, look: Look) -> Grid:
    layout, (down, across) = gemm.operands[name], _AXES[name]
    title = f"{name}: {shape_text(layout.shape, ' × ')} {layout.dtype or ''}".strip()
    grid = tile_grid(layout, look, name, title)
    *block, row, column = (grid.keys[f"x{axis}"] for axis in range(len(layout.shape)))
    # One number for each row or column, in whichever of the instruction's blocks.
    lines = {
        axis: line + (block[0] * length if block else 0)
        for axis, line, length in zip((down, across), (row, column), layout.shape[-2:], strict=True)
    }
    grain = dict(zip("mn", gemm.grain, strict=True))
    rows, columns = (
        shown._replace(rule=grain[axis]) if axis in grain and grain[axis] < shown.sizes[-1] else shown
        for shown, axis in ((grid.rows, down), (grid.columns, across))
    )
    element, *holder = grid.readout
    readout = (element._replace(template=name + element.template), *holder)
    return replace(grid, rows=rows, columns=columns, readout=readout).with_keys(**lines)


def _blank(gemm: Gemm, name: str) -> Grid:
    """The place of an input that has no map."""
    rows, columns = (Axis(axis, (gemm.tile["mnk".index(axis)],)) for axis in _AXES[name])
    grid = unmapped_grid(name, rows, columns, "no register map", f"{name} {gemm.absent[name]}")
    keys = {rows.title: grid.keys["row"], columns.title: grid.keys["column"]}
    return replace(grid, title=f"{name}: {rows.sizes[0]} × {columns.sizes[0]}", keys=keys)


def _element(layout: Layout, pick: Pick) -> tuple[int, ...] | None:
    """The element that a cell shows; an instruction's blocks are drawn one below the other."""
    *outer, columns = layout.shape
    if pick.row not in range(int(np.prod(outer))) or pick.column not in range(columns):
        return None
    return (*map(int, np.unravel_index(pick.row, outer)), pick.column)


def selection(gemm: Gemm, pick: Pick | None) -> list[str]:
    """Who holds the picked element; and for one of C, which lanes of that warp feed it."""
    layout = gemm.operands.get(pick.panel) if pick else None
    if pick is None or layout is None or (at := _element(layout, pick)) is None:
        return []
    slots = layout.slots_holding(at)
    lines = [f"{pick.panel}{coordinate(at)}: {holders_text(layout, Look(at=at))}."]
    for name, axis, line in (("A", -2, "row"), ("B", -1, "column")):
        if pick.panel == "C" and slots.size and (source := gemm.operands.get(name)):
            warp = layout.owner(slots[0]).warp
            coords = source.coords[warp * source.lanes : (warp + 1) * source.lanes]
            feeds = (coords[..., axis] == at[axis]) & (coords[..., :-2] == at[:-2]).all(axis=-1)
            lanes = np.flatnonzero(feeds.any(axis=1)).tolist()
            feeders = numbered("lane", lanes, typeset=True)
            lines.append(f"That warp holds {line} {at[axis]} of {name} in {feeders}.")
    return lines


def finding(gemm: Gemm) -> str:
    result = gemm.operands["C"]
    blocks = f"{result.shape[0]} separate products of " if len(result.shape) > 2 else ""
    registers = " + ".join(f"{count:,} ({name})" for name, count in gemm.registers.items())
    return (
        f"{blocks}{shape_text(gemm.tile, ' × ')} over {plural(result.warps, 'warp')} of {result.lanes}; "
        f"{registers} = {sum(gemm.registers.values()):,} registers per thread."
    )


def arranged(gemm: Gemm, look: Look = PLAIN, pick: Pick | None = None) -> Figure:
    """A cell of C lights its row of A and its column of B; any cell lights what else its thread holds."""
    a, b, c = (_grid(gemm, name, look) if name in gemm.operands else _blank(gemm, name) for name in "ABC")
    ties = [Tie(name, name, ("thread",), strong=False) for name in gemm.operands]
    for name, axis in (("A", "m"), ("B", "n")):
        ties += [Tie("C", name, (axis,), strong=False), Tie(name, "C", (axis,), strong=False)]
    result = gemm.operands["C"]
    caption = (
        finding(gemm),
        *selection(gemm, pick),
        *warning_lines(gemm.warnings),
        f"Evidence: {'; '.join(gemm.evidence)}. Target: {result.arch}.",
    )
    keys = (*legend(result, look), LABELS_KEY)
    return Figure(gemm.title, Mosaic(([None, b], [a, c])), keys, caption, tuple(ties)).picked(pick)


def _is_operand(thing: object) -> bool:
    try:
        return isinstance(thing, Layout) and thing.source is not None and bool(gemm_in(thing.source))
    except LayoutError:
        return False


def _chosen(layout: Layout, **options: Any) -> tuple[Gemm, Look, Pick | None]:
    assert layout.source is not None
    gemm, look = gemm_in(layout.source), read_look(**options)
    return gemm, replace(look, at=None), None if look.at is None else cell_of(gemm, look.at)


def gemm_figure(layout: Layout, **options: Any) -> Figure:
    """The product that a layout is an operand of. `at` marks an element of C."""
    return arranged(*_chosen(layout, **options))


def cell_of(gemm: Gemm, at: Sequence[int]) -> Pick:
    result = gemm.operands["C"]
    *outer, column = result.element(at)
    return Pick("C", int(np.ravel_multi_index(outer, result.shape[:-1])), column)


def state_for(query: Query) -> InstructionsState:
    """The state of the Instructions page that shows this product."""
    return InstructionsState(tab="gemm", gemm_form="given", gemm_given=query)


def _state(layout: Layout, **options: Any) -> InstructionsState:
    _, look, pick = _chosen(layout, **options)
    assert layout.source is not None
    return replace(state_for(layout.source), gemm_colour=look.colour, gemm_warp=look.warp, gemm_selected=pick)


VIEWS = (View("gemm", _is_operand, gemm_figure, _state, ("colour", "warp", "at")),)
