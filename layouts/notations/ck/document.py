"""CK text, as `parse` and `scan` see it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from ...core.kernel import Listed
from ...core.layout import Layout
from ..document import Document, Request
from .catalogue import Choice
from .reader import Evaluated, Reader, Selected


class CkDocument(Document):
    notation = "ck"
    omits_memories = True

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.reader = Reader(request.source, request.define, request.arch, request.wave)
        self.defines = self.reader.defines
        self._last: tuple[str | int | None, Evaluated | Selected] | None = None

    def listed(self) -> Sequence[Listed]:
        return [Listed(c.name, c.location, not c.site.written) for c in self.reader.catalogue.choices]

    @cached_property
    def _by_name(self) -> dict[str | int, Choice]:
        return {choice.name: choice for choice in self.reader.catalogue.choices}

    def _choice(self, pick: str | int | None) -> Choice:
        named = None if pick is None else self._by_name.get(pick)
        return named or self.reader.catalogue.find(pick)

    def resolve(self, pick: str | int | None) -> Evaluated | Selected:
        """The last one is kept, since a pick's operands are asked for before its layout."""
        if self._last is None or self._last[0] != pick:
            self._last = pick, self.reader.resolve(self._choice(pick), self.request.operand)
        return self._last[1]

    def evaluate(self, pick: str | int | None) -> Evaluated:
        found = self.resolve(pick)
        return found if isinstance(found, Evaluated) else self.reader.evaluate(self._choice(pick))

    def operands(self, pick: str | int | None) -> Sequence[str]:
        about = self.resolve(pick).about
        return about.operands if about else ()

    def layout(self, pick: str | int | None) -> Layout:
        found = self.resolve(pick)
        return found.layout if isinstance(found, Selected) else self.reader.layout(found)

    def has(self, pick: str) -> bool:
        return self.reader.catalogue.has(pick)

    def nearest(self, pick: str | None) -> str | None:
        return self.reader.catalogue.nearest(pick or "") or None
