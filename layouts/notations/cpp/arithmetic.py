"""C++'s arithmetic on a 64-bit target: truncating division, unsigned wrap-around, and no overflow."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable
from typing import Any

from ...core.dtypes import DType

Number = int | float


class Unsigned(int):
    """`unsigned int`. A plain int is `int`."""


class Long(int):
    """`long`."""


class Size(int):
    """`unsigned long`, which `sizeof` gives."""


# In rising rank: mixing two of these gives the later one.
_RANGES: dict[type[int], range] = {
    int: range(-(2**31), 2**31),
    Unsigned: range(2**32),
    Long: range(-(2**63), 2**63),
    Size: range(2**64),
}
_RANK = {kind: rank for rank, kind in enumerate(_RANGES)}
_INTEGER = re.compile(r"(0[xX][0-9a-fA-F]{1,40}|0[bB][01]{1,70}|\d{1,40})([uUlLzZ]{0,3})")
COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_EXACT: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
}


def literal(word: str) -> Number:
    """The value of a number token; ValueError if it is none."""
    word = word.replace("'", "")
    found = _INTEGER.fullmatch(word)
    if not found:
        if word.isdigit():
            raise ValueError(word)
        return float(word.rstrip("fFlL"))
    digits, suffix = found[1], found[2].lower()
    value = int(digits, 8) if digits[0] == "0" and digits.isdigit() else int(digits, 0)
    kinds = [kind for kind in _RANGES if _RANK[kind] >= (2 if suffix.strip("u") else 0)]
    if "u" in suffix:
        kinds = [kind for kind in kinds if kind in (Unsigned, Size)]
    elif digits[0] != "0":
        kinds = [kind for kind in kinds if kind in (int, Long)]
    for kind in kinds:
        if value in _RANGES[kind]:
            return kind(value)
    raise ValueError(word)


def _kind(value: int) -> type[int]:
    if isinstance(value, Unsigned | Long | Size):
        return type(value)
    return int if -(2**31) <= value < 2**31 else Long


def _fit(value: int, kind: type[int]) -> int:
    allowed, value = _RANGES[kind], int(value)
    if allowed.start == 0:
        return kind(value % allowed.stop)
    if not allowed.start <= value < allowed.stop:
        raise ArithmeticError(f"{value} overflows a {allowed.stop.bit_length()}-bit integer")
    return kind(value)


def convert(value: Number, dtype: DType) -> Number:
    """`value` cast to a type."""
    if dtype.name == "bool":
        return bool(value)
    if not dtype.is_integer:
        return float(value)
    if not math.isfinite(value):
        raise ArithmeticError(f"{value} has no integer value")
    signed = dtype.name[0] == "s"
    lowest = -(2 ** (dtype.bits - 1)) if signed else 0
    kinds = {32: int if signed else Unsigned, 64: Long if signed else Size}
    return kinds.get(dtype.bits, int)((int(value) - lowest) % 2**dtype.bits + lowest)


def unary(symbol: str, value: Number) -> Number:
    if symbol == "!":
        return not value
    if isinstance(value, float):
        if symbol == "~":
            raise ArithmeticError("'~' needs a whole number")
        return -value if symbol == "-" else value
    return _fit(-value if symbol == "-" else ~int(value) if symbol == "~" else +value, _kind(value))


def binary(symbol: str, left: Number, right: Number) -> Number:
    """`left symbol right`; ArithmeticError where C++ refuses it in a constant."""
    if symbol in ("/", "%") and right == 0:
        raise ArithmeticError("division by zero")
    if isinstance(left, float) or isinstance(right, float):
        if symbol in ("%", "&", "|", "^", "<<", ">>"):
            raise ArithmeticError(f"'{symbol}' needs whole numbers")
        return left / right if symbol == "/" else (COMPARISONS | _EXACT)[symbol](left, right)
    if symbol in ("<<", ">>"):
        return _shift(symbol, left, right)
    kind = max(_kind(left), _kind(right), key=_RANK.__getitem__)
    left, right = _fit(left, kind), _fit(right, kind)
    if symbol in COMPARISONS:
        return COMPARISONS[symbol](left, right)
    if symbol in _EXACT:
        return _fit(_EXACT[symbol](left, right), kind)
    quotient = abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)
    return _fit(quotient if symbol == "/" else left - quotient * right, kind)


def _shift(symbol: str, value: int, count: int) -> int:
    kind = _kind(value)
    allowed = _RANGES[kind]
    span = allowed.stop - allowed.start
    if not 0 <= count < span.bit_length() - 1:
        raise ArithmeticError(
            f"a shift by {count} is past the limit of a {span.bit_length() - 1}-bit integer"
        )
    return kind(
        value >> count if symbol == ">>" else ((value << count) - allowed.start) % span + allowed.start
    )
