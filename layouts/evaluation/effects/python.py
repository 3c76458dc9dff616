"""What Python's statements may do. Unread code can change a list or an attribute, but not a plain name."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from ...syntax.nodes import Call, Expand, Keyword, Literal, Name, Node, PythonOperation, Unread
from ...syntax.printed import PrintedParser
from ...syntax.python.expressions import SELF
from ...syntax.statements import (
    Branch,
    Declaration,
    Expression,
    Function,
    Global,
    Nested,
    Opaque,
    Record,
    Return,
    Statement,
    Variable,
)
from ...syntax.tokens import Span
from ..text import Text
from .analysis import ATTRIBUTES, EVERY, EffectAnalysis, Effects, Escape, Uses, each

# Built-in functions that keep nothing of their arguments, and those whose result may hold their entries.
_READERS = frozenset(
    ("print", "range", "isinstance", "len", "int", "float", "bool", "abs", "round", "str", "repr", "any")
) | {"all", "divmod"}
_COPIERS = frozenset(("list", "tuple", "min", "max", "sum", "sorted", "reversed", "enumerate", "zip"))
_IDENTITIES = ("const_expr", "constexpr")  # These give back their argument.
_REFLECTION = frozenset(
    ("exec", "eval", "globals", "locals", "vars", "setattr", "delattr", "__dict__", "__globals__", "f_locals")
) | {"f_globals", "modules", "__import__", "__builtins__", "builtins", "__setattr__", "__closure__"}
_HOOKS = ("__setattr__", "__getattribute__")
_PASSES_OPERAND = ("tuple", "commas", "list", "if", "and", "or")  # Their result is, or holds, an operand.


class PythonEffects(EffectAnalysis):
    parser = PrintedParser

    def __init__(self, text: Text) -> None:
        super().__init__(text)
        self._on_attributes = cache(self._of_call)
        self._of_value = cache(self._of_assigned_value)  # All the names of `a, b = f()` have one value.
        self._methods = cache(self._functions_named)

    def _whole(self, statement: Statement) -> Effects:
        found = Effects()
        found.add(self.of_expressions(statement))
        if isinstance(statement, Declaration):
            found.assigned.add(statement.name)
        for body in statement.bodies:
            inner = self.of_body(body)
            if isinstance(statement, Function | Record):
                inner = self._of_definition(statement, inner)
            found.add(inner)
        return found

    def _of_definition(self, scope: Function | Record, body: Effects) -> Effects:
        """What a function or a class may do outside itself, at any time after it is defined."""
        own, outside = set(self.text.outline.block(scope.body).names), Effects()
        if isinstance(scope, Record):  # Its methods do not see its names.
            body, own = replace(body, assigned=body.assigned - own), set()
        else:
            own |= {parameter.name for parameter in scope.parameters}
            attributes = {
                name for name in (*own, *body.assigned, *body.escaped, *body.shared) if SELF in name
            }
            own = own | attributes if "self" in own else own - attributes
        outside.add(body, own)
        return outside.deferred()

    def _own(self, statement: Statement, reading: int | None) -> Effects:
        found = Effects()
        match statement:
            case Variable(name=name):
                kept = Escape.PARTS if statement.part else Escape.WHOLE
                found.add(self._of_value(statement.value, kept, reading))
                found.escape([name] if statement.aliased else [])
                if name.startswith(SELF) and reading is None and self._has_setter(name):
                    found.assigned.add(ATTRIBUTES)
            case Expression(span=span) | Branch(condition=span):
                self._read(span, Escape.NONE, found, reading)
            case Return(value=span) | Record(bases=span) | Nested(header=Span() as span):
                self._read(span, Escape.WHOLE, found, reading)
            case Function():
                for parameter in statement.parameters:
                    self._read(parameter.value, Escape.WHOLE, found, reading)
            case Global():
                (found.shared if statement.is_nonlocal else found.outermost).update(statement.names)
            case Opaque():
                _forget(statement.names, found)
        return found

    def _of_assigned_value(self, value: Span | None, kept: Escape, reading: int | None) -> Effects:
        found = Effects()
        self._read(value, kept, found, reading)
        return found

    def _has_setter(self, attribute: str) -> bool:
        return bool(self._methods(attribute)) or any(hook in self.tokens.places for hook in _HOOKS)

    def _functions_named(self, attribute: str) -> list[Function]:
        return [d for d in self.text.declarations(attribute.removeprefix(SELF)) if isinstance(d, Function)]

    def _parsed(self, span: Span) -> Node | None:
        return self.text.outline.parsed.get(span) or super()._parsed(span)

    def _unread(self, span: Span, found: Effects) -> None:
        _forget(self.tokens.within(span), found)

    def _uses(self, node: Node, kept: Escape, found: Effects, is_waiting: bool) -> Uses:
        match node:
            case Literal():
                pass
            case Name():
                self._name(node, kept, found)
                yield from each([node.owner] if node.owner else [], Escape.WHOLE)
            case Call(callee=Name() as callee):
                found.add(Effects() if is_waiting else self._of_callee(callee))
                yield from each([callee.owner] if callee.owner else [], Escape.WHOLE)
                yield from each(node.arguments, self._kept_by(callee, node, kept))
            case Call():
                yield from each((node.callee, *node.arguments), Escape.WHOLE)
            case Keyword():
                yield node.value, kept
            case Expand():
                yield node.pattern, min(kept, Escape.PARTS)
            case PythonOperation() if node.operator in _PASSES_OPERAND:
                yield from each(node.operands, Escape.WHOLE if kept else kept)
            case PythonOperation():
                yield from each(node.operands, min(kept, Escape.PARTS))
            case Unread(parts=tuple() as parts, is_deferred=True):
                later = Effects(set(node.binds))
                self._walk(each(parts, Escape.WHOLE), later, None)
                found.add(later.deferred())
            case Unread(parts=tuple() as parts):
                found.assigned.update(node.binds)
                yield from each(parts, Escape.WHOLE)
            case _:
                found.escape(self.tokens.within(node.span))

    def _name(self, node: Name, kept: Escape, found: Effects) -> None:
        found.escape([] if node.owner else [node.word], kept)
        if node.word.removeprefix(SELF) in _REFLECTION:
            found.shared.add(EVERY)
        elif node.word == "self":
            found.shared.add(ATTRIBUTES)
        elif node.word.startswith(SELF):  # It may be a property, or a method that is called later.
            for method in self._methods(node.word):
                found.add(self._on_attributes(method).deferred())

    def _of_callee(self, callee: Name) -> Effects:
        """What a call may do besides using its arguments."""
        if function := self.text.only_function(callee):
            is_recursion = callee.span.start in function.body
            if is_recursion and not self.tokens.places_in("self", function.body):
                return Effects()
            return self._on_attributes(function)
        if callee.word.removeprefix(SELF) in _REFLECTION:
            return Effects(shared={EVERY})
        is_variable = not callee.owner and self.text.outline.bindings.get(callee.word, 0) > 0
        first = next(iter(self.text.declarations(callee.word)), None)
        is_variable &= not isinstance(first, Function | Record)
        if is_variable or callee.word.startswith(SELF) or "super" in self.tokens.within(callee.span):
            return Effects({ATTRIBUTES}, {ATTRIBUTES: Escape.WHOLE})  # It may be any method of `self`.
        return Effects()

    def _of_call(self, function: Function) -> Effects:
        """What running a function may do to the attributes of `self`."""
        body = self.of_body(function.body)

        def attributes(names: Iterable[str]) -> set[str]:
            return {ATTRIBUTES if name == EVERY else name for name in names if SELF in name or name == EVERY}

        escaped = dict.fromkeys(attributes(body.escaped), Escape.WHOLE)
        return Effects(attributes(body.assigned), escaped, attributes(body.shared))

    def _kept_by(self, callee: Name, call: Call, result: Escape) -> Escape:
        """What a call may keep of its arguments. `result` is what may be kept of its result."""
        text, root = self.text, callee
        if function := text.only_function(callee):
            body = self.of_body(function.body)
            return Escape.WHOLE if any(body.escapes(p.name) for p in function.parameters) else Escape.NONE
        while isinstance(root.owner, Name):
            root = root.owner
        if root.owner or text.outline.bindings.get(root.word):
            return Escape.WHOLE
        if callee.word in _IDENTITIES:
            return result
        if root is not callee:
            return Escape.NONE if root.word in text.namespaces else Escape.WHOLE
        if callee.word in _COPIERS:
            if any(isinstance(argument, Keyword) for argument in call.arguments):
                return Escape.WHOLE  # A `key` may do anything.
            return result if call.arguments[1:] else min(result, Escape.PARTS)
        return Escape.NONE if callee.word in _READERS or text.library.name(callee.word) else Escape.WHOLE


def _forget(words: Iterable[str], found: Effects) -> None:
    """Unread code may assign every name in it."""
    names = set(words)
    found.escape(names)
    found.assigned |= names
    if not names.isdisjoint(("self", "super")):
        found.shared.add(ATTRIBUTES)
    if not names.isdisjoint((*_REFLECTION, "global", "nonlocal")):
        found.shared.add(EVERY)
