"""Explore, put together, and tied to the address."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import panel as pn
import panel_material_ui as mui
from panel.io.state import set_curdoc

from ....layouts.core.errors import LayoutError
from .. import links
from ..components import Address
from . import state
from .details import Details
from .examples import examples
from .picture import PictureView
from .sidebar import Sidebar
from .store import Store

_DOWNLOADS = {
    "Tile, SVG": ("svg", "tile"),
    "Registers, SVG": ("svg", "registers"),
    "Wiring, SVG": ("svg", "wiring"),
    "Table, CSV": ("csv", "tile"),
    "Table and details, JSON": ("json", "tile"),
}


def _scheduler() -> Callable[[Callable[[], None]], None]:
    """Run callbacks under this visitor's document lock, and send each one's changes together."""
    document = pn.state.curdoc
    assert document is not None

    def run(callback: Callable[[], None]) -> None:
        with set_curdoc(document), pn.io.hold(document):
            callback()

    def schedule(callback: Callable[[], None]) -> None:
        if document.session_context is not None:  # Else the visitor has left.
            document.add_next_tick_callback(lambda: run(callback))

    return schedule


class Explore:
    def __init__(self, query: Mapping[str, Sequence[str]]) -> None:
        self.store = store = Store(_scheduler())
        self._query = query
        self._arriving = False
        self._address = Address(
            lambda message: pn.state.onload(partial(self._arrive, message)),
            margin=0,
            align="center",
            styles={"color": "#fff"},
        )
        downloads = mui.MenuButton(
            label="Download",
            items=list(_DOWNLOADS),
            on_click=lambda label: store.download(*_DOWNLOADS[label]),
            variant="text",
            margin=0,
            align="center",
            sx={"color": "#fff", "fontSize": "14px"},
        )
        self.header = pn.Row(pn.HSpacer(), self._address, downloads, sizing_mode="stretch_width", margin=0)
        self.sidebar = Sidebar(store)
        styles = {"gap": "2px", "padding": "10px 16px"}
        self.main = pn.Column(
            PictureView(store), Details(store), sizing_mode="stretch_width", margin=0, styles=styles
        )
        store.param.watch(self._record, list(state.FIELDS))
        store.param.watch(lambda event: setattr(self._address, "file", event.new), "file")

    def _arrive(self, message: dict[str, Any]) -> None:
        """Nothing is drawn before this, since only the browser knows the #fragment.

        It waits for onload, because Panel drops changes that are made before then.
        """
        self._arriving = True
        try:
            if token := str(message.get("token", "")):
                self.store.load(links.decode(token))
            else:
                self.store.load(
                    state.from_query(self._query)
                    if "layout" in self._query
                    else next(iter(examples().values()))
                )
        except LayoutError as error:
            self.store.load({"files": [("", self._query["layout"][-1])]} if "layout" in self._query else {})
            self.store.complain(error)
        finally:
            self._record()
            self._arriving = False

    def _record(self, *_: object) -> None:
        self._address.entry = {"token": links.encode(self.store.snapshot()), "arrival": self._arriving}
