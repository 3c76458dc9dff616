"""PDF and PNG. typst draws our SVG with fonts that are installed with tilescope, so every machine agrees."""

from __future__ import annotations

import importlib.util
import json
import re
from functools import cache
from math import sqrt
from pathlib import Path
from typing import Any

from ....layouts.core.errors import LayoutError, LimitError
from ..assets import STATIC
from ..drawing.scene import Scene, one_line
from . import svg

_USUAL_SCALE = 2
_USUAL_PIXELS, _MOST_PIXELS = 16_000_000, 64_000_000
_MOST_WORDS = 140_000  # typst cannot be interrupted, and takes some seconds for these.
# Scripts that Roboto and DejaVu Sans Mono lack. Only these make us look among the machine's own fonts.
_OTHER_SCRIPTS = re.compile("[\u0590-\u1cff\u2c00-\U0010ffff]")


@cache
def _fonts(system: bool) -> Any:
    import typst

    roboto = importlib.util.find_spec("font_roboto")  # Importing it would bring in a font manager.
    if roboto is None or roboto.origin is None:
        raise ImportError(name="font-roboto")
    return typst.Fonts(include_system_fonts=system, font_paths=[str(Path(roboto.origin).parent / "files")])


def _compile(scene: Scene, **settings: Any) -> bytes:
    picture = svg.write(scene._replace(title=""))
    if picture.count("<text") > _MOST_WORDS:
        raise LimitError(f"PDF and PNG take at most {_MOST_WORDS:,} labels; crop the picture, or write SVG")
    inputs = {
        "picture": picture,
        "title": one_line(scene.title),
        "size": json.dumps([scene.width, scene.height]),
    }
    try:
        import typst

        fonts = _fonts(bool(_OTHER_SCRIPTS.search(picture)))
    except ImportError as error:
        raise LayoutError(f"PDF and PNG need the package {error.name}; install it, or write SVG") from None
    source = (STATIC / "sheet.typ").read_bytes()
    try:
        made = typst.compile(source, font_paths=fonts, sys_inputs=inputs, **settings)
    except typst.TypstError as error:
        raise LayoutError(f"cannot typeset this picture ({error}); write SVG instead") from None
    assert isinstance(made, bytes)
    return made


def pdf(scene: Scene) -> bytes:
    return _compile(scene, format="pdf")


def png(scene: Scene, scale: float | None) -> bytes:
    """With no `scale`, twice the SVG's size, or less if that would be a huge file."""
    largest = sqrt(_MOST_PIXELS / (scene.width * scene.height))
    if scale is not None and scale > largest:
        raise LimitError(
            f"at scale {scale:g} this PNG would pass the limit of {_MOST_PIXELS // 10**6} megapixels; "
            f"use at most {largest * 100 // 1 / 100:g}, or crop it"
        )
    usual = min(_USUAL_SCALE, max(1, sqrt(_USUAL_PIXELS / (scene.width * scene.height))), largest)
    return _compile(scene, format="png", ppi=96.0 * (scale or usual))
