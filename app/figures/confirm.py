"""What a probe found: a mismatch cell by cell, cycles against the prediction, or a confirmed map."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import prod

import numpy as np

from ...layouts.analysis.comparison import difference
from ...layouts.core.errors import LayoutError
from ...layouts.core.layout import Layout
from ...layouts.core.memory import Memory
from ...layouts.core.wording import plural, quoted
from ...layouts.probes.report import (
    ERROR,
    FAILED,
    PASSED,
    SKIPPED,
    TOLERANCE_CYCLES,
    Mismatch,
    Report,
    Result,
)
from ...layouts.probes.suite import confirmed_maps
from ..states import ConfirmState
from .colours import BAD, GOOD, HUES
from .comparison import comparison_figure
from .figure import Figure, Key, Table, beside, same
from .marks import Bar, Dot, Line, Plot, Scale
from .ownership import legend, tile_grid
from .views import View, find_view, instance_of

_PREDICTED, _MEASURED, _OTHERS = HUES[7], HUES[0], HUES[4]
_TOTAL_BARS = ("predicted", _PREDICTED, -0.38), ("measured", _MEASURED, 0.02)  # Each with its top in its row.


def _card_line(report: Report) -> str:
    return f"Run on {report.card}, driver {report.card.driver}, {report.date[:10]}." if report.card else ""


def _wrong_products_figure(mismatch: Mismatch) -> Figure:
    drawn, right = mismatch.layouts()
    wrong = np.zeros(prod(drawn.shape) + 1, bool)
    wrong[drawn.elements()[right.elements() < 0]] = True
    wrong[-1] = False  # It stands for the cells that hold no element.
    grid = tile_grid(drawn, name="product", title=f"{mismatch.operand} as drawn")
    keys = (*legend(drawn), Key((), "got a wrong product", "marked"))
    return Figure("", beside(replace(grid, marked=wrong[grid.keys["element"]])), keys)


def _dots(result: Result, chosen: bool) -> list[Dot]:
    dots = []
    for predicted, measured, count in zip(*result.timings or ((), (), ()), strict=True):
        colour = BAD if abs(measured - predicted) > TOLERANCE_CYCLES else GOOD if chosen else _OTHERS
        cycles = f"predicted {predicted:g} cycles, measured {measured:g}"
        dots.append(
            Dot(predicted, measured, colour, f"{result.name} · {plural(count, 'pattern')} · {cycles}")
        )
    return dots


def _scatter(results: Sequence[Result], chosen: Result) -> Plot:
    others = [dot for result in results if result is not chosen for dot in _dots(result, False)]
    dots = *(dot._replace(size=6) for dot in others), *(dot._replace(size=10) for dot in _dots(chosen, True))
    top = 1.08 * max(1, *(max(dot.x, dot.y) for dot in dots))
    scales = Scale("predicted cycles", 0, top), Scale("measured cycles", 0, top)
    diagonal = Line(0, 0, top, top, dashed=True)
    return Plot(*scales, dots=dots, lines=(diagonal,), name="cycles", title="Each access pattern", height=300)


def _totals(results: Sequence[Result]) -> Plot:
    bars, ticks = [], []
    for row, result in enumerate(results):
        assert result.timings
        label = result.name.rpartition(":")[0].partition(" on ")[0].rstrip(",")
        ticks.append((float(row), label[:40]))
        for cycles, (what, colour, top) in zip(result.timings.totals, _TOTAL_BARS, strict=True):
            readout = f"{result.name} · {what} {cycles:,.0f} cycles"
            bars.append(Bar(0, cycles, row + top, row + top + 0.36, colour, f"{cycles:,.0f}", readout))
    across = Scale("cycles", 0, 1.08 * max(1, *(bar.x1 for bar in bars)))
    down = Scale("", len(results) - 0.5, -0.5, tuple(ticks))
    return Plot(across, down, tuple(bars), name="totals", title="The whole tile", height=300)


def _drawn_with(report: Report, chosen: Result) -> tuple[Result, ...]:
    """The results that the picture of one shows."""
    if not chosen.timings:
        return (chosen,)
    return tuple(result for result in report.results if result.timings and result.kind == chosen.kind)


def _timings_figure(report: Report, chosen: Result) -> Figure:
    results = _drawn_with(report, chosen)
    keys = [Key((GOOD,), "this probe, as predicted"), Key((BAD,), "missed the prediction")]
    if len(results) > 1:
        keys.append(Key((_OTHERS,), "the other probes"))
    rows = [(result.name, *row) for result in results for row in zip(*result.timings or (), strict=True)]
    table = Table(("probe", "predicted", "measured", "patterns"), rows)
    if chosen.kind != "access":
        return Figure("", _scatter(results, chosen), tuple(keys), table=table)
    keys += [Key((_PREDICTED,), "predicted"), Key((_MEASURED,), "measured")]
    return Figure("", beside(_totals(results[:16]), _scatter(results, chosen)), tuple(keys), table=table)


def maps_figure(maps: dict[str, Layout | Memory]) -> Figure | None:
    """Layouts side by side, or else the first memory."""
    layouts = {name: found for name, found in maps.items() if isinstance(found, Layout)}
    if not layouts:
        return next((find_view(memory, None).build(memory) for memory in maps.values()), None)
    grids = [
        tile_grid(layout, name=name, title=f"{name} ({' × '.join(layout.dims)})")
        for name, layout in layouts.items()
    ]
    return Figure(
        "", beside(*grids), legend(next(iter(layouts.values()))), ties=same("thread", *layouts, strong=False)
    )


def result_figure(report: Report, result: Result, own: Layout | None = None) -> Figure | None:
    """`own` is the user's layout that the probe checked, which a report that passed does not hold."""
    figure: Figure | None
    if result.mismatch and result.marks_wrong_products:
        figure = _wrong_products_figure(result.mismatch)
    elif result.mismatch:
        drawn, observed = result.mismatch.layouts()
        figure = comparison_figure(difference(observed, drawn), titles=("On the card", "As drawn"))
    elif result.timings:
        figure = _timings_figure(report, result)
    elif result.status == PASSED and own is not None:
        figure = maps_figure({"Your layout": own})
    else:
        figure = maps_figure(confirmed_maps(report, result))
    causes = result.mismatch.explanations if result.mismatch else ()
    caption = tuple(filter(None, (result.summary, *causes, _card_line(report))))
    return figure and replace(figure, title=f"{result.name}: {result.status}", caption=caption)


