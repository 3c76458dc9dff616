"""An editor that follows a field of a store, and the plain one for text."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import panel as pn

from ...layouts.core import limits
from ...layouts.core.errors import LayoutError, MissingSymbols
from ...layouts.core.query import NO_TEXT, Pairs, Query
from ...layouts.core.wording import all_of
from ...layouts.syntax.whole_kernel import is_whole_kernel
from ..states import KernelState
from . import markup
from .components import Editor, report, show_if_any
from .controls import Button
from .routing import heads
from .store import Store
from .wording import page_words

Height = int | str | None  # In pixels or as CSS; None for all that there is.


class EditorInput:
    """An editor that follows one field of a store, and the message under it."""

    def __init__(self, store: Store[Any, Any], field: str, height: Height, **shown: Any) -> None:
        self._store, self._field, self._height = store, field, height
        store.own.titles[field] = shown["title"].partition(":")[0]
        size: dict[str, Any] = {"sizing_mode": "stretch_both", "min_height": 150}
        if height is not None:
            styles = {"height": height if isinstance(height, str) else f"{height}px", "flex": "none"}
            size = {"sizing_mode": "stretch_width", "styles": styles}
        self._editor = Editor(self._heard, shown=shown | {"field": field}, margin=0, **size)
        self._problem = report(visible=False)
        self._in_editor: Pairs | None = None
        self._whole: pn.Column | None = None
        self._to_kernel: Button | None = None  # It is built when it is first needed.

    def _column(self, *parts: Any) -> pn.Column:
        mode = "stretch_both" if self._height is None else "stretch_width"
        styles = {"gap": "10px", "min-height": "0" if self._height is None else "min-content"}
        parts = self._editor, self._problem, *filter(None, [self._to_kernel]), *parts
        self._whole = pn.Column(*parts, sizing_mode=mode, margin=0, styles=styles)
        return self._whole

    def _heard(self, message: dict[str, Any]) -> None:
        if "edit" in message:
            self._typed(str(message["edit"]), str(message.get("text", "")), message)
        elif "drop" in message:
            self._store.host.receive(message["drop"], self.drop)
        elif "close" in message:
            self._close(str(message["close"]))
        else:
            self._store.host.complain(limits.too_large("the text"))

    def _typed(self, name: str, text: str, message: dict[str, Any]) -> None:
        """The editor gets the text back only if it may show another by now."""
        replaced, before = bool(message.get("replaced")), self._in_editor or NO_TEXT
        if replaced and self._store.host.divert(text):
            self._send_files(before)
            return
        files = tuple((other, text if other == name else old) for other, old in before)
        if message.get("base") == self._editor.loaded["number"]:
            self._in_editor = files
        else:
            self._send_files(files)
        self._edit(files, replaced and len(files) == 1)

    def _edit(self, files: Pairs, replaced: bool) -> None:
        raise NotImplementedError

    def drop(self, files: dict[str, str]) -> None:
        raise NotImplementedError

    def _close(self, name: str) -> None:
        raise NotImplementedError

    def _show_files(self, files: Pairs) -> None:
        if files != self._in_editor:
            self._send_files(files)

    def _send_files(self, files: Pairs, front: str | None = None) -> None:
        self._in_editor, number = files, self._editor.loaded.get("number", 0) + 1
        self._editor.loaded = {"files": [list(file) for file in files], "number": number, "front": front}

    def _offer_kernel_page(self) -> None:
        is_kernel = any(map(is_whole_kernel, heads(dict(self._in_editor or ())).values()))
        if is_kernel and self._to_kernel is None:
            self._to_kernel = Button("Check it on the Kernel page", self._send_to_kernel_page)
            if self._whole is not None:
                self._whole.insert(2, self._to_kernel)
        if self._to_kernel:
            self._to_kernel.set_visible(is_kernel)

    def _send_to_kernel_page(self) -> None:
        """As a state, since the text may have come with a link, and must then not be compiled unasked."""
        self._store.host.open(KernelState(source=Query(self._in_editor or NO_TEXT)))

    def _show_problem(
        self, error: LayoutError | None, marks: Mapping[str, Any], warnings: Sequence[str] = ()
    ) -> None:
        show_if_any(self._problem, markup.join(markup.problem(error), markup.remarks(warnings)))
        self._offer_kernel_page()
        place = error.location if error else None
        mistake = {"error": place._asdict() | {"message": page_words(error)}} if error and place else {}
        self._editor.marks = {**marks, **mistake}


class TextInput(EditorInput):
    """For a field that is a str. `mode` is one of Ace's, such as "toml"."""

    def __init__(
        self,
        store: Store[Any, Any],
        field: str,
        title: str = "Source",
        mode: str = "c_cpp",
        height: Height = None,
        placeholder: str = "",
    ) -> None:
        super().__init__(store, field, height, title=title, mode=mode, placeholder=placeholder)
        store.show(field, lambda text: self._show_files((("", text),)))

    def __panel__(self) -> pn.Column:
        return self._column()

    def _edit(self, files: Pairs, replaced: bool) -> None:
        self._store.type_in(**{self._field: files[0][1]})

    def drop(self, files: dict[str, str]) -> None:
        if len(files) != 1:
            raise LayoutError("this editor holds one file; drop one at a time")
        self._store.setter(self._field)(*files.values())
        self._store.own.add(self._store.state, [self._field])

    def report(self, error: LayoutError | None) -> None:
        if isinstance(error, MissingSymbols):  # There are no boxes for them.
            error = LayoutError(f"the text does not define {all_of(error.names)}; write in the value of each")
        self._show_problem(error, {})
