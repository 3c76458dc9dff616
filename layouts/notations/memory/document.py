"""The memories of a text, as a Kernel lists them beside its layouts."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from ...core.kernel import LayoutKind, Listed, Pick, WrongKind
from ...core.layout import Layout
from ..document import Document

# Each memory is evaluated from the whole text, so a scan stops finding shapes after this many characters.
_MOST_READ = 4_000_000


class MemoryDocument(Document):
    """Those that another document of the same text does not list."""

    kind = LayoutKind.SHARED
    notation = "memory"

    def __init__(self, layouts: Document) -> None:
        super().__init__(layouts.request)
        self._layouts, self._read = layouts, 0

    @cached_property
    def _listed(self) -> list[Listed]:
        from .reading import listed_memories

        request, taken = self.request, {listed.name for listed in self._layouts.listed()}
        every = listed_memories(request.given, request.define, request.arch)
        return [listed for listed in every if listed.name not in taken]

    def listed(self) -> Sequence[Listed]:
        return self._listed

    def layout(self, pick: Pick) -> Layout:
        listed = self._listed[self.choose(pick)]
        raise WrongKind.memory(listed.name, listed.location)

    def facts(self, name: str) -> dict[str, Any]:
        from .reading import parse_memory

        request = self.request
        self._read += len(request.source.text)
        if self._read > _MOST_READ:
            return {}
        return {
            "shape": parse_memory(request.given, define=request.define, pick=name, arch=request.arch).shape
        }
