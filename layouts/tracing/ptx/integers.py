"""Integer arithmetic and logic. It is exact on known operands; on data it moves tags or makes a result."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ...core.memory import Longs
from .. import bytewise
from .. import integer_maths as maths
from ..cells import Value, signed, wrapped
from ..machine import Machine, Unread
from ..scheduler import Step
from ..trace import Operation
from . import floats
from .decoding import Get, Instruction, opcode

OnData = Callable[..., Value | None]
_TF32_BITS, _TF32_HALF = 0xFFFFE000, 0x1000  # An f32 is rounded to tf32 by a mask, or by adding half a unit.


def computed(
    one: Instruction,
    sources: Sequence[Get],
    function: Callable[..., Longs | None],
    size: int = 0,
    operation: Operation = "bits",
    on_data: OnData | None = None,
) -> Step:
    """`function` takes the operands' bits, and `on_data` their values. Either may give None."""
    machine, put, size, dtype = one.machine, one.target(), size or one.size, one.type
    dtype = dtype if dtype in ("u8", "u16", "u64") or dtype[0] == "s" else f"u{8 * min(size, 8)}"
    if max(size, one.size) > 8:
        raise Unread(f"{one.name} of 128 bits is not known")

    def step() -> None:
        values = [source() for source in sources]
        known = [value.known_in(machine.active) if value.bits is None else value.bits for value in values]
        for bits in known:
            if bits is None:
                break
        else:
            if (result := function(*known)) is not None:
                return put(Value(size, wrapped(result, size)))
        return put((on_data and on_data(*values)) or machine.compute(operation, dtype, size, *values))

    return step


def _is_signed(one: Instruction) -> bool:
    return one.type[0] == "s"


def _is_float(one: Instruction) -> bool:
    return "f" in one.type


class _Carry:
    """The condition code of add.cc and its kin."""

    def __init__(self, machine: Machine) -> None:
        self.value = machine.unknown(1)


def _with_carry(one: Instruction, sources: list[Get], total: Callable[..., Longs], sign: int) -> Step:
    """`total` gives the exact sum without the carry, as Python's integers."""
    machine, carry, put, size = one.machine, one.block.unit(_Carry), one.target(), one.size
    carry_in: Get = (lambda: carry.value) if one.name.endswith("c") else one.reader("0", "u8")

    def step() -> None:
        values = [source() for source in (*sources, carry_in)]
        *known, before = (value.known_in(machine.active) for value in values)
        result, after = machine.unknown(size), machine.unknown(1)
        if before is not None and all(bits is not None for bits in known):
            exact = total(*known) + sign * before.astype(object)
            result = Value(size, wrapped(maths.from_exact(exact), size))
            after = Value(1, (exact >> 8 * size != 0).astype(np.int64))
        put(result)
        if "cc" in one.words:
            carry.value = machine.merged(after, carry.value)

    return step


@opcode("add", "sub", "addc", "subc")
def _add(one: Instruction) -> Step:
    if _is_float(one):
        return floats.arithmetic(one)
    one.only("cc", "sat")
    sources, sign, size, machine = one.sources(2), 1 if one.name[:3] == "add" else -1, one.size, one.machine
    if "x2" in one.type:
        return computed(one, sources, lambda a, b: None)
    if "cc" in one.words or one.name.endswith("c"):
        return _with_carry(
            one, sources, lambda a, b: maths.exact(a, size, False) + sign * maths.exact(b, size, False), sign
        )
    if "sat" in one.words:
        return computed(
            one, sources, lambda a, b: np.clip(signed(a, 4) + sign * signed(b, 4), -(2**31), 2**31 - 1)
        )
    if sign < 0:
        return computed(one, sources, np.subtract, operation="other")

    def packed(a: Value, b: Value) -> Value | None:
        if size == 4 and b.bits is not None and (b.bits == _TF32_HALF).all():
            return machine.compute("round", "tf32", 4, a)
        apart = ((a.cells == 0) | (b.cells == 0))[machine.active].all()
        return bytewise.logic(machine, "or", a, b) if apart else None

    return computed(one, sources, np.add, operation="add", on_data=packed)


