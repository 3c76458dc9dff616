"""Integer arithmetic and shifts, scalar and vector."""

from __future__ import annotations

from functools import partial, reduce

import numpy as np

from ...core.memory import Longs
from ..cells import Value, signed, wrapped
from ..integer_maths import limits
from ..scheduler import Step
from .alu import Alu
from .decoding import Instruction, opcode, size_of
from .forms import Function, packed, simple
from .waves import Condition


def _clamped(alu: Alu, name: str, with_sign: bool, a: Value, b: Value) -> Value:
    size = a.size
    low, high = limits(size, with_sign)

    def function(x: Longs, y: Longs) -> Longs:
        x, y = (signed(x, size), signed(y, size)) if with_sign else (x, y)
        return np.asarray(np.clip(x + y if name == "add" else x - y, low, high))

    return alu.computed(function, a, b, operation="other")


def _two(one: Instruction, name: str, dtype: str) -> Function:
    """The operations that 16-bit, 32-bit and packed forms share."""
    alu, with_sign = one.alu, dtype[0] == "i"
    if name.endswith("rev"):
        forwards = _two(one, name[:-3], dtype)
        return lambda a, b: forwards(b, a)
    if name in ("add", "sub") and size_of(dtype) < 8 and one.flag("clamp"):
        return partial(_clamped, alu, name, with_sign)
    if name in ("min", "max"):
        return partial(alu.extreme, name, with_sign)
    if name in ("and", "or", "xor"):
        return partial(alu.logic, name)
    functions: dict[str, Function] = {"add": alu.add, "sub": alu.sub, "mul_lo": alu.mul, "mul": alu.mul}
    functions |= {"lshl": alu.shift_left, "lshr": alu.shift_right}
    return functions.get(name) or partial(alu.shift_right, with_sign=True)


@opcode(r"v_(add|sub|subrev|min|max|mul_lo|and|or|xor|lshlrev|lshrrev|ashrrev)_(?:nc_)?([biu](?:16|32))")
@opcode(r"s_(mul)_(i32|u64)")
@opcode(r"s_(add|sub)_nc_(u64)")
def _binary(one: Instruction, name: str, dtype: str) -> Step:
    return simple(one, _two(one, name, dtype), size_of(dtype), dtype, dtype)


@opcode(r"v_(lshlrev|lshrrev|ashrrev)_([bi]64)")
@opcode(r"s_(lshl|lshr|ashr)_([bi](?:32|64))")
def _shift(one: Instruction, name: str, dtype: str) -> Step:
    dtypes = ("u32", dtype) if name.endswith("rev") else (dtype, "u32")
    return simple(one, _two(one, name, dtype), size_of(dtype), *dtypes)


@opcode(r"v_pk_(add|sub|min|max|mul_lo|lshlrev|lshrrev|ashrrev|mad)_([biu]16)")
def _packed(one: Instruction, name: str, dtype: str) -> Step:
    if name == "mad":
        return packed(one, lambda a, b, c: one.alu.add(one.alu.mul(a, b), c), dtype, 3)
    return packed(one, _two(one, name, dtype), dtype, 2)


@opcode(r"v_(lshl_add|lshl_or|add_lshl|and_or)_[bu]32")
def _fused(one: Instruction, names: str) -> Step:
    first, second = (_two(one, name, "u32") for name in names.split("_"))
    return simple(one, lambda a, b, c: second(first(a, b), c), 4, "u32", "u32", "u32")


@opcode(r"v_xad_u32")
def _xor_add(one: Instruction) -> Step:
    return simple(one, lambda a, b, c: one.alu.add(one.alu.logic("xor", a, b), c), 4, "u32", "u32", "u32")


@opcode(r"v_(add|or|xor|min|max)3_([biu](?:16|32))")
def _thrice(one: Instruction, name: str, dtype: str) -> Step:
    function = _two(one, name, dtype)
    return simple(one, lambda *values: reduce(function, values), size_of(dtype), dtype, dtype, dtype)


