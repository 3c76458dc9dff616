"""The first tab: the picture, the selection in words, each operand's facts, and its formulas."""

from __future__ import annotations

from itertools import zip_longest

import panel as pn

from ....layouts.hardware.instructions.formula import Formula
from ...figures.assets import stylesheet
from ...states import ConfirmState
from ...widgets.components import column, report, row
from ...widgets.controls import Button, Code, Links
from ...widgets.figure_view import FigureView, notice_for
from ...widgets.markup import tag
from .store import InstructionsStore
from .toolbar import Toolbar


def styled_report(**params: object) -> pn.pane.HTML:
    pane = report(**params)
    pane.stylesheets = [*pane.stylesheets, stylesheet("instructions")]
    return pane


class _SideFormulas:
    """One instruction's formulas in both directions, under its name."""

    def __init__(self) -> None:
        self._name = report()
        self._boxes = Code("Element of a lane and value"), Code("Holder of an element")
        self._column = column(self._name, row(*self._boxes, gap=10), gap=2)

    def __panel__(self) -> pn.Column:
        return self._column

    def display(self, name: str = "", formula: Formula | None = None) -> None:
        self._name.object = tag("p.formula-of", tag("b", name)) if formula else ""
        self._column.visible = formula is not None
        for box, text in zip(self._boxes, formula or ("", ""), strict=True):
            box.show(text)


class Formulas:
    """The formulas of the operand that is drawn alone, until another's are asked for."""

    def __init__(self, store: InstructionsStore) -> None:
        self._store, self._wanted = store, ""
        self._title = report(sizing_mode=None, align="center")
        self._operand = Links("Formula of", self._choose, "segments")
        self._sides = _SideFormulas(), _SideFormulas()
        store.follow_tab("maps", lambda: self._choose(store.maps.operand or self._wanted))

    def __panel__(self) -> pn.Column:
        return column(row(self._title, self._operand, gap=10), *self._sides, gap=6)

    def _choose(self, operand: str) -> None:
        formulas = {one.operand: one for one in self._store.maps.formulas}
        self._wanted = operand if operand in formulas else next(iter(formulas), "")
        self._title.object = tag("h3", "Index formula in C") if formulas else ""
        self._operand.show({one.title: one.operand for one in formulas.values()}, self._wanted)
        shown = formulas[self._wanted].sides if formulas else ()
        for box, side in zip_longest(self._sides, shown):
            box.display(*side or ())


class Maps:
    """`picture` fills the first screen, and `details` follows it."""

    def __init__(self, store: InstructionsStore) -> None:
        self._store = store
        self._figure = FigureView(store, on_pick=store.setter("selected"))
        self._facts, self._operands = styled_report(min_height=22), styled_report()
        selection = styled_report(min_height=52)
        parts = (self._facts, Toolbar(store), self._figure)
        self.picture = pn.Column(
            *parts, sizing_mode="stretch_both", margin=0, styles={"gap": "3px", "min-height": "min-content"}
        )
        self._probe = Button("See its probe in Confirm", self._confirm)
        self._probe.box.align = "start"
        below = (selection, self._operands, Formulas(store), self._probe)
        self.details = pn.Column(*below, sizing_mode="stretch_width", margin=(2, 0), styles={"gap": "12px"})
        store.follow_tab("maps", self._show_answer)
        store.follow(["selection"], lambda: setattr(selection, "object", store.selection))

    def _show_answer(self) -> None:
        maps = self._store.maps
        self._figure.show(maps.drawn)
        self._facts.object, self._operands.object = maps.facts, maps.details
        self._probe.set_visible(bool(maps.formulas))
        self._figure.box.notice = notice_for(self._store) or maps.notice

    def _confirm(self) -> None:
        if instruction := self._store.instruction:
            self._store.host.open(ConfirmState(words=instruction.name, arch=instruction.arch))
