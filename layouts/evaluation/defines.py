"""The values that the user gives to names."""

from __future__ import annotations

import re
from collections.abc import Mapping
from numbers import Integral

import numpy as np

from ..core import limits
from ..core.errors import LayoutError, LimitError
from ..core.names import note_used
from ..core.wording import as_text, quoted
from ..syntax.source import plain

Define = Mapping[str, int | bool | str]

_FLAGS = {"true": True, "false": False}


def key(name: str) -> str:
    """A name without the spacing and keywords that do not change what it means."""
    return name if name.isidentifier() else re.sub(r"\b(?:typename|template)\s|\s", "", plain(name))


class Defines:
    """A checked copy of `define`, which remembers the entries that were read."""

    def __init__(self, given: Define | None) -> None:
        if not isinstance(given, Mapping | None):
            raise LayoutError("define maps names to values, such as {'K1': 8}")
        self._values = {
            key(as_text(name)): _checked(as_text(name), value) for name, value in (given or {}).items()
        }
        if sum(len(value) for value in self._values.values() if isinstance(value, str)) > limits.TEXT_BYTES:
            raise LimitError(
                f"the defined values are longer than the limit of {limits.TEXT_BYTES // 2**20} MB"
            )
        self._read: set[str] = set()

    def __bool__(self) -> bool:
        return bool(self._values)

    def __contains__(self, name: str) -> bool:
        return bool(self._values) and key(name) in self._values

    def was_read(self, name: str) -> bool:
        return key(name) in self._read

    def raw(self, name: str) -> int | bool | str:
        self._read.add(key(name))
        note_used(name)
        return self._values[key(name)]


def _checked(name: str, value: object) -> int | bool | str:
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, Integral):
        if abs(int(value)) >= 2**63:
            raise LayoutError(f"the value of {name} does not fit in 64 bits")
        return int(value)
    if not isinstance(value, str):
        raise LayoutError(f"{name} is given as {quoted(value)}; a value is an int, a bool or text")
    text = plain(value).strip().removesuffix(";").strip("\"' ")
    if not text:
        raise LayoutError(f"{name} is given an empty value")
    return _FLAGS.get(text.lower(), text)
