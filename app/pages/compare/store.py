"""The Compare page's state, and the jobs that follow from it."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

import param

from ....layouts.core.errors import LayoutError
from ....layouts.core.query import Query
from ....layouts.notations.triton.detection import is_ttgir
from ..page import Host, PageStore
from . import jobs
from .state import FIELDS, TABS, Subject, View, examples


class Store(PageStore):
    FIELDS = FIELDS

    answer = param.Parameter(jobs.Answer())
    selection = param.Parameter(jobs.Selection())

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._answers = self.latest(self._answered, self._failed)
        self._selections = self.latest(partial(setattr, self, "selection"), lambda _: None)
        self._asked: tuple[View, int] | None = None
        self.param.watch(self._changed, [*FIELDS, "revision"])

    @property
    def view(self) -> View:
        queries = tuple(getattr(self, field) for field in TABS[self.tab].editors)
        return View(Subject(self.tab, queries, self.transpose), self.remedy, self.show, self.colour)

    def _changed(self, *_: object) -> None:
        if self._asked != (self.view, self.revision):
            self._asked = self.view, self.revision
            self._answers.run(partial(jobs.answer, self.view, self.selected))
        elif self.answer.picture:
            self._selections.run(partial(jobs.selection, self.view, self.selected))

    def _answered(self, answer: jobs.Answer) -> None:
        self.answer = answer
        if answer.picture:
            self._selections.run(partial(jobs.selection, self.view, self.selected))

    def _failed(self, error: LayoutError) -> None:
        self.answer = jobs.Answer(self.tab, problem=error)

    def change(self, state: Mapping[str, Any]) -> None:
        """Load some fields, and keep the texts of the other tabs."""
        texts = {field: getattr(self, field) for tab in TABS.values() for field in tab.editors}
        self.load({**texts, "colour": self.colour, **state})

    def open_example(self, title: str) -> None:
        self.change({"example": title, **examples()[title]})

    def open_tab(self, tab: str) -> None:
        """A tab with nothing to work on takes what it can from Compare, or else opens on an example."""
        empty = not any(getattr(self, field).text.strip() for field in TABS[tab].editors)
        if empty and tab == "conversions" and "convert_layout" in self.a.text and is_ttgir(self.a.text):
            self.change({"tab": tab, "ttgir": Query(self.a.files, self.a.define)})
        elif empty:
            self.open_example(next(title for title, state in examples().items() if state["tab"] == tab))
        else:
            self.param.update(tab=tab, selected=None)

    def swap(self) -> None:
        self.change(
            {"tab": self.tab, "a": self.b, "b": self.a, "transpose": self.transpose, "show": self.show}
        )
