"""The options that every export has, whatever it shows. Each is checked before anything is drawn."""

from __future__ import annotations

import operator
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from math import inf
from typing import Any, NamedTuple

from ...layouts.core.arguments import flag, word_among
from ...layouts.core.errors import LayoutError, LimitError
from ...layouts.core.wording import quoted
from ...layouts.syntax.source import plain
from .drawing.labels import Window
from .figure import Figure, Pick
from .themes import THEMES

LABELS = ("auto", "all", "runs", "none")
WIDTHS = {"column": "3.3in", "page": "6.9in"}  # These fit both ACM's and IEEE's two-column papers.
_PIXELS = {"px": 1, "pt": 96 / 72, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4}
_NARROWEST, _WIDEST = 144, 9600
_LONGEST_TEXT = 5000
_GREY = ("grey", "gray", "greyscale", "grayscale")
_SPAN = r"\s*([0-9]{0,9})\s*(?::|\.\.)\s*([0-9]{0,9})\s*"
_CROP = re.compile(rf"(?:([^=]+)=)?[\s\[(]*{_SPAN},{_SPAN}[\s\])]*")
_PICK = re.compile(r"(?:([^=]+)=)?[\s\[(]*([0-9]{1,9})[\s,]+([0-9]{1,9})[\s\])]*")


class Crop(NamedTuple):
    """Rows and columns of a grid, as slices. With no panel, it crops every grid of the first one's shape."""

    panel: str
    top: int
    bottom: int | None
    left: int
    right: int | None

    def __str__(self) -> str:
        top, bottom, left, right = ("" if edge is None else edge for edge in self[1:])
        return f"{self.panel}={top}:{bottom},{left}:{right}".removeprefix("=")


def _short(name: str, given: object) -> str:
    text = str(given)
    if len(text) > _LONGEST_TEXT:
        raise LimitError(f"{name} is longer than the limit of {_LONGEST_TEXT:,} characters")
    return text


def _words(name: str, given: object) -> str:
    return " ".join(plain(_short(name, given)).split())


def _text(name: str, given: object) -> str | None:
    if given is None or isinstance(given, bool):
        return "" if given is False else None
    if not isinstance(given, str):
        raise LayoutError(f"{name} takes text; give an empty one to leave it out")
    return _short(name, given)


def _pixels(width: object) -> float:
    word = _words("width", width).lower()
    if word == "full":
        return inf
    found = re.fullmatch(r"([0-9]+\.?[0-9]*|\.[0-9]+) ?(px|pt|in|cm|mm)", WIDTHS.get(word, word))
    if not found:
        raise LayoutError(
            f"{quoted(width)} is not a width; give column, page, full, or a length with its unit, "
            "such as 3.5in, 84mm, 240pt or 800px"
        )
    pixels = float(found[1]) * _PIXELS[found[2]]
    if not _NARROWEST <= pixels <= _WIDEST:
        raise LayoutError(f"the width {quoted(width)} is not between 1.5 and 100 inches")
    return round(pixels, 2)


def _crop_text(spans: Any) -> str:
    """((0, 32), (0, 64)), or slices or ranges, as text."""
    if isinstance(spans, str):
        return spans
    try:
        pairs = [(s.start, s.stop) if getattr(s, "step", 0) in (None, 1) else s for s in spans]
        edges = [["" if edge is None else str(operator.index(edge)) for edge in pair] for pair in pairs]
    except TypeError:
        return str(spans)
    return ",".join(map(":".join, edges))


def _crops(given: object) -> tuple[Crop, ...]:
    if isinstance(given, Mapping):
        given = ";".join(f"{panel}={_crop_text(spans)}" for panel, spans in given.items())
    crops = []
    for text in filter(str.strip, _words("crop", _crop_text(given)).split(";")):
        if not (found := _CROP.fullmatch(text)):
            raise LayoutError(
                f"{quoted(text)} is not a crop; give rows and columns such as 0:32,0:64, "
                "or one panel's, such as tile=0:32,0:64"
            )
        top, bottom, left, right = (int(edge) if edge else None for edge in found.groups()[1:])
        crops.append(Crop((found[1] or "").strip(), top or 0, bottom, left or 0, right))
    return tuple(crops)


def _pick(given: object) -> Pick:
    if isinstance(given, tuple | list):
        given = "{}={},{}".format(*given) if len(given) == 3 else ",".join(map(str, given))
    if not (found := _PICK.fullmatch(_words("select", given))):
        raise LayoutError(f"{quoted(given)} is not a cell; give a row and a column, such as 3,5 or D=3,5")
    return Pick((found[1] or "").strip(), int(found[2]), int(found[3]))


def _find_panel(name: str, among: Sequence[str]) -> str:
    """The panel with this name in any letter case, or the first if the name is empty."""
    if not among:
        raise LayoutError("this picture has no grid, so it has no cells to crop to or select")
    for panel in sorted(among, key=lambda other: other != name):
        if name.lower() in ("", panel.lower()):
            return panel
    raise LayoutError(f"this picture has no such panel as {quoted(name)}; use {', '.join(among)}")


