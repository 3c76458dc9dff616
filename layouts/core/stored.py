"""Checks for JSON that comes back from a link or a file. Each raises TypeError or ValueError."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from .errors import LayoutError, LimitError

T = TypeVar("T")
_MOST_ENTRIES = 1000


class Field(NamedTuple):
    """One stored value. Its default is left out, so a default must never change."""

    default: Any
    read: Callable[[Any], Any]


def _exactly(kind: type[T]) -> Callable[[Any], T]:
    def read(value: Any) -> T:
        if type(value) is not kind:
            raise TypeError
        return value

    return read


text, integer, flag = _exactly(str), _exactly(int), _exactly(bool)


def optional(read: Callable[[Any], T]) -> Callable[[Any], T | None]:
    return lambda value: None if value is None else read(value)


TEXT, FLAG = Field("", text), Field(False, flag)
OPTIONAL_TEXT, OPTIONAL_INTEGER = Field(None, optional(text)), Field(None, optional(integer))


def many(read: Callable[[Any], T], most: int = _MOST_ENTRIES) -> Callable[[Any], tuple[T, ...]]:
    def read_all(value: Any) -> tuple[T, ...]:
        if not isinstance(value, list | tuple):
            raise TypeError
        if len(value) > most:
            raise LimitError(f"a stored list is longer than the limit of {most:,} entries")
        return tuple(map(read, value))

    return read_all


def pairs(value: Any) -> tuple[tuple[str, str], ...]:
    """Names with their texts; the last of one name counts."""
    return tuple({text(name): text(words) for name, words in many(many(text))(value)}.items())


def among(choices: Sequence[T]) -> Callable[[Any], T]:
    return lambda value: choices[choices.index(value)]


def restore(fields: Mapping[str, Field], given: Any) -> dict[str, Any]:
    """Every field's value, from a partial set that came from outside."""
    if not isinstance(given, Mapping):
        raise TypeError
    values = {}
    for name, (default, read) in fields.items():
        try:
            values[name] = read(given[name]) if name in given else default
        except LayoutError:
            raise
        except (TypeError, ValueError, KeyError):
            raise LayoutError(f"the stored value of '{name}' is not valid") from None
    return values


def store(fields: Mapping[str, Field], holder: object) -> dict[str, Any]:
    """Those of `holder`'s attributes that differ from their defaults, ready for JSON."""
    values = ((name, getattr(holder, name)) for name in fields)
    return {name: _plain(value) for name, value in values if value != fields[name].default}


def _plain(value: Any) -> Any:
    if hasattr(value, "stored"):
        return value.stored()
    return [_plain(item) for item in value] if isinstance(value, tuple | list) else value
