"""Tensor memory, put together."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import panel as pn

from ....layouts.core.errors import LayoutError
from ....layouts.core.query import Query
from ....layouts.core.wording import capitalised
from ....layouts.tmem.mojo_parameters import STRUCT
from ...figures.figure import Figure, Pick
from ...figures.tmem import map_figure, timeline_figure
from .. import markup
from ..components import report
from ..controls import Links
from ..figure_view import FigureView
from ..page import Host, Page
from . import jobs
from .access_tab import AccessTab
from .descriptor_tab import DescriptorTab
from .forms import Tab, column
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
        self._bar = Links("", self._go_to, "tabs")
        self._bar.piece.styles = {"flex": "none"}
        self._head, self._details = report(min_height=46), report()
        self._toolbars = pn.Column(sizing_mode="stretch_width", margin=0)
        self._view = FigureView(store, self._picked, min_height=340)
        self._view.notice = "Reading…"
        self.sidebar = column(self._bar, fill=True)
        styles = {"gap": "10px", "height": "calc(100vh - 112px)", "min-height": "min-content", "flex": "none"}
        self._top = pn.Column(
            self._head, self._toolbars, self._view, sizing_mode="stretch_width", margin=0, styles=styles
        )
        styles = {"gap": "4px", "padding": "10px 16px"}
        self.main = pn.Column(self._top, self._details, sizing_mode="stretch_width", margin=0, styles=styles)
        store.param.watch(self._show_tab, ["tab", "revision"])
        store.param.watch(self._show_answer, "answer")

    def example(self) -> Mapping[str, Any]:
        return PlanTab.example()

    def _go_to(self, tab: str, **state: Any) -> None:
        """A tab that has no input yet gets its example."""
        example = _TABS[tab].example()
        empty = {name: value for name, value in example.items() if name not in self.store.snapshot()}
        self.store.param.update(empty | state, tab=tab, at=None)

    def _picked(self, pick: Pick | None) -> None:
        self.store.at = pick

    def _show_tab(self, *_: object) -> None:
        name = self.store.tab
        self._bar.show({kind.title: key for key, kind in _TABS.items()}, name)
        if name not in self._tabs:
            tab = self._tabs[name] = _TABS[name](self.store)
            self.sidebar.append(tab.sidebar)
            self._toolbars.extend([] if tab.toolbar is None else [tab.toolbar])
        for key, tab in self._tabs.items():
            for part in (tab.sidebar, tab.toolbar)[: 1 + (tab.toolbar is not None)]:
                part.visible = key == name
        self._toolbars.visible = self._tabs[name].toolbar is not None
        room = {"descriptors": 330, "mojo": 220}.get(name, 112)  # For the tables under the picture.
        self._top.styles = self._top.styles | {"height": f"calc(100vh - {room}px)"}

    def _show_answer(self, *_: object) -> None:
        answer = self.store.answer
        if answer.tab not in self._tabs:
            return
        self._tabs[answer.tab].show(answer)
        stays = answer.drawn is None and not answer.details and self._drawn_for == answer.tab
        if not stays:  # Else the text is being typed, and its last good picture stays.
            self._drawn_for = answer.tab if answer.drawn else ""
            self._view.show(answer.drawn)
            self._head.object, self._details.object = markup.Html(answer.head), markup.Html(answer.details)
        problem = answer.problem.problem if answer.problem else ""
        self._view.notice = "The last good picture" if stays else capitalised(problem)

    def offers(self) -> Query | None:
        store, reading = self.store, self.store.answer.found.get("reading")
        if reading is None:  # A plan offers its first buffer, and a descriptor its MMA.
            return next(map(Query.of, store.answer.found.get("layouts", ())), None)
        if reading.problem:
            return None
        query: Query = getattr(store, store.answer.tab)._replace(pick=reading.pick)
        return (
            query._replace(operand=store.mojo_view.replace("blocks", "C")) if store.tab == "mojo" else query
        )

    @classmethod
    def suits(cls, query: Query) -> bool:
        return any(word in query.text.lower() for word in ("tcgen05", "sm100", "tmem("))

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
