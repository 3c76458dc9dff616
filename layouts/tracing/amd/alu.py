"""Integer arithmetic on registers, for scalar and vector instructions alike.

Compilers leave junk in bytes that they do not need, so a result is known as far as its operands' bytes are.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ...core.memory import Longs
from .. import bytewise
from .. import integer_maths as maths
from ..cells import COMPUTED, Value, bits_of, cells_of, is_known, wrapped
from ..machine import Machine
from ..trace import Operation

_HALF_OF_BF16 = 0x7FFF


class Alu:
    def __init__(self, machine: Machine) -> None:
        self._machine, self.constant = machine, machine.constant
        # By a result's first number: the terms of a sum of data, and the byte whose lowest bit it is.
        self._terms: dict[int, tuple[Value, ...]] = {}
        self._low_bits: dict[int, Longs] = {}

    def known(self, *values: Value) -> list[Longs] | None:
        active, known = self._machine.active, []
        for value in values:
            bits = value.known_in(active)
            if bits is None:
                return None
            known.append(bits)
        return known

    def computed(
        self,
        function: Callable[..., Any],
        *values: Value,
        size: int = 0,
        operation: Operation = "bits",
        upwards: bool = False,
    ) -> Value:
        """`upwards` says that no byte of the result depends on higher bytes of the operands."""
        size = size or values[0].size
        if known := self.known(*values):
            return Value(size, wrapped(function(*known), size))
        data = self._machine.compute(operation, f"s{8 * size}", size, *values)
        if any(value.results is not None for value in values):
            return data
        if upwards:
            each = np.all([is_known(value.resized(size).cells) for value in values], axis=0)
            settled = np.logical_and.accumulate(each, axis=1)
        else:
            settled = np.all([value.partly()[1] for value in values], axis=0)[:, None]
        return self._overlaid(data, function(*(bits_of(value.cells) for value in values)), settled)

    @staticmethod
    def _overlaid(data: Value, bits: Longs, settled: Any) -> Value:
        return Value.of(np.where(settled, cells_of(bits, data.size), data.cells)) if settled.any() else data

    def add(self, a: Value, b: Value) -> Value:
        if known := self.known(a, b):
            return Value(a.size, wrapped(known[0] + known[1], a.size))
        if ((a.cells == 0) | (b.cells == 0))[self._machine.active].all():
            return Value.of(np.where(a.cells == 0, b.cells, a.cells))
        terms = tuple(one for side in (a, b) for one in self._terms.get(self._first(side), (side,)))
        total = self.computed(np.add, a, b, operation="add", upwards=True)
        if len(terms) == 2 and a.size == 4:
            self._terms[self._first(total)] = terms
            self._terms.pop(-1, None)
        elif len(terms) == 3 and (rounded := self._rounded(terms)):
            return Value.joined(
                [total.part(0, 2), self._machine.compute("convert", "bf16", 2, rounded, read_as="f32")]
            )
        return total

    def _first(self, value: Value) -> int:
        """The first number of the step that gave a value's low byte, or -1."""
        thread = int(self._machine.active.argmax())
        cell = int(value.cells[thread, 0])
        return (cell - COMPUTED >> 3) - thread if cell >= COMPUTED else -1

    def _rounded(self, terms: tuple[Value, ...]) -> Value | None:
        """The x of x + 0x7fff + (x >> 16 & 1), which is how an f32 is rounded to bf16 before gfx950."""
        active = self._machine.active
        data = [
            term
            for term in terms
            if (bits := term.known_in(active)) is None or (bits[active] != _HALF_OF_BF16).any()
        ]
        for x, bit in (data, data[::-1]) if len(data) == 2 else ():
            byte = self._low_bits.get(self._first(bit))
            if byte is not None and (byte == x.cells[:, 2])[active].all():
                return x
        return None

    def _noting_bit(self, bit: Value, byte: Longs) -> Value:
        if (first := self._first(bit)) >= 0:
            self._low_bits[first] = byte
        return bit

    def _is(self, value: Value, number: int) -> bool:
        bits = value.known_in(self._machine.active)
        return bits is not None and bool((bits[self._machine.active] == number).all())

    def sub(self, a: Value, b: Value) -> Value:
        return self.computed(np.subtract, a, b, operation="other", upwards=True)

    def mul(self, a: Value, b: Value) -> Value:
        return self.computed(np.multiply, a, b, operation="mul", upwards=True)

    def high_product(self, a: Value, b: Value, with_sign: bool) -> Value:
        return self.computed(lambda x, y: maths.high_product(x, y, 4, with_sign), a, b)

    def extreme(self, name: str, with_sign: bool, a: Value, b: Value) -> Value:
        """`name` is min or max."""

        def function(x: Longs, y: Longs) -> Longs:
            is_less = maths.number(x, a.size, with_sign) < maths.number(y, a.size, with_sign)
            return np.where(is_less == (name == "min"), x, y)

        return self.computed(function, a, b, operation="other")

    def logic(self, name: str, a: Value, b: Value) -> Value:
        """`name` is and, or or xor."""
        if known := self.known(a, b):
            return Value(a.size, maths.LOGIC[name](*known))
        result = bytewise.logic(self._machine, name, a, b)
        for mask, data in ((a, b), (b, a)):
            if name == "and" and self._is(mask, 1):
                return self._noting_bit(result, data.cells[:, 0])
        return result

    def inverted(self, a: Value) -> Value:
        return self.logic("xor", a, self.constant(-1, a.size))

    def by_table(self, table: int, a: Value, b: Value, c: Value) -> Value:
        if known := self.known(a, b, c):
            return Value(a.size, wrapped(maths.table_bits(table, *known), a.size))
        return bytewise.by_table(self._machine, table, a, b, c)

    def _amount(self, amount: Value, width: int) -> Longs | None:
        """Only its low bits count."""
        bits = amount.bits if amount.bits is not None else amount.part(0, 1).known_in(self._machine.active)
        return None if bits is None else bits & width - 1

    def _moved(self, value: Value, move: Callable[[Longs], Longs], by_bytes: Callable[[], Value]) -> Value:
        """`move` only moves bits, so it also tells where the unknown ones go."""
        if (bits := value.known_in(self._machine.active)) is not None:
            return Value(value.size, wrapped(move(bits), value.size))
        unknown = move(bits_of(np.where(is_known(value.cells), 0, 0xFF)))
        return self._overlaid(by_bytes(), move(bits_of(value.cells)), cells_of(unknown, value.size) == 0)

    def shift_left(self, value: Value, amount: Value) -> Value:
        size, by = value.size, self._amount(amount, 8 * value.size)
        if by is None:
            return self._machine.compute("bits", f"u{8 * size}", size, value, amount)
        return self._moved(
            value, lambda bits: bits << by, lambda: bytewise.field(self._machine, value, -by, 8 * size, size)
        )

    def shift_right(self, value: Value, amount: Value, with_sign: bool = False) -> Value:
        size, by = value.size, self._amount(amount, 8 * value.size)
        if by is None:
            return self._machine.compute("bits", f"u{8 * size}", size, value, amount)
        return self._moved(
            value,
            lambda bits: maths.shifted_right(bits, by, size, with_sign),
            lambda: bytewise.field(self._machine, value, by, 8 * size - by, size, with_sign),
        )

    def field(self, value: Value, start: Value, length: Value, longest: int, with_sign: bool) -> Value:
        """A bit field. Its length is taken modulo `longest`."""
        size, first, count = value.size, self._amount(start, 8 * value.size), self._amount(length, longest)
        if first is None or count is None:
            return self._machine.compute("bits", f"u{8 * size}", size, value, start, length)
        result = self._moved(
            value,
            lambda bits: maths.extracted(bits, first, count, size, with_sign),
            lambda: bytewise.field(self._machine, value, first, count, size, with_sign),
        )
        if result.bits is None and not with_sign and ((first == 16) & (count == 1)).all():
            return self._noting_bit(result, value.cells[:, 2])
        return result

    def low_24(self, value: Value, with_sign: bool) -> Value:
        """Data stays whole, since the compiler has proved that it fits."""
        low = value.part(0, 3)
        return low.resized(4, with_sign) if is_known(low.cells[self._machine.active, 0]).any() else value
