"""A report of probes, as the terminal shows it."""

from __future__ import annotations

import textwrap
from collections import Counter

from .....layouts.core.wording import coordinate, plural
from .....layouts.probes.report import COMPILED, PASSED, Mismatch, Report, Result, Tally

_MOST_LISTED = 12  # With more results, those that passed are only counted.
_SLOTS_SHOWN = 6


def _differences(mismatch: Mismatch, of_products: bool) -> list[str]:
    drawn, observed = (layout.coords for layout in mismatch.layouts())
    threads, values = (drawn != observed).any(axis=2).nonzero()

    def element(coords: list[int]) -> str:
        return "no element" if coords[0] < 0 else coordinate(coords)

    def found(coords: list[int]) -> str:
        return "its product is wrong" if of_products else f"on the card {element(coords)}"

    lines = [
        f"thread {thread}, value {value}: drawn {element(drawn[thread, value].tolist())}, "
        f"{found(observed[thread, value].tolist())}"
        for thread, value in zip(threads[:_SLOTS_SHOWN], values, strict=False)
    ]
    more = [f"and {len(threads) - _SLOTS_SHOWN:,} more"] if len(threads) > _SLOTS_SHOWN else []
    return [*mismatch.explanations, *lines, *more]


def _result_lines(result: Result) -> list[str]:
    details = [result.summary]
    if result.mismatch:
        details += _differences(result.mismatch, result.marks_wrong_products)
    return [f"{result.status:9}{result.name}", *(f"{'':9}{line}" for line in details)]


def _tally(kind: str, results: list[Result]) -> str:
    statuses = Counter(result.status for result in results)
    parts = [f"{count:,} {status}" for status, count in statuses.items()]
    words = (("map", "confirmed"), ("pattern", "timed"), ("wrong map", "rejected"))
    counts = zip(Tally.of(results), words, strict=True)
    parts += [f"{plural(count, noun)} {verb}" for count, (noun, verb) in counts if count]
    return f"{kind:11}{', '.join(parts)}"


def report_lines(report: Report, verbose: bool) -> list[str]:
    where = f"{report.card}, driver {report.card.driver}" if report.card else f"Compiled for {report.target}"
    lines = [", ".join(filter(None, (where, report.compiler, report.date, f"seed {report.seed}"))), ""]
    for result in report.results:
        if verbose or len(report.results) <= _MOST_LISTED or result.status not in (PASSED, COMPILED):
            lines += _result_lines(result)
    if lines[-1]:
        lines.append("")
    for kind in dict.fromkeys(result.kind for result in report.results):
        lines.append(_tally(kind, [result for result in report.results if result.kind == kind]))
        if verbose:
            lines += textwrap.wrap(
                report.methods.get(kind, ""), 100, initial_indent=" " * 11, subsequent_indent=" " * 11
            )
    return [*lines, "", *filter(None, [report.caveat]), f"{report.verdict} It took {report.took}."]
