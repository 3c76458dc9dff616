"""The jobs behind the page's export dialog. They run in a pool, so they take and give plain data."""

from __future__ import annotations

import re
import zlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from ..states import ViewState
from .export import find_format, render
from .figure import Figure, Pick, shortened
from .marks import Chart
from .options import Options

_PREVIEWED = 60  # Lines of a table.


class ExportRequest(NamedTuple):
    build: Callable[[], Figure]
    view: str
    format: str
    options: Options
    state: Callable[[], ViewState]  # The page's state, which the file reopens.
    zoomed: Options  # Its crop is what each grid on the page is zoomed to.
    picks: tuple[Pick, ...]  # The page's pins.


def _as_on_screen(whole: Figure, request: ExportRequest) -> Options:
    """The options, with the page's zoom and pin. Those that belong to another figure are left out."""
    panels = tuple(name for name in request.options.panels if name in whole.panels)
    figure = whole.only(panels) if panels else whole
    shapes = {grid.name: grid.classes.shape for grid in figure.grids}
    crops = tuple(
        crop
        for crop in request.zoomed.crop
        if crop.panel in shapes and crop.top < shapes[crop.panel][0] and crop.left < shapes[crop.panel][1]
    )
    options = replace(request.options, panels=panels, crop=request.options.crop or crops)
    if not any(panel.selected for panel in figure.panels.values() if not isinstance(panel, Chart)):
        pins = (pick for pick in request.picks if figure.picked(pick) is not figure)
        options = replace(options, select=next(pins, None))
    return options


def preview(request: ExportRequest) -> dict[str, Any]:
    figure = request.build()
    options = _as_on_screen(figure, request)
    own: dict[str, Any] = {"title": figure.title, "caption": "\n".join(figure.caption)}
    own["panels"] = [[name, panel.title or name] for name, panel in figure.panels.items()]
    if "theme" not in find_format(request.format).options:  # It is a table, and not a picture.
        text = render(figure, request.format, options, request.state(), request.view).decode()
        lines = text.split("\n", _PREVIEWED)
        cut = [shortened(line, 400) for line in lines[:_PREVIEWED]]
        return own | {"text": "\n".join([*cut, "…"] if any(lines[_PREVIEWED:]) else cut)}
    return own | {"picture": zlib.compress(render(figure, "svg", options), 1)}


def download(request: ExportRequest) -> dict[str, Any]:
    figure = request.build()
    options = _as_on_screen(figure, request)
    data = render(figure, request.format, options, request.state(), request.view)
    stem = "-".join(re.findall(r"[a-z0-9_]+", (options.title or figure.title or request.view).lower()))
    return {"name": f"{stem[:70].strip('-') or 'figure'}.{request.format}", "data": zlib.compress(data, 1)}
