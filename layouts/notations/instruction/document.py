"""Instructions as text: a name alone, a line of assembly or PTX, a builtin's call, or a file of them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from ...core.errors import Location, pointing_at
from ...core.kernel import Listed, Pick
from ...core.layout import CopyAtom, Layout
from ...core.limits import too_many
from ...hardware.instructions.catalogue import instructions
from ...hardware.instructions.instruction import Instruction
from ...hardware.instructions.lookup import find
from ...hardware.instructions.ptx_operands import REACH, SEAM, read_statement
from ...hardware.instructions.spellings import is_ptx, named
from ...hardware.instructions.written import (
    FIELD,
    Written,
    fitting_registers,
    signature,
    unread,
    written_modifiers,
)
from ...hardware.tmem.atlas import entries
from ...syntax.source import Source
from ..document import Document, Request
from .context import NameContext

_TARGET = re.compile(r'\.amdgcn_target\s++"[\w-]{0,40}?(gfx\w+)|\.target\s++(sm_\w+)')
_MOST_NAMES = 256
_ARGUMENTS = 600  # The characters after a name in which its modifiers are looked for.


class _Mention(NamedTuple):
    """A name where it first stands, with the text that follows it there."""

    label: str
    name: str
    rest: str
    location: Location
    context: NameContext


def find_mentions(source: Source, text: str, code: str, spans: list[tuple[int, int]]) -> list[_Mention]:
    """Each different one among the names at these spans. `code` is the text with its comments blank."""
    mentions: dict[tuple[str, str], _Mention] = {}
    for (start, end), (following, _) in pairwise([*spans, (len(text), 0)]):
        name = " ".join(re.sub(SEAM, "", text[start:end]).split())
        reach = end + (REACH if is_ptx(name) else _ARGUMENTS)
        is_statement = is_ptx(name) or name.lower().startswith("v_")  # A call may have others inside it.
        rest = code[end : min(reach, following) if is_statement else reach]
        key = (name.lower(), signature(name, rest))
        if key not in mentions:
            if len(mentions) == _MOST_NAMES:
                raise too_many(_MOST_NAMES, "different instructions")
            context = NameContext.of(code, start, end, FIELD)
            mentions[key] = _Mention(
                f"{name} {key[1]}".strip(), name, rest, source.locate(start, end), context
            )
    counts = Counter(name for name, _ in mentions)
    return [
        mention._replace(label=mention.name) if is_ptx(name) and counts[name] == 1 else mention
        for (name, _), mention in mentions.items()
    ]


def _copy_atom(instruction: Instruction) -> CopyAtom | None:
    """The registers of a load or store meet a memory by that very instruction."""
    name, family = instruction.name, instruction.family
    if family in ("ldmatrix", "stmatrix") and instruction.d == "b16":
        return CopyAtom(name, ".".join((family, *instruction.qualifiers)), 16)
    if family == "ds_read_tr" and instruction.d in ("b16", "b8"):
        return CopyAtom(name, name, 8)
    return CopyAtom(name) if family in ("ldmatrix", "stmatrix", "ds_read_tr") else None


class InstructionDocument(Document):
    notation = "instruction"
    takes_modifiers = True

    def __init__(self, request: Request, mentions: list[_Mention]) -> None:
        super().__init__(request)
        self._mentions = mentions

    def listed(self) -> Sequence[Listed]:
        return [Listed(mention.label, mention.location) for mention in self._mentions]

    def reads(self, name: str) -> bool:
        return any(name in mention.rest for mention in self._mentions)

    @cached_property
    def _arch(self) -> str | None:
        """The target that was given, or else the one that a listing names for itself."""
        stated = _TARGET.search(self.request.source.text)
        return self.request.arch or (stated[1] or stated[2] if stated else None)

    def _fitting(self, mention: _Mention) -> list[Instruction]:
        return fitting_registers(mention.name, mention.rest, self._arch)

    def _wave(self, mention: _Mention) -> int | None:
        """The wave size that was given, or else the only one that fits the line's registers."""
        sizes = {found.lanes for found in self._fitting(mention)}
        return sizes.pop() if self.request.wave is None and len(sizes) == 1 else self.request.wave

    def _target(self, mention: _Mention) -> str | None:
        """RDNA3 and RDNA4 share mnemonics, but give their inputs different numbers of registers."""
        targets = {found.arch for found in self._fitting(mention)}
        return targets.pop() if self._arch is None and len(targets) == 1 else self._arch

    def instruction(self, pick: Pick) -> Instruction:
        mention = self._mentions[self.choose(pick)]
        with pointing_at(None if mention.name == self.request.source.text.strip() else mention.location):
            found = find(mention.name, self._target(mention), self._wave(mention))
        mention.context.check(mention.name, pick, mention.location)
        if read_statement(mention.name, mention.rest).a_in_registers is False:
            return found.with_shared_a(True)
        return found

    def operands(self, pick: Pick) -> Sequence[str]:
        return sorted(self.instruction(pick).roles, key=lambda operand: operand != "D")

    def _written(self, pick: Pick) -> Written:
        mention = self._mentions[self.choose(pick)]
        return Written(mention.name, mention.rest, self.request.define or {})

    def modifiers(self, pick: Pick) -> dict[str, int | str]:
        written, request = self._written(pick), self.request
        return written_modifiers(self.instruction(pick), written, request.operand, request.modifiers or {})

    def layout(self, pick: Pick) -> Layout:
        instruction, modifiers = self.instruction(pick), self.modifiers(pick)
        layout = instruction.layout(self.request.operand, modifiers)
        warnings = (
            *layout.warnings,
            *unread(instruction, self._written(pick), self.request.operand, modifiers),
        )
        mention = self._mentions[self.choose(pick)]
        notes = (*layout.notes, *self.request.source.notes, *self._defaults(instruction, mention))
        atom = None if layout.dims == ("matrix", "row") else _copy_atom(instruction)
        return mention.context.said_on(replace(layout, notes=notes, warnings=warnings, copy_atom=atom))

    def facts(self, name: str) -> dict[str, Any]:
        return super().facts(name) | {"instruction": self.instruction(name).name}

    def _defaults(self, instruction: Instruction, mention: _Mention) -> list[str]:
        others, notes = named(mention.name), []
        if self._wave(mention) is None and any(other.lanes != instruction.lanes for other in others):
            notes.append(f"No wave size was given, so it is wave{instruction.lanes}, the compiler's default.")
        if instruction.chosen and self._arch is None:
            notes.append(f"No target was given; the line's registers are those of {instruction.generation}.")
        if not instruction.chosen and len({target for other in others for target in other.targets}) > 1:
            notes.append(f"No target was given, so it is {instruction.arch}; the others have the same map.")
        return notes


@cache
def atlas() -> tuple[Instruction, ...]:
    """Every instruction, with those whose operands are in tensor memory."""
    return (*instructions(), *entries())
