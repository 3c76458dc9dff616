"""A matrix beside its cells in tensor memory, coloured by the threads that load or store it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ....layouts.core.layout import Layout
from ....layouts.core.wording import plural
from ....layouts.hardware.tmem.geometry import LANES, QUARTER, warps_reaching
from ....layouts.hardware.tmem.placement import Placement
from ....layouts.notations.tmem.mentions import Reading
from .. import ownership
from ..colours import EMPTY, HUES, mix, paint
from ..figure import Axis, Figure, Grid, Key, Label, Lookup, Numbers, beside, same, warning_lines
from .cells import Block, cells_of, memory_grid

_LETTERS = {"accumulator": "D", "a": "A", "sfa": "SFA", "sfb": "SFB", "metadata": "E", "raw": "raw"}
_SHADES = tuple(
    mix(hue, "#ffffff", 0.62 - 0.6 * lane / QUARTER) for hue in HUES[:4] for lane in range(QUARTER)
)


def finding(placement: Placement) -> str:
    lanes = int(placement.occupied.any(axis=1).sum())
    text = f"{lanes} lanes × {plural(placement.columns, 'column')}"
    if placement.letter:
        text = f"Layout {placement.letter}: {text}"
    if (placement.role, placement.cta_group) == ("sfb", 2):
        text = f"In a pair with M = {placement.mma_shape[0]}: {text}"
    if placement.cta_group == 2 and placement.role != "raw":
        text += " in each of two CTAs"
    if placement.per_cell > 1:
        text += f", {placement.per_cell} elements to a cell"
    if placement.fp4_padded:
        text += ", using bits 2–5 of each byte"
    elif placement.bits * placement.per_cell < 32:
        text += ", using bits 0–15 of each cell"
    if placement.copies[1:]:
        text += f", each stored {len(placement.copies)} times"
    return text + "."


def _place_readout(placement: Placement) -> tuple[Label, ...]:
    cta, lane, column, bit = np.moveaxis(placement.cells, -1, 0)
    labels = [Label("CTA {}", (cta,))] if placement.ctas > 1 else []
    labels.append(Label("TMEM lane {}, column {}", (lane, column)))
    if placement.bits < 32:
        labels.append(Label("bits {}–{}", (bit, bit + placement.bits - 1)))
    return tuple(labels)


def _matrix(placement: Placement, title: str) -> Grid:
    """Coloured by lane, for a buffer with no load."""
    row, col = np.indices(placement.shape, np.int32, sparse=True)
    _, lane, column, _ = np.moveaxis(placement.cells, -1, 0)
    return Grid(
        Axis(placement.dims[0], placement.shape[:1]),
        Axis(placement.dims[1], placement.shape[1:]),
        lane,
        _SHADES,
        labels=(Label("L{}", (lane,)), Label("c{}", (column,))),
        name="matrix",
        title=title,
        readout=(Label("({}, {})", (row, col)), *_place_readout(placement)),
        keys={"x0": row, "x1": col},
    )


def _memory(placement: Placement, cta: int, holders: Layout | None) -> Grid:
    blocks = [Block(_LETTERS[placement.role], placement, 0, HUES[0])]
    cells = cells_of(blocks, placement.columns, cta)
    title = f"Tensor memory of CTA {cta}" if placement.ctas > 1 else "Tensor memory"
    grid, held = memory_grid(blocks, cells, f"tmem{cta}", title), cells.block >= 0
    lane = np.arange(LANES, dtype=np.int32)[:, None]
    grid = replace(grid, labels=grid.labels[:1])
    if holders is None:
        return replace(grid, classes=np.where(held, lane, LANES), palette=(*_SHADES, EMPTY))
    # An element with several copies goes to another warp from each, so look its holder up by quarter.
    elements, quarter = holders.elements(), np.arange(holders.threads)[:, None] // QUARTER % 4
    slots = np.full((4, placement.cells[..., 0].size + 1), -1, np.int32)
    slots[quarter, elements] = np.arange(elements.size, dtype=np.int32).reshape(elements.shape)
    slot = slots[lane // QUARTER, np.where(held, cells.row * placement.shape[1] + cells.col, -1)]
    thread, value = (np.where(held, part, -1) for part in np.divmod(slot, holders.values))
    colours = paint(holders, "warp")
    return replace(
        grid,
        classes=np.where(held, colours.classes[thread], len(colours.palette)),
        palette=(*colours.palette, EMPTY),
        labels=(*grid.labels, Label("T{}", (thread,))),
        readout=(*grid.readout, *_holder(holders, thread, value)),
        keys={**grid.keys, "thread": thread},
        zones=Label("W{}", (_warp(holders, thread),)),
    )


def _warp(layout: Layout, thread: Numbers) -> Numbers:
    """Warps count within their CTA."""
    return np.where(thread < 0, -1, thread // QUARTER % (layout.warps // layout.ctas))


def _holder(layout: Layout, thread: Numbers, value: Numbers) -> tuple[Label, ...]:
    """Here a lane is tensor memory's, so a thread goes by its number."""
    return (Label("warp {}, thread {}, {}", (_warp(layout, thread), thread, Lookup(value, layout.slots))),)


def access_figure(reading: Reading) -> Figure:
    layout, placement = reading.layout(), reading.placement
    if placement is None:
        return ownership.both(layout)
    title = "{} ({} × {})".format(_LETTERS[placement.role], *placement.dims)
    if reading.transfer is None:
        holders, matrix = None, _matrix(placement, title)
        firsts = range(0, LANES, QUARTER)
        legend = tuple(
            Key(
                (_SHADES[at], _SHADES[at + QUARTER - 1]),
                f"lanes {at}–{at + QUARTER - 1}: {warps_reaching(at)}",
            )
            for at in firsts
        )
    else:
        holders, matrix = layout, ownership.tile_grid(layout, name="matrix", title=title)
        holder = _holder(layout, matrix.keys["thread"], matrix.keys["value"])
        matrix = replace(matrix, readout=(matrix.readout[0], *holder, *_place_readout(placement)))
        legend = tuple(key for key in ownership.legend(layout) if key.colours)  # Here a lane is TMEM's.
    grids = [matrix, *(_memory(placement, cta, holders) for cta in range(placement.ctas))]
    names = [grid.name for grid in grids]
    ties = same("thread", *names, strong=False) if holders else ()
    return Figure(
        layout.name,
        beside(*grids),
        legend,
        (
            finding(placement),
            *warning_lines(layout.warnings),
            *(layout.notes if holders else ()),
            f"Evidence: {layout.evidence}.",
        ),
        ties + same(("x0", "x1"), *names),
        layout,
    )
