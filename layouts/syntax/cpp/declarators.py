"""Tell functions, variables and expressions apart by their punctuation."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from ..statements import Assignment, Expression, Function, Parameter, Statement, Variable
from ..tokens import Span, Tokens, is_name

_LINKAGE = ("static", "inline", "extern", "explicit", "friend")
SPECIFIERS = frozenset((*_LINKAGE, "constexpr", "consteval", "constinit", "const", "&", "&&"))
NO_NAMES = frozenset(("decltype", "sizeof", "alignas", "noexcept", "requires", "auto", "typename", "class"))
_AFTER_NAME = frozenset(("=", ";", "{", "(", ",", "[", "operator"))
_ASSIGNS = frozenset(("=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<="))
_NUMBER_TYPES = frozenset(("int", "long", "short", "char", "unsigned", "float", "double", "bool", "void"))
_POINTERS = ("*", "&", "&&")

Read = tuple[list[Statement], int]  # What was found, and where the next statement starts.


def parameters(tokens: Tokens, span: Span) -> tuple[Parameter, ...]:
    """A template's or a function's parameter list."""
    found = []
    for part in tokens.split(span):
        equals = tokens.find("=", part)
        end = part.stop if equals is None else equals
        words = [word for word in tokens.words[part.start : end] if word not in SPECIFIERS]
        named = len(words) > 1 and is_name(words[-1]) and words[-2] != "::"
        if words != ["void"]:
            found.append(
                Parameter(
                    span=part,
                    name=words[-1] if named else "",
                    type=Span(part.start, end - named),
                    value=None if equals is None else Span(equals + 1, part.stop),
                    constant="const" in tokens.words[part.start : end],
                    pack="..." in words[-2:],
                )
            )
    return tuple(found)


def launch_arguments(tokens: Tokens, statement: Span) -> Span | None:
    """What stands in the last parentheses of `kernel<<<grid, block>>>(arguments)`."""
    at = tokens.find("<<", statement)
    if at is None or tokens[at + 1] != "<":
        return None
    while at < statement.stop and tokens.words[at - 3 : at + 1] != [">", ">", ">", "("]:
        at = tokens.after(at)
    return tokens.inside(at) if tokens.after(at) == statement.stop else None


def semicolon(tokens: Tokens, at: int, stop: int) -> int:
    found = tokens.find(";", Span(at, stop))
    return stop if found is None else found


def declarator(tokens: Tokens, start: int, first: int, stop: int) -> Read:
    """A function, variables, or an expression: the first '(', '=', '{' or ';' shows which."""
    at, name_at, special = first, first, None
    while at < stop and (word := tokens.words[at]) not in _AFTER_NAME:
        if word == "<" and (end := tokens.angle_end(at, stop)) is not None:
            at, special = end + 1, Span(at + 1, end)
        else:
            name_at, special = at, None
            at = tokens.after(at + 1) if word in NO_NAMES and tokens[at + 1] == "(" else at + 1
    if tokens[at] == "operator":
        name_at, at = at, at + 2
        while at < stop and tokens[at] not in ("(", ";"):
            at += 1
    name, before = tokens[name_at], tokens[name_at - 1]
    if tokens[at] == "(" and is_name(name) and (brace := _function_body(tokens, at, stop)) is not None:
        end = tokens.after(brace)
        function = Function(
            span=Span(start, end),
            name=tokens.spell(Span(name_at, at)) if name == "operator" else name,
            special=special,
            parameters=parameters(tokens, tokens.inside(at)),
            name_at=name_at,
            returns=tokens.trailing_type(Span(tokens.after(at), brace)) or Span(first, name_at),
            body=tokens.inside(brace),
        )
        return [function], end
    end = semicolon(tokens, at, stop)
    span = Span(start, end)
    if tokens[at] == "(" and _encloses_declarator(tokens, at, end):
        name = tokens[tokens.after(at) - 2]
        return [Variable(span=span, name=name, type=Span(first, at), constant=False)], end + 1
    if tokens[at] == "[" and "auto" in (name, before) and tokens[equals := tokens.after(at)] == "=":
        names, type = list(filter(is_name, tokens.words[at:equals])), Span(first, at)
        value, constant = Span(equals + 1, end), _is_constant(tokens, type)
        parts = (((place, len(names)),) for place in range(len(names)))
        return [
            Variable(span=span, name=name, type=type, value=value, constant=constant, part=part)
            for name, part in zip(names, parts, strict=True)
        ], end + 1
    typed = name_at > first and (is_name(before) or before in (">", "&", "&&", "*", ")"))
    typed &= is_name(tokens[first]) or tokens[first] == "::"
    if not (typed and is_name(name)) or name == "operator" or _is_arithmetic(tokens, first, name_at, at):
        return [_expression(tokens, span)], end + 1
    return list(_variables(tokens, span, Span(first, name_at), special)), end + 1


def _encloses_declarator(tokens: Tokens, opener: int, end: int) -> bool:
    """Whether a parenthesis holds the name that is declared, as in `int (n);` and `T (&r) = n;`."""
    *signs, name = tokens.within(tokens.inside(opener)) or [""]
    after, type = tokens.after(opener), tokens[opener - 1]
    if not is_name(name) or any(sign not in _POINTERS for sign in signs):
        return False
    is_type = type in _NUMBER_TYPES or type.endswith("_t")
    if tokens[after] == "=":
        return is_type or "&" in signs
    return is_type and (after == end < len(tokens) or tokens[after] in ("[", "(", "{", ","))


def _is_arithmetic(tokens: Tokens, first: int, name_at: int, after: int) -> bool:
    """Whether what looks like `type name` is an expression, such as `row * pitch` or `a >> b`."""
    at, words = first, []
    if tokens[after] in ("=", "{"):
        return False
    while at < name_at:
        words.append(tokens[at])
        if tokens[at] == "<" and (end := tokens.angle_end(at, name_at)) is not None:
            at, words[-1] = end, "void"  # Template arguments make it a type.
        at = tokens.after(at + 1) if tokens[at] in NO_NAMES and tokens[at + 1] == "(" else at + 1
    signs = {word for word in words if not is_name(word)} - {"::"}
    return bool(signs) and _NUMBER_TYPES.union(SPECIFIERS - {"&", "&&"}).isdisjoint(words)


def _expression(tokens: Tokens, span: Span) -> Expression:
    at = span.start
    for sign, target in ((tokens[at], span[1:]), (tokens[span.stop - 1], span[:-1])):
        if sign in ("++", "--") and len(target) == 1:
            return Assignment(span=span, target=target, operator=sign[0], value=None)
    while at < span.stop:
        shifts = (tokens[at], tokens[at + 1]) == (">", ">=")
        if shifts or tokens[at] in _ASSIGNS:
            operator, value = ">>" if shifts else tokens[at][:-1], Span(at + 1 + shifts, span.stop)
            return Assignment(span=span, target=Span(span.start, at), operator=operator, value=value)
        at = tokens.after(at)
    return Expression(span=span)


def _variables(tokens: Tokens, span: Span, type: Span, special: Span | None) -> Iterator[Statement]:
    """The variables of one declaration. In `int *p, n, &r = n;` each has its own `*` or `&`."""
    for number, part in enumerate(tokens.split(Span(type.stop, span.stop))):
        name_at = part.start
        while number and tokens[type.stop - 1] in _POINTERS:
            type = type[:-1]
        while tokens[name_at] in (*_POINTERS, "const"):
            name_at += 1
        at = special.stop + 1 if special and number == 0 else name_at + 1
        if tokens[at] == "(" and not _holds_value(tokens, tokens.inside(at)):
            yield Expression(span=span)  # It is a function with no body.
            continue
        # An array, or a later pointer or reference, has no value here. It does hide other names.
        has_value = tokens[at] != "[" and name_at == part.start
        yield Variable(
            span=Span(part.start if number else span.start, part.stop),
            name=tokens[name_at],
            type=type,
            value=_initialiser(tokens, Span(at, part.stop)) if has_value else None,
            constant=_is_constant(tokens, type),
            special=special,
        )


def _initialiser(tokens: Tokens, rest: Span) -> Span | None:
    """The value in what follows a variable's name. Tokens left over stay in it, so that it is refused."""
    at = rest.start
    if not rest or tokens[at] not in ("=", "{", "("):
        return None
    if tokens[at] == "=":
        is_braced = tokens[at + 1] == "{" and tokens.after(at + 1) == rest.stop
        return tokens.inside(at + 1) if is_braced else rest[1:]
    inside = tokens.inside(at)
    if tokens.after(at) < rest.stop:
        return rest[1:]
    return rest if len(tokens.split(inside)) > 1 else inside or None


def _is_constant(tokens: Tokens, type: Span) -> bool:
    words = tokens.within(type)
    return "constexpr" in words or "const" in words


def _holds_value(tokens: Tokens, inside: Span) -> bool:
    """Whether `type name(...)` is a variable: a parameter list would have two names in a row."""
    names = [is_name(word) for word in tokens.within(inside) if word not in ("&", ">")]
    return bool(names) and (True, True) not in pairwise(names)


def _function_body(tokens: Tokens, opener: int, stop: int) -> int | None:
    """The brace that follows a parameter list, past qualifiers and member initialisers."""
    at = tokens.after(opener)
    if not (is_name(tokens[at]) or tokens[at] in ("{", "->", ":", "&", "&&")):
        return None
    initialisers = False
    while at < stop and tokens[at] not in (";", "="):
        initialisers |= tokens[at] == ":"
        if tokens[at] == "{" and not (initialisers and tokens[at - 1] not in (")", "}", "...")):
            return at
        at = tokens.after(at)
    return None
