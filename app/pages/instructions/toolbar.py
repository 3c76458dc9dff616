"""The choices above the picture: the variant, what is drawn, the modifiers, and what stands beside it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import panel as pn

from ....layouts.hardware.arch import ARCHS
from ....layouts.hardware.instructions import sheet
from ....layouts.hardware.instructions.amd_modifiers import format_fields
from ....layouts.hardware.instructions.instruction import Instruction
from ....layouts.hardware.instructions.modifiers import FORMATS, SCALE_FORMATS
from ....layouts.notations.instruction.document import atlas
from ...figures.product.grids import Variant
from ...widgets.components import wrapping
from ...widgets.controls import Links, Picker, labelled
from ...widgets.targets import WIDTH, generations, target_title
from .reports import short_name
from .store import InstructionsStore

_MOST_MODIFIERS = 8  # No instruction has more.
_MOST_COUNTERPARTS = 40


def _variants(instruction: Instruction) -> list[Instruction]:
    """The instruction on every generation and wave size. CDNA3 renamed mnemonics, but not builtins."""
    return [
        other
        for other in atlas()
        if other.name == instruction.name
        or (other.builtin == instruction.builtin != "" and other.scaled == instruction.scaled)
    ]


def _targets(instruction: Instruction) -> dict[str, Instruction]:
    """The variant for each generation, with the present wave size where it has that."""
    variants = sorted(_variants(instruction), key=lambda other: other.lanes != instruction.lanes)
    found = {}
    for arch in generations():
        if arch.family == instruction.generation:
            found[target_title(instruction.arch)] = instruction
        elif variant := next((other for other in variants if arch.name in other.targets), None):
            found[target_title(arch.name)] = variant.on(arch.name)
    return found


def _widths(instruction: Instruction) -> dict[str, Instruction]:
    if not instruction.family.startswith("wgmma"):
        return {}
    family = (other for other in atlas() if (other.family, other.a) == (instruction.family, instruction.a))
    alike = (other for other in family if (other.b, other.d) == (instruction.b, instruction.d))
    return {str(other.n): other.with_shared_a(instruction.shared_a) for other in alike}


def _places_of_a(instruction: Instruction) -> dict[str, Instruction]:
    if not instruction.family.startswith("wgmma"):
        return {}
    return {"registers": instruction.with_shared_a(False), "shared memory": instruction.with_shared_a(True)}


def _modifier_choices(
    side: Variant, name: str, values: Sequence[int]
) -> tuple[str, Mapping[str, int | None]]:
    """A picker's label and options. None leaves the modifier out."""
    instruction = side.instruction
    for operand, field in format_fields(instruction).items():
        if name == field:
            label = f"{operand} ({name.upper()})" if instruction.family == "mfma" else f"{operand} format"
            return label, {f"{number}: {word}": number for number, word in enumerate(FORMATS)}
    if name.endswith("_scale_fmt"):
        formats = {f"{number}: {word}": number for number, word in enumerate(SCALE_FORMATS)}
        return f"sf{name.split('_')[1]} format", formats
    if name.endswith("_scale"):
        return f"sf{name.split('_')[1]} lanes", {f"{16 * half}–{16 * half + 15}": half for half in values}
    if name == "abid" and instruction.blocks > 1:
        values = range(1 << dict(side.modifiers).get("cbsz", 0))
    if name == "selector" or name.startswith("thread_id"):
        return name.replace("_", "-"), {"any": None} | labelled(values)
    label = name.upper() if instruction.vendor == "AMD" else name.replace("_", "-")
    return label, labelled(values)


def _show(picker: Picker | Links, options: Mapping[str, Any], value: Any, least: int = 2) -> None:
    picker.show(options, value)
    picker.set_visible(len(options) >= least)


