"""A grid as shapes."""

from __future__ import annotations

from math import ceil

import numpy as np
from numpy.typing import NDArray

from ..colours import channels, solid
from ..figure import OUTSIDE, Axis, Numbers, numbers_of
from ..themes import Theme
from .cells import Lit, Mask, borders, boundary, covering, more_than, rectangles
from .items import (
    MIDDLE,
    MONO_WIDTH,
    Boxes,
    Group,
    Hatch,
    Item,
    Lines,
    Raster,
    Wedges,
    Words,
    text_width,
    word,
)
from .labels import CroppedGrid

_MOST_BOXES = 40_000  # More become a raster image, which is smaller and opens faster.
_MOST_MARKS = 8_000  # Likewise, for each layer above the cells.
_LONGEST_RASTER = 4096
_TICK = 10


def _longest_tick(axis: Axis, span: slice) -> int:
    if axis.names:
        return max(map(len, axis.names[span]), default=0)
    return len(axis.tick(int(np.prod(axis.sizes)) - 1)) if all(axis.sizes) else 0


def _has_ticks(axis: Axis) -> bool:
    return bool(axis.title or axis.names)


def margins(part: CroppedGrid) -> tuple[float, float]:
    """The room that ticks and titles take, to the left and above."""
    rows, columns = part.grid.rows, part.grid.columns
    left = ceil(_longest_tick(rows, part.window[0]) * MONO_WIDTH * _TICK) + 6 if _has_ticks(rows) else 0
    return left + (16 if rows.title else 0), 29 if columns.title else 14


def _ticks(axis: Axis, span: slice, pitch: float, room: float) -> list[int]:
    every = axis.split
    while every * pitch < room:
        every *= 2
    plane = axis.sizes[-1]
    stride = plane * ceil(every / plane)  # Folded dimensions count from 0 again.
    last = max(plane - every, 0) if len(axis.sizes) > 1 else plane - 1
    found = [
        start + index
        for start in range(span.start - span.start % stride, span.stop, stride)
        for index in range(0, last + 1, every)
        if span.start <= start + index < span.stop
    ]
    return found or [span.start]


def _axes(part: CroppedGrid, width: float, height: float, theme: Theme) -> list[Item]:
    (rows, columns), grid = part.window, part.grid
    room = _longest_tick(grid.columns, columns) * MONO_WIDTH * _TICK + (9 if part.columns > 100 else 5)
    across = _ticks(grid.columns, columns, width, room)
    down = _ticks(grid.rows, rows, height, 13) if _has_ticks(grid.rows) else []
    above = [((column - columns.start + grid.columns.split / 2) * width, -5) for column in across]
    beside = [(-5, (row - rows.start + grid.rows.split / 2) * height + _TICK * MIDDLE) for row in down]
    return [
        Words(above, [grid.columns.tick(column) for column in across], _TICK, theme.faint, mono=True),
        Words(beside, [grid.rows.tick(row) for row in down], _TICK, theme.faint, "end", mono=True),
        word(part.columns * width / 2, -23, grid.columns.title, 11, theme.faint),
        word(6 - margins(part)[0], part.rows * height / 2, grid.rows.title, 11, theme.faint, turned=True),
    ]


