"""The frame's own files. A page names each with a digest of its content, so a browser fetches it once."""

from __future__ import annotations

import gzip
import hashlib
from collections.abc import Callable
from functools import cache, partial

from tornado.web import HTTPError, RequestHandler

from ..figures.assets import STATIC, font_folder, page_style, script


def _font(name: str) -> bytes:
    return (font_folder() / name).read_bytes()


_FONTS = [f"Roboto-{weight}.ttf" for weight in ("Regular", "Medium", "Bold")]
_FILES: dict[str, tuple[str, Callable[[], bytes]]] = {
    "shell.js": ("text/javascript; charset=utf-8", lambda: script("shell/main").encode()),
    "shell.css": ("text/css; charset=utf-8", lambda: page_style("shell").encode()),
    "logo.svg": ("image/svg+xml", (STATIC / "logo.svg").read_bytes),
    **{name: ("font/ttf", partial(_font, name)) for name in _FONTS},
}


@cache
def _compressed(name: str) -> bytes:
    return gzip.compress(_FILES[name][1](), 6, mtime=0)


@cache
def addresses() -> dict[str, str]:
    """By name, relative to the page. The stylesheet names the fonts."""
    digests = {name: hashlib.sha256(_compressed(name)).hexdigest() for name in _FILES if name not in _FONTS}
    return {name: f"frame/{name}?v={digest[:12]}" for name, digest in digests.items()}


class Asset(RequestHandler):
    def get(self, name: str) -> None:
        if name not in _FILES:
            raise HTTPError(404)
        self.set_header("Content-Type", _FILES[name][0])
        self.set_header("Cache-Control", "max-age=31536000, immutable")
        if "gzip" in self.request.headers.get("Accept-Encoding", ""):
            self.set_header("Content-Encoding", "gzip")
            self.write(_compressed(name))
        else:
            self.write(_FILES[name][1]())