@opcode("mul", "mad", "madc", "mul24", "mad24")
def _multiply(one: Instruction) -> Step:
    if _is_float(one):
        return floats.arithmetic(one)
    one.only("lo", "hi", "wide", "cc")
    size = one.size
    with_sign = _is_signed(one)
    mode = one.one_of("lo", "hi", "wide")
    adds = one.name[1] == "a"
    wide = 2 * size if mode == "wide" else size
    if wide > 8:
        raise Unread(f"{one.opcode} is not known")
    sources = [one.source(1), one.source(2), *([one.source(3, f"u{8 * wide}")] if adds else [])]

    def product(a: Longs, b: Longs) -> Longs:
        if one.name.endswith("24"):
            a, b = (signed(side, 3) if with_sign else wrapped(side, 3) for side in (a, b))
            return a * b >> (16 if mode == "hi" else 0)
        if mode == "hi":
            return maths.high_product(a, b, size, with_sign)
        return signed(a, size) * signed(b, size) if mode == "wide" and with_sign else a * b

    if "cc" in one.words or one.name == "madc":
        return _with_carry(
            one,
            sources,
            lambda a, b, c: (
                maths.exact(wrapped(product(a, b), size), size, False) + maths.exact(c, size, False)
            ),
            1,
        )
    operation: Operation = "bits" if mode == "hi" else "fma" if adds else "mul"
    return computed(one, sources, (lambda a, b, c: product(a, b) + c) if adds else product, wide, operation)


@opcode("div", "rem")
def _divide(one: Instruction) -> Step:
    if _is_float(one):
        return floats.arithmetic(one)
    size, with_sign, machine, which = one.size, _is_signed(one), one.machine, int(one.name == "rem")

    def function(a: Longs, b: Longs) -> Longs | None:
        return maths.divided(a, b, size, with_sign)[which] if b[machine.active].all() else None

    return computed(one, one.sources(2), function, operation="other")


@opcode("min", "max")
def _extreme(one: Instruction) -> Step:
    if _is_float(one):
        return floats.arithmetic(one)
    one.only("relu")
    size, with_sign, choose = one.size, _is_signed(one), np.minimum if one.name == "min" else np.maximum

    def function(a: Longs, b: Longs) -> Longs | None:
        chosen = choose(maths.number(a, size, with_sign), maths.number(b, size, with_sign)).view(np.int64)
        return None if "x2" in one.type else np.maximum(chosen, 0) if "relu" in one.words else chosen

    return computed(one, one.sources(2), function, operation="other")


@opcode("abs", "neg")
def _sign(one: Instruction) -> Step:
    if _is_float(one):
        return floats.arithmetic(one)
    size, function = one.size, np.abs if one.name == "abs" else np.negative
    return computed(one, one.sources(1), lambda a: function(signed(a, size)), operation="other")


@opcode("popc", "clz", "brev", "bfind", "cnot")
def _count(one: Instruction) -> Step:
    size, bits = one.size, 8 * one.size

    def find(a: Longs) -> Longs:
        top = maths.bit_length(np.where(signed(a, size) < 0, ~a, a) if _is_signed(one) else a, size) - 1
        return np.where(top < 0, -1, bits - 1 - top if "shiftamt" in one.words else top)

    functions: dict[str, Callable[[Longs], Longs]] = {
        "popc": lambda a: maths.count_ones(a, size),
        "clz": lambda a: bits - maths.bit_length(a, size),
        "brev": lambda a: maths.reversed_bits(a, size),
        "cnot": lambda a: (a == 0).astype(np.int64),
        "bfind": find,
    }
    return computed(one, one.sources(1), functions[one.name], size if one.name in ("brev", "cnot") else 4)


@opcode("and", "or", "xor", "not")
def _logic(one: Instruction) -> Step:
    machine, name = one.machine, "xor" if one.name == "not" else one.name
    sources = [*one.sources(1), one.reader("-1")] if one.name == "not" else one.sources(2)

    def on_data(a: Value, b: Value) -> Value:
        if name == "and" and a.size == 4 and b.bits is not None and (b.bits == _TF32_BITS).all():
            return machine.compute("convert", "tf32", 4, a)
        return bytewise.logic(machine, name, a, b)

    return computed(one, sources, maths.LOGIC[name], on_data=on_data)


@opcode("lop3")
def _lop3(one: Instruction) -> Step:
    one.only()
    table, sources = one.number(4), [one.source(place) for place in (1, 2, 3)]
    return computed(
        one,
        sources,
        lambda a, b, c: maths.table_bits(table, a, b, c),
        on_data=lambda a, b, c: bytewise.by_table(one.machine, table, a, b, c),
    )


