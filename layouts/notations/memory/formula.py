"""Index code in C: an expression, a few statements or a function, evaluated for all elements at once."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from ...core.errors import LayoutError, LimitError
from ...core.memory import Longs
from ...core.wording import all_of, quoted
from ...evaluation import calls, operators
from ...evaluation.defines import Define, Defines
from ...evaluation.evaluator import Evaluator
from ...evaluation.frames import Argument
from ...evaluation.preprocess import Preprocessor
from ...evaluation.values import Unsupported, Value, gather, settled
from ...evaluation.varying import Varying
from ...hardware.arch import find_arch
from ...syntax.nodes import Name, Node
from ...syntax.source import Source
from ...syntax.statements import (
    Assignment,
    Expression,
    Function,
    Return,
    Statement,
    Variable,
)
from ...syntax.tokens import Span, Tokens
from ..ck.library import CkLibrary
from .arrays import Subscripted, chosen_access, declaration, element_type
from .division import check_divisions

_LONGEST = 100_000


def check_length(text: str) -> None:
    if len(text) > _LONGEST:
        raise LimitError(f"a formula or a list of addresses is limited to {_LONGEST:,} characters")


class _Library(CkLibrary):
    """C++ and CK's helpers. A formula knows no target's warp size."""

    def name(self, word: str) -> Value | None:
        return None if "warp" in word.lower() else super().name(word)


def _whole(argument: Argument) -> Varying | int:
    value = argument.value()
    return value if isinstance(value, Varying) else argument.of(int, "number", "a whole number")


class Formula:
    """`variables` are the arrays that the text may use. They win over its own declarations of them."""

    def __init__(
        self, source: Source, variables: Mapping[str, Longs], define: Define | None, arch: str | None = None
    ) -> None:
        check_length(source.text)
        Defines(define)
        self.doubts = check_divisions(source, {*variables, *(define or ())}) if variables else ()
        target = find_arch(arch or "sm_90")
        defines = Defines({name: value for name, value in (define or {}).items() if name not in variables})
        preprocessor = Preprocessor(source, defines, _Library(target, target.wave()))
        self._ev = Evaluator(
            preprocessor.program({name: Varying(numbers, name) for name, numbers in variables.items()})
        )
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
        self.notes += ev.notes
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
        if isinstance(statement, Variable) or (
            isinstance(statement, Assignment) and len(statement.target) == 1
        ):
            name = statement.name if isinstance(statement, Variable) else ev.tokens[statement.target.start]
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
            offset = operators.binary(
                ev, "+", operators.binary(ev, "*", offset, self.constant(length).integer()), index
            )
        return offset

    def _passed_over(self, last: Statement) -> list[str]:
        """The other statements that could be the offset: they use the variables, and nothing uses them."""
        ev, tokens, found = self._ev, self.tokens, []
        for statement in ev.root.block.statements:
            if isinstance(statement, Variable):
                unused = len(tokens.places.get(statement.name, ())) == 1
            else:
                unused = type(statement) is Expression
            if unused and statement is not last and self._names & set(tokens.within(statement.span)):
                found.append(quoted(tokens.as_written(statement.span)))
        return found
