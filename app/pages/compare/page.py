"""Compare, put together."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import panel as pn

from ....layouts.core.errors import LayoutError
from ....layouts.core.query import Query
from ...figures.figure import Figure
from ...states import CompareState
from ...widgets.components import filling
from ...widgets.controls import tabbed
from ...widgets.gallery_view import gallery
from ...widgets.host import Files, Host
from ...widgets.layout_input import LayoutInput
from ...widgets.page import Page
from ...widgets.routing import Claim, Fit
from . import jobs
from .outcomes import TABS
from .results import Results
from .store import CompareStore, examples

_PLACEHOLDERS = {
    "conversions": "Paste or drop a .ttgir file.",
    "algebra": "Such as logical_divide(24:1, 4:2), in any of CuTe's spellings.",
}
_WITHOUT_TARGET = ("conversions", "algebra")  # TTGIR names its own, and the algebra has none.
_ALGEBRA = re.compile(
    r"(?:cute(?:::|\.))?(?:\w+_(?:divide|product|inverse)|composition|complement|coalesce)\([^\n]{0,600}"
)


class Compare(Page):
    title = "Compare"
    store: CompareStore

    def __init__(self, host: Host) -> None:
        self.store = store = CompareStore(host)
        self._inputs: dict[str, list[LayoutInput]] = {}
        tabs = {name: (tab.title, partial(self._editors, name)) for name, tab in TABS.items()}
        self.sidebar = tabbed(store, "tab", tabs, store.open_tab, fill=True)
        self.main = Results(store)

    def _editors(self, tab: str, store: CompareStore) -> pn.Column:
        options: dict[str, Any] = {"always": () if tab in _WITHOUT_TARGET else ("shape", "arch")}
        options |= {"placeholder": _PLACEHOLDERS[tab]} if tab in _PLACEHOLDERS else {}
        self._inputs[tab] = [
            LayoutInput(store, field, title, None, partial(store.change, selected=None, remedy=0), **options)
            for field, title in TABS[tab].editors.items()
        ]
        titles = [title for title, state in examples().items() if state["tab"] == tab]
        return filling(gallery(store, titles, store.open_example, jobs.cards), *self._inputs[tab])

    def example(self) -> Mapping[str, Any]:
        return next(iter(examples().values()))

    def offers(self) -> Query | None:
        picture = self.store.answer.picture
        return picture.offer if picture else None

    def take(self, query: Query) -> None:
        self.store.take(query)

    @classmethod
    def claim(cls, files: Files) -> Claim | None:
        text = "".join(files.values())
        if len(files) == 1 and "convert_layout" in text and "tt.func" in text:
            return Claim(Fit.HOME, {"tab": "conversions"})
        return Claim(Fit.HOME, {"tab": "algebra"}) if _ALGEBRA.fullmatch(text.strip()) else Claim(Fit.READS)

    def drop(self, files: Files) -> None:
        """TTGIR and algebra open their tabs. Else one file goes to the first editor, and two to one each."""
        claim = self.claim(files)
        if claim and claim.view:
            (field,) = TABS[claim.view["tab"]].editors
            self.store.open_with({**claim.view, field: Query(tuple(files.items()))})
            return
        boxes = self._inputs[self.store.state.tab]
        if len(boxes) > 1 and len(files) > len(boxes):
            raise LayoutError(
                "drop one file, or one for each editor; to read several together, drop them on an editor"
            )
        parts = [dict([file]) for file in files.items()] if len(boxes) > 1 else [files]
        for box, part in zip(boxes, parts, strict=False):
            box.drop(part)

    def exports(self) -> Mapping[str, Callable[[], Figure]]:
        state = self.store.state
        return {TABS[state.tab].title: partial(jobs.figure, state)} if self.store.answer.picture else {}

    def drawn_state(self, view: str) -> Callable[[], CompareState]:
        return partial(jobs.drawn_state, self.store.state)
