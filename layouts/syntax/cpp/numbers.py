"""C++'s types of numbers on 64-bit Linux, and its literals."""

from __future__ import annotations

import re
import struct

Number = int | float


class Unsigned(int):
    """`unsigned int`. A plain int is `int`."""


class Long(int):
    """`long`."""


class Size(int):
    """`unsigned long`, which `sizeof` gives."""


class Single(float):
    """`float`. A plain float is `double`."""

    def __new__(cls, value: float) -> Single:
        return super().__new__(cls, struct.unpack("f", struct.pack("f", value))[0])


RANGES: dict[type[Number], range] = {
    int: range(-(2**31), 2**31),
    Unsigned: range(2**32),
    Long: range(-(2**63), 2**63),
    Size: range(2**64),
}
_INTEGER = re.compile(r"(0x[0-9a-f]{1,40}|0b[01]{1,70}|\d{1,40})([ulz]{0,3})")
_REAL = re.compile(r"(0x[0-9a-f.]++p[+-]?\d++|(?=.*[.e])[\d.]++(?:e[+-]?\d++)?)([fl]?)")


def literal(word: str) -> Number | None:
    """The value of a number token; None for a long double, and ValueError if it is no number."""
    if len(word) < 10 and word.isdecimal() and (word[0] != "0" or word == "0"):  # Nearly all are.
        return int(word)
    word = word.replace("'", "").lower()
    if found := _INTEGER.fullmatch(word):
        return _integer(*found.groups())
    if not (found := _REAL.fullmatch(word)):
        raise ValueError(word)
    try:
        value = float.fromhex(found[1]) if "x" in word else float(found[1])
        return None if found[2] == "l" else Single(value) if found[2] else value
    except OverflowError:
        raise ValueError(word) from None


def _integer(digits: str, suffix: str) -> Number:
    value = int(digits, 8) if digits[0] == "0" and digits.isdigit() else int(digits, 0)
    for kind, allowed in RANGES.items():
        unsigned = kind in (Unsigned, Size)
        long_enough = kind in (Long, Size) or not suffix.strip("u")
        may_be = unsigned if "u" in suffix else not unsigned or digits[0] == "0"
        if long_enough and may_be and value in allowed:
            return kind(value)
    raise ValueError(digits)
