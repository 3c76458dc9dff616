"""Python's `//` in a formula. C would take it for a comment, and so drop the rest of the line."""

from __future__ import annotations

import re
from collections.abc import Collection

from ...core.errors import LayoutError
from ...core.wording import quoted
from ...syntax.source import COMMENT, Source

_REACH = 400  # The characters before a comment that are looked at.
# Two words in a row, a hyphenated word, a number with a unit, or a sign that no expression has.
_PROSE = re.compile(r"\w[ \t]++\w|[a-z]{2}-[a-z]{2}|\b\d++[A-Za-z]|[^\w\s()\[\]+\-*/%&|^<>,;]")
_ADVICE = "for a division write /, and before a comment end the statement with ;"


def check_divisions(source: Source, names: Collection[str]) -> tuple[str, ...]:
    """Refuse a comment that reads as the rest of an expression. One unknown word gets only a warning."""
    warnings = []
    known = {*names, *re.findall(r"\w++", source.code)}
    for comment in COMMENT.finditer(source.text):
        rest = re.sub(r"^\((\w+)\)$", r"\1", comment[0][2:].strip())
        before = source.text[max(comment.start() - _REACH, 0) : comment.start()]
        if before.count("(") > before.count(")"):  # Within brackets, an expression may go on in a new line.
            before = before.rstrip()
        line = before.rpartition("\n")[2].strip()
        follows_operand = comment[0].startswith("//") and re.match(r"[\w)\]]", line[-1:]) and line[0] != "#"
        if not follows_operand or not re.match(r"[\w(]", rest) or _PROSE.search(rest):
            continue
        if not rest.isidentifier() or rest in known:
            raise LayoutError(f"in C, // starts a comment; {_ADVICE}", source.locate(*comment.span()))
        warnings.append(f"{quoted(comment[0].strip())} was read as a comment; {_ADVICE}")
    return tuple(warnings)
