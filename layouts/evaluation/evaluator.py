"""The evaluator: which rule gives each kind of expression its value. It never calls `eval`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from ..core import limits
from ..core.errors import LayoutError
from ..core.wording import quoted
from ..syntax.cpp.parser import Parser
from ..syntax.nodes import (
    Binary,
    Call,
    Conditional,
    Index,
    Lambda,
    Literal,
    Name,
    Node,
    PythonOperation,
    Unary,
    leaves_of,
)
from ..syntax.printed import CppWithPrintouts, PrintedParser
from ..syntax.python.outline import python_expression
from ..syntax.statements import Parameter
from ..syntax.tokens import Span, Tokens
from . import calls, comparison, declarations, members, naming, operators, python, templates
from .frames import Argument, Evaluation, Frame
from .objects import Closure, Pack
from .program import Budget, Program
from .scopes import lookup
from .values import Group, Object, Tag, Unsupported, Value, if_known
from .varying import Varying

_BUSY = object()
_STACK_CHECK = 16  # The levels of nesting between two looks at the stack.


class Evaluator(Evaluation):
    initial = declarations.initial
    type_in = declarations.type_in
    converted = declarations.converted
    specialised = templates.specialised

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._given: dict[str, Value] = {}
        self._level = 0

    def parser(self, span: Span, frame: Frame, tokens: Tokens | None = None) -> Parser:
        """For C++ and printed layouts. Python's expressions are parsed with their lines."""
        is_own = tokens is None or tokens is self.tokens

        def is_template(word: str, position: int) -> bool | None:
            found = lookup(self, word, position if is_own else len(self.tokens), frame, bases=False)
            if found is None:
                return self.program.is_library_template(word)
            first = found.declarations[0]
            if isinstance(first, Parameter):
                return self.tokens[first.span.start] == "template"
            return any(declaration.template is not None for declaration in found.declarations)

        kind: type[Parser] = Parser
        if self.library.reads_printouts:
            kind = CppWithPrintouts if is_own and not self.program.is_python else PrintedParser
        if is_own:
            self.use(span)
        return kind(self.tokens if tokens is None else tokens, span, is_template)

    def parse(self, tokens: Tokens, span: Span, frame: Frame) -> Node:
        return self.parser(span, frame, tokens).whole()

    def value(self, node: Node, frame: Frame) -> Value:
        self.spend()
        if isinstance(node, Literal):
            return node.value
        self._level += 1
        try:
            if self._level % _STACK_CHECK:
                return self._value(node, frame)
            if self._level > limits.OPERATORS:
                raise limits.too_deep(node.tokens.locate(node.span))
            return limits.with_stack_room(partial(self._value, node, frame))
        except ArithmeticError as error:
            inputs = node.arguments if isinstance(node, Call) else [node]
            leaves = [leaf for part in inputs for leaf in leaves_of(part) if leaf is not node]
            raise node.error(f"{error} in {quoted(node)}{naming.values_of(self, leaves, frame)}") from None
        except Unsupported as error:
            path = error.path or naming.in_place(self, node, frame)
            return naming.unknown(self, node, path, named=False, why=str(error))
        finally:
            self._level -= 1

    def _value(self, node: Node, frame: Frame) -> Value:
        match node:
            case Name():
                return members.name(self, node, frame)
            case Call():
                return calls.call(self, node, frame)
            case Binary(operator="==" | "!="):
                return self._equality(node, *self.arguments((node.left, node.right), frame))
            case Binary() | Unary() | Conditional() | Index():
                return operators.apply(self, node, frame)
            case PythonOperation():
                return python.apply(self, node, frame)
            case Lambda():
                return Closure(node, frame)
        raise Unsupported("it is not a constant expression that tilescope evaluates")

    def _equality(self, node: Binary, left: Argument, right: Argument) -> Value:
        if self.program.inputs and any(isinstance(if_known(side.value), Varying) for side in (left, right)):
            return operators.binary(self, node.operator, *operators.operands(left, right))
        return comparison.equal(left, right) == (node.operator == "==")

    def expanded(self, pack: Argument) -> Sequence[Argument]:
        value = pack.value()
        if isinstance(value, Pack):
            items = value.items
        elif isinstance(value, Group) and self.program.is_python:
            items = tuple(map(pack.holding, value.items))
        else:
            raise Unsupported("it expands a parameter pack")
        self.spend(len(items))
        return items

    def given(self, name: str) -> Value:
        raw = self.defines.raw(name)
        if not isinstance(raw, str):
            return raw
        if self._given.get(name) is _BUSY:
            raise LayoutError(f"the value given for {name} depends on itself")
        if name not in self._given:
            self._given[name] = _BUSY
            try:
                self._given[name] = self.deeper(partial(self._read_given, name, raw), Span(0))
            except BaseException:
                del self._given[name]
                raise
        return self._given[name]

    def _read_given(self, name: str, text: str) -> Value:
        if text in self.program.inputs:
            return self.program.inputs[text]
        label = f"the value of {name}"
        tokens = Tokens.of(text, label)
        if re.fullmatch(r"[A-Za-z_]\w*+(::\w++)*+", text):
            found = lookup(self, tokens[0], len(self.tokens), self.root)
            if not found and (text == name or text not in self.defines):
                word = tokens.words[-1]
                enum = self.library.name(tokens[len(tokens) - 3])  # As in WGAttrNumAccessEnum::Double.
                if isinstance(enum, Object) and (item := enum.member(word)) is not None:
                    return item
                return self.library.loosely(word) or Tag(word, known=False)
            if found and len(tokens) == 1 and not self.program.is_python:
                return members.declared(self, found, len(self.tokens), None)
        node = python_expression(text, label) if self.program.is_python else None
        return self.value(node, self.root) if node else self.external(tokens).value()


@contextmanager
def evaluating(program: Program, span: Span, budget: Budget) -> Iterator[Evaluator]:
    """A new evaluation, charged to its text's budget. What it cannot evaluate is an error at `span`."""
    budget.spend(20)
    ev = Evaluator(program)
    try:
        yield ev
    except Unsupported as error:
        raise ev.tokens.error(f"this cannot be evaluated: {error}", span) from None
    finally:
        budget.spent += ev.steps
