"""A Drawing as TikZ. The file compiles by itself, and can also be \\input where TikZ is loaded."""

from __future__ import annotations

import re
import unicodedata
from string import Template

import numpy as np
from numpy.typing import ArrayLike

from ....layouts.core.errors import LimitError
from ..assets import STATIC
from ..drawing.items import (
    Boxes,
    Disc,
    Group,
    Hatch,
    Item,
    Lines,
    Raster,
    Wedges,
    Words,
    one_line,
)
from ..drawing.sheet import compose
from ..figure import Figure
from ..marks import Link
from ..options import Options
from .svg import filled

_POINTS = 0.75  # In a pixel.
_LONGEST, _MOST_SHAPES = 16_000, 30_000  # TeX's largest number, and what its usual memory holds.
_PER_PATH = 200  # TikZ takes time in the square of a path's length.
_ANCHORS = {"start": ("base west", "[l]"), "middle": ("base", ""), "end": ("base east", "[r]")}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))
_MATHS = {
    "×": "times",
    "·": "cdot",
    "÷": "div",
    "−": "mathord-",
    "±": "pm",
    "⊕": "oplus",
    "√": "surd",
    "→": "to",
    "←": "gets",
    "↓": "downarrow",
    "↑": "uparrow",
    "↔": "leftrightarrow",
    "≤": "le",
    "≥": "ge",
    "≠": "ne",
    "≈": "approx",
    "∞": "infty",
    "µ": "mu",
    "∅": "emptyset",
}
_SPELT = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    **{character: f"\\ensuremath{{\\{name}}}" for character, name in _MATHS.items()},
    **{character: f"\\texttt{{\\char{ord(character)}}}" for character in '\\^~"'},
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": "{}`{}",
    "-": "-{}",
    "–": "--{}",
    "—": "---{}",
    "…": r"\dots{}",
    "‘": "{}`",
    "’": "'",
    "“": "``",
    "”": "''",
    "ß": r"\ss{}",
    "ᵀ": r"\textsuperscript{T}",
    "²": r"\textsuperscript{2}",
    "\u00a0": "~",
}
_SPECIAL = re.compile(r"[^A-Za-z0-9 !'()*+,./:;=?@\[\]]")


def _spell(found: re.Match[str]) -> str:
    """One character that is not itself in TeX. What the standard fonts lack is given by its number."""
    if (character := found[0]) in _SPELT:
        return _SPELT[character]
    parts = unicodedata.normalize("NFD", character)
    base, accent = parts[0], parts[1:]
    if base.isascii() and base.isalpha() and accent in _ACCENTS:
        return f"\\{_ACCENTS[accent]}{{{base}}}"
    return f"[U+{ord(character):04X}]"


def _too_large() -> LimitError:
    return LimitError(
        "this picture has more shapes than TeX can hold; crop it, or write PDF and include that"
    )


