"""The source with a mark on each line that the report has, and the form for the launch."""

from __future__ import annotations

import re
from typing import Any, ClassVar

import panel as pn
import param

from ....layouts.core import limits
from ....layouts.core.errors import LayoutError, MissingOption
from ....layouts.core.query import NO_TEXT, Pairs
from ....layouts.core.wording import as_text
from ....layouts.tracing.compilers.tools import CompileError
from ....layouts.tracing.launch import MAP_EXAMPLE, TENSOR_EXAMPLE, MissingArguments
from ...figures.assets import stylesheet
from ...widgets.components import Component, rendered_by
from ...widgets.editor_input import EditorInput
from ...widgets.targets import generations, target_title
from .opening import is_kernel, is_report
from .store import KernelStore, Status

_PLACEHOLDER = (
    "Paste or drop a kernel: CUDA or HIP source, PTX,\nAMD assembly, TTGIR, or a report of `check`."
)
_HINTS = {
    "pointer": TENSOR_EXAMPLE,
    "tensor map": MAP_EXAMPLE,
    "integer": "a whole number",
    "unused": "not used",
}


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


class LaunchBox(Component):
    """Sends {field, text}."""

    form = param.Dict({"fields": []}, doc="{summary, asks, revision, fields}")
    _esm = rendered_by("kernel_form")
    _stylesheets: ClassVar = [stylesheet("kernel_form")]


def _defines(text: str) -> tuple[tuple[str, str], ...]:
    """From 'N=4 M=2', with or without -D."""
    entries = filter(None, re.split(r"\s+(?=(?:-D\s*)?\w+\s*=|-D)|^(?=-D)", text.strip()))
    pairs = (entry.removeprefix("-D").partition("=") for entry in entries)
    return tuple({name.strip(): value.strip() if sign else "1" for name, sign, value in pairs}.items())


class LaunchForm:
    def __init__(self, store: KernelStore) -> None:
        self._store = store
        self._box = LaunchBox(self._heard, sizing_mode="stretch_width", margin=0, styles={"flex": "none"})
        store.follow([*store.state.INPUTS, "answer", "status", "outcome", "revision"], self._show)

    def __panel__(self) -> LaunchBox:
        return self._box

    def _heard(self, message: dict[str, Any]) -> None:
        store, source = self._store, self._store.state.source
        field, text = as_text(message.get("field")), as_text(message.get("text", "")).strip()
        if field in ("block", "grid", "index"):
            store.type_in(**{field: text})
        elif field == "pick":
            store.type_in(source=source._replace(pick=text or None))
        elif field == "arch":
            store.type_in(source=source._replace(arch=text or None))
        elif field == "define":
            store.type_in(source=source._replace(define=_defines(text)))
        elif field.startswith("arg "):
            args = dict(store.state.args) | {field.removeprefix("arg "): text}
            store.type_in(args=tuple((name, value) for name, value in args.items() if value))

    def _arguments(self, missing: set[str]) -> list[dict[str, Any]]:
        store = self._store
        given, kinds = dict(store.state.args), dict(store.outcome.parameters or ())
        names = dict.fromkeys([*kinds, *given, *(missing - {"block"})])
        return [
            {
                "field": f"arg {name}",
                "label": name,
                "text": given.get(name, ""),
                "hint": _HINTS.get(kinds.get(name, ""), "a number"),
                "missing": name in missing,
                "wide": kinds.get(name) == "tensor map" or len(given.get(name, "")) > 16,
            }
            for name in names
            if name not in store.outcome.unused
        ]

    def _show(self) -> None:
        store, state = self._store, self._store.state
        source, problem = state.source, store.outcome.problem
        missing = set(problem.names) if isinstance(problem, MissingArguments) else set()
        wanted = problem.option if isinstance(problem, MissingOption) else ""
        kernels, arguments = store.outcome.kernels or (), self._arguments(missing)
        targets = [[one.name, target_title(one.name)] for one in generations()]
        used = store.picture.arch if store.picture and not store.stale else "from the text"
        fields = [
            {
                "field": "pick",
                "label": f"Kernel ({len(kernels)} found)" if kernels[1:] else "Kernel",
                "text": source.pick or "",
                "hint": "choose one"
                if kernels[1:] or wanted == "kernel"
                else next(iter(kernels), "the only one"),
                "options": [[name, ""] for name in kernels],
                "missing": wanted == "kernel",
            },
            {
                "field": "arch",
                "label": "Target",
                "text": source.arch or "",
                "hint": used,
                "options": targets,
                "missing": wanted == "arch",
            },
            {
                "field": "block",
                "label": "Block",
                "text": state.block,
                "hint": "such as 32x8",
                "missing": "block" in missing,
            },
            *arguments,
            {"field": "index", "label": "Block's index", "text": state.index, "hint": "0, 0", "rare": True},
            {"field": "grid", "label": "Grid", "text": state.grid, "hint": "if it is read", "rare": True},
            {
                "field": "define",
                "label": "Defines",
                "text": " ".join(map("=".join, source.define)),
                "hint": "BK=32",
                "rare": True,
            },
        ]
        lacks_tensors = any(one["hint"] == TENSOR_EXAMPLE and not one["text"] for one in arguments)
        said = [
            source.pick or "",
            f"block {state.block}" if state.block else "",
            *map("=".join, source.define),
        ]
        said += [f"{one['label']} = {one['text']}" for one in arguments if one["text"]]
        self._box.visible = store.has_source
        self._box.form = {
            "summary": ", ".join(filter(None, said)),
            "asks": bool(missing or wanted or lacks_tensors),
            "advice": "Give each pointer its tensor, to see layouts and what is computed."
            if lacks_tensors
            else "",
            "revision": store.revision,
            "fields": fields,
        }
