"""A lesson's Markdown as HTML that runs nothing and loads nothing."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from ...layouts.core.errors import LayoutError, Location
from ...layouts.core.wording import quoted

_IMAGES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp", ".svg": "svg+xml"}
_IMAGE_BYTES = 2**20

MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")


def _embedded(address: str, folder: Path | None, place: Location) -> str:
    """An image from the lesson's own folder, as a data URL."""
    name = unquote(address).replace("\\", "/")  # As Windows writes a path.
    try:
        path = (folder / name).resolve() if folder else None
        if not (folder and path and path.is_relative_to(folder.resolve()) and path.is_file()):
            problem = "is not a file in the lesson's folder; put it there"
        elif path.suffix.lower() not in _IMAGES or path.stat().st_size > _IMAGE_BYTES:
            problem = f"must be a {', '.join(_IMAGES)} file of at most 1 MB"
        else:
            data = base64.b64encode(path.read_bytes()).decode()
            return f"data:image/{_IMAGES[path.suffix.lower()]};base64,{data}"
    except (OSError, ValueError):
        problem = "cannot be read"
    raise LayoutError(f"the image {quoted(name)} {problem}", place)


def render(tokens: Sequence[Token], folder: Path | None, place: Location) -> str:
    for token in tokens:
        for child in token.children or ():
            if child.type == "link_open":
                child.attrs |= {"target": "_blank", "rel": "noopener noreferrer"}
            elif child.type == "image":
                child.attrs["src"] = _embedded(str(child.attrs["src"]), folder, place)
    return str(MARKDOWN.renderer.render(tokens, MARKDOWN.options, {}))
