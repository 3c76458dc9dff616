"""Python source, or a log of printed lines, as blocks of statements."""

from __future__ import annotations

import ast
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator

from ...core import limits
from ..lexer import lex
from ..nodes import Node, Unread
from ..source import Source
from ..statements import (
    Block,
    Branch,
    Declaration,
    Expression,
    Function,
    Global,
    Nested,
    Opaque,
    Record,
    Statement,
    Variable,
)
from ..tokens import Span, Tokens, is_name
from .expressions import SELF, Expressions
from .lines import Line, logical_lines
from .statements import lowered, parameters

# `ast` takes these clauses only after another, so each is given to it as an `if` of the same length.
_CLAUSES = re.compile(r"elif\b|(?:else|finally)(?=\s*+:)")
_HEADERS = frozenset(
    [
        "if",
        "elif",
        "else",
        "for",
        "while",
        "with",
        "try",
        "except",
        "finally",
        "class",
        "def",
        "async",
        "match",
        "case",
    ]
)
# Python would take `Swizzle<3,3,3>{}` for comparisons, and warns of a number such as `1in`.
_NOT_PYTHON = re.compile(r"\b[A-Z]\w*+<[^\n]{0,4000}?>\s*+[{(>]|\b\d++(?:and|or|i[fns]|else|for|not)")
_GOES_ON = frozenset((",", "<", "=", "o", "::"))


