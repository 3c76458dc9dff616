"""Any Figure on a page. Hover, pin and zoom stay in the browser; only a pick comes back."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

import param
from panel.viewable import Children

from ...layouts.core.errors import MissingSymbols
from ...layouts.core.wording import all_of
from ..figures.assets import stylesheet
from ..figures.figure import Pick
from ..figures.payload import Drawn
from .chart import ChartPane
from .components import Component, rendered_by
from .store import Store
from .wording import page_words

_LAST_GOOD = "This is the last good picture."
_MOST_NAMES = 3


class FigureBox(Component):
    """Sends {mounted}, and {pick}."""

    payload = param.Dict({}, doc="{block}, or empty.")
    pinned = param.Dict({}, doc="{pick, number}; the number makes each order a change.")
    notice = param.String(doc="Any text dims the picture, and says why.")
    dark = param.Boolean()
    charts = Children()
    plot_ids = param.List([])
    _render_policy = "manual"  # A new chart must not rebuild the grids, which would lose their zoom.
    _esm = rendered_by("figure_view")
    _stylesheets: ClassVar = [stylesheet("views", "figure")]


def read_pick(given: object) -> Pick | None:
    """From the browser's {panel, row, column}."""
    match given:
        case {"panel": str(panel), "row": int(row), "column": int(column)} if row >= 0 and column >= 0:
            return Pick(panel, row, column)
    return None


class FigureView:
    """`params` are those of any Panel component."""

    def __init__(
        self, store: Store[Any, Any], on_pick: Callable[[Pick | None], object] | None = None, **params: Any
    ) -> None:
        self._on_pick = on_pick
        self._drawn: Drawn | None = None
        self._mounted = False
        self._panes: list[ChartPane] = []
        size = {"sizing_mode": "stretch_both", "min_height": 280, "margin": 0}
        self.box = FigureBox(self._heard, **size | params, dark=store.dark)
        store.watch(["dark"], lambda: self._follow_theme(store.dark))

    def __panel__(self) -> FigureBox:
        return self.box

    def show(self, drawn: Drawn | None) -> None:
        self._drawn = drawn
        self._show_charts()
        self.box.payload = {"block": drawn.block} if drawn else {}

    def pin(self, pick: Pick | None) -> None:
        self.box.pinned = {
            "pick": pick and Pick(*pick)._asdict(),
            "number": self.box.pinned.get("number", 0) + 1,
        }

    def _show_charts(self) -> None:
        # A plot that came before the browser's part had started would never be laid out.
        charts = self._drawn.charts if self._drawn and self._mounted else ()
        self._panes += [ChartPane() for _ in charts[len(self._panes) :]]
        for pane, chart in zip(self._panes, charts, strict=False):
            pane.show(chart, self.box.dark)
        if len(self._panes) > len(self.box.charts):
            panes, ids = [chart.pane for chart in self._panes], [chart.plot.id for chart in self._panes]
            self.box.param.update(charts=panes, plot_ids=ids)

    def _follow_theme(self, dark: bool) -> None:
        self.box.dark = dark
        self._show_charts()

    def _heard(self, message: dict[str, Any]) -> None:
        if "mounted" in message:
            self._mounted = True
            self._show_charts()
        elif "pick" in message and self._on_pick:
            self._on_pick(read_pick(message["pick"]))


def notice_for(store: Store[Any, Any]) -> str:
    """What to say over the picture. It names no control, since on a phone none is in view."""
    problem = store.answer.problem
    if problem is None:
        notice = ""
    elif isinstance(problem, MissingSymbols):
        more = len(problem.names) - _MOST_NAMES
        names = [*problem.names[:_MOST_NAMES], *([f"{more} more"] if more > 0 else [])]
        notice = f"This needs a value for {all_of(names)}."
    else:
        notice = f"{page_words(problem).rstrip('.')}."  # It may begin with code, so it gets no capital.
    return f"{notice} {_LAST_GOOD}" if store.stale else notice
