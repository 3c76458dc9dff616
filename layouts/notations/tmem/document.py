"""Tensor memory as text: tcgen05 instructions, `tmem(...)` buffers, and Mojo's accumulator."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ...core.errors import LayoutError, pointing_at
from ...core.layout import Layout
from ...core.wording import quoted
from ...evaluation.defines import Defines
from ...hardware.arch import find_arch
from ...hardware.tmem.geometry import ARCH, tmem_target
from ..document import Document, Listed, Request
from ..instruction.context import NameContext

if TYPE_CHECKING:
    from ..mojo.accumulator import Accumulator
    from .uses import Reading, Use

_HINTS = ("tcgen05", "sm100", "tmem", "bop", "bx2op")
# Text in which an instruction is only a part of another notation's layout.
_OTHERS = re.compile(r"Layout\s*<|Tiled(MMA|Copy)|ThrID|#(ttg|triton_gpu)\.")
_LONE = re.compile(r"\s*+(tcgen05[\w.:]*+)\s*+|\s*+(tmem)\s*+\(.*", re.IGNORECASE | re.DOTALL)


def _on_target(layout: Layout, request: Request) -> Layout:
    find_arch(layout.arch).wave(request.wave)
    return replace(layout, notes=(*layout.notes, *request.source.notes))


def _around(use: Use) -> NameContext:
    from .uses import OPTIONS

    return NameContext.of(use.code, *use.span, OPTIONS)


class TmemDocument(Document):
    notation = "tensor memory"

    def __init__(self, request: Request, uses: list[Use]) -> None:
        super().__init__(request)
        self._uses, self._defines = uses, Defines(request.define)

    def listed(self) -> Sequence[Listed]:
        return [Listed(use.label, use.location) for use in self._uses]

    def operands(self, pick: str | int | None) -> Sequence[str]:
        return self._use(pick).operands

    def reads(self, name: str) -> bool:
        return self._defines.was_read(name)

    def beside(self, others: Document | None) -> TmemDocument:
        """With the text's other instructions or its CuTe layouts, if it has any."""
        return MixedDocument(self.request, self._uses, others) if others else self

    def _use(self, pick: str | int | None) -> Use:
        return self._uses[self.choose(pick)]

    def reading(self, pick: str | int | None) -> Reading:
        use = self._use(pick)
        with pointing_at(use.location):
            found = use.read(self._defines, self.request.operand, self.request.shape, self.request.arch)
        _around(use).check(use.label, pick, use.location)
        return found

    def layout(self, pick: str | int | None) -> Layout:
        return _around(self._use(pick)).said_on(_on_target(self.reading(pick).layout(), self.request))


class MixedDocument(TmemDocument):
    """A kernel that also has layouts outside tensor memory. They are listed after its own."""

    takes_modifiers = True

    def __init__(self, request: Request, uses: list[Use], registers: Document) -> None:
        super().__init__(request, uses)
        self.registers = registers

    def listed(self) -> Sequence[Listed]:
        return [*super().listed(), *self.registers.listed()]

    def in_registers(self, pick: str | int | None) -> bool:
        return self.choose(pick) >= len(self._uses)

    def _use(self, pick: str | int | None) -> Use:
        if self.in_registers(pick):
            raise LayoutError("this layout is not in tensor memory; pick a tcgen05 instruction")
        return super()._use(pick)

    def operands(self, pick: str | int | None) -> Sequence[str]:
        return self.registers.operands(pick) if self.in_registers(pick) else super().operands(pick)

    def reads(self, name: str) -> bool:
        return super().reads(name) or self.registers.reads(name)

    def layout(self, pick: str | int | None) -> Layout:
        if self.request.modifiers and not (self.in_registers(pick) and self.registers.takes_modifiers):
            raise LayoutError("this layout takes no modifiers; leave them out")
        return self.registers.layout(pick) if self.in_registers(pick) else super().layout(pick)


class MojoDocument(Document):
    notation = "mojo"

    def __init__(self, request: Request) -> None:
        from ..mojo.text import MojoText

        super().__init__(request)
        self._text = MojoText(request.source, request.define)
        self._uses = self._text.uses()

    def listed(self) -> Sequence[Listed]:
        return [Listed(use.name, use.location) for use in self._uses]

    def operands(self, pick: str | int | None) -> Sequence[str]:
        return ("A", "C") if self._text.names_a(self._uses[self.choose(pick)]) else ("C", "A")

    def reads(self, name: str) -> bool:
        return self._text.defines.was_read(name)

    def parameters(self, pick: str | int | None) -> Mapping[str, object]:
        return self._text.parameters(self._uses[self.choose(pick)])

    def accumulator(self, pick: str | int | None) -> Accumulator:
        return self._text.accumulator(self._uses[self.choose(pick)])

    def layout(self, pick: str | int | None) -> Layout:
        operand = self.request.operand or self.operands(pick)[0]
        arch = tmem_target(self.request.arch or ARCH)
        return _on_target(replace(self.accumulator(pick).layout(operand), arch=arch), self.request)


def open_text(request: Request) -> Document | None:
    text = request.source.text
    lowered = text.lower()
    if "sm100tensoraccumulatorts" in lowered:
        return MojoDocument(request)
    if not any(hint in lowered for hint in _HINTS) or _OTHERS.search(request.source.code):
        return None
    from .uses import find_uses

    if uses := find_uses(request.source):
        return TmemDocument(request, uses)
    if (lone := _LONE.fullmatch(text)) and lone[1]:
        raise LayoutError(f"{quoted(lone[1])} has no map; tcgen05.ld, tcgen05.st and tcgen05.mma have")
    if lone:
        raise LayoutError("write a buffer as tmem(accumulator, 128x256, f32, cta_group=1)")
    return None
