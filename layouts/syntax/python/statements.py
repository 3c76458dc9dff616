"""Python's simple statements from `ast`, and the labelled lines of a log. What no rule names is `Opaque`."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from ..nodes import Node
from ..statements import Expression, Global, Opaque, Parameter, Return, Statement, Variable
from ..tokens import Span, Tokens, is_name
from .expressions import OPERATORS, SELF, Expressions, bound_names, variable_name

Part = tuple[tuple[int, int], ...]


def lowered(expressions: Expressions, tree: ast.stmt) -> list[Statement]:
    span = expressions.span(tree)
    match tree:
        case ast.Expr():
            return [Expression(span=expressions.lower(tree.value).span)]
        case ast.Return():
            return [Return(span=span, value=expressions.lower(tree.value).span if tree.value else Span(0))]
        case ast.Assign() if all(map(_is_plain, tree.targets)):
            value = expressions.lower(tree.value)
            pairs = (pair for target in tree.targets for pair in _unpacked(expressions, target, tree.value))
            aliased = len(tree.targets) > 1
            return [
                Variable(span=span, name=name, value=source, constant=False, part=part, aliased=aliased)
                for name, source, part in pairs
            ] or [Expression(span=value.span)]
        # A log labels a value as `tile: Layout(...)`, which to Python is an annotation.
        case ast.AnnAssign(value=ast.expr() as given) | ast.AnnAssign(annotation=ast.Call() as given) if (
            name := variable_name(tree.target)
        ):
            return [Variable(span=span, name=name, value=expressions.lower(given).span, constant=False)]
        case ast.AugAssign() if (name := variable_name(tree.target)) and type(tree.op) in OPERATORS:
            sides = map(expressions.lower, (tree.target, tree.value))
            expressions.registered(expressions.operation(span, OPERATORS[type(tree.op)], *sides))
            # It changes a list in place, which whoever else has that list sees.
            return [Variable(span=span, name=name, value=span, constant=False, aliased=True)]
        case ast.Assert():
            return [Expression(span=expressions.lower(tree.test).span)]
        case ast.Assign() | ast.AnnAssign() | ast.AugAssign() | ast.Delete() | ast.Raise():
            return [Expression(span=expressions.registered(expressions.unread(span, tree)).span)]
        case ast.Global() | ast.Nonlocal():
            return [Global(span=span, names=tuple(tree.names), is_nonlocal=isinstance(tree, ast.Nonlocal))]
        case ast.Import() | ast.ImportFrom():
            names = (alias.asname or alias.name.partition(".")[0] for alias in tree.names)
            return [Opaque(span=span, names=tuple(names))]
        case ast.Pass() | ast.Break() | ast.Continue():
            return []
    return [Opaque(span=span, names=(*expressions.tokens.within(span), *bound_names(tree)))]


def given_names(tree: ast.stmt, nests: bool) -> Iterator[str]:
    """The names that a statement assigns, defines or takes as parameters.

    `nests` is false if no expression in it can do so. Most have none, and then are not searched.
    """
    if not nests and isinstance(tree, ast.Assign):
        yield from (name for target in tree.targets for name in bound_names(target))
    elif nests or not isinstance(tree, ast.Expr | ast.Return):
        yield from bound_names(tree)
        for part in ast.walk(tree):
            if isinstance(part, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                yield part.name
            elif isinstance(part, ast.arg):
                yield part.arg


def imported_names(tree: ast.stmt) -> Iterator[tuple[str, str]]:
    """Each name that a statement imports, with its full name, as `math.ceil` is for `ceil`."""
    for part in ast.walk(tree):
        if isinstance(part, ast.Import | ast.ImportFrom):
            module = f"{part.module or ''}." if isinstance(part, ast.ImportFrom) else ""
            yield from ((alias.asname or alias.name, module + alias.name) for alias in part.names)


def _is_plain(target: ast.expr) -> bool:
    if isinstance(target, ast.Tuple | ast.List):
        return all(map(_is_plain, target.elts))
    return variable_name(target) is not None


def _unpacked(
    expressions: Expressions, target: ast.expr, value: ast.expr, part: Part = ()
) -> Iterator[tuple[str, Span, Part]]:
    """Each name of a target, with the expression and the part of it that the name gets."""
    if not isinstance(target, ast.Tuple | ast.List):
        yield variable_name(target) or "", expressions.span(value), part
        return
    count = len(target.elts)
    written = value.elts if isinstance(value, ast.Tuple | ast.List) and not part else []
    side_by_side = len(written) == count and not any(isinstance(item, ast.Starred) for item in written)
    for place, inner in enumerate(target.elts):
        if side_by_side:
            yield from _unpacked(expressions, inner, written[place])
        else:
            yield from _unpacked(expressions, inner, value, (*part, (place, count)))


def parameters(expressions: Expressions, given: ast.arguments) -> tuple[Parameter, ...]:
    positional = [*given.posonlyargs, *given.args]
    defaults = dict(zip(reversed(positional), reversed(given.defaults), strict=False))
    defaults |= {
        name: value for name, value in zip(given.kwonlyargs, given.kw_defaults, strict=True) if value
    }
    found = []
    for argument in filter(None, (*positional, given.vararg, *given.kwonlyargs, given.kwarg)):
        default: Node | None = expressions.lower(defaults[argument]) if argument in defaults else None
        found.append(
            Parameter(
                span=expressions.span(argument),
                name=argument.arg,
                value=default.span if default else None,
                constant=False,
                pack=argument in (given.vararg, given.kwarg),
            )
        )
    return tuple(found)


def is_printed_layout(tree: ast.stmt) -> bool:
    return (
        isinstance(tree, ast.AnnAssign)
        and isinstance(tree.target, ast.Name)
        and not _is_label(tree.target.id)
    )


def labelled(tokens: Tokens, span: Span) -> Statement:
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
