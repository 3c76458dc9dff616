"""The record at the start of an SVG, HTML or JSON export: what it shows, so that it can be reopened.

It is the JSON member "tilescope_export": {"version", "state", "view", "options"}.
docs/reference/formats.md describes it.
"""

from __future__ import annotations

import html
import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ...layouts.core import limits
from ...layouts.core.errors import LayoutError
from ...layouts.syntax.source import decode

VERSION = 1
_NAME = "tilescope_export"
# An editor that saves an SVG may write the quotes as entities.
_START = re.compile(rf'[{{,]\s*("|&quot;){_NAME}(?:"|&quot;)\s*:\s*')
_EXPORT = re.compile(r"\s*(<(\?xml|!--|!doctype|svg|html)|\{)", re.IGNORECASE)


class Record(NamedTuple):
    state: Mapping[str, Any] | None = None  # As in a link; None if the picture has no page.
    view: str = ""
    options: Mapping[str, Any] = {}

    def member(self) -> str:
        """Text that means the same in JSON, in XML and in an HTML script."""
        return f'"{_NAME}":{inert_json({"version": VERSION, **self._asdict()})}'


def inert_json(value: object) -> str:
    """JSON with no character that markup would act on."""
    text = json.dumps(value, separators=(",", ":"), default=np.generic.item)
    return re.sub("[<>&\x7f]", lambda found: f"\\u{ord(found[0]):04x}", text)


def read_record(data: bytes) -> Record | None:
    """None if this is not an export."""
    try:
        text = decode(data[: limits.TEXT_BYTES])
    except LayoutError:
        return None
    start = _EXPORT.match(text) and _NAME in text and _START.search(text)
    if not start:
        if re.match(r"\s*(<\?xml[^>]*>\s*)?<svg\b", text):
            raise LayoutError("this SVG holds no tilescope source; an editor may have removed its metadata")
        return None
    rest = text[start.end() :]
    try:
        stored = json.JSONDecoder().raw_decode(rest if start[1] == '"' else html.unescape(rest))[0]
    except (ValueError, RecursionError):
        stored = None
    match stored:
        case {"version": int(version)} if version > VERSION:
            raise LayoutError("this file comes from a newer tilescope; upgrade to open it")
        case {"version": 1, "state": dict() | None as state, "view": str(view), "options": dict(options)}:
            if state is None:
                raise LayoutError("this file holds only its picture, so it cannot be reopened")
            return Record(state, view, options)
    raise LayoutError("the source in this file is cut short or damaged; export it again")
