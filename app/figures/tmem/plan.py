"""A plan's map of lanes and columns, and its timeline of columns against steps."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ....layouts.analysis.tmem.occupancy import Occupancy, Placed
from ....layouts.core.arguments import whole
from ....layouts.hardware.tmem.geometry import LANES
from ..colours import BAD, EMPTY, GREY, faded, hues
from ..figure import Figure, Grid, Key, Mosaic, Outline, Panel, Region, Table, Tie, shortened
from ..marks import Bar, Line, Plot, Scale
from .cells import MOST_COLUMNS, Block, cells_of, memory_grid

_MOST_TICKS = 16
_STEP_NAME = 26  # Characters on the timeline's axis.
_CHARACTERS = 120  # About how many fit across the map.
_GAP = 0.05  # Of a step, above and below each bar.


def _width(report: Occupancy) -> int:
    return min(max(report.capacity, -(-report.columns // 64) * 64), MOST_COLUMNS)


def _checked_step(report: Occupancy, step: int | None) -> int | None:
    return None if step is None else whole(step, "step", 0, report.plan.step_count - 1)


def _regions(report: Occupancy, shown: list[Placed], width: int) -> Iterator[Region]:
    """Each stretch of columns names the buffers in it, the narrowest first; a short one names only that."""
    shown = sorted(shown, key=lambda placed: placed.column - placed.end)[::-1]  # As they lie, from the top.
    ends = {edge for placed in shown for edge in (placed.column, placed.end)} | {report.capacity}
    edges = sorted({min(edge, width) for edge in ends})
    for column, end in pairwise(edges):
        if names := [placed.buffer.name for placed in shown if placed.column <= column < placed.end]:
            text = " / ".join(names) + (": does not fit" if column >= report.capacity else "")
            roomy = (end - column) / width > (len(text) + 2) / _CHARACTERS
            yield Region(0, column, LANES, end - column, text if roomy or not names[1:] else f"{names[0]}…")
    if (spare := report.capacity - report.allocated) > 0:
        yield Region(0, report.allocated, LANES, spare, "not allocated", dashed=True)


def map_grid(report: Occupancy, step: int | None = None) -> Grid:
    """At a step, what is not live is faded. With none, narrower buffers lie over those that they alias."""
    step, width, colours = _checked_step(report, step), _width(report), hues(len(report.placed))
    lit = [step is None or placed.buffer.live_at(step) for placed in report.placed]
    order = sorted(range(len(lit)), key=lambda i: (lit[i], report.placed[i].column - report.placed[i].end))
    blocks = []
    for index in order:
        buffer, column, _ = report.placed[index]
        blocks.append(Block(buffer.name, buffer.placement, column, colours[index], lit[index]))
    cells = cells_of(blocks, width)
    wrong = np.zeros((LANES, max(width, report.columns)), bool)
    for first, second, column, end, _ in report.clashes:
        if step is None or (first.buffer.live_at(step) and second.buffer.live_at(step)):
            wrong[:, column:end] |= report.cells_of(first, column, end) & report.cells_of(second, column, end)
    marked = wrong[:, :width].repeat(cells.split, axis=1)
    past = (np.arange(cells.users.shape[1]) >= report.capacity * cells.split) & (cells.users > 0)
    regions = _regions(report, [placed for placed, on in zip(report.placed, lit, strict=True) if on], width)
    pair = " of CTA 0" if any(block.placement.ctas > 1 for block in blocks) else ""
    when = "all steps" if step is None else report.plan.step_name(step)
    grid = memory_grid(blocks, cells, "map", f"Tensor memory{pair}, at {when}")
    return replace(
        grid,
        marked=marked,
        outlines=(Outline(past, BAD, 5),) if past.any() else (),
        copies=np.maximum(cells.users, 1) if step is None else np.ones((), np.int32),
        regions=tuple(
            r._replace(column=r.column * cells.split, columns=r.columns * cells.split) for r in regions
        ),
        keys={"buffer": np.array([*order, -1], np.int32)[cells.block]},
    )


def _bars(report: Occupancy, placed: Placed, colour: str) -> Iterator[Bar]:
    buffer, steps = placed.buffer, report.plan.step_count
    readout = f"{buffer.name} · columns {placed.span} · live {buffer.lifetime}"
    stacked = steps <= _MOST_TICKS and any(other.lane for other in report.plan.buffers)
    halved = stacked and buffer.placement.letter == "F" and not buffer.interleaved
    for first, last in buffer.intervals:
        spans = [(float(first), float(min(last + 1, steps)))]
        if halved:  # Two of these may share columns, so each takes the half of a step that matches its lanes.
            spans = [
                (at + buffer.lane / 32, at + buffer.lane / 32 + 0.5) for at in range(first, int(spans[0][1]))
            ]
        for top, bottom in spans:
            yield Bar(placed.column, placed.end, top + _GAP, bottom - _GAP, colour, buffer.name, readout)


def _collisions(report: Occupancy) -> Iterator[Bar]:
    for overlap in report.overlaps[:200]:
        names = f"{overlap.first.buffer.name} and {overlap.second.buffer.name}"
        readout = f"{names} {'overlap while live' if overlap.is_clash else 'share on purpose'}"
        colour = BAD if overlap.is_clash else faded(GREY, 0.6)
        for a, b in overlap.first.buffer.intervals[:8]:
            for c, d in overlap.second.buffer.intervals[:8]:
                top, bottom = max(a, c), min(b, d, report.plan.step_count - 1) + 1
                if top < bottom:
                    yield Bar(
                        overlap.column, overlap.end, top + _GAP, bottom - _GAP, colour, "", readout, True
                    )


def _covers(bar: Bar, step: int | None) -> bool:
    return step is None or (bar.y0 < step + 1 and step < bar.y1)


def timeline(report: Occupancy, step: int | None = None) -> Plot:
    step, plan, width = _checked_step(report, step), report.plan, _width(report)
    drawn = [
        (index, bar)
        for index, (placed, colour) in enumerate(zip(report.placed, hues(len(report.placed)), strict=True))
        for bar in _bars(report, placed, colour)
    ] + [(-1, bar) for bar in _collisions(report)]
    count = plan.step_count
    names = [f"{at}: {shortened(name, _STEP_NAME)}".removesuffix(": ") for at, name in enumerate(plan.steps)]
    names += map(str, range(len(names), min(count, _MOST_TICKS)))
    labelled = enumerate(names[:count] if count <= _MOST_TICKS else ())
    ticks = tuple((at + 0.5, f"> {name}" if at == step else name) for at, name in labelled)
    capacity, allocated = report.capacity, report.allocated
    lines = [Line(capacity, count, capacity, 0, BAD)] if width > capacity else []
    if allocated < capacity:
        lines.append(Line(allocated, count, allocated, 0, dashed=True))
    return Plot(
        Scale("", 0, width, tuple((at, str(at)) for at in range(0, width + 1, 128 if width > 1024 else 64))),
        Scale("" if plan.steps and ticks else "step", count, 0, ticks),
        tuple(bar if _covers(bar, step) else bar._replace(colour=faded(bar.colour, 0.3)) for _, bar in drawn),
        lines=tuple(lines),
        name="timeline",
        title="The columns of each buffer, at the steps when it is live",
        keys={"buffer": [index for index, _ in drawn]},
        width=760,
        height=60 + 26 * min(max(count, 3), 9),
    )


def _figure(report: Occupancy, *panels: Panel) -> Figure:
    colours = hues(len(report.placed))
    legend = [
        Key((colour,), placed.buffer.name)
        for placed, colour in zip(report.placed[:21], colours, strict=False)
    ]
    if isinstance(panels[0], Grid):
        legend += [
            Key((EMPTY,), "free"),
            Key((), "used by several buffers", "copies"),
            Key((), "live buffers overlap", "marked"),
        ]
    if report.columns > report.capacity:
        legend.append(Key((BAD,), f"past column {report.capacity - 1}, the last", "outline"))
    cut = [f"Only the first {MOST_COLUMNS:,} columns are drawn."] if report.columns > MOST_COLUMNS else []
    rows = [
        (buffer.name, buffer.role, *buffer.shape, buffer.dtype, column, end - column, buffer.lifetime)
        for buffer, column, end in report.placed
    ]
    names = [panel.name for panel in panels]
    return Figure(
        report.plan.title or "Tensor memory plan",
        Mosaic(
            [[panel] for panel in panels], heights=(7, 3 + min(report.plan.step_count, 8) / 2)[: len(panels)]
        ),
        tuple(legend),
        (report.finding, *report.problems[:4], *cut, f"Evidence: {report.evidence}."),
        tuple(Tie(a, b, ("buffer",), strong=False) for a in names for b in names if a != b),
        Table(("name", "role", "rows", "width", "dtype", "column", "columns", "live"), rows),
    )


def map_figure(report: Occupancy, *, step: int | None = None) -> Figure:
    return _figure(report, map_grid(report, step))


def timeline_figure(report: Occupancy, *, step: int | None = None) -> Figure:
    return _figure(report, timeline(report, step))


def plan_figure(report: Occupancy, *, step: int | None = None) -> Figure:
    return _figure(report, map_grid(report, step), timeline(report, step))
