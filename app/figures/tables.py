"""A layout's table, as CSV and as versioned JSON."""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...layouts.analysis.ownership import summarise
from ...layouts.core.layout import Layout
from ...layouts.notations.ck import detail
from ...layouts.notations.ck.encoding import Encoding
from .drawing.items import one_line

VERSION = 1  # Of a layout's or a table's JSON. docs/export.md lists the fields.
_HOLDER = ("thread", "warp", "lane", "value")
_FORMULA = re.compile(r"[\s\x00-\x1f]*[-=+@\uff1d\uff0b\uff0d\uff20]|[\t\r]")


def inert_cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula; an apostrophe keeps it text."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    lines = (
        [one_line(cell) if isinstance(cell, str) else cell for cell in map(inert_cell, row)] for row in rows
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
