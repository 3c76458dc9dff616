"""Python's `//` in a formula. C would take it for a comment, and so drop the rest of the line."""

from __future__ import annotations

import re
from keyword import iskeyword

from ...core.errors import LayoutError
from ...syntax.source import COMMENT, Source

_LOOK_BACK = 400  # In characters.
_TWO_WORDS = re.compile(r"\b(\w++)[ \t]++(?=(\w++))")
_JARGON = re.compile(r"\w++-major|\d++[A-Z]B?")
_HEAD = re.compile(r"#|(?:\} *)?else$|(?:\} *)?(?:else +)?(?:if|for|while) *\(")


def check_divisions(source: Source) -> None:
    """Refuse a comment in the middle of an expression, unless it is plainly prose."""
    text = source.text
    for comment in COMMENT.finditer(text):
        before = text[max(comment.start() - _LOOK_BACK, 0) : comment.start()]
        is_in_brackets = before.count("(") > before.count(")") or before.count("[") > before.count("]")
        line = (before.rstrip() if is_in_brackets else before).rpartition("\n")[2].strip()
        if not comment[0].startswith("//") or not re.match(r"[\w)\]]", line[-1:]):
            continue
        ends_head = not is_in_brackets and (_HEAD.match(line) or text[comment.end() :].lstrip()[:1] == "{")
        if not ends_head and _may_be_divisor(comment[0][2:]):
            raise LayoutError(
                "in C, // starts a comment; for a division write /, and before a comment end the "
                "statement with ;",
                source.locate(*comment.span()),
            )


def _may_be_divisor(comment: str) -> bool:
    rest = re.split(r"#|;|//|/\*", comment, maxsplit=1)[0].strip()
    is_prose = any(not any(map(iskeyword, pair)) for pair in _TWO_WORDS.findall(rest))
    return bool(re.match(r"[-+~]* *[\w(]", rest)) and not is_prose and not _JARGON.fullmatch(rest)
