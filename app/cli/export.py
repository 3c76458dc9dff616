"""tilescope export"""

from __future__ import annotations

import click

from ...layouts.core.layout import Layout
from ..figures.export import VIEWS, save
from ..figures.ownership import Look
from . import options
from .output import print_remarks


@click.command("export")
@options.with_layout
@click.option("-o", "--output", metavar="FILE", required=True, help="A .svg, .csv or .json file.")
@click.option(
    "--view", type=click.Choice(list(VIEWS), case_sensitive=False), default="tile", help="What an SVG shows."
)
@options.with_look
def command(layout: Layout, output: str, view: str, look: Look) -> None:
    """Write a layout's picture or table to a file.

    LAYOUT is text, a file, or - for standard input.
    """
    save(layout, output, view, look)
    print_remarks(layout)
