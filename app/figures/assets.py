"""The files in static/."""

from __future__ import annotations

import base64
import hashlib
import importlib.util
import re
from functools import cache
from pathlib import Path

STATIC = Path(__file__).parents[2] / "static"
_IMPORT = re.compile(r'^import \{[^}]*\} from "(\.[\w./-]+)";\n', re.MULTILINE)


def font_folder() -> Path:
    """Where Roboto's files are. Importing their package would bring in a font manager."""
    roboto = importlib.util.find_spec("font_roboto")
    if roboto is None or roboto.origin is None:
        raise ImportError(name="font-roboto")
    return Path(roboto.origin).parent / "files"


@cache
def stylesheet(*names: str) -> str:
    return "\n".join((STATIC / "css" / f"{name}.css").read_text("utf-8") for name in ("base", *names))


def page_style(*names: str) -> str:
    """For a page of its own, where there is no shadow root."""
    return stylesheet(*names).replace(":host", ":root")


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


def script_source(code: str) -> str:
    """How a page's Content-Security-Policy lets just this script run."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()}'"
