"""HTML in which text stays text: a string is escaped unless `tag` made it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape

from ...layouts.core.errors import LayoutError
from ...layouts.core.evidence import MEANINGS, Level, level_of
from ...layouts.core.wording import capitalised, sentence
from .wording import page_words


class Html(str):
    """Markup that is safe to show."""


def join(*children: object) -> Html:
    return Html("".join(child if isinstance(child, Html) else escape(str(child)) for child in children))


def tag(name: str, *children: object, **attributes: str) -> Html:
    """`name` may carry classes, as in 'div.remark.warning'."""
    name, *classes = name.split(".")
    pairs = ({"class": " ".join(classes)} if classes else {}) | attributes
    opening = "".join(f' {key}="{escape(value)}"' for key, value in pairs.items())
    return Html(f"<{name}{opening}>{join(*children)}</{name}>")


def problem(error: LayoutError | None) -> Html:
    if error is None:
        return Html()
    where = [tag("b", f"{error.location}: ")] if error.location else []
    return tag("div.remark.error", *where, page_words(error), role="alert", tabindex="0")


def fact(name: str, value: object, off: bool = False) -> Html:
    """A small named figure; `off` marks one that deserves a look."""
    return tag("span.off" if off else "span", f"{name} ", tag("b", value))


def evidence(words: str, how: str = "") -> Html:
    """A badge for how we know. On hover it says `how`, or else what its level means."""
    doubtful = any(word in words.lower() for word in (Level.ASSUMED, Level.DISPUTED, "unknown"))
    return tag("span.off" if doubtful else "span.evidence", capitalised(words), title=how or _meaning(words))


def brief_evidence(words: str, prefix: str = "", room: int = 0) -> Html:
    """A badge with only the level, unless the text fits in `room` characters. The whole is on hover."""
    shown = words if len(words) <= room else level_of(words) or words
    return evidence(f"{prefix}{shown}", f"{sentence(words)} {_meaning(words)}".rstrip())


def _meaning(words: str) -> str:
    level = level_of(words)
    return MEANINGS[level] if level else ""


def facts(*items: Html | tuple[str, object]) -> Html:
    """A row of (name, value) pairs, or of what `fact` and `evidence` make."""
    return tag("div.facts", *(item if isinstance(item, Html) else fact(*item) for item in items))


def remarks(warnings: Iterable[str], notes: Iterable[str] = ()) -> Html:
    return join(
        *(tag("p.remark.warning", text) for text in warnings),
        *(tag("p.remark", text) for text in notes),
    )


def listing(rows: Iterable[Sequence[object]]) -> Html:
    """A table whose rows each begin with their name."""
    lines = (tag("tr", tag("th", name), *(tag("td", cell) for cell in cells)) for name, *cells in rows)
    return tag("table.listing", *lines)
