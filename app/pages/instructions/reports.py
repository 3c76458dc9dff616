"""The page's findings, as HTML and as rows of text."""

from __future__ import annotations

from collections.abc import Sequence

from ....layouts.core.evidence import level_of
from ....layouts.hardware.instructions import sheet
from ....layouts.notations.reading import read
from ...figures.product.grids import Variant
from ...figures.product.wording import Line, heading
from ...widgets import markup
from ...widgets.markup import Html, join, tag

_UNSAID = (".sync.aligned", ".mma_async", ".shared")
_BELOW = tag("span.faint.below", "Evidence and C formulas ↓")
_OPERAND_PROMPT = (
    "An element shows the thread that holds it, and one outline is one register. Select one to pin it."
)
_PRODUCT_PROMPT = (
    "An element shows the thread that holds it. Select one of D to light the row and column that feed it."
)


def short_name(name: str) -> str:
    """Without the qualifiers that all of a family have. It is still a name that `parse` takes."""
    for words in _UNSAID:
        name = name.replace(words, "")
    if "kind" not in name:
        name = name.replace("::ordered_metadata", "")
    if "m8n8k4" not in name:  # It alone has other orders.
        name = name.replace(".row.col", "")
    return name


def entry_row(entry: sheet.Entry) -> tuple[str, str]:
    name = short_name(entry.name).replace(".", "\u200b.")  # A long name may break at its dots.
    first, *others = entry.targets.replace(" and later", "+").split(", ")
    if first.startswith("sm_"):
        return name, f"{first}…" if others else first
    return name, f"{first}–{others[-1][-1]}" if others else first  # Such as cdna3–4.


def _badges(side: Variant) -> list[Html]:
    """One badge if all operands have the same kind of evidence, and else one for each kind."""
    instruction, kinds = side.instruction, dict[object, list[tuple[str, str]]]()
    if instruction.rule is None and (layout := read(side.query()).layout):
        return [markup.brief_evidence(layout.evidence)]
    for operand in instruction.operands:
        words = instruction.layout(operand, dict(side.modifiers)).evidence
        kinds.setdefault(level_of(words), []).append((operand, words))
    return [
        markup.brief_evidence(
            found[0][1], f"{', '.join(name for name, _ in found)}: " if len(kinds) > 1 else ""
        )
        for found in kinds.values()
    ]


def title(sides: Sequence[Variant]) -> Html:
    first, last = sides[0].instruction, sides[-1].instruction
    if len(sides) == 1:
        return tag("h1", tag("b", first.name))
    other = [] if last.name == first.name else [tag("b", last.name), " on "]
    return tag("h1", tag("b", first.name), f" on {first.arch}, beside ", *other, last.arch)


def facts(side: Variant) -> Html:
    instruction, modifiers = side.instruction, dict(side.modifiers)
    found = [fact for fact in sheet.facts(instruction, modifiers) if fact[0] not in ("threads", "runs on")]
    counts = [
        (f"{name} " if instruction.is_product else "") + str(instruction.fragment(name, modifiers).registers)
        for name in instruction.operands
        if name != "address"
    ]
    registers = [("registers", ", ".join(counts))] if counts else []
    return markup.facts(*found, *registers, *_badges(side))


def selection(lines: Sequence[Line], whole: bool) -> Html:
    if not lines:
        return join(_BELOW, tag("p.faint", _PRODUCT_PROMPT if whole else _OPERAND_PROMPT))
    return tag(
        "div.selection",
        _BELOW,
        *(tag("p", tag("b", f"{subject}: "), "; ".join(parts)) for subject, parts in lines),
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
            tag("span.facts", markup.brief_evidence(line.evidence)),
            " ",
            how,
            *(tag("p.faint", note) for note in line.notes),
        ),
    )


def details(sides: Sequence[Variant]) -> Html:
    parts = []
    for side in sides:
        instruction, modifiers = side.instruction, dict(side.modifiers)
        known = sheet.facts(instruction, modifiers)
        rows = [fact for fact in known if len(sides) > 1 or fact[0] == "runs on"]
        rows += sheet.other_names(instruction)
        parts += [
            tag("h3", heading(side)) if len(sides) > 1 else Html(),
            tag("table.operands", *map(_operand_row, sheet.operand_lines(instruction, modifiers))),
            markup.facts(*rows),
            markup.remarks((), instruction.notes),
        ]
    return join(*parts)
