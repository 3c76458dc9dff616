"""Tensor memory as text: tcgen05 instructions and `tmem(...)` buffers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...core.errors import pointing_at
from ...core.kernel import LayoutKind, Listed
from ...core.layout import Layout
from ...evaluation.defines import Defines
from ...hardware.arch import find_arch
from ..document import Document, Request
from .uses import Reading, Use


def on_target(layout: Layout, request: Request) -> Layout:
    find_arch(layout.arch).wave(request.wave)
    return replace(layout, notes=(*layout.notes, *request.source.notes))


class TmemDocument(Document):
    notation = "tensor memory"
    kind = LayoutKind.TENSOR

    def __init__(self, request: Request, uses: list[Use]) -> None:
        super().__init__(request)
        self._uses, self._defines = uses, Defines(request.define)

    def listed(self) -> Sequence[Listed]:
        return [Listed(use.label, use.location) for use in self._uses]

    def operands(self, pick: str | int | None) -> Sequence[str]:
        return self._use(pick).operands

    def reads(self, name: str) -> bool:
        return self._defines.was_read(name)

    def _use(self, pick: str | int | None) -> Use:
        return self._uses[self.choose(pick)]

    def reading(self, pick: str | int | None) -> Reading:
        use = self._use(pick)
        with pointing_at(use.location):
            found = use.read(self._defines, self.request.operand, self.request.shape, self.request.arch)
        use.context.check(use.label, pick, use.location)
        return found

    def layout(self, pick: str | int | None) -> Layout:
        return self._use(pick).context.said_on(on_target(self.reading(pick).layout(), self.request))

    def facts(self, name: str) -> dict[str, Any]:
        use = self._use(name)
        kind = LayoutKind.OWNERSHIP if use.is_transfer or use.via else self.kind  # They are in registers.
        return super().facts(name) | {"kind": kind, "instruction": "" if use.name == "tmem" else use.name}
