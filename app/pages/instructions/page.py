"""The Instructions page, put together."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import panel as pn

from ....layouts.core.errors import LayoutError
from ....layouts.core.query import Query
from ....layouts.notations.source import numbers
from ...figures.figure import Figure
from ..controls import Links
from ..page import Host, Page
from . import jobs
from .finder import Finder
from .maps import Maps, styled_report
from .store import Store


class Instructions(Page):
    title = "Instructions"
    sidebar_width = 350
    store: Store

    def __init__(self, host: Host) -> None:
        self.store = store = Store(host)
        self.sidebar = Finder(store)
        headline = styled_report(min_height=48)
        self._tabs = Links("View", partial(setattr, store, "tab"), "segments")
        self._maps = pn.Column(Maps(store), sizing_mode="stretch_width", margin=0)
        top = pn.Row(headline, self._tabs, sizing_mode="stretch_width", margin=0, styles={"gap": "12px"})
        styles = {"gap": "6px", "padding": "10px 16px"}
        self.main = pn.Column(top, self._maps, sizing_mode="stretch_width", margin=0, styles=styles)
        self._tabs.show({"Maps": "maps", "Block GEMM": "gemm"}, "maps")
        store.follow(["answer"], lambda: setattr(headline, "object", store.answer.headline))

    def example(self) -> Mapping[str, Any]:
        return {"pick": ("D", 5, 3)}

    def arrival(self, query: Mapping[str, Sequence[str]]) -> Mapping[str, Any]:
        """For /?page=instructions&name=NAME&arch=...&wave=...&operand=..."""
        last = {name: values[-1] for name, values in query.items()}
        if "name" not in last:
            return self.example()
        wave = None
        try:
            wave = numbers(last["wave"], "a wave size")[0] if "wave" in last else None
        except LayoutError as error:
            self.store.complain(error)
        return {
            "chosen": Query.of(last["name"], arch=last.get("arch"), wave=wave),
            "operand": last.get("operand"),
        }

    def offers(self) -> Query | None:
        answer = self.store.answer
        if not answer.sides:
            return None
        query: Query = answer.sides[0].query(answer.operand)
        return query

    def take(self, query: Query) -> None:
        self.store.take(query)

    def drop(self, files: dict[str, str]) -> None:
        self.store.take(Query(tuple(files.items())))

    def exports(self) -> Mapping[str, Callable[[], Figure]]:
        return {"Instruction": partial(jobs.figure, self.store.view)} if self.store.answer.picture else {}


PAGE = Instructions
