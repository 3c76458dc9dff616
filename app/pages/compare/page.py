"""Compare, put together."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ....layouts.core.query import Query
from ...figures.figure import Figure
from ...states import CompareState
from ...widgets.page import Host, Page
from . import jobs
from .results import Results
from .sidebar import Sidebar
from .store import CompareStore
from .tabs import TABS, examples


class Compare(Page):
    title = "Compare"
    store: CompareStore
    sidebar: Sidebar

    def __init__(self, host: Host) -> None:
        self.store = CompareStore(host)
        self.sidebar = Sidebar(self.store)
        self.main = Results(self.store)

    def example(self) -> Mapping[str, Any]:
        return next(iter(examples().values()))

    def offers(self) -> Query | None:
        picture = self.store.answer.picture
        return picture.offer if picture else None

    def take(self, query: Query) -> None:
        self.store.take(query)

    def drop(self, files: dict[str, str]) -> None:
        if len(files) == 1 and any("convert_layout" in text and "tt.func" in text for text in files.values()):
            self.store.open_with({"tab": "conversions", "ttgir": Query(tuple(files.items()))})
        else:
            self.sidebar.drop(files)

    def exports(self) -> Mapping[str, Callable[[], Figure]]:
        state = self.store.state
        return {TABS[state.tab].title: partial(jobs.figure, state)} if self.store.answer.picture else {}

    def drawn_state(self, view: str) -> Callable[[], CompareState]:
        return partial(jobs.drawn_state, self.store.state)


PAGE = Compare
