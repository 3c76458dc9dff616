"""Integer arithmetic on known bits, as every instruction set has it. The caller cuts results to size."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..core.memory import Longs
from .cells import places, signed


def number(bits: Longs, size: int, with_sign: bool) -> Any:
    """The bits as numbers that compare and divide as they should."""
    return signed(bits, size) if with_sign else bits.view(np.uint64)


def limits(size: int, with_sign: bool) -> tuple[int, int]:
    """The least and the greatest integer of `size` bytes."""
    count = 256**size
    return (-count // 2, count // 2 - 1) if with_sign else (0, count - 1)


def exact(bits: Longs, size: int, with_sign: bool) -> Any:
    """As Python's integers, for results of more than 64 bits."""
    return number(bits, size, with_sign).astype(object)


def from_exact(numbers: Any) -> Longs:
    bits: Longs = (numbers % 2**64).astype(np.uint64).view(np.int64)
    return bits


def high_product(a: Longs, b: Longs, size: int, with_sign: bool) -> Longs:
    if size == 8:
        return from_exact(exact(a, 8, with_sign) * exact(b, 8, with_sign) >> 64)
    bits: Longs = (number(a, size, with_sign) * number(b, size, with_sign)).view(np.int64) >> 8 * size
    return bits


def divided(a: Longs, b: Longs, size: int, with_sign: bool) -> tuple[Longs, Longs]:
    """The quotient, rounded towards zero, and the remainder. A divisor of 0 is taken as 1."""
    x, y = number(a, size, with_sign), number(np.where(b == 0, 1, b), size, with_sign)
    with np.errstate(over="ignore"):
        rest = np.fmod(x, y)
        return ((x - rest) // y).view(np.int64), rest.view(np.int64)


def shifted_left(bits: Longs, amount: Longs) -> Longs:
    return np.where(amount < 64, bits << (amount & 63), 0)


def shifted_right(bits: Longs, amount: Longs, size: int, with_sign: bool) -> Longs:
    if with_sign:
        return signed(bits, size) >> np.minimum(amount, 63)
    return np.where(amount < 64, (bits.view(np.uint64) >> (amount & 63).view(np.uint64)).view(np.int64), 0)


def low_mask(length: Longs) -> Longs:
    return shifted_left(np.ones_like(length), length) - 1


def extracted(bits: Longs, first: Longs, length: Longs, size: int, with_sign: bool) -> Longs:
    """A bit field. With a sign, one that reaches past the top is filled from the top bit."""
    field = shifted_right(bits, first, size, with_sign) & low_mask(length)
    if with_sign:
        top = shifted_right(field, np.maximum(length - 1, 0), 8, False) & 1
        field |= -top & ~low_mask(length)
    return field


def table_bits(table: int, a: Longs, b: Longs, c: Longs) -> Longs:
    bits = np.zeros_like(a)
    for case in range(8):
        if table >> case & 1:
            bits |= (a if case & 4 else ~a) & (b if case & 2 else ~b) & (c if case & 1 else ~c)
    return bits


def _each_bit(bits: Longs, size: int) -> Longs:
    return bits[:, None] >> places(8 * size) & 1


def count_ones(bits: Longs, size: int) -> Longs:
    count: Longs = _each_bit(bits, size).sum(axis=1)
    return count


def bit_length(bits: Longs, size: int) -> Longs:
    length: Longs = (_each_bit(bits, size) * (places(8 * size) + 1)).max(axis=1)
    return length


def reversed_bits(bits: Longs, size: int) -> Longs:
    turned: Longs = (_each_bit(bits, size) << places(8 * size)[::-1]).sum(axis=1)
    return turned


COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}
LOGIC = {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}
