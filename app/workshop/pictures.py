"""The pictures that a view can show. Each is a figure of the app's own pages."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ...layouts.core.errors import LayoutError
from ...layouts.core.memory import element_bits
from ...layouts.hardware.tmem.geometry import LANES
from ..figures import banks, ownership, tmem
from ..figures.colours import BAD, EMPTY, faded, paint
from ..figures.comparison import comparison_figure
from ..figures.figure import Axis, Figure, Grid, Key, Label, Mosaic, Outline, beside, same
from ..figures.marks import Plot
from ..figures.ownership import legend, tile_grid
from ..figures.product import product, variant_in
from ..figures.views import find_view
from ..figures.wiring import wiring
from .blanks import GIVEN, blank_tile, part_of, tile_and_threads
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


class Picture(NamedTuple):
    needs: tuple[str, ...]  # Keys of the view.
    build: Callable[[Scene], Figure]


def _wiring(scene: Scene) -> Figure:
    """A CK encoding's wiring above its tile. A layout in another notation has only the tile."""
    tile = ownership.tile(scene.layout, scene.look)
    try:
        wires = wiring(scene.layout)
    except LayoutError:
        return tile
    body = Mosaic((tuple(wires.panels.values()), tuple(tile.grids)), heights=(2, 3))
    return replace(tile, body=body, legend=wires.legend + tile.legend)


def _product(scene: Scene) -> Figure:
    source = scene.layout.source
    if source is None or variant_in(source) is None:
        raise LayoutError("only an instruction can be shown as a product; give its name as the layout")
    figure = product(scene.layout, at=scene.look.at)
    a, b, d = (figure.panels.get(name) for name in "ABD")
    return part_of(figure, Mosaic(((None, b), (a, d)))) if a and b and d else figure


def _titles(scene: Scene) -> tuple[str, str]:
    first, second = scene.view.layout, scene.view.other
    return (first and first.title) or "From", (second and second.title) or "To"


def memory(scene: Scene) -> Figure:
    return banks.memory_figure(scene.memory)


def _banks(scene: Scene) -> Figure:
    """The worse of the two accesses, with the bank histogram below the grids."""
    access = scene.worst_access
    figure = banks.conflicts_figure(access)
    tile, lines, plot = figure.panels.values()
    assert isinstance(plot, Plot)
    load = replace(plot, width=700, height=60)
    findings = [f"The {name}: {found}." for name, found in scene.accesses.items()]
    return replace(
        figure,
        body=Mosaic(((tile, lines), (load, load)), heights=(3, 1)),
        caption=(" ".join(findings), *access.warnings, figure.caption[-1]),
    )


def _instruction(scene: Scene) -> Figure:
    """The elements that one instruction moves, with no word on banks."""
    access = scene.worst_access
    runs = access.plan.runs[access.traffic.worst[0]]
    first = np.full(access.memory.offsets.size + 1, -1)
    elements, earliest = np.unique(runs, return_index=True)
    first[elements] = earliest // runs.shape[1]
    lane = first[:-1].reshape(-1, access.memory.shape[-1])
    row, column = np.ogrid[: lane.shape[0], : lane.shape[1]]
    grid = Grid(
        Axis("row", lane.shape[:1]),
        Axis("column", lane.shape[1:]),
        (lane >= 0).astype(int),
        (EMPTY, GIVEN),
        runs=np.where(lane < 0, -2 - row * lane.shape[1] - column, lane),
        labels=(Label("L{}", (lane,)),),
        labels_run=True,
        name="tile",
        title="Tile",
        readout=(Label("({}, {})", (row, column)), Label("lane {}", (lane,))),
    )
    return Figure("", grid, (Key((GIVEN,), "one instruction; L is the first lane that gives the address"),))


def _plan(scene: Scene) -> Figure:
    if scene.report.plan.step_count == 1:
        return tmem.map_figure(scene.report)
    figure = tmem.plan_figure(scene.report)
    return replace(figure, body=figure.mosaic._replace(heights=(2, 3)))


def _of_kernel(view: str, scene: Scene) -> Figure:
    """One of the Kernel page's pictures."""
    follow = scene.view.follow if view == "element" else None
    return find_view(scene.kernel, view).build(scene.kernel, line=scene.view.line, follow=follow)


# A lesson's name for each view of the Kernel page. Its `banks` and `tile` are of a memory and a layout.
_KERNEL_VIEWS = {
    "flow": "flow",
    "problem": "problem",
    "access": "banks",
    "holders": "layout",
    "element": "element",
}

PICTURES = {
    "ownership": Picture(("layout",), lambda scene: ownership.both(scene.layout, scene.look)),
    "tile": Picture(("layout",), lambda scene: ownership.tile(scene.layout, scene.look)),
    "registers": Picture(("layout",), lambda scene: ownership.registers(scene.layout, scene.look)),
    "wiring": Picture(("layout",), _wiring),
    "product": Picture(("layout",), _product),
    "sectors": Picture(("layout", "pitch"), sectors),
    "comparison": Picture(
        ("layout", "other"), lambda scene: comparison_figure(scene.comparison, _titles(scene))
    ),
    "memory": Picture(("memory",), memory),
    "banks": Picture(("memory", "write or read"), _banks),
    "plan": Picture(("plan",), _plan),
    **{name: Picture(("kernel",), partial(_of_kernel, view)) for name, view in _KERNEL_VIEWS.items()},
}


def draw(scene: Scene) -> Figure:
    return PICTURES[scene.view.show].build(scene)


def pair(scene: Scene, thread: int | None = None) -> Figure:
    """Two tiles that are to be compared, with no owners but for one thread."""
    sides = zip((scene.layout, scene.other), ("from", "to"), _titles(scene), strict=True)
    grids = (replace(blank_tile(layout, (), thread), name=name, title=title) for layout, name, title in sides)
    return Figure("", beside(*grids))


def blank(scene: Scene) -> Figure:
    """What a prediction is about, with nothing on it that could be counted."""
    view = scene.view
    if view.kernel is not None:
        return _of_kernel(
            "problem" if any(one.mismatch for one in scene.kernel.problems) else "layout", scene
        )
    if view.plan is not None:
        axes = Axis("lane", (LANES,), rule=32), Axis("column", (scene.report.capacity,))
        cells = np.zeros((LANES, scene.report.capacity), np.int32)
        return Figure("", Grid(*axes, cells, (EMPTY,), runs=cells, name="map", title="Tensor memory"))
    if view.memory is not None:
        return _instruction(scene) if scene.accesses else memory(scene)
    if view.other is not None:
        return pair(scene)
    return tile_and_threads(scene.layout)
