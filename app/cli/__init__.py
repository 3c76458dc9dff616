"""The command line. Each command's module is imported only when it is run."""

from __future__ import annotations

import importlib
import sys
from typing import Any

import click

from ...layouts.core.errors import LayoutError
from .output import BAD_INPUT, printable, suggestion

_COMMANDS = (
    *("serve", "show", "who", "scan", "list", "gemm", "banks", "tmem", "compare", "convert", "algebra"),
    *("confirm", "export", "figures", "lesson", "workshop"),
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*_COMMANDS]  # Once it has been imported, the submodule `list` hides the built-in here.

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        if hasattr(sys.stdout, "reconfigure"):
            sys.stdout.reconfigure(errors="replace")  # Not every terminal has '×'.
        try:
            return super().invoke(ctx)
        except LayoutError as error:
            click.echo(printable(f"error: {error}{suggestion(error)}"), err=True)
            ctx.exit(BAD_INPUT)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="tilescope")
def main() -> None:
    """See which GPU thread and register holds which element of a tile."""
