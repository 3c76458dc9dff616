"""The code around a layout in CuTe or Gluon. What is not evaluated there may make another layout of it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from ..core.errors import LayoutError, Location
from .cpp.tokens import Span, Tokens, is_name

if TYPE_CHECKING:
    from .script.program import Site

_REACH = 2000  # The tokens on each side of a layout that are looked at.
_MOST_USES = 20  # Of a variable, that are looked at.
_KEYWORDS = frozenset(("return", "if", "while", "for", "constexpr", "decltype"))
_OPERATORS = frozenset("*/%+")
_QUESTIONS = re.compile(r"shape|stride|rank|(?:co)?size|order|\w+_per_\w+")


class Enclosing(NamedTuple):
    doubt: str = ""  # Why this layout may not be the one that is meant, unless it was picked.
    remark: str = ""  # The same, where it is likely enough to be meant.
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, tokens: Tokens, site: Site, harmless: re.Pattern[str], final: bool) -> Enclosing:
        """`harmless` matches the calls and templates that hold a layout and leave it as it is.

        `final` says that no layout that is listed builds on this one.
        """
        if site.inline:
            if sign := _operator_on(tokens, site.span):
                return cls(doubt=f"the {sign} beside it is not evaluated")
            holder = _holder(tokens, site.span.start, harmless)
            why = f"it stands inside {holder}, which is not evaluated" * bool(holder)
            # A compiler's message shows a layout as the argument of whatever template it is about.
            return cls(remark=why) if holder.endswith(">") else cls(doubt=why)
        if site.variable is None:
            return cls()
        name, notes = site.variable.name, list[str]()
        for at in _later_uses(tokens, site, name):
            place = tokens.locate(Span(at, at + 1))
            if _is_assigned(tokens, at) and site.name == name:
                return cls(doubt=f"{name} is given another value at {place}, which is not evaluated")
            if final and not notes and (maker := _maker(tokens, at, harmless)):
                notes.append(f"This is {name} itself; what {maker} at {place} makes of it is not evaluated.")
        return cls(notes=tuple(notes))

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(f"This is that layout alone: {why}." for why in (self.doubt, self.remark) if why)

    def check(self, pick: str | int | None, location: Location, whole: str) -> None:
        """`whole` says how else to give the layout that the whole text means."""
        if self.doubt and pick is None:
            problem = f"a layout is written here, but {self.doubt}; {whole}, or give this layout alone"
            raise LayoutError(problem, location)


def _later_uses(tokens: Tokens, site: Site, name: str) -> list[int]:
    """Within the braces around the site."""
    stop = site.span.stop
    for _ in range(_REACH):
        if tokens[stop] in ("}", ""):
            break
        stop = tokens.after(stop)
    places = (at for at in tokens.places.get(name, ()) if site.span.stop <= at < stop)
    return [at for at in places if tokens[at - 1] not in (".", "::", "->")][:_MOST_USES]


def _is_assigned(tokens: Tokens, at: int) -> bool:
    """Python's assignments come as `using`; those with no value only mark the end of a branch."""
    return tokens[at - 1] in ("using", ";", "{", "}") and tokens[at + 1] == "=" and tokens[at + 2] != ";"


def _operator_on(tokens: Tokens, span: Span) -> str:
    """An operator that takes what a span holds, or a subscript of the list that it is in."""
    start = span.start
    while tokens[start - 1] in (".", "::"):  # Its namespaces.
        start -= 2
    if sign := next((word for word in (tokens[start - 1], tokens[span.stop]) if word in _OPERATORS), ""):
        return sign
    openers = (at for at in range(max(start - _REACH, 0), start) if tokens[at] == "[")
    return "subscript" * any(tokens.after(at) > start and tokens[tokens.after(at)] == "[" for at in openers)


def _maker(tokens: Tokens, at: int, harmless: re.Pattern[str]) -> str:
    """What may make another layout of the variable at a token, such as 'f(…)' or '.T'."""
    if tokens[at + 1] == "." and not _QUESTIONS.fullmatch(tokens[at + 2]):
        return f".{tokens[at + 2]}"
    holder = _holder(tokens, at, harmless)
    return holder * holder.endswith(")")


def _holder(tokens: Tokens, start: int, harmless: re.Pattern[str]) -> str:
    """The innermost call or template around a token that may change it, such as 'f(…)'; empty if none."""
    for name, brackets in _holders(tokens, start):
        if is_name(name) and name not in _KEYWORDS and not harmless.fullmatch(name):
            return name + brackets
    return ""


def _holders(tokens: Tokens, start: int) -> Iterator[tuple[str, str]]:
    angles = 0
    for at in reversed(range(max(start - _REACH, 1), start)):
        word = tokens[at]
        if word == ";":
            return
        if word == "(" and tokens.after(at) > start:
            yield tokens[_template_start(tokens, at - 1)], "(…)"
        elif word == "<" and not angles and (tokens.angle_end(at, start + _REACH) or 0) > start:
            yield tokens[at - 1], "<…>"
        angles = max(0, angles + (word == ">") - (word == "<"))


def _template_start(tokens: Tokens, last: int) -> int:
    """Where the name stands whose template arguments end at `last`, if they do."""
    depth = 0
    for at in reversed(range(max(last - _REACH, 0), last + 1)):
        if not depth and tokens[at] != ">":
            return at
        depth += (tokens[at] == ">") - (tokens[at] == "<")
    return last