@opcode(r"v_(med3|minmax|maxmin)_([iu](?:16|32))")
def _ordering(one: Instruction, name: str, dtype: str) -> Step:
    low, high = _two(one, "min", dtype), _two(one, "max", dtype)
    functions: dict[str, Function] = {
        "med3": lambda a, b, c: high(low(a, b), low(high(a, b), c)),
        "minmax": lambda a, b, c: high(low(a, b), c),
        "maxmin": lambda a, b, c: low(high(a, b), c),
    }
    return simple(one, functions[name], size_of(dtype), dtype, dtype, dtype)


@opcode(r"v_lshl_add_u64")
def _wide_shift_add(one: Instruction) -> Step:
    return simple(one, lambda a, by, c: one.alu.add(one.alu.shift_left(a, by), c), 8, "u64", "u32", "u64")


@opcode(r"v_(mul|mad|mul_hi)_([iu])32_[iu]24")
def _of_24_bits(one: Instruction, name: str, kind: str) -> Step:
    alu, with_sign = one.alu, kind == "i"

    def function(a: Value, b: Value, *added: Value) -> Value:
        a, b = alu.low_24(a, with_sign), alu.low_24(b, with_sign)
        if name == "mul_hi":
            return alu.high_product(a, b, with_sign)
        return reduce(alu.add, added, alu.mul(a, b))

    return simple(one, function, 4, *["u32"] * (3 if name == "mad" else 2))


@opcode(r"v_mad_(?:legacy_)?([iu])(16|32)(?:(?<=16)|_[iu]16)")
def _of_16_bits(one: Instruction, kind: str, bits: str) -> Step:
    alu, size = one.alu, int(bits) // 8

    def function(a: Value, b: Value, c: Value) -> Value:
        return alu.add(alu.mul(a.resized(size, kind == "i"), b.resized(size, kind == "i")), c)

    return simple(one, function, size, "u16", "u16", f"u{bits}")


@opcode(r"[sv]_mul_hi_([iu])32")
def _high_product(one: Instruction, kind: str) -> Step:
    return simple(one, partial(one.alu.high_product, with_sign=kind == "i"), 4, "u32", "u32")


@opcode(r"v_mad_(?:co_)?([iu])64_[iu]32")
def _wide_product(one: Instruction, kind: str) -> Step:
    alu, (get_a, get_b, get_c) = one.alu, one.sources("u32", "u32", "u64", first=2)
    put, put_carry, everyone = one.target(8), one.condition_target(1), one.machine.thread >= 0

    def step() -> None:
        a, b, c = get_a(), get_b(), get_c()
        total = alu.add(alu.mul(a.resized(8, kind == "i"), b.resized(8, kind == "i")), c)
        put(total)
        if put_carry and kind == "u" and (known := alu.known(total, c)):
            put_carry(Condition(known[0].view(np.uint64) < known[1].view(np.uint64)))
        elif put_carry:
            put_carry(Condition(~everyone, everyone))

    return step


def with_carry(alu: Alu, subtracts: bool, a: Value, b: Value, carry: Value | None) -> tuple[Value, Condition]:
    """The sum or the difference, and whether it carries or borrows."""
    values = (a, b) if carry is None else (a, b, carry)
    known, sure = alu.known(*values), None
    if known is None:
        parts = [value.partly() for value in values]
        known, sure = [bits for bits, _ in parts], np.all([threads for _, threads in parts], axis=0)
    total = known[0] - sum(known[1:]) if subtracts else known[0] + sum(known[1:])
    if sure is None:
        return Value(4, wrapped(total, 4)), Condition(total >> 32 != 0)
    return reduce(alu.sub if subtracts else alu.add, values), Condition((total >> 32 != 0) & sure, ~sure)


@opcode(r"v_(add|sub)([bc]?)(rev|)_co_(ci_|)u32")
def _carrying(one: Instruction, name: str, old_carry: str, reverse: str, new_carry: str) -> Step:
    sources = one.sources("u32", "u32", first=2)
    get_a, get_b = sources[::-1] if reverse else sources
    carry = one.condition(4) if old_carry or new_carry else None
    put, put_carry, waves = one.target(), one.condition_target(1), one.waves

    def step() -> None:
        carried = waves.as_number(carry()) if carry else None
        total, carries = with_carry(one.alu, name == "sub", get_a(), get_b(), carried)
        put(total)
        if put_carry:
            put_carry(carries)

    return step
