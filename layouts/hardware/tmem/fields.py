"""Descriptors as named runs of bits."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from ...core.arguments import whole
from ...core.bits import set_bits
from ...core.errors import LayoutError
from ...core.wording import quoted
from ...syntax.source import clean

Spans = Mapping[str, tuple[int, int]]  # Each field's lowest and highest bit.

_NUMBER = re.compile(r"(?:0x([0-9a-f]{1,32})|([0-9]{1,32}))(?:u?l{0,2}|[iu](?:32|64))")


class Field(NamedTuple):
    name: str
    low: int
    high: int
    raw: int
    meaning: str

    @property
    def bits(self) -> str:
        return str(self.low) if self.low == self.high else f"{self.low}–{self.high}"

    @property
    def row(self) -> tuple[str, str, int, str]:
        """As a table of fields lists it."""
        return self.bits, self.name, self.raw, self.meaning


def pack(spans: Spans, raw: Mapping[str, int]) -> int:
    return sum(raw[name] << low for name, (low, _) in spans.items())


def unpack(spans: Spans, value: int) -> dict[str, int]:
    return {name: value >> low & (1 << high - low + 1) - 1 for name, (low, high) in spans.items()}


def fields_of(spans: Spans, value: int, meanings: Mapping[str, str]) -> tuple[Field, ...]:
    return tuple(Field(name, *spans[name], raw, meanings[name]) for name, raw in unpack(spans, value).items())


def stray_bits(spans: Spans, value: int) -> list[int]:
    """The set bits that belong to no field."""
    return set_bits(value ^ pack(spans, unpack(spans, value)))


def is_wide(text: str) -> bool:
    """Whether a value is written as a shared-memory descriptor: in 64 bits, and not 32."""
    digits = re.search(r"0x([0-9a-f_']+)", text.lower())
    written = len(re.sub("[_']", "", digits[1])) if digits else 0
    return 2**32 <= read_value(text, 64) < 2**64 - 2**31 or written > 8


def read_value(given: int | str, bits: int) -> int:
    """A descriptor as a debugger, a log or source code prints it; a negative one is two's complement."""
    if isinstance(given, str):
        text = re.sub(r"[\s_'`]", "", clean(given)[0].lower()).rstrip(";,")
        text = re.sub(r":([iu](?:32|64))$", "", text)  # MLIR's ': i32'.
        text = re.split("[=:]", text)[-1]  # After any 'desc ='.
        found = _NUMBER.fullmatch(text.removeprefix("-"))
        if found is None or (found[2] and found[2][0] == "0" and len(found[2]) > 1):
            raise LayoutError(
                f"{quoted(given.strip())} is not a descriptor; write it in hex after 0x, such as 0x08200490"
            )
        given = (int(found[1], 16) if found[1] else int(found[2])) * (-1 if text[0] == "-" else 1)
    value = whole(given, "a descriptor", -(2**128), 2**128)
    if not -(2 ** (bits - 1)) <= value < 2**bits:
        raise LayoutError(f"{value:#x} does not fit in the {bits} bits of this descriptor")
    return value % (1 << bits)
