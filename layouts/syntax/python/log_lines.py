"""The lines of a log, which are no Python: printed layouts, and the labels before them."""

from __future__ import annotations

import ast
import re

from ..statements import Expression, Statement, Variable
from ..tokens import Span, Tokens, is_name
from .expressions import SELF


def is_printed_layout(tree: ast.stmt) -> bool:
    return (
        isinstance(tree, ast.AnnAssign)
        and isinstance(tree.target, ast.Name)
        and not _is_label(tree.target.id)
    )


def labelled(tokens: Tokens, span: Span) -> Statement:
    """`name = value`, a printed `name: value`, or a value alone."""
    marks: dict[str, list[int]] = {"=": [], ":": []}
    at = span.start
    while at < span.stop:
        marks.get(tokens[at], []).append(at)
        at = tokens.after(at)
    equals, colons = marks.values()
    if equals:
        end, value = min(equals[0], *colons, span.stop), equals[-1] + 1
    else:
        # The last colon is the layout's own, unless a call or a template follows it.
        called = (
            colons and is_name(tokens[colons[-1] + 1]) and tokens[colons[-1] + 2] in ("(", "<", "::", ".")
        )
        labels = [
            at for at in (colons if called else colons[:-1]) if at > span.start and _is_label(tokens[at - 1])
        ]
        if not labels:
            return Expression(span=span)
        end, value = labels[-1], labels[-1] + 1
    name = tokens[end - 1] if end > span.start and is_name(tokens[end - 1]) else ""
    if tokens[end - 2] == "." and end - 2 > span.start:
        name = SELF + name if tokens[end - 3] == "self" else ""
    if equals and (
        equals[1:] or "," in tokens.words[span.start : end] or tokens[end - 1] in (")", "]", "/", "*")
    ):
        return Expression(span=span)
    return Variable(span=span, name=name, value=Span(value, span.stop), constant=False)


def _is_label(word: str) -> bool:
    return is_name(word) and not re.fullmatch(r"_\d+", word)
