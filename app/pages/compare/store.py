"""The Compare page's state, and the jobs that follow from it."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

import param

from ....layouts.core.errors import LayoutError
from ....layouts.core.query import Query
from ....layouts.notations.triton.detection import is_ttgir
from ...widgets import markup
from ...widgets.choices import Arrival
from ...widgets.page import Host, PageStore
from . import jobs
from .state import FIELDS, TABS, Question, Subject, examples


class Store(PageStore):
    FIELDS = FIELDS

    answer = param.Parameter(jobs.Answer())
    selection = param.Parameter(jobs.Selection())

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self.arrival = Arrival(self)
        self._answers = self.latest(self._answered, self._failed)
        self._selections = self.latest(partial(setattr, self, "selection"), self._unselected)
        self._last_asked: tuple[Question, int] | None = None
        self.param.watch(self._changed, [*FIELDS, "revision"])

    @property
    def question(self) -> Question:
        queries = tuple(getattr(self, field) for field in TABS[self.tab].editors)
        subject = Subject(self.tab, queries, self.transposed)
        return Question(subject, self.remedy, self.view, self.colour, self.mark, self.titles)

    def _is_open(self, example: Mapping[str, Any]) -> bool:
        fields = TABS[self.tab].editors
        return example["tab"] == self.tab and all(
            example[field].files == getattr(self, field).files for field in fields
        )

    def _changed(self, *_: object) -> None:
        self.example = next((title for title, state in examples().items() if self._is_open(state)), "")
        if self._last_asked != (self.question, self.revision):
            self._last_asked = self.question, self.revision
            self._answers.run(partial(jobs.answer, self.question, self.selected))
        elif self.answer.picture:
            self._selections.run(partial(jobs.selection, self.question, self.selected))

    def _answered(self, answer: jobs.Answer) -> None:
        self.answer = answer
        if answer.picture:
            self._selections.run(partial(jobs.selection, self.question, self.selected))
            self.arrival.answered(answer.lacking)

    def _failed(self, error: LayoutError) -> None:
        self.answer = jobs.Answer(self.tab, problem=error)

    def _unselected(self, error: LayoutError) -> None:
        self.selection = jobs.Selection(markup.problem(error))

    def change(self, state: Mapping[str, Any]) -> None:
        """Load some fields, and keep the texts of the other tabs."""
        texts = {field: getattr(self, field) for tab in TABS.values() for field in tab.editors}
        self.load({**texts, "colour": self.colour, **state})

    def open_example(self, title: str) -> None:
        self.change(examples()[title])

    def open_tab(self, tab: str) -> None:
        """A tab with nothing to work on takes what it can from Compare, or else opens on an example."""
        empty = not any(getattr(self, field).text.strip() for field in TABS[tab].editors)
        if empty and tab == "conversions" and "convert_layout" in self.a.text and is_ttgir(self.a.text):
            self.change({"tab": tab, "ttgir": Query(self.a.files, self.a.define)})
        elif empty:
            self.open_example(next(title for title, state in examples().items() if state["tab"] == tab))
        else:
            self.param.update(tab=tab, selected=None)

    def _is_own(self, field: str) -> bool:
        """Whether an editor holds the visitor's text, rather than an example's or none."""
        query = getattr(self, field)
        known = (state[field].files for state in examples().values() if field in state)
        return bool(query.text.strip()) and query.files not in known

    def take(self, query: Query) -> None:
        """The first layout that is handed over is translated, and the next is compared with it."""
        if self._is_own("a") and self.a != query:
            self.change({"tab": "compare", "b": query})
        elif self._is_own("b"):
            self.change({"tab": "compare", "a": query})
        else:
            self.change({"tab": "translate", "a": query, "b": Query()})

    def swap(self) -> None:
        self.change(
            {"tab": self.tab, "a": self.b, "b": self.a, "transposed": self.transposed, "view": self.view}
        )
