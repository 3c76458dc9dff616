"""A Figure as static/js/figure_payload.js takes it: one deflated block, which is cheap to pass on.

The block is the length of a JSON header, the header, and 32-bit numbers that the header points into.
"""

from __future__ import annotations

import base64
import json
import struct
import zlib
from collections.abc import Mapping
from dataclasses import replace
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .drawing import plots
from .drawing.arrangement import tracks
from .drawing.items import Drawing, Group
from .drawing.sheet import whole_legend
from .figure import Figure, Grid, Label, Lookup, Numbers, Panel, cell_shape, numbers_of
from .marks import Chart, Plot
from .themes import THEMES
from .writers import svg

_LARGEST = 2**31 - 1


class Drawn(NamedTuple):
    """What a page needs to show a figure."""

    block: bytes
    charts: tuple[Chart | Plot, ...]  # Bokeh draws these.


class _Arrays:
    """The numbers of a block. Equal arrays are stored once."""

    def __init__(self) -> None:
        self.starts: dict[bytes, int] = {}
        self._length = 0

    def _store(self, numbers: Numbers) -> int:
        """As differences, which in a layout are so regular that they deflate to almost nothing."""
        data = np.diff(numbers.ravel(), prepend=np.int32(0)).astype("<i4", copy=False).tobytes()
        if data not in self.starts:
            self.starts[data] = self._length
            self._length += numbers.size
        return self.starts[data]

    def add(self, given: Numbers | NDArray[np.bool_]) -> dict[str, Any]:
        """Most arrays follow from their first row and column, and then only those are kept."""
        if not given.size or (given.itemsize > 4 and np.abs(given.astype(float)).max() > _LARGEST):
            return {"plain": given.ravel().tolist()}
        core = given[tuple(slice(None) if stride else slice(1) for stride in given.strides)].astype(np.int32)
        down, first = core[:, :1], core[:1]
        for name, join, across in (
            ("sum", np.add, first - core[0, 0]),
            ("xor", np.bitwise_xor, first ^ core[0, 0]),
        ):
            if np.array_equal(join(down[-1:], across), core[-1:]) and np.array_equal(
                join(down, across), core
            ):
                return {name: [[self._store(part), part.size] for part in (down, across)]}
        return {"whole": self._store(core)}


def _label(label: Label, arrays: _Arrays) -> dict[str, Any]:
    fields = [
        {
            "numbers": arrays.add(numbers_of(part)),
            "words": list(part.words) if isinstance(part, Lookup) else None,
        }
        for part in label.fields
    ]
    return {"parts": label.template.split("{}"), "fields": fields, "longest": label.longest}


def _grid(grid: Grid, arrays: _Arrays) -> dict[str, Any]:
    return {
        "kind": "grid",
        "rowAxis": grid.rows._asdict(),
        "columnAxis": grid.columns._asdict(),
        "palette": grid.palette,
        "classes": arrays.add(grid.classes),
        "runs": arrays.add(grid.runs),
        "copies": arrays.add(np.minimum(grid.copies, 2)) if (grid.copies != 1).any() else None,
        "marked": arrays.add(grid.marked) if grid.marked.any() else None,
        "labels": [_label(label, arrays) for label in grid.labels],
        "labelsRun": grid.labels_run,
        "runLabel": grid.run_label and _label(grid.run_label, arrays),
        "zones": grid.zones and _label(grid.zones, arrays),
        "scrolls": grid.scrolls,
        "readout": [_label(label, arrays) for label in grid.readout or grid.labels],
        "regions": [region._asdict() for region in grid.regions],
        "outlines": [line._asdict() | {"cells": arrays.add(line.cells)} for line in grid.outlines],
    }


def _targets(plot: Plot) -> dict[str, Any]:
    """What the pointer can find, in shares of the frame."""
    frame = plots.Frame(plot, 1, 1)
    return {
        "bars": [
            [*(round(side, 5) for side in frame.box(bar)), bar.readout or bar.text] for bar in plot.bars
        ],
        "dots": [[round(frame.x(dot.x), 5), round(frame.y(dot.y), 5), dot.readout] for dot in plot.dots],
    }


def svg_pictures(panel: Chart | Plot) -> dict[str, Any]:
    """For a page that has no Bokeh: the SVG in each theme, and where its frame is."""
    is_plot = isinstance(panel, Plot)
    left, top, bottom = (plots.left_margin(panel), 6, plots.BELOW) if isinstance(panel, Plot) else (2, 2, 2)
    width, height = left + panel.width + (12 if is_plot else 2), top + panel.height + bottom
    pictures = {}
    for name in ("light", "dark"):
        if isinstance(panel, Plot):
            items = plots.draw_plot(plots.Frame(panel, panel.width, panel.height), THEMES[name], None)
        else:
            items = plots.draw_chart(panel, 1, THEMES[name])
        pictures[name] = svg.markup(Drawing(width, height, "", "", [Group("", items, left, top)]))
    frame = [left / width, top / height, panel.width / width, panel.height / height]
    return {"pictures": pictures, "frame": frame, "aspect": width / height}


