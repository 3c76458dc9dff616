"""Checking by a compile command: the words after '--', or a file's entry in compile_commands.json."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from .....layouts.analysis.check.report import CheckedKernel
from .....layouts.core.errors import LayoutError
from ...command import Command
from ...output import CapturedFiles, printable, progress_bar

_WORDS = "compile command"
_DATABASE = "compile_commands.json"


class TakesCompileCommand(Command):
    """Click would join the words after '--' to the files."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if "--" in args:
            ctx.meta[_WORDS], args = args[args.index("--") + 1 :], args[: args.index("--")]
        return super().parse_args(ctx, args)

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- COMPILE COMMAND]"]


def compile_command(
    files: Sequence[str], database: str | None
) -> tuple[list[str] | str | Path, str | None] | None:
    """The command or the database, and the file in it that is meant; None for a check of plain files."""
    ctx = click.get_current_context()
    words: list[str] | None = ctx.meta.get(_WORDS)
    databases = [*filter(None, [database]), *(file for file in files if Path(file).name == _DATABASE)]
    sources = [file for file in files if file not in databases]
    if words is None and not databases:
        if not files:
            raise click.UsageError("give a FILE, or a compile command after --", ctx)
        return None
    if ctx.find_object(CapturedFiles) is not None:
        raise LayoutError("a manifest runs no compile command; give it the report of check --json")
    if len(databases) + (words is not None) > 1:
        raise LayoutError(f"give one compile command or one {_DATABASE}")
    if sources[1:]:
        raise LayoutError("a compile command finds its own headers; give only the one source to check")
    file = sources[0] if sources else None
    if words is None:
        return Path(databases[0]), file
    return (words[0] if len(words) == 1 else words), file  # One word is a whole command in quotes.


def compiled(command: list[str] | str | Path, file: str | None, given: dict[str, Any]) -> CheckedKernel:
    from .....layouts.analysis.check.of_command import check_command

    with progress_bar(None) as update:
        return check_command(
            command, file=file, progress=lambda step: update(description=printable(step)), **given
        )
