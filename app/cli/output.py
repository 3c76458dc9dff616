"""What every command prints the same way."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import click

from ...layouts.core.errors import LayoutError, MissingOption, MissingSymbols

CHECK_FAILED, BAD_INPUT, NO_GPU = 1, 2, 3
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Text that cannot steer the terminal."""
    return _CONTROLS.sub("?", text)


def aligned(rows: Iterable[Sequence[object]], indent: str = "") -> list[str]:
    """A table's lines, with each column as wide as its widest cell."""
    texts = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    return [indent + "  ".join(map(str.ljust, row, widths)).rstrip() for row in texts]


def _some(options: Sequence[str]) -> str:
    return "|".join(options if len(options) <= 6 else [*options[:3], "..."])


def suggestion(error: LayoutError) -> str:
    """The flags that would supply what is missing."""
    if isinstance(error, MissingOption):
        return f"\n  --{error.option} <{_some(error.choices) or error.option}>"
    if not isinstance(error, MissingSymbols):
        return ""
    lines = [
        f"\n  -D {shlex.quote(need.name)}=<{_some(need.options) or need.kind}>"
        + (f"   # {need.why}" if need.why else "")
        for need in error.needs
    ]
    return "".join(lines)


def print_json(document: dict[str, Any]) -> None:
    from ..figures.tables import VERSION

    click.echo(json.dumps({"version": VERSION, **document}, indent=2))


class Remarked(Protocol):
    @property
    def warnings(self) -> tuple[str, ...]: ...

    @property
    def notes(self) -> tuple[str, ...]: ...


def print_remarks(thing: Remarked) -> None:
    """On standard error, so that they never mix with a result."""
    for kind, remarks in (("warning", thing.warnings), ("note", thing.notes)):
        for remark in remarks:
            click.echo(printable(f"{kind}: {remark}"), err=True)
