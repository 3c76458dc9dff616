"""The Compare page's findings, as HTML and as the rows of tables."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ....layouts.analysis.chaining import Chain, Remedy
from ....layouts.analysis.comparison import VERDICTS, Comparison, Move, Reach
from ....layouts.analysis.conversions import Cost
from ....layouts.analysis.ownership import finding, summarise
from ....layouts.core.errors import LayoutError
from ....layouts.core.evidence import level_of
from ....layouts.core.layout import Layout, Owner
from ....layouts.core.wording import coordinate, shape_text
from ....layouts.notations.cute.worked import Worked
from ....layouts.notations.translate import NOTATIONS, translation
from ...widgets.answers import Codes
from ...widgets.markup import Html, evidence, fact, facts, join, remarks, tag

Rows = list[list[str]]

MOVE_COLUMNS = ("Element", "From", "To", "Move")
ROUTE_COLUMNS = ("Value", "Comes from", "Of")
COST_COLUMNS = ("Line", "Value", "Cost", "From", "To", "Tensor", "Values moved")  # A phone shows three.
MOST_ROWS = 200


def _badges(layouts: Iterable[Layout]) -> list[Html]:
    levels: dict[str, dict[str, None]] = {}
    for layout in layouts:
        if layout.evidence:
            level = level_of(layout.evidence) or layout.evidence
            levels.setdefault(level, {})[layout.evidence] = None
    return [evidence(level, "; ".join(sources)) for level, sources in levels.items()]


def joint_remarks(layouts: Sequence[Layout], notes: Iterable[str]) -> Html:
    warnings = dict.fromkeys(warning for layout in layouts for warning in layout.warnings)
    return remarks(warnings, dict.fromkeys((*notes, *(note for layout in layouts for note in layout.notes))))


def comparison_finding(comparison: Comparison) -> Html:
    sides = comparison.a, comparison.b
    counts = [
        fact(reach.words, f"{count:,}", off=reach >= Reach.LANE)
        for reach, count in comparison.tally.items()
        if count
    ]
    return join(
        tag("h1", tag("b", f"{VERDICTS[comparison.kind]}. "), comparison.summary),
        facts(
            ("tile", shape_text(comparison.b.shape)),
            ("threads", comparison.b.threads),
            *counts,
            *_badges(sides),
        ),
    )


def chain_advice(chain: Chain, chosen: Remedy | None) -> Html:
    if chosen:
        return tag("p.remark.good", tag("b", f"{chosen.title}. "), chosen.advice)
    is_stuck = not chain.remedies and chain.direct.furthest > Reach.REGISTER
    outlook = tag("b", chain.outlook) if chain.remedies else chain.outlook
    return tag("p.remark.warning" if is_stuck else "p.remark.good", f"{chain.tiling} ", outlook)


def _holder(owner: Owner | None) -> str:
    return "nowhere" if owner is None else f"T{owner.thread} v{owner.value}"


def move_row(comparison: Comparison, move: Move) -> list[str]:
    reach = Reach(comparison.reach[move.target.thread, move.target.value])
    return [coordinate(move.element), _holder(move.source), _holder(move.target), reach.words]


def selection(comparison: Comparison, element: tuple[int, ...], slot: int | None) -> Html:
    """What happens to an element, on its way to one of the slots that hold it in the second layout."""
    name = tag("b", f"Element {coordinate(element)} ")
    if slot is None:
        return tag("p.holders", name, "is not in the second layout.")
    move, reach = comparison.move(slot), Reach(int(comparison.reach.flat[slot]))
    if reach == Reach.STAYS:
        return tag("p.holders", name, f"stays in {move.target}.")
    return tag("p.holders", name, f"{reach.words}: from {move.source} to {move.target}.")


def cost_row(cost: Cost) -> list[str]:
    conversion, moved = cost.conversion, f"{cost.moved:,}" if cost.comparison else "unknown"
    route = conversion.source.stem, conversion.target.stem
    unbroken = _cost(cost).replace(" ", "\N{NO-BREAK SPACE}")
    return [str(conversion.location.line), conversion.name, unbroken, *route, cost.tensor, moved]


def _cost(cost: Cost) -> str:
    if cost.comparison is None:
        return "unknown"
    kind = cost.comparison.kind
    if kind == "shared" and cost.tile_bytes:
        return f"shared memory, {cost.tile_bytes:,} B"
    return {"same": "none", "registers": "registers", "lanes": "shuffles", "shared": "shared memory"}[kind]


def layout_finding(layout: Layout) -> Html:
    return join(tag("h1", finding(layout, summarise(layout))), facts(*_badges([layout])))


def translations(layout: Layout) -> tuple[Codes, Html]:
    codes, notes = list[tuple[str, str, bool]](), list[str]()
    for key, name in NOTATIONS.items():
        try:
            found = translation(layout, key)
        except LayoutError as error:
            codes.append((name, f"{error.problem}.", False))
        else:
            codes += [(f"{name} · {spelling}", text, True) for spelling, text in found.spellings.items()]
            notes += [f"{name}: {note}" for note in found.notes]
    return codes, joint_remarks([layout], notes)


def algebra_finding(worked: Worked) -> Html:
    function = worked.result.function
    law = [evidence("law checked", "At every index of this result.")] if worked.law else []
    return join(
        tag("h1", tag("b", f"{worked.finding} "), worked.law),
        facts(("modes", shape_text(function.mode_sizes)), *law),
        remarks(worked.warnings),
    )
