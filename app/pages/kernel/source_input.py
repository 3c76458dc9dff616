"""The source with a mark on each line that the report has."""

from __future__ import annotations

from typing import Any

import panel as pn

from ....layouts.core import limits
from ....layouts.core.errors import LayoutError
from ....layouts.core.query import NO_TEXT, Pairs
from ....layouts.tracing.compilers.tools import CompileError
from ...widgets.editor_input import EditorInput
from .opening import is_kernel, is_report
from .store import KernelStore, Status

_PLACEHOLDER = (
    "Paste or drop a kernel: CUDA or HIP source, PTX,\nAMD assembly, TTGIR, or a report of `check`."
)


class SourceInput(EditorInput):
    _store: KernelStore

    def __init__(self, store: KernelStore) -> None:
        super().__init__(
            store,
            "source",
            None,
            title="Kernel",
            mode="c_cpp",
            placeholder=_PLACEHOLDER,
            query=True,
            lines=True,
        )
        self._keys: dict[tuple[str, int], list[str]] = {}
        store.show("source", lambda source: self._show_files(source.files))
        store.follow(["source", "answer", "status", "outcome", "on_show"], self._mark)

    def __panel__(self) -> pn.Column:
        return self._column()

    def _heard(self, message: dict[str, Any]) -> None:
        match message:
            case {"line": int(line), "file": str(file)}:
                if keys := self._keys.get((file, line)):
                    self._store.choose_among(keys)
            case _:
                super()._heard(message)

    def _edit(self, files: Pairs, replaced: bool) -> None:
        text = files[0][1]
        if is_report(text):
            self._store.open_files({"": text})
        elif replaced:
            self._store.replace_text(text)
        else:
            self._store.set_files(files)

    def _close(self, name: str) -> None:
        source = self._store.state.source
        files = tuple(file for file in source.files if file[0] != name)
        self._store.change(source=source._replace(files=files or NO_TEXT))

    def drop(self, files: dict[str, str]) -> None:
        """Headers join the source, and so does the source of a report or a listing. A kernel replaces all."""
        store = self._store
        kept = {name: text for name, text in store.state.source.files if text.strip()}
        together = tuple((kept | files).items())
        if sum(len(text) for _, text in together) > limits.TEXT_BYTES:
            raise limits.too_large("the text of these files together")
        is_lacking = files.keys() <= {*store.unseen}
        if any(map(is_report, files.values())) or "" in files:
            store.open_files(files)
        elif is_lacking and store.status is Status.STORED:
            store.attach(together)
        elif store.example or not kept:
            store.open_files(files)
        elif is_lacking or files.keys() <= kept.keys() or not any(map(is_kernel, files.values())):
            store.change(source=store.state.source._replace(files=together))
        else:
            store.open_files(files)

    def _mark(self) -> None:
        """While a check runs, the marks stay as they are."""
        store = self._store
        problem = store.outcome.problem if store.status is Status.FAILED else None
        if store.status is Status.CHECKING or (store.status is Status.CURRENT and store.stale):
            return
        is_current = store.picture is not None and not store.stale and store.has_source
        marks = store.picture.marks if store.picture and is_current else []
        marks = [mark | {"file": store.tab_of(mark["file"])} for mark in marks]
        self._keys = {(mark["file"], mark["line"]): mark["keys"] for mark in marks}
        errors = problem.errors if isinstance(problem, CompileError) else [problem] if problem else []
        marks += [self._mistake(error) for error in errors if error.location]
        # The browser drops its marks when lines move, so even the same ones are sent again.
        self._editor.marks = {"lines": marks, "number": self._editor.marks.get("number", 0) + 1}

    def _mistake(self, error: LayoutError) -> dict[str, Any]:
        assert error.location is not None
        place = {"file": self._store.tab_of(error.location.file), "line": error.location.line}
        return place | {"mark": "wrong", "sign": "✕", "badge": error.problem[:200], "title": error.problem}
