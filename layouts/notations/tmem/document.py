"""Tensor memory as text: tcgen05 instructions and `tmem(...)` buffers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...core.errors import pointing_at
from ...core.kernel import LayoutKind, Listed, Pick
from ...core.layout import Layout
from ...hardware.arch import find_arch
from ..document import Document, Request
from .mentions import Mention, Reading


def on_target(layout: Layout, request: Request) -> Layout:
    find_arch(layout.arch).wave(request.wave)
    return replace(layout, notes=(*layout.notes, *request.source.notes))


class TmemDocument(Document):
    notation = "tensor memory"

    def __init__(self, request: Request, mentions: list[Mention]) -> None:
        super().__init__(request)
        self._mentions = mentions

    def listed(self) -> Sequence[Listed]:
        return [Listed(mention.label, mention.location) for mention in self._mentions]

    def operands(self, pick: Pick) -> Sequence[str]:
        return self._mention(pick).operands

    def _mention(self, pick: Pick) -> Mention:
        return self._mentions[self.choose(pick)]

    def reading(self, pick: Pick) -> Reading:
        mention = self._mention(pick)
        with pointing_at(mention.location):
            found = mention.read(self.defines, self.request.operand, self.request.shape, self.request.arch)
        mention.context.check(mention.label, pick, mention.location)
        return found

    def layout(self, pick: Pick) -> Layout:
        return self._mention(pick).context.said_on(on_target(self.reading(pick).layout(), self.request))

    def kind_of(self, name: str) -> LayoutKind:
        mention = self._mention(name)
        return LayoutKind.OWNERSHIP if mention.is_transfer or mention.via else LayoutKind.TENSOR

    def facts(self, name: str) -> dict[str, Any]:
        mention = self._mention(name)
        return super().facts(name) | {"instruction": "" if mention.name == "tmem" else mention.name}
