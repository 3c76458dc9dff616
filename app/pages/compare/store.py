"""The Compare page's state, and the jobs that follow from it."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

from ....layouts.core.query import Query
from ....layouts.notations.triton.detection import is_ttgir
from ...states import CompareState
from ...widgets import markup
from ...widgets.gallery import read_gallery
from ...widgets.host import Host
from ...widgets.own_text import is_unedited
from ...widgets.store import Store
from . import jobs
from .jobs import CompareAnswer, ComparisonPicture, Selection
from .outcomes import TABS


def examples() -> dict[str, dict[str, Any]]:
    return read_gallery("compare")


class CompareStore(Store[CompareState, CompareAnswer]):
    NOT_ASKED, SUBJECT = ("selected",), ("tab",)

    picture: ComparisonPicture | None
    selection = Selection()

    def __init__(self, host: Host) -> None:
        super().__init__(host, CompareState(), CompareAnswer(), jobs.answer)
        self.derive(
            "selection",
            ["answer", "selected"],
            lambda: partial(jobs.selection, self.state) if self.answer.picture else None,
            lambda error: Selection(markup.problem(error)),
        )

    def example_title(self) -> str:
        state, fields = self.state, TABS[self.state.tab].editors
        for title, example in examples().items():
            if example["tab"] == state.tab and all(
                is_unedited(getattr(state, field), example[field]) for field in fields
            ):
                return title
        return ""

    def open_with(self, state: Mapping[str, Any]) -> None:
        """Open a state with these fields, and keep the texts of the other tabs."""
        texts = {field: getattr(self.state, field) for tab in TABS.values() for field in tab.editors}
        self.load({**texts, "colour": self.state.colour, **state})

    def open_example(self, title: str) -> None:
        self.open_with(examples()[title])

    def open_tab(self, tab: str) -> None:
        """A tab with nothing to work on takes what it can from Compare, or else opens on an example."""
        empty = not any(getattr(self.state, field).text.strip() for field in TABS[tab].editors)
        source = self.state.a
        if empty and tab == "conversions" and "convert_layout" in source.text and is_ttgir(source.text):
            self.open_with({"tab": tab, "ttgir": Query(source.files, source.define)})
        elif empty:
            self.open_example(next(title for title, state in examples().items() if state["tab"] == tab))
        else:
            self.change(tab=tab, selected=None)

    def _is_own(self, field: str) -> bool:
        """Whether an editor holds the visitor's text, rather than an example's or none."""
        query = getattr(self.state, field)
        known = (state[field].files for state in examples().values() if field in state)
        return bool(query.text.strip()) and query.files not in known

    def take(self, query: Query) -> None:
        """The first layout that is handed over is translated, and the next is compared with it."""
        if self._is_own("a") and self.state.a != query:
            self.open_with({"tab": "compare", "b": query})
        elif self._is_own("b"):
            self.open_with({"tab": "compare", "a": query})
        else:
            self.open_with({"tab": "translate", "a": query, "b": Query()})

    def swap(self) -> None:
        kept = {name: getattr(self.state, name) for name in ("tab", "transposed", "view")}
        self.open_with(kept | {"a": self.state.b, "b": self.state.a})
