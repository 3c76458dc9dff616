"""Code around a layout that is not evaluated. It may make another layout of it, so the user is told."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from ..core.errors import LayoutError, Location
from ..core.kernel import Pick
from ..evaluation.flow import reassignment
from ..evaluation.frames import Evaluation
from ..evaluation.values import Object
from ..syntax.statements import Variable
from ..syntax.tokens import Span, Tokens, is_name
from .script import Script, Site

T = TypeVar("T", bound=Object)

_REACH = 2000  # The tokens on each side of a layout that are looked at.
_MOST_USES = 20  # Of a variable, that are searched for what is made of it.
_KEYWORDS = frozenset(("return", "if", "while", "for", "constexpr", "decltype"))
_OPERATORS = frozenset("*/%+")
_QUESTIONS = re.compile(r"shape|stride|rank|(?:co)?size|order|\w+_per_\w+|get_lengths|calculate_index")


class UnreadCode(NamedTuple):
    doubt: str = ""  # Why this layout may not be the one that is meant, unless it was picked.
    remark: str = ""  # The same, where it is likely enough to be meant.
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, ev: Evaluation, site: Site, harmless: re.Pattern[str], final: bool) -> UnreadCode:
        """`harmless` matches the calls and templates that hold a layout and leave it as it is.

        `final` says that no layout that is listed builds on this one.
        """
        tokens = ev.tokens
        if site.inline:
            if sign := _operator_on(tokens, site.span):
                return cls(doubt=f"the {sign} beside it is not evaluated")
            if member := _member(tokens, site.span.stop, harmless):
                return cls(doubt=f"the {member} beside it is not evaluated")
            holder = _holder(tokens, site.span.start, harmless)
            why = f"it stands inside {holder}, which is not evaluated" if holder else ""
            # A compiler's message shows a layout as the argument of whatever template it is about.
            return cls(remark=why) if holder.endswith(">") else cls(doubt=why)
        if site.variable is None:
            return cls()
        name = site.variable.name
        later = reassignment(ev, site.variable) if site.name == name else None
        if place := later and tokens.locate(later.span):
            # Captions show this, so it leaves out the file's path.
            return cls(doubt=f"{name} is given another value at line {place.line}, which is not evaluated")
        return cls.of_variable(ev, site.variable, harmless) if final else cls()

    @classmethod
    def of_variable(cls, ev: Evaluation, variable: Variable, harmless: re.Pattern[str]) -> UnreadCode:
        """A note on the first thing that later code makes of it."""
        for at in islice(_later_uses(ev, variable), _MOST_USES):
            if maker := _maker(ev.tokens, at, harmless):
                made = f"what {maker} at line {ev.tokens.line(Span(at, at + 1))} makes of it"
                return cls(notes=(f"This is {variable.name} itself; {made} is not evaluated.",))
        return cls()

    @classmethod
    def of_type(cls, tokens: Tokens, span: Span, harmless: re.Pattern[str]) -> UnreadCode:
        """For a type that is shown wherever it is written, as CK's encodings are."""
        if holder := _holder(tokens, span.start, harmless):
            return cls(remark=f"it stands inside {holder}, which is not evaluated")
        member = _member(tokens, span.stop, harmless)
        return cls(remark=f"the {member} beside it is not evaluated" if member else "")

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(f"This is that layout alone: {why}." for why in (self.doubt, self.remark) if why)

    def check(self, pick: Pick, location: Location, whole: str) -> None:
        """`whole` says how else to give the layout that the whole text means."""
        if self.doubt and pick is None:
            problem = f"a layout is written here, but {self.doubt}; {whole}, or give this layout alone"
            raise LayoutError(problem, location)


def read_site(
    script: Script, site: Site, pick: Pick, kind: type[T], harmless: re.Pattern[str], whole: str
) -> tuple[T, dict[str, Any]]:
    """A site's value, which must be of `kind`; and the name, notes, warnings and spans that go with it."""
    argument = script.evaluate(site)
    value, ev = argument.of(kind, "encoding", kind.noun), argument.evaluator
    unread = UnreadCode.of(ev, site, harmless, site in script.final)
    unread.check(pick, site.location, whole)
    notes, warnings = (*ev.notes, *unread.notes), (*ev.warnings, *unread.warnings)
    return value, {"name": site.variable_name, "notes": notes, "warnings": warnings, "spans": ev.spans}


def _later_uses(ev: Evaluation, variable: Variable) -> Iterator[int]:
    """Within the scope that declares it."""
    frames = (frame for frame in ev.home.chain() if frame.block.hoisted or not ev.program.is_python)
    blocks = (frame.block.span for frame in frames)
    block = next((span for span in blocks if variable.span.start in span), variable.span)
    later = ev.tokens.places_in(variable.name, Span(variable.span.stop, block.stop))
    return (at for at in later if ev.tokens[at - 1] not in (".", "::", "->"))


def _operator_on(tokens: Tokens, span: Span) -> str:
    """An operator that takes what a span holds, or a subscript of the list that it is in."""
    start = span.start
    while tokens[start - 1] in (".", "::"):  # Its namespaces.
        start -= 2
    if sign := next((word for word in (tokens[start - 1], tokens[span.stop]) if word in _OPERATORS), ""):
        return sign
    openers = (at for at in range(max(start - _REACH, 0), start) if tokens[at] == "[")
    indexed = any(tokens.after(at) > start and tokens[tokens.after(at)] == "[" for at in openers)
    return "subscript" if indexed else ""


def _may_change(member: str, harmless: re.Pattern[str]) -> bool:
    return not (_QUESTIONS.fullmatch(member) or harmless.fullmatch(member))


def _member(tokens: Tokens, stop: int, harmless: re.Pattern[str]) -> str:
    """A member that is taken of what ends before a token, or of what wraps that."""
    for at in range(stop, stop + _REACH):
        if tokens[at] in (".", "::") and _may_change(tokens[at + 1], harmless):
            return tokens[at] + tokens[at + 1]
        if tokens[at] not in ("(", ")", "{", "}", ">") or (tokens[at] == "}" and tokens[at - 1] != "{"):
            break
    return ""


def _maker(tokens: Tokens, at: int, harmless: re.Pattern[str]) -> str:
    """What may make another layout of the variable at a token, such as 'f(…)' or '.T'."""
    if tokens[at + 1] == "." and _may_change(tokens[at + 2], harmless):
        return f".{tokens[at + 2]}"
    if tokens[at + 1] in (".", "::"):  # Only a fact about it is used.
        return ""
    if tokens[at + 1] != "(" and (sign := _operator_on(tokens, Span(at, at + 1))):
        return f"the {sign}"
    return _holder(tokens, at, harmless)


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
