"""HTML in which text stays text: a string is escaped unless `tag` made it."""

from __future__ import annotations

from html import escape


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
