"""What the page and the command line say of instructions: a line for each name, and the facts of one."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...core.wording import plural, shape_text
from .catalogue import input_types
from .instruction import Instruction
from .lookup import where
from .modifiers import FORMATS, Given, Modifiers


class Entry(NamedTuple):
    """The records that differ only in generation, wave size or wgmma's N."""

    name: str
    members: tuple[Instruction, ...]

    @property
    def shape(self) -> str:
        first = self.members[0]
        widths = sorted({member.n for member in self.members})
        return shape_of(first) if len(widths) == 1 else f"{first.m}x({widths[0]}..{widths[-1]})x{first.k}"

    @property
    def types(self) -> str:
        return types_of(self.members[0])

    @property
    def targets(self) -> str:
        return where(self.members)


def entries(found: Iterable[Instruction]) -> list[Entry]:
    groups: dict[str, list[Instruction]] = {}
    for instruction in found:
        wide = instruction.family.startswith("wgmma")
        name = re.sub(r"(?<=m64n)\d+", "N", instruction.name) if wide else instruction.name
        groups.setdefault(name, []).append(instruction)
    return [
        Entry(name if len({member.name for member in members}) > 1 else members[0].name, tuple(members))
        for name, members in groups.items()
    ]


def shape_of(instruction: Instruction) -> str:
    return f"{instruction.shape}, {instruction.blocks} times" if instruction.blocks > 1 else instruction.shape


def types_of(instruction: Instruction) -> str:
    if not instruction.is_product:
        return instruction.d
    inputs = instruction.a if instruction.a == instruction.b else f"{instruction.a} × {instruction.b}"
    return f"{inputs} → {instruction.d}"


def cycles_of(instruction: Instruction, modifiers: Modifiers) -> int | None:
    """An f8f6f4 instruction takes half as long when both its formats are narrower than a byte."""
    formats = (modifiers.get(field, modifiers.get("format", 0)) for field in ("cbsz", "blgp"))
    narrow = min(formats) >= list(FORMATS).index("fp6")
    if instruction.cycles and instruction.a == "f8f6f4" and narrow:
        return instruction.cycles // 2
    return instruction.cycles


def facts(instruction: Instruction, modifiers: Modifiers) -> list[tuple[str, str]]:
    found = [("shape", shape_of(instruction)), ("types", types_of(instruction))]
    found.append(
        ("runs on", ", ".join(instruction.targets) if instruction.vendor == "AMD" else where([instruction]))
    )
    if instruction.rule is not None:
        found.append(("threads", str(instruction.threads)))
    if instruction.is_product:
        operations = "operations" if instruction.d == "s32" else "FLOPs"
        found.append((operations, f"{instruction.flops:,}"))
        cycles = cycles_of(instruction, modifiers)
        found.append(("cycles", str(cycles or "unknown")))
        if cycles:
            found.append((f"{operations} a cycle", f"{instruction.flops // cycles:,}"))
    return found


def other_names(instruction: Instruction) -> list[tuple[str, str]]:
    names = (("builtin", instruction.builtin), ("CuTe atom", instruction.cute))
    return [(kind, name) for kind, name in names if name]


class OperandLine(NamedTuple):
    """One operand in a few words. One with no map has only its name and, as evidence, the reason."""

    name: str
    shape: str
    dtype: str
    registers: str
    slots: str
    evidence: str
    notes: tuple[str, ...] = ()


def operand_title(instruction: Instruction, operand: str) -> str:
    if not instruction.is_product:
        return "registers" if operand == "D" else operand
    adds_into_d = instruction.warps > 1 or (instruction.sparse and instruction.vendor == "AMD")
    return "C, D" if operand == "D" and "C" not in instruction.roles and not adds_into_d else operand


def operand_lines(instruction: Instruction, modifiers: Given) -> list[OperandLine]:
    lines = []
    for operand in instruction.roles if instruction.rule else ():
        title = operand_title(instruction, operand)
        if reason := instruction.absent.get(operand):
            lines.append(OperandLine(title, "", "", "", "", f"It {reason}"))
            continue
        # Only C has notes on its sign, and it has all of D's too.
        fragment = instruction.fragment("C" if title == "C, D" else operand, modifiers)
        layout = instruction.layout(operand, modifiers)
        slots = list(dict.fromkeys(layout.slots))
        lines.append(
            OperandLine(
                title,
                f"{shape_text(layout.shape)} ({', '.join(layout.dims)})",
                fragment.dtype,
                plural(fragment.registers, "register"),
                " … ".join(slots[:: len(slots) - 1]) if slots[2:] else ", ".join(slots),
                layout.evidence,
                fragment.notes,
            )
        )
    return lines


def counterparts(instruction: Instruction, among: Sequence[Instruction]) -> list[Instruction]:
    """Instructions of the same kind, those most like it first."""

    wave = instruction.lanes if instruction.generation.startswith("rdna") else 32

    def unlike(other: Instruction) -> tuple[object, ...]:
        return (
            other.name != instruction.name,
            other.builtin != instruction.builtin or not other.builtin,
            not input_types(other) & input_types(instruction),
            (other.sparse, other.scaled) != (instruction.sparse, instruction.scaled),
            other.d != instruction.d,
            (other.a, other.b, other.warps) != (instruction.a, instruction.b, instruction.warps),
            abs(other.blocks - instruction.blocks),
            abs(other.m - instruction.m) + abs(other.n - instruction.n),
            abs(other.k - instruction.k),
            other.lanes != wave,
            other.qualifiers != instruction.qualifiers,
        )

    alike = (other for other in among if other.is_product == instruction.is_product and "D" in other.operands)
    return sorted(alike, key=unlike)
