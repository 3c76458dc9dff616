"""A layout's table, as CSV and as versioned JSON."""

from __future__ import annotations

import json
from typing import Any

import numpy as np

from ...layouts.analysis.ownership import summarise
from ...layouts.core.layout import Layout
from ...layouts.notations.ck import detail
from ...layouts.notations.ck.encoding import Encoding

VERSION = 1  # Of every JSON document. docs/formats.md lists the fields.


def to_csv(layout: Layout) -> str:
    """One row for each slot. It holds only numbers and the dimensions' names."""
    thread, value = np.indices((layout.threads, layout.values)).reshape(2, -1)
    columns = [
        thread,
        *np.divmod(thread, max(layout.lanes, 1)),
        value,
        *layout.coords.reshape(-1, len(layout.shape)).T,
    ]
    row = ",".join(["%d"] * len(columns)) + "\n"
    chunks = np.array_split(np.column_stack(columns), len(thread) // 65536 + 1)
    body = "".join(row * len(chunk) % tuple(chunk.ravel().tolist()) for chunk in chunks)
    return ",".join(("thread", "warp", "lane", "value", *layout.dims)) + "\n" + body


def describe(layout: Layout) -> dict[str, Any]:
    """All but the table itself."""
    facts: dict[str, Any] = {"version": VERSION, "kind": "layout"}
    names = (
        "name",
        "shape",
        "dims",
        "threads",
        "lanes",
        "values",
        "arch",
        "dtype",
        "evidence",
        "warnings",
        "notes",
    )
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


def to_json(layout: Layout) -> str:
    head = json.dumps(describe(layout), separators=(",", ":"))
    threads = ",\n".join(json.dumps(row.tolist(), separators=(",", ":")) for row in layout.coords)
    return f'{head[:-1]},"coords":[\n{threads}\n]}}\n'
