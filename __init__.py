"""See which GPU thread and register holds which element of a tile."""

import importlib as _importlib
import os as _os
from collections.abc import Sequence as _Sequence

from tilescope.layouts.core import hooks as _hooks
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


def _translate(thing: object, notation: str) -> str:
    try:
        module = _importlib.import_module("tilescope.layouts.notations.translate")
    except ModuleNotFoundError:
        if isinstance(thing, Layout) and thing.origin and thing.origin.notation == str(notation).lower():
            return str(thing.origin)
        raise LayoutError(f"this layout cannot be written in the notation '{notation}'") from None
    return str(module.translate(thing, notation))


def _display(thing: object) -> dict[str, object]:
    return dict(_importlib.import_module("tilescope.app.figures.display").display(thing))


_hooks.translate, _hooks.display = _translate, _display
