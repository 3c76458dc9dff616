"""The source side of Explore: gallery, editor, picker, target and names."""

from __future__ import annotations

from typing import Any

import panel as pn

from ....layouts.core import limits
from ....layouts.core.arch import ARCHS, find_arch
from ....layouts.core.errors import LayoutError, LimitError, MissingSymbols, Need
from ..components import Editor, Names, report
from ..controls import Picker
from . import reports
from .examples import examples
from .store import Store

_TARGETS = ("gfx908", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1200", "gfx1250")
_HINTS = {
    "flag": "true or false",
    "type": "half_t, float…",
    "sequence": "sequence<…>",
    "tuple": "tuple<…>",
    "encoding": "an encoding",
}
_OPTIONS = {"flag": ("true", "false"), "type": ("half_t", "bf16_t", "float", "fp8_t", "bf8_t", "int8_t")}


def _target(arch: str, wave: int | None) -> str:
    return f"{arch} wave{wave}" if wave else arch


class Sidebar(pn.viewable.Viewer):
    def __init__(self, store: Store) -> None:
        super().__init__()
        self._store = store
        self._needs: dict[str, Need] = {}  # All that were asked for, so that a filled field keeps its hints.
        self._missing: tuple[str, ...] = ()
        self._gallery = Picker("Example", lambda title: title and store.load(examples()[title]))
        self._layouts = Picker("Layout", lambda name: store.param.update(pick=name, steps=()))
        self._targets = Picker("Target", self._choose_target, width=140)
        self._editor = Editor(self._edited, sizing_mode="stretch_both", min_height=170, margin=0)
        self._problem = report(visible=False)
        self._names = Names(
            lambda values: store.give({str(k): str(v) for k, v in values.items()}),
            sizing_mode="stretch_width",
            margin=0,
        )
        store.param.watch(self._show_files, "revision")
        store.param.watch(self._show_answer, ["answer", "complaint", "define"])
        store.param.watch(self._show_settings, ["example", "arch", "wave", "dark"])
        self._show_settings()

    def __panel__(self) -> pn.Column:
        row = pn.Row(self._layouts, self._targets, sizing_mode="stretch_width", styles={"gap": "8px"})
        styles = {"gap": "12px", "padding": "14px 12px 10px", "height": "calc(100vh - 47px)"}
        parts = self._gallery, self._editor, self._problem, row, self._names
        return pn.Column(*parts, sizing_mode="stretch_width", margin=0, styles=styles)

    def _choose_target(self, target: str) -> None:
        arch, _, wave = target.partition(" wave")
        self._store.param.update(arch=find_arch(arch).name, wave=int(wave) if wave else None)

    def _edited(self, message: dict[str, Any]) -> None:
        try:
            if "edit" in message:
                self._store.edit(str(message["edit"]), str(message["text"]), bool(message["replaced"]))
            elif "drop" in message:
                self._store.drop(message["drop"])
            elif "close" in message:
                self._store.close(message["close"])
            else:
                raise LimitError(
                    f"{message.get('refused')}: longer than the limit of {limits.TEXT_BYTES // 2**20} MB"
                )
        except LayoutError as error:
            self._store.complain(error)

    def _show_files(self, *_: object) -> None:
        self._missing = ()
        self._editor.loaded = {
            "files": [list(file) for file in self._store.files],
            "revision": self._store.revision,
        }

    def _show_settings(self, *_: object) -> None:
        store = self._store
        self._editor.dark = store.dark
        self._gallery.show(
            ({} if store.example else {"Choose an example…": ""}) | {title: title for title in examples()},
            store.example,
        )
        targets = [_target(arch, wave) for arch in _TARGETS for wave in (None, *ARCHS[arch].waves[1:])]
        current = _target(store.arch, store.wave)
        self._targets.show({target: target for target in (*targets, current)}, current)

    def _show_answer(self, *_: object) -> None:
        store, answer = self._store, self._store.answer
        labels = {f"{name}  ·  {place}": name for name, place in answer.choices}
        self._layouts.show(labels, answer.pick)
        self._layouts.change(label=f"Layout ({len(labels)} found)" if len(labels) > 1 else "Layout")
        mistake = None if isinstance(answer.problem, MissingSymbols) else answer.problem
        shown = store.complaint or mistake
        self._problem.param.update(object=reports.problem(shown) if shown else "", visible=bool(shown))

        marks = {}
        if place := dict(answer.choices).get(answer.pick):
            marks["pick"] = place._replace(text="")._asdict() | {
                "follow": not store.example and len(labels) > 1
            }
        if mistake and mistake.location:
            marks["error"] = mistake.location._asdict() | {"message": mistake.problem}
        self._editor.marks = marks

        if isinstance(answer.problem, MissingSymbols):
            self._needs |= {need.name: need for need in answer.problem.needs}
            self._missing = answer.problem.names
        elif answer.picture:
            self._missing = ()
        given = dict(store.define)
        fields = [self._field(name, given.get(name, "")) for name in dict.fromkeys((*given, *self._missing))]
        self._names.form = {"fields": fields, "revision": store.revision}

    def _field(self, name: str, value: str) -> dict[str, Any]:
        need, answer = self._needs.get(name, Need(name)), self._store.answer
        unused = answer.picture is not None and name not in answer.used
        return {
            "name": name,
            "value": value,
            "state": "missing" if not value else "unused" if unused else "given",
            "hint": " or ".join(need.options) or _HINTS.get(need.kind, need.kind),
            "options": list(need.options or _OPTIONS.get(need.kind, ())),
            "why": need.why and f"Asked for because {need.why}.",
        }
