"""What C++ statements may do. Code can change whatever it has a reference to, and a macro anything."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache

from ...syntax.cpp.declarators import launch_arguments, parameters
from ...syntax.cpp.parser import Parser, lambda_at
from ...syntax.nodes import (
    Binary,
    Call,
    Conditional,
    Expand,
    Index,
    Lambda,
    Literal,
    Name,
    Node,
    PointerCast,
    Unary,
)
from ...syntax.statements import (
    Assignment,
    Branch,
    Declaration,
    Expression,
    Function,
    Nested,
    Opaque,
    Parameter,
    Record,
    Return,
    Statement,
    Variable,
)
from ...syntax.tokens import Span
from ..text import Text
from .analysis import EVERY, EffectAnalysis, Effects, Escape, Uses, each
from .cpp_names import READERS, REFERENCES, CppNames

# A statement such as `input >> n;` is there only for what an overloaded operator does.
_STREAMING = (">", "<<", "&", "|", "%", ",")
_MEMBER_SIGNS = (".", "->", "::")


class CppEffects(EffectAnalysis):
    parser = Parser

    def __init__(self, text: Text) -> None:
        super().__init__(text)
        self.names = CppNames(text)
        self._takes_values = cache(self._all_take_value)

    def _may_act_early(self, statement: Statement) -> bool:
        return isinstance(statement, Function | Record) or bool(self.tokens.places_in("goto", statement.span))

    def _whole(self, statement: Statement) -> Effects:
        found = Effects()
        found.add(self.of_expressions(statement))
        match statement:
            case Assignment() if len(statement.target) == 1:
                found.assigned.add(self.tokens[statement.target.start])
            case Function():
                found.add(self._of_definition(statement.parameters, statement.body, statement.returns))
            case Record():
                found.add(self._of_definition((), statement.body, Span(0)))
            case Branch() | Nested():
                header = statement.header if isinstance(statement, Nested) else None
                declared = self.text.outline.block(header).names if header else ()
                for body in statement.bodies:
                    found.add(self._outside(body, declared))
                if self.tokens[statement.span.start] == "switch":  # It jumps past some of its assignments.
                    found.escape(found.assigned)
        return found

    def _outside(self, body: Span, own: Iterable[str] = ()) -> Effects:
        """What a block may do to the variables outside it. `own` are those that its header declares."""
        found, hidden = Effects(), set(own)
        for statement in self.text.outline.block(body).statements:
            found.add(self.of(statement), hidden)
            if isinstance(statement, Declaration) and statement.span.start not in self.tokens.doubts:
                hidden.add(statement.name)
        return found

    def _of_definition(self, taken: Sequence[Parameter], body: Span, returns: Span) -> Effects:
        """What a function, a lambda or a struct may do outside itself, at any time."""
        tokens, own = self.tokens, {parameter.name for parameter in taken}
        inner = self._outside(body, own)
        for parameter in taken:
            if parameter.value and not self.names.is_value_type(parameter.type):
                inner.escape(tokens.within(parameter.value))
        if any(map(self.names.may_refer, tokens.within(returns))):
            inner.escape(set(tokens.within(body)) - own)
        return Effects(shared=inner.shared | inner.assigned | inner.escaped.keys(), outermost=inner.outermost)

    def _own(self, statement: Statement, reading: int | None) -> Effects:
        found, tokens = Effects(), self.tokens
        match statement:
            case Assignment():
                target = statement.target
                self._read(target if len(target) > 1 else None, Escape.WHOLE, found, reading)
                is_kept = self.names.is_object(tokens[target.start]) and "operator" in tokens.places
                self._read(statement.value, Escape.WHOLE if is_kept else Escape.NONE, found, reading)
            case Expression(span=span) if launched := launch_arguments(tokens, span):
                for argument in tokens.split(launched):  # A kernel takes its arguments by value.
                    self._read(argument, Escape.NONE, found, reading)
            case Expression(span=span):
                self._read(span, Escape.NONE, found, reading)
                if reading is None and self._may_be_macro(span):
                    found.escape([EVERY])
                elif tokens[span.start + 1] in _STREAMING and self.names.is_undefined(tokens[span.start]):
                    found.escape(tokens.within(span) if tokens[span.stop] == ";" else ())
            case Variable():
                self._of_declaration(statement, found, reading)
            case Return(value=span) | Branch(condition=span):
                self._read(span, Escape.NONE, found, reading)
            case Nested(header=Span() as header) if header:
                found.add(self._outside(header))
            case Function():
                self._of_signature(statement, found)
            case Opaque():
                self._unread(statement.span, found)
        return found

    def _may_be_macro(self, statement: Span) -> bool:
        """Whether a statement is there only for what an undefined name does, as in `halve();`."""
        tokens, rest = self.tokens, statement[1:]
        is_whole = not rest or (tokens[rest.start] == "(" and tokens.after(rest.start) == rest.stop)
        return is_whole and self.names.is_undefined(tokens[statement.start])

    def _of_signature(self, function: Function, found: Effects) -> None:
        tokens, is_constructor = self.tokens, self.names.is_struct(function.name)
        if function.name in ("if", "for", "while", "switch") or not (function.returns or is_constructor):
            found.escape([EVERY])  # It is a macro with a block after it.
        if (colon := tokens.find(":", Span(function.name_at, function.body.start - 1))) is not None:
            found.shared.update(tokens.words[colon : function.body.start])  # A member may be a reference.

    def _of_declaration(self, variable: Variable, found: Effects, reading: int | None) -> None:
        tokens = self.tokens
        words = tokens.within(variable.type)
        if "extern" in words or (not words and "=" not in tokens.within(variable.span)):
            found.outermost.add(variable.name)  # It is a name for an outer variable, as after `using ns::n`.
        if not words:
            return
        if reading is None and any(len(word) > 2 and self.names.looks_like_macro(word) for word in words):
            found.escape([EVERY])
        if variable.value and self.names.is_value_type(variable.type):
            found.assumed_pure.update(word for word in words if self.names.is_undefined(word))
            self._read(variable.value, Escape.NONE, found, reading)
        elif variable.value:  # It may be a reference, or its constructor may keep one.
            self._read(variable.value, Escape.WHOLE, found, reading)
        else:
            self._unread(Span(max(variable.type.stop, variable.span.start) + 1, variable.span.stop), found)

    def _unread(self, span: Span, found: Effects) -> None:
        tokens = self.tokens
        for at, word in enumerate(tokens.within(span), span.start):
            found.escape([word])
            if tokens[at - 1] == "::":
                found.outermost.add(word)
            elif word == "goto":
                found.shared.add(EVERY)
            elif word in ("case", "default") and (cut := self.text.top.at(at)) and not cut.bodies:
                found.escape([EVERY])  # The text starts within a switch.
            elif self.names.is_undefined(word) and tokens[at - 1] not in _MEMBER_SIGNS:
                if tokens[at + 1] not in _MEMBER_SIGNS and (at == span.start or word.isupper()):
                    found.escape([EVERY])
                elif tokens[at + 1] == "(":
                    found.assumed_pure.add(word)

    def _uses(self, node: Node, kept: Escape, found: Effects, is_waiting: bool) -> Uses:
        match node:
            case Literal():
                pass
            case Name():
                yield from self._name(node, kept, found)
            case Call(callee=Name() as callee):
                yield from self._call(node, callee, kept, found, is_waiting)
            case Call():
                yield from each((node.callee, *node.arguments), Escape.WHOLE)
            case Expand():
                yield node.pattern, kept
            case Unary(operator="&") | PointerCast(reference=True):
                yield node.operand, Escape.WHOLE
            case Unary() | PointerCast():
                yield node.operand, Escape.NONE
            case Binary():
                how = Escape.WHOLE if self._is_overloaded(node) else Escape.NONE
                yield from each((node.left, node.right), how)
            case Conditional():
                yield from ((node.condition, Escape.NONE), (node.then, kept), (node.otherwise, kept))
            case Index():
                yield from ((node.container, kept), (node.index, Escape.NONE))
            case Lambda():
                declared = (Parameter(span=node.span, name=name) for name in node.declares)
                taken = (*declared, *parameters(self.tokens, node.parameters))
                found.add(self._of_definition(taken, node.body, node.returns))
                found.escape(self.tokens.within(self.tokens.inside(node.span.start)) if node.declares else ())
            case _:
                self._unread(node.span, found)

    def _name(self, node: Name, kept: Escape, found: Effects) -> Uses:
        if node.rooted or (node.owner and self.tokens[node.owner.span.stop] == "::"):
            found.outermost.update([node.word] if kept else [])
        elif node.owner:
            yield node.owner, kept
        else:
            found.escape([node.word], kept)
            if self.names.looks_like_macro(node.word):
                found.assumed_pure.add(node.word)
        yield from each(node.arguments or (), Escape.NONE)

    def _call(self, node: Call, callee: Name, kept: Escape, found: Effects, is_waiting: bool) -> Uses:
        if callee.owner:  # A method may change its object.
            yield callee.owner, Escape.NONE if self.tokens[callee.owner.span.stop] == "::" else Escape.WHOLE
        elif not is_waiting and self.names.looks_like_macro(callee.word):
            found.escape([EVERY])
        elif not is_waiting and self.names.is_undefined(callee.word):
            found.assumed_pure.add(callee.word)
        yield from each(callee.arguments or (), Escape.NONE)
        for place, argument in enumerate(node.arguments):
            # What a function returns may refer to an argument, as std::max's result does.
            yield argument, kept if self._only_reads(callee, place) else Escape.WHOLE

    def _is_overloaded(self, node: Binary) -> bool:
        """Whether an operator may be a function that changes an operand, as in `cin >> n`."""
        if node.operator != ">>" and "operator" not in self.tokens.places:
            return False
        first = node.left
        while isinstance(first, Binary):  # In `cin >> a >> b` the object stands first.
            first = first.left
        words = (word for side in (first, node.right) for word in self.tokens.within(side.span[:3]))
        return any(map(self.names.is_object, words))

    def _only_reads(self, callee: Name, place: int) -> bool:
        """Whether a call surely leaves one of its arguments as it is."""
        text, tokens = self.text, self.tokens
        if callee.arguments and not REFERENCES.isdisjoint(tokens.within(callee.span)):
            return False
        if text.declarations(callee.word):
            return self._takes_values(callee.word, place)
        if callee.owner and not (isinstance(callee.owner, Name) and callee.owner.word in text.namespaces):
            return False
        word = callee.word
        return word.endswith("_t") or word in READERS or text.library.name(word) is not None

    def _all_take_value(self, word: str, place: int) -> bool:
        return all(self._takes_value(found, place) for found in self.text.declarations(word))

    def _takes_value(self, callee: Declaration, place: int) -> bool:
        tokens = self.tokens
        match callee:
            case Function():
                taken, body = callee.parameters, callee.body
            case Variable(value=Span() as value) if function := lambda_at(tokens, value.start):
                taken, body = parameters(tokens, function.parameters), function.body
            case Variable(value=Span() as value):  # Calling an alias is a cast.
                return not callee.type and self.names.is_value_type(value)
            case _:
                return False
        if not taken:
            return False
        parameter = taken[min(place, len(taken) - 1)]
        if parameter.constant and tokens[parameter.type.stop - 1] == "&":  # The body may cast the const away.
            is_value = self.names.is_value_type(parameter.type[:-1])
            return is_value and not self.of_body(body).escapes(parameter.name)
        return self.names.is_value_type(parameter.type)
