"""See which GPU thread and register holds which element of a tile."""

import os as _os
from collections.abc import Sequence as _Sequence

from tilescope.layouts.core.errors import LayoutError, MissingSymbols
from tilescope.layouts.core.layout import Layout
from tilescope.layouts.notations.reading import parse, scan

__all__ = ["Layout", "LayoutError", "MissingSymbols", "export", "parse", "scan"]


def export(
    thing: Layout,
    path: str | _os.PathLike[str],
    *,
    view: str = "tile",
    colour: str = "warp",
    axes: _Sequence[int] | None = None,
    warp: int | None = None,
    thread: int | None = None,
    value: int | None = None,
    at: _Sequence[int] | None = None,
) -> None:
    """Write a layout to a .svg, .csv or .json file.

    The options shape an SVG: `view` is "tile", "registers" or "wiring"; `colour` is "warp", "lane",
    "thread" or "register"; `axes` are the dimensions that run down and across; `warp`, `thread` and
    `value` fade the others; `at` marks an element.
    """
    from tilescope.app.figures.export import save
    from tilescope.app.figures.ownership import Look

    save(thing, path, view, Look(colour, axes, warp, thread, value, at))
