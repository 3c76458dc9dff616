"""Tensor memory, put together."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import panel as pn

from ....layouts.core.errors import LayoutError
from ....layouts.core.query import Query
from ....layouts.hardware.tmem.geometry import ARCH
from ....layouts.notations.mojo.parameters import STRUCT
from ....layouts.syntax.mlir import SIGN_OF_TTGIR
from ...figures.figure import Figure
from ...figures.tmem import map_figure, timeline_figure
from ...widgets.components import column, main_column, report
from ...widgets.controls import tabbed
from ...widgets.figure_view import FigureView, notice_for
from ...widgets.host import Files, Host
from ...widgets.page import Page
from ...widgets.routing import Claim, Fit
from . import jobs
from .access_tab import AccessTab
from .descriptor_tab import DescriptorTab
from .mojo_tab import MojoTab
from .plan_tab import PlanTab
from .store import TensorMemoryStore
from .tab import Tab

_TABS: dict[str, type[Tab]] = {
    "plan": PlanTab,
    "access": AccessTab,
    "descriptors": DescriptorTab,
    "mojo": MojoTab,
}
_BUFFER = re.compile(r"""(?im)^[ \t>]*+(?:\[\[?[ \t"']*+buffer[ \t"']*+\]|buffer[ \t]*+=[ \t]*+\[\s*+\{)""")
_DESCRIPTOR = re.compile(r"(?i)0x[0-9a-f]{7,16}(?:u?l{0,2})")
_ACCESS = re.compile(r"tcgen05[._]|\btmem\(|SM100_TMEM_")


class TensorMemory(Page):
    title = "Tensor memory"
    store: TensorMemoryStore

    def __init__(self, host: Host) -> None:
        self.store = store = TensorMemoryStore(host, lambda tab: _TABS[tab].example())
        self._tabs: dict[str, Tab] = {}
        self._head, self._details = report(min_height=46), report()
        self._toolbars = pn.Column(sizing_mode="stretch_width", margin=0)
        self._view = FigureView(store, store.setter("selected"), min_height=340)
        self._view.box.notice = "Reading…"
        tabs = {name: (kind.title, partial(self._build, name)) for name, kind in _TABS.items()}
        self.sidebar = tabbed(store, "tab", tabs, store.open_tab, fill=True)
        self._top = column(self._head, self._toolbars, self._view)
        self.main = main_column(self._top, self._details, gap=4)
        store.follow(["tab"], self._show_tab)
        store.watch(["answer"], self._show_answer)
        store.watch(["picks_typed"], lambda: self._view.pin(store.state.selected))

    def example(self) -> Mapping[str, Any]:
        return PlanTab.example()

    def _build(self, name: str, store: TensorMemoryStore) -> Any:
        tab = self._tabs[name] = _TABS[name](store)
        if tab.toolbar is not None:
            self._toolbars.append(tab.toolbar)
        return tab.sidebar

    def _show_tab(self) -> None:
        shown = self._tabs[self.store.state.tab]
        for tab in self._tabs.values():
            if tab.toolbar is not None:
                tab.toolbar.visible = tab is shown
        self._toolbars.visible = shown.toolbar is not None
        self._top.styles = self._top.styles | {
            "height": f"calc(min(100vh, 1000px) - {shown.room_below}px)",
            "min-height": "min-content",
        }

    def _show_answer(self) -> None:
        store = self.store
        self._tabs[store.answered.tab].show(store.answer)
        if not store.stale:
            self._head.object, self._details.object, drawn = store.picture or ("", "", None)
            self._view.show(drawn)
        self._view.box.notice = notice_for(store)

    def offers(self) -> Query | None:
        state, answer = self.store.answered, self.store.answer
        reading = answer.form.reading
        if reading is None:  # A plan offers its first buffer, and a descriptor its MMA.
            arch = None if answer.form.arch == ARCH else answer.form.arch
            return next((Query.of(text)._replace(arch=arch) for text in answer.form.offers), None)
        if reading.problem:
            return None
        query: Query = getattr(state, state.tab)._replace(pick=reading.pick)
        return (
            query._replace(operand=state.mojo_view.replace("blocks", "C")) if state.tab == "mojo" else query
        )

    @classmethod
    def suits(cls, query: Query) -> bool:
        text = query.text.lower()
        return any(word in text for word in ("tcgen05", "sm100", "tmem("))

    def take(self, query: Query) -> None:
        if STRUCT in query.text:
            view = "A" if str(query.operand).upper() == "A" else "C"
            self.store.open_tab("mojo", mojo=query._replace(operand=None), mojo_view=view)
        else:
            self.store.open_tab("access", access=query)

    @classmethod
    def claim(cls, files: Files) -> Claim | None:
        text = "".join(files.values())
        if _BUFFER.search(text):
            return Claim(Fit.ONLY, {"tab": "plan"})
        if any(name.lower().endswith(".toml") for name in files):
            return Claim(Fit.ONLY, {"tab": ""})  # So that `drop` says that it is no plan.
        if "tmem_alloc" in text and SIGN_OF_TTGIR.search(text):
            return Claim(Fit.HOME, {"tab": "plan"})
        if STRUCT in text:
            return Claim(Fit.HOME, {"tab": "mojo"})
        if _DESCRIPTOR.fullmatch(text.strip()):
            return Claim(Fit.HOME, {"tab": "descriptors"})
        return Claim(Fit.HOME, {"tab": "access"}) if _ACCESS.search(text) else None

    def drop(self, files: Files) -> None:
        """Each sort of file opens in its own tab."""
        (name, text), *others = files.items()
        claim = self.claim(files)
        tab = claim.view["tab"] if claim else ""
        if tab in ("mojo", "access"):
            self.store.open_tab(tab, **{tab: Query(tuple(files.items()))})
        elif others:
            raise LayoutError("a plan is one file; drop one at a time")
        elif tab == "descriptors":
            self.store.open_tab(tab, descriptor=text.strip())
        elif tab == "plan":
            self.store.open_tab(tab, plan=text)
        else:
            raise LayoutError(f"{name} is no plan of tensor memory, since it has no [[buffer]]")

    def exports(self) -> Mapping[str, Callable[[], Figure]]:
        state, picture = self.store.state, self.store.answer.picture
        if picture is None or picture.drawn is None:
            return {}
        if state.tab != "plan":
            return {_TABS[state.tab].title: partial(jobs.figure_of, state)}
        return {
            "Map and timeline": partial(jobs.figure_of, state),
            "Map": partial(jobs.plan_panel, state, map_figure),
            "Timeline": partial(jobs.plan_panel, state, timeline_figure),
        }
