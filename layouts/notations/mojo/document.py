"""Mojo's tensor-memory accumulator, as `parse` and `scan` see it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...core.kernel import LayoutKind, Listed
from ...core.layout import Layout
from ...hardware.tmem.geometry import ARCH, tmem_target
from ..document import Document, Request
from ..tmem.document import on_target
from .accumulator import Accumulator
from .text import MojoText


class MojoDocument(Document):
    notation = "mojo"
    kind = LayoutKind.TENSOR

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._text = MojoText(request.source, request.define)
        self.defines = self._text.defines
        self._uses = self._text.uses()

    def listed(self) -> Sequence[Listed]:
        return [Listed(use.name, use.location) for use in self._uses]

    def operands(self, pick: str | int | None) -> Sequence[str]:
        return ("A", "C") if self._text.names_a(self._uses[self.choose(pick)]) else ("C", "A")

    def parameters(self, pick: str | int | None) -> Mapping[str, object]:
        return self._text.evaluate(self._uses[self.choose(pick)]).parameters

    def accumulator(self, pick: str | int | None) -> Accumulator:
        return self._text.accumulator(self._uses[self.choose(pick)])

    def layout(self, pick: str | int | None) -> Layout:
        operand = self.request.operand or self.operands(pick)[0]
        arch = tmem_target(self.request.arch or ARCH)
        layout, use = self.accumulator(pick).layout(operand), self._uses[self.choose(pick)]
        return on_target(replace(layout, arch=arch, spans=self._text.evaluate(use).spans), self.request)
