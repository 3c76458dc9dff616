"""A Figure as SVG, with real text and named groups."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple
from xml.sax.saxutils import escape

import numpy as np

from ...layouts.core.layout import Ints
from .colours import HOLE, ink_on, mix, solid
from .figure import OUTSIDE, Axis, Chart, Figure, Grid, Key

_MARGIN = 20
_NARROWEST = 620
_LABELLED_CELLS = 4096  # Larger grids get one label for each run, and the largest none.
_LABELLED_RUNS = 4096
_DIGIT = 5.6  # The width of a label's character.
_INK, _FAINT = "#1c2330", "#5b6472"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class _Part(NamedTuple):
    width: float
    height: float
    markup: str


def _text(x: float, y: float, text: str, style: str = "") -> str:
    return f'<text x="{x:g}" y="{y:g}"{" " * bool(style)}{style}>{escape(_NOT_XML.sub("", text))}</text>'


def _group(name: str, content: str, style: str = "") -> str:
    return f'<g id="{name}"{" " * bool(style)}{style}>{content}</g>\n' if content else ""


def _stretches(keys: Ints) -> tuple[Ints, Ints, Ints]:
    """Row, first column and length of each stretch of equal numbers along a row."""
    starts = np.ones(keys.shape, bool)
    starts[:, 1:] = keys[:, 1:] != keys[:, :-1]
    flat = np.flatnonzero(starts).astype(np.int32)
    return *np.divmod(flat, max(keys.shape[1], 1)), np.diff(flat, append=keys.size).astype(np.int32)


def _paths(keys: Ints) -> Iterator[tuple[int, str]]:
    """For each number that is not negative, the outline of its cells, in units of cells."""
    rows, columns, lengths = _stretches(keys)
    found = keys[rows, columns]
    order = np.argsort(found, kind="stable")
    numbers, firsts = np.unique(found[order], return_index=True)
    for number, part in zip(numbers.tolist(), np.split(order, firsts[1:]), strict=False):
        if number >= 0:
            boxes = zip(columns[part].tolist(), rows[part].tolist(), lengths[part].tolist(), strict=True)
            yield number, "".join(f"M{x} {y}h{length}v1h-{length}z" for x, y, length in boxes)


def _outlines(runs: Ints) -> str:
    """A line wherever two neighbours belong to different runs."""
    lines = []
    for cells, template in ((runs, "M{x} {y}h{n}"), (runs.T, "M{y} {x}v{n}")):
        edges = (cells[1:] != cells[:-1]).astype(np.int32)
        for y, x, length in zip(*(part.tolist() for part in _stretches(edges)), strict=True):
            if edges[y, x]:
                lines.append(template.format(x=x, y=y + 1, n=length))
    return "".join(lines)


def _ticks(axis: Axis, count: int, pitch: float, room: float) -> list[int]:
    every = 1
    while every * pitch < room:
        every *= 2
    plane = axis.sizes[-1]
    if plane == count:
        return list(range(0, count, every))
    stride = plane * -(-every // plane)  # Stacked planes count from 0 again.
    return [
        first + row for first in range(0, count, stride) for row in range(0, max(plane - every + 1, 1), every)
    ]


def _cell_size(grid: Grid) -> tuple[float, float, str]:
    """Width and height of a cell, and what gets a label: 'cell', 'run' or ''."""
    if grid.classes.size <= _LABELLED_CELLS:
        width = max(label.longest for label in grid.labels) * _DIGIT + 7
        return max(round(width), 22), 6 + 10 * len(grid.labels), "cell"
    lengths = _stretches(grid.runs)[2]
    if grid.labels_run and len(lengths) <= _LABELLED_RUNS:
        return max(6, int(-(-(grid.labels[0].longest * _DIGIT + 6) // lengths.min()))), 12, "run"
    side = max(1, min(8, 2048 // max(grid.classes.shape)))
    return side, side, ""


def _labels(grid: Grid, width: float, height: float, unit: str) -> str:
    rows, columns, lengths = _stretches(
        grid.runs if unit == "run" else np.arange(grid.runs.size, dtype=np.int32).reshape(grid.runs.shape)
    )
    labels = grid.labels[:1] if unit == "run" else grid.labels
    inks = [ink_on(colour) for colour in grid.palette]
    by_ink: dict[str, list[str]] = {}
    for row, column, length in zip(rows.tolist(), columns.tolist(), lengths.tolist(), strict=True):
        if grid.runs[row, column] >= 0:
            top = (row + 0.5) * height - 5 * len(labels) + 8.2
            lines = (
                _text((column + length / 2) * width, top + 10 * i, label.at(row, column))
                for i, label in enumerate(labels)
            )
            by_ink.setdefault(inks[grid.classes[row, column]], []).extend(lines)
    return "".join(f'<g fill="{ink}">{"".join(texts)}</g>' for ink, texts in sorted(by_ink.items()))


def _grid(grid: Grid) -> _Part:
    if not grid.classes.size:
        return _Part(0, 20, _text(0, 14, "This tile is empty."))
    (rows, columns), (width, height, unit) = grid.classes.shape, _cell_size(grid)
    scale, stroke = f'transform="scale({width} {height})"', 'fill="none" vector-effect="non-scaling-stroke"'
    cells = "".join(
        f'<path fill="{solid(grid.palette[number])}" d="{path}"/>' for number, path in _paths(grid.classes)
    )
    marks = np.select([grid.classes == OUTSIDE, grid.copies == 0, grid.copies > 1], [-1, 0, 1], -1).astype(
        np.int32
    )
    hatched = "".join(
        f'<path fill="url(#{("hole", "copy")[kind]})" d="{path}"/>' for kind, path in _paths(marks)
    )
    patterns = "".join(
        f'<pattern id="{name}" width="6" height="6" patternUnits="userSpaceOnUse" '
        f'patternTransform="scale({1 / width:g} {1 / height:g}) rotate(45)"><path d="{path}" stroke="{colour}" opacity="{opacity}"/></pattern>'
        for name, path, colour, opacity in (
            ("hole", "M3 0v6M0 3h6", "#c62828", 0.55),
            ("copy", "M3 0v6", "#ffffff", 0.45),
        )
    )
    lines = _outlines(grid.runs) if min(width, height) > 2 else ""
    planes = "".join(f"M0 {row}h{columns}" for row in range(0, rows, grid.rows.sizes[-1])[1:])
    selected = "".join(f"M{column} {row}h1v1h-1z" for row, column in grid.selected)
    row_ticks = _ticks(grid.rows, rows, height, 13)
    left = 26 + 6 * len(grid.rows.tick(rows - 1))
    down = "".join(
        _text(-5, (row + 0.5) * height + 3.5, grid.rows.tick(row)) for row in row_ticks if grid.rows.title
    )
    across = "".join(
        _text((column + 0.5) * width, -5, grid.columns.tick(column))
        for column in _ticks(grid.columns, columns, width, 8 + 6 * len(str(columns)))
    )
    titles = _text(columns * width / 2, -21, grid.columns.title) + _text(
        -rows * height / 2, 10 - left, grid.rows.title, 'transform="rotate(-90)"'
    )
    markup = (
        f"<defs>{patterns}</defs>\n"
        + _group("cells", cells, f'{scale} shape-rendering="crispEdges"')
        + _group("holes-and-copies", hatched, scale)
        + _group(
            "runs",
            lines and f'<path {stroke} stroke="#10151c" stroke-opacity=".45" stroke-width=".6" d="{lines}"/>',
            scale,
        )
        + _group(
            "planes", planes and f'<path {stroke} stroke="{_INK}" stroke-width="2" d="{planes}"/>', scale
        )
        + _group(
            "labels",
            _labels(grid, width, height, unit) if unit else "",
            'font-family="monospace" font-size="9" text-anchor="middle"',
        )
        + _group(
            "selection",
            selected and f'<path {stroke} stroke="#d1001f" stroke-width="2.5" d="{selected}"/>',
            scale,
        )
        + _group(
            "axes",
            f'<g text-anchor="end">{down}</g>{across}<g font-size="12">{titles}</g>',
            f'font-size="10" fill="{_FAINT}" text-anchor="middle"',
        )
    )
    return _Part(
        left + columns * width, 34 + rows * height, f'<g transform="translate({left} 34)">\n{markup}</g>'
    )


def _chart(chart: Chart) -> _Part:
    links = "".join(
        f'<path d="M{k.x0:g} {k.y0:g}C{k.x0:g} {(k.y0 + k.y1) / 2:g} {k.x1:g} {(k.y0 + k.y1) / 2:g} {k.x1:g} {k.y1:g}" '
        f'stroke="{k.colour}" stroke-dasharray="{"4 3" if k.dashed else "none"}"/>'
        for k in chart.links
    )
    boxes = "".join(
        f'<rect x="{b.x - b.width / 2:g}" y="{b.y - b.height / 2:g}" width="{b.width:g}" height="{b.height:g}" rx="5" '
        f'fill="{mix(b.colour, "#ffffff", 0.82)}" stroke="{b.colour}"/>'
        for b in chart.boxes
    )
    texts = "".join(
        _text(
            t.x, t.y + t.size * 0.35, t.text, f'font-size="{t.size}" font-weight="{700 if t.bold else 400}"'
        )
        for t in chart.texts
    )
    markup = _group("links", links, 'fill="none" stroke-width="2"') + _group("boxes", boxes)
    return _Part(chart.width, chart.height, markup + _group("labels", texts, 'text-anchor="middle"'))


def _legend(keys: list[Key], width: float) -> _Part:
    x, y, parts = 0.0, 0, []
    for key in keys:
        swatch = 8 * max(len(key.colours), 2) if key.colours else -5
        needed = swatch + 5 + 6.3 * len(key.text)
        if x and x + needed > width:
            x, y = 0, y + 18
        for index, colour in enumerate(key.colours):
            step = swatch / len(key.colours)
            parts.append(
                f'<rect x="{x + index * step:g}" y="{y}" width="{step:g}" height="11" fill="{colour}"/>'
            )
        parts.append(_text(x + swatch + 5, y + 10, key.text))
        x += needed + 14
    return _Part(width, y + 12, _group("legend", "".join(parts), 'font-size="11"'))


def write(figure: Figure) -> str:
    keys = list(figure.legend)
    if isinstance(figure.body, Grid):
        body = _grid(figure.body)
        keys += [Key((HOLE,), "cross-hatched: no owner")] * bool((figure.body.copies == 0).any())
        keys += [Key((), "striped: held more than once; the first holder is shown")] * bool(
            (figure.body.copies > 1).any()
        )
    else:
        body = _chart(figure.body)
    width = max(body.width, _NARROWEST)
    lines = [line for text in figure.caption for line in textwrap.wrap(text, int(min(width, 1000) / 6.2))]
    caption = "".join(_text(0, 10 + 15 * index, line) for index, line in enumerate(lines))
    parts = (
        _Part(width, 18, _text(0, 14, figure.title, 'id="title" font-size="15" font-weight="700"')),
        _legend(keys, width),
        body,
        _Part(width, 15 * len(lines), _group("caption", caption, f'font-size="11" fill="{_FAINT}"')),
    )
    y, placed = float(_MARGIN), []
    for part in parts:
        placed.append(f'<g transform="translate({_MARGIN} {y:g})">{part.markup}</g>\n')
        y += part.height + 12
    size = f"{width + 2 * _MARGIN:.0f}", f"{y + _MARGIN - 12:.0f}"
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{size[0]}" height="{size[1]}" viewBox="0 0 {" ".join(size)}" '
        f'font-family="Helvetica, Arial, sans-serif" fill="{_INK}">\n'
        f'<rect width="100%" height="100%" fill="#ffffff"/>\n{"".join(placed)}</svg>\n'
    )
