"""Write a picture or its table to a file, in the format that the file's name asks for."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from ...layouts.core.errors import LayoutError
from ...layouts.core.layout import Layout
from ...layouts.core.wording import quoted
from ..states import ViewState
from .embedded import Record
from .figure import Figure, Mosaic, unquoted
from .files import write_whole
from .options import NAMES, Options
from .redaction import without_source
from .themes import greyed
from .views import find_view
from .writers import ENDINGS, FORMATS, Format

_USUAL = Options()


def format_of(path: str | os.PathLike[str]) -> str:
    if not isinstance(path, str | os.PathLike):
        raise LayoutError(f"{quoted(path)} is not a file's name")
    ending = Path(path).suffix.lower().lstrip(".")
    for name, format in FORMATS.items():
        if ending in (name, *format.aliases):
            return name
    raise LayoutError(f"cannot tell the format of {quoted(path)}; its name must end in one of {ENDINGS}")


def find_format(name: str) -> Format:
    if name not in FORMATS:
        raise LayoutError(f"there is no format {quoted(name)}; use {', '.join(FORMATS)}")
    return FORMATS[name]


def render(
    figure: Figure, format: str, options: Options = _USUAL, state: ViewState | None = None, view: str = ""
) -> bytes:
    return b"".join(pieces(figure, format, options, state, view))


def pieces(
    figure: Figure, format: str, options: Options, state: ViewState | None, view: str
) -> Iterable[bytes]:
    """A file's bytes; a long table's come as they are read. The same arguments always give the same bytes.

    `state` and `view` reopen the figure. The state's source is written only if the options say to embed it.
    """
    kind, options = find_format(format), options.settled(figure)
    figure = options.applied(figure)
    if options.theme == "print":
        figure = greyed(figure)
    state = state if "embed" in kind.options else None
    if not options.embed:
        state = state and without_source(state, figure)
        if isinstance(layout := figure.table, Layout):  # Its notes and warnings may quote the source.
            warnings = tuple(map(unquoted, layout.warnings))
            figure = replace(figure, table=replace(layout, notes=(), warnings=warnings))
    record = Record(state.stored() if state else None, view, options.stored()).member()
    content = resolve_name(f"{__package__}.writers.{kind.writer}")(figure, options, record)
    if isinstance(content, bytes):
        return [content]
    return (text.encode(errors="replace") for text in ([content] if isinstance(content, str) else content))


def prepare(
    thing: object, given: Mapping[str, Any], formats: Collection[str] = ()
) -> tuple[Figure, Options, ViewState | None, str]:
    """The arguments of `render`, from those of `tilescope.export`, for files in these formats."""
    options = Options.read(given)
    own = {name: value for name, value in given.items() if name not in (*NAMES, "view") and value is not None}
    if "color" in own:
        own["colour"] = own.pop("color")
    view = find_view(thing, given.get("view"))
    for option in own:
        if option not in view.options:
            known = ", ".join([*view.options, "view", *NAMES])
            raise LayoutError(f"the {view.name} view has no option {quoted(option)}; it takes {known}")
    if view.table and set(formats) == {"csv"} and options == _USUAL:
        return Figure("", Mosaic(()), table=view.table(thing)), options, None, view.name
    return view.build(thing, **own), options, view.state(thing, **own) if view.state else None, view.name


def save(thing: object, path: str | os.PathLike[str], **options: Any) -> None:
    """Write a layout, a memory or a result to a .svg, .pdf, .png, .tex, .html, .csv, .md or .json file.

    `view` chooses among the thing's pictures. Every one takes `title`, `caption`, `legend`, `labels`,
    `panels`, `crop`, `select`, `theme`, `width`, `scale` and `embed`; a layout's also take `colour`,
    `axes`, `warp`, `thread`, `value` and `at`. Only with `embed=True` does the file hold your source.
    docs/reference/export.md describes them.
    """
    format = format_of(path)
    figure, settings, state, view = prepare(thing, options, [format])
    write_whole(path, pieces(figure, format, settings, state, view))


def display(thing: object) -> dict[str, Any]:
    """An image, not markup: the notebook then needs no trust, and no two pictures' ids can clash."""
    bundle = {"text/plain": repr(thing)}
    try:
        if notebook := find_view(thing, None).notebook:
            return notebook(thing, partial(render, format="svg"))
        figure, options, *_ = prepare(thing, {})
        return bundle | {"image/svg+xml": render(figure, "svg", options).decode()}
    except LayoutError:
        return bundle
