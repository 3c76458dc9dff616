"""A text in C++, Python or printed lines: the layouts in it, and their values."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ..core.errors import LimitError, Location
from ..core.kernel import Listed
from ..core.limits import at_most
from ..evaluation import assertions
from ..evaluation.defines import Defines
from ..evaluation.evaluator import Evaluator, evaluating
from ..evaluation.frames import Argument
from ..evaluation.library import ScriptLibrary
from ..evaluation.preprocess import Preprocessor
from ..evaluation.program import Budget, Program
from ..evaluation.scopes import frame_at
from ..syntax.language import Language, language_of
from ..syntax.lexer import estimate_words, lex, without_comments
from ..syntax.nodes import Node
from ..syntax.python.outline import PythonOutline
from ..syntax.source import Source
from ..syntax.statements import (
    Branch,
    Declaration,
    Function,
    Global,
    Nested,
    Opaque,
    Record,
    Return,
    Statement,
    Variable,
)
from ..syntax.tokens import Span, Tokens, is_name

_WRAPPERS = frozenset(("decltype", "typename", "const", "constexpr", "(", "::", "."))
MOST_SITES = 1000
_MOST_WORDS = 300_000  # About 30,000 lines.


class Site(NamedTuple):
    """A place whose value is a layout."""

    name: str
    span: Span
    location: Location
    variable: Variable | None = None  # Set if the site is all of its value.
    inline: bool = False  # It is part of a larger expression.

    @property
    def listed(self) -> Listed:
        return Listed(self.name, self.location)

    @property
    def variable_name(self) -> str:
        return self.variable.name if self.variable else ""


def distinct_names(found: Sequence[Listed], used: Iterable[str] = ()) -> list[str]:
    """Names that differ from each other and from those `used`. A shared or empty one gets its line."""
    taken, names = Counter(used), []
    counts = Counter(one.name for one in found) + Counter({name.partition("@")[0] for name in taken})
    for one in found:
        name = (
            one.name if one.name and counts[one.name] == 1 else f"{one.name or 'layout'}@{one.location.line}"
        )
        taken[name] += 1
        names.append(name if taken[name] == 1 else f"{name}.{taken[name]}")
    return names


def check_words(source: Source) -> None:
    if estimate_words(source.text) > _MOST_WORDS:
        raise LimitError(f"the text has more words and signs than the limit of {_MOST_WORDS:,}; give less")


class Script:
    def __init__(self, source: Source, defines: Defines, library: ScriptLibrary) -> None:
        check_words(source)
        self._library = library
        self.budget = Budget()
        language = language_of(source)
        if language is Language.CPP:
            self._program = Preprocessor(source, defines, library, self.budget).program()
        else:
            outline = PythonOutline(source, surely_python=language is Language.PYTHON)
            self._program = Program(outline, defines, library, is_python=True)
        self._tokens = self._program.tokens

    def between(self, source: Source, start: int, end: int) -> Argument:
        """The expression at some offsets of a text."""
        tokens = Tokens(source, *lex(without_comments(source.text[start:end]), start))
        self.budget.spend(20 + len(tokens))
        return Evaluator(self._program).external(tokens)

    def evaluate(self, site: Site) -> Argument:
        """A site's value. Its evaluator holds the notes and warnings."""
        with evaluating(self._program, site.span, self.budget) as ev:
            frame = ev.home = frame_at(ev.outline, ev.root, site.span.start)
            for outer in frame.chain():
                assertions.check(ev, outer)
            if site.variable:
                return Argument(Node(ev.tokens, site.span), frame, ev, ev.initial(site.variable, frame))
            is_head = site.inline and site.span not in ev.outline.parsed
            node = ev.parser(site.span, frame).head() if is_head else ev.at(site.span, frame).node
            return Argument(node, frame, ev, ev.value(node, frame))

    def _walk(self, statements: Sequence[Statement], holder: str) -> Iterator[tuple[Statement, str]]:
        """Each innermost statement, with the name of the function or struct around it."""
        for statement in statements:
            if not isinstance(statement, Function | Record | Nested | Branch):
                yield statement, holder
                continue
            name = statement.name if isinstance(statement, Declaration) else holder
            for body in filter(None, statement.bodies):
                yield from self._walk(self._program.outline.block(body).statements, name)

    def _is_printed(self, span: Span) -> bool:
        if self._tokens.within(span[:2]) == ["(", "("] and self._tokens.after(span.start) == span.stop:
            span = self._tokens.split(span[1:-1])[-1]  # A tile and its thread-value layout, as a pair.
        colon = self._tokens.find(":", span)
        if colon is None or colon == span.start or self._tokens.find("?", span) is not None:
            return False
        before = self._tokens[colon - 1]
        return before == ")" or before.lstrip("_").isdigit()

    def _is_layout(self, span: Span, known: set[str]) -> bool:
        """Whether an expression is a layout as a whole, by its form."""
        tokens, at = self._tokens, span.start
        while at < span.stop and (tokens[at] in _WRAPPERS or tokens[at + 1] in ("::", ".")):
            if tokens[at] in known:
                break
            at += 1
        rest = [word for word in tokens.words[at + 1 : span.stop] if is_name(word)]
        if tokens[at] in known:
            if rest and rest[0] in self._library.accessors:
                return rest[1:2] not in (["shape"], ["stride"])
            return not rest or rest[0] == "o"
        if tokens[at] in ("conditional_t", "conditional"):
            end = tokens.angle_end(at + 1, span.stop) or at
            return any(self._is_layout(way, known) for way in tokens.split(Span(at + 2, end))[-2:])
        if tokens[at] in self._library.carriers:
            inner = {*known, *self._library.makers, ":"}
            return not inner.isdisjoint(tokens.words[at : span.stop]) and "shape" not in rest
        return self._starts_layout(at) or self._is_printed(span)

    def _starts_layout(self, at: int) -> bool:
        if self._tokens[at] == "S" and self._tokens[at + 1] == "<":
            # The older CK writes a sequence so. The Python DSL's swizzle stands alone, or before an `o`.
            end = (self._tokens.angle_end(at + 1, len(self._tokens)) or at) + 1
            if self._tokens[end] != "o" and not (at == 0 and end >= len(self._tokens)):
                return False
        return self._tokens[at] in self._library.makers and self._tokens[at + 1] in ("(", "<", "{")

    def _inside(self, span: Span) -> Iterator[Span]:
        """The outermost layouts that are written within a larger expression."""
        tokens, at = self._tokens, span.start
        while at < span.stop:
            end = at + 1
            if self._starts_layout(at):
                if tokens[end] == "<":
                    end = (tokens.angle_end(end, span.stop) or span.stop) + 1
                end = min(tokens.after(end) if tokens[end] in ("(", "{") else end, span.stop)
                start = at
                while self._program.is_python and tokens[start - 1] == "." and is_name(tokens[start - 2]):
                    start -= 2
                yield Span(start, end)
            at = end

    def _found(self) -> Iterator[tuple[str, Span, Variable | None, bool]]:
        known: set[str] = set()
        for statement, holder in self._walk(self._program.top.statements, ""):
            variable = statement if isinstance(statement, Variable) else None
            if variable:
                span, name = variable.value or variable.type, variable.name
            elif isinstance(statement, Return):
                span, name = statement.value, holder
            else:
                span, name = statement.span, ""
            if isinstance(statement, Opaque | Global):
                continue
            if span and self._is_layout(span, known):
                # Of the pair that make_layout_tv returns, only the second is a layout.
                if not variable or variable.part in ((), ((1, 2),)):
                    known |= {name} - {""}
                    yield name, span, variable, False
            elif span and not (variable and any(place for place, _ in variable.part)):
                yield from (("", inner, None, True) for inner in self._inside(span))

    @cached_property
    def sites(self) -> list[Site]:
        """The layouts of the text, in its order, each under a name of its own."""
        return self._named(self._found())

    def _named(
        self, every: Iterable[tuple[str, Span, Variable | None, bool]], used: Iterable[str] = ()
    ) -> list[Site]:
        sites = []
        for name, span, variable, inline in at_most(MOST_SITES, every, "layouts"):
            location = self._tokens.locate(span)
            assert location is not None
            sites.append(Site(name, span, location, variable, inline))
        names = distinct_names([site.listed for site in sites], used)
        return [site._replace(name=name) for site, name in zip(sites, names, strict=True)]

    def mentions(self, site: Site, part: str) -> bool:
        """Whether any word of a site has this part."""
        return any(part in word for word in self._tokens.within(site.span))

    @cached_property
    def final(self) -> list[Site]:
        """The sites that no other builds on."""
        used = {
            word
            for site in self.sites
            for word in self._tokens.within(site.span)
            if word != site.variable_name
        }
        return [site for site in self.sites if not (site.variable and site.variable.name in used)]
