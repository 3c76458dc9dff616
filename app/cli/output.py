"""What every command prints the same way."""

from __future__ import annotations

import json
import re
import shlex
from typing import Any

import click

from ...layouts.core.errors import MissingSymbols
from ...layouts.core.layout import Layout

CHECK_FAILED, BAD_INPUT, NO_GPU = 1, 2, 3
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Text that cannot steer the terminal."""
    return _CONTROLS.sub("?", text)


def suggest_defines(missing: MissingSymbols) -> str:
    lines = [
        f"\n  -D {shlex.quote(need.name)}=<{'|'.join(need.options) or need.kind}>"
        + (f"   # {need.why}" if need.why else "")
        for need in missing.needs
    ]
    return "".join(lines)


def print_json(document: dict[str, Any]) -> None:
    from ..figures.tables import VERSION

    click.echo(json.dumps({"version": VERSION, **document}, indent=2))


def print_remarks(layout: Layout) -> None:
    """On standard error, so that they never mix with a result."""
    for kind, remarks in (("warning", layout.warnings), ("note", layout.notes)):
        for remark in remarks:
            click.echo(printable(f"{kind}: {remark}"), err=True)