class PythonOutline:
    """A line that is no Python is left to the parser of printed layouts."""

    def __init__(self, source: Source, surely_python: bool) -> None:
        self._text, code, self._lines = logical_lines(source.text, surely_python)
        self.tokens = Tokens(source, *lex(code))
        self.parsed: dict[Span, Node] = {}
        self.attribute_stores = Counter[str]()  # How often each `self.x` is assigned in the whole text.
        self._expressions = Expressions(self.tokens, self.parsed, may_be_cpp=not surely_python)
        self._blocks: dict[Span, Block] = {}
        self._next = 0  # The first line that has not been read.
        statements = self._suite(0) if self._lines else []
        while self._next < len(self._lines):  # The text began within a block whose header is cut off.
            if statements[1:] or (statements and not isinstance(statements[0], Nested)):
                body = self._filed(statements)
                statements = [Nested(span=body, body=body, header=Span(0))]
            statements += self._suite(0)
        self.top = Block(Span(len(self.tokens)), statements)
        self._declare(self.top)

    def block(self, span: Span) -> Block:
        return self._blocks[span] if span else Block(span)

    def _filed(self, statements: list[Statement]) -> Span:
        if not statements:
            return Span(0)
        span = Span(statements[0].span.start, statements[-1].span.stop)
        self._blocks[span] = Block(span, statements)
        return span

    def _span(self, line: Line) -> Span:
        return Span(bisect_left(self.tokens.offsets, line.start), bisect_left(self.tokens.offsets, line.end))

    def _suite(self, depth: int) -> list[Statement]:
        """The next line, and those after it that are indented as far or further."""
        if depth > limits.NESTING // 2:  # Python itself takes no more.
            raise limits.too_deep(self.tokens.locate(self._span(self._lines[self._next])))
        indent, statements, decorators = self._lines[self._next].indent, [], []
        while self._next < len(self._lines) and self._lines[self._next].indent >= indent:
            span = self._span(self._lines[self._next])
            if self.tokens[span.start] == "@":
                decorators.append(self.tokens[span.start + 1])
                self._next += 1
            else:
                statements += self._statement(depth, tuple(decorators))
                decorators.clear()
        return statements

    def _parse(self, line: Line, is_header: bool) -> list[ast.stmt] | None:
        text = self._text[line.start : line.end]
        if _NOT_PYTHON.search(text) and not is_header:
            return None
        self._expressions.start_line(text, line.start)
        if clause := _CLAUSES.match(text):
            text = ("if  " if clause[0] == "elif" else "if 1".ljust(clause.end())) + text[clause.end() :]
        try:
            trees = ast.parse(f"{text} pass" if is_header and text.endswith(":") else text).body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None
        # To Python, the printed layout `(_8):(_2)` is an annotation.
        return None if any(map(_is_printed_layout, trees)) else trees

    def _statement(self, depth: int, decorators: tuple[str, ...]) -> list[Statement]:
        line = self._lines[self._next]
        span = self._span(line)
        self._next += 1
        word, opens_block = self.tokens[span.start], self.tokens[span.stop - 1] == ":"
        trees = self._parse(line, word in _HEADERS)
        if trees and hasattr(trees[0], "body"):
            return [self._compound(trees[0], line, depth, decorators)]
        if trees is not None:
            return [statement for tree in trees for statement in lowered(self._expressions, tree)]
        is_clause = word in _HEADERS and self.tokens.find(":", span) is not None
        if is_clause or (opens_block and word.islower() and self._is_indented(line)):
            return [self._unread_block(span, line, depth)]
        return self._printed(span)

    def _is_indented(self, header: Line) -> bool:
        return self._next < len(self._lines) and self._lines[self._next].indent > header.indent

    def _unread_block(self, header: Span, line: Line, depth: int) -> Statement:
        """Such as `try`, `except`, `match` and `case`, or a header in another language."""
        names = tuple(filter(is_name, self.tokens.within(header)))
        inner = self._suite(depth + 1) if self._is_indented(line) else []
        body = self._filed([Opaque(span=header[1:], names=names), *inner])
        return Nested(span=Span(header.start, body.stop), body=body, header=Span(0))

    def _compound(self, tree: ast.stmt, line: Line, depth: int, decorators: tuple[str, ...]) -> Statement:
        expressions, span = self._expressions, self._span(line)
        first: list[ast.stmt] = tree.body  # type: ignore[attr-defined]
        opens_block = self.tokens[span.stop - 1] == ":"
        header = span if opens_block else Span(span.start, expressions.span(first[0]).start)
        is_branch = isinstance(tree, ast.If) and self.tokens[span.start] == "if"
        inner = [statement for part in first for statement in lowered(expressions, part)]
        first.clear()
        signature = parameters(expressions, tree.args) if isinstance(tree, ast.FunctionDef) else ()
        if isinstance(tree, ast.If) and self.tokens[span.start] in ("if", "elif"):
            header = expressions.lower(tree.test).span
        elif not isinstance(tree, ast.FunctionDef):
            expressions.filed(expressions.unread(header, tree))
        inner += self._suite(depth + 1) if opens_block and self._is_indented(line) else []
        body = self._filed(inner)
        whole = Span(span.start, max(span.stop, body.stop))
        if isinstance(tree, ast.FunctionDef | ast.ClassDef):
            self._declare(self.block(body))
        if isinstance(tree, ast.ClassDef):
            return Record(span=whole, name=tree.name, bases=Span(0), body=body)
        if isinstance(tree, ast.FunctionDef):
            yields = ("yield",) if self.tokens.places_in("yield", body) else ()
            return Function(
                span=whole,
                name=tree.name,
                parameters=signature,
                name_at=span.start + 1,
                returns=Span(0),
                body=body,
                decorators=(*decorators, *yields),
            )
        if is_branch:
            return self._with_else(
                Branch(span=whole, condition=header, then=body, otherwise=None), line, depth
            )
        return Nested(span=whole, body=body, header=header)

    def _with_else(self, branch: Branch, line: Line, depth: int) -> Branch:
        """Add the `elif` or `else` that follows. Without its `if`, either is read as a loop is."""
        if self._next == len(self._lines) or self._lines[self._next].indent != line.indent:
            return branch
        word = self.tokens[self._span(self._lines[self._next]).start]
        if word not in ("elif", "else"):
            return branch
        clause = self._statement(depth + 1, ())
        match clause:
            case [Nested(header=header) as block] if header and word == "else":
                branch.otherwise = block.body
            case [Nested(header=header) as block] if header:
                inner = Branch(span=block.span, condition=header, then=block.body, otherwise=None)
                clause = [self._with_else(inner, line, depth + 1)]
                branch.otherwise = self._filed(clause)
            case _:
                branch.otherwise = self._filed(clause)
        branch.span = Span(branch.span.start, clause[-1].span.stop) if clause else branch.span
        return branch

    def _printed(self, span: Span) -> list[Statement]:
        """The statements of a line that is no Python, which may go on in the next lines."""
        tokens, statements = self.tokens, list[Statement]()
        while self._next < len(self._lines) and (
            tokens[span.stop - 1] in _GOES_ON or tokens[span.stop] in (",", ">", "o")
        ):
            span = Span(span.start, self._span(self._lines[self._next]).stop)
            self._next += 1
        while span:
            end = tokens.find(";", span)
            part, span = (span, Span(0)) if end is None else (Span(span.start, end), Span(end + 1, span.stop))
            part = (
                part[:-1] if tokens[part.stop - 1] == ":" else part
            )  # print_tensor has one before its table.
            statements += [_labelled(tokens, part)] if part else []
        return statements

    def _declare(self, scope: Block) -> None:
        """Make a block the scope of every name that is assigned in it, at any depth."""
        scope.hoisted, outer = True, set[str]()
        for statement in self._in_scope(scope):
            found: list[Declaration] = [statement] if isinstance(statement, Declaration) else []
            outer.update(statement.names if isinstance(statement, Global) else ())
            for name in self._bound_by_expressions(statement):
                found.append(Variable(span=statement.span, name=name, constant=False))
            for declaration in found:
                scope.names.setdefault(declaration.name, []).append(declaration)
                self.attribute_stores[declaration.name] += declaration.name.startswith(SELF)
        for name in outer if scope.span.start else ():  # At the top, `global` changes nothing.
            scope.names.pop(name, None)
        closures = self._expressions.closures
        while closures and closures[-1][0].start >= scope.span.start and scope.span:
            scope.closures.append(closures.pop())

    def _in_scope(self, block: Block) -> Iterator[Statement]:
        for statement in block.statements:
            yield statement
            for body in () if isinstance(statement, Declaration) else statement.bodies:
                yield from self._in_scope(self.block(body))

    def _bound_by_expressions(self, statement: Statement) -> tuple[str, ...]:
        """The names that a loop, a `with`, a `del` or an assignment that is not read binds."""
        span = statement.header if isinstance(statement, Nested) else statement.span
        node = self.parsed.get(span) if span and isinstance(statement, Nested | Expression) else None
        return node.binds if isinstance(node, Unread) else ()


def python_expression(text: str, name: str) -> Node | None:
    """A short text as one expression of Python; None if it is not one."""
    outline = PythonOutline(Source.of(text, name), surely_python=False)
    match outline.top.statements:
        case [Expression(span=span)]:
            return outline.parsed.get(span)
    return None


def _is_printed_layout(tree: ast.stmt) -> bool:
    return (
        isinstance(tree, ast.AnnAssign)
        and isinstance(tree.target, ast.Name)
        and not _is_label(tree.target.id)
    )


def _labelled(tokens: Tokens, span: Span) -> Statement:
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
