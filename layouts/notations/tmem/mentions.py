"""The tcgen05 instructions and tmem(...) buffers in a text, and the layout of each.

`X via LOAD` is the matrix X in the registers of the warps that load or store it.
"""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import starmap
from typing import NamedTuple

from ...core.errors import LayoutError, Location
from ...core.evidence import Level
from ...core.layout import Layout
from ...core.limits import at_most, too_many
from ...core.operands import operand_named
from ...core.wording import either, quoted
from ...evaluation.defines import Defines
from ...hardware.instructions.ptx_operands import SEAM
from ...hardware.tmem.geometry import ARCH, CAPACITY, NOT_RUN, capacity_warnings, tmem_target
from ...hardware.tmem.placement import Placement
from ...hardware.tmem.reach import through
from ...hardware.tmem.shapes import KINDS
from ...hardware.tmem.transfer import Transfer
from ...syntax.source import COMMENT, Source
from ..instruction.context import NameContext
from .spellings import SHARED_A, read_mma, read_placement, read_transfer

_NAME = re.compile(
    rf"""(?<![\w])(?:
        tcgen05\.(?:ld|st|mma)\b(?:(?:{SEAM})?\.(?:{SEAM})?(?:[\w:]|{SEAM}(?=[\w:]*+\.))++){{0,16}}
      | sm100_(?:tmem_(?:load|store)|mma)_\w++
      | (?:ld|st)(?:16|32)x\d++b(?:x2)?op\b
      | tmem(?=\s*+\(\s*+(?:role\s*+=\s*+)?["']?\w++["']?\s*+,\s*+(?:shape\s*+=\s*+)?["']?\d)
    )""",
    re.VERBOSE | re.IGNORECASE,
)
# What is read after a name and its brackets.
_OPTIONS = re.compile(
    rf"""\bm\d++n\d++(?:k\d++)?\b | \b(?:idesc|split)\s*+=\s*+\w++
      | (?<![^\s,])-?(?:0x[0-9a-f]++|\d++)(?!\S)
      | \bvia\s++[\w.:]{{0,60}}?{_NAME.pattern}(?:\((?:[^()]|\([^()]*+\))*+\))?""",
    re.VERBOSE | re.IGNORECASE,
)
_VIA = re.compile(r"\bvia\s++(?:\w++(?:::|\.))*+$")
_STATEMENT = 3000  # Characters after a name: room for 128 registers.
_MOST_MENTIONS = 20_000
_MOST_NAMES = 128


class Reading(NamedTuple):
    """A buffer, a transfer, or the one through the other."""

    placement: Placement | None = None
    transfer: Transfer | None = None
    split: str = "none"
    name: str = ""
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    arch: str = ARCH

    def layout(self) -> Layout:
        if self.placement is None:
            assert self.transfer is not None
            return replace(self.transfer.layout(), arch=self.arch)
        layout = (
            through(self.placement, self.transfer, self.split) if self.transfer else self.placement.layout()
        )
        if (self.placement.role, self.placement.dtype, self.arch) == ("metadata", "e2m1", "sm_107"):
            layout = replace(layout, evidence=f"{Level.DOCUMENTED} (as FP8's, by the PTX manual); {NOT_RUN}")
        return replace(
            layout,
            arch=self.arch,
            name=layout.name.replace(str(self.placement), self.name or str(self.placement)),
            warnings=layout.warnings + self.warnings,
            notes=layout.notes + self.notes,
        )


