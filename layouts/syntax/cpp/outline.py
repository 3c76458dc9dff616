"""Cut a block into statements by its punctuation alone, so that unknown C++ does no harm."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

from ..nodes import Node
from ..statements import (
    Assertion,
    Assignment,
    Block,
    Branch,
    Declaration,
    Enumeration,
    Enumerator,
    Expression,
    Function,
    Nested,
    Opaque,
    Opened,
    Parameter,
    Record,
    Return,
    Statement,
    Variable,
)
from ..tokens import Span, Tokens, is_name

SPECIFIERS = frozenset(
    (
        "static",
        "constexpr",
        "consteval",
        "constinit",
        "inline",
        "const",
        "extern",
        "explicit",
        "friend",
        "&",
        "&&",
    )
)
_STRAY = frozenset((";", "}", ")", "]", "else"))
_NO_NAMES = frozenset(("decltype", "sizeof", "alignas", "noexcept", "requires", "auto", "typename", "class"))
_CONTROLS = frozenset(("if", "for", "while", "switch", "{", "do", "static_assert", "return"))
_OPENS_NAMESPACE = ("namespace", "inline", "extern")
_AFTER_NAME = frozenset(("=", ";", "{", "(", ",", "[", "operator"))

_ASSIGNS = frozenset(("=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<="))
_UNREAD = frozenset(("goto", "throw", "asm", "delete", "co_return"))
_NUMBER_TYPES = frozenset(("int", "long", "short", "char", "unsigned", "float", "double", "bool", "void"))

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


class CppOutline:
    """The blocks of one token list, each cut up when first asked for."""

    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        self._blocks: dict[tuple[int, int], Block] = {}
        self.parsed: dict[Span, Node] = {}
        starts = [bisect_left(tokens.offsets, file.start) for file in tokens.source.files]
        self.top = self.block(*map(Span, starts, [*starts[1:], len(tokens)]))

    def block(self, *spans: Span) -> Block:
        """The statements of one span, or of several files. Namespaces are laid flat."""
        whole = Span(spans[0].start, spans[-1].stop)
        if (whole.start, whole.stop) not in self._blocks:
            block = self._blocks[whole.start, whole.stop] = Block(whole)
            block.statements = [found for span in spans for found in self._statements(span, (), block)]
            for statement in block.statements:
                if isinstance(statement, Declaration):
                    block.names.setdefault(statement.name, []).append(statement)
            self._hide_behind_bodiless_types(block)
        return self._blocks[whole.start, whole.stop]

    def _hide_behind_bodiless_types(self, block: Block) -> None:
        """A `struct T;` that is never completed has no value here, but it does hide an outer T."""
        inner = block.span.start > 0
        for span, namespace in block.bodiless:
            name = self.tokens[span.start + 1]
            known = block.names.get(name, [])
            if (inner or known) and all(other.namespace != namespace for other in known):
                hiding = Variable(span=span, name=name, namespace=namespace)
                block.names[name] = sorted([*known, hiding], key=lambda found: found.span.start)

    def _statements(self, span: Span, namespace: tuple[str, ...], block: Block) -> Iterator[Statement]:
        tokens, at, stop = self.tokens, span.start, min(span.stop, len(self.tokens))
        while at < stop:
            word, following = tokens[at], tokens[at + 1]
            if word in _STRAY:
                at += 1
            elif word in ("public", "private", "protected") and following == ":":
                at += 2
            elif word == following == "[":
                at = tokens.after(at)
            elif (word, following) == ("using", "namespace"):
                at = self._semicolon(at, stop)
                block.opened.append(Opened(tokens[at - 1], namespace, at))
            elif word in _OPENS_NAMESPACE and (brace := self._namespace_brace(at + (word == "inline"))):
                # What an inline namespace declares is also its parent's.
                names = () if word == "inline" else tuple(filter(is_name, tokens.words[at + 1 : brace]))
                block.namespaces.update(names)
                yield from self._statements(tokens.inside(brace), namespace + names, block)
                at = tokens.after(brace)
            else:
                start, (found, at) = at, self._statement(at, stop)
                if not found and word in ("struct", "class", "union") and at == start + 3:
                    block.bodiless.append((Span(start, at), namespace))
                if namespace and all(isinstance(statement, Expression | Opaque) for statement in found):
                    block.forward.setdefault((*namespace, self._announced(start, at)), start)
                for statement in found:
                    statement.namespace = namespace
                    yield statement

    def _announced(self, at: int, stop: int) -> str:
        """The name in `struct S;` or `int f(int);`."""
        tokens = self.tokens
        while at < stop and (tokens[at] not in ("(", ";") or tokens[at - 1] in _NO_NAMES):
            at = (tokens[at] == "<" and tokens.angle_end(at, stop)) or tokens.after(at)
        return tokens[at - 1]

    def _namespace_brace(self, at: int) -> int | None:
        tokens = self.tokens
        if tokens[at] == "namespace" or (tokens[at] == "extern" and tokens[at + 1] == '"C"'):
            at += 1 + (tokens[at] == "extern")
            while tokens[at] == "::" or (is_name(tokens[at]) and tokens[at - 1] in ("::", "namespace")):
                at += 1
            return at if tokens[at] == "{" else None
        return None

    def _semicolon(self, at: int, stop: int) -> int:
        found = self.tokens.find(";", Span(at, stop))
        return stop if found is None else found

    def _past_attributes(self, at: int) -> int:
        while self.tokens[at] == "[" and self.tokens[at + 1] == "[":
            at = self.tokens.after(at)
        return at

    def _past_constraint(self, at: int, stop: int) -> int:
        """The end of a `requires` clause: names and parentheses, joined by operators."""
        tokens = self.tokens
        while at < stop and tokens[at] in ("requires", "&&", "||", "and", "or", "::"):
            at = tokens.after(at + 1)
            if tokens[at] == "<":
                at = (tokens.angle_end(at, stop) or at) + 1
            while tokens[at - 1] in ("requires", ")") and tokens[at] in ("(", "{"):  # `requires (T t) {...}`
                at = tokens.after(at)
        return at

    def _body(self, at: int, stop: int) -> tuple[Span, int]:
        """What an `if`, `else` or loop governs, and where it ends."""
        at = self._past_attributes(at)
        if self.tokens[at] == "{":
            return self.tokens.inside(at), self.tokens.after(at)
        end = self._statement(at, stop)[1] if at < stop else stop
        return Span(at, end), end

    def _statement(self, at: int, stop: int) -> Read:
        tokens, word = self.tokens, self.tokens[at]
        if word in _UNREAD:
            end = self._semicolon(at, stop)
            return [Opaque(span=Span(at, end), names=tuple(tokens.words[at:end]))], end + 1
        if word not in _CONTROLS:
            return self._declaration(at, stop)
        opener = at + 1 + (tokens[at + 1] == "constexpr")
        if word == "if" and tokens[opener] == "(":
            then, end = self._body(tokens.after(opener), stop)
            otherwise = None
            if end < stop and tokens[end] == "else":
                otherwise, end = self._body(end + 1, stop)
            branch = Branch(
                span=Span(at, end), condition=tokens.inside(opener), then=then, otherwise=otherwise
            )
            return [branch], end
        if word in ("for", "while", "switch") and tokens[opener] == "(":
            body, end = self._body(tokens.after(opener), stop)
            return [Nested(span=Span(at, end), body=body, header=tokens.inside(opener))], end
        if word in ("{", "do"):
            body, end = self._body(at + (word == "do"), stop)
            return [Nested(span=Span(at, end), body=body, header=Span(0) if word == "do" else None)], end
        if word == "static_assert" and tokens[opener] == "(":
            end = tokens.after(opener)
            return [Assertion(span=Span(at, end), arguments=tokens.inside(opener))], end
        if word == "return":
            end = self._semicolon(at, stop)
            return [Return(span=Span(at, end), value=Span(at + 1, end))], end + 1
        return self._declaration(at, stop)

    def _declaration(self, start: int, stop: int) -> Read:
        tokens, at, template = self.tokens, start, None
        while tokens[at] == "template" and tokens[at + 1] == "<":
            end = tokens.angle_end(at + 1, stop)
            if end is None:
                # There is a comparison among the parameters, so it ends where the declaration starts.
                ends = (i for i in range(at, self._semicolon(at, stop)) if tokens[i] == ">")
                end = next((i for i in ends if is_name(tokens[i + 1])), at + 1)
            template, at = parameters(tokens, Span(at + 2, end)), end + 1
        constrained = tokens[at] == "requires"
        at = self._past_attributes(self._past_constraint(at, stop) if constrained else at)
        found: Read | None = None
        if tokens[at] in ("struct", "class", "union", "enum"):
            found = self._type(start, at, stop)
        elif tokens[at] in ("using", "typedef", "namespace"):
            found = self._alias(start, at, stop)
        statements, end = found or self._declarator(start, at, stop)
        for statement in statements:
            if isinstance(statement, Declaration):
                statement.template, statement.constrained = template, constrained
        return statements, max(end, start + 1)

    def _alias(self, start: int, at: int, stop: int) -> Read:
        tokens, end = self.tokens, self._semicolon(at, stop)
        span = Span(start, end)
        if tokens[at] == "typedef":
            return self._typedef(span, at + 1), end + 1
        if tokens[at + 2] == "=":
            return [Variable(span=span, name=tokens[at + 1], value=Span(at + 3, end))], end + 1
        if tokens[at + 1] in ("ck_tile", "ck", "cute", "std", "enum"):
            return [], end + 1  # The library's names are always visible.
        return [Variable(span=span, name=tokens[end - 1], value=Span(at + 1, end))], end + 1

    def _typedef(self, span: Span, at: int) -> list[Statement]:
        tokens, last = self.tokens, span.stop - 1
        if (bracket := tokens.find("[", Span(at, last))) is not None:  # An array type has no value here.
            return [Variable(span=span, name=tokens[bracket - 1])]
        alias = Variable(span=span, name=tokens[last], value=Span(at, last))
        enum = self._type(span.start, at, last) if tokens[at] == "enum" else None
        return [*(enum[0] if enum else ()), alias]

    def _type(self, start: int, at: int, stop: int) -> Read | None:
        tokens = self.tokens
        is_enum = tokens[at] == "enum"
        scoped = is_enum and tokens[at + 1] in ("class", "struct")
        at = self._past_attributes(at + 1 + scoped)
        if tokens[at] == "alignas":
            at = tokens.after(at + 1)
        # A macro that the text does not define, or the scope of a specialisation.
        while tokens[at + 1] == "::" or (is_name(tokens[at + 1]) and tokens[at + 2] in ("<", ":")):
            if tokens[at + 1] == "final":
                break
            at += 1 + (tokens[at + 1] == "::")
        name = tokens[at] if is_name(tokens[at]) else ""
        at, special = at + bool(name), None
        if tokens[at] == "<" and (end := tokens.angle_end(at, stop)) is not None:
            at, special = end + 1, Span(at + 1, end)
        at += tokens[at] == "final"
        if tokens[at] == ";":
            return [], at + 1
        brace = at
        while tokens[at] == ":" and brace < stop and tokens[brace] not in ("{", ";"):
            brace = (tokens[brace] == "<" and tokens.angle_end(brace, stop)) or tokens.after(brace)
        if tokens[brace] != "{":
            return None
        body, end = tokens.inside(brace), tokens.after(brace)
        span = Span(start, end)
        if not is_enum:
            return [Record(span=span, name=name, special=special, bases=Span(at + 1, brace), body=body)], end
        enum = Enumeration(span=span, name=name, type=Span(at + 1, brace), items=tuple(tokens.split(body)))
        beside = () if scoped else enum.items
        return [enum, *(Enumerator(span=span, name=tokens[item.start], of=enum) for item in beside)], end

    def _declarator(self, start: int, first: int, stop: int) -> Read:
        """A function, variables, or an expression: the first '(', '=', '{' or ';' shows which."""
        tokens, at, name_at, special = self.tokens, first, first, None
        while at < stop and (word := tokens.words[at]) not in _AFTER_NAME:
            if word == "<" and (end := tokens.angle_end(at, stop)) is not None:
                at, special = end + 1, Span(at + 1, end)
            else:
                name_at, special = at, None
                at = tokens.after(at + 1) if word in _NO_NAMES and tokens[at + 1] == "(" else at + 1
        if tokens[at] == "operator":
            name_at, at = at, at + 2
            while at < stop and tokens[at] not in ("(", ";"):
                at += 1
        name, before = tokens[name_at], tokens[name_at - 1]
        if tokens[at] == "(" and is_name(name) and (brace := self._function_body(at, stop)) is not None:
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
        end = self._semicolon(at, stop)
        span = Span(start, end)
        if tokens[at] == "[" and "auto" in (name, before) and tokens[equals := tokens.after(at)] == "=":
            names, type = list(filter(is_name, tokens.words[at:equals])), Span(first, at)
            value, constant = Span(equals + 1, end), self._is_constant(type)
            parts = (((place, len(names)),) for place in range(len(names)))
            return [
                Variable(span=span, name=name, type=type, value=value, constant=constant, part=part)
                for name, part in zip(names, parts, strict=True)
            ], end + 1
        typed = name_at > first and (is_name(before) or before in (">", "&", "&&", "*", ")"))
        if not (typed and is_name(name)) or name == "operator" or self._is_arithmetic(first, name_at, at):
            return [self._expression(span)], end + 1
        return list(self._variables(span, Span(first, name_at), special)), end + 1

    def _is_arithmetic(self, first: int, name_at: int, after: int) -> bool:
        """Whether what looks like `type name` is an expression, such as `row * pitch` or `a >> b`."""
        tokens, at, words = self.tokens, first, []
        if tokens[after] in ("=", "{"):
            return False
        while at < name_at:
            words.append(tokens[at])
            if tokens[at] == "<" and (end := tokens.angle_end(at, name_at)) is not None:
                at, words[-1] = end, "void"  # Template arguments make it a type.
            at = tokens.after(at + 1) if tokens[at] in _NO_NAMES and tokens[at + 1] == "(" else at + 1
        signs = {word for word in words if not is_name(word)} - {"::"}
        return bool(signs) and _NUMBER_TYPES.union(SPECIFIERS - {"&", "&&"}).isdisjoint(words)

    def _expression(self, span: Span) -> Expression:
        tokens, at = self.tokens, span.start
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

    def _variables(self, span: Span, type: Span, special: Span | None) -> Iterator[Statement]:
        tokens = self.tokens
        for number, part in enumerate(tokens.split(Span(type.stop, span.stop))):
            at = special.stop + 1 if special and number == 0 else part.start + 1
            value = None
            if tokens[at] == "=":
                braced = tokens[at + 1] == "{" and tokens.after(at + 1) == part.stop
                value = tokens.inside(at + 1) if braced else Span(at + 1, part.stop)
            elif tokens[at] == "{" or (tokens[at] == "(" and self._holds_value(tokens.inside(at))):
                value = tokens.inside(at)
            elif tokens[at] == "[":  # An array has no value here, but it does hide other names.
                yield Variable(span=span, name=tokens[part.start], constant=self._is_constant(type))
                continue
            elif tokens[at] == "(":  # A function with no body here.
                yield Expression(span=span)
                continue
            if value is not None and tokens[value.start - 1] != "=" and len(tokens.split(value)) != 1:
                value = None if not value else Span(value.start - 1, value.stop + 1)
            yield Variable(
                span=Span(part.start if number else span.start, part.stop),
                name=tokens[part.start],
                type=type,
                value=value,
                constant=self._is_constant(type),
                special=special,
            )

    def _is_constant(self, type: Span) -> bool:
        words = self.tokens.within(type)
        return "constexpr" in words or "const" in words

    def _holds_value(self, inside: Span) -> bool:
        """Whether `type name(...)` is a variable: a parameter list would have two names in a row."""
        names = [is_name(word) for word in self.tokens.within(inside) if word not in ("&", ">")]
        return bool(names) and (True, True) not in pairwise(names)

    def _function_body(self, opener: int, stop: int) -> int | None:
        """The brace that follows a parameter list, past qualifiers and member initialisers."""
        tokens = self.tokens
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
