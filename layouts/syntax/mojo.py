"""Mojo source as scopes of names. Only an alias has a value; its expression goes through `ast`.

Every other name that the text binds, such as a parameter or a `var`, is declared without a value. So it
hides an outer alias of the same name, and is asked for. Only a `var` that holds a layout or a tensor,
and that nothing else assigns, keeps its value.
"""

from __future__ import annotations

import ast
import keyword
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterator

from ..core import limits
from .lexer import lex
from .nodes import Node, Unread
from .python.expressions import Expressions
from .python.lines import Line, logical_lines
from .source import Source
from .statements import Block, Function, Nested, Outline, Parameter, Statement, Variable
from .tokens import Span, Tokens, is_name

_ALIAS = ("alias", "comptime")
_VARIABLE = ("var", "let", "ref")
STRUCTS = ("struct", "trait")
_DEFINITIONS = ("fn", "def", *STRUCTS)
_CLAUSES = ("if", "elif", "else", "for", "while", "with", "try", "except", "finally")
# In prose around the code, an apostrophe opens no string.
_APOSTROPHE = re.compile(r"(?<=\w)'(?=(?:[dmst]|ll|re|ve)\b)")
# An alias of any other type, such as UInt8 or Float32, has arithmetic of its own.
_PLAIN_TYPES = (
    "Int",
    "UInt",
    "Int32",
    "UInt32",
    "IntLiteral",
    "Bool",
    "DType",
    "TensorMapSwizzle",
    "Layout",
    "Swizzle",
    "IntTuple",
)


