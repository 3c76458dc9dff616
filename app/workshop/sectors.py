"""One global load as a picture: the bytes that it asks for, and those that come with them."""

from __future__ import annotations

import numpy as np

from ...layouts.core.memory import element_bits
from ..figures.colours import BAD, EMPTY, faded, paint
from ..figures.figure import Figure, Grid, Key, Label, Outline, beside, same
from ..figures.ownership import legend, tile_grid
from .scene import Scene


def sectors(scene: Scene) -> Figure:
    """The tile, beside the first of the instructions that touch the most sectors."""
    layout, found, pitch = scene.layout, scene.coalescing, scene.view.pitch or 0
    tile = tile_grid(layout, scene.look, title="Tile")
    instruction = int(found.sectors.argmax())
    starts = found.addresses[instruction]
    row, column = np.ogrid[: layout.shape[0], : layout.shape[1]]
    byte = (row * pitch + column) * element_bits(scene.view.dtype or layout.dtype or "") // 8
    sector = byte // found.sector_bytes
    moved = (starts >= 0) & (byte[..., None] >= starts) & (byte[..., None] < starts + found.lane_bytes)
    lane = np.where(moved.any(axis=2), moved.argmax(axis=2), -1)
    fetched = np.isin(sector, sector[lane >= 0])
    colours, warp = paint(layout, "warp"), instruction * layout.warps // len(found.addresses)
    spare = len(colours.palette)
    load = Grid(
        tile.rows,
        tile.columns,
        np.where(lane >= 0, colours.classes[warp * layout.lanes + lane], spare + fetched),
        (*colours.palette, EMPTY, faded(BAD)),
        labels=(Label("{}", (lane,)),),
        name="load",
        title="One load instruction, by lane",
        readout=(tile.readout[0], Label("byte {} · sector {}", (byte, sector)), Label("lane {}", (lane,))),
        keys={"element": tile.keys["element"], "sector": sector},
        # Four sets, so that no two neighbouring sectors share a line.
        outlines=tuple(Outline(fetched & (sector % 2 + 2 * (row % 2) == set_), "", 1.5) for set_ in range(4)),
    )
    keys = (
        Key((), f"a {found.sector_bytes}-byte sector", "outline"),
        Key((faded(BAD),), "fetched, and not used"),
    )
    return Figure(
        "Global loads",
        beside(tile, load),
        (*legend(layout, scene.look), *keys),
        (f"{found}.", f"Evidence: {found.evidence}."),
        same("thread", "tile", strong=False) + same("element", "tile", "load"),
    )
