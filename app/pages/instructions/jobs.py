"""The page's work, which runs in the pool."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ....layouts.core.errors import LayoutError
from ....layouts.core.operands import operand_named
from ....layouts.core.query import Query
from ....layouts.core.wording import quoted, sentence
from ....layouts.hardware.instructions import sheet
from ....layouts.hardware.instructions.catalogue import search
from ....layouts.hardware.instructions.formula import Formula, c_formula
from ....layouts.hardware.instructions.instruction import Instruction
from ....layouts.hardware.instructions.lookup import nearest
from ....layouts.notations.instruction.document import atlas
from ....layouts.notations.reading import parse_query, read
from ...figures.figure import Figure
from ...figures.payload import Drawn, drawn
from ...figures.product.arrangement import REGISTERS, SECOND, arranged, operand_of, shown_operands
from ...figures.product.grids import Variant
from ...figures.product.search import look_up, variant_named
from ...figures.product.wording import heading, selection
from ...figures.tmem import instruction_figure
from ...states import InstructionsState
from ...widgets.answers import Answer, Choices
from ...widgets.markup import tag
from . import reports
from .gemm.jobs import GemmPicture, gemm_picture, opening


class Filters(NamedTuple):
    words: str = ""
    vendor: str = ""
    arch: str = ""
    dtype: str = ""
    shape: str = ""


class SearchResult(NamedTuple):
    entries: Sequence[sheet.Entry] = ()
    remark: str = ""  # Why these are not what was asked for, or what the words leave open.
    pasted: Variant | None = None  # What `parse` makes of the words, if they name an instruction.
    rows: Sequence[tuple[str, str]] = ()  # Of the entries.


def _search(filters: Filters, near: str) -> SearchResult:
    words, *rest = filters
    try:
        found, side, remark = look_up(words, near, **dict(zip(Filters._fields[1:], rest, strict=True)))
    except LayoutError as error:
        return SearchResult(remark=sentence(error.problem))
    if side and found == [side.instruction] and side.instruction.vendor == "AMD":
        # A line is read for one target, and the list says on which others it has the same maps.
        meant = side.instruction
        found = [
            one for one in atlas() if (one.name, one.rule, one.lanes) == (meant.name, meant.rule, meant.lanes)
        ]
    if found:
        return SearchResult(sheet.entries(found), remark, side)
    if len(words.split()) == 1 and not search(words, among=atlas()):
        return SearchResult(
            sheet.entries(nearest(words, count=8)), "Nothing has that name. These are the nearest."
        )
    return SearchResult(remark="Nothing fits all of that. Leave out a word or a filter.")


def look_for(filters: Filters, near: str = "") -> SearchResult:
    """`near` is the generation that the page shows."""
    found = _search(filters, near)
    return found._replace(rows=[reports.entry_row(entry) for entry in found.entries])


class OperandFormulas(NamedTuple):
    operand: str
    title: str
    sides: tuple[tuple[str, Formula], ...]  # Of each side that has this operand, under that side's heading.


class MapsPicture(NamedTuple):
    sides: tuple[Variant, ...] = ()
    operand: str | None = None  # The one that is drawn alone: the wanted one, if every side has it.
    block: int = 0
    operands: tuple[tuple[str, str | None], ...] = ()  # What may be drawn: a title, and the operand.
    drawn: Drawn | None = None
    notice: str = ""  # Why nothing is drawn.
    title: str = ""  # HTML, as are the next two.
    facts: str = ""
    details: str = ""
    formulas: tuple[OperandFormulas, ...] = ()


@dataclass(frozen=True, kw_only=True)
class InstructionsAnswer(Answer[MapsPicture | GemmPicture]):
    sides: tuple[Variant, ...] = ()  # The chosen instruction, and any that stands beside it.


def _sides(state: InstructionsState, choices: Choices) -> tuple[Variant, ...]:
    sides = []
    for query in filter(None, (state.chosen, state.beside)):
        side = variant_named(query)
        if side is None:
            raise LayoutError(f"{quoted(query.text)} names no instruction; choose one from the list")
        sides.append(side)
    if sides[1:] and not all(side.instruction.operands for side in sides):
        choices.lacking["beside"] = "a second register map"
        return (sides[0],)
    return tuple(sides)


def _operands(sides: Sequence[Variant]) -> dict[str, str | None]:
    """What may be drawn, by title. None is the whole product, or else the default operand."""
    instruction = sides[0].instruction
    if instruction.rule is None:
        default, *others = read(sides[0].query()).operands or ("",)
        return {default: None} | {name: name for name in others}
    shared = [name for name in instruction.operands if all(name in one.instruction.operands for one in sides)]
    whole: dict[str, str | None] = {"Product": None} if instruction.is_product and shared else {}
    return whole | {sheet.operand_title(instruction, name): name for name in shared}


def _settled(state: InstructionsState, choices: Choices) -> tuple[tuple[Variant, ...], InstructionsState]:
    """The instructions; and the state with only an operand and a block that they have."""
    sides = _sides(state, choices)
    operands = _operands(sides)
    wanted = state.operand and (operand_named(state.operand) or state.operand)
    wanted = "D" if wanted == "C" and wanted not in operands.values() else wanted
    wanted = operands.get(wanted or "", wanted or None)
    operand = choices.among("operand", wanted, operands.values(), next(iter(operands.values()), None))
    block = choices.among("block", state.block, range(max(sides[0].instruction.blocks, 1)), 0)
    return sides, replace(state, operand=operand, block=block)


def figure(state: InstructionsState, compact: bool = False) -> Figure:
    sides, state = _settled(state, Choices())
    if (instruction := sides[0].instruction).rule is None:
        as_written = replace(instruction, name=instruction.spelling)
        return instruction_figure(as_written, state.operand).picked(state.selected)
    return arranged(sides, state.operand, state.block, state.selected, compact=compact)


def _formulas(sides: Sequence[Variant]) -> tuple[OperandFormulas, ...]:
    found = []
    for name in dict.fromkeys(name for side in sides for name in side.instruction.operands):
        having = [side for side in sides if name in side.instruction.operands]
        codes = [c_formula(side.instruction.fragment(name, dict(side.modifiers))) for side in having]
        title = sheet.operand_title(having[0].instruction, name)
        found.append(OperandFormulas(name, title, tuple(zip(map(heading, having), codes, strict=True))))
    return tuple(found)


def _maps(state: InstructionsState, choices: Choices) -> MapsPicture:
    sides, shown = _settled(state, choices)
    found = MapsPicture(
        sides=sides,
        operand=shown.operand,
        block=shown.block,
        operands=tuple(_operands(sides).items()),
        title=reports.title(sides),
        facts=reports.facts(sides[0]),
        details=reports.details(sides),
        formulas=_formulas(sides),
    )
    try:
        picture = choices.cell("selected", state.selected, figure(state, compact=True))
    except LayoutError as error:  # No source settles its map.
        return found._replace(notice=f"{error.problem}.")
    facts = tag("p", picture.caption[0]) if sides[1:] else found.facts
    return found._replace(drawn=drawn(picture), facts=facts)


def answer(state: InstructionsState) -> InstructionsAnswer:
    choices = Choices()
    if state.tab == "maps":
        maps = _maps(state, choices)
        return InstructionsAnswer(picture=maps, sides=maps.sides, lacking=choices.lacking)
    sides: tuple[Variant, ...] = ()
    with suppress(LayoutError):  # Only the form that builds on the instruction refuses a bad one.
        sides = _sides(state, Choices())
    try:
        picture = gemm_picture(state, sides[0].query() if sides else state.chosen, choices)
    except LayoutError as error:
        return InstructionsAnswer(problem=error, sides=sides)
    return InstructionsAnswer(picture=picture, sides=sides, lacking=choices.lacking)


def selected(state: InstructionsState) -> str:
    """The pinned cell in words."""
    sides, state = _settled(state, Choices())
    if not sides[0].instruction.operands:
        return ""
    lines, pick = [], state.selected
    if pick is not None and (len(sides) > 1 or not pick.panel.endswith(SECOND)):
        side = sides[-1] if pick.panel.endswith(SECOND) else sides[0]
        operands = shown_operands(side, state.operand, state.block)
        lines = selection(operands, operand_of(pick.panel), pick, REGISTERS in pick.panel)
    return reports.selection(lines, whole=state.operand is None)


def _holds(instruction: Instruction, operand: str, tables: Sequence[np.ndarray]) -> bool:
    fragment = instruction.fragment(operand)
    if (fragment.threads, fragment.values, len(fragment.shape)) != tables[0].shape:
        return False
    return any(np.array_equal(instruction.layout(operand).coords, table) for table in tables)


def recognise(query: Query) -> tuple[Variant, str | None]:
    """The instruction that a query names; or else one that has its layout as an operand, and which."""
    if side := variant_named(query):
        return side, query.operand
    layout = parse_query(query)
    candidates = [one for one in atlas() if layout.arch is None or layout.arch in one.targets]
    candidates.sort(key=lambda one: layout.dtype not in (one.a, one.d))
    meant = operand_named(query.operand or "")  # An A often has the map of a transposed B.
    for instruction in (one for one in candidates if one.threads == layout.threads):
        for operand in sorted(instruction.operands, key=lambda name: name != meant):
            # CK and CuTe write B as (n, k).
            turned = [layout.transposed().coords] if operand == "B" and len(layout.shape) > 1 else []
            if _holds(instruction, operand, [layout.coords, *turned]):
                return Variant(instruction.on(layout.arch) if layout.arch else instruction), operand
    raise LayoutError(
        f"no instruction{f' of {layout.arch}' if layout.arch else ''} has exactly this layout as an operand; "
        "Compare shows how it differs from one"
    )


def state_for(query: Query) -> InstructionsState:
    """The page's state for a layout that another page hands over."""
    query = query._replace(pick=read(query).pick)
    if state := opening(query):
        return state
    side, operand = recognise(query)
    return InstructionsState(chosen=side.query(), operand=operand)
