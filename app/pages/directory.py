"""The pages, in the order of the header."""

from __future__ import annotations

import importlib
from functools import cache
from pathlib import Path

from .page import Page

_NAMES = ("explore", "instructions", "shared_memory", "tensor_memory", "compare", "confirm", "learn")


@cache
def pages() -> dict[str, type[Page]]:
    names = (name for name in _NAMES if (Path(__file__).parent / name / "page.py").exists())
    return {name: importlib.import_module(f"{__package__}.{name}.page").PAGE for name in names}
