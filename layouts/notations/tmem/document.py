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
from .uses import Mention, Reading


def on_target(layout: Layout, request: Request) -> Layout:
    find_arch(layout.arch).wave(request.wave)
    return replace(layout, notes=(*layout.notes, *request.source.notes))


class TmemDocument(Document):
    notation = "tensor memory"

    def __init__(self, request: Request, uses: list[Mention]) -> None:
        super().__init__(request)
        self._uses = uses

    def listed(self) -> Sequence[Listed]:
        return [Listed(use.label, use.location) for use in self._uses]

    def operands(self, pick: Pick) -> Sequence[str]:
        return self._use(pick).operands

    def _use(self, pick: Pick) -> Mention:
        return self._uses[self.choose(pick)]

    def reading(self, pick: Pick) -> Reading:
        use = self._use(pick)
        with pointing_at(use.location):
            found = use.read(self.defines, self.request.operand, self.request.shape, self.request.arch)
        use.context.check(use.label, pick, use.location)
        return found

    def layout(self, pick: Pick) -> Layout:
        return self._use(pick).context.said_on(on_target(self.reading(pick).layout(), self.request))

    def kind_of(self, name: str) -> LayoutKind:
        use = self._use(name)
        return LayoutKind.OWNERSHIP if use.is_transfer or use.via else LayoutKind.TENSOR

    def facts(self, name: str) -> dict[str, Any]:
        use = self._use(name)
        return super().facts(name) | {"instruction": "" if use.name == "tmem" else use.name}
