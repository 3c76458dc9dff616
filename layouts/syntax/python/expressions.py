"""Python's expressions, from `ast` to our nodes. What no rule here names is `Unread`."""

from __future__ import annotations

import ast
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import partial

from ...core import limits
from ..nodes import Call, Expand, Keyword, Literal, Name, Node, PythonOperation, Unread
from ..tokens import Span, Tokens

SELF = "self."  # An attribute of `self` is read as one name that starts so.
OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.LShift: "<<",
    ast.RShift: ">>",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.BitXor: "^",
    ast.USub: "-",
    ast.UAdd: "+",
    ast.Invert: "~",
    ast.Not: "not",
    ast.And: "and",
    ast.Or: "or",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Is: "is",
    ast.IsNot: "is not",
    ast.In: "in",
    ast.NotIn: "not in",
}
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_DEFERRED = (ast.Lambda, ast.GeneratorExp)
_STACK_CHECK = 40  # The levels of nesting between two looks at the stack.


def variable_name(target: ast.AST) -> str | None:
    """`x` or `self.x`."""
    match target:
        case ast.Name(id=name):
            return name
        case ast.Attribute(value=ast.Name(id="self"), attr=name):
            return SELF + name
    return None


def bound_names(tree: ast.AST) -> Iterator[str]:
    """Every name that something in a tree assigns. Any object may be `self`, so its attributes count."""
    for part in (tree,) if isinstance(tree, ast.Name) else ast.walk(tree):
        match part:
            case ast.Name(ctx=ast.Store() | ast.Del()):
                yield part.id
            case ast.Attribute(ctx=ast.Store() | ast.Del()):
                yield SELF + part.attr


