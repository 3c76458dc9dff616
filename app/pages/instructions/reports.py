"""The page's findings, as HTML."""

from __future__ import annotations

from collections.abc import Sequence

from ....layouts.core.evidence import MEANINGS, level_of
from ....layouts.instructions import sheet
from ....layouts.notations.reading import read
from ...figures.product.grids import Side
from ...figures.product.wording import Line, heading
from .. import markup
from ..markup import Html, join, tag

_PROMPTS = (
    "Select a cell to pin it. A lane's other elements are outlined.",
    "Select an element of D to light the row of A and the column of B that feed it.",
)


def _badge(words: str, prefix: str = "") -> Html:
    level = level_of(words)
    return markup.evidence(
        f"{prefix}{level or words}", f"{words[0].upper()}{words[1:]}. {MEANINGS[level]}" if level else ""
    )


def _badges(side: Side) -> list[Html]:
    """One badge if all operands have the same kind of evidence, and else one for each kind."""
    instruction, kinds = side.instruction, dict[object, list[tuple[str, str]]]()
    if instruction.rule is None and (layout := read(side.query()).layout):
        return [_badge(layout.evidence)]
    for operand in instruction.operands:
        words = instruction.layout(operand, dict(side.modifiers)).evidence
        kinds.setdefault(level_of(words), []).append((operand, words))
    return [
        _badge(found[0][1], f"{', '.join(name for name, _ in found)}: " * (len(kinds) > 1))
        for found in kinds.values()
    ]


def headline(sides: Sequence[Side], finding: str = "") -> Html:
    """The name and the facts; or for two sides, both names and the finding."""
    instruction = sides[0].instruction
    title = tag("h1", tag("b", instruction.name))
    if len(sides) > 1:
        title = tag("h1", tag("b", heading(sides[0])), " beside ", tag("b", heading(sides[1])))
        return join(title, tag("p.finding", finding))
    modifiers = dict(sides[0].modifiers)
    facts = [fact for fact in sheet.facts(instruction, modifiers) if fact[0] not in ("threads", "runs on")]
    counts = [f"{name} {instruction.fragment(name, modifiers).registers}" for name in instruction.operands]
    facts += [("registers", ", ".join(counts))] * bool(counts)
    return join(title, markup.facts(*facts, *_badges(sides[0])))


def selection(lines: Sequence[Line], whole: bool) -> Html:
    if not lines:
        return tag("p.faint", _PROMPTS[whole])
    return tag(
        "div.selection", *(tag("p", tag("b", f"{title}: "), "; ".join(parts)) for title, parts in lines)
    )


def _operand_row(line: sheet.OperandLine) -> Html:
    if not line.shape:
        return tag("tr", tag("th", line.name), tag("td", f"{line.evidence}.", colspan="3"))
    how = line.evidence.removeprefix(level_of(line.evidence) or "").lstrip(":, ")
    return tag(
        "tr",
        tag("th", line.name),
        tag("td", f"{line.shape} of {line.dtype}"),
        tag("td", f"{line.registers}: {line.slots}"),
        tag(
            "td",
            tag("span.facts", _badge(line.evidence)),
            " ",
            how,
            *(tag("p.faint", note) for note in line.notes),
        ),
    )


def details(sides: Sequence[Side]) -> Html:
    parts = []
    for side in sides:
        instruction, modifiers = side.instruction, dict(side.modifiers)
        facts = sheet.facts(instruction, modifiers)
        rows = [fact for fact in facts if len(sides) > 1 or fact[0] == "runs on"] + sheet.other_names(
            instruction
        )
        parts += [
            tag("h3", heading(side)) if len(sides) > 1 else Html(),
            tag("table.operands", *map(_operand_row, sheet.operand_lines(instruction, modifiers))),
            markup.facts(*rows),
            markup.remarks((), instruction.notes),
        ]
    return join(*parts)
