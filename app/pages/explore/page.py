"""Explore, put together."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import panel as pn

from ....layouts.core.errors import LayoutError
from ....layouts.core.query import Query
from ....layouts.notations.evaluated import layout_query
from ....layouts.syntax.source import numbers
from ...figures import ownership, structure, wiring
from ...figures.figure import Figure
from ...figures.projection import project
from ...states import ExploreState, ViewState
from ...widgets.components import filling, main_column
from ...widgets.gallery_view import gallery
from ...widgets.host import Files, Host
from ...widgets.layout_input import LayoutInput
from ...widgets.page import Page
from ...widgets.routing import Claim, Fit
from ...widgets.typed import whole_number
from . import jobs
from .details import details
from .examples import cards, examples
from .picture import PictureView, memory_view
from .store import ExploreStore


class Explore(Page):
    title = "Explore"
    store: ExploreStore

    def __init__(self, host: Host) -> None:
        self.store = store = ExploreStore(host)
        chooser = gallery(store, examples(), lambda title: store.load(examples()[title]), cards)
        self._input = LayoutInput(store, "source", replaced=store.start_afresh)
        self.sidebar = filling(chooser, self._input)
        self._threads = PictureView(store).__panel__(), details(store)
        self._memory: pn.Column | None = None
        self.main = main_column(*self._threads)
        store.watch(["answer"], self._show_kind)

    def _show_kind(self) -> None:
        """The view of a memory is built when it is first needed."""
        is_memory = self.store.answer.memory is not None
        if is_memory and self._memory is None:
            self._memory = memory_view(self.store)
            self.main.append(self._memory)
        if self._memory is not None:
            self._memory.visible = is_memory
            for part in self._threads:
                part.visible = not is_memory

    def example(self) -> Mapping[str, Any]:
        return next(iter(examples().values()))

    def from_address(self, query: Mapping[str, Sequence[str]]) -> Mapping[str, Any]:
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
            self.store.host.complain(error)
        return state | ({"colour": last["colour"].lower()} if "colour" in last else {})

    def offers(self) -> Query | None:
        store, reading = self.store, self.store.reading
        if reading.layout is None:
            return None
        source: Query = store.state.source._replace(pick=reading.pick)
        if not store.state.steps:
            return source
        layout = reading.layout
        if layout.dtype or layout.dims[-1] != f"X{len(layout.dims) - 1}":  # A bare encoding says neither.
            return layout_query(layout)
        return Query.of(str(layout.origin), arch=layout.arch, wave=source.wave)

    def take(self, query: Query) -> None:
        self.store.open(ExploreState(source=query, colour=self.store.state.colour))

    @classmethod
    def claim(cls, files: Files) -> Claim | None:
        return Claim(Fit.READS)

    def drop(self, files: Files) -> None:
        self._input.drop(files)

    def drawn_state(self, view: str) -> Callable[[], ViewState]:
        if memory := self.store.answer.memory:
            return partial(replace, memory.state)
        assert self.store.reading.layout is not None
        return partial(jobs.drawn_state, self.store.state, self.store.reading.layout, self.store.look)

    def on_screen(self) -> str:
        if not self.store.answer.picture:
            return "Memory"
        has_structure = self.store.state.view == "structure" and "Structure" in self.exports()
        return "Tile and structure" if has_structure else "Tile and registers"

    def layout_on_screen(self) -> Query | None:
        return self.offers()

    def exports(self) -> Mapping[str, Callable[[], Figure]]:
        picture, memory = self.store.answer.picture, self.store.answer.memory
        if picture is None:
            return {"Memory": memory.figure} if memory else {}
        views = {
            "Tile": ownership.tile,
            "Registers": ownership.registers,
            "Tile and registers": ownership.both,
        }
        if structure.levels(picture.layout, project(picture.layout, picture.axes).order):
            views |= {"Structure": structure.structure, "Tile and structure": structure.beside_tile}
        if self.store.details.wiring:
            views["Wiring"] = wiring.wiring
        return {title: partial(build, picture.layout, self.store.look) for title, build in views.items()}
