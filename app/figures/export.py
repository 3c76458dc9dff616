"""Write a picture or its table to a file, in the format that the file's name asks for."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...layouts.core.errors import LayoutError
from ...layouts.core.layout import Layout
from ...layouts.core.wording import quoted
from . import tables
from .drawing.sheet import compose
from .embedded import Record
from .evaluated import without_source
from .figure import Figure, unquoted
from .files import write_whole
from .options import NAMES, Options
from .themes import THEMES, greyed
from .views import draw, find_view
from .writers import html, markdown, svg, tikz, typeset

FORMATS = ("svg", "png", "pdf", "tex", "html", "csv", "md", "json")
_REOPENING = ("svg", "html", "json")
_SPELLINGS = {"tikz": "tex", "htm": "html", "markdown": "md"}
_USUAL = Options()


def format_of(path: str | os.PathLike[str]) -> str:
    if not isinstance(path, str | os.PathLike):
        raise LayoutError(f"{quoted(path)} is not a file's name")
    ending = Path(path).suffix.lower().lstrip(".")
    if (found := _SPELLINGS.get(ending, ending)) not in FORMATS:
        endings = ", ".join(f".{name}" for name in FORMATS)
        raise LayoutError(f"cannot tell the format of {quoted(path)}; its name must end in one of {endings}")
    return found


def render(figure: Figure, format: str, options: Options = _USUAL, record: Record | None = None) -> bytes:
    """The same arguments always give the same bytes.

    `record` says where the figure came from. Its source is written only if the options say to embed it.
    """
    if format not in FORMATS:
        raise LayoutError(f"there is no format {quoted(format)}; use {', '.join(FORMATS)}")
    options = options.settled(figure)
    figure, windows = options.applied(figure), options.windows()
    figure = greyed(figure) if options.theme == "print" else figure
    record = record if record and format in _REOPENING else Record()
    if not options.embed:
        record = record._replace(state=record.state and without_source(record.state, figure))
        if isinstance(layout := figure.table, Layout):  # Its notes and warnings may quote the source.
            warnings = tuple(map(unquoted, layout.warnings))
            figure = replace(figure, table=replace(layout, notes=(), warnings=warnings))
    member = record._replace(options={**record.options, **options.stored()}).member()
    if format == "csv":
        text = tables.figure_csv(figure, windows)
    elif format == "json":
        text = tables.figure_json(figure, windows, member)
    elif format == "md":
        text = markdown.write(figure, windows)
    elif format == "html":
        text = html.write(figure, windows, options, member)
    else:
        theme = THEMES[options.theme]
        drawing = compose(
            figure, theme, windows=windows, labels=options.labels, legend=options.legend, width=options.width
        )
        if format in ("pdf", "png"):
            return typeset.pdf(drawing) if format == "pdf" else typeset.png(drawing, options.scale)
        text = svg.write(drawing, member) if format == "svg" else tikz.write(drawing)
    return text.encode(errors="replace")


def prepare(thing: object, given: Mapping[str, Any]) -> tuple[Figure, Options, Record]:
    """The arguments of `render`, from those of `tilescope.export`."""
    options = Options.read(given)
    own = {name: value for name, value in given.items() if name not in (*NAMES, "view") and value is not None}
    if "color" in own:
        own["colour"] = own.pop("color")
    view = find_view(thing, given.get("view"))
    figure, state = draw(view, thing, own)
    return figure, options, Record(state, view.name)


def save(thing: object, path: str | os.PathLike[str], **options: Any) -> None:
    """Write a layout, a memory or a result to a .svg, .png, .pdf, .tex, .html, .csv, .md or .json file.

    `view` chooses among the thing's pictures. Every one takes `title`, `caption`, `legend`, `labels`,
    `panels`, `crop`, `select`, `theme`, `width`, `scale` and `embed`; a layout's also take `colour`,
    `axes`, `warp`, `thread`, `value` and `at`. Only with `embed=True` does the file hold your source.
    docs/export.md describes them.
    """
    format = format_of(path)
    figure, settings, record = prepare(thing, options)
    write_whole(path, render(figure, format, settings, record))
