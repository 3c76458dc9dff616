"""A text in C++, Python or printed lines: the layouts in it, and their values."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from ...core.dtypes import DType
from ...core.errors import LimitError, Location, quoted
from ..cpp import arithmetic, assertions
from ..cpp.defines import Define, Defines
from ..cpp.evaluator import Evaluator
from ..cpp.parser import Parser
from ..cpp.preprocess import Preprocessor
from ..cpp.program import Program
from ..cpp.scopes import Frame, frame_at
from ..cpp.statements import (
    Branch,
    Declaration,
    Function,
    Nested,
    Parameter,
    Record,
    Return,
    Statement,
    Variable,
)
from ..cpp.syntax import Binary, Call, Name, Node
from ..cpp.tokens import Span, Tokens, is_name, lex
from ..cpp.values import Argument, Builtin, Overloads, Unsupported, Use, Value, gather, integers
from ..source import Source
from .lines import line_tokens
from .parser import Keyword, ScriptParser
from .values import ScriptLibrary, Static, joined

_PYTHON = re.compile(r"^[ \t]*+(?:def|import|from|class) \w[^;{\n]*+$|\b(?:cute|gl|ttgl)\.\w", re.MULTILINE)
_CPP = re.compile(
    r"(?<![.\w])(?:using|auto|typedef|constexpr|struct|template|namespace)[ <]|#[ ]*+(?:include|define|if)\b"
    r"|[\w>] \w++ ?(?:=[^;\n]{0,400}+)?;"
)
_STATEMENT_END = re.compile(r";[ \t]*+(?:$|//)|^#include", re.MULTILINE)
_SAMPLE = 200_000  # Characters.
_WRAPPERS = frozenset(("decltype", "typename", "const", "constexpr", "(", "::", "."))
_ALL_STEPS = 1_000_000  # For everything that is evaluated in one text.
_MOST_SITES = 1000
_MOST_WORDS = 300_000  # About 30,000 lines.
_WORD = re.compile(r"\w++|\S")


def _is_cpp(text: str) -> bool:
    """A comment in either language may look like the other, so the signs are counted."""
    python, statements = (len(sign.findall(text[:_SAMPLE])) for sign in (_PYTHON, _STATEMENT_END))
    return statements > python if python else bool(_CPP.search(text))


class ScriptEvaluator(Evaluator):
    python = False

    def parser(self, span: Span, frame: Frame, tokens: Tokens | None = None) -> Parser:
        return ScriptParser.like(super().parser(span, frame, tokens))

    def value(self, node: Node, frame: Frame) -> Value:
        match node:
            case Binary(operator="/" | "%") if self.python:  # Python rounds down, and C++ towards zero.
                left, right = integers(self.arguments((node.left, node.right), frame))
                if right:
                    return left // right if node.operator == "/" else left % right
            case Binary(operator="+" | "*") if self.python:
                sides = self.arguments((node.left, node.right), frame)
                gather(side.value for side in sides)
                if whole := joined(node.operator, *sides):
                    return whole
                return self._arithmetic(node, *gather(side.number for side in sides))
            case Name(word="width" | "primitive_bitwidth", owner=Node() as owner):
                if isinstance(dtype := super().value(owner, frame), DType):
                    return dtype.bits
            case Call() if any(isinstance(argument, Keyword) for argument in node.arguments):
                if isinstance(super().value(node.callee, frame), Overloads):
                    return self.unknown(node, str(node), named=False, why="it passes arguments by keyword")
        if isinstance(node, Call) and node.arguments and (template := self._template(node.callee, frame)):
            return template.run(Use(node, frame, self, (), self.arguments(node.arguments, frame)))
        value = super().value(node, frame)
        if isinstance(value, Builtin) and isinstance(node, Name) and _stands_alone(node):
            return self.unknown(node, node.word, named=True)  # The user's own `S` or `size`, not CuTe's.
        return value

    def initial(self, variable: Variable, frame: Frame) -> Value:
        deduced = variable.type and self.tokens[variable.type.stop - 1] == "auto"
        if deduced and variable.value and variable.part is None and not isinstance(variable, Parameter):
            given = self.at(variable.value, frame)
            if all(isinstance(self.value(leaf, frame), Static) for leaf in _operands(given.node)):
                return Static(given.integer())
        return super().initial(variable, frame)

    def _arithmetic(self, node: Binary, left: float, right: float) -> Value:
        try:
            return arithmetic.binary(node.operator, left, right)
        except ArithmeticError as error:
            raise node.error(f"{error} in {quoted(node)}") from None

    def _template(self, callee: Node, frame: Frame) -> Builtin | None:
        """A library's template that is called as Python does, such as Layout((4, 8), (8, 1))."""
        plain = isinstance(callee, Name) and callee.arguments is None and callee.word in ("Layout", "Swizzle")
        value = super().value(callee, frame) if plain else None
        return value if isinstance(value, Builtin) else None


def _operands(node: Node) -> list[Node]:
    return [*_operands(node.left), *_operands(node.right)] if isinstance(node, Binary) else [node]


def _stands_alone(node: Name) -> bool:
    written = len(node.span) == 1 and node.tokens[node.span.start] == node.word
    return written and node.tokens[node.span.stop] not in ("(", "{", ".")


class Site(NamedTuple):
    """A place whose value is a layout."""

    name: str
    span: Span
    location: Location
    variable: Variable | None = None  # Set if the site is all of its value.
    inline: bool = False  # It is part of a larger expression.


