"""The finding, the toolbar and the two grids; or for a memory, its picture in their place."""

from __future__ import annotations

from functools import partial
from itertools import permutations
from typing import Any

import panel as pn

from ....layouts.core.layout import Layout
from ....layouts.syntax.source import numbers
from ...figures.colours import MODES
from ...figures.projection import wrapped_width
from ...widgets import bound, payload
from ...widgets.components import Views, column, report, row
from ...widgets.controls import Button, Numbers, Picker, toolbar
from ...widgets.figure_view import FigureView, notice_for
from ...widgets.typed import whole_number
from .store import ExploreStore

_ISOLATE = ("warp", "thread", "value")
# A low window is all the picture's, down to the tabs' titles. A tall one shows the first tab too.
HEIGHT = "max(100vh - 310px, min(100vh - 94px, 700px))"


def _axis_choices(layout: Layout) -> dict[str, tuple[int, ...]]:
    """The default comes first."""
    dims, rank = layout.dims, len(layout.shape)
    if rank > 1:
        pairs = [layout.main_axes, *permutations(range(rank), 2)]
        return {f"{dims[down]} ↓  {dims[across]} →": (down, across) for down, across in pairs}
    length = max(layout.shape[0], 1)
    widths = [wrapped_width(length), length, 1, *(2**power for power in range(2, 11) if 2**power < length)]
    return {
        "one row" if width == length else "one column" if width == 1 else f"rows of {width}": (width,)
        for width in widths
    }


class PictureView:
    def __init__(self, store: ExploreStore) -> None:
        self._store = store
        self._headline = report(min_height=50)
        self._grids = Views(
            self._pressed, sizing_mode="stretch_both", min_height=280, margin=0, notice="Reading…"
        )
        self._colour = bound.picker(store, "colour", "Colour by", MODES, 104)
        self._fields = {
            name: Numbers(f"Only {name}", "all", 84, whole_number, "a number", store.setter(name))
            for name in _ISOLATE
        }
        self._element = Numbers(
            "Element",
            "17, 40",
            96,
            numbers,
            "its coordinates, such as 17, 40",
            lambda at: store.change(at=at, slot=None),
        )
        self._axes = Picker("Axes", store.setter("axes"), width=126)
        self._grids.param.watch(self._clicked, "selection")
        self._grids.param.watch(self._switched, "beside")
        store.show("view", partial(setattr, self._grids, "beside"))
        store.watch(["picture", "colour", "dark", *_ISOLATE], self._show_picture)
        store.watch(["picture", "at", "slot"], self._show_selection)
        store.watch(["picture", "answer"], self._show_notice)

    def __panel__(self) -> pn.Column:
        def stepper(sign: str, step: int, words: str) -> Button:
            return Button(sign, partial(self._store.step_value, step), "quiet", words)

        value = stepper("‹", -1, "Previous value"), self._fields["value"], stepper("›", 1, "Next value")
        controls = toolbar(
            (self._element, self._colour, self._axes),
            (self._fields["warp"], self._fields["thread"], value),
            styles={"padding-top": "4px"},
        )
        return column(self._headline, controls, self._grids, gap=6, height=HEIGHT, min_height="min-content")

    def _pressed(self, message: dict[str, Any]) -> None:
        if message.get("step") in (-1, 1):
            self._store.step_value(message["step"])
        for name in ("warp", "thread"):
            if isinstance(number := message.get(name), int):
                again = getattr(self._store.state, name) == number
                self._store.change(**{"warp": None, "thread": None, name: None if again else number})

    def _switched(self, event: Any) -> None:
        self._store.change(view="registers" if event.new == "registers" else "structure")

    def _clicked(self, event: Any) -> None:
        at, slot = event.new.get("at"), event.new.get("slot")
        self._store.change(at=tuple(map(int, at)) if at else None, slot=None if slot is None else int(slot))

    def _show_picture(self) -> None:
        store, picture = self._store, self._store.picture
        self._headline.object = picture.headline if picture else ""
        if picture is None:
            self._grids.param.update(table={}, look={}, dark=store.dark)
            return
        look, key = store.look, picture.table["key"]
        table = {} if key == self._grids.table.get("key") else {"table": picture.table}
        self._grids.param.update(**table, look=payload.look(picture.layout, look, key), dark=store.dark)
        for name, field in self._fields.items():
            number = getattr(store.state, name)
            field.show_numbers(
                number, "" if number == getattr(look, name) else f"There is no {name} {number}"
            )
        choices = _axis_choices(picture.layout)
        self._axes.show(choices, picture.axes or next(iter(choices.values())))

    def _show_selection(self) -> None:
        store, at = self._store, self._store.state.at
        self._element.show_numbers(at, "Not in this tile" if store.picture and store.look.at != at else "")
        self._grids.selection = {} if at is None else {"at": list(at), "slot": store.state.slot}

    def _show_notice(self) -> None:
        store = self._store
        self._grids.notice = notice_for(store) or ("" if store.picture else "Reading…")


def memory_view(store: ExploreStore) -> pn.Column:
    def count_conflicts() -> None:
        if picture := store.answer.memory:
            store.host.open(picture.state)

    def show() -> None:
        if picture := store.answer.memory:
            headline.object = picture.headline
            figure.show(picture.drawn)

    headline, figure = report(), FigureView(store)
    button = Button("Count its bank conflicts", count_conflicts, "primary")
    store.follow(["answer"], show)
    return column(row(headline, button, gap=16), figure, height="calc(100vh - 90px)")
