"""Everything that decides a layout, as plain data: what links store and pages hand to each other."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from . import stored
from .stored import Field
from .wording import as_text

Pairs = tuple[tuple[str, str], ...]
NO_TEXT: Pairs = (("", ""),)


class Query(NamedTuple):
    """The arguments of `parse`. Pasted text is the file with no name."""

    files: Pairs = NO_TEXT
    define: Pairs = ()
    pick: str | None = None
    operand: str | None = None
    arch: str | None = None
    wave: int | None = None
    shape: str | None = None
    modifiers: Pairs = ()

    @classmethod
    def of(cls, text: str, define: Mapping[str, object] | None = None, **options: Any) -> Query:
        modifiers = options.pop("modifiers", None)
        return cls((("", text),), as_pairs(define), modifiers=as_pairs(modifiers), **options)

    @classmethod
    def restore(cls, given: Any) -> Query:
        """From `stored`; bare text will do, too."""
        if isinstance(given, str | Query):
            return given if isinstance(given, Query) else cls.of(given)
        return cls(**stored.restore(_FIELDS, given))

    def stored(self) -> dict[str, Any]:
        return stored.store(_FIELDS, self)

    @property
    def text(self) -> str:
        return "\n".join(text for _, text in self.files)

    @property
    def options(self) -> dict[str, Any]:
        """For `parse(dict(query.files), **query.options)`."""
        plain = {name: getattr(self, name) for name in ("pick", "operand", "arch", "wave", "shape")}
        return plain | {"define": dict(self.define), "modifiers": read_modifiers(self.modifiers)}


def read_modifiers(pairs: Iterable[tuple[str, str]]) -> dict[str, int | str]:
    return {name: int(value) if re.fullmatch("[0-9]{1,9}", value) else value for name, value in pairs}


def as_pairs(values: Mapping[str, object] | None) -> Pairs:
    return tuple((as_text(name), as_text(value)) for name, value in (values or {}).items())


_FIELDS = {
    "files": Field(NO_TEXT, lambda value: stored.pairs(value) or NO_TEXT),
    "define": Field((), stored.pairs),
    "pick": stored.OPTIONAL_TEXT,
    "operand": stored.OPTIONAL_TEXT,
    "arch": stored.OPTIONAL_TEXT,
    "wave": stored.OPTIONAL_INTEGER,
    "shape": stored.OPTIONAL_TEXT,
    "modifiers": Field((), stored.pairs),
}
