"""A block GEMM as text: block_gemm(INSTRUCTION, warps=2x2, repeats=4x2x1)."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from ...core.errors import LayoutError, Location, pointing_at
from ...core.kernel import Listed, Pick
from ...core.layout import Layout
from ...core.limits import at_most
from ...core.wording import as_text, quoted
from ...hardware.instructions.block import CHOICES, BlockGemm, unit_of
from ...hardware.instructions.instruction import Instruction
from ...hardware.instructions.lookup import find
from ...syntax.source import COMMENT, closer_of, numbers
from ..document import Document, Request
from .detection import CALL

EXAMPLE = "block_gemm(v_mfma_f32_32x32x8_f16, warps=2x2, repeats=2x2x4)"
_OPTION = re.compile(r",\s*+(\w++)\s*+=")
_LONGEST = 2000
_MOST_CALLS = 64
_SIZES = ("warps", "warpgroups", "repeats", "tile")


class BlockDocument(Document):
    notation = "block"
    takes_modifiers = True

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._text = COMMENT.sub(lambda comment: " " * len(comment[0]), request.source.text)
        self._calls = at_most(_MOST_CALLS, CALL.finditer(self._text), "block GEMMs")
        self._at = request.source.locate

    def listed(self) -> Sequence[Listed]:
        return [
            Listed(f"block_gemm.{number}" if self._calls[1:] else "block_gemm", self._at(*call.span(1)))
            for number, call in enumerate(self._calls, 1)
        ]

    def _arguments(self, first: int) -> dict[str, tuple[str, Location]]:
        """Each argument's text and place, by name; the instruction's name is ''."""
        if (closer := closer_of(self._text, first - 1, "()", _LONGEST)) is None:
            problem = f"this call is not closed within {_LONGEST:,} characters; write it as in {EXAMPLE}"
            raise LayoutError(problem, self._at(first - 1, first))
        text = self._text[:closer]
        options = list(_OPTION.finditer(text, first))
        starts = [("", first), *((found[1].lower(), found.end()) for found in options)]
        arguments = {}
        for (name, start), end in zip(starts, [*(found.start() for found in options), closer], strict=True):
            value = text[start:end].strip(" \t\n\"',")
            start = text.index(value, start)
            place = self._at(start, start + len(value))
            if name in arguments:
                raise LayoutError(f"{name} is given twice; give it once", place)
            if not value or (not name and "=" in value):
                raise LayoutError(f"{name or 'the instruction'} is missing; write it as in {EXAMPLE}", place)
            arguments[name] = value, place
        return arguments

    def gemm(self, pick: Pick) -> BlockGemm:
        arguments = self._arguments(self._calls[self.choose(pick)].end())
        instruction = self._instruction(arguments)
        known = (*_SIZES, *CHOICES, "arch", "wave", *instruction.modifiers)
        for name, (value, place) in arguments.items():
            if name and name not in known:
                raise LayoutError(
                    f"block_gemm has no option {quoted(name)}; it takes {', '.join(known)}", place
                )
            if name in CHOICES and value.lower() not in CHOICES[name]:
                raise LayoutError(f"{name} is {' or '.join(CHOICES[name])}, not {quoted(value)}", place)
        choices = {
            name: arguments[name][0].lower() if name in arguments else CHOICES[name][0] for name in CHOICES
        }
        written = {name: value for name, (value, _) in arguments.items() if name in instruction.modifiers}
        given = {as_text(name).lower(): value for name, value in (self.request.modifiers or {}).items()}
        modifiers = tuple({**written, **given}.items())
        warps, repeats = _counts(instruction, arguments)
        return BlockGemm(instruction, warps, repeats, **choices, modifiers=modifiers)

    def _instruction(self, arguments: dict[str, tuple[str, Location]]) -> Instruction:
        """The options of `parse` win over the text's."""
        arch, wave = self.request.arch, self.request.wave
        if arch is None and "arch" in arguments:
            arch = arguments["arch"][0]
        if wave is None and "wave" in arguments:
            (wave,) = _lengths(arguments["wave"], "a wave size, 32 or 64", 1)
        name, place = arguments[""]
        if name.lower().startswith(("tcgen05", "sm100")):
            raise LayoutError(
                "one thread issues tcgen05.mma, so it has no warps or repeats; give it alone", place
            )
        with pointing_at(place):
            return find(re.sub(r"(?<=\d)\*(?=\d)", "x", name), arch, wave)

    def operands(self, pick: Pick) -> Sequence[str]:
        return sorted(self.gemm(pick).instruction.roles, key=lambda operand: operand != "D")

    def layout(self, pick: Pick) -> Layout:
        layout = self.gemm(pick).layout(self.request.operand)
        return replace(layout, notes=(*layout.notes, *self.request.source.notes))


def _lengths(argument: tuple[str, Location], wanted: str, *counts: int) -> tuple[int, ...]:
    text, place = argument
    try:
        found = numbers(text, wanted)
    except LayoutError:
        found = ()
    if len(found) not in counts:
        raise LayoutError(f"{quoted(text)} is not {wanted}", place)
    return found


def _counts(
    instruction: Instruction, arguments: dict[str, tuple[str, Location]]
) -> tuple[tuple[int, int], tuple[int, int, int]]:
    """The warps and the repeats. What is left out is 1."""
    units = f"{unit_of(instruction)}s"
    if wrong := arguments.get("warps" if units == "warpgroups" else "warpgroups"):
        issuer = "a warpgroup of four warps" if units == "warpgroups" else "one warp"
        raise LayoutError(
            f"{issuer} issues {instruction.family}, so count {units}, as in {units}=2x1", wrong[1]
        )
    down, across = _lengths(arguments[units], "MxN, such as 2x2", 2) if units in arguments else (1, 1)
    if "tile" not in arguments:
        given = (
            _lengths(arguments["repeats"], "MxNxK, such as 4x2x1", 2, 3) if "repeats" in arguments else (1, 1)
        )
        return (down, across), (given[0], given[1], given[2] if given[2:] else 1)
    if "repeats" in arguments:
        raise LayoutError("the tile follows from the repeats; give only one of them", arguments["tile"][1])
    tile = _lengths(arguments["tile"], "MxNxK, such as 128x128x32", 2, 3)
    return (down, across), BlockGemm.repeats_for(instruction, (down, across), tile)
