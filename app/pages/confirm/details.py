"""A report and one of its results, in words and as a picture."""

from __future__ import annotations

from typing import NamedTuple

from ....layouts.core.errors import LayoutError
from ....layouts.core.evidence import MEANINGS, Level
from ....layouts.core.query import Query
from ....layouts.core.wording import plural
from ....layouts.probes.copies import CopyProbe
from ....layouts.probes.mma import InstructionProbe
from ....layouts.probes.report import ERROR, FAILED, PASSED, Report, Result, Tally
from ....layouts.probes.suite import current_probe
from ...figures.confirm import result_figure
from ...figures.figure import Figure
from ...figures.payload import Drawn, drawn
from ...states import ConfirmState
from ...widgets.markup import Html, evidence, fact, facts, join, remarks, tag
from .plans import own_layout

_SIGNS = {PASSED: "✓", FAILED: "✗", ERROR: "!"}
_TONES = {PASSED: ".good", FAILED: ".error", ERROR: ".warning"}


class ResultDetail(NamedTuple):
    finding: str = ""
    method: str = ""
    picture: Drawn | None = None
    instruction: Query | None = None  # The confirmed instruction, which other pages are offered.


def status(result: Result) -> str:
    return f"{_SIGNS.get(result.status, '·')}\N{NO-BREAK SPACE}{result.status}"


def headline(report: Report, origin: str) -> Html:
    card = report.card
    found = [fact("driver", card.driver) if card else fact("not run:", "only compiled", off=True)]
    found += [
        tag("span", tag("b", text)) for text in (report.compiler, report.date[:10], report.took) if text
    ]
    if patterns := Tally.of([one for one in report.results if one.kind == "clock"]).patterns_timed:
        found.append(fact("bank patterns", f"{patterns:,}"))
    if rejected := Tally.of(report.results).wrong_maps_rejected:
        found.append(fact("wrong maps rejected", f"{rejected:,}"))
    title = tag("h1", tag("b", report.verdict), " ", tag("span.faint", origin))
    return join(title, facts(*found), remarks((), filter(None, [report.caveat])))


def absence(name: str) -> Html:
    """In place of the headline, for a link that was made with a report of the visitor's own."""
    why = (
        f"This link was made with the report {name}, and holds only its name. "
        "Open that report's file, or run the probes again."
    )
    return join(tag("h1", tag("b", "No report is open.")), tag("p.remark", why))


def _badges(report: Report, result: Result) -> list[Html]:
    if result.status != PASSED:
        return []
    if result.maps and current_probe(report, result) is None:
        return [fact("stale:", "this version draws another map than the one that was confirmed", off=True)]
    badges = []
    for level in Level:
        claims = [claim for claim in result.maps if claim.level is level]
        if claims:
            names = ", ".join(dict.fromkeys(claim.operand for claim in claims if claim.operand))
            digests = " ".join(claim.digest for claim in claims)
            badges.append(
                evidence(f"{level}: {names}" if names else level, f"{MEANINGS[level]} Digests: {digests}")
            )
    if result.wrong_maps_rejected:
        badges.append(fact("rejected", plural(result.wrong_maps_rejected, "deliberately wrong map")))
    return badges


def _instruction(report: Report, result: Result) -> Query | None:
    probe = current_probe(report, result)
    if report.card is None or not isinstance(probe, InstructionProbe | CopyProbe):
        return None
    return Query.of(probe.instruction.name, arch=report.card.arch, wave=probe.instruction.lanes)


def figure(report: Report, result: Result, form: ConfirmState | None) -> Figure:
    if (found := result_figure(report, result, own_layout(form))) is None:
        raise LayoutError("this result has nothing to draw")
    return found


def detail(report: Report, result: Result | None, form: ConfirmState | None) -> ResultDetail:
    if result is None:
        return ResultDetail(tag("p.remark", "No probe was finished."))
    mismatch = result.mismatch
    finding = join(
        tag(f"p.remark{_TONES.get(result.status, '')}", tag("b", result.name), ". ", result.summary),
        remarks(mismatch.causes, filter(None, [mismatch.note])) if mismatch else "",
        facts(*_badges(report, result)),
    )
    method = tag("p.faint", tag("b", "Method. "), report.methods.get(result.kind, "not recorded"))
    found = result_figure(report, result, own_layout(form))
    return ResultDetail(finding, method, drawn(found) if found else None, _instruction(report, result))
