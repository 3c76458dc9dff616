"""Index code in C: an expression, a few statements or a function, evaluated for all elements at once."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from math import prod
from typing import NamedTuple

import numpy as np

from ...core.dtypes import dtype_named
from ...core.errors import LayoutError, LimitError, Location, MissingSymbols
from ...core.memory import Longs
from ...core.wording import all_of, quoted
from ...evaluation import calls, operators
from ...evaluation.defines import Define, Defines
from ...evaluation.evaluator import Evaluator
from ...evaluation.frames import Argument, Frame
from ...evaluation.preprocess import Preprocessor
from ...evaluation.scopes import frame_at, lookup
from ...evaluation.values import Unsupported, Value, gather, settled
from ...evaluation.varying import Mask, Varying
from ...hardware.arch import find_arch
from ...syntax.cpp.macros import Macro
from ...syntax.nodes import Name, Node
from ...syntax.source import Source
from ...syntax.statements import Assignment, Branch, Expression, Function, Return, Statement, Variable
from ...syntax.tokens import Span
from ...syntax.walk import around
from ..ck.library import CkLibrary
from .arrays import Subscript, declared_lengths, declared_type, name_position, subscripts, type_bytes
from .division import check_divisions
from .guards import narrow_to

_LONGEST = 100_000
_MOST_LISTED = 6
_SHARED = "__shared__"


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
        return None if name == _SHARED else super().macro(name)


class Offsets(NamedTuple):
    """What a formula gives."""

    value: Varying
    live: Mask  # The lanes or elements that get as far as it.
    type: Span | None = None  # If it is the index of a declared array: the type of that array's elements.
    doubt: str = ""  # Why another statement may be the one that is meant.


def _whole(argument: Argument) -> Varying | int:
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
        self._ev = Evaluator(Preprocessor(source, defines, _Library(target, target.wave())).program(inputs))
        self._live = live
        self.tokens = self._ev.tokens

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(self._ev.notes)

    @property
    def spans(self) -> tuple[Location, ...]:
        return self._ev.spans

    def constant(self, span: Span) -> Argument:
        """The expression in some of the text's tokens."""
        return self._ev.at(span, self._frame_at(span.start))

    def element_bytes(self, type: Span) -> int:
        return type_bytes(self.tokens, type) or self.constant(type[-1:]).dtype().bits // 8

    def declarations(self, word: str) -> list[Variable]:
        """The variables, in any scope, whose declarations have a word."""
        return [found for found in self._statements_with(word) if isinstance(found, Variable)]

    def shared_arrays(self) -> list[Variable]:
        return [found for found in self.declarations(_SHARED) if declared_lengths(self.tokens, found)]

    def accesses(self, pick: str | int | None = None) -> list[Subscript]:
        """All uses of shared memory. `pick` is a line or an array. Empty if the text gives a number."""
        picks_array = isinstance(pick, str) and any(
            self.tokens[at + 1] == "[" for at in self.tokens.places.get(pick, ())
        )
        if picks_array:
            return self._uses_of(str(pick))
        if pick is not None and not str(pick).isdigit():
            return []
        line = None if pick is None else int(pick)
        arrays = dict.fromkeys(array.name for array in self.shared_arrays()) or self._undeclared(line)
        found = [use for array in arrays for use in self._uses_of(array, line)]
        if found and line is None and self._ends_with_formula():
            raise found[0].array.error(
                "either this access or the last statement is meant; give that one alone"
            )
        return found

    def index(self, accesses: Sequence[Subscript]) -> Offsets:
        """The index that some accesses of one array have in common."""
        if len({access.array.word for access in accesses}) > 1:
            raise self._several(accesses)
        with self._evaluating(accesses[0].span):
            first, *others = gather(partial(self._flat_index, access) for access in accesses)
        for other in others:
            differs = (other.live != first.live) | (first.live & (other.value.numbers != first.value.numbers))
            if np.any(differs):
                raise self._several(accesses)
        return first

    def number(self, pick: str | int | None = None) -> Offsets:
        """The value of the picked function or variable, or else of the last statement."""
        ev, statement = self._ev, self._picked(pick)
        self._check_settled(statement.span)
        ev.live = self._live
        with self._evaluating(statement.span):
            value = settled(partial(self._evaluate, statement))
        argument = Argument(Node(ev.tokens, statement.span), ev.root, ev, value)
        others = self._passed_over(statement)[:_MOST_LISTED] if pick is None else []
        doubt = f"only the last statement was read, without {all_of(others)}" if others else ""
        return Offsets(Varying.of(settled(partial(_whole, argument))), ev.live, doubt=doubt)

    @contextmanager
    def _evaluating(self, span: Span) -> Iterator[None]:
        try:
            yield
        except (Unsupported, ArithmeticError) as error:
            raise self.tokens.error(f"this cannot be evaluated: {error}", span) from None

    def _frame_at(self, position: int) -> Frame:
        return frame_at(self._ev.outline, self._ev.root, position)

    def _statements_with(self, word: str) -> list[Statement]:
        outline, places = self._ev.outline, self.tokens.places.get(word, [])
        return [placed.statement for placed in around(outline, outline.top, places)]

    def _subscripts(self, statement: Statement) -> list[Subscript]:
        return list(subscripts(self._ev, statement, self._frame_at(statement.span.start)))

    def _check_settled(self, span: Span) -> None:
        """Ask for what decides an #if around some tokens."""
        if doubts := self.tokens.doubts_in(span):
            raise MissingSymbols(doubts)

    def _uses_of(self, array: str, line: int | None = None) -> list[Subscript]:
        """Refuses any mention of the array that is neither its declaration nor an access."""
        tokens, found = self.tokens, []
        unread = {at for at in tokens.places[array] if line in (None, tokens.line(Span(at, at + 1)))}
        for statement in self._statements_with(array):
            if isinstance(statement, Variable) and statement.name == array:
                unread.discard(name_position(tokens, statement))
            elif any(at in statement.span for at in unread):
                found += (use for use in self._subscripts(statement) if use.array.span.start in unread)
        if unread := unread - {use.array.span.start for use in found}:
            raise tokens.error(
                f"{array} is used here in a way that tilescope does not follow, such as through a pointer "
                f"or a call; give the address alone, as in &{array}[…]",
                Span(min(unread), min(unread) + 1),
            )
        return found

    def _undeclared(self, line: int | None) -> list[str]:
        """Where nothing is `__shared__`: the only array, if the text ends by accessing it."""
        tokens = self.tokens
        uses = [
            (statement, use)
            for statement in self._statements_with("[")
            for use in self._subscripts(statement)
        ]
        uses = [(statement, use) for statement, use in uses if line in (None, tokens.line(use.span))]
        final = [(s, use) for s, use in uses if use.is_alone and (line or self._ends_text(s.span))]
        for statement, use in final:
            dtype = dtype_named(tokens[statement.type.stop - 1]) if type(statement) is Variable else None
            # What is loaded into an integer may be an offset from a table.
            if use.role != "load" or use.cast or (dtype and not dtype.is_integer):
                if any(other.array.word != use.array.word for _, other in uses):
                    raise self._several([other for _, other in uses], ", or declare it __shared__")
                return [use.array.word]
        if final:
            array = final[0][1].array
            raise array.error(
                f"if {array} is the shared memory, declare it __shared__, or give {array}[…] alone"
            )
        return []

    def _ends_text(self, span: Span) -> bool:
        return set(self.tokens.words[span.stop :]) <= set(");}")

    def _ends_with_formula(self) -> bool:
        """Whether the last statement is an expression of the inputs that accesses nothing."""
        last = self._ev.root.block.statements[-1]
        words = set(self.tokens.within(last.span))
        return (
            type(last) in (Return, Expression)
            and "[" not in words
            and bool(words & set(self._ev.program.inputs))
        )

    def _several(self, accesses: Sequence[Subscript], advice: str = "") -> LayoutError:
        listed = all_of(self.tokens.as_written(access.span) for access in accesses[:_MOST_LISTED])
        problem = f"the text has the accesses {listed}; give the one that is meant alone{advice}"
        return self.tokens.error(problem, accesses[-1].span)

    def _flat_index(self, access: Subscript) -> Offsets:
        ev, array, position = self._ev, access.array, access.span.start
        found = lookup(ev, array.word, position, access.frame)
        declared = found.declarations[-1] if found else None
        lengths = declared_lengths(self.tokens, declared) if isinstance(declared, Variable) else []
        if max(len(lengths), 1) != len(access.indices):
            raise array.error(
                f"{array} needs a declaration with a length for each index, as in "
                f"float {array}[32][33]; or write one index, as in row * 33 + col"
            )
        if access.is_conditional:
            raise array.error("only some lanes may evaluate this; write the condition as an if around it")
        if access.role == "address" and not self._ends_text(access.span):
            raise array.error("this address may be changed or used afterwards; end the text with it")
        if isinstance(declared, Variable) and not lengths and declared.value:
            raise array.error(f"{array} points to some other place; index the array itself")
        for span in (access.span, *(other.span for other in (found.declarations if found else ()))):
            self._check_settled(span)
        ev.live = self._live
        narrow_to(ev, access.frame, position)
        indices = [partial(_whole, Argument(index, access.frame, ev)) for index in access.indices]
        steps = [*indices, *(self.constant(length).integer for length in lengths[1:])]
        values = settled(partial(gather, steps))
        offset, sizes = values[0], values[len(indices) :]
        for index, size in zip(values[1 : len(indices)], sizes, strict=True):
            offset = operators.binary(ev, "+", operators.binary(ev, "*", Varying.of(offset), size), index)
        value = Varying.of(offset)
        self._check_bounds(access, value.numbers, self._size(lengths[:1], sizes))
        return Offsets(
            value,
            ev.live,
            declared_type(self.tokens, declared) if lengths and isinstance(declared, Variable) else None,
        )

    def _size(self, first: Sequence[Span], others: Sequence[int]) -> int | None:
        """An array's elements. No offset depends on its first length, so that is never asked for."""
        try:
            return self.constant(first[0]).integer() * prod(others) if any(first) else None
        except MissingSymbols:
            return None

    def _check_bounds(self, access: Subscript, offsets: Longs, size: int | None) -> None:
        outside = ((offsets < 0) | (size is not None and offsets >= size)) & self._ev.live
        if np.any(outside):
            index = np.broadcast_to(offsets, outside.shape)[outside][0]
            raise self.tokens.error(f"this reaches element {index}, outside {access.array}", access.span)

    def _picked(self, pick: str | int | None) -> Statement:
        tokens, statements = self.tokens, self._ev.root.block.statements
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
        ev = self._ev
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
        tokens, found, varying = self.tokens, [], set(self._ev.program.inputs)
        for statement in self._ev.root.block.statements:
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
