"""Python source, or a log of printed lines, as blocks of statements."""

from __future__ import annotations

import ast
import re
from bisect import bisect_left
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
    Outline,
    Record,
    Statement,
    Variable,
)
from ..tokens import Span, Tokens, is_name
from .expressions import SELF, Expressions
from .lines import Line, logical_lines
from .statements import given_names, imported_names, is_printed_layout, labelled, lowered, parameters

# `ast` takes these clauses only after another, so each is given to it as an `if` of the same length.
_CLAUSES = re.compile(r"elif\b|(?:else|finally)(?=\s*+:)")
_RUN_ONCE = frozenset(("if", "elif", "else", "with", "try", "except", "finally", "match", "case"))
_HEADERS = _RUN_ONCE | {"for", "while", "class", "def", "async"}
# Python would take `Swizzle<3,3,3>{}` for comparisons, and warns of a number such as `1in`.
_NOT_PYTHON = re.compile(
    r"\b[A-Z]\w*+<(?:(?!\b(?:and|or|if|else)\b).){0,4000}?>\s*+[{(>]|\b\d++(?:and|or|i[fns]|else|for|not)"
)
_Definition = ast.FunctionDef | ast.AsyncFunctionDef
_Compound = (
    _Definition | ast.ClassDef | ast.If | ast.For | ast.AsyncFor | ast.While | ast.With | ast.AsyncWith
)
_GOES_ON = frozenset((",", "<", "=", "o", "::"))


