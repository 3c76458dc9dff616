"""The gallery, and the editors of the tab that is open."""

from __future__ import annotations

from functools import partial
from typing import Any

import panel as pn

from ....layouts.core.errors import LayoutError
from ...widgets import bound
from ...widgets.components import filling
from ...widgets.controls import Tabs
from ...widgets.layout_input import LayoutInput
from .store import CompareStore
from .tabs import TABS, examples

_PLACEHOLDERS = {
    "conversions": "Paste or drop a .ttgir file.",
    "algebra": "Such as logical_divide(24:1, 4:2), in any of CuTe's spellings.",
}
_WITHOUT_TARGET = ("conversions", "algebra")  # TTGIR names its own, and the algebra has none.


class Sidebar:
    def __init__(self, store: CompareStore) -> None:
        self._store = store
        self._inputs: dict[str, list[LayoutInput]] = {}
        tabs = {name: (tab.title, partial(self._build, name)) for name, tab in TABS.items()}
        self._tabs = Tabs(store, "tab", tabs, store.open_tab, fill=True)

    def __panel__(self) -> Tabs:
        return self._tabs

    def _start_afresh(self) -> None:
        self._store.change(selected=None, remedy=0)

    def _build(self, tab: str) -> pn.Column:
        store = self._store
        options: dict[str, Any] = {"always": () if tab in _WITHOUT_TARGET else ("shape", "arch")}
        options |= {"placeholder": _PLACEHOLDERS[tab]} if tab in _PLACEHOLDERS else {}
        self._inputs[tab] = [
            LayoutInput(store, field, title, None, self._start_afresh, **options)
            for field, title in TABS[tab].editors.items()
        ]
        titles = [title for title, state in examples().items() if state["tab"] == tab]
        return filling(bound.gallery(store, titles, store.open_example), *self._inputs[tab])

    def drop(self, files: dict[str, str]) -> None:
        """One file goes to the first editor, and two to one each."""
        boxes = self._inputs[self._store.state.tab]
        if len(boxes) > 1 and len(files) > len(boxes):
            raise LayoutError(
                "drop one file, or one for each editor; to read several together, drop them on an editor"
            )
        parts = [dict([file]) for file in files.items()] if len(boxes) > 1 else [files]
        for box, part in zip(boxes, parts, strict=False):
            box.drop(part)