@dataclass(frozen=True)
class Options:
    """docs/reference/export.md describes each. `Options.read` makes them from what a user gives."""

    title: str | None = None  # None keeps the figure's own, and an empty text leaves it out.
    caption: str | None = None
    legend: bool = True
    labels: str = "auto"
    panels: tuple[str, ...] = ()  # Empty for all of them.
    crop: tuple[Crop, ...] = ()
    select: Pick | None = None
    theme: str = "light"
    width: float | None = None  # In pixels of 1/96 inch; infinite for as large as the labels need.
    scale: float | None = None  # A PNG's pixels for each of those.
    embed: bool = False

    @classmethod
    def read(cls, given: Mapping[str, object]) -> Options:
        """Names that are not options, and values of None, are passed over."""
        found: dict[str, Any] = {}
        for name, value in given.items():
            match name:
                case _ if value is None:
                    pass
                case "title" | "caption":
                    found[name] = _text(name, value)
                case "legend" | "embed":
                    found[name] = flag(value, name)
                case "labels" if isinstance(value, bool):
                    found[name] = "all" if value else "none"
                case "labels":
                    found[name] = word_among(_words(name, value), name, LABELS)
                case "theme":
                    word = _words(name, value)
                    found[name] = "print" if word.lower() in _GREY else word_among(word, name, THEMES)
                case "panels":
                    listed = ",".join(map(str, value)) if isinstance(value, list | tuple) else value
                    found[name] = tuple(filter(None, map(str.strip, _words(name, listed).split(","))))
                case "crop":
                    found[name] = _crops(value)
                case "select":
                    found[name] = _pick(value)
                case "width":
                    found[name] = _pixels(value)
                case "scale" if type(value) in (int, float) and 0.1 <= value <= 16:  # type: ignore[operator]
                    found[name] = value
                case "scale":
                    raise LayoutError(f"scale is a number from 0.1 to 16, not {quoted(value)}")
        return cls(**found)

    def stored(self) -> dict[str, Any]:
        """Those that differ from their defaults, as `read` takes them. Each export decides `embed` anew."""
        plain_forms = {
            "panels": ",".join(self.panels),
            "crop": ";".join(map(str, self.crop)),
            "select": self.select and "{}={},{}".format(*self.select).lstrip("="),
            "width": "full" if self.width == inf else f"{self.width}px",
        }
        values = (
            (field.name, getattr(self, field.name), field.default)
            for field in fields(self)
            if field.name != "embed"
        )
        return {name: plain_forms.get(name, value) for name, value, default in values if value != default}

    def settled(self, figure: Figure) -> Options:
        """With the crop and the selection checked against a figure, and their panels and ends filled in."""
        panels = tuple(_find_panel(name, list(figure.panels)) for name in self.panels)
        figure = figure.only(panels) if panels else figure
        shapes = {grid.name: grid.classes.shape for grid in figure.grids}
        crops: dict[str, Crop] = {}
        for crop in self.crop:
            name = _find_panel(crop.panel, list(shapes))
            rows, columns = shapes[name]
            top, bottom, _ = slice(crop.top, crop.bottom).indices(rows)
            left, right, _ = slice(crop.left, crop.right).indices(columns)
            if top >= bottom or left >= right:
                raise LayoutError(
                    f"the crop {crop} leaves nothing of {name}, which has {rows} rows and {columns} columns"
                )
            alike = [other for other, shape in shapes.items() if shape == shapes[name] and not crop.panel]
            crops |= {panel: Crop(panel, top, bottom, left, right) for panel in (name, *alike)}
        pick = self.select
        if pick is not None and pick.panel not in figure.panels:
            pick = pick._replace(panel=_find_panel(pick.panel, list(shapes)))
        if pick is not None and figure.picked(pick) is figure:
            raise LayoutError(f"{pick.panel} has no row {pick.row}, column {pick.column}; they count from 0")
        return replace(self, panels=panels, crop=tuple(crops.values()), select=pick)

    def applied(self, figure: Figure) -> Figure:
        """With the panels, title, caption and selection of settled options."""
        figure = figure.only(self.panels) if self.panels else figure
        caption = figure.caption
        if (pick := self.select) is not None:
            said = (grid.says(pick.row, pick.column) for grid in figure.grids if grid.name == pick.panel)
            caption = (*caption, *(f"Selected: {text}." for text in said if text))
        return replace(
            figure.picked(pick),
            title=figure.title if self.title is None else self.title,
            caption=caption if self.caption is None else tuple(self.caption.splitlines()),
        )

    def windows(self) -> dict[str, Window]:
        """The rows and columns to draw of each grid that settled options crop."""
        return {
            crop.panel: (slice(crop.top, crop.bottom), slice(crop.left, crop.right)) for crop in self.crop
        }


NAMES = tuple(field.name for field in fields(Options))
