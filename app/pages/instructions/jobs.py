"""The page's work, which runs in the pool."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ....layouts.core.errors import LayoutError
from ....layouts.core.query import Query
from ....layouts.instructions import sheet
from ....layouts.instructions.catalogue import search
from ....layouts.instructions.formula import Formula, c_formula
from ....layouts.instructions.instruction import Instruction
from ....layouts.instructions.lookup import nearest
from ....layouts.notations.instruction import atlas
from ....layouts.notations.reading import parse_query
from ...figures.figure import Figure, Pick
from ...figures.payload import Drawn, drawn
from ...figures.product import side_in
from ...figures.product.arrangement import FILE, SECOND, arranged, operand_of, shown_operands
from ...figures.product.grids import Side
from ...figures.product.wording import compared, selection
from . import reports


class Filters(NamedTuple):
    words: str = ""
    vendor: str = ""
    arch: str = ""
    dtype: str = ""
    shape: str = ""


class Found(NamedTuple):
    entries: Sequence[sheet.Entry] = ()
    remark: str = ""  # Why these are not what was asked for.
    pasted: Side | None = None  # The words were a line of code, which named this.


def _pasted(filters: Filters) -> Side | None:
    try:
        return side_in(Query.of(filters.words, arch=filters.arch or None))
    except LayoutError:
        return None


def look_for(filters: Filters) -> Found:
    words, *rest = filters
    options = dict(zip(Filters._fields[1:], rest, strict=True))
    try:
        found = search(words, among=atlas(), wave=None, **options)
    except LayoutError as error:
        return Found(remark=f"{error.problem[0].upper()}{error.problem[1:]}.")
    if found:
        return Found(sheet.entries(found))
    if side := _pasted(filters):
        return Found(sheet.entries(one for one in atlas() if one.name == side.instruction.name), pasted=side)
    if len(words.split()) == 1 and not search(words, among=atlas()):
        return Found(sheet.entries(nearest(words, count=8)), "Nothing has that name. These are the nearest.")
    return Found(remark="Nothing fits all of that. Leave out a word or a filter.")


class View(NamedTuple):
    """What decides the picture."""

    chosen: Query
    beside: Query | None
    operand: str | None
    block: int
    pick: Pick | None


class Answer(NamedTuple):
    sides: tuple[Side, ...] = ()
    operand: str | None = None  # The one that is drawn alone: the wanted one, if every side has it.
    picture: Drawn | None = None
    notice: str = ""  # Why there is no picture.
    headline: str = ""
    operands: str = ""
    formulas: tuple[tuple[str, Formula], ...] = ()


def _side(query: Query) -> Side:
    """An instruction that has no maps in registers is known by its name in the atlas."""
    side = side_in(query)
    if side is None:
        listed = next((one for one in atlas() if one.rule is None and one.name == query.text), None)
        if listed is None:
            raise LayoutError("this text names no instruction; choose one from the list")
        return Side(listed)
    return side


def _sides(view: View) -> tuple[tuple[Side, ...], str | None]:
    sides = tuple(_side(query) for query in (view.chosen, view.beside) if query is not None)
    if not all(side.instruction.operands for side in sides):
        sides = sides[:1]
    return sides, view.operand if all(view.operand in side.instruction.operands for side in sides) else None


def figure(view: View) -> Figure:
    sides, operand = _sides(view)
    if sides[0].instruction.rule is None:
        from ...figures.tmem import instruction_figure

        return instruction_figure(sides[0].instruction).picked(view.pick)
    return arranged(sides, operand, view.block, view.pick)


def answer(view: View) -> Answer:
    sides, operand = _sides(view)
    instruction, modifiers = sides[0].instruction, dict(sides[0].modifiers)
    finding = ""
    if len(sides) > 1:
        finding = compared(*(shown_operands(side, operand, view.block) for side in sides))
    unknown = instruction.rule is not None and not instruction.operands
    return Answer(
        sides,
        operand,
        None if unknown else drawn(figure(view)),
        f"Its map {instruction.absent['D']}." if unknown else "",
        reports.headline(sides, finding),
        reports.operands(sides),
        tuple(
            (sheet.operand_title(instruction, name), c_formula(instruction.fragment(name, modifiers)))
            for name in instruction.operands
        ),
    )


def selected(view: View) -> str:
    """The pinned cell in words."""
    sides, operand = _sides(view)
    if not sides[0].instruction.operands:
        return ""
    lines, pick = [], view.pick
    if pick is not None:
        operands = shown_operands(sides[-1] if pick.panel.endswith(SECOND) else sides[0], operand, view.block)
        lines = selection(operands, operand_of(pick.panel), pick, FILE in pick.panel)
    return reports.selection(lines, whole=operand is None and sides[0].instruction.is_product)


def _holds(instruction: Instruction, operand: str, tables: Sequence[np.ndarray]) -> bool:
    fragment = instruction.fragment(operand)
    if (fragment.threads, fragment.values, len(fragment.shape)) != tables[0].shape:
        return False
    return any(np.array_equal(instruction.layout(operand).coords, table) for table in tables)


def recognise(query: Query) -> tuple[Side, str | None]:
    """The instruction that a query names; or else one that has its layout as an operand, and which."""
    if side := side_in(query):
        return side, query.operand and side.instruction.operand(query.operand)
    layout = parse_query(query)
    candidates = [one for one in atlas() if layout.arch is None or layout.arch in one.targets]
    candidates.sort(key=lambda one: layout.dtype not in (one.a, one.d))
    for instruction in candidates:
        for operand in instruction.operands if instruction.threads == layout.threads else ():
            # CK and CuTe write B as (n, k).
            turned = [layout.transposed().coords] if operand == "B" and len(layout.shape) > 1 else []
            if _holds(instruction, operand, [layout.coords, *turned]):
                return Side(instruction.on(layout.arch) if layout.arch else instruction), operand
    raise LayoutError(
        f"no instruction{f' of {layout.arch}' if layout.arch else ''} has exactly this layout as an operand; "
        "Compare shows how it differs from one"
    )
