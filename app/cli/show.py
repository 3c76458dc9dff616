"""tilescope show"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import click
from rich.console import Console
from rich.text import Text

from ...layouts.core.layout import Layout
from ..figures import ownership, tables
from ..figures.colours import ink_on, solid
from ..figures.figure import OUTSIDE, Figure, Grid
from . import options
from .command import Command, refuse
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
        sizes = zip((rows, shown), grid.classes.shape, ("rows", "columns"), strict=True)
        part = " and ".join(f"{some} of {every} {noun}" for some, every, noun in sizes if some < every)
        yield Text(f"These are the first {part}; --all prints the rest.")


def _legend(figure: Figure, grid: Grid, coloured: bool) -> Text:
    entries = [
        Text("").join([*(Text(" ", f"on {colour}") for colour in key.colours), Text(f" {key.text}")])
        for key in (figure.legend if coloured else ())
    ]
    signs = {"+ has more holders": (grid.copies > 1).any(), ". has no owner": (grid.copies == 0).any()}
    return Text("  ").join([*entries, *(Text(words) for words, appears in signs.items() if appears)])


@click.command("show", cls=Command)
@options.with_layout
@click.option(
    "--view",
    type=click.Choice(["tile", "registers"], case_sensitive=False),
    default="tile",
    help="What to draw; by default tile.",
)
@click.option("--all", "everything", is_flag=True, help="Print every cell, however wide or long.")
@options.look
@options.as_json
def command(layout: Layout, view: str, everything: bool, as_json: bool, **look: Any) -> None:
    """Draw a layout in the terminal.

    LAYOUT is text, a file, or - for standard input. In a cell, T is the thread and v the value, which
    counts the elements that a thread holds. `tilescope who` names a value's register.
    """
    if as_json:
        refuse(options.LOOK[1:], "is for the drawing, and --json prints the whole table")
        click.echo(tables.to_json(layout), nl=False)
        return
    build = ownership.tile if view == "tile" else ownership.registers
    figure, console = build(layout, ownership.read_look(**look)), Console(highlight=False, soft_wrap=True)
    (grid,) = figure.grids
    lines = [Text(printable(figure.title), "bold")]
    if grid.classes.size:
        rows = len(grid.classes) if everything else min(len(grid.classes), _ROWS)
        lines += _lines(grid, rows, None if everything else console.width)
    lines += filter(None, [_legend(figure, grid, bool(console.color_system) and not console.no_color)])
    lines += [Text(printable(line)) for line in figure.caption if not line.startswith("Warning")]
    with console.capture() as capture:  # Rich itself would answer a closed pipe with the status 1.
        console.print(Text("\n").join(lines))
    click.echo(capture.get(), nl=False, color=True)
    print_remarks(layout)
