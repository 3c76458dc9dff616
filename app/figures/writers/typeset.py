"""PDF and PNG. typst draws the drawing with fonts that come with tilescope, so every machine agrees."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from math import sqrt
from typing import Any, Literal

import numpy as np

from ....layouts.core.errors import LayoutError, LimitError
from ....layouts.core.installing import TYPESETTING, pip_command
from ..assets import STATIC, font_folder
from ..drawing.items import Drawing, Group, Item, Words, one_line
from ..drawing.sheet import compose
from ..figure import Figure
from ..options import Options
from . import svg

_USUAL_SCALE = 2
_USUAL_PIXELS, _MOST_PIXELS = 16_000_000, 64_000_000
_MOST_WORDS = 140_000  # typst cannot be interrupted, and takes some seconds for these.
# Scripts that Roboto and DejaVu Sans Mono lack. Only these make us look among the machine's own fonts.
_OTHER_SCRIPTS = re.compile("[\u0590-\u1cff\u2c00-\U0010ffff]")


@cache
def _fonts(system: bool) -> Any:
    import typst

    return typst.Fonts(include_system_fonts=system, font_paths=[str(font_folder())])


def _flat(items: Sequence[Item], x: float = 0, y: float = 0) -> Iterator[Item]:
    """Each item by itself, at its place on the sheet."""
    for item in items:
        if isinstance(item, Group) and not item.unit:
            yield from _flat(item.items, x + item.x, y + item.y)
        elif not isinstance(item, Words):
            yield Group("", [item], x, y)
        elif any(item.texts):
            yield item._replace(places=np.add(item.places, (x, y)))


def _typeset(words: Words) -> tuple[dict[str, Any], list[tuple[float, float, str]]]:
    style = words._asdict()
    del style["places"], style["texts"]
    places = np.round(words.baselines(), 2).tolist()
    return style, [(x, y, one_line(text)) for (x, y), text in zip(places, words.texts, strict=True) if text]


def _layers(drawing: Drawing, as_text: bool) -> list[Any]:
    """Those of static/sheet.typ. Words left in an SVG reach a PDF as loose letters, which readers split."""
    items, paper, layers = list(_flat(drawing.items)), drawing.paper, list[Any]()
    if sum(sum(map(bool, item.texts)) for item in items if isinstance(item, Words)) > _MOST_WORDS:
        raise LimitError(f"PDF and PNG take at most {_MOST_WORDS:,} labels; crop the picture, or write SVG")
    for text, group in groupby([Group("", ()), *items], lambda item: as_text and isinstance(item, Words)):
        if text:
            layers.append([_typeset(item) for item in group if isinstance(item, Words)])
        else:
            layers.append(svg.markup(Drawing(drawing.width, drawing.height, paper, "", list(group))))
            paper = ""
    return layers


def _compile(drawing: Drawing, format: Literal["pdf", "png"], **settings: Any) -> bytes:
    layers = json.dumps(_layers(drawing, format == "pdf"), ensure_ascii=False)
    inputs = {
        "layers": layers,
        "title": one_line(drawing.title),
        "size": json.dumps([drawing.width, drawing.height]),
    }
    try:
        import typst

        fonts = _fonts(bool(_OTHER_SCRIPTS.search(layers)))
    except ImportError as error:
        command = pip_command("install", *TYPESETTING)
        raise LayoutError(f"PDF and PNG need the package {error.name}; write SVG, or run {command}") from None
    source = (STATIC / "sheet.typ").read_bytes()
    try:
        made = typst.compile(source, font_paths=fonts, sys_inputs=inputs, format=format, **settings)
    except typst.TypstError as error:
        raise LayoutError(f"cannot typeset this picture ({error}); write SVG instead") from None
    assert isinstance(made, bytes)
    return made


def pdf(figure: Figure, options: Options, record: str) -> bytes:
    return _compile(compose(figure, options), "pdf")


def png(figure: Figure, options: Options, record: str) -> bytes:
    """With no `scale`, twice the SVG's size, or less if that would be a huge file."""
    drawing, scale = compose(figure, options), options.scale
    largest = sqrt(_MOST_PIXELS / (drawing.width * drawing.height))
    if scale is not None and scale > largest:
        raise LimitError(
            f"at scale {scale:g} this PNG would pass the limit of {_MOST_PIXELS // 10**6} megapixels; "
            f"use at most {largest * 100 // 1 / 100:g}, or crop it"
        )
    usual = min(_USUAL_SCALE, max(1, sqrt(_USUAL_PIXELS / (drawing.width * drawing.height))), largest)
    return _compile(drawing, "png", ppi=96.0 * (scale or usual))
