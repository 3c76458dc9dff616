"""Reading the fields of a message from the player."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from ....layouts.core.errors import LayoutError, LimitError

LONGEST_TEXT = 20_000
_LONGEST_WORD = 200

Message = Mapping[str, Any]
Asks = dict[str, Callable[[Message], Awaitable[Any]]]  # What answers each kind of message.


def text_in(message: Message, key: str, longest: int = _LONGEST_WORD) -> str:
    value = message.get(key, "")
    if not isinstance(value, str):
        raise LayoutError(f"'{key}' must be text")
    if len(value) > longest:
        raise LimitError(f"the {key} is longer than the limit of {longest:,} characters")
    return value.encode(errors="replace").decode()  # JSON can carry half a surrogate pair; SQLite cannot.


def number_in(message: Message, key: str) -> int:
    value = message.get(key)
    if not isinstance(value, int) or not 0 <= value < 2**63:
        raise LayoutError(f"'{key}' must be a whole number")
    return value


def edited_text(message: Message) -> str | None:
    return None if message.get("text") is None else text_in(message, "text", LONGEST_TEXT)
