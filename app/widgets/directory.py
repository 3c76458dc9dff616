"""The pages, in the order of the header."""

from __future__ import annotations

import importlib
from functools import cache

from .page import Page

_NAMES = ("explore", "instructions", "shared_memory", "tensor_memory", "compare", "confirm", "learn")


@cache
def pages() -> dict[str, type[Page]]:
    return {name: importlib.import_module(f"..pages.{name}.page", __package__).PAGE for name in _NAMES}
