"""Index code in C: an expression, a few statements or a function, evaluated for all elements at once."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from ...core.arch import find_arch
from ...core.dtypes import DType
from ...core.errors import LayoutError, LimitError
from ...core.memory import Longs
from ...core.wording import all_of, quoted
from ..ck.library import CkLibrary
from ..cpp import arithmetic, calls, operators
from ..cpp.defines import Define, Defines
from ..cpp.evaluator import Evaluator
from ..cpp.outline import Outline, Read
from ..cpp.preprocess import Preprocessor
from ..cpp.program import Program
from ..cpp.scopes import Frame
from ..cpp.statements import Branch, Function, Nested, Parameter, Return, Statement, Variable
from ..cpp.syntax import Binary, Call, Conditional, Name, Node, Unary
from ..cpp.tokens import Span, Tokens, is_name
from ..cpp.values import Argument, Unsupported, Value, gather, settled
from ..source import Source
from . import varying
from .arrays import Subscripted, chosen_access, declaration, element_type
from .division import check_divisions
from .varying import Mask, Varying

_LONGEST = 100_000
_WORK = 2**25  # Numbers that one formula may compute.
_ASSIGNS = frozenset(("=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="))


def check_length(text: str) -> None:
    if len(text) > _LONGEST:
        raise LimitError(f"a formula or a list of addresses is limited to {_LONGEST:,} characters")


class _Library(CkLibrary):
    """C++ and CK's helpers, with the formula's own variables."""

    variables: Mapping[str, Varying]

    def name(self, word: str) -> Value | None:
        return self.variables.get(word) or (None if "warp" in word.lower() else super().name(word))

    def loosely(self, word: str) -> Value | None:
        return self.variables.get(word) or super().loosely(word)


class _Outline(Outline):
    """Outside a declaration with a value, `row * pitch` is a product and declares no pointer."""

    def _declarator(self, start: int, first: int, stop: int) -> Read:
        statements, end = super()._declarator(start, first, stop)
        if statements and isinstance(statements[0], Variable):
            span = statements[0].span
            words = self.tokens.words[span.start : span.stop]
            if not {"=", "{"} & set(words) and not all(
                is_name(word) or word in (",", "::") for word in words
            ):
                return [Statement(span=span)], end
        return statements, end


class _Assignment(NamedTuple):
    statement: Statement
    operator: str  # Empty for a plain `=`.
    value: Span


def _whole(argument: Argument) -> Varying | int:
    value = argument.value()
    return value if isinstance(value, Varying) else argument.of(int, "number", "a whole number")


def _widened(value: Value, other: Argument) -> Value:
    if isinstance(value, Varying):
        return varying.converted(value, arithmetic.dtype_of(operators.widened(value.kind(0), other)))
    return operators.widened(value, other) if isinstance(value, int) else value


class _Evaluator(Evaluator):
    """Adds numbers that vary, and assignments that run in a straight line."""

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._live: Mask = True
        self._work = 0
        self._changes: dict[tuple[str, int], list[_Assignment]] = {}

    def value(self, node: Node, frame: Frame) -> Value:
        try:
            value = self._value(node, frame)
        except ArithmeticError as error:
            raise node.error(f"{error} in {quoted(node)}") from None
        if isinstance(value, Varying) and not isinstance(node, Name):
            self._count(value)
        return value

    def _count(self, value: Varying) -> None:
        self._work += value.numbers.size + 2000
        if self._work > _WORK:
            raise LimitError(f"this formula computes more than the limit of {_WORK:,} numbers")

    def _value(self, node: Node, frame: Frame) -> Value:
        number = partial(self.number, frame=frame)
        match node:
            case Name(owner=None, arguments=None):
                return self._name(node, frame)
            case Binary(operator="&&" | "||"):
                left = number(node.left)
                needed = (Varying.of(left).numbers != 0) == (node.operator == "&&")
                return self.binary(node.operator, left, self._where(needed, partial(number, node.right)))
            case Binary():
                left, right = gather(partial(number, side) for side in (node.left, node.right))
                return self.binary(node.operator, left, right)
            case Unary():
                if isinstance(operand := number(node.operand), Varying):
                    return varying.unary(node.operator, operand, self._live)
                return arithmetic.unary(node.operator, operand)
            case Conditional():
                return self._choice(number(node.condition), node, frame)
            case Call(arguments=(_, *_)) if (value := self._call(node, frame)) is not None:
                return value
        return super().value(node, frame)

    def number(self, node: Node, frame: Frame) -> Varying | int:
        return _whole(Argument(node, frame, self))

    def binary(self, symbol: str, left: Varying | int, right: Varying | int) -> Varying | int:
        if isinstance(left, Varying) or isinstance(right, Varying):
            return varying.binary(symbol, Varying.of(left), Varying.of(right), self._live)
        if symbol in ("&&", "||"):
            return bool((left and right) if symbol == "&&" else (left or right))
        result = arithmetic.binary(symbol, left, right)
        assert isinstance(result, int)
        return result

    def _where(self, live: Mask, step: Callable[[], Varying | int]) -> Varying | int:
        """Run a step that C runs only for some elements, so that it may fail for the others."""
        before, self._live = self._live, self._live & live
        try:
            return step() if np.any(live) else 0
        finally:
            self._live = before

    def _choice(self, test: Varying | int, node: Conditional, frame: Frame) -> Value:
        truths = Varying.of(test).numbers != 0
        if truths.all() or not truths.any():  # The other way is not run, but its type still counts.
            taken, other = (node.then, node.otherwise) if truths.all() else (node.otherwise, node.then)
            return _widened(self.value(taken, frame), Argument(other, frame, self))
        assert isinstance(test, Varying)
        ways = ((truths, node.then), (~truths, node.otherwise))
        values = gather(partial(self._where, live, partial(self.number, way, frame)) for live, way in ways)
        return varying.chosen(test, *map(Varying.of, values))

    def _call(self, node: Call, frame: Frame) -> Value | None:
        """A cast, `min` or `max`; None for any other call."""
        callee = node.callee
        word = callee.word if isinstance(callee, Name) else ""
        if word in ("min", "max") and len(node.arguments) == 2 and not self.lookup(word, 0, self.root):
            left, right = gather(partial(self.number, argument, frame) for argument in node.arguments)
            test = self.binary("<" if word == "min" else ">", left, right)
            if isinstance(test, Varying):
                return varying.chosen(test, Varying.of(left), Varying.of(right))
            assert not isinstance(left, Varying) and not isinstance(right, Varying)
            return arithmetic.fitted(left if test else right, arithmetic.common(left, right))
        if word == "static_cast" and isinstance(callee, Name) and callee.arguments:
            callee = callee.arguments[0]
        if isinstance(callee, Call) and isinstance(callee.callee, Call):
            return None  # No type; and a look at each callee of a long chain would double the work each time.
        if len(node.arguments) == 1 and isinstance(target := self.value(callee, frame), DType):
            value = self.number(node.arguments[0], frame)
            if isinstance(value, Varying):
                return varying.converted(value, target)
            return arithmetic.convert(value, target)
        return None

    def converted(self, value: Value, type: Span, frame: Frame) -> Value:
        if not isinstance(value, Varying):
            return super().converted(value, type, frame)
        dtype = self.type_in(type, frame)
        return varying.converted(value, dtype) if isinstance(dtype, DType) else value

    def initial(self, variable: Variable, frame: Frame) -> Value:
        """`_name` follows a variable's changes, so here its first value is all that is wanted."""
        bound = frame.bound.get(variable.name) if isinstance(variable, Parameter) else None
        if bound is not None:
            return self.converted(bound.value(), variable.type, frame)
        if variable.value and variable.part is None and not isinstance(variable, Parameter):
            return self.converted(self.at(variable.value, frame).value(), variable.type, frame)
        return super().initial(variable, frame)

    def _name(self, node: Name, frame: Frame) -> Value:
        position = node.span.start if node.tokens is self.tokens else 0
        found = self.lookup(node.word, position, frame)
        home = found.frame if found else self.root
        declared = found.declarations[-1] if found else None
        earlier = [one for one in self._assignments(node.word, home) if one.statement.span.stop <= position]
        value = super().value(node, frame)
        for change in earlier:
            self.spend()
            if change not in home.values:
                new = self.number(self.at(change.value, home).node, home)
                if change.operator:
                    new = self.binary(change.operator, _whole(Argument(node, frame, self, value)), new)
                    self._count(Varying.of(new))
                home.values[change] = self.converted(new, getattr(declared, "type", Span(0)), home)
            value = home.values[change]
        return value

    def assignment(self, statement: Statement) -> _Assignment | None:
        span = statement.span
        length = 3 if self.tokens.words[span.start + 1 : span.start + 3] == [">", ">="] else 2
        operator = "".join(self.tokens.words[span.start + 1 : span.start + length])
        if type(statement) is Statement and operator in _ASSIGNS:
            return _Assignment(statement, operator[:-1], span[length:])
        return None

    def _assignments(self, word: str, home: Frame) -> list[_Assignment]:
        """A variable's changes, in order. One in a branch, a loop or an expression is refused."""
        key = word, id(home.block)
        if key not in self._changes:
            self.spend(len(home.block.span) // 64)
            changes = self._changes.setdefault(key, [])
            for statement in home.block.statements:
                change = self.assignment(statement) if self.tokens[statement.span.start] == word else None
                changes += filter(None, [change])
                if change is None and self._lends(statement, home):
                    self._refuse_changes(word, statement.span, lent=True)
                if isinstance(statement, Variable | Return):
                    self._refuse_changes(word, statement.value or Span(0))
                elif isinstance(statement, Branch | Nested) or type(statement) is Statement:
                    self._refuse_changes(word, change.value if change else statement.span)
        return self._changes[key]

    def _lends(self, statement: Statement, home: Frame) -> bool:
        """Whether it may take a reference: a declaration of one, or a call made for its effect."""
        if isinstance(statement, Variable):
            return not statement.constant and self.tokens[statement.type.stop - 1] in ("&", "*")
        ends_in_call = type(statement) is Statement and self.tokens[statement.span.stop - 1] == ")"
        return ends_in_call and statement is not home.block.statements[-1]

    def _refuse_changes(self, word: str, span: Span, lent: bool = False) -> None:
        tokens = self.tokens
        for at in (at for at in span if tokens[at] == word):
            after = tokens[at + 1] + (tokens[at + 2] if tokens[at + 1] == ">" else "")
            if lent or after in _ASSIGNS or {"++", "--"} & {tokens[at - 1], after}:
                problem = f"{word} changes where tilescope cannot follow; write `{word} = test ? a : b;`"
                raise tokens.error(problem, Span(at, at + 1))


class Formula:
    """`variables` are the arrays that the text may use. They win over its own declarations of them."""

    def __init__(
        self, source: Source, variables: Mapping[str, Longs], define: Define | None, arch: str | None = None
    ) -> None:
        check_length(source.text)
        Defines(define)
        self.doubts = check_divisions(source, {*variables, *(define or ())}) if variables else ()
        defines = Defines({**(define or {}), **{name: name for name in variables}})
        target = find_arch(arch or "sm_90")
        library = _Library(target, target.wave())
        library.variables = {name: Varying(numbers, name) for name, numbers in variables.items()}

        tokens = Preprocessor(source, defines, library).tokens
        program = Program(tokens, defines, library)
        program.outline = _Outline(tokens)
        program.top = program.outline.block(Span(len(tokens)))
        self._ev = _Evaluator(program)
        self._names = set(variables)
        # What `result` finds out beside the numbers.
        self.notes: list[str] = []
        self.array = ""  # That the numbers are an index of.
        self.dtype: str | None = None

    def constant(self, span: Span) -> Argument:
        """The expression in some of the text's tokens."""
        return self._ev.at(span, self._ev.root)

    @property
    def tokens(self) -> Tokens:
        return self._ev.tokens

    def result(self, pick: str | int | None = None) -> Varying:
        """The value of the picked function or variable, or else of the last statement."""
        ev = self._ev
        statement = self._statement(pick)
        if pick is None and (others := self._passed_over(statement)):
            passed = all_of([*others[:3], *["more"] * bool(others[3:])])
            self.doubts += (f"only the last statement was read, without {passed}",)
        try:
            value = settled(partial(self._evaluate, statement))
        except (Unsupported, ArithmeticError) as error:
            raise ev.tokens.error(f"this cannot be evaluated: {error}", statement.span) from None
        argument = Argument(Node(ev.tokens, statement.span), ev.root, ev, value)
        return Varying.of(settled(partial(_whole, argument)))

    def _statement(self, pick: str | int | None) -> Statement:
        tokens, statements = self._ev.tokens, self._ev.root.block.statements
        if not statements:
            raise LayoutError("there is no formula here")
        named = {s.name: s for s in statements if isinstance(s, Function | Variable)}
        if pick is not None:
            at_line = (
                s for s in statements if (place := tokens.locate(s.span)) and str(place.line) == str(pick)
            )
            if found := named.get(str(pick)) or next(at_line, None):
                return found
        returns = [s for s in statements if isinstance(s, Return)]
        last = (returns or statements)[-1]
        if isinstance(last, Function):
            called = {
                word for s in statements for word in tokens.words[s.span.start : s.span.stop][1:] if s is last
            }
            others = [name for name, s in named.items() if isinstance(s, Function) and name not in called]
            if others:
                raise LayoutError(
                    f"the text holds several functions; pick one of {', '.join(others[:12])}, {last.name}"
                )
        if pick is not None and named:
            raise LayoutError(
                f"nothing here is called {quoted(pick)}; pick one of {', '.join(list(named)[:12])}"
            )
        return last

    def _evaluate(self, statement: Statement) -> Value:
        ev = self._ev
        if isinstance(statement, Function):
            return calls.unbound(ev, statement, ev.root)
        if isinstance(statement, Return):
            return calls.result(ev, ev.root)
        if chosen := chosen_access(ev.tokens, statement.span):
            self.notes += filter(None, [chosen[1]])
            return self._offset(chosen[0])
        if isinstance(statement, Variable) or ev.assignment(statement):
            name = statement.name if isinstance(statement, Variable) else ev.tokens[statement.span.start]
            end = len(ev.tokens)
            return ev.value(Name(ev.tokens, Span(end, end), name), ev.root)
        return ev.at(statement.span, ev.root).value()

    def _offset(self, access: Subscripted) -> Value:
        ev = self._ev
        declared = declaration(ev.tokens, access)
        lengths = declared.subscripts if declared else access.subscripts[:1]
        if len(lengths) != len(access.subscripts):
            raise ev.tokens.error(
                f"{access.name} needs a declaration with a length for each index, as in "
                f"float {access.name}[32][33]; or write one index, as in row * 33 + col",
                Span(access.at, access.at + 1),
            )
        self.array = access.name
        self.dtype = element_type(ev.tokens, declared.at - 1) if declared else None
        offset, *indices = gather(partial(_whole, self.constant(span)) for span in access.subscripts)
        for index, length in zip(indices, lengths[1:], strict=True):
            offset = ev.binary("+", ev.binary("*", offset, self.constant(length).integer()), index)
        return offset

    def _passed_over(self, last: Statement) -> list[str]:
        """The other statements that could be the offset: they use the variables, and nothing uses them."""
        ev, tokens, found = self._ev, self.tokens, []
        for statement in ev.root.block.statements:
            if isinstance(statement, Variable):
                unused = len(tokens.places.get(statement.name, ())) == 1
            else:
                unused = type(statement) is Statement and not ev.assignment(statement)
            if unused and statement is not last and self._names & set(tokens.within(statement.span)):
                found.append(quoted(tokens.as_written(statement.span)))
        return found
