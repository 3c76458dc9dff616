"""C++'s arithmetic on 64-bit Linux: truncating division, unsigned wrap-around, and no overflow."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

from ..core.dtypes import DTYPES, DType
from ..syntax.cpp.numbers import RANGES, Long, Number, Single, Size, Unsigned


class Enumerated(int):
    """An enumerator: a number that remembers its name, and what it is promoted to."""

    word: str
    kind: type[Number]
    enum: object  # What declares it, if the text does.

    def __new__(cls, value: int, word: str, enum: object = None) -> Enumerated:
        made = super().__new__(cls, value)
        made.word, made.kind, made.enum = word, kind_of(value), enum
        return made


# In rising rank: mixing two of these gives the later one.
_TYPES: dict[type[Number], DType] = {
    int: DTYPES["s32"],
    Unsigned: DTYPES["u32"],
    Long: DTYPES["s64"],
    Size: DTYPES["u64"],
    Single: DTYPES["f32"],
    float: DTYPES["f64"],
}
_RANK = {kind: rank for rank, kind in enumerate(_TYPES)}
_KINDS = {dtype.name: kind for kind, dtype in _TYPES.items()} | dict.fromkeys(("s8", "u8", "s16", "u16"), int)
COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
UNARY: dict[str, Callable[[Any], Any]] = {"-": operator.neg, "+": operator.pos, "~": operator.invert}
# These mean the same in C++ and in Python, on a number or on an array, until the result overflows.
EXACT: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
}


def kind_of(value: Number) -> type[Number]:
    """The type that a number has in arithmetic."""
    kind = type(value)
    if kind is not int and kind in _RANK:
        return kind
    if isinstance(value, Enumerated):
        return value.kind
    return int if -(2**31) <= value < 2**31 else Long


def dtype_of(value: Number) -> DType:
    return DTYPES["bool"] if isinstance(value, bool) else _TYPES[kind_of(value)]


def computes_in(dtype: DType) -> bool:
    """Whether it is a type of the language. Half floats and the like round as their libraries choose."""
    return dtype.name in _KINDS or dtype.name == "bool"


def common(left: Number, right: Number) -> type[Number]:
    """The type to which two operands are converted."""
    first, second = kind_of(left), kind_of(right)
    return first if _RANK[first] >= _RANK[second] else second


def fitted(value: Number, kind: type[Number]) -> Number:
    """An exact result, as a type holds it."""
    allowed = RANGES.get(kind)
    if allowed is None or allowed.start <= value < allowed.stop:
        return kind(value)
    if allowed.start == 0:
        return kind(value % allowed.stop)
    raise ArithmeticError(f"{value} overflows a {allowed.stop.bit_length()}-bit integer")


def promoted(value: Number, other: Number) -> Number:
    """`value` in the type that it has in common with `other`."""
    kind = common(value, other)
    return value if kind is kind_of(value) else fitted(value, kind)


def convert(value: Number, dtype: DType) -> Number:
    """`value` cast to a type."""
    if dtype.name == "bool":
        return bool(value)
    if (kind := _KINDS.get(dtype.name)) is None:
        raise ArithmeticError(f"tilescope does not compute in {dtype}")
    if kind not in RANGES or (dtype.bits >= 32 and 0 <= value < 2**31):
        return kind(value)
    lowest, count = -(2 ** (dtype.bits - 1)) if dtype.name[0] == "s" else 0, 2**dtype.bits
    if isinstance(value, float) and not (math.isfinite(value) and lowest <= int(value) < lowest + count):
        raise ArithmeticError(f"{value} does not fit {dtype}")
    return kind((int(value) - lowest) % count + lowest)


def unary(symbol: str, value: Number) -> Number:
    if symbol == "!":
        return not value
    if symbol == "~" and isinstance(value, float):
        raise ArithmeticError("'~' needs a whole number")
    return fitted(-value if symbol == "-" else ~int(value) if symbol == "~" else value, kind_of(value))


def binary(symbol: str, left: Number, right: Number) -> Number:
    """`left symbol right`; ArithmeticError where C++ refuses it in a constant."""
    if symbol in ("/", "%") and right == 0:
        raise ArithmeticError("division by zero")
    kind = common(left, right)
    if kind not in RANGES and symbol in ("%", "&", "|", "^", "<<", ">>"):
        raise ArithmeticError(f"'{symbol}' needs whole numbers")
    if symbol in ("<<", ">>"):
        return _shift(symbol, left, int(right))
    if kind is not int:
        left, right = fitted(left, kind), fitted(right, kind)
    if symbol in COMPARISONS:
        return COMPARISONS[symbol](left, right)
    if symbol in EXACT:
        exact = EXACT[symbol](left, right)
    elif kind not in RANGES:
        exact = left / right
    else:
        quotient = abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)
        exact = quotient if symbol == "/" else left - quotient * right
    return fitted(exact, kind)


def _shift(symbol: str, value: Number, count: int) -> Number:
    dtype = _TYPES[kind_of(value)]
    if not 0 <= count < dtype.bits:
        raise ArithmeticError(f"a shift by {count} is past the limit of a {dtype.bits}-bit integer")
    return convert(int(value) >> count if symbol == ">>" else int(value) << count, dtype)