def _raster(colours: list[list[int]], classes: Numbers) -> Raster:
    """In units of cells. Too long a side is averaged: picking single cells would show false patterns."""
    pixels: NDArray[np.uint8] = np.array(colours, np.uint8).take(classes, axis=0)
    for axis, count in enumerate(classes.shape):
        if count > _LONGEST_RASTER:
            starts = np.arange(_LONGEST_RASTER) * count // _LONGEST_RASTER
            sizes = np.expand_dims(np.diff(starts, append=count), (1 - axis, 2))
            pixels = (np.add.reduceat(pixels, starts, axis, dtype=np.uint32) // sizes).astype(np.uint8)
    return Raster(pixels, classes.shape[1], classes.shape[0])


def _tint(mask: Mask, colour: str, alpha: int, unit: tuple[float, float]) -> Group:
    rgb = channels(colour)
    return Group("", [_raster([[*rgb, 0], [*rgb, alpha]], mask.astype(np.int8))], unit=unit)


def _fills(classes: Numbers, palette: list[str]) -> list[Item]:
    if not more_than(_MOST_BOXES, classes):
        boxes, numbers = rectangles(classes)
        if len(boxes) <= _MOST_BOXES:
            order = np.argsort(numbers, kind="stable")
            used, firsts = np.unique(numbers[order], return_index=True)
            groups = zip(used.tolist(), np.split(boxes[order], firsts[1:]), strict=False)
            return [Boxes(group, palette[number]) for number, group in groups]
    return [_raster([*([*channels(colour), 255] for colour in palette), [0, 0, 0, 0]], classes)]


def _wedge(part: CroppedGrid, unit: tuple[float, float]) -> float:
    """The side of a corner mark, which stops short of the cell's label."""
    side, (labelled, lines, size, _) = min(unit), part.labelling(*unit)
    usual = min(side * 0.8, max(side * 0.32, 4), 10)
    if labelled not in ("cell", "run"):
        return usual
    beside = (unit[0] - part.lengths[0] * MONO_WIDTH * size) / 2 if labelled == "cell" else 0
    above = (unit[1] - size * (1.1 * lines - 0.35)) / 2
    return min(usual, max(beside + above, 3))


def _signs(part: CroppedGrid, unit: tuple[float, float], theme: Theme) -> list[Item]:
    grid, drawn, scale = part.grid, part.classes != OUTSIDE, np.tile(unit, 2)
    copies, groups = grid.copies[part.window], list[Item]()
    for name, mask, colour in (
        ("copies", copies > 1, "#ffffff70"),
        ("holes", copies == 0, theme.hole + "90"),
    ):
        if mask.any():
            boxes = covering(mask & drawn)
            hatch = Hatch(boxes * scale, colour, name == "holes")
            sign = hatch if len(boxes) <= _MOST_MARKS else _tint(mask, colour, 70, unit)
            groups.append(Group(f"{grid.name}-{name}", [sign]))
    if (marked := grid.marked[part.window]).any():
        side, flags = min(unit), list[Item]()
        if side >= 4 and np.count_nonzero(marked) <= _MOST_MARKS:
            corners = (np.argwhere(marked)[:, ::-1] + (1, 0)) * unit
            flags.append(Wedges(corners, _wedge(part, unit), theme.accent))
        elif len(boxes := covering(marked)) <= _MOST_MARKS:
            flags.append(Boxes(boxes * scale, theme.accent + "c0"))
        else:
            flags.append(_tint(marked, theme.accent, 192, unit))
        groups.append(Group(f"{grid.name}-marked", flags))
    return groups


def _runs(part: CroppedGrid, unit: tuple[float, float]) -> list[Item]:
    """Lines that stand closer than a few pixels would hide the colours, so they fade and go."""
    items, held = list[Item](), int(np.count_nonzero(part.runs >= 0))
    for axis in (0, 1):
        pitch = unit[1 - axis] * held / (int(np.count_nonzero(np.diff(part.runs, axis=axis))) or 1)
        if pitch >= 4 and len(lines := borders(part.runs)[axis]) <= _MOST_MARKS:
            alpha = round(255 * min(0.45, (pitch - 2) / 14))
            items.append(Lines(lines * np.tile(unit, 2), f"#10151c{alpha:02x}", 0.6))
    return items


def _zone_lines(part: CroppedGrid, unit: tuple[float, float], theme: Theme) -> list[Item]:
    """Where zones are labelled, and where greys would not part them well."""
    wanted = theme.is_grey or part.labelling(*unit).unit == "zone"
    if not (wanted and part.grid.zones and len(part.zone_boxes)):
        return []
    lines = np.concatenate(borders(numbers_of(part.grid.zones.fields[0])[part.window]))
    roomy = (np.median(part.zone_boxes[:, 2:], axis=0) * unit).min() >= 6
    return [Lines(lines * np.tile(unit, 2), "#10151c", 1)] if roomy else []


def _rules(part: CroppedGrid, unit: tuple[float, float], theme: Theme) -> list[Item]:
    right, bottom = part.columns * unit[0], part.rows * unit[1]

    def places(axis: Axis, span: slice, pitch: float) -> list[float]:
        ruled = range(0, span.stop, axis.ruled) if axis.ruled * pitch >= 6 else ()
        return [(index - span.start) * pitch for index in ruled if index > span.start]

    lines = [(0.0, y, right, y) for y in places(part.grid.rows, part.window[0], unit[1])]
    lines += [(x, 0.0, x, bottom) for x in places(part.grid.columns, part.window[1], unit[0])]
    return [Lines(lines, theme.ink, 1.4), Boxes([(0, 0, right, bottom)], "", theme.faint, 0.6)]


def _regions(part: CroppedGrid, unit: tuple[float, float], theme: Theme) -> list[Item]:
    frames, names, (rows, columns) = list[Item](), list[Item](), part.window
    taken: list[tuple[float, float, float, float]] = []
    for region in part.grid.regions:
        top, bottom = max(region.row, rows.start), min(region.row + region.rows, rows.stop)
        left, right = max(region.column, columns.start), min(region.column + region.columns, columns.stop)
        if top >= bottom or left >= right:
            continue
        x, y = (left - columns.start) * unit[0], (top - rows.start) * unit[1]
        width, height = (right - left) * unit[0], (bottom - top) * unit[1]
        frames.append(Boxes([(x, y, width, height)], "", theme.ink, 1.5, region.dashed))
        long = text_width(region.text, 10, True) + 8
        turned = long > width
        wide, tall = (14.0, long) if turned else (long, 14.0)
        x, y = x + (width - wide) / 2, y + min(4, (height - tall) / 2)
        for a, b, c, d in sorted(taken, key=lambda box: box[1]):  # Regions may overlap; their names must not.
            if x < a + c and a < x + wide and y < b + d and b < y + tall:
                y = b + d + 2
        if region.text and wide <= width + 2 and y + tall <= (bottom - rows.start) * unit[1] + 1:
            taken.append((x, y, wide, tall))
            names.append(Boxes([taken[-1]], theme.paper + "dd", radius=3))
            names.append(
                word(x + wide / 2, y + tall / 2, region.text, 10, theme.ink, bold=True, turned=turned)
            )
    return frames if part.labelling(*unit).unit == "cell" else frames + names  # Names would hide labels.


def _outline(mask: Mask, unit: tuple[float, float], colour: str, width: float) -> list[Item]:
    if not mask.any():
        return []
    lines = boundary(mask) * np.tile(unit, 2)
    if len(lines) > _MOST_MARKS:
        return [_tint(mask, colour, 150, unit)]
    halo = "#000000a0" if sum(channels(colour)) > 600 else "#ffffffd0"
    return [Lines(lines, halo, width + 1.4), Lines(lines, colour, width)]


def draw_grid(part: CroppedGrid, width: float, height: float, theme: Theme, lit: Lit) -> list[Item]:
    """`width` and `height` are a cell's."""
    grid, unit = part.grid, (width, height)
    if not part.classes.size:
        return [word(0, 8, "This is empty.", 11, theme.faint, "start")]
    labelled = part.labelling(*unit).unit
    weight = 0.6 if labelled and height < 14 else 1  # Thinner lines keep off the labels.
    palette = [solid(colour, theme.paper) for colour in grid.palette]
    outlines = [
        line
        for outline in grid.outlines
        for line in _outline(outline.cells[part.window], unit, outline.colour or theme.ink, outline.width)
    ]
    return [
        Group(f"{grid.name}-cells", _fills(part.classes, palette), unit=unit),
        Group(f"{grid.name}-runs", [] if labelled == "zone" else _runs(part, unit)),
        Group(f"{grid.name}-zones", _zone_lines(part, unit, theme)),
        *_signs(part, unit, theme),
        Group(f"{grid.name}-rules", _rules(part, unit, theme)),
        Group(f"{grid.name}-regions", _regions(part, unit, theme)),
        Group(f"{grid.name}-outlines", outlines),
        Group(f"{grid.name}-related", _outline(lit.weak[part.window], unit, theme.ink, 2 * weight)),
        Group(f"{grid.name}-selection", _outline(lit.strong[part.window], unit, theme.accent, 2.4 * weight)),
        Group(
            f"{grid.name}-{'zone-names' if labelled == 'zone' else 'labels'}",
            part.labels(width, height, palette),
        ),
        Group(f"{grid.name}-axes", _axes(part, width, height, theme)),
    ]