def most_telling(report: Report) -> Result | None:
    """The first that failed or ended in an error; else the first that was timed; else the first."""

    def rank(result: Result) -> tuple[bool, ...]:
        bad = result.status in (FAILED, ERROR)
        return not result.mismatch, not bad, result.status == SKIPPED, not result.timings

    return min(report.results, key=rank, default=None)


def _chosen(report: Report, probe: str | None) -> Result:
    named = (result for result in report.results if result.name == probe)
    result = most_telling(report) if probe is None else next(named, None)
    if result is None:
        raise LayoutError(f"this report has no result {quoted(probe or '')}")
    return result


def report_figure(report: Report, *, probe: str | None = None) -> Figure:
    result = _chosen(report, probe)
    if (figure := result_figure(report, result)) is None:
        raise LayoutError(
            f"there is nothing to draw of {quoted(result.name)}: it has no mismatch, timing or map"
        )
    return figure


def report_state(report: Report, *, probe: str | None = None) -> ConfirmState:
    """No link holds a report, so an export carries the part of it that is drawn."""
    result = _chosen(report, probe)
    results = _drawn_with(report, result)
    methods = {kind: method for kind, method in report.methods.items() if kind == result.kind}
    part = report._replace(results=results, planned=len(results), methods=methods)
    return ConfirmState(report=part.to_json(), probe=result.name)


VIEWS = (View("result", instance_of(Report), report_figure, report_state),)