def _preferred_size(panel: Panel) -> tuple[float, float]:
    """The pixels that a panel would fill on a page. A large grid asks for less, since it can be zoomed."""
    if not isinstance(panel, Grid):
        return panel.width + 60, panel.height + 70
    rows, columns = panel.classes.shape
    letters = max((label.longest for label in panel.labels), default=1)
    wishes = columns * (6.5 * letters + 8), rows * (11 * max(len(panel.labels), 1) + 3)
    width, height = (min(wish, 400 * (wish / 400) ** 0.33) for wish in wishes)
    return max(width + 50, 170), height + 55


def _shares(figure: Figure) -> dict[str, list[float]]:
    mosaic, places = figure.mosaic, [(place, _preferred_size(place.panel)) for place in figure.places]
    columns = max(map(len, mosaic.rows), default=0)
    widths = tracks(((place.column, place.columns, wish[0]) for place, wish in places), columns)
    heights = tracks(((place.row, place.rows, wish[1]) for place, wish in places), len(mosaic.rows))
    return {
        "widths": list(mosaic.widths or map(ceil, widths)),
        "heights": list(mosaic.heights or map(ceil, heights)),
        "leastHeights": list(mosaic.least_heights),
        "wish": [ceil(sum(widths)), ceil(sum(heights))],
    }


def sized_for(figure: Figure, width: float, height: float) -> Figure:
    """With each plot sized to its share of this width and height. Without Bokeh, a plot only scales."""
    shares, plotted = _shares(figure), {}
    widths, heights = shares["widths"], shares["heights"]
    for panel, row, column, rows, columns in figure.places:
        if isinstance(panel, Plot):
            across = (
                width * sum(widths[column : column + columns]) / sum(widths) - plots.left_margin(panel) - 30
            )
            down = height * sum(heights[row : row + rows]) / sum(heights) - plots.BELOW - 40
            plotted[panel.name] = replace(panel, width=max(round(across), 160), height=max(round(down), 70))
    return figure.with_panels(plotted)


def _grids_over(plot: Plot, figure: Figure) -> list[str]:
    """The grids, above or below a plot, whose columns are the units of its x axis."""
    spans = {place.panel.name: (place.column, place.columns) for place in figure.places}
    return [
        grid.name
        for grid in figure.grids
        if spans[grid.name] == spans[plot.name]
        and grid.classes.shape[1] * grid.columns.step == (plot.x.end - plot.x.start) * grid.columns.split
    ]


def _block(figure: Figure, with_svg: bool, extra: Mapping[str, Any]) -> bytes:
    arrays, panels = _Arrays(), []
    tied = {(tie.source, key) for tie in figure.ties for key in tie.on}
    tied |= {(tie.target, key) for tie in figure.ties for key in tie.to or tie.on}
    for panel, *place in figure.places:
        entry: dict[str, Any] = {"name": panel.name, "title": panel.title, "place": place, "kind": "chart"}
        entry |= {"rows": 0, "columns": 0, "selected": [], "keys": {}, "bars": [], "dots": []}
        if not isinstance(panel, Chart):
            shape = cell_shape(panel)
            keys = sorted(key for name, key in tied if name == panel.name)
            entry |= {"rows": shape[0], "columns": shape[1]}
            entry["keys"] = {key: arrays.add(np.reshape(panel.keys[key], shape)) for key in keys}
            entry["selected"] = [row * shape[1] + column for row, column in panel.selected]
            entry |= _grid(panel, arrays) if isinstance(panel, Grid) else _targets(panel)
        if isinstance(panel, Plot):
            entry["linesUp"] = _grids_over(panel, figure)
        if with_svg and not isinstance(panel, Grid):
            entry |= svg_pictures(panel)
        panels.append(entry)
    header = {
        "panels": panels,
        "ties": [tie._asdict() | {"to": tie.to or tie.on} for tie in figure.ties],
        "legend": [key._asdict() for key in whole_legend(figure)],
        **_shares(figure),
        **extra,
    }
    text = json.dumps(header, separators=(",", ":"), default=np.generic.item).encode()
    text += b" " * (-len(text) % 4)
    data = b"".join([struct.pack("<I", len(text)), text, *arrays.starts])
    return zlib.compress(data, 6 if with_svg and len(data) < 2**23 else 1)


def drawn(figure: Figure) -> Drawn:
    """For `FigureView.show`. Call it in the pool."""
    charts = tuple(panel for panel in figure.panels.values() if not isinstance(panel, Grid))
    return Drawn(_block(figure, False, {}), charts)


def portable(figure: Figure, *, legend: bool = True) -> dict[str, str]:
    """For `mountFigure` on a page of any kind. It can be written as JSON."""
    return {"block": base64.b64encode(_block(figure, True, {} if legend else {"legend": []})).decode()}