class Toolbar:
    def __init__(self, store: InstructionsStore) -> None:
        self._store = store
        self._operand = Links("Show", store.setter("operand"), "segments")
        self._target = Picker("Target", store.choose, width=WIDTH)
        self._wave = Picker("Wave", store.choose, width=58)
        self._width = Picker("N", store.choose, width=64)
        self._place_of_a = Picker("A is in", store.choose, width=130)
        self._block = Picker("Block", store.setter("block"), width=58)
        self._variant = (self._target, self._wave, self._width, self._place_of_a, self._block)
        self._names: list[str] = []
        self._modifiers = [
            Picker("", partial(self._modify, place), width=76) for place in range(_MOST_MODIFIERS)
        ]
        self._beside = Picker("Beside", self._put_beside, width=WIDTH)
        self._other = Picker("Its instruction", self._choose_other, width=280)
        store.follow_tab("maps", self._refresh)

    def __panel__(self) -> pn.Row:
        parts = (self._operand, *self._variant, *self._modifiers, self._beside, self._other)
        return wrapping(*parts, padding_top="4px")

    def _modify(self, place: int, value: int | None) -> None:
        if place < len(self._names):
            self._store.modify(self._names[place], value)

    def _counterparts(self, target: str) -> list[Instruction]:
        instruction = self._store.instruction
        assert instruction is not None
        there = [other for other in atlas() if target in other.targets and other.rule is not None]
        alike = [other.on(target) for other in sheet.counterparts(instruction, there)[:_MOST_COUNTERPARTS]]
        return [other for other in alike if other != instruction.on(instruction.arch)]

    def _put_beside(self, target: str) -> None:
        self._choose_other(next(iter(self._counterparts(target)), None) if target else None)

    def _choose_other(self, other: Instruction | None) -> None:
        self._store.change(beside=other and Variant(other).query())

    def _refresh(self) -> None:
        maps = self._store.maps
        if not maps.sides:
            for picker in (self._operand, *self._variant, *self._modifiers, self._beside, self._other):
                picker.set_visible(False)
            return
        instruction = maps.sides[0].instruction
        _show(self._operand, dict(maps.operands), maps.operand)
        _show(self._target, _targets(instruction), instruction, least=1)
        waves = (other for other in _variants(instruction) if instruction.arch in other.targets)
        sizes = {str(other.lanes): other.on(instruction.arch) for other in waves}
        _show(self._wave, sizes, instruction.on(instruction.arch))
        _show(self._width, _widths(instruction), instruction.on(""))
        _show(self._place_of_a, _places_of_a(instruction), instruction)
        blocks = range(instruction.blocks if instruction.is_product else 0)
        _show(self._block, labelled(blocks), maps.block)
        self._show_modifiers(maps.sides[0])
        self._show_beside(instruction, maps.sides[1].instruction if maps.sides[1:] else None)

    def _show_modifiers(self, side: Variant) -> None:
        legal = side.instruction.modifiers
        self._names = [name for name in legal if name != "format" and len(legal[name]) > 1]
        for picker in self._modifiers[len(self._names) :]:
            picker.set_visible(False)
        for name, picker in zip(self._names, self._modifiers, strict=False):
            label, options = _modifier_choices(side, name, legal[name])
            picker.change(label=label)
            given = dict(side.modifiers)
            default = given.get("opsel", 0) if name == "opsel_b" else next(iter(options.values()))
            _show(picker, options, given.get(name, default), least=1)

    def _show_beside(self, instruction: Instruction, other: Instruction | None) -> None:
        kinds = {t for one in atlas() if one.is_product == instruction.is_product for t in one.targets}
        targets = {target_title(arch.name): arch.name for arch in generations() if arch.name in kinds}
        there = next((arch.name for arch in generations() if other and arch.family == other.generation), "")
        _show(self._beside, {"nothing": ""} | targets if instruction.operands else {}, there)
        others = [*self._counterparts(other.arch), other.on(other.arch)] if other else []
        waves = other is not None and len(ARCHS[other.arch].waves) > 1
        titles = {short_name(one.name) + (f", wave{one.lanes}" if waves else ""): one for one in others}
        _show(self._other, titles, other and other.on(other.arch), least=1)
