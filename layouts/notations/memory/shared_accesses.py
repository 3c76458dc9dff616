"""Which of a C text's array accesses are to shared memory, and the index that they have."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial
from math import prod

import numpy as np

from ...core.dtypes import dtype_named
from ...core.errors import LayoutError, MissingSymbols
from ...core.memory import Longs
from ...core.wording import all_of
from ...evaluation import operators
from ...evaluation.frames import Argument
from ...evaluation.scopes import lookup
from ...evaluation.values import gather, gather_each, settled
from ...evaluation.varying import Varying
from ...syntax.statements import Expression, Return, Statement, Variable
from ...syntax.tokens import Span
from .arrays import (
    AFTER_A_CAST,
    Subscript,
    declared_lengths,
    declared_type,
    name_position,
    subscripts,
    type_bytes,
)
from .formula import MOST_LISTED, SHARED, Formula, Offsets, whole_number
from .guards import narrow_to


class SharedAccesses:
    def __init__(self, formula: Formula, counts_bytes: bool = False) -> None:
        """Where bytes are counted, an index may be in another type's units than the array's."""
        self._counts_bytes = counts_bytes
        self._formula, self._ev, self._tokens = formula, formula.ev, formula.tokens

    def element_bytes(self, type: Span) -> int:
        return type_bytes(self._tokens, type) or self._formula.constant(type[-1:]).dtype().bits // 8

    def arrays(self) -> list[Variable]:
        return [
            found for found in self._formula.declarations(SHARED) if declared_lengths(self._tokens, found)
        ]

    def picked(self, pick: str | int | None = None) -> list[Subscript]:
        """All uses of shared memory. `pick` is a line or an array. Empty if the text gives a number."""
        picks_array = isinstance(pick, str) and any(
            self._tokens[at + 1] == "[" for at in self._tokens.places.get(pick, ())
        )
        if picks_array:
            return self._uses_of(str(pick))
        if pick is not None and not re.fullmatch("[0-9]{1,9}", str(pick)):
            return []
        line = None if pick is None else int(pick)
        arrays = dict.fromkeys(array.name for array in self.arrays()) or self._undeclared(line)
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
        with self._formula.evaluating(accesses[0].span):
            first, *others = gather(partial(self._flat_index, access) for access in accesses)
        for other in others:
            differs = (other.live != first.live) | (first.live & (other.value.numbers != first.value.numbers))
            if np.any(differs):
                raise self._several(accesses)
        return first

    def _subscripts(self, statement: Statement) -> list[Subscript]:
        return list(subscripts(self._ev, statement, self._formula.frame_at(statement.span.start)))

    def _uses_of(self, array: str, line: int | None = None) -> list[Subscript]:
        """Refuses any mention of the array that is neither its declaration nor an access."""
        tokens, found = self._tokens, list[Subscript]()
        unread = {at for at in tokens.places[array] if line in (None, tokens.line(Span(at, at + 1)))}
        for statement in self._ev.program.statements_with(array):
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
        tokens = self._tokens
        uses = [
            (statement, use)
            for statement in self._ev.program.statements_with("[")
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
        return set(self._tokens.words[span.stop :]) <= set(");}")

    def _ends_with_formula(self) -> bool:
        """Whether the last statement is an expression of the inputs that accesses nothing."""
        last = self._ev.root.block.statements[-1]
        words = set(self._tokens.within(last.span))
        return (
            type(last) in (Return, Expression)
            and "[" not in words
            and bool(words & set(self._ev.program.inputs))
        )

    def _several(self, accesses: Sequence[Subscript], advice: str = "") -> LayoutError:
        listed = all_of(self._tokens.as_written(access.span) for access in accesses[:MOST_LISTED])
        problem = f"the text has the accesses {listed}; give the one that is meant alone{advice}"
        return self._tokens.error(problem, accesses[-1].span)

    def _flat_index(self, access: Subscript) -> Offsets:
        ev, array, position = self._ev, access.array, access.span.start
        found = lookup(ev, array.word, position, access.frame)
        declared = found.declarations[-1] if found else None
        lengths = declared_lengths(self._tokens, declared) if isinstance(declared, Variable) else []
        if access.counts_cast and not (lengths and self._counts_bytes):
            raise array.error(AFTER_A_CAST)
        if max(len(lengths), 1) != len(access.indices) and not access.counts_cast:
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
            self._formula.check_settled(span)
        ev.live = self._formula.live
        narrow_to(ev, access.frame, position)
        indices = [partial(whole_number, Argument(index, access.frame, ev)) for index in access.indices]
        inner = (self._formula.constant(length).integer for length in lengths[1:])
        values = settled(partial(gather_each, *indices, *inner))
        offset, sizes = values[0], values[len(indices) :]
        for index, size in zip(values[1 : len(indices)], sizes, strict=False):
            offset = operators.binary(ev, "+", operators.binary(ev, "*", Varying.of(offset), size), index)
        type = declared_type(self._tokens, declared) if lengths and isinstance(declared, Variable) else None
        if access.counts_cast and access.cast and type:
            elements, rest = divmod(self.element_bytes(access.cast), self.element_bytes(type))
            if rest:
                raise array.error(AFTER_A_CAST)
            offset = operators.binary(ev, "*", Varying.of(offset), elements)
        value = Varying.of(offset)
        self._check_bounds(access, value.numbers, self._size(lengths[:1], sizes))
        return Offsets(value, ev.live, type)

    def _size(self, first: Sequence[Span], others: Sequence[int]) -> int | None:
        """An array's elements. No offset depends on its first length, so that is never asked for."""
        try:
            return self._formula.constant(first[0]).integer() * prod(others) if any(first) else None
        except MissingSymbols:
            return None

    def _check_bounds(self, access: Subscript, offsets: Longs, size: int | None) -> None:
        outside = ((offsets < 0) | (size is not None and offsets >= size)) & self._ev.live
        if np.any(outside):
            index = np.broadcast_to(offsets, outside.shape)[outside][0]
            raise self._tokens.error(f"this reaches element {index}, outside {access.array}", access.span)
