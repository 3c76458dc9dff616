"""The gallery, and the editors of the tab that is open."""

from __future__ import annotations

import panel as pn

from ....layouts.core.errors import LayoutError
from ..controls import Picker
from ..layout_input import LayoutInput
from .state import TABS, examples
from .store import Store

_PLACEHOLDERS = {
    "conversions": "Paste or drop a .ttgir file.",
    "algebra": "Such as logical_divide(24:1, 4:2), in any of CuTe's spellings.",
}
_FLEX = {"sizing_mode": "stretch_both", "margin": 0}


class Sidebar:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._gallery = Picker("Example", lambda title: store.open_example(title) if title else None)
        self._inputs: dict[str, list[LayoutInput]] = {}
        self._columns: dict[str, pn.Column] = {}
        styles = {"gap": "12px", "min-height": "0", "overflow-y": "auto", "padding-top": "8px"}
        self._column = pn.Column(self._gallery, styles=styles, **_FLEX)
        store.follow(["tab"], self._show_editors)
        store.follow(["tab", "example"], self._show_gallery)
        store.follow(["answer"], self._report)

    def __panel__(self) -> pn.Column:
        return self._column

    def _forget_example(self) -> None:
        self._store.param.update(example="", selected=None, remedy=0)

    def _show_editors(self) -> None:
        tab = self._store.tab
        for other, column in self._columns.items():
            column.visible = other == tab
        if tab not in self._columns:
            hint = {"placeholder": _PLACEHOLDERS[tab]} if tab in _PLACEHOLDERS else {}
            self._inputs[tab] = [
                LayoutInput(self._store, field, title, None, self._forget_example, **hint)
                for field, title in TABS[tab].editors.items()
            ]
            self._columns[tab] = pn.Column(
                *self._inputs[tab], styles={"gap": "12px", "min-height": "0"}, **_FLEX
            )
            self._column.append(self._columns[tab])

    def _show_gallery(self) -> None:
        titles = {title: title for title, state in examples().items() if state["tab"] == self._store.tab}
        chosen = titles.get(self._store.example, "")
        self._gallery.show(({} if chosen else {"Choose an example…": ""}) | titles, chosen)

    def _report(self) -> None:
        answer = self._store.answer
        for box, reading in zip(self._inputs.get(answer.tab, ()), answer.readings, strict=False):
            box.report(reading)

    def drop(self, files: dict[str, str]) -> None:
        """One file goes to the first editor, and two to one each."""
        boxes = self._inputs[self._store.tab]
        if len(boxes) > 1 and len(files) > len(boxes):
            raise LayoutError(
                "drop one file, or one for each editor; to read several together, drop them on an editor"
            )
        parts = [dict([file]) for file in files.items()] if len(boxes) > 1 else [files]
        for box, part in zip(boxes, parts, strict=False):
            box.drop(part)
