"""The pages. Each has a folder, and a state in `app/states`."""

from __future__ import annotations

import importlib
from functools import cache
from typing import TYPE_CHECKING

from ..states import STATES

if TYPE_CHECKING:
    from ..widgets.page import Page


@cache
def pages() -> dict[str, type[Page]]:
    """In the order of the header. They are imported late, since a worker needs their jobs but not Panel."""
    return {name: importlib.import_module(f".{name}.page", __package__).PAGE for name in STATES}
