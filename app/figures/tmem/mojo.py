"""Mojo's accumulator: its blocks in tensor memory and B's tile, at one step; and who holds what."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ....layouts.core.arguments import whole, word_among
from ....layouts.core.errors import LayoutError
from ....layouts.core.wording import shape_text
from ....layouts.hardware.tmem.geometry import ARCH, CAPACITY, LANES
from ....layouts.hardware.tmem.placing import place
from ....layouts.notations.mojo.accumulator import Accumulator
from ....layouts.notations.mojo.parameters import MMA_K, STRUCT
from ....layouts.notations.mojo.steps import Step, steps
from .. import ownership
from ..colours import BAD, HUES, mix
from ..figure import Figure, Grid, Key, Mosaic, Outline, Region, Tie
from .cells import MOST_COLUMNS, Block, cells_of, memory_grid
from .descriptors import CHUNK_KEY, tile_grid

_MOST_BLOCKS = 512
_MOST_B = 2**18  # Elements.


def _shade(hue: str, first: int, second: int) -> str:
    return mix(hue, "#ffffff", 0.1 + 0.3 * ((first + second) % 2))


def _blocks(accumulator: Accumulator, step: Step | None) -> list[Block]:
    """C from column 0 and A after it. Mojo leaves both addresses to the caller."""
    m_rows, group = accumulator.MMA_M, accumulator.cta_group
    c = place("accumulator", (m_rows, accumulator.MMA_N), accumulator.accum_t, group)
    a = place("a", (m_rows, MMA_K), accumulator.operand_t, group)
    at = step.block if step else None
    blocks = []
    for m in range(accumulator.num_m_mmas):
        for n, (lane, column) in enumerate(accumulator.c_blocks[m]):
            lit = step is None or step.moves == "C" or (at is not None and at[:2] == (m, n))
            blocks.append(
                Block("C", c, column, _shade(HUES[0], m, n), lit, lane, (m * m_rows, n * accumulator.MMA_N))
            )
        for k, (lane, column) in enumerate(accumulator.a_blocks[m]):
            lit = step is None or step.moves == "A" or (at is not None and at[::2] == (m, k))
            column += accumulator.c_columns
            blocks.append(Block("A", a, column, _shade(HUES[1], m, k), lit, lane, (m * m_rows, k * MMA_K)))
    return sorted(blocks, key=lambda block: block.lit)


def _memory(accumulator: Accumulator, step: Step | None) -> Grid:
    if accumulator.num_m_mmas * (accumulator.num_n_mmas + accumulator.num_k_mmas) > _MOST_BLOCKS:
        raise LayoutError(f"there are more than the {_MOST_BLOCKS} blocks that can be drawn")
    blocks = _blocks(accumulator, step)
    c_columns, a_columns = accumulator.c_columns, accumulator.a_columns
    cells = cells_of(blocks, min(c_columns + a_columns, MOST_COLUMNS))
    grid = memory_grid(blocks, cells, title="Tensor memory, with A placed after C")
    past = (np.arange(cells.users.shape[1]) >= CAPACITY[ARCH] * cells.split) & (cells.users > 0)
    spans = (("C", 0, c_columns), ("A", c_columns, a_columns))
    return replace(
        grid,
        marked=cells.users > 1,
        outlines=(Outline(past, BAD, 5),) if past.any() else (),
        regions=tuple(
            Region(0, at * cells.split, LANES, width * cells.split, name) for name, at, width in spans
        ),
    )


def _b_grid(accumulator: Accumulator, step: Step | None) -> Grid:
    if accumulator.BN * accumulator.BK > _MOST_B:
        raise LayoutError(f"B has more than the {_MOST_B:,} elements that can be drawn")
    tile = accumulator.b_tile
    n, k = np.indices((tile.mn, tile.k), sparse=True)
    title = f"B in shared memory: {'K' if accumulator.transpose_b else 'N'}-major, swizzle {tile.swizzle}"
    if step is None or step.block is None:
        return tile_grid(tile.addresses(), ("n", "k"), title, step is None)
    lit = (n // accumulator.MMA_N == step.block[1]) & (k // MMA_K == step.block[2])
    return tile_grid(tile.addresses(), ("n", "k"), title, lit)


def finding(accumulator: Accumulator) -> str:
    counts = (accumulator.num_m_mmas, accumulator.num_n_mmas, accumulator.num_k_mmas)
    return (
        f"C takes {accumulator.c_columns} columns and A {accumulator.a_columns}. One call issues "
        f"{shape_text(counts, ' × ')} MMAs of {accumulator.MMA_M}x{accumulator.MMA_N}x{MMA_K}."
    )


def blocks_figure(accumulator: Accumulator, *, step: int | None = None) -> Figure:
    """At a `step` of `steps`, all that it does not touch is faded."""
    every = [] if step is None else steps(accumulator)
    now = None if step is None else every[whole(step, "step", 0, len(every) - 1)]
    grids, missing = [], []
    for name, build in (("Tensor memory", _memory), ("B", _b_grid)):
        try:
            grids.append(build(accumulator, now))
        except LayoutError as error:
            missing.append(f"{name} is not drawn: {error.problem}.")
    if not grids:
        raise LayoutError(" ".join(missing))
    legend = [
        Key((_shade(hue, 0, 0), _shade(hue, 0, 1)), f"blocks of {name}")
        for name, hue in zip("CA", HUES, strict=False)
    ]
    if any(grid.outlines for grid in grids):
        legend.append(Key((BAD,), f"past column {CAPACITY[ARCH] - 1}, the last", "outline"))
    said = [f"{now.actor}: {now.call}. {now.detail}"] if now else []
    return Figure(
        STRUCT,
        Mosaic([grids], widths=(3, 2)[: len(grids)]),
        (*legend, Key((), "blocks overlap", "marked"), CHUNK_KEY),
        (
            finding(accumulator),
            *said,
            *accumulator.hazard_texts.values(),
            *missing,
            f"Evidence: {accumulator.evidence}.",
        ),
        tuple(Tie(grid.name, grid.name, ("block",), strong=False) for grid in grids if "block" in grid.keys),
    )


def holders_figure(accumulator: Accumulator, *, operand: str = "C") -> Figure:
    return ownership.both(accumulator.layout(word_among(operand, "operand", "CA")))
