"""The finding, the picture, and the tables and texts under it."""

from __future__ import annotations

import panel as pn

from ...figures.colours import MODES
from ...figures.comparison import SHOWS
from ...widgets import bound, markup
from ...widgets.components import column, main_column, report, row, show_if_any
from ...widgets.controls import Button, CodeList, Links, Table
from ...widgets.figure_view import FigureView, notice_for
from . import reports
from .jobs import ComparisonPicture
from .outcomes import TABS
from .store import CompareStore


class Results:
    def __init__(self, store: CompareStore) -> None:
        self._store = store
        self._costs = Table(reports.COST_COLUMNS, self._choose_conversion, height=118)
        self._finding, self._advice = report(min_height=44), report()
        self._remarks, self._selection = report(), report(min_height=20)
        self._figure = FigureView(store, store.setter("selected"))
        self._frame = column(self._figure)
        self._moves = Table(reports.MOVE_COLUMNS, self._choose_move, height=260, label="Moves")
        self._routes = Table(reports.ROUTE_COLUMNS, height=260, label="Routes")
        self._heading = report()
        by_value = report(object=markup.tag("h3", "Each value of the second layout, over all threads"))
        halves = (self._heading, self._moves), (by_value, self._routes)
        self._tables = row(
            *(column(*half, gap=0, flex="1 1 300px") for half in halves), gap=16, flex_wrap="wrap"
        )
        self._codes = CodeList()
        above = self._costs, self._finding, self._advice, self._controls()
        below = self._selection, self._tables, self._codes, self._remarks
        self._column = main_column(*above, self._frame, *below, gap=6, padding="10px 16px 16px")
        store.follow(["answer"], self._show_answer)
        store.follow(["selection"], self._show_selection)
        store.follow(["view", "remedy"], self._show_controls)

    def __panel__(self) -> pn.Column:
        return self._column

    def _controls(self) -> pn.Row:
        store = self._store
        self._remedies = Links("", store.setter("remedy"), "segments")
        self._shows = Links("", lambda show: store.change(view=show, selected=None), "segments")
        self._colours = bound.picker(store, "colour", "Colour by", MODES, 96)
        self._transpose = bound.toggle(store, "transposed", "Transpose")
        self._swap = Button("Swap", store.swap, "plain", "Exchange From and To")
        self._solve = Button("Find a shared-memory layout", self._hand_to_solver, "primary")
        parts = self._remedies, self._shows, self._colours, self._transpose, self._swap, self._solve
        return row(*parts, gap=10, flex_wrap="wrap", padding_top="4px")

    def _hand_to_solver(self) -> None:
        picture = self._store.answer.picture
        if picture and picture.solver:
            self._store.host.open(picture.solver)

    def _choose_conversion(self, index: int) -> None:
        store = self._store
        if store.answer.costs:
            name = store.answer.costs[index][reports.COST_COLUMNS.index("Value")]
            store.change(ttgir=store.state.ttgir._replace(pick=name), selected=None)

    def _choose_move(self, index: int) -> None:
        pick = self._store.selection.picks[index]
        self._store.change(selected=pick)
        self._figure.pin(pick)

    def _show_controls(self) -> None:
        store = self._store
        tab, picture = store.answered.tab, store.answer.picture
        remedies = ("As written", *picture.remedies) if picture and picture.remedies else ()
        chosen = store.state.remedy if store.state.remedy in range(len(remedies)) else 0
        self._remedies.show({title: number for number, title in enumerate(remedies)}, chosen)
        compares = tab in ("compare", "chain", "conversions")
        self._shows.show({title: key for key, title in SHOWS.items() if compares}, store.state.view)
        self._colours.set_visible(tab != "algebra")
        self._transpose.change(label="Transpose From" if tab == "compare" else "Transpose")
        self._transpose.set_visible(tab in ("compare", "translate"))
        self._swap.set_visible(tab == "compare")
        self._solve.set_visible(bool(picture and picture.solver))

    def _show_answer(self) -> None:
        answer = self._store.answer
        self._show_controls()
        self._costs.set_visible(bool(answer.costs))
        self._costs.show(answer.costs or [], answer.chosen)
        room = TABS[self._store.answered.tab].room_around
        self._frame.styles = {"height": f"calc(min(100vh, 1000px) - {room}px)", "min-height": "280px"}
        self._figure.box.notice = notice_for(self._store)
        if answer.picture:
            self._show_picture(answer.picture)
            return
        if not self._store.stale:
            self._finding.object = ""
            self._figure.show(None)
        for part in (self._advice, self._remarks, self._selection, self._tables):
            part.visible = False
        self._codes.show(())

    def _show_picture(self, picture: ComparisonPicture) -> None:
        self._figure.show(picture.drawn)
        self._finding.object = picture.finding
        show_if_any(self._advice, picture.advice)
        show_if_any(self._remarks, picture.remarks)
        self._selection.visible = picture.routes is not None
        self._tables.visible = bool(picture.routes)
        self._routes.show(picture.routes or [])
        self._codes.show(picture.codes)

    def _show_selection(self) -> None:
        selection = self._store.selection
        self._selection.object = selection.text
        self._heading.object = selection.heading
        self._moves.show(selection.moves or [], selection.row)
