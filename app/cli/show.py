"""tilescope show"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby

import click
from rich.console import Console
from rich.text import Text

from ...layouts.core.layout import Layout
from ..figures import ownership, tables
from ..figures.colours import ink_on, solid
from ..figures.figure import OUTSIDE, Grid
from ..figures.ownership import Look
from . import options
from .output import print_remarks, printable

_ROWS = 128


def _label(grid: Grid, row: int, column: int, whole: bool) -> str:
    if grid.copies[row, column] == 0:
        return "."
    if grid.runs[row, column] < 0:
        return ""
    text = "".join(label.at(row, column) for label in grid.labels[: None if whole else 1])
    return text + "+" * bool(grid.copies[row, column] > 1)


def _lines(grid: Grid, rows: int, width: int | None) -> Iterator[Text]:
    """Every label where they fit; else one for each run; else as many columns as fit."""
    count, margin = grid.classes.shape[1], len(grid.rows.tick(grid.classes.shape[0] - 1)) + 1
    marked = int((grid.copies > 1).any())
    cell = sum(label.longest for label in grid.labels) + marked + 1
    whole = width is None or margin + cell * count <= width or not grid.labels_run
    if not whole:
        run = min(len(list(cells)) for _, cells in groupby(grid.runs[0].tolist()))
        cell = -(-(grid.labels[0].longest + marked + 1) // run)
    shown = count if width is None else max(1, min(count, (width - margin) // cell))
    every = 1 << ((len(str(count)) + 1) // (cell + 1)).bit_length()
    every = max(every, 1 if whole else run)
    yield Text(
        f"{grid.rows.title} down, {grid.columns.title} across" if grid.rows.title else grid.columns.title,
        "dim",
    )
    yield Text(
        " " * margin
        + "".join(grid.columns.tick(c).ljust(cell * every) for c in range(0, shown, every)).rstrip(),
        "dim",
    )
    for row in range(rows):
        line = Text(grid.rows.tick(row).rjust(margin - 1) + " ", "dim", end="")
        keys = [
            (column if whole else grid.runs[row, column], grid.classes[row, column])
            for column in range(shown)
        ]
        for (_, number), cells in groupby(range(shown), keys.__getitem__):
            columns = list(cells)
            if number != OUTSIDE:
                colour, size = solid(grid.palette[number]), cell * len(columns)
                label = _label(grid, row, columns[0], whole)
                chosen = " reverse bold" * any((row, column) in grid.selected for column in columns)
                # A label that is cut short would be another thread's.
                text = ".".ljust(cell) * len(columns) if label == "." else label * (len(label) < size)
                line.append(text.ljust(size), f"not dim {ink_on(colour)} on {colour}{chosen}")
        yield line
    if (rows, shown) != grid.classes.shape:
        part = f"{rows} of {grid.classes.shape[0]} rows and {shown} of {count} columns"
        yield Text(f"The first {part}; --all prints the rest.")


@click.command("show")
@options.with_layout
@click.option(
    "--view",
    type=click.Choice(["tile", "registers"], case_sensitive=False),
    default="tile",
    help="What to draw.",
)
@click.option("--all", "everything", is_flag=True, help="Print every cell, however wide or long.")
@options.with_look
@options.as_json
def command(layout: Layout, view: str, everything: bool, look: Look, as_json: bool) -> None:
    """Draw a layout as a coloured grid: T is the thread, v the value.

    LAYOUT is text, a file, or - for standard input.
    """
    if as_json:
        click.echo(tables.to_json(layout), nl=False)
        return
    figure, console = getattr(ownership, view)(layout, look), Console(highlight=False, soft_wrap=True)
    grid = figure.body
    assert isinstance(grid, Grid)
    console.print(Text(printable(figure.title), "bold"))
    if grid.classes.size:
        rows = len(grid.classes) if everything else min(len(grid.classes), _ROWS)
        console.print(Text("\n").join(_lines(grid, rows, None if everything else console.width)))
    legend = Text()
    for key in figure.legend if console.color_system else ():
        legend += Text("").join(Text(" ", f"on {colour}") for colour in key.colours) + Text(f" {key.text}  ")
    legend += Text(
        "+ has more holders  " * bool((grid.copies > 1).any())
        + ". has no owner" * bool((grid.copies == 0).any())
    )
    caption = [Text(printable(line)) for line in figure.caption if not line.startswith("Warning")]
    console.print(Text("\n").join([legend, *caption] if legend else caption))
    print_remarks(layout)
