"""tilescope export"""

from __future__ import annotations

from dataclasses import asdict

import click

from ...layouts.core.layout import Layout
from ..figures.ownership import PLAIN, Look
from . import options
from ._saving import Output, with_output
from .output import print_remarks


@click.command("export")
@options.with_layout
@click.option(
    "--view",
    metavar="NAME",
    help="What to draw: tile, registers, both or wiring; for an instruction, also product.  [default: tile]",
)
@options.with_look
@with_output
def command(layout: Layout, view: str | None, look: Look, output: Output) -> None:
    """Write a layout's picture or table to a file.

    LAYOUT is text, a file, or - for standard input. The commands banks, compare and tmem take -o too,
    and `tilescope figures` builds many files from a manifest.
    """
    if not output:
        raise click.UsageError("Missing option '-o' / '--output'.")
    chosen = {name: value for name, value in asdict(look).items() if value != getattr(PLAIN, name)}
    output.save(layout, view, **chosen)
    print_remarks(layout)
