"""C's integer arithmetic on every element of a tile, or every lane of a warp, at once."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.dtypes import DType
from ..core.memory import Longs
from ..syntax.cpp.numbers import Long, Size, Unsigned
from . import arithmetic
from .arithmetic import COMPARISONS, EXACT, UNARY
from .values import Object

Mask = NDArray[np.bool_] | bool

_LONGEST_TEXT = 4000
_SUFFIXES: dict[type[int], str] = {Unsigned: "u", Long: "l", Size: "ul"}
_CASTS = {"bool": "bool", "s32": "int", "u32": "unsigned", "s64": "long", "u64": "size_t"}
_TESTS: dict[str, Callable[[Any, Any], Any]] = {**COMPARISONS, "&&": np.logical_and, "||": np.logical_or}
# These give the same bits whether a 64-bit number is read as signed or as unsigned.
_WRAPPING: dict[str, Callable[[Any, Any], Any]] = {**EXACT, "<<": np.left_shift}


@dataclass(frozen=True, eq=False)
class Varying(Object):
    """A number for each element. `kind` is its C type, as in `arithmetic`."""

    numbers: Longs
    text: str  # The same in C, with constants folded; empty once it grows too long.
    kind: type[int] = int
    noun = "a number that differs between elements"
    fixed_by_type = False

    def __str__(self) -> str:
        return self.text

    @property
    def dtype(self) -> DType:
        return arithmetic.dtype_of(self.kind(0))

    @classmethod
    def of(cls, value: Varying | float) -> Varying:
        if isinstance(value, Varying):
            return value
        kind = arithmetic.kind_of(value)
        if not issubclass(kind, int):
            raise ArithmeticError("an offset is a whole number, so it cannot be computed in floating point")
        text = f"{int(value)}{_SUFFIXES.get(kind, '')}"
        signed = np.array((int(value) + 2**63) % 2**64 - 2**63, np.int64)
        return cls(signed, f"({text})" if value < 0 else text, kind)


def spelled(template: str, *parts: Varying) -> str:
    texts = [part.text for part in parts]
    return template.format(*texts) if all(texts) and sum(map(len, texts)) < _LONGEST_TEXT else ""


def common(left: Varying, right: Varying) -> type[int]:
    """The type to which C converts two operands."""
    kind = arithmetic.common(left.kind(0), right.kind(0))
    assert issubclass(kind, int)
    return kind


def fitted(numbers: Longs, kind: type[int], live: Mask) -> Longs:
    """Numbers as a type holds them. `live` marks those that the program really computes."""
    if kind is Unsigned:
        return numbers & (2**32 - 1)
    if kind is int and (((numbers + 2**31) >> 32 != 0) & live).any():
        raise ArithmeticError("a 32-bit integer overflows")
    return numbers


def binary(symbol: str, left: Varying, right: Varying, live: Mask) -> Varying:
    shifts, text = symbol in ("<<", ">>"), spelled(f"({{}} {symbol} {{}})", left, right)
    kind = left.kind if shifts else common(left, right)
    a, b = left.numbers, right.numbers
    if kind is Unsigned and not shifts:
        a, b = fitted(a, kind, live), fitted(b, kind, live)
    if shifts and (((b < 0) | (b >= (32 if kind in (int, Unsigned) else 64))) & live).any():
        raise ArithmeticError("a shift is negative, or as long as its integer")
    if symbol in ("/", "%") and ((b == 0) & live).any():
        raise ArithmeticError("division by zero")
    if kind is Size and symbol not in _WRAPPING and (((a < 0) | (b < 0)) & live).any():
        raise ArithmeticError("an unsigned 64-bit number wraps around")
    if symbol in _TESTS:
        return Varying(np.asarray(_TESTS[symbol](a, b), np.int64), text)
    with np.errstate(all="ignore"):
        if kind in (Long, Size) and symbol in ("+", "-", "*", "<<"):
            rough = a * 2.0**b if shifts else _WRAPPING[symbol](a.astype(float), b)
            if ((abs(rough) >= 2.0**62) & live).any():
                raise ArithmeticError("a 64-bit integer overflows")
        numbers = _WRAPPING[symbol](a, b) if symbol in _WRAPPING else _divided(symbol, a, b)
    return Varying(fitted(np.asarray(numbers), kind, live), text, kind)


def _divided(symbol: str, a: Longs, b: Longs) -> Longs:
    if symbol == ">>":
        return a >> b
    remainder: Longs = np.fmod(a, b)  # C rounds towards zero.
    return remainder if symbol == "%" else (a - remainder) // b


def python_binary(symbol: str, left: Varying, right: Varying) -> Varying:
    """Python's operator, whose `//` and `%` round down."""
    if symbol in ("/", "**"):
        raise ArithmeticError(f"an index is a whole number, so it cannot be computed with {symbol}")
    if symbol not in ("//", "%"):
        return binary(symbol, left, right, True)
    if not right.numbers.all():
        raise ArithmeticError("division by zero")
    return Varying(np.asarray(np.divmod(left.numbers, right.numbers)[symbol == "%"]), "")


def unary(symbol: str, value: Varying, live: Mask) -> Varying:
    text = spelled(f"({symbol}{{}})", value)
    if symbol == "!":
        return Varying(np.asarray(value.numbers == 0, np.int64), text)
    return Varying(fitted(UNARY[symbol](value.numbers), value.kind, live), text, value.kind)


def chosen(test: Varying, then: Varying, otherwise: Varying) -> Varying:
    kind, numbers = common(then, otherwise), np.where(test.numbers, then.numbers, otherwise.numbers)
    return Varying(fitted(numbers, kind, False), spelled("({} ? {} : {})", test, then, otherwise), kind)


def converted(value: Varying, dtype: DType) -> Varying:
    if dtype.name != "bool" and not dtype.is_integer:
        raise ArithmeticError(f"an offset is a whole number, so it cannot be {dtype}")
    kind = arithmetic.kind_of(arithmetic.convert(0, dtype))
    assert issubclass(kind, int)
    if dtype.name == "bool":
        numbers = np.asarray(value.numbers != 0, np.int64)
    else:
        lowest = -(2 ** (dtype.bits - 1)) if dtype.name[0] == "s" else 0
        numbers = value.numbers if dtype.bits == 64 else (value.numbers - lowest) % 2**dtype.bits + lowest
    if kind is value.kind and np.array_equal(numbers, value.numbers):
        return value
    name = _CASTS.get(dtype.name, f"uint{dtype.bits}_t" if dtype.name[0] == "u" else f"int{dtype.bits}_t")
    return Varying(numbers, spelled(f"static_cast<{name}>({{}})", value), kind)
