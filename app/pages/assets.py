"""The files in static/."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path

STATIC = Path(__file__).parents[2] / "static"
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w.]+)";\n', re.MULTILINE)


@cache
def stylesheet(*names: str) -> str:
    return "\n".join((STATIC / "css" / f"{name}.css").read_text("utf-8") for name in ("base", *names))


@cache
def script(name: str) -> str:
    """A module with its imports written in, since Panel loads a component from one string."""
    parts: dict[str, str] = {}

    def add(file: str) -> None:
        text = (STATIC / "js" / file).read_text("utf-8")
        for needed in _IMPORT.findall(text):
            add(needed)
        parts.setdefault(file, _IMPORT.sub("", text))

    add(f"{name}.js")
    return "\n".join(parts.values())
