"""Checks on the arguments that callers, forms and plan files give."""

from __future__ import annotations

import operator
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from ..core.errors import LayoutError, quoted
from ..core.wording import either
from ..notations.source import numbers, plain

_LARGEST = 2**31 - 1


def whole(value: Any, name: str, least: int = 0, most: int = _LARGEST) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise LayoutError(f"{name} must be a whole number, not {quoted(value)}")
    if not least <= value <= most:
        bound = f"at least {least:,}" if value < least else f"at most {most:,}"
        raise LayoutError(f"{name} must be {bound}, not {quoted(value)}")
    return operator.index(value)


def flag(value: object, name: str) -> bool:
    if not isinstance(value, int | np.bool_) or value not in (0, 1):
        raise LayoutError(f"{name} must be true or false, not {quoted(value)}")
    return bool(value)


def number_among(value: object, name: str, options: Collection[int]) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value not in options:
        raise LayoutError(f"{name} must be {either(options)}, not {quoted(value)}")
    return int(value)


def word_among(value: object, name: str, options: Iterable[str]) -> str:
    """The option that `value` spells, in any letter case."""
    known = {option.lower(): option for option in options}
    word = plain(value).strip().lower() if isinstance(value, str) else None
    if word not in known:
        raise LayoutError(f"{name} must be {either(known.values())}, not {quoted(value)}")
    return known[word]


def lengths(value: object, name: str, counts: tuple[int, ...] = (2,)) -> tuple[int, ...]:
    """A shape, from a sequence or from text such as '128x64'."""
    if isinstance(value, str):
        value = numbers(value, f"a {name} such as 128x64")
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if not isinstance(value, tuple | list) or len(value) not in counts:
        raise LayoutError(f"{name} must be {either(counts)} numbers, such as [128, 64], not {quoted(value)}")
    return tuple(whole(length, f"each length of {name}", 1) for length in value)