class MojoOutline(Outline):
    def __init__(self, source: Source, followed: Collection[str] = ()) -> None:
        """`followed` are the words that show a variable to hold a layout or a tensor."""
        self._text, code, lines = logical_lines(_APOSTROPHE.sub(" ", source.text), surely_python=True)
        super().__init__(Tokens(source, *lex(code)))
        self.aliases = {self.tokens[at + 1] for at in self.tokens.positions(_ALIAS)}
        self._unread = [part for line in lines for part in self._parts(line)][::-1]  # The next is last.
        self.values: list[tuple[str, Span]] = []  # Each statement's expression, with the name that gets it.
        self._followed = frozenset(followed)
        self._assigned = Counter(self.tokens[line.start] for _, line in self._unread if self._assigns(line))
        margin = lines[0].indent - 1 if lines else 0
        statements = self._suite(margin, depth=0)
        if self._unread and self.tokens[self._unread[-1][1].start] in _DEFINITIONS:
            # The text began within a function, whose names the next one does not see.
            statements = [self._nested(Span(self._unread[-1][1].start), statements)]
        self.top = self._scope(Span(len(self.tokens)), statements + self._suite(-1, depth=0), hoisted=True)

    def block(self, span: Span) -> Block:
        return self._blocks[span]

    def expression(self, span: Span) -> Node:
        """`name[parameters]` is read as a call, since Python takes no keywords in brackets."""
        tokens, start = self.tokens, self.tokens.offsets[span.start]
        letters = list(self._text[start : tokens.offsets[span.stop - 1] + len(tokens[span.stop - 1])])
        for at in tokens.places_in("[", span[1:]):
            if (
                is_name(tokens[at - 1])
                and not keyword.iskeyword(tokens[at - 1])
                and tokens.partners[at] in span
            ):
                letters[tokens.offsets[at] - start] = "("
                letters[tokens.offsets[tokens.partners[at]] - start] = ")"
        text, expressions = "".join(letters), Expressions(tokens, {}, may_be_cpp=False)
        expressions.start_line(text, start)
        try:
            return expressions.lower(ast.parse(text, mode="eval").body)
        except (SyntaxError, ValueError):
            return Unread(tokens, span)
        except (RecursionError, MemoryError):
            raise limits.too_deep(tokens.locate(span)) from None

    def _parts(self, line: Line) -> Iterator[tuple[int, Span]]:
        """The margin and the tokens of each statement of a line, as if each had a line of its own."""
        tokens, indent = self.tokens, line.indent
        rest = Span(bisect_left(tokens.offsets, line.start), bisect_left(tokens.offsets, line.end))
        is_clause = tokens[rest.start + (tokens[rest.start] == "comptime")] in _CLAUSES
        if is_clause and (colon := tokens.find(":", rest)):
            yield indent, Span(rest.start, colon + 1)
            indent, rest = indent + 1, Span(colon + 1, rest.stop)
        while rest:
            end = tokens.find(";", rest[1:]) or rest.stop
            yield indent, Span(rest.start, end)
            rest = Span(end + 1, rest.stop)

    def _suite(self, margin: int, depth: int) -> list[Statement]:
        """The next lines, as long as they are indented past a margin."""
        statements: list[Statement] = []
        while self._unread and self._unread[-1][0] > margin:
            indent, line = self._unread.pop()
            if depth > limits.NESTING // 2:
                raise limits.too_deep(self.tokens.locate(line))
            word = self.tokens[line.start]
            if word in _DEFINITIONS or self.tokens[line.stop - 1] == ":":
                statements.append(self._compound(line, self._suite(indent, depth + 1)))
            elif word in _ALIAS and self.tokens[line.start + 2] == "[":
                statements.append(self._definition(line, line, []))
            elif word in _ALIAS or word in _VARIABLE:
                statements += self._declared(line)
            elif keyword_at := self.tokens.places_in("import", line):
                statements += self._imported(Span(keyword_at[0], line.stop))
            elif self._assigns(line) and self._assigned[word] == 1 and self._is_followed(line[2:]):
                statements.append(Variable(span=line, name=word, value=line[2:]))
                self.values.append((word, line[2:]))
            elif line := line[word == "return" :]:
                self.values.append(("", line))
        return statements

    def _assigns(self, line: Span) -> bool:
        """Whether it is `name = value`."""
        return is_name(self.tokens[line.start]) and self.tokens[line.start + 1] == "="

    def _is_followed(self, value: Span) -> bool:
        return not self._followed.isdisjoint(self.tokens.within(value))

    def _declared(self, line: Span) -> Iterator[Variable]:
        tokens = self.tokens
        equals = tokens.find("=", line) or line.stop
        colon = tokens.find(":", Span(line.start, equals)) or equals
        names, type = tokens.words[line.start + 1 : colon], tokens.words[colon + 1 : equals]
        is_plain = len(names) == 1 and all(word in _PLAIN_TYPES for word in type)
        value = Span(min(equals + 1, line.stop), line.stop)
        if tokens[line.start] not in _ALIAS:
            is_plain = is_plain and not self._assigned[names[0]] and self._is_followed(value)
        if value:
            self.values.append((names[0] if is_plain else "", value))
        known = value if is_plain else None
        return (Variable(span=line, name=name, value=known) for name in filter(is_name, names))

    def _imported(self, line: Span) -> Iterator[Variable]:
        """An imported name is declared only if it may hide an alias, since others may be the library's."""
        return (Variable(span=line, name=name) for name in self.tokens.within(line) if name in self.aliases)

    def _compound(self, header: Span, inner: list[Statement]) -> Statement:
        """Its scope takes in the header, where its parameters may be used too."""
        tokens = self.tokens
        span = Span(header.start, self._unread[-1][1].start if self._unread else len(tokens))
        if tokens[header.start] in _DEFINITIONS:
            return self._definition(header, span, inner)
        looped = header[: (tokens.find("in", header) or header.start) - header.start]
        own = [Variable(span=header[:1], name=word) for word in tokens.within(looped) if is_name(word)]
        return self._nested(span, [*own, *inner])

    def _nested(self, span: Span, statements: list[Statement]) -> Nested:
        self._blocks[span] = self._scope(span, statements)
        return Nested(span=span, body=span)

    def _definition(self, header: Span, span: Span, inner: list[Statement]) -> Statement:
        """A function, a struct, or an alias that has parameters. None of them is ever run."""
        tokens, name = self.tokens, self.tokens[header.start + 1]
        colons = (at for at in tokens.places_in(":", header[:-1]) if is_name(tokens[at - 1]))
        parameters = tuple(Parameter(span=Span(at - 1, at), name=tokens[at - 1]) for at in colons)
        self._blocks[span] = self._scope(span, inner, hoisted=tokens[header.start] in STRUCTS)
        return Function(
            span=span, name=name, parameters=parameters, name_at=header.start + 1, returns=Span(0), body=span
        )

    def _scope(self, span: Span, statements: list[Statement], hoisted: bool = False) -> Block:
        """A name that one scope defines in two ways has no value."""
        names: dict[str, Variable] = {}
        for statement in statements:
            if isinstance(statement, Variable | Function):
                value = statement.value if isinstance(statement, Variable) else None
                first = names.setdefault(
                    statement.name, Variable(span=statement.span, name=statement.name, value=value)
                )
                if self.tokens.within(first.value or Span(0)) != self.tokens.within(value or Span(0)):
                    first.value = None
        return Block(span, statements, {name: [first] for name, first in names.items()}, hoisted=hoisted)
