"""The report on show: its verdict, the list of its results, and the selected one."""

from __future__ import annotations

import re
from collections import Counter
from typing import Any, ClassVar

import panel as pn

from ....layouts.probes.methods import GROUPS, KINDS
from ....layouts.probes.report import COMPILED, PASSED, Result
from ...figures.assets import stylesheet
from ...widgets.components import Component, column, main_column, rendered_by, report, row
from ...widgets.controls import Button, Links, Table, TextBox
from ...widgets.figure_view import FigureView
from ...widgets.markup import tag
from . import details
from .plans import FORM
from .store import ConfirmStore

_MOST_ROWS = 1000
_FEW = 12  # So few results need no filter.
_WIDE = {"flex": "1 1 340px"}  # On a phone, such a part has a line to itself.
_TROUBLE = "Not passed"
_OUTDATED = "What is in the form has not been checked. The report below is of something else."
_UNKNOWN = "What is in the form has not been checked here. A report's file does not say what form gave it."


class OpenButton(Component):
    """Sends {drop}, as the page does for files that are dropped on it."""

    _esm = rendered_by("open_report")
    _stylesheets: ClassVar = [stylesheet("piece")]


def _groups(result: Result) -> tuple[str, ...]:
    kind = KINDS.get(result.kind)
    trouble = () if result.status in (PASSED, COMPILED) else (_TROUBLE,)
    return ("All", GROUPS[kind.group] if kind else "Other", *trouble)


class Results:
    def __init__(self, store: ConfirmStore) -> None:
        self._store, self._group = store, "All"
        self._listed: list[Result] = []
        self._headline = report(styles=_WIDE)
        self._finding, self._method, self._outdated = report(), report(), report()
        self._groups = Links("Show", self._choose_group, "tabs")
        self._groups.box.styles = _WIDE
        self._search = TextBox("Find", lambda _: self._list(), width=150)
        self._filters = row(self._groups, self._search, flex_wrap="wrap")
        self._filters.margin = (4, 0, 0, 0)
        self._table = Table(("Result", "Probe", "Kind"), self._choose, "21vh", "Results")
        self._picture = FigureView(store, min_height=230)
        self._saver = Button("Save", self._save, title="Save the report")
        store.follow(["shown", "own_report"], self._show_report)
        store.follow(["probe", "words"], self._list)
        store.follow(["shown", "answer", "arch", *FORM], self._show_outdated)
        store.follow(["detail"], self._show_detail)

    def __panel__(self) -> pn.Column:
        store = self._store

        def opened(message: dict[str, Any]) -> None:
            store.host.receive(message.get("drop"), store.open_report)

        opener = OpenButton(opened, margin=0, align="center")
        header = row(self._headline, opener, self._saver, flex_wrap="wrap")
        top = column(self._outdated, header, self._filters, self._table, self._finding, gap=6)
        return main_column(
            top, self._picture, column(self._method), gap=6, min_height="min(100vh - 48px, 900px)"
        )

    def _save(self) -> None:
        if self._store.shown:
            found = self._store.shown.report
            name = re.sub(r"[^\w-]+", "-", f"confirm-{found.target}-{found.date[:10]}", flags=re.ASCII)
            self._store.host.save(f"{name[:60]}.json", found.to_json().encode())

    def _show_report(self) -> None:
        shown = self._store.shown
        if shown:
            self._headline.object = details.headline(shown.report, shown.origin)
        else:
            self._headline.object = details.absence(self._store.state.own_report)
        count = len(shown.report.results) if shown else 0
        self._filters.visible = count > _FEW
        self._table.set_visible(count > 1)
        self._saver.set_visible(shown is not None)
        self._search.show("")
        self._choose_group("All")

    def _show_outdated(self) -> None:
        shown = self._store.shown
        self._outdated.visible = outdated = self._store.stale
        if shown and outdated:
            words = _UNKNOWN if shown.form is None else _OUTDATED
            self._outdated.object = tag("p.remark.warning", words, role="status")

    def _choose_group(self, group: str) -> None:
        self._group = group
        self._list()

    def _choose(self, index: int) -> None:
        self._store.change(probe=self._listed[index].name)

    def _list(self) -> None:
        results: tuple[Result, ...] = self._store.shown.report.results if self._store.shown else ()
        words = self._search.text.lower().split()
        found = [result for result in results if all(word in result.name.lower() for word in words)]
        counts = Counter(group for result in found for group in _groups(result)) or {"All": 0}
        self._groups.show({f"{group} {count:,}": group for group, count in counts.items()}, self._group)
        self._listed = [result for result in found if self._group in _groups(result)][:_MOST_ROWS]
        chosen = self._store.result
        selected = next((index for index, result in enumerate(self._listed) if result is chosen), None)
        self._table.show([(details.status(one), one.name, one.kind) for one in self._listed], selected)

    def _show_detail(self) -> None:
        detail = self._store.detail
        self._finding.object, self._method.object = detail.finding, detail.method
        self._picture.box.visible = detail.picture is not None
        self._picture.show(detail.picture)
