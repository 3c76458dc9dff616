"""A module for each kind of file, and the one list of them. A writer is imported only when it runs."""

from __future__ import annotations

from typing import NamedTuple

_PICTURE = ("title", "caption", "legend", "labels", "theme", "panels", "crop")


class Format(NamedTuple):
    writer: str  # MODULE:FUNCTION, from a figure, settled options and the record to bytes, text or texts.
    title: str  # The export dialog shows this, the purpose, and a field for each option.
    purpose: str
    options: tuple[str, ...]  # Those that change the file. With "embed", the file can be reopened.
    aliases: tuple[str, ...] = ()  # Other endings of a file's name.


FORMATS = {
    "svg": Format(
        "svg:write",
        "SVG",
        "Editable text and named groups. Drop it on this page to reopen the view.",
        (*_PICTURE, "width", "embed"),
    ),
    "pdf": Format("typeset:pdf", "PDF", "Vector, with its fonts embedded: for papers.", (*_PICTURE, "width")),
    "png": Format("typeset:png", "PNG", "For slides and chat.", (*_PICTURE, "width", "scale")),
    "tex": Format(
        "tikz:write",
        "TikZ",
        "Compiles by itself, and can be \\input where TikZ is loaded.",
        (*_PICTURE, "width"),
        ("tikz",),
    ),
    "html": Format(
        "html:write",
        "HTML",
        "One file with hover and zoom that works offline.",
        (*_PICTURE, "embed"),
        ("htm",),
    ),
    "csv": Format("tables:write_csv", "CSV", "The table behind the picture.", ("crop",)),
    "md": Format(
        "markdown:write",
        "Markdown",
        "The labels as a table: for code reviews.",
        ("title", "caption", "panels", "crop"),
        ("markdown",),
    ),
    "json": Format("tables:write_json", "JSON", "The table, versioned, for other programs.", ("embed",)),
}
ENDINGS = ", ".join(f".{name}" for name in FORMATS)