class PythonOutline(Outline):
    """A line that is no Python is left to the parser of printed layouts."""

    def __init__(self, source: Source, surely_python: bool) -> None:
        self._text, code, self._lines = logical_lines(source.text, surely_python)
        super().__init__(Tokens(source, *lex(code)))
        self._expressions = Expressions(self.tokens, self.parsed, may_be_cpp=not surely_python)
        self._next = 0  # The first line that has not been read.
        statements = self._suite(0) if self._lines else []
        while self._next < len(self._lines):  # The text began within a block whose header is cut off.
            if statements[1:] or (statements and not isinstance(statements[0], Nested)):
                body = self._as_block(statements)
                statements = [Nested(span=body, body=body, header=Span(0), repeats=True)]
            statements += self._suite(0)
        self.top = Block(Span(len(self.tokens)), statements)
        self._declare(self.top)

    def block(self, span: Span) -> Block:
        return self._blocks[span] if span else Block(span)

    def _as_block(self, statements: list[Statement]) -> Span:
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
                statements += self._decorator(self._lines[self._next])
                self._next += 1
            else:
                statements += self._statement(depth, tuple(decorators))
                decorators.clear()
        return statements

    def _decorator(self, line: Line) -> list[Statement]:
        """A decorator that is called is a statement too, since the call may change its arguments."""
        match self._parse(line._replace(start=line.start + 1), is_header=False):
            case [ast.Expr(value=ast.Call()) as call]:
                return lowered(self._expressions, call)
        return []

    def _parse(self, line: Line, is_header: bool) -> list[ast.stmt] | None:
        text = self._text[line.start : line.end]
        if _NOT_PYTHON.search(text) and not is_header:
            return None
        self._expressions.start_line(text, line.start)
        if clause := _CLAUSES.match(text):
            text = ("if  " if clause[0] == "elif" else "if 1".ljust(clause.end())) + text[clause.end() :]
        try:
            trees = ast.parse(f"{text} pass" if is_header and text.endswith(":") else text).body
        except (SyntaxError, ValueError):
            return None
        except (RecursionError, MemoryError):
            raise limits.too_deep(self.tokens.locate(self._span(line))) from None
        # To Python, the printed layout `(_8):(_2)` is an annotation.
        if any(map(is_printed_layout, trees)):
            return None
        for tree in trees:
            self.bindings.update(given_names(tree, nests=":" in text or "for" in text))
            for name, origin in imported_names(tree) if "import" in text else ():
                self.imported.setdefault(name, set()).add(origin)
        return trees

    def _statement(self, depth: int, decorators: tuple[str, ...]) -> list[Statement]:
        line = self._lines[self._next]
        span = self._span(line)
        self._next += 1
        word, opens_block = self.tokens[span.start], self.tokens[span.stop - 1] == ":"
        trees = self._parse(line, word in _HEADERS)
        if trees and isinstance(trees[0], _Compound):
            return [self._compound(trees[0], line, depth, decorators)]
        if trees is not None:
            return [statement for tree in trees for statement in lowered(self._expressions, tree)]
        is_clause = word in _HEADERS and self.tokens.find(":", span) is not None
        if is_clause or (opens_block and word.islower() and self._is_indented(line)):
            return [self._unread_block(span, line, depth)]
        statements = self._printed(span)
        self.bindings.update(found.name for found in statements if isinstance(found, Variable))
        return statements

    def _is_indented(self, header: Line) -> bool:
        return self._next < len(self._lines) and self._lines[self._next].indent > header.indent

    def _unread_block(self, header: Span, line: Line, depth: int) -> Statement:
        """Such as `try`, `except`, `match` and `case`, or a header in another language."""
        tokens = self.tokens
        names = tuple(filter(is_name, tokens.within(header)))
        colon = tokens.find(":", header) or header.stop
        assigned = (
            at for at in header if at < colon or tokens[at + 1].endswith("=") or tokens[at + 1] == ","
        )
        self.bindings.update(SELF + tokens[at] if tokens[at - 1] == "." else tokens[at] for at in assigned)
        body = self._as_block([Opaque(span=header[1:], names=names), *self._indented(line, depth)])
        repeats = tokens[header.start] not in _RUN_ONCE
        return Nested(span=Span(header.start, body.stop), body=body, header=Span(0), repeats=repeats)

    def _indented(self, header: Line, depth: int) -> list[Statement]:
        """The lines under a header. In pasted text their margins need not agree."""
        statements = []
        while self._is_indented(header):
            statements += self._suite(depth + 1)
        return statements

    def _compound(self, tree: _Compound, line: Line, depth: int, decorators: tuple[str, ...]) -> Statement:
        expressions, span = self._expressions, self._span(line)
        word, opens_block = self.tokens[span.start], self.tokens[span.stop - 1] == ":"
        header = span if opens_block else Span(span.start, expressions.span(tree.body[0]).start)
        inner = [statement for part in tree.body for statement in lowered(expressions, part)]
        tree.body.clear()
        # The header is lowered before the next line is parsed.
        if isinstance(tree, _Definition):
            signature = parameters(expressions, tree.args)
        elif isinstance(tree, ast.If) and word in ("if", "elif"):
            header = expressions.lower(tree.test).span
        else:
            expressions.registered(expressions.unread(header, tree))
        body = self._as_block(inner + self._indented(line, depth) if opens_block else inner)
        whole = Span(span.start, max(span.stop, body.stop))
        if word == "if":
            branch = Branch(span=whole, condition=header, then=body, otherwise=None)
            return self._with_else(branch, line, depth)
        if not isinstance(tree, _Definition | ast.ClassDef):
            return Nested(span=whole, body=body, header=header, repeats=word not in _RUN_ONCE)
        self._declare(self.block(body))
        if isinstance(tree, ast.ClassDef):
            return Record(span=whole, name=tree.name, bases=header, body=body)
        is_lazy = word == "async" or self.tokens.places_in("yield", body)
        return Function(
            span=whole,
            name=tree.name,
            parameters=signature,
            name_at=span.start + (2 if word == "async" else 1),
            returns=Span(0),
            body=body,
            decorators=(*decorators, "yield") if is_lazy else decorators,
        )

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
                branch.otherwise = self._as_block(clause)
            case _:
                branch.otherwise = self._as_block(clause)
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
            if tokens[part.stop - 1] == ":":  # print_tensor has one before its table.
                part = part[:-1]
            statements += [labelled(tokens, part)] if part else []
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
            for name in statement.names if isinstance(statement, Opaque) else ():
                scope.unread_names[name] = Variable(span=statement.span, name=name, constant=False)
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
