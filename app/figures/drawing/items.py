"""What SVG and TikZ both draw. Lengths are in pixels of 1/96 inch, and y grows downwards."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..marks import Link

MONO_WIDTH = 0.605  # Of a character, as a share of the font's size.
MIDDLE = 0.36  # From the middle of a line of text down to its baseline, likewise.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
# Widths in DejaVu Sans, which is wider than Roboto, Helvetica and Arial, and all that a bare Linux has.
_SHARES = {
    **dict.fromkeys(" ',.:;|·Iijl", 0.33),
    **dict.fromkeys("!()-/[\\]frt", 0.41),
    **dict.fromkeys('"*?_`JLcsz', 0.55),
    **dict.fromkeys("–ABCKRVXZ", 0.7),
    **dict.fromkeys("&DGHNOQU", 0.79),
    **dict.fromkeys("#+<=>^~w", 0.84),
    **dict.fromkeys("%@—…MWm", 1.0),
}
_BOLD = 1.15  # How much wider its bold face is.


class Boxes(NamedTuple):
    boxes: ArrayLike  # Rows of x, y, width and height.
    fill: str = ""
    stroke: str = ""
    width: float = 1
    dashed: bool = False
    radius: float = 0


class Hatch(NamedTuple):
    """Diagonal lines across some boxes."""

    boxes: ArrayLike
    colour: str
    crossed: bool = False


class Lines(NamedTuple):
    ends: ArrayLike  # Rows of x0, y0, x1 and y1.
    colour: str
    width: float = 1
    dashed: bool = False


class Wedges(NamedTuple):
    """Triangles that fill the top right corners of cells."""

    corners: ArrayLike  # Rows of x and y.
    side: float
    colour: str


class Disc(NamedTuple):
    x: float
    y: float
    radius: float
    colour: str


class Words(NamedTuple):
    places: ArrayLike  # Rows of x and the baseline's y.
    texts: Sequence[str]
    size: float
    colour: str
    anchor: str = "middle"  # Or 'start' or 'end'.
    mono: bool = False
    bold: bool = False
    turned: bool = False  # Reads upwards.

    def baselines(self) -> NDArray[np.float64]:
        """Where each text is anchored. A turned one turns about the middle of its height."""
        lift = self.size * MIDDLE if self.turned else 0
        return np.asarray(np.add(self.places, (lift, -lift)), np.float64)


class Raster(NamedTuple):
    """Cells too many to draw one by one."""

    pixels: NDArray[np.uint8]  # [row, column, RGBA]
    width: float
    height: float


class Group(NamedTuple):
    name: str
    items: Sequence[Item]
    x: float = 0
    y: float = 0
    unit: tuple[float, float] | None = None  # The size of a cell, if the items count in cells.


Item: TypeAlias = Boxes | Hatch | Lines | Wedges | Disc | Link | Words | Raster | Group


class Drawing(NamedTuple):
    width: float
    height: float
    paper: str  # Empty for none.
    title: str
    items: Sequence[Item]


def word(
    x: float, y: float, text: str, size: float, colour: str, anchor: str = "middle", **style: bool
) -> Words:
    """One text, with the middle of its height at y."""
    return Words([(x, y + size * MIDDLE)], [text], size, colour, anchor, **style)


def one_line(text: str) -> str:
    """Without the characters that no file can show."""
    return text if text.isprintable() else _UNPRINTABLE.sub(" ", text)


def _share(character: str) -> float:
    """Its width, as a share of the font's size."""
    if character in _SHARES:
        return _SHARES[character]
    if character.isascii():
        return 0.64
    return 1.0 if unicodedata.east_asian_width(character) in "WF" else 0.84


def text_width(text: str, size: float, bold: bool = False) -> float:
    """Enough for whichever sans-serif font shows an SVG."""
    return sum(map(_share, text)) * size * (_BOLD if bold else 1)


def wrapped(text: str, size: float, room: float, bold: bool = False) -> list[str]:
    """Broken at spaces; a word that is longer than a line, after its punctuation if it has any."""
    lines, room = [], room / size / (_BOLD if bold else 1)
    for paragraph in text.splitlines():
        line, used = "", 0.0
        for character in paragraph:
            if line and used + _share(character) > room and character != " ":
                end = line.rfind(" ") + 1 or max(map(line.rfind, "._,:<")) + 1 or len(line)
                lines.append(line[:end].rstrip())
                line = line[end:]
                used = sum(map(_share, line))
            line, used = line + character, used + _share(character)
        lines.append(line)
    return lines