class Mention(NamedTuple):
    label: str
    name: str  # In lower case, as is the rest of its statement.
    rest: str
    location: Location
    context: NameContext
    via: Mention | None = None

    @property
    def is_mma(self) -> bool:
        return self.name.startswith(("tcgen05.mma", "sm100_mma"))

    @property
    def is_transfer(self) -> bool:
        return not self.is_mma and self.name != "tmem"

    @property
    def operands(self) -> tuple[str, ...]:
        if self.is_mma:
            return read_mma(self.name, self.rest).operands
        return ("D",) if self.is_transfer else ()

    def _operand(self, given: str | None) -> str:
        operand = "D" if given is None else operand_named(given).replace("C", "D")
        if operand not in self.operands:
            in_shared = self.is_mma and operand in ("A", "B")
            why = f"{operand} is in shared memory, where a descriptor finds it; " if in_shared else ""
            raise LayoutError(f"{why}the operand must be {either(self.operands)}, not {quoted(given)}")
        return operand

    def _of_mma(self, given: str | None, shape: tuple[int, ...] | None, arch: str | None) -> Reading:
        written, operand = read_mma(self.name, self.rest), self._operand(given)
        mma, descriptor = written.mma(operand, shape), written.descriptor
        targets = (descriptor and descriptor.targets) or mma.targets
        if arch not in (None, *targets):
            what = f"{mma.name} with this descriptor" if descriptor else mma.name
            raise LayoutError(f"{what} is for {either(targets)}, not {arch}")
        placement = written.placement(mma, operand, arch or targets[0])
        kind, notes = KINDS[mma.kind], []
        open_type = (operand == "D" and not written.d_dtype and kind.outputs[1:]) or (
            operand == "A" and not written.a_dtype and kind.inputs[1:]
        )
        if open_type:
            notes.append(
                f"The text does not give the type of {operand}, so it is {placement.dtype}; "
                "idesc=0x... would."
            )
        if operand == "index":
            notes.append(
                f"A chunk is {mma.k // placement.shape[1]} elements of A along K, and has a 4-bit index. "
                "Columns count from the one that the address and the sparsity selector choose."
            )
        warnings = mma.warnings(operand == "A")
        if descriptor:
            warnings += tuple(f"This descriptor is not legal: {why}." for why in descriptor.problems)
            warnings += descriptor.warnings_on(arch)
        name = f"{mma.name} {operand}"
        return Reading(placement, name=name, warnings=warnings, notes=tuple(notes), arch=arch or targets[0])

    def _of_buffer(self, arch: str) -> Reading:
        placement = read_placement(self.rest)
        return Reading(placement, warnings=capacity_warnings(placement.columns, arch), arch=arch)

    def _transfer(self, defines: Defines, arch: str) -> Transfer:
        transfer = read_transfer(self.name, self.rest, defines)
        if transfer.columns > CAPACITY[arch]:
            raise LayoutError(f"this reaches {transfer.columns} columns, and {arch} has {CAPACITY[arch]}")
        return transfer

    def read(
        self,
        defines: Defines,
        operand: str | None = None,
        shape: tuple[int, ...] | None = None,
        arch: str | None = None,
    ) -> Reading:
        """Without `arch`, it is read for the first target that has it."""
        arch = None if arch is None else tmem_target(arch)
        if self.is_transfer:
            self._operand(operand)
            return Reading(transfer=self._transfer(defines, arch or ARCH), arch=arch or ARCH)
        found = self._of_mma(operand, shape, arch) if self.is_mma else self._of_buffer(arch or ARCH)
        if self.via is None:
            return found
        split = re.search(r"\bsplit\s*+=\s*+(\w*)", self.via.rest)
        transfer = self.via._transfer(defines, found.arch)
        return found._replace(transfer=transfer, split=split[1] if split else "none")


def _sense(name: str, rest: str) -> str:
    """The part of a statement that can change its map, so that mentions with other registers count as one."""
    if name.startswith("tcgen05.") and "16x32bx2" not in name:
        options = re.findall(r"idesc\s*=\s*\w+|m\d+n\d+\w*|split\s*=\s*\w+", rest)
        return "".join(options) + ("ss" if name.startswith("tcgen05.mma") and SHARED_A.match(rest) else "")
    if name.startswith("sm100_tmem"):
        return ""
    return re.sub(r"\{[^{}]*\}|\[[^\[\]]*\]|[\s,\"]", "", rest) if name.startswith("tcgen05.") else rest


def find_mentions(source: Source) -> list[Mention]:
    """Each different one, where it first stands."""
    text = COMMENT.sub(lambda comment: re.sub(r"[^\n]", " ", comment[0]), source.text)
    text = re.sub(r"(?<=[\db.])\*(?=\d)", "x", text)  # Cleaning turns × into *.
    names = at_most(_MOST_MENTIONS, _NAME.finditer(text), "instructions")
    ends = [*(found.start() for found in names[1:]), len(text)]
    rests = [
        re.sub(r"\\[nt]", "  ", text[found.end() : min(end, found.end() + _STATEMENT)].lower())
        for found, end in zip(names, ends, strict=False)
    ]

    def mention(name: str, rest: str, span: tuple[int, int]) -> Mention:
        return Mention(name, name.lower(), rest, source.locate(*span), NameContext.of(text, *span, _OPTIONS))

    mentions: dict[tuple[str, ...], Mention] = {}
    index = 0
    while index < len(names):
        taken = range(index, min(index + (2 if _VIA.search(rests[index]) else 1), len(names)))
        parts = [
            (re.sub(SEAM, "", names[at][0]), rests[at].partition(";")[0], names[at].span()) for at in taken
        ]
        index = taken.stop
        key = tuple(word for name, rest, _ in parts for word in (name.lower(), _sense(name.lower(), rest)))
        if key in mentions:
            continue
        if len(mentions) == _MOST_NAMES:
            raise too_many(_MOST_NAMES, "different instructions")
        first, *via = starmap(mention, parts)
        if via and (first.is_transfer or not via[0].is_transfer):
            raise LayoutError("via goes between a buffer or an MMA, and a load or store", via[0].location)
        if any(other.label == first.label for other in mentions.values()):
            first = first._replace(label=f"{first.label}#{len(mentions) + 1}")
        mentions[key] = first._replace(via=via[0]) if via else first
    return list(mentions.values())
