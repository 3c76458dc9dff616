"""Cut a block into statements by its punctuation alone, so that unknown C++ spoils only its own statement."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator

from ..statements import (
    Assertion,
    Block,
    Branch,
    Declaration,
    Enumeration,
    Enumerator,
    Expression,
    Nested,
    Opaque,
    Outline,
    Record,
    Return,
    Statement,
    UsingNamespace,
    Variable,
)
from ..tokens import Span, Tokens, is_name
from .declarators import NO_NAMES, Read, declarator, parameters, semicolon

_STRAY = frozenset((";", "}", ")", "]"))
_LOOPS = ("for", "while", "switch", "catch")  # A jump may enter the last two anywhere.
_CONTROLS = frozenset((*_LOOPS, "if", "else", "{", "do", "static_assert", "return"))
_OPENS_NAMESPACE = ("namespace", "inline", "extern")
_UNREAD = frozenset(("goto", "throw", "asm", "delete", "co_return"))
_LONGEST_LABEL = 100  # In tokens.
_TYPE_KEYWORDS = ("struct", "class", "union", "enum")


class CppOutline(Outline):
    """The blocks of one token list, each cut up when first asked for."""

    def __init__(self, tokens: Tokens) -> None:
        super().__init__(tokens)
        starts = [bisect_left(tokens.offsets, file.start) for file in tokens.source.files]
        self.top = self.block(*map(Span, starts, [*starts[1:], len(tokens)]))

    def block(self, *spans: Span) -> Block:
        """The statements of one span, or of several files. Namespaces are laid flat."""
        whole = Span(spans[0].start, spans[-1].stop)
        if not whole:  # All empty ranges are equal, but a block's place matters.
            return Block(whole)
        if whole not in self._blocks:
            block = self._blocks[whole] = Block(whole)
            block.statements = [found for span in spans for found in self._statements(span, (), block)]
            for statement in block.statements:
                if isinstance(statement, Declaration):
                    block.names.setdefault(statement.name, []).append(statement)
            self._declare_incomplete_types(block)
        return self._blocks[whole]

    def _declare_incomplete_types(self, block: Block) -> None:
        """A `struct T;` that is never completed has no value here, but it does hide an outer T."""
        inner = block.span.start > 0
        for span, namespace in block.incomplete:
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
                at = semicolon(self.tokens, at, stop)
                block.opened.append(UsingNamespace(tokens[at - 1], namespace, at))
            elif word in _OPENS_NAMESPACE and (brace := self._namespace_brace(at + (word == "inline"))):
                # What an inline namespace declares is also its parent's.
                names = () if word == "inline" else tuple(filter(is_name, tokens.words[at + 1 : brace]))
                block.namespaces.update(names)
                yield from self._statements(tokens.inside(brace), namespace + names, block)
                at = tokens.after(brace)
            else:
                start, (found, at) = at, self._statement(at, stop)
                if not found and word in ("struct", "class", "union") and at == start + 3:
                    block.incomplete.append((Span(start, at), namespace))
                if namespace and all(isinstance(statement, Expression | Opaque) for statement in found):
                    block.forward.setdefault((*namespace, self._forward_declared(start, at)), start)
                for statement in found:
                    statement.namespace = namespace
                    yield statement

    def _forward_declared(self, at: int, stop: int) -> str:
        """The name in `struct S;` or `int f(int);`."""
        tokens = self.tokens
        while at < stop and (tokens[at] not in ("(", ";") or tokens[at - 1] in NO_NAMES):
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
        end = at
        while label := self._label(end, stop):
            end = label.stop
        end = self._statement(end, stop)[1] if end < stop else stop
        return Span(at, end), end

    def _statement(self, at: int, stop: int) -> Read:
        tokens, word = self.tokens, self.tokens[at]
        if word in _UNREAD:
            end = semicolon(tokens, at, stop)
            return [Opaque(span=Span(at, end), names=tuple(tokens.words[at:end]))], end + 1
        if label := self._label(at, stop):
            return [Opaque(span=label, names=tuple(tokens.within(label)))], label.stop
        if self._opens_block(at):
            end = tokens.after(at + 1)
            body = tokens.inside(at + 1)
            return [Nested(span=Span(at, end), body=body, header=Span(at, at + 1), repeats=True)], end
        if word not in _CONTROLS:
            return self._declaration(at, stop)
        opener = at + 1 + (tokens[at + 1] == "constexpr")
        if word == "if" and tokens[opener] == "(":
            then, end = self._body(tokens.after(opener), stop)
            otherwise = None
            if end < stop and tokens[end] == "else":
                otherwise, end = self._body(end + 1, stop)
            test = tokens.inside(opener)
            return [Branch(span=Span(at, end), condition=test, then=then, otherwise=otherwise)], end
        if word in _LOOPS and tokens[opener] == "(":
            body, end = self._body(tokens.after(opener), stop)
            return [Nested(span=Span(at, end), body=body, header=tokens.inside(opener), repeats=True)], end
        if word == "do":
            return self._do(at, stop)
        if word in ("{", "else"):  # An `else` whose `if` was not read may or may not run.
            body, end = self._body(at if word == "{" else at + 1, stop)
            return [Nested(span=Span(at, end), body=body, header=None if word == "{" else Span(0))], end
        if word == "static_assert" and tokens[opener] == "(":
            end = tokens.after(opener)
            return [Assertion(span=Span(at, end), arguments=tokens.inside(opener))], end
        if word == "return":
            end = semicolon(self.tokens, at, stop)
            return [Return(span=Span(at, end), value=Span(at + 1, end))], end + 1
        return self._declaration(at, stop)

    def _label(self, at: int, stop: int) -> Span | None:
        """`case 1:`, `default:` or `done:`. A log's label, which a printed layout follows, is none."""
        tokens = self.tokens
        if tokens[at] == "case" and (colon := tokens.find(":", Span(at, stop)[:_LONGEST_LABEL])) is not None:
            return Span(at, colon + 1)
        if tokens[at + 1] != ":" or not is_name(tokens[at]) or tokens[at] in _TYPE_KEYWORDS:
            return None
        is_label = tokens[at] == "default" or "goto" in tokens.places or tokens[at + 2] in _CONTROLS
        return Span(at, at + 2) if is_label else None

    def _opens_block(self, at: int) -> bool:
        """Whether a word is `try`, or a macro that stands for the head of a loop."""
        tokens, word = self.tokens, self.tokens[at]
        if tokens[at + 1] != "{" or not is_name(word) or word in _CONTROLS or word in _TYPE_KEYWORDS:
            return False
        return word == "try" or tokens.find(";", tokens.inside(at + 1)) is not None

    def _do(self, at: int, stop: int) -> Read:
        tokens = self.tokens
        body, end = self._body(at + 1, stop)
        header: Span | None = Span(0)
        if tokens[end] == "while" and tokens[end + 1] == "(":
            header, end = tokens.inside(end + 1), tokens.after(end + 1)
            end += tokens[end] == ";"
            jumps = not {"break", "continue"}.isdisjoint(tokens.within(body))
            if tokens.within(header) in (["0"], ["false"]) and not jumps:  # Macros wrap a block so.
                header = None
        return [Nested(span=Span(at, end), body=body, header=header, repeats=header is not None)], end

    def _declaration(self, start: int, stop: int) -> Read:
        tokens, at, template = self.tokens, start, None
        while tokens[at] == "template" and tokens[at + 1] == "<":
            end = tokens.angle_end(at + 1, stop)
            if end is None:
                # There is a comparison among the parameters, so it ends where the declaration starts.
                ends = (i for i in range(at, semicolon(self.tokens, at, stop)) if tokens[i] == ">")
                end = next((i for i in ends if is_name(tokens[i + 1])), at + 1)
            template, at = parameters(tokens, Span(at + 2, end)), end + 1
        constrained = tokens[at] == "requires"
        at = self._past_attributes(self._past_constraint(at, stop) if constrained else at)
        found: Read | None = None
        if tokens[at] in _TYPE_KEYWORDS:
            found = self._type(start, at, stop)
        elif tokens[at] in ("using", "typedef", "namespace"):
            found = self._alias(start, at, stop)
        statements, end = found or declarator(tokens, start, at, stop)
        for statement in statements:
            if isinstance(statement, Declaration):
                statement.template, statement.constrained = template, constrained
        return statements, max(end, start + 1)

    def _alias(self, start: int, at: int, stop: int) -> Read:
        tokens, end = self.tokens, semicolon(self.tokens, at, stop)
        span = Span(start, end)
        if tokens[at] == "typedef":
            return self._typedef(span, at + 1), end + 1
        if tokens[at + 2] == "=":
            return [Variable(span=span, name=tokens[at + 1], value=Span(at + 3, end))], end + 1
        if tokens[at + 1] in ("ck_tile", "ck", "cute", "std", "enum"):
            return [], end + 1  # The library's names are always visible.
        return [Variable(span=span, name=tokens[end - 1], value=Span(at + 1, end))], end + 1

    def _typedef(self, span: Span, at: int) -> list[Statement]:
        tokens = self.tokens
        first, *others = tokens.split(Span(at, span.stop)) or [span]
        last = first.stop - 1
        # An array type has no value here, nor has a later name such as V in `typedef int U, *V;`.
        valueless: list[Statement] = [Variable(span=span, name=tokens[part.stop - 1]) for part in others]
        if (bracket := tokens.find("[", first)) is not None:
            return [Variable(span=span, name=tokens[bracket - 1]), *valueless]
        alias = Variable(span=span, name=tokens[last], value=Span(at, last))
        enum = self._type(span.start, at, last) if tokens[at] == "enum" else None
        return [*(enum[0] if enum else ()), alias, *valueless]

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
