"""Instructions as text: a name alone, a line of assembly or PTX, a builtin's call, or a file of them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple

from ..core.errors import LayoutError, LimitError, Location, MissingOption
from ..core.layout import Layout
from .document import Document, Listed, Request

if TYPE_CHECKING:
    from ..instructions.instruction import Instruction

_NAME = re.compile(
    r"""(?<![\w.:])(?:
        (?:__builtin_amdgcn_|v_)? (?:s?mfmac?|s?wmmac?)_(?:scale\d*_)?(?:[fi]\d|bf\d)\w*
      | (?:__builtin_amdgcn_|v_) (?:s?mfmac?|s?wmmac?)\w*
      | (?:__builtin_amdgcn_)? ds_read\w{0,8}_tr\w*
      | (?:llvm\.amdgcn|rocdl)\.(?:s?mfmac?|s?wmmac?)\.[\w.]+
      | (?:wgmma\.(?!fence|commit|wait)|mma\.(?=sync|sp|aligned|kind|block_scale|m\d|row|col)|(?:ld|st)matrix\.)
        [\w.:]*\w
      | (?:cute::)?SM\d+(?:::\w+){0,4}?(?:::|_)(?:SM\d+_|G?MMA_)?
        (?:(?:SPARSE_)?\d+x\d+x\d+_\w+|\w+_(?:LD|ST)SM_\w+) (?:\s*<(?:[^<>;]|<\d+>){0,200}>)?
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_HINTS = ("mfma", "mma", "matrix", "ds_read", "sm")
# A single word that can only be an attempt at an instruction.
_ATTEMPT = re.compile(
    r"\s*((?:v_|__builtin_amdgcn_|ds_read|s?mfma|s?wmma|(?:wg)?mma\b|(?:ld|st)matrix)[\w.:*]*)\s*", re.I
)
# Text in which an instruction is only a part of another notation's layout.
_OTHERS = re.compile(
    r"Layout\s*<|Tiled(MMA|Copy)|make_tiled_|ThrID|#(ttg|triton_gpu)\.|Selector\s*<|WarpGemm|GemmXdlTraits"
)
_COMMENTS = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)|^[ \t]*;[^\n]*", re.DOTALL | re.MULTILINE)
_MOST_USES = 20_000
_MOST_NAMES = 64
_ARGUMENTS = 1000  # The characters after a name in which its modifiers are looked for.


class _Use(NamedTuple):
    """A name where it first stands, with the text that follows it there."""

    label: str
    name: str
    rest: str
    location: Location


def _uses(request: Request) -> list[_Use]:
    from ..instructions.written import signature

    source = request.source
    text = _COMMENTS.sub(lambda comment: re.sub(r"[^\n]", " ", comment[0]), source.text)
    text = re.sub(r"(?<=\d)\*(?=\d)", "x", text)  # Cleaning turns the × of a shape into *.
    attempt = _ATTEMPT.fullmatch(text)
    spans = [attempt.span(1)] if attempt else [found.span() for found in _NAME.finditer(text)]
    if len(spans) > _MOST_USES:
        raise LimitError(f"the text uses more than the limit of {_MOST_USES:,} instructions")
    uses: dict[tuple[str, str], _Use] = {}
    for start, end in spans:
        name, rest = " ".join(text[start:end].split()), text[end : end + _ARGUMENTS]
        key = (name.lower(), signature(name, rest))
        if key not in uses:
            if len(uses) == _MOST_NAMES:
                raise LimitError(f"the text has more than the limit of {_MOST_NAMES} different instructions")
            uses[key] = _Use(f"{name} {key[1]}".strip(), name, rest, source.locate(start, end))
    return list(uses.values())


class InstructionDocument(Document):
    notation = "instruction"
    takes_modifiers = True

    def __init__(self, request: Request, uses: list[_Use]) -> None:
        super().__init__(request)
        self._uses = uses

    def listed(self) -> Sequence[Listed]:
        return [Listed(use.label, use.location) for use in self._uses]

    @cached_property
    def _stated_arch(self) -> str | None:
        """The target that a listing names for itself."""
        found = re.search(
            r'\.amdgcn_target\s+"[\w-]*?(gfx\w+)|^\s*\.target\s+(sm_\w+)', self.request.source.text, re.M
        )
        return found and (found[1] or found[2])

    def instruction(self, pick: str | int | None) -> Instruction:
        from ..instructions.lookup import find

        use = self._uses[self.choose(pick)]
        try:
            return find(use.name, self.request.arch or self._stated_arch, self.request.wave)
        except MissingOption:
            raise
        except LayoutError as error:
            alone = use.name == self.request.source.text.strip()
            raise LayoutError(error.problem, None if alone else use.location) from None

    def operands(self, pick: str | int | None) -> Sequence[str]:
        return sorted(self.instruction(pick).roles, key=lambda operand: operand != "D")

    def modifiers(self, pick: str | int | None) -> tuple[dict[str, int | str], tuple[str, ...]]:
        """Those in the text, under those that were given; and warnings about any that could not be read."""
        from ..instructions.written import written_modifiers

        use = self._uses[self.choose(pick)]
        written, warnings = written_modifiers(
            self.instruction(pick), use.name, use.rest, self.request.operand
        )
        given = {str(name).lower(): value for name, value in (self.request.modifiers or {}).items()}
        return {**written, **given}, warnings

    def layout(self, pick: str | int | None) -> Layout:
        instruction, request = self.instruction(pick), self.request
        modifiers, warnings = self.modifiers(pick)
        layout = instruction.layout(request.operand, modifiers)
        notes = [*layout.notes, *request.source.notes, *self._defaults(instruction, pick)]
        return replace(layout, notes=tuple(notes), warnings=layout.warnings + warnings)

    def _defaults(self, instruction: Instruction, pick: str | int | None) -> list[str]:
        from ..instructions.spellings import named

        others, notes = named(self._uses[self.choose(pick)].name), []
        if self.request.wave is None and any(other.lanes != instruction.lanes for other in others):
            notes.append(
                f"No wave size was given, so this is wave{instruction.lanes}, the compiler's default."
            )
        if not instruction.chosen and len({target for other in others for target in other.targets}) > 1:
            notes.append(
                f"No target was given, so it is {instruction.arch}; the map is the same on the others."
            )
        return notes


def open_text(request: Request) -> Document | None:
    text = request.source.text
    lowered = text.lower()
    if not any(hint in lowered for hint in _HINTS) and not _ATTEMPT.fullmatch(text):
        return None
    if _OTHERS.search(text):
        return None
    uses = _uses(request)
    return InstructionDocument(request, uses) if uses else None


@cache
def atlas() -> tuple[Instruction, ...]:
    """Every instruction, with those whose operands are in tensor memory."""
    from ..instructions.catalogue import instructions

    try:
        from ..tmem.atlas import entries
    except ImportError:
        return instructions()
    return (*instructions(), *entries())
