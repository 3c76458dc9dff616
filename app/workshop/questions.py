"""An exercise that the presenter makes on the spot, from the layout on the board."""

from __future__ import annotations

import re
from collections.abc import Mapping
from html import escape
from typing import Any

from ...layouts.core.errors import LayoutError
from ...layouts.core.layout import Layout
from ...layouts.core.query import Query
from ...layouts.core.wording import coordinate, quoted
from ...layouts.hardware.instructions.formula import coordinate_text
from ...layouts.syntax.source import numbers, plain
from ..figures.ownership import Look
from .blanks import element_name, element_number, element_numbers, holders, thread_name, thread_word
from .lesson import Declared, Exercise, Step, View
from .reading import slug
from .scene import layout_of

_OF_THREAD = re.compile(r"(?:thread|lane|t)\s*(\d{1,9})(?:[\s,]*(?:value|v)\s*(\d{1,9}))?", re.IGNORECASE)
_FORMS = "an element, such as 17, 40; or a thread, such as T5 or T5 v2"


def _rule(layout: Layout) -> str:
    """The layout's arithmetic, from which the room works out its answer. A table has none."""
    if not layout.has_digits:
        return ""
    digits = {thread_word(layout): layout.thread_digits, "value": layout.value_digits}
    return "\n".join(f"{dim} = {coordinate_text(axis, digits)}" for axis, dim in enumerate(layout.dims))


def subject_of(layout_text: str, words: str) -> dict[str, Any]:
    """What the presenter typed, as `question` takes it. Raises if that would have no right answer."""
    if not layout_text:
        raise LayoutError("a question needs a view of one layout, such as Explore's or an instruction's")
    layout, words = layout_of(Declared(Query.of(layout_text))), plain(words).strip()
    return _subject(layout, words) | {"rule": _rule(layout)}


def _subject(layout: Layout, words: str) -> dict[str, Any]:
    if found := _OF_THREAD.fullmatch(words):
        thread, value = int(found[1]), int(found[2]) if found[2] else None
        Look(thread=thread, value=value).check(layout)
        if not (held := element_numbers(layout, thread, value)):
            raise LayoutError(f"{thread_name(layout, thread)} holds nothing there; ask about another")
        who = thread_name(layout, thread)
        return {"thread": thread, "value": value, "who": who, "solution": element_name(layout, held[0])}
    if not (element := numbers(words, _FORMS)):
        raise LayoutError(f"{quoted(words)} is not {_FORMS}")
    if not (owners := holders(layout, [element_number(layout, element)])):
        raise LayoutError(f"nobody holds {coordinate(element)}; ask about another element")
    return {"element": element, "who": thread_word(layout), "solution": str(owners[0])}


def question(layout_text: str, subject: Mapping[str, Any], name: str = "") -> Step:
    """Apart from its rule, `subject` has only numbers and our own words, which need no escaping."""
    who, solution = subject["who"], subject["solution"]
    if "element" in subject:
        at = tuple(subject["element"])
        title, ask = f"Who holds {coordinate(at)}?", f"<p>Click a {who} that holds {coordinate(at)}.</p>"
        exercise = Exercise("owner", ask, solution, element=at)
    else:
        thread, value = subject["thread"], subject["value"]
        which = "" if value is None else f" as value {value}"
        title, ask = f"What does {who} hold{which}?", f"<p>Click an element that {who} holds{which}.</p>"
        exercise = Exercise("element", ask, solution, thread=thread, value=value)
    view = View("ownership", layout=Declared(Query.of(layout_text)))
    prose = "<p>In the layout that was on the board.</p>"
    if rule := subject.get("rule"):
        prose += f'<pre class="rule"><code>{escape(rule)}</code></pre>'
    return Step(name or slug(title), title, prose, view, exercise)
