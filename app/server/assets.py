"""The files that a page loads. They are compressed once, and their folder is named by their digest."""

from __future__ import annotations

import gzip
import hashlib
import json
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

import bokeh
import panel as pn
from bokeh.util.paths import bokehjs_path
from panel.io.resources import DIST_DIR
from tornado.web import HTTPError, RequestHandler

from ..figures.assets import STATIC, font_folder, page_style, script

# The modules of static/js that draw a component.
COMPONENTS = (
    *("buffers", "controls", "editor", "export_dialog", "figure_view", "gallery", "kernel_flow"),
    *("kernel_form", "learn/component", "learn/sender", "names", "open_report", "views", "wire", "wiring"),
)
_TYPES = {".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8"}
_TYPES |= {".svg": "image/svg+xml", ".ttf": "font/ttf"}
_EXPORT = re.compile(r"^export ", re.MULTILINE)
# In the order in which they must run.
SCRIPTS = (
    *("ace.js", "es-module-shims.min.js", "bokeh.min.js", "bokeh-widgets.min.js", "bokeh-tables.min.js"),
    *("panel.min.js", "components.js"),
)


def _components() -> bytes:
    """Each module has a scope of its own, which is run when the first such component is drawn."""
    scopes = (
        f"{json.dumps(name)}() {{\n{_EXPORT.sub('', script(name))}\nreturn render;\n}}" for name in COMPONENTS
    )
    listed = ",\n".join(scopes)
    return (
        f'"use strict";\n{{\nconst made = {{}}, scopes = {{\n{listed}\n}};\n'
        'window[Symbol.for("tilescope.components")] = (name) => (made[name] ??= scopes[name]());\n}\n'
    ).encode()


@cache
def _files() -> dict[str, Callable[[], bytes]]:
    bundled, bokeh_scripts = Path(DIST_DIR) / "bundled", bokehjs_path() / "js"
    others = [
        STATIC / "logo.svg",
        *(font_folder() / f"Roboto-{weight}.ttf" for weight in ("Regular", "Medium", "Bold")),
        *bundled.glob("aceplot/*/src-min-noconflict/*.js"),  # With the modes that Ace loads.
        *bundled.glob("reactiveesm/*/dist/es-module-shims.min.js"),
        *bokeh_scripts.glob("*.min.js"),
        Path(DIST_DIR) / "panel.min.js",
    ]
    return {
        **{path.name: path.read_bytes for path in others},
        "shell.js": lambda: script("shell/main").encode(),
        "shell.css": lambda: page_style("shell").encode(),
        "components.js": _components,
    }


@cache
def _compressed(name: str) -> bytes:
    return gzip.compress(_files()[name](), 5, mtime=0)


@cache
def folder() -> str:
    """Relative to the page."""
    digest = hashlib.sha256(f"{bokeh.__version__} {pn.__version__}".encode())
    for path in sorted([STATIC / "logo.svg", *STATIC.glob("js/**/*.js"), *STATIC.glob("css/*.css")]):
        digest.update(path.read_bytes())
    return f"frame/{digest.hexdigest()[:12]}"


class Asset(RequestHandler):
    def compute_etag(self) -> None:
        """A browser never asks twice, so hashing each reply would be wasted."""

    def get(self, name: str) -> None:
        if name not in _files():
            raise HTTPError(404)
        self.set_header("Content-Type", _TYPES[Path(name).suffix])
        self.set_header("Cache-Control", "max-age=31536000, immutable")
        if "gzip" in self.request.headers.get("Accept-Encoding", ""):
            self.set_header("Content-Encoding", "gzip")
            self.write(_compressed(name))
        else:
            self.write(_files()[name]())
