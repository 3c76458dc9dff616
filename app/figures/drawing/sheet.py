"""A whole figure on its sheet: title, panels, legend and caption."""

from __future__ import annotations

from collections.abc import Sequence
from math import ceil

from ..colours import GREY, HOLE, solid
from ..figure import Figure, Key
from ..options import Options
from ..themes import THEMES, Theme
from .arrangement import Arranged
from .items import Boxes, Drawing, Group, Hatch, Item, Wedges, Words, text_width, word, wrapped
from .paging import draw_panels, plan_sheet

_PAPER_MARGIN = 5
_NARROWEST, _WIDEST_TEXT = 520, 1000


def whole_legend(figure: Figure) -> tuple[Key, ...]:
    """The figure's legend, with an entry for each sign that its grids use, and for no other."""
    grids = list(figure.grids)
    usual = (
        (Key((GREY,), "also held by others", "copies"), any((grid.copies > 1).any() for grid in grids)),
        (Key((HOLE,), "no owner", "holes"), any((grid.copies == 0).any() for grid in grids)),
        (Key((), "marked", "marked"), any(grid.marked.any() for grid in grids)),
    )
    explained = {key.sign for key in figure.legend}
    unused = {key.sign for key, used in usual if not used}
    own = (key for key in figure.legend if key.sign not in unused)
    return (*own, *(key for key, used in usual if used and key.sign not in explained))


def _swatch(key: Key, x: float, y: float, theme: Theme) -> list[Item]:
    box = (x, y, 18, 11)
    if key.sign == "outline":
        return [Boxes([box], "", (*key.colours, "")[0] or theme.ink, 1.6)]
    colours = key.colours or (GREY if key.sign == "copies" else GREY + "50",)
    step = 18 / len(colours)
    items: list[Item] = [
        Boxes([(x + index * step, y, 18 - index * step, 11)], solid(colour, theme.paper))
        for index, colour in enumerate(colours)
    ]
    signs: dict[str, Item] = {
        "copies": Hatch([box], "#ffffffa0"),
        "holes": Hatch([box], theme.hole + "90", True),
        "marked": Wedges([(x + 18, y)], 8, theme.accent),
    }
    return items + ([signs[key.sign]] if key.sign in signs else [])


def _legend(keys: Sequence[Key], room: float, size: float, theme: Theme) -> Arranged:
    x, y, pitch, items = 0.0, 0.0, size + 6, list[Item]()
    for key in keys:
        indent = 23 if key.colours or key.sign else 0
        if x and x + indent + text_width(key.text, size) > room:
            x, y = 0, y + pitch
        if indent:
            items += _swatch(key, x, y, theme)
        lines = wrapped(key.text, size, room - indent) or [""]
        items += [
            word(x + indent, y + 5.5 + pitch * n, line, size, theme.ink, "start")
            for n, line in enumerate(lines)
        ]
        x, y = x + indent + text_width(lines[-1], size) + 12, y + pitch * (len(lines) - 1)
    return Arranged(room, y + 11, items)


def _paragraphs(texts: Sequence[str], room: float, size: float, colour: str, bold: bool = False) -> Arranged:
    lines, pitch = [line for text in texts for line in wrapped(text, size, room, bold)], round(size * 1.35)
    items: list[Item] = [
        word(0, pitch * (index + 0.5), line, size, colour, "start", bold=bold)
        for index, line in enumerate(lines)
    ]
    return Arranged(room, pitch * len(lines), items)


def _has_labels(items: Sequence[Item], within: str = "") -> bool:
    return any(
        _has_labels(item.items, item.name)
        if isinstance(item, Group)
        else isinstance(item, Words) and bool(item.texts) and within.endswith("-labels")
        for item in items
    )


def compose(figure: Figure, options: Options) -> Drawing:
    """With the option `width`, the sheet is just that wide, and text keeps its size while cells shrink."""
    theme = THEMES[options.theme]
    plan = plan_sheet(figure, options.windows(), options.labels, options.width, _PAPER_MARGIN)
    width = plan.paper.room and round(plan.paper.room + 2 * _PAPER_MARGIN, 2)
    margin, text_size, title_size = (18, 11, 15) if width is None else (_PAPER_MARGIN, 10, 12)
    body = draw_panels(figure, plan, theme)
    keys = [
        key
        for key in whole_legend(figure)
        if options.legend and (not key.of_labels or _has_labels(body.items))
    ]
    has_text = bool(figure.title or figure.caption or keys)
    room = max(body.width, _NARROWEST if has_text else 0) if width is None else width - 2 * margin
    line = min(room, _WIDEST_TEXT)
    parts = {
        "title": _paragraphs([figure.title], line, title_size, theme.ink, True),
        "panels": body,
        "legend": _legend(keys, room, text_size, theme),
        "caption": _paragraphs(figure.caption, line, text_size, theme.faint),
    }
    y, gap, items = float(margin), 12 if width is None else 8, list[Item]()
    for name, part in parts.items():
        if part.items:
            items.append(Group(name, part.items, margin, y))
            y += ceil(part.height) + gap
    return Drawing(width or ceil(room) + 2 * margin, y - gap + margin, theme.paper, figure.title, items)
