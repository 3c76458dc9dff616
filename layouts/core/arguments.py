"""Checks on the arguments that callers, forms and plan files give. Each returns a plain Python value."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Set
from itertools import islice
from typing import Any

import numpy as np

from .errors import LayoutError
from .wording import either, quoted

_LARGEST = 2**31 - 1


def is_whole(value: object) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool)


def whole(value: Any, name: str, least: int = 0, most: int = _LARGEST) -> int:
    if not is_whole(value):
        raise LayoutError(f"{name} must be a whole number, not {_described(value)}")
    if not least <= int(value) <= most:
        bound = f"at least {least:,}" if int(value) < least else f"at most {most:,}"
        raise LayoutError(f"{name} must be {bound}, not {quoted(value)}")
    return int(value)


def flag(value: object, name: str) -> bool:
    if not isinstance(value, int | np.integer | np.bool_) or value not in (0, 1):
        raise LayoutError(f"{name} must be true or false, not {_described(value)}")
    return bool(value)


def number_among(value: Any, name: str, options: Collection[int]) -> int:
    if not is_whole(value) or value not in options:
        raise LayoutError(f"{name} must be {either(options)}, not {_described(value)}")
    return int(value)


def word(value: object, name: str) -> str:
    if not isinstance(value, str):
        raise LayoutError(f"{name} must be text, not {quoted(value)}")
    return value


def word_among(value: object, name: str, options: Iterable[str]) -> str:
    """The option that `value` spells, in any letter case."""
    known = {option.lower(): option for option in options}
    spelled = value.strip().lower() if isinstance(value, str) else None
    if spelled not in known:
        raise LayoutError(f"{name} must be {either(known.values())}, not {quoted(value)}")
    return known[spelled]


def name_or_line(pick: object) -> str | int | None:
    """The option `pick`."""
    if pick is None or isinstance(pick, str):
        return pick
    if not is_whole(pick):
        raise LayoutError(f"pick must be a name or a line's number, not {quoted(pick)}")
    return whole(pick, "a line's number")


def in_order(value: Any, most: int) -> list[Any] | None:
    """The items of a list, an array or an iterator, and one more than `most` if it is longer.

    None for anything else. A set has no order, and text and mappings do not iterate over their values.
    """
    if isinstance(value, str | bytes | bytearray | Set | Mapping):
        return None
    try:
        items = iter(value)
    except TypeError:
        return None
    return list(islice(items, most + 1))


def _described(value: object) -> str:
    """Says that text is text, or a message would ask for 32 and refuse '32'."""
    return f"the text {quoted(value)}" if isinstance(value, str) else quoted(value)
