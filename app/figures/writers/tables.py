"""A figure's table as CSV or JSON: its own, or a row for each of its cells or marks."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ....layouts.core.errors import LimitError
from ....layouts.core.layout import Layout
from ..drawing.labels import Window
from ..figure import OUTSIDE, Figure, Grid, Label, Numbers, Table
from ..marks import Chart, Plot
from ..options import Options
from ..tables import csv_text, json_text, to_csv, to_json

_MOST_CELLS = 2**20


def marks_table(panel: Plot | Chart) -> Table:
    if isinstance(panel, Chart):
        return Table(("text", "x", "y"), [(text.text, text.x, text.y) for text in panel.texts if text.text])
    bars = [(bar.readout or bar.text, *bar[:4]) for bar in panel.bars]
    dots = [(dot.readout, dot.x, dot.x, dot.y, dot.y) for dot in panel.dots]
    return Table(("readout", "x0", "x1", "y0", "y1"), bars + dots)


def _joined(labels: Sequence[Label], between: str, rows: Numbers, columns: Numbers) -> list[str]:
    lines = [label.texts(rows, columns) for label in labels]
    return [between.join(filter(None, parts)) for parts in zip(*lines, strict=True)] or [""] * len(rows)


def _cell_rows(grid: Grid, window: Window | None) -> Iterator[Sequence[str | int]]:
    down, across = window or (slice(0, None), slice(0, None))
    rows, columns = np.nonzero(grid.classes[down, across] != OUTSIDE)
    if len(rows) > _MOST_CELLS:
        raise LimitError(f"a table of {len(rows):,} cells is past the limit of {_MOST_CELLS:,}; crop it")
    rows, columns = rows + down.start, columns + across.start
    texts = _joined(grid.labels, " ", rows, columns), _joined(grid.readout, " · ", rows, columns)
    marked = grid.marked[rows, columns].astype(int).tolist()
    return ((grid.name, *row) for row in zip(rows.tolist(), columns.tolist(), *texts, marked, strict=True))


def _table(figure: Figure, windows: Mapping[str, Window]) -> Table:
    """The figure's own table; else a row for each cell of its grids; else one for each mark."""
    if isinstance(figure.table, Table):
        return figure.table
    marked = [panel for panel in figure.panels.values() if not isinstance(panel, Grid)]
    if marked and not any(figure.grids):
        found = [marks_table(panel) for panel in marked if type(panel) is type(marked[0])]
        return Table(found[0].names, [row for table in found for row in table.rows])
    rows = [row for grid in figure.grids for row in _cell_rows(grid, windows.get(grid.name))]
    return Table(("panel", "row", "column", "label", "readout", "marked"), rows)


def _slots_shown(layout: Layout, figure: Figure, windows: Mapping[str, Window]) -> NDArray[np.bool_]:
    """[thread, value]: the slots of the elements that the first cropped grid shows."""
    grid = next(grid for grid in figure.grids if grid.name in windows)
    if "element" not in grid.keys:
        return np.ones((layout.threads, layout.values), bool)
    return np.isin(layout.elements(), grid.keys["element"][windows[grid.name]])


def write_csv(figure: Figure, options: Options, record: str) -> str:
    windows = options.windows()
    if isinstance(layout := figure.table, Layout):
        return to_csv(layout, _slots_shown(layout, figure, windows) if windows else None)
    names, rows = _table(figure, windows)
    return csv_text([names, *rows])


def write_json(figure: Figure, options: Options, record: str) -> str:
    if isinstance(figure.table, Layout):
        return to_json(figure.table, record)
    names, rows = _table(figure, options.windows())
    facts = {"kind": "table", "title": figure.title, "caption": figure.caption, "columns": names}
    return json_text(facts, record, "rows", rows)
