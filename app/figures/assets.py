"""The files in static/."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path

STATIC = Path(__file__).parents[2] / "static"
_IMPORT = re.compile(r'^import \{[^}]*\} from "(\.[\w./-]+)";\n', re.MULTILINE)


@cache
def stylesheet(*names: str) -> str:
    return "\n".join((STATIC / "css" / f"{name}.css").read_text("utf-8") for name in ("base", *names))


@cache
def script(name: str) -> str:
    """A module with its imports written in, since Panel and an offline page each take one string."""
    parts: dict[Path, str] = {}

    def add(file: Path) -> None:
        text = file.read_text("utf-8")
        for needed in _IMPORT.findall(text):
            add((file.parent / needed).resolve())
        parts.setdefault(file, _IMPORT.sub("", text))

    add((STATIC / "js" / f"{name}.js").resolve())
    return "\n".join(parts.values())