@opcode("shl", "shr")
def _shift(one: Instruction) -> Step:
    machine, size, with_sign, is_left = one.machine, one.size, _is_signed(one), one.name == "shl"

    def on_data(a: Value, b: Value) -> Value | None:
        if (amount := b.known_in(machine.active)) is None:
            return None
        return bytewise.field(
            machine, a, -amount if is_left else amount, 8 * size, size, with_sign and not is_left
        )

    function = maths.shifted_left if is_left else lambda a, b: maths.shifted_right(a, b, size, with_sign)
    return computed(one, [one.source(1), one.source(2, "u32")], function, on_data=on_data)


@opcode("shf")
def _funnel_shift(one: Instruction) -> Step:
    machine = one.machine

    def first(amount: Longs) -> Longs:
        amount = np.minimum(amount, 32) if "clamp" in one.words else amount & 31
        return 32 - amount if "l" in one.words else amount

    def on_data(a: Value, b: Value, c: Value) -> Value | None:
        amount = c.known_in(machine.active)
        return None if amount is None else bytewise.field(machine, Value.joined([a, b]), first(amount), 32, 4)

    return computed(one, one.sources(3, "u32"), lambda a, b, c: (b << 32 | a) >> first(c), 4, on_data=on_data)


@opcode("bfe")
def _extract(one: Instruction) -> Step:
    machine, size, with_sign = one.machine, one.size, _is_signed(one)

    def on_data(a: Value, b: Value, c: Value) -> Value | None:
        first, length = b.known_in(machine.active), c.known_in(machine.active)
        return (
            None
            if first is None or length is None
            else bytewise.field(machine, a, first, length, size, with_sign)
        )

    sources = [one.source(1), one.source(2, "u8"), one.source(3, "u8")]
    return computed(one, sources, lambda a, b, c: maths.extracted(a, b, c, size, with_sign), on_data=on_data)


@opcode("bfi")
def _insert(one: Instruction) -> Step:
    machine = one.machine

    def function(part: Longs, base: Longs, first: Longs, length: Longs) -> Longs:
        mask = maths.shifted_left(maths.low_mask(length), first)
        return base & ~mask | maths.shifted_left(part, first) & mask

    def on_data(part: Value, base: Value, c: Value, d: Value) -> Value | None:
        first, length = c.known_in(machine.active), d.known_in(machine.active)
        return (
            None if first is None or length is None else bytewise.inserted(machine, part, base, first, length)
        )

    sources = [one.source(1), one.source(2), one.source(3, "u8"), one.source(4, "u8")]
    return computed(one, sources, function, on_data=on_data)


@opcode("bmsk", "szext")
def _mask(one: Instruction) -> Step:
    def limited(amount: Longs) -> Longs:
        return np.minimum(amount, 32) if "clamp" in one.words else amount & 31

    if one.name == "bmsk":
        return computed(one, one.sources(2), lambda a, b: maths.low_mask(limited(b)) << limited(a))
    return computed(
        one, one.sources(2), lambda a, b: maths.extracted(a, 0 * b, limited(b), 4, _is_signed(one))
    )


@opcode("dp4a", "dp2a")
def _dot(one: Instruction) -> Step:
    machine, (a_type, b_type) = one.machine, [*one.types, one.type][:2]
    count, first = (4, 0) if one.name == "dp4a" else (2, 2 * ("hi" in one.words))

    def pairs(a: Value, b: Value) -> list[tuple[Value, Value]]:
        parts = ((a.part(4 // count * place, 4 // count), b.part(first + place, 1)) for place in range(count))
        return [(x.resized(4, a_type[0] == "s"), y.resized(4, b_type[0] == "s")) for x, y in parts]

    def function(a: Longs, b: Longs, c: Longs) -> Longs:
        factors = pairs(Value(4, a), Value(4, b))
        return c + sum(x.partly()[0] * y.partly()[0] for x, y in factors)

    def on_data(a: Value, b: Value, total: Value) -> Value:
        for x, y in pairs(a, b):
            total = machine.compute("fma", "s32", 4, x, y, total)
        return total

    return computed(one, one.sources(3), function, on_data=on_data)


@opcode("sad", "fns")
def _opaque(one: Instruction) -> Step:
    return computed(one, one.sources(3), lambda *_: None)
