"""tilescope export"""

from __future__ import annotations

from typing import Any

import click

from ....layouts.core.layout import Layout
from .. import options
from ..command import Command
from ..output import print_remarks
from ..saving import Output, with_output

_VIEWS = "tile (the default), registers, both, structure, wiring, an instruction's product or a GEMM's gemm."


@click.command("export", cls=Command)
@options.with_layout
@click.option("--view", metavar="NAME", help=f"What to draw: {_VIEWS}")
@options.look
@with_output(required=True)
def command(layout: Layout, output: Output, **look: Any) -> None:
    """Write a layout's picture or table to a file.

    LAYOUT is text, a file, or - for standard input. The commands gemm, banks, tmem, compare, algebra and
    confirm take -o too, and `tilescope figures` builds many files from a manifest.
    """
    output.save(layout, **look)
    print_remarks(layout)