def _diagonals(boxes: ArrayLike, crossed: bool) -> list[tuple[float, float, float, float]]:
    """Lines across each box, in step from one box to the next."""
    lines = []
    for x, y, width, height in np.asarray(boxes).tolist():
        for sign in (1, -1) if crossed else (1,):  # Along a line, x + sign * y is constant.
            low = x + min(sign * y, sign * (y + height))
            for level in np.arange(low // 8.5 + 1, (low + width + height) / 8.5) * 8.5:
                reach = sorted((level - sign * y, level - sign * (y + height)))
                left, right = max(x, reach[0]), min(x + width, reach[1])
                lines.append((left, sign * (level - left), right, sign * (level - right)))
    return lines


class _Writer:
    def __init__(self) -> None:
        self.colours: dict[str, str] = {}
        self._shapes = 0

    def paint(self, kind: str, colour: str) -> str:
        name = self.colours.setdefault(colour[1:7].upper(), f"ts{len(self.colours)}")
        return f"{kind}={name}" + (f",{kind} opacity={int(colour[7:], 16) / 255:.2f}" if colour[7:] else "")

    def _stroke(self, colour: str, width: float, dashed: bool = False) -> str:
        dashes = ",dash pattern=on 3bp off 2.25bp,line cap=butt" if dashed else ""
        return f"{self.paint('draw', colour)},line width={width * _POINTS:.3g}bp{dashes}"

    def _count(self, shapes: int) -> None:
        self._shapes += shapes
        if self._shapes > _MOST_SHAPES:
            raise _too_large()

    def _path(self, style: str, template: str, rows: ArrayLike) -> str:
        table = np.asarray(rows)
        self._count(len(table))
        if table.max() > _LONGEST:
            raise _too_large()
        parts = (filled(f"\n  {template}", table[i : i + _PER_PATH]) for i in range(0, len(table), _PER_PATH))
        return "".join(f"\\path[{style}]{part};\n" for part in parts)

    def _words(self, item: Words) -> str:
        if not any(item.texts):
            return ""
        self._count(len(item.texts))
        size = item.size * _POINTS * (1.1 if item.mono else 1)  # TeX's typewriter face is a narrow one.
        face = ("\\ttfamily" if item.mono else "\\sffamily") + ("\\bfseries" if item.bold else "")
        style = f"{self.paint('text', item.colour)},font=\\fontsize{{{size:.3g}}}{{{size:.3g}}}{face}"
        places = item.baselines()
        texts = [_SPECIAL.sub(_spell, one_line(text)) for text in item.texts]
        anchor, side = _ANCHORS[item.anchor]
        if len(texts) == 1:
            style += f",anchor={anchor},rotate=90" if item.turned else f",anchor={anchor}"
            return f"\\node[{style}] at {filled('(#,#)', places)} {{{texts[0]}}};\n"
        # A node for each label would be very slow, and soon fill TeX's memory.
        openings = filled("\\put(#,#)\n", places * (1, -1)).split("\n")
        puts = (
            f"{put}{{\\makebox[0pt]{side}{{{text}}}}}\n" for put, text in zip(openings, texts, strict=False)
        )
        picture = f"\\unitlength=0.75bp\\begin{{picture}}(0,0)\n{''.join(puts)}\\end{{picture}}"
        return f"\\node[{style},anchor=base] at (0,0) {{{picture}}};\n"

    def _group(self, group: Group) -> str:
        content = "".join(map(self.item, group.items))
        style = filled("shift={(#,#)}", [(group.x, group.y)]) if group.x or group.y else ""
        if group.unit:
            style = f"x={group.unit[0] * _POINTS:.6f}bp,y=-{group.unit[1] * _POINTS:.6f}bp"
        name = re.sub(r"[^A-Za-z0-9_-]", "_", group.name)
        return content and f"\\begin{{scope}}[{style}]% {name}\n{content}\\end{{scope}}\n"

    def item(self, item: Item) -> str:
        match item:
            case Group():
                return self._group(item)
            case Raster():
                raise _too_large()
            case Disc(x, y, radius, colour):
                return self._path(self.paint("fill", colour), "(#,#) circle[radius=#]", [(x, y, radius)])
            case Link(x0, y0, x1, y1, colour, dashed):
                curve = (x0, y0, x0, (y0 + y1) / 2, x1, (y0 + y1) / 2, x1, y1)
                return self._path(
                    self._stroke(colour, 2, dashed), "(#,#) .. controls (#,#) and (#,#) .. (#,#)", [curve]
                )
            case _ if not np.size(item[0]):
                return ""
            case Boxes(boxes, fill, stroke, width, dashed, radius):
                style = [fill and self.paint("fill", fill), stroke and self._stroke(stroke, width, dashed)]
                style.append(f"rounded corners={radius * _POINTS:.3g}bp" if radius else "")
                return self._path(",".join(filter(None, style)), "(#,#) rectangle +(#,#)", boxes)
            case Hatch(boxes, colour, crossed):
                return self.item(Lines(_diagonals(boxes, crossed), colour))
            case Lines(ends, colour, width, dashed):
                return self._path(self._stroke(colour, width, dashed), "(#,#) -- (#,#)", ends)
            case Wedges(corners, side, colour):
                shape = f"(#,#) -- +(0,{side:.3g}) -- +(-{side:.3g},0) -- cycle"
                return self._path(
                    f"{self.paint('fill', colour)},{self._stroke('#ffffff', 0.6)}", shape, corners
                )
            case Words():
                return self._words(item)


def write(figure: Figure, options: Options, record: str) -> str:
    drawing = compose(figure, options)
    if max(drawing.width, drawing.height) > _LONGEST:
        raise _too_large()
    writer, sheet = _Writer(), [(0, 0, drawing.width, drawing.height)]
    content = "".join(map(writer.item, [Boxes(sheet, drawing.paper), *drawing.items]))
    colours = "".join(f"\\definecolor{{{name}}}{{HTML}}{{{rgb}}}\n" for rgb, name in writer.colours.items())
    return Template((STATIC / "figure.tex").read_text("utf-8")).substitute(
        width=f"{drawing.width * _POINTS:g}bp",
        height=f"{drawing.height * _POINTS:g}bp",
        content=colours + content,
    )
