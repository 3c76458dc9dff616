"""The pages. Each has a folder such as shared_memory, whose page.py defines SharedMemory, and a state."""

from __future__ import annotations

from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from ..states import STATES

if TYPE_CHECKING:
    from ..widgets.page import Page


@cache
def pages() -> dict[str, type[Page]]:
    """In the order of the header. They are imported late, since a worker needs their jobs but not Panel."""
    return {
        name: resolve_name(f"{__package__}.{name}.page:{name.title().replace('_', '')}") for name in STATES
    }