class Expressions:
    """Lowers the expressions of one text, and stores each under its span of tokens."""

    def __init__(self, tokens: Tokens, parsed: dict[Span, Node], may_be_cpp: bool) -> None:
        self.tokens = tokens
        self.closures: list[tuple[Span, tuple[str, ...]]] = []  # Each with the names that are its own.
        self._parsed = parsed
        self._may_be_cpp = may_be_cpp
        self._start, self._encoded = 0, b""
        self._depth = 0

    def start_line(self, line: str, start: int) -> None:
        """Say where the text that `ast` parsed stands. `ast` counts columns in bytes."""
        self._start, self._encoded = start, b"" if line.isascii() else line.encode(errors="replace")

    def span(self, tree: ast.expr | ast.stmt | ast.arg | ast.keyword) -> Span:
        first, last = tree.col_offset, tree.end_col_offset or 0
        if self._encoded:
            first, last = (len(self._encoded[:column].decode(errors="ignore")) for column in (first, last))
        offsets = self.tokens.offsets
        return Span(
            max(bisect_right(offsets, self._start + first) - 1, 0), bisect_left(offsets, self._start + last)
        )

    def registered(self, node: Node) -> Node:
        self._parsed[node.span] = node
        return node

    def lower(self, tree: ast.expr) -> Node:
        self._depth += 1
        if self._depth > limits.OPERATORS:
            raise limits.too_deep(self.tokens.locate(self.span(tree)))
        if self._depth % _STACK_CHECK:
            node = self._node(tree)
        else:
            node = limits.with_stack_room(partial(self._node, tree))
        self._depth -= 1
        return self.registered(node)

    def operation(self, span: Span, operator: str, *operands: Node) -> Node:
        return PythonOperation(self.tokens, span, operator, operands, self._may_be_cpp)

    def unread(self, span: Span, *trees: ast.AST) -> Unread:
        """Code that may do anything with the values in it."""
        parts = tuple(map(self.lower, (part for tree in trees for part in _outermost(tree))))
        return Unread(self.tokens, span, parts, tuple(name for tree in trees for name in bound_names(tree)))

    def _is_blanked(self, string: Span) -> bool:
        """Whether a string has escapes or line breaks, of which `ast` was shown only spaces."""
        tokens, last = self.tokens, string.stop - 1
        written = tokens.source.text[tokens.offsets[string.start] : tokens.offsets[last] + len(tokens[last])]
        return "\\" in written or "\n" in written

    def _node(self, tree: ast.expr) -> Node:
        tokens, span, lower = self.tokens, self.span(tree), self.lower
        operation = partial(self.operation, span)
        if name := variable_name(tree):
            return Name(tokens, span, name)
        match tree:
            case ast.Constant(value=str()) if self._is_blanked(span):
                pass
            case ast.Constant(value=int() | float() | str() as value):
                return Literal(tokens, span, value)
            case ast.Constant(value=None):
                return Name(tokens, span, "None")
            case ast.Attribute():
                return Name(tokens, span, tree.attr, lower(tree.value))
            case ast.Call() if all(keyword.arg for keyword in tree.keywords):
                keywords = (Keyword(tokens, self.span(k), k.arg or "", lower(k.value)) for k in tree.keywords)
                return Call(tokens, span, lower(tree.func), (*map(lower, tree.args), *keywords))
            case ast.Starred():
                return Expand(tokens, span, lower(tree.value))
            case ast.IfExp():
                return operation("if", lower(tree.test), lower(tree.body), lower(tree.orelse))
            case ast.List():
                return operation("list", *map(lower, tree.elts))
            case ast.Tuple():
                enclosed = tokens[span.start] == "(" and tokens.after(span.start) == span.stop
                return operation("tuple" if enclosed else "commas", *map(lower, tree.elts))
            case ast.Subscript(ctx=ast.Store() | ast.Del()):
                pass
            case ast.Subscript(slice=ast.Slice() as cut):
                bounds = (cut.lower, cut.upper, cut.step)
                ends = (lower(end) if end else Name(tokens, span, "None") for end in bounds)
                return operation("slice", lower(tree.value), *ends)
            case ast.Subscript():
                return operation("item", lower(tree.value), lower(tree.slice))
            case ast.UnaryOp():
                return operation(OPERATORS[type(tree.op)], lower(tree.operand))
            case ast.BinOp() if type(tree.op) in OPERATORS:
                return operation(OPERATORS[type(tree.op)], lower(tree.left), lower(tree.right))
            case ast.BoolOp():
                return operation(OPERATORS[type(tree.op)], *map(lower, tree.values))
            case ast.Compare() if not (self._may_be_cpp and _groups_otherwise_in_cpp(tree)):
                sides = list(map(lower, (tree.left, *tree.comparators)))
                tests = [
                    operation(OPERATORS[type(op)], *sides[at : at + 2]) for at, op in enumerate(tree.ops)
                ]
                return operation("and", *tests) if tests[1:] else tests[0]
            case ast.NamedExpr():
                return Unread(tokens, span, (lower(tree.value),), (tree.target.id,))
            case ast.Lambda():
                self.closures.append(
                    (span, tuple(a.arg for a in ast.walk(tree.args) if isinstance(a, ast.arg)))
                )
            case _ if isinstance(tree, _COMPREHENSIONS):
                own = (name for loop in tree.generators for name in bound_names(loop.target))
                self.closures.append((span, tuple(own)))
        children = (part for child in ast.iter_child_nodes(tree) for part in _outermost(child))
        # The target of a comprehension may be an attribute.
        binds = (
            (name for name in bound_names(tree) if SELF in name) if isinstance(tree, _COMPREHENSIONS) else ()
        )
        return Unread(tokens, span, tuple(map(lower, children)), tuple(binds), isinstance(tree, _DEFERRED))


def _outermost(tree: ast.AST) -> Iterator[ast.expr]:
    """The tree if it is an expression, and else the expressions directly in it."""
    if isinstance(tree, ast.expr):
        yield tree
    else:
        for child in ast.iter_child_nodes(tree):
            yield from _outermost(child)


def _groups_otherwise_in_cpp(test: ast.Compare) -> bool:
    """C++ does not chain comparisons, and binds them more tightly than `&`, `|` and `^`."""
    first, last = test.left, test.comparators[-1]
    ends = ((first, first.col_offset == test.col_offset), (last, last.end_col_offset == test.end_col_offset))
    bare = (side for side, without_parentheses in ends if without_parentheses)
    bitwise = (
        isinstance(side, ast.BinOp) and OPERATORS.get(type(side.op)) in ("&", "|", "^") for side in bare
    )
    return len(test.ops) > 1 or any(bitwise)
