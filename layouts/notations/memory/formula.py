"""Index code in C: an expression, a few statements or a function, evaluated for all elements at once."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from ...core.errors import LayoutError, LimitError, Location, MissingSymbols
from ...core.wording import all_of, quoted
from ...evaluation import calls
from ...evaluation.defines import Define, Defines
from ...evaluation.evaluator import Evaluator
from ...evaluation.frames import Argument, Frame
from ...evaluation.preprocess import Preprocessor
from ...evaluation.scopes import frame_at
from ...evaluation.values import Unsupported, Value, settled
from ...evaluation.varying import Mask, Varying
from ...hardware.arch import find_arch
from ...syntax.cpp.macros import Macro
from ...syntax.nodes import Name, Node
from ...syntax.source import Source
from ...syntax.statements import Assignment, Branch, Expression, Function, Return, Statement, Variable
from ...syntax.tokens import Span
from ...syntax.walk import around
from ..ck.library import CkLibrary
from .division import check_divisions
from .guards import narrow_to

_LONGEST = 100_000
MOST_LISTED = 6
SHARED = "__shared__"


def check_length(text: str) -> None:
    if len(text) > _LONGEST:
        raise LimitError(f"a formula or a list of addresses is limited to {_LONGEST:,} characters")


class _Library(CkLibrary):
    """C++ and CK's helpers. A formula knows no target's warp size, and needs to see what is `__shared__`."""

    def name(self, word: str) -> Value | None:
        return None if "warp" in word.lower() else super().name(word)

    def macro(self, name: str) -> Macro | bool | None:
        if name == "__align__":
            return Macro((), ("bytes",))
        return None if name == SHARED else super().macro(name)


class Offsets(NamedTuple):
    """What a formula gives."""

    value: Varying
    live: Mask  # The lanes or elements that get as far as it.
    type: Span | None = None  # If it is the index of a declared array: the type of that array's elements.
    doubt: str = ""  # Why another statement may be the one that is meant.


def whole_number(argument: Argument) -> Varying | int:
    value = argument.value()
    return value if isinstance(value, Varying) else argument.of(int, "number", "a whole number")


class Formula:
    """`inputs` are the arrays that the text may use. They win over its own declarations of them."""

    def __init__(
        self,
        source: Source,
        inputs: Mapping[str, Value],
        define: Define | None,
        arch: str | None = None,
        live: Mask = True,
    ) -> None:
        check_length(source.text)
        if inputs:
            check_divisions(source)
        target = find_arch(arch or "sm_90")
        defines = Defines({name: value for name, value in (define or {}).items() if name not in inputs})
        self.ev = Evaluator(Preprocessor(source, defines, _Library(target, target.wave())).program(inputs))
        self.live = live
        self.tokens = self.ev.tokens

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(self.ev.notes)

    @property
    def spans(self) -> tuple[Location, ...]:
        return self.ev.spans

    def constant(self, span: Span) -> Argument:
        """The expression in some of the text's tokens."""
        return self.ev.at(span, self.frame_at(span.start))

    def declarations(self, word: str) -> list[Variable]:
        """The variables, in any scope, whose declarations have a word."""
        return [found for found in self.statements_with(word) if isinstance(found, Variable)]

    def number(self, pick: str | int | None = None) -> Offsets:
        """The value of the picked function or variable, or else of the last statement."""
        ev, statement = self.ev, self._picked(pick)
        self.check_settled(statement.span)
        ev.live = self.live
        with self.evaluating(statement.span):
            value = settled(partial(self._evaluate, statement))
        argument = Argument(Node(ev.tokens, statement.span), ev.root, ev, value)
        others = self._passed_over(statement)[:MOST_LISTED] if pick is None else []
        doubt = f"only the last statement was read, without {all_of(others)}" if others else ""
        return Offsets(Varying.of(settled(partial(whole_number, argument))), ev.live, doubt=doubt)

    @contextmanager
    def evaluating(self, span: Span) -> Iterator[None]:
        try:
            yield
        except (Unsupported, ArithmeticError) as error:
            raise self.tokens.error(f"this cannot be evaluated: {error}", span) from None

    def frame_at(self, position: int) -> Frame:
        return frame_at(self.ev.outline, self.ev.root, position)

    def statements_with(self, word: str) -> list[Statement]:
        outline, places = self.ev.outline, self.tokens.places.get(word, [])
        return [placed.statement for placed in around(outline, outline.top, places)]

    def check_settled(self, span: Span) -> None:
        """Ask for what decides an #if around some tokens."""
        if doubts := self.tokens.doubts_in(span):
            raise MissingSymbols(doubts)

    def _picked(self, pick: str | int | None) -> Statement:
        tokens, statements = self.tokens, self.ev.root.block.statements
        if not statements:
            raise LayoutError("there is no formula here")
        named = {s.name: s for s in statements if isinstance(s, Function | Variable)}
        at_line = (s for s in statements if str(tokens.line(s.span)) == str(pick))
        if pick is not None and (found := named.get(str(pick)) or next(at_line, None)):
            return found
        if pick is not None and named:
            raise LayoutError(
                f"nothing here is called {quoted(pick)}; pick one of {', '.join([*named][:12])}"
            )
        last = ([s for s in statements if isinstance(s, Return)] or statements)[-1]
        called = set(tokens.within(last.span))
        for name, statement in reversed(named.items()):
            if name in called:
                called.update(tokens.within(statement.span))
        others = [name for name, s in named.items() if isinstance(s, Function) and name not in called]
        if others and isinstance(last, Function):
            listed = ", ".join([*others[:12], last.name])
            raise LayoutError(f"the text holds several functions; pick one of {listed}")
        return last

    def _evaluate(self, statement: Statement) -> Value:
        ev = self.ev
        if isinstance(statement, Function):
            return calls.unbound(ev, statement, ev.root)
        if isinstance(statement, Return | Branch):
            return calls.result(ev, ev.root)
        narrow_to(ev, ev.root, statement.span.start)
        if isinstance(statement, Variable):
            name = statement.name
        elif isinstance(statement, Assignment) and len(statement.target) == 1:
            name = ev.tokens[statement.target.start]
        else:
            return ev.at(statement.span, ev.root).value()
        return ev.value(Name(ev.tokens, Span(len(ev.tokens), len(ev.tokens)), name), ev.root)

    def _passed_over(self, last: Statement) -> list[str]:
        """The other statements that could be the formula: they use the inputs, and nothing uses them."""
        tokens, found, varying = self.tokens, [], set(self.ev.program.inputs)
        for statement in self.ev.root.block.statements:
            if varying.isdisjoint(tokens.within(statement.span)) or statement is last:
                continue
            if isinstance(statement, Variable):
                varying.add(statement.name)
                unused = len(tokens.places[statement.name]) == 1
            else:
                unused = type(statement) is Expression and tokens[statement.span.start] != "assert"
            if unused:
                found.append(quoted(tokens.as_written(statement.span)))
        return found
