"""Checks on the arguments that callers, forms and plan files give."""

from __future__ import annotations

import operator
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from ..core.errors import LayoutError, quoted
from ..notations.source import numbers, plain

_LARGEST = 2**31 - 1


def either(options: Iterable[object]) -> str:
    """Such as '64, 128 or 256'."""
    *others, last = map(str, options)
    return f"{', '.join(others)} or {last}" if others else last


def shown(value: object) -> str:
    """As `quoted`, also for a number too long for Python to print."""
    try:
        return quoted(value)
    except ValueError:
        return "a number of thousands of digits"


def whole(value: Any, name: str, least: int = 0, most: int = _LARGEST) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise LayoutError(f"{name} must be a whole number, not {shown(value)}")
    if not least <= value <= most:
        bound = f"at least {least:,}" if value < least else f"at most {most:,}"
        raise LayoutError(f"{name} must be {bound}, not {shown(value)}")
    return operator.index(value)


def flag(value: object, name: str) -> bool:
    if not isinstance(value, int | np.bool_) or value not in (0, 1):
        raise LayoutError(f"{name} must be true or false, not {shown(value)}")
    return bool(value)


def number_among(value: object, name: str, options: Collection[int]) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value not in options:
        raise LayoutError(f"{name} must be {either(options)}, not {shown(value)}")
    return int(value)


def word_among(value: object, name: str, options: Iterable[str]) -> str:
    """The option that `value` spells, in any letter case."""
    known = {option.lower(): option for option in options}
    word = plain(value).strip().lower() if isinstance(value, str) else None
    if word not in known:
        raise LayoutError(f"{name} must be {either(known.values())}, not {shown(value)}")
    return known[word]


def lengths(value: object, name: str, counts: tuple[int, ...] = (2,)) -> tuple[int, ...]:
    """A shape, from a sequence or from text such as '128x64'."""
    if isinstance(value, str):
        value = numbers(value, f"a {name} such as 128x64")
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if not isinstance(value, tuple | list) or len(value) not in counts:
        raise LayoutError(f"{name} must be {either(counts)} numbers, such as [128, 64], not {shown(value)}")
    return tuple(whole(length, f"each length of {name}", 1) for length in value)
