"""A figure as Markdown: each grid's labels as a table, for a code review or a README."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ....layouts.core.errors import LimitError
from ..drawing.cells import lit
from ..drawing.items import one_line
from ..drawing.labels import Window
from ..figure import OUTSIDE, Figure, Grid, Table
from ..options import Options
from .tables import joined, marks_table

_MOST_CELLS = 2**17
_MOST_BESIDE_A_TABLE = 4096
# What could start markup, a link, mathematics or a mention. A full stop can only after "www".
_ACTIVE = re.compile(
    r"[\\`*_\[\]<>|&~$#!@{}]|:(?=//|\w+:)|(?<=www)\.|^[-+=]|(?<=\d)[.)](?= \S)", re.IGNORECASE
)


def _text(given: object) -> str:
    return _ACTIVE.sub(r"\\\g<0>", one_line("" if given is None else str(given)).strip())


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))


def _listing(table: Table) -> str:
    return _table([*map(_text, table.names)], ([*map(_text, row)] for row in table.rows))


def _grid(grid: Grid, window: Window, figure: Figure) -> Iterator[str]:
    rows, columns = np.broadcast_arrays(
        *np.ix_(*(np.arange(n)[span] for n, span in zip(grid.classes.shape, window, strict=True)))
    )
    if rows.size > _MOST_CELLS:
        raise LimitError(
            f"{rows.size:,} cells are past Markdown's limit of {_MOST_CELLS:,}; crop it, or write CSV"
        )
    if not rows.size:
        return
    lines = joined(grid.labels or grid.readout[-1:], " ", rows.ravel(), columns.ravel())
    cells = np.array([*map(_text, lines)], object).reshape(rows.shape)
    cells[(grid.classes[window] == OUTSIDE) | (grid.runs[window] < 0)] = ""
    meanings = {key.sign: key.text for key in figure.legend}
    signs = (
        (grid.copies[window] > 1, "+", meanings.get("copies", "also held by others")),
        (grid.copies[window] == 0, "∅", meanings.get("holes", "no owner")),
        (grid.marked[window], "⚑", meanings.get("marked", "marked")),
        (lit(figure)[grid.name].strong[window], "◀", "selected"),
    )
    for mask, sign, _ in signs:
        cells[mask] += f" {sign}"
    corner = " ".join(
        f"{title} {way}" for title, way in ((grid.rows.title, "↓"), (grid.columns.title, "→")) if title
    )
    head = [_text(text) for text in (corner, *map(grid.columns.tick, columns[0].tolist()))]
    body = zip(rows[:, 0].tolist(), cells.tolist(), strict=True)
    yield _table(head, ([_text(grid.rows.tick(row)), *map(str.strip, texts)] for row, texts in body))
    yield "; ".join(f"“{sign}”: {_text(meaning)}" for mask, sign, meaning in signs if mask.any())


def write(figure: Figure, options: Options, record: str) -> str:
    windows = options.windows()
    blocks = [figure.title and f"## {_text(figure.title)}"]
    own = figure.table if isinstance(figure.table, Table) else None
    if own:
        blocks.append(_listing(own))
    for name, panel in figure.panels.items():
        heading = panel.title and f"### {_text(panel.title)}"
        if isinstance(panel, Grid):
            window = windows.get(name, (slice(None), slice(None)))
            if not own or (panel.labels and panel.classes[window].size <= _MOST_BESIDE_A_TABLE):
                blocks += [heading, *_grid(panel, window, figure)]
        elif not own:
            blocks += [heading, _listing(marks_table(panel))]
    return "\n\n".join(filter(None, [*blocks, *map(_text, figure.caption)])) + "\n"
