"""CSV and versioned JSON: a layout's table, a figure's own, or a row for each of its cells or marks."""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....layouts.analysis.ownership import summarise
from ....layouts.core.errors import LimitError
from ....layouts.core.layout import Layout
from ....layouts.notations.ck import detail
from ....layouts.notations.ck.encoding import Encoding
from ..drawing.items import one_line
from ..drawing.labels import Window
from ..figure import OUTSIDE, Figure, Grid, Label, Numbers, Table
from ..marks import Chart, Plot
from ..options import Options

VERSION = 1  # Of a layout's or a table's JSON. docs/reference/formats.md lists the fields.
_HOLDER = ("thread", "warp", "lane", "value")
_FORMULA = re.compile(r"[\s\x00-\x1f]*[-=+@\uff1d\uff0b\uff0d\uff20]|[\t\r]")
_MOST_CELLS = 2**20
_ROWS_AT_ONCE = 8192


def inert_cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula; an apostrophe keeps it text."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    lines = (
        [one_line(str(inert_cell(cell))) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    csv.writer(text, lineterminator="\n").writerows(lines)
    return text.getvalue()


def to_csv(layout: Layout, kept: NDArray[np.bool_] | None = None) -> str:
    """One row for each slot, or for those `kept`. An empty slot has -1 in every dimension."""
    thread, value = np.indices((layout.threads, layout.values), np.int32).reshape(2, -1)
    cta, within = np.divmod(thread, max(layout.threads // layout.ctas, 1))
    taken = (*_HOLDER, "cta", "slot")  # Tensor memory has a dimension called lane, too.
    dims = [f"tile_{dim}" if dim in taken else dim for dim in layout.dims]
    holder = thread, *np.divmod(within, max(layout.lanes, 1)), value
    names, columns = [*_HOLDER, *dims], [*holder, *layout.coords.reshape(-1, len(layout.shape)).T]
    if layout.ctas > 1:
        names, columns = [*names, "cta"], [*columns, cta]
    table = np.column_stack(columns)[slice(None) if kept is None else kept.ravel()]
    if layout.slots:
        return csv_text([[*names, "slot"], *([*row, layout.slots[row[3]]] for row in table.tolist())])
    row = ",".join(["%d"] * len(columns)) + "\n"
    chunks = np.array_split(table, len(table) // 65536 + 1)
    return csv_text([names]) + "".join(row * len(chunk) % tuple(chunk.ravel().tolist()) for chunk in chunks)


def describe(layout: Layout) -> dict[str, Any]:
    """A layout's facts for JSON, without its table."""
    facts: dict[str, Any] = {"version": VERSION, "kind": "layout"}
    sizes = ("name", "shape", "dims", "threads", "lanes", "values", "ctas", "slots", "arch", "dtype")
    names = (*sizes, "evidence", "warnings", "notes")
    facts |= {name: getattr(layout, name) for name in names}
    facts |= {"summary": summarise(layout)._asdict()}
    if layout.origin is not None:
        facts |= {"notation": layout.origin.notation, "text": str(layout.origin)}
    if isinstance(encoding := layout.origin, Encoding):
        chain = detail.adaptor(encoding)
        facts["ck"] = {
            "p_lengths": encoding.p_lengths,
            "y_lengths": encoding.y_lengths,
            "spans": detail.spans(encoding),
            "detail": detail.tables(encoding),
            "hidden_ids": detail.hidden_ids(encoding),
            "adaptor": chain._asdict() | {"transforms": [step._asdict() for step in chain.transforms]},
        }
    return facts


def json_text(facts: Mapping[str, Any], record: str, name: str, rows: Iterable[object]) -> str:
    """The version, the record and the facts on one line; then a long list, with a line for each entry."""
    encode = json.JSONEncoder(separators=(",", ":"), default=np.generic.item).encode
    rest = encode({key: value for key, value in facts.items() if key != "version"})[1:-1]
    head = ",".join(filter(None, (f'"version":{VERSION}', record, rest)))
    return f'{{{head},"{name}":[\n' + ",\n".join(map(encode, rows)) + "\n]}\n"


def to_json(layout: Layout, record: str = "") -> str:
    return json_text(describe(layout), record, "coords", (row.tolist() for row in layout.coords))


def marks_table(panel: Plot | Chart) -> Table:
    if isinstance(panel, Chart):
        return Table(("text", "x", "y"), [(text.text, text.x, text.y) for text in panel.texts if text.text])
    bars = [(bar.readout or bar.text, *bar[:4]) for bar in panel.bars]
    dots = [(dot.readout, dot.x, dot.x, dot.y, dot.y) for dot in panel.dots]
    return Table(("readout", "x0", "x1", "y0", "y1"), bars + dots)


def joined(labels: Sequence[Label], between: str, rows: Numbers, columns: Numbers) -> list[str]:
    """The lines of each cell (rows[i], columns[i]), as one text."""
    lines = [label.texts(rows, columns) for label in labels]
    return [between.join(filter(None, parts)) for parts in zip(*lines, strict=True)] or [""] * len(rows)


def _cell_rows(grid: Grid, window: Window | None) -> Iterator[Sequence[str | int]]:
    down, across = window or (slice(0, None), slice(0, None))
    rows, columns = np.nonzero(grid.classes[down, across] != OUTSIDE)
    if len(rows) > _MOST_CELLS:
        raise LimitError(f"a table of {len(rows):,} cells is past the limit of {_MOST_CELLS:,}; crop it")
    rows, columns = rows + down.start, columns + across.start
    texts = joined(grid.labels, " ", rows, columns), joined(grid.readout, " · ", rows, columns)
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


def write_csv(figure: Figure, options: Options, record: str) -> Iterable[str]:
    windows = options.windows()
    if isinstance(layout := figure.table, Layout):
        return to_csv(layout, _slots_shown(layout, figure, windows) if windows else None)
    names, rows = _table(figure, windows)
    lines = chain([names], rows)
    return iter(lambda: csv_text(islice(lines, _ROWS_AT_ONCE)), "")


def write_json(figure: Figure, options: Options, record: str) -> str:
    if isinstance(figure.table, Layout):
        return to_json(figure.table, record)
    names, rows = _table(figure, options.windows())
    facts = {"kind": "table", "title": figure.title, "caption": figure.caption, "columns": names}
    return json_text(facts, record, "rows", rows)
