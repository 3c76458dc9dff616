"""A module for each kind of file, and the one list of them. A writer is imported only when it runs."""

from __future__ import annotations

from typing import NamedTuple


class Format(NamedTuple):
    writer: (
        str  # MODULE:FUNCTION. It takes a figure, settled options and the record, and gives text or bytes.
    )
    reopens: bool = False  # The file holds the record, so the app can open it again.
    is_table: bool = False  # The export dialog previews its text, and not a picture.
    aliases: tuple[str, ...] = ()  # Other endings of a file's name.


FORMATS = {
    "svg": Format("svg:write", reopens=True),
    "png": Format("typeset:png"),
    "pdf": Format("typeset:pdf"),
    "tex": Format("tikz:write", aliases=("tikz",)),
    "html": Format("html:write", reopens=True, aliases=("htm",)),
    "csv": Format("tables:write_csv", is_table=True),
    "md": Format("markdown:write", is_table=True, aliases=("markdown",)),
    "json": Format("tables:write_json", reopens=True, is_table=True),
}
ENDINGS = ", ".join(f".{name}" for name in FORMATS)
