"""Small whole numbers as the bits of each element type, and those bits in registers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .probe import Words

Codes = NDArray[np.uint64]
Numbers = NDArray[np.float64]


class NumberFormat(NamedTuple):
    bits: int
    signed: bool
    exponent_bits: int = 0  # 0: an integer.
    bias: int = 0
    shift: int = 0  # Unused bits below it in its slot.

    @property
    def _mantissa_bits(self) -> int:
        return self.bits - self.signed - self.exponent_bits

    def encode(self, numbers: ArrayLike) -> Codes:
        """The bit patterns of whole numbers that the type holds exactly."""
        whole = np.asarray(numbers, np.int64)
        if not self.exponent_bits:
            return (whole % (1 << self.bits)).astype(np.uint64)
        fraction, exponent = np.frexp(np.abs(whole))
        mantissa = np.ldexp(2 * fraction - 1, self._mantissa_bits).astype(np.int64)
        size = (exponent.astype(np.int64) - 1 + self.bias) << self._mantissa_bits | mantissa
        sign = (whole < 0).astype(np.uint64) << np.uint64(self.bits - 1)
        return (np.where(whole == 0, 0, size).astype(np.uint64) | sign) << np.uint64(self.shift)

    def decode(self, codes: Codes) -> Numbers:
        """Infinities and NaNs come out as large numbers, which is enough to see that they are wrong."""
        codes = codes >> np.uint64(self.shift)
        negative = (codes >> np.uint64(self.bits - 1)).astype(bool) & self.signed
        if not self.exponent_bits:
            return np.asarray(codes.astype(np.float64) - negative * 2.0**self.bits)
        size = (codes & np.uint64((1 << self.bits - self.signed) - 1)).astype(np.int64)
        exponent, mantissa = size >> self._mantissa_bits, size & (1 << self._mantissa_bits) - 1
        power = np.clip(np.maximum(exponent, 1) - self.bias, -900, 900) - self._mantissa_bits
        number = np.ldexp((mantissa + (exponent > 0) * (1 << self._mantissa_bits)).astype(np.float64), power)
        return np.asarray(np.where(negative, -number, number))


def _float(exponent_bits: int, mantissa_bits: int) -> NumberFormat:
    return NumberFormat(1 + exponent_bits + mantissa_bits, True, exponent_bits, (1 << exponent_bits - 1) - 1)


_FORMATS = {
    "f64": _float(11, 52),
    "f32": _float(8, 23),
    "tf32": _float(8, 23),
    "bf16": _float(8, 7),
    "f16": _float(5, 10),
    "e5m2": _float(5, 2),
    "e4m3": _float(4, 3),
    "ue4m3": _float(4, 3),
    "e3m2": _float(3, 2),
    "e2m3": _float(2, 3),
    "e2m1": _float(2, 1),
    "ue8m0": NumberFormat(8, False, 8, 127),
    "b1": NumberFormat(1, False),
    **{
        f"{sign}{bits}": NumberFormat(bits, sign != "u")
        for sign in ("s", "u", "iu")
        for bits in (4, 8, 16, 32)
    },
}


def has_format(dtype: str) -> bool:
    """Whether a type holds 0, 1 and 2, and takes a whole number of bytes."""
    return dtype in _FORMATS and _FORMATS[dtype].bits >= 8 and dtype != "ue8m0"


def number_format(dtype: str, slot_bits: int = 0, generation: str = "") -> NumberFormat:
    """AMD's iu8 and iu4 are run with their signed flag set."""
    coding = _FORMATS[dtype]
    if generation == "cdna3" and dtype in ("e4m3", "e5m2"):
        return coding._replace(bias=coding.bias + 1)  # FNUZ.
    if (dtype, slot_bits) == ("e2m1", 8):
        return coding._replace(shift=2)  # Under kind::f8f6f4 it sits in the middle of a byte.
    return coding


def pack(codes: ArrayLike, offsets: Sequence[int], bits: int) -> Words:
    """[..., value] -> [..., word]. A value may straddle two words."""
    values = np.moveaxis(np.asarray(codes).astype(np.uint64), -1, 0)
    count = -(-(max(offsets) + bits) // 32)
    words = np.zeros((count + 1, *values.shape[1:]), np.uint32)
    for value, offset in zip(values, offsets, strict=True):
        shifted = value << np.uint64(offset % 32)
        words[offset // 32] |= shifted.astype(np.uint32)
        words[offset // 32 + 1] |= (shifted >> np.uint64(32)).astype(np.uint32)
    return np.ascontiguousarray(np.moveaxis(words[:count], 0, -1))


def unpack(words: Words, offsets: Sequence[int], bits: int) -> Codes:
    word, low = np.divmod(np.asarray(offsets), 32)
    codes = words[..., word].astype(np.uint64)
    if (low + bits > 32).any():
        codes |= words[..., np.minimum(word + 1, words.shape[-1] - 1)].astype(np.uint64) << np.uint64(32)
    return np.asarray(codes >> low.astype(np.uint64) & np.uint64((1 << bits) - 1))


def pack_densely(codes: ArrayLike, bits: int) -> Words:
    return pack(codes, range(0, np.shape(codes)[-1] * bits, bits), bits)


def unpack_densely(words: Words, bits: int) -> Codes:
    return unpack(words, range(0, words.shape[-1] * 32 // bits * bits, bits), bits)
