"""The page's findings and tables, as HTML."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from ....layouts.analysis.tmem.planner import PlanReport
from ....layouts.hardware.tmem.fields import Field
from ....layouts.hardware.tmem.shapes import KINDS, describe_ns, legal_ms, legal_ns
from ....layouts.notations.mojo.accumulator import Accumulator
from ....layouts.notations.mojo.steps import Step
from ...widgets import markup
from ...widgets.markup import Html, join, tag

_MOST_REMARKS = 3


def headline(
    finding: str | Html, evidence: str, *facts: Html | tuple[str, object], problems: Sequence[str] = ()
) -> Html:
    shown = list(problems[:_MOST_REMARKS])
    if more := len(problems) - len(shown):
        shown.append(f"And {more} more, below.")
    badge = markup.evidence(evidence)
    return join(
        tag("h1", finding),
        markup.facts(*facts, badge),
        *(tag("p.remark.error", text, style="margin-top: 5px") for text in shown),
    )


def _section(title: str, rows: Iterable[Sequence[object]]) -> Html:
    return tag("div", tag("h3", title), markup.listing(rows), style="margin-top: 10px")


def plan_head(report: PlanReport) -> Html:
    facts: list[tuple[str, object]] = []
    if not report.excess:
        facts = [("cells used", report.usage), ("bits filled", f"{report.filled:.0%}")]
    verdict, rest = re.split(r"(?<=[:.])(?= )", report.finding, maxsplit=1)
    finding = join(tag("b.bad" if report.problems else "b.good", verdict), rest)
    return headline(finding, report.evidence, *facts, problems=report.problems)


def plan_details(report: PlanReport) -> Html:
    buffers = [
        (buffer.name, placed.span, f"layout {letter}" if letter else buffer.role, f"live {buffer.lifetime}")
        for placed in report.placed
        for buffer, letter in [(placed.buffer, placed.buffer.placement.letter)]
    ]
    aliases = [
        (
            f"{overlap.first.buffer.name}, {overlap.second.buffer.name}",
            f"{overlap.column}–{overlap.end - 1}",
            "both live" if overlap.is_clash else "in turn" if overlap.step is None else "on purpose",
        )
        for overlap in report.overlaps[:200]
    ]
    sections = [_section("Columns", buffers), _section("Shared columns", aliases) if aliases else ""]
    remarks = markup.remarks([*report.problems[_MOST_REMARKS:200], *report.warnings[:200]])
    return join(remarks, tag("div.columns", *sections))


def legal_shapes() -> Html:
    def shapes(kind: str, cta_group: int, ws: bool = False) -> str:
        ms = ", ".join(map(str, legal_ms(kind, cta_group, ws)))
        return f"M {ms}; N {describe_ns(legal_ns(kind, cta_group, ws))}" if ms else "none"

    rows = [
        (name, kind.k, shapes(name, 1), shapes(name, 2), shapes(name, 1, True))
        for name, kind in KINDS.items()
    ]
    names = ("kind", "K", "cta_group 1", "cta_group 2", ".ws")
    return _section("Legal shapes of a dense tcgen05.mma", [names, *rows])


def fields(found: Sequence[Field]) -> Html:
    return _section("Fields", (field.row for field in found))


def step_words(step: Step) -> Html:
    state = f" Now phase = {step.phase}, and the mbarrier has completed {step.completed} of its phases."
    return tag("p.remark", tag("b", f"{step.actor.capitalize()}: {step.call}. "), step.detail, state)


def mojo_details(accumulator: Accumulator) -> Html:
    hazards = list(accumulator.hazard_texts.values())[_MOST_REMARKS:]
    return join(
        markup.remarks([*hazards, *accumulator.warnings]),
        _section("Aliases", accumulator.aliases().items()),
        _section("Where the operands are", accumulator.places().items()),
    )
