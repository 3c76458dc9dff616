"""tilescope show"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

import click
from rich.console import Console
from rich.text import Text

from ....layouts.core.kernel import LayoutKind, WrongKind
from ....layouts.core.memory import Memory
from ....layouts.notations.reading import memory_in, parse
from ...figures import ownership
from ...figures.colours import ink_on, solid
from ...figures.figure import OUTSIDE, Figure, Grid
from ...figures.writers import tables
from .. import options
from ..command import Command, refuse
from ..options import Given
from ..output import print_json, print_remarks, printable
from ..texts import Texts

_ROWS = 128


def _label(grid: Grid, row: int, column: int, whole: bool) -> str:
    if grid.copies[row, column] == 0:
        return "."
    if grid.runs[row, column] < 0:
        return ""
    text = "".join(label.at(row, column) for label in grid.labels[: None if whole else 1])
    return f"{text}+" if grid.copies[row, column] > 1 else text


class _Fit(NamedTuple):
    """How a grid fits a terminal. Lengths are in characters."""

    margin: int
    cell: int
    run: int  # The cells that share a label; 0 if each has its own.
    columns: int


def _fit(grid: Grid, width: int | None) -> _Fit:
    """Every label where they fit; else one for each run; and of those, as many columns as fit."""
    rows, columns = grid.classes.shape
    margin, spare = len(grid.rows.tick(rows - 1)) + 1, 1 + int((grid.copies > 1).any())
    cell, run = sum(label.longest for label in grid.labels) + spare, 0
    if width is None:
        return _Fit(margin, cell, run, columns)
    if margin + cell * columns > width and grid.labels_run:
        run = min(len(list(cells)) for _, cells in groupby(grid.runs[0].tolist()))
        cell = -(-(grid.labels[0].longest + spare) // run)
    return _Fit(margin, cell, run, max(1, min(columns, (width - margin) // cell)))


def _heading(grid: Grid, fit: _Fit) -> Iterator[Text]:
    down, across = grid.rows.title, grid.columns.title
    yield Text(f"{down} down, {across} across" if down else across, "dim")
    longest = len(str(grid.classes.shape[1]))
    every = max(1 << ((longest + 1) // (fit.cell + 1)).bit_length(), fit.run)
    ticks = (grid.columns.tick(column).ljust(fit.cell * every) for column in range(0, fit.columns, every))
    yield Text(" " * fit.margin + "".join(ticks).rstrip(), "dim")


def _row(grid: Grid, row: int, fit: _Fit) -> Text:
    def stretch(column: int) -> tuple[int, int]:
        return grid.runs[row, column] if fit.run else column, grid.classes[row, column]

    line = Text(grid.rows.tick(row).rjust(fit.margin - 1) + " ", "dim", end="")
    for (_, number), cells in groupby(range(fit.columns), stretch):
        if number == OUTSIDE:
            continue
        columns = list(cells)
        colour, size = solid(grid.palette[number]), fit.cell * len(columns)
        label = _label(grid, row, columns[0], whole=not fit.run)
        chosen = " reverse bold" if any((row, column) in grid.selected for column in columns) else ""
        whole = label if len(label) < size else ""  # A label that is cut short would be another thread's.
        text = ".".ljust(fit.cell) * len(columns) if label == "." else whole
        line.append(text.ljust(size), f"not dim {ink_on(colour)} on {colour}{chosen}")
    return line


def _lines(grid: Grid, rows: int, width: int | None) -> Iterator[Text]:
    fit = _fit(grid, width)
    yield from _heading(grid, fit)
    yield from (_row(grid, row, fit) for row in range(rows))
    sizes = zip((rows, fit.columns), grid.classes.shape, ("rows", "columns"), strict=True)
    if part := " and ".join(f"{some} of {every} {noun}" for some, every, noun in sizes if some < every):
        yield Text(f"These are the first {part}; --all prints the rest.")


def _legend(figure: Figure, grid: Grid, coloured: bool) -> Text:
    entries = [
        Text("").join([*(Text(" ", f"on {colour}") for colour in key.colours), Text(f" {key.text}")])
        for key in (figure.legend if coloured else ())
    ]
    signs = {"+ has more holders": (grid.copies > 1).any(), ". has no owner": (grid.copies == 0).any()}
    return Text("  ").join([*entries, *(Text(words) for words, appears in signs.items() if appears)])


@click.command("show", cls=Command)
@options.with_texts
@options.dtype
@click.option(
    "--view",
    type=click.Choice(["tile", "registers"], case_sensitive=False),
    default="tile",
    help="What to draw; by default tile.",
)
@click.option("--all", "everything", is_flag=True, help="Print every cell, however wide or long.")
@options.look
@options.as_json
def command(
    texts: Texts, chosen: Given, view: str, everything: bool, as_json: bool, dtype: str | None, **look: Any
) -> None:
    """Draw a layout or a memory in the terminal.

    LAYOUT is text, a file, or - for standard input. In a cell, T is the thread and v the value, which
    counts the elements that a thread holds. `tilescope who` names a value's register. A memory's cells
    show their offsets.
    """
    try:
        layout = parse(texts, **chosen)
    except WrongKind as other:
        if other.kind is not LayoutKind.SHARED:
            raise
        refuse((*options.LOOK, "view"), "is for threads, and this is a memory")
        _show_memory(memory_in(texts, dtype=dtype, **chosen), everything, as_json)
        return
    refuse(["dtype"], "is for a memory, and this is a layout over threads")
    if as_json:
        refuse(options.LOOK[1:], "is for the drawing, and --json prints the whole table")
        click.echo(tables.to_json(layout), nl=False)
        return
    build = ownership.tile if view == "tile" else ownership.registers
    _print(build(replace(layout, warnings=()), ownership.read_look(**look)), everything)
    print_remarks(layout)


def _show_memory(memory: Memory, everything: bool, as_json: bool) -> None:
    from ...figures.banks import memory_figure

    if as_json:
        facts = {name: getattr(memory, name) for name in ("name", "shape", "dtype", "evidence")}
        print_json("memory", facts | {"offsets": memory.offsets.tolist()}, memory)
        return
    figure = memory_figure(replace(memory, dtype=None, warnings=()))  # With no type, it draws offsets.
    _print(replace(figure, title=f"Shared memory: {figure.title}"), everything)
    print_remarks(memory)


def _print(figure: Figure, everything: bool) -> None:
    """The figure is drawn without warnings, since those go to standard error."""
    console = Console(highlight=False, soft_wrap=True)
    (grid,) = figure.grids
    lines = [Text(printable(figure.title), "bold")]
    if grid.classes.size:
        rows = len(grid.classes) if everything else min(len(grid.classes), _ROWS)
        lines += _lines(grid, rows, None if everything else console.width)
    lines += filter(None, [_legend(figure, grid, bool(console.color_system) and not console.no_color)])
    lines += [Text(printable(line)) for line in figure.caption]
    with console.capture() as capture:  # Rich itself would answer a closed pipe with the status 1.
        console.print(Text("\n").join(lines))
    click.echo(capture.get(), nl=False, color=True)
