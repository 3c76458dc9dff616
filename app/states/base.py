"""What all views' states have in common: how they are stored, and checked when they come back."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from functools import cache
from typing import Annotated, Any, ClassVar, Literal, Self, get_args, get_origin, get_type_hints

from ...layouts.core import stored


@dataclass(frozen=True, kw_only=True)
class ViewState:
    """All that decides what a page shows. Links and exports hold the fields that are not defaults.

    So a field's name and its default must never change; docs/formats.md lists them.
    """

    page: ClassVar[str]

    @classmethod
    def restore(cls, given: Mapping[str, Any]) -> Self:
        """From fields that came from outside. Those left out get their defaults."""
        return cls(**stored.restore(stored_fields(cls), given))  # type: ignore[arg-type]

    def stored(self) -> dict[str, Any]:
        """Ready for JSON, with the page's name."""
        return {"page": self.page, **stored.store(stored_fields(type(self)), self)}  # type: ignore[arg-type]


@cache
def stored_fields(kind: type[ViewState]) -> dict[str, stored.Field]:
    hints = get_type_hints(kind, include_extras=True)
    return {field.name: stored.Field(field.default, _reader(hints[field.name])) for field in fields(kind)}


def _reader(hint: Any) -> Callable[[Any], Any]:
    """The check for a stored value of this type."""
    origin, parts = get_origin(hint), get_args(hint)
    if origin is None:
        return {str: stored.text, int: stored.integer, bool: stored.flag}.get(hint) or hint.restore
    if origin is Literal:
        return stored.among(parts)
    if origin is Annotated:  # With the values that it may take.
        return stored.among(parts[1])
    if origin is not tuple:  # It is `X | None`.
        return stored.optional(_reader(parts[0]))
    if parts[-1] is Ellipsis:
        return stored.many(_reader(parts[0]))
    readers, listed = list(map(_reader, parts)), stored.many(lambda item: item)
    return lambda value: tuple(read(item) for read, item in zip(readers, listed(value), strict=True))
