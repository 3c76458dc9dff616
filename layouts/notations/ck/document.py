"""CK text, as `parse` and `scan` see it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from ...core.errors import LayoutError
from ...core.layout import Layout
from ..document import Document, Listed, Request
from .catalogue import Choice
from .reader import Evaluated, OutOfSteps, Reader


class CkDocument(Document):
    notation = "ck"

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.reader = Reader(request.given, request.define, request.arch, request.wave)

    def listed(self) -> Sequence[Listed]:
        return [Listed(c.name, c.location, not c.site.written) for c in self.reader.catalogue.choices]

    @cached_property
    def _by_name(self) -> dict[str | int, Choice]:
        return {choice.name: choice for choice in self.reader.catalogue.choices}

    def evaluate(self, pick: str | int | None) -> Evaluated:
        named = None if pick is None else self._by_name.get(pick)
        return self.reader.evaluate(named or self.reader.catalogue.find(pick))

    def layout(self, pick: str | int | None) -> Layout:
        return self.reader.layout(self.evaluate(pick))

    def reads(self, name: str) -> bool:
        return self.reader.defines.was_read(name)

    def nearest(self, pick: str | None) -> str | None:
        return self.reader.catalogue.nearest(pick or "") or None

    def exhausted(self, error: LayoutError) -> bool:
        return isinstance(error, OutOfSteps)


def open_text(request: Request) -> Document:
    """CK takes whatever no other notation does."""
    return CkDocument(request)
