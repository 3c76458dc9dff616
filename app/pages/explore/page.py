"""Explore, put together."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import panel as pn

from ....layouts.core.errors import LayoutError
from ....layouts.core.query import Query
from ....layouts.notations.evaluated import layout_query
from ....layouts.syntax.source import numbers
from ...figures import ownership, wiring
from ...figures.figure import Figure
from ...widgets.bound import gallery
from ...widgets.layout_input import LayoutInput
from ...widgets.page import Host, Page
from ...widgets.typed import whole_number
from .details import details
from .examples import examples
from .picture import PictureView
from .store import Store


class Explore(Page):
    title = "Explore"
    store: Store

    def __init__(self, host: Host) -> None:
        self.store = store = Store(host)
        self._gallery = gallery(store, examples(), lambda title: store.load(examples()[title]))
        self._input = LayoutInput(store, "source", replaced=store.start_afresh)
        styles = {"gap": "12px", "min-height": "0"}
        self.sidebar = pn.Column(
            self._gallery, self._input, sizing_mode="stretch_both", margin=0, styles=styles
        )
        styles = {"gap": "2px", "padding": "10px 16px"}
        self.main = pn.Column(
            PictureView(store), details(store), sizing_mode="stretch_width", margin=0, styles=styles
        )
        store.follow(["answer"], lambda: self._input.report(store.answer.reading))

    def example(self) -> Mapping[str, Any]:
        return next(iter(examples().values()))

    def arrival(self, query: Mapping[str, Sequence[str]]) -> Mapping[str, Any]:
        """For /?layout=TEXT&at=17,40. The text is always text, never a file's name."""
        if "layout" not in query:
            return self.example()
        last = {name: values[-1] for name, values in query.items()}
        source: dict[str, Any] = {
            name: last[name] for name in ("pick", "operand", "arch", "shape") if name in last
        }
        source["files"] = [("", last["layout"])]
        source["define"] = [entry.partition("=")[::2] for entry in query.get("define", ())]
        state: dict[str, Any] = {"source": source}
        try:
            if "wave" in last:
                source["wave"] = whole_number(last["wave"], "a wave size")
            if "at" in last:
                state["at"] = numbers(last["at"], "an element such as 17,40")
        except LayoutError as error:
            self.store.complain(error)
        return state | ({"colour": last["colour"].lower()} if "colour" in last else {})

    def offers(self) -> Query | None:
        store, reading = self.store, self.store.answer.reading
        if reading.layout is None:
            return None
        source: Query = store.source._replace(pick=reading.pick)
        if not store.steps:
            return source
        layout = reading.layout
        if layout.dtype or layout.dims[-1] != f"X{len(layout.dims) - 1}":  # A bare encoding says neither.
            return layout_query(layout)
        return Query.of(str(layout.origin), arch=layout.arch, wave=source.wave)

    def take(self, query: Query) -> None:
        self.store.load({"source": query, "colour": self.store.colour})

    def drop(self, files: dict[str, str]) -> None:
        self._input.drop(files)

    def exports(self) -> Mapping[str, Callable[[], Figure]]:
        picture = self.store.answer.picture
        if picture is None:
            return {}
        views = {
            "Tile": ownership.tile,
            "Registers": ownership.registers,
            "Tile and registers": ownership.both,
        }
        if self.store.details.wiring:
            views["Wiring"] = wiring.wiring
        return {title: partial(build, picture.layout, self.store.look) for title, build in views.items()}


PAGE = Explore
