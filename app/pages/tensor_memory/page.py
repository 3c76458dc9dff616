"""Tensor memory, put together."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import panel as pn

from ....layouts.core.errors import LayoutError
from ....layouts.core.query import Query
from ....layouts.hardware.tmem.geometry import ARCH
from ....layouts.notations.mojo.parameters import STRUCT
from ...figures.figure import Figure
from ...figures.tmem import map_figure, timeline_figure
from ...widgets.components import column, report
from ...widgets.controls import Tabs
from ...widgets.figure_view import FigureView
from ...widgets.page import Host, Page
from ...widgets.stale import mark_stale
from . import jobs
from .access_tab import AccessTab
from .descriptor_tab import DescriptorTab
from .forms import Tab
from .mojo_tab import MojoTab
from .plan_tab import PlanTab
from .store import Store

_TABS: dict[str, type[Tab]] = dict(zip(jobs.TABS, (PlanTab, AccessTab, DescriptorTab, MojoTab), strict=True))


class TensorMemory(Page):
    title = "Tensor memory"
    store: Store

    def __init__(self, host: Host) -> None:
        self.store = store = Store(host)
        self._tabs: dict[str, Tab] = {}
        self._drawn_for = ""  # The tab whose picture is up.
        self._head, self._details = report(min_height=46), report()
        self._toolbars = pn.Column(sizing_mode="stretch_width", margin=0)
        self._view = FigureView(store, partial(setattr, store, "selected"), min_height=340)
        self._view.notice = "Reading…"
        tabs = {name: (kind.title, partial(self._build, name)) for name, kind in _TABS.items()}
        self.sidebar = Tabs(store, "tab", tabs, self._go_to, fill=True)
        self._top = column(self._head, self._toolbars, self._view)
        styles = {"gap": "4px", "padding": "10px 16px"}
        self.main = pn.Column(self._top, self._details, sizing_mode="stretch_width", margin=0, styles=styles)
        store.follow(["tab"], self._show_tab)
        store.param.watch(self._show_answer, "answer")

    def example(self) -> Mapping[str, Any]:
        return PlanTab.example()

    def _go_to(self, tab: str, **state: Any) -> None:
        """A tab that has no input yet gets its example. New input is loaded, so that no old picture stays."""
        given, example = self.store.snapshot(), _TABS[tab].example()
        if state:
            self.store.load(given | state | {"tab": tab, "selected": None, "step": None, "mojo_step": None})
        else:
            empty = {name: value for name, value in example.items() if name not in given}
            self.store.param.update(empty, tab=tab, selected=None)

    def _build(self, name: str) -> Any:
        tab = self._tabs[name] = _TABS[name](self.store)
        if tab.toolbar is not None:
            self._toolbars.append(tab.toolbar)
        return tab.sidebar

    def _show_tab(self) -> None:
        shown = self._tabs[self.store.tab]
        for tab in self._tabs.values():
            if tab.toolbar is not None:
                tab.toolbar.visible = tab is shown
        self._toolbars.visible = shown.toolbar is not None
        self._top.styles = self._top.styles | {
            "height": f"calc(min(100vh, 1000px) - {shown.room_below}px)",
            "min-height": "min-content",
        }

    def _show_answer(self, *_: object) -> None:
        answer = self.store.answer
        self._tabs[answer.tab].show(answer)
        edited = self._drawn_for == answer.tab and not self.store.arrival.unanswered
        kept = edited and answer.drawn is None and not answer.details
        if not kept:
            self._drawn_for = answer.tab if answer.drawn else ""
            self._view.show(answer.drawn)
            self._head.object, self._details.object = answer.head, answer.details
        mark_stale(answer.problem, self._view, kept, self._head, self._details)

    def offers(self) -> Query | None:
        store, answer = self.store, self.store.answer
        reading = answer.found.reading
        if reading is None:  # A plan offers its first buffer, and a descriptor its MMA.
            arch = None if answer.found.arch == ARCH else answer.found.arch
            return next((Query.of(text)._replace(arch=arch) for text in answer.found.offers), None)
        if reading.problem:
            return None
        query: Query = getattr(store, answer.tab)._replace(pick=reading.pick)
        return (
            query._replace(operand=store.mojo_view.replace("blocks", "C")) if answer.tab == "mojo" else query
        )

    @classmethod
    def suits(cls, query: Query) -> bool:
        text = query.text.lower()
        return any(word in text for word in ("tcgen05", "sm100", "tmem("))

    def take(self, query: Query) -> None:
        if STRUCT in query.text:
            view = "A" if str(query.operand).upper() == "A" else "C"
            self._go_to("mojo", mojo=query._replace(operand=None), mojo_view=view)
        else:
            self._go_to("access", access=query)

    def drop(self, files: dict[str, str]) -> None:
        """Each sort of file opens in its own tab."""
        (name, text), *others = files.items()
        if STRUCT in text and "[[buffer]]" not in text:
            self._go_to("mojo", mojo=Query(tuple(files.items())))
        elif name.lower().endswith((".ptx", ".cu", ".cuh", ".h", ".hpp")):
            self._go_to("access", access=Query(tuple(files.items())))
        elif others:
            raise LayoutError("a plan is one file; drop one at a time")
        else:
            self._go_to("plan", plan=text)

    def exports(self) -> Mapping[str, Callable[[], Figure]]:
        state = self.store.state
        if self.store.answer.drawn is None:
            return {}
        if self.store.tab != "plan":
            return {_TABS[self.store.tab].title: partial(jobs.figure_of, state)}
        return {
            "Map and timeline": partial(jobs.figure_of, state),
            "Map": partial(jobs.plan_panel, state, map_figure),
            "Timeline": partial(jobs.plan_panel, state, timeline_figure),
        }


PAGE = TensorMemory