class Script:
    def __init__(self, source: Source, define: Define | None, library: ScriptLibrary) -> None:
        if next(islice(_WORD.finditer(source.text), _MOST_WORDS, None), None):
            raise LimitError(
                f"the text has more words and signs than the limit of {_MOST_WORDS:,}; give less"
            )
        self.defines = Defines(define)
        self._library = library
        self._steps = 0
        self._python = not _is_cpp(source.text)
        if self._python:
            tokens = line_tokens(source)
        else:
            tokens = Preprocessor(source, self.defines, library.macro, self._decide).tokens
        self._program = Program(tokens, self.defines, library)
        self._tokens = tokens

    def _decide(self, condition: Tokens) -> bool:
        ev = Evaluator(Program(Tokens.of(""), self.defines, self._library))
        return Argument(ev.parser(Span(len(condition)), ev.root, condition).whole(), ev.root, ev).truth()

    def spend(self, steps: int) -> None:
        self._steps += steps

    @property
    def exhausted(self) -> bool:
        return self._steps > _ALL_STEPS

    def _evaluator(self) -> ScriptEvaluator:
        if self.exhausted:
            raise LimitError(
                f"reading this text takes more than the limit of {_ALL_STEPS:,} steps; give less"
            )
        ev = ScriptEvaluator(self._program)
        ev.python = self._python
        return ev

    def between(self, source: Source, start: int, end: int) -> Argument:
        """The expression at some offsets of a text."""
        tokens, ev = Tokens(source), self._evaluator()
        for word, offset, _ in lex(source.text, start, end):
            tokens.words.append(word)
            tokens.offsets.append(offset)
        self._steps += len(tokens)
        return Argument(ev.parser(Span(len(tokens)), ev.root, tokens).whole(), ev.root, ev)

    def evaluate(self, site: Site) -> Argument:
        """A site's value. Its evaluator holds the notes and warnings."""
        ev = self._evaluator()
        frame = ev.home = frame_at(ev.outline, ev.root, site.span.start)
        try:
            for outer in frame.chain():
                assertions.check(ev, outer)
            if site.variable:
                return Argument(Node(ev.tokens, site.span), frame, ev, ev.initial(site.variable, frame))
            parser = ev.parser(site.span, frame)
            node = parser.head() if site.inline else parser.whole()
            return Argument(node, frame, ev, ev.value(node, frame))
        except Unsupported as error:
            raise ev.tokens.error(f"this cannot be evaluated: {error}", site.span) from None
        finally:
            self._steps += ev.steps + 20

    def _walk(self, statements: Sequence[Statement], holder: str) -> Iterator[tuple[Statement, str]]:
        """Each innermost statement, with the name of the function or struct around it."""
        for statement in statements:
            if not isinstance(statement, Function | Record | Nested | Branch):
                yield statement, holder
                continue
            bodies = (
                (statement.then, statement.otherwise) if isinstance(statement, Branch) else (statement.body,)
            )
            name = statement.name if isinstance(statement, Declaration) else holder
            for body in filter(None, bodies):
                yield from self._walk(self._program.outline.block(body).statements, name)

    def _is_printed(self, span: Span) -> bool:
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
            return not rest or rest[0] in self._library.accessors or rest[0] == "o"
        if tokens[at] in ("conditional_t", "conditional") or tokens[at] in self._library.carriers:
            inner = {*known, *self._library.makers, ":"}
            return not inner.isdisjoint(tokens.words[at : span.stop]) and "shape" not in rest
        return self._starts_layout(at) or self._is_printed(span)

    def _starts_layout(self, at: int) -> bool:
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
                yield Span(at, end)
            at = end

    def _found(self) -> Iterator[tuple[str, Span, Variable | None, bool]]:
        known: set[str] = set()
        for statement, holder in self._walk(self._program.top.statements, ""):
            variable = statement if isinstance(statement, Variable) else None
            if variable:
                span, name = variable.value or variable.type, variable.name
            else:
                span, name = (
                    (statement.value, holder) if isinstance(statement, Return) else (statement.span, "")
                )
            if span and self._is_layout(span, known):
                if not variable or variable.part in (None, 1):  # The first of make_layout_tv's is its tile.
                    known |= {name} - {""}
                    yield name, span, variable, False
            elif span and not (variable and variable.part):
                yield from (("", inner, None, True) for inner in self._inside(span))

    @cached_property
    def sites(self) -> list[Site]:
        """The layouts of the text, in its order, each under a name of its own."""
        found = list(islice(self._found(), _MOST_SITES + 1))
        if len(found) > _MOST_SITES:
            raise LimitError(
                f"the text holds more layouts than the limit of {_MOST_SITES:,}; give less of it"
            )
        counts, taken, sites = Counter(name for name, *_ in found), Counter[str](), []
        for name, span, variable, inline in found:
            location = self._tokens.locate(span)
            assert location is not None
            if not name or counts[name] > 1:
                name = f"{name or 'layout'}@{location.line}"
            taken[name] += 1
            name += f".{taken[name]}" if taken[name] > 1 else ""
            sites.append(Site(name, span, location, variable, inline))
        return sites

    def mentions(self, site: Site, part: str) -> bool:
        """Whether any word of a site has this part."""
        return any(part in word for word in self._tokens.words[site.span.start : site.span.stop])

    @cached_property
    def final(self) -> list[Site]:
        """The sites that no other builds on."""
        used = {
            word
            for site in self.sites
            for word in self._tokens.words[site.span.start : site.span.stop]
            if not (site.variable and site.variable.name == word)
        }
        return [site for site in self.sites if not (site.variable and site.variable.name in used)]
