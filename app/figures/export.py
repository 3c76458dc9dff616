"""Write a layout to a file, in the format that its name asks for."""

from __future__ import annotations

import os
import secrets
from collections.abc import Callable
from pathlib import Path

from ...layouts.core.errors import LayoutError, quoted
from ...layouts.core.layout import Layout
from . import ownership, svg, tables
from .figure import Figure
from .ownership import Look
from .wiring import wiring

VIEWS: dict[str, Callable[[Layout, Look], Figure]] = {
    "tile": ownership.tile,
    "registers": ownership.registers,
    "wiring": lambda layout, look: wiring(layout),
}
FORMATS = ("svg", "csv", "json")


def render(layout: Layout, format: str, view: str, look: Look) -> bytes:
    if format not in FORMATS:
        raise LayoutError(
            f"cannot write {quoted(format)}; the file's name must end in .{', .'.join(FORMATS)}"
        )
    if view not in VIEWS:
        raise LayoutError(f"there is no view {quoted(view)}; use {', '.join(VIEWS)}")
    if format == "svg":
        return svg.write(VIEWS[view](layout, look)).encode()
    return (tables.to_csv(layout) if format == "csv" else tables.to_json(layout)).encode()


def save(layout: Layout, path: str | os.PathLike[str], view: str, look: Look) -> None:
    """An existing file is replaced only by a whole new one."""
    if not isinstance(layout, Layout):
        raise LayoutError(f"cannot export a {type(layout).__name__}; give a layout from tilescope.parse")
    data = render(layout, Path(path).suffix.lower().lstrip("."), view, look)
    target = Path(path).resolve()
    draft = target.with_name(f".{secrets.token_hex(4)}.part")
    try:
        draft.write_bytes(data)
        draft.replace(target)
    except OSError as error:
        if draft.exists():
            draft.unlink()
        raise LayoutError(f"cannot write {path}: {error.strerror}") from None
