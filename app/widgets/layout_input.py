"""The editor for a layout, with all that `parse` may ask about it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import panel as pn

from ...layouts.core import limits
from ...layouts.core.errors import LayoutError, Location, MissingOption, MissingSymbols, Need
from ...layouts.core.names import MisspeltName, mentioned
from ...layouts.core.query import NO_TEXT, Pairs, Query
from ...layouts.core.wording import quoted, shape_text
from ...layouts.notations.folders import wanted_from
from ...layouts.notations.reading import Reading
from .components import Names, row
from .controls import Picker, TextBox, toolbar
from .editor_input import EditorInput, Height
from .store import Store
from .targets import TargetPicker

_MOST_LISTED = 500
_CHOICES = ("pick", "shape", "arch")
_HINTS = {
    "flag": "true or false",
    "type": "half_t, float…",
    "sequence": "sequence<…>",
    "tuple": "tuple<…>",
    "encoding": "an encoding",
}
_OPTIONS = {"flag": ("true", "false"), "type": ("half_t", "bf16_t", "float", "fp8_t", "bf8_t", "int8_t")}
_PLACEHOLDER = "Paste CK, CuTe or Triton, or name an instruction."


def wanted_option(problem: LayoutError | None) -> str:
    """The option that a problem asks for, if any."""
    return problem.option if isinstance(problem, MissingOption) else ""


class _Before(NamedTuple):
    """What an editor's text came with, before other text took its place."""

    query: Query
    example: Query | None
    fields: dict[str, Any]  # The state's other fields that were reset.


class LayoutInput(EditorInput):
    """For a field that is a Query. `replaced` is called when other code takes the text's place.

    Of pick, shape and arch, those in `always` are on offer for any text that can take them, and the
    others only where the text has or needs them. `controls` are the page's own, beside the operand.
    With `asks_operand`, a product has no default operand, and one that the visitor chose outlasts the text.
    """

    def __init__(
        self,
        store: Store[Any, Any],
        field: str,
        title: str = "Source",
        height: Height = None,
        replaced: Callable[[], None] = lambda: None,
        placeholder: str = _PLACEHOLDER,
        always: Collection[str] = _CHOICES,
        controls: Sequence[Any] = (),
        asks_operand: bool = False,
    ) -> None:
        super().__init__(store, field, height, title=title, mode="c_cpp", placeholder=placeholder, query=True)
        self._replaced, self._always, self._asks_operand = replaced, always, asks_operand
        self._reading = Reading()
        self._opened: Query | None = None  # The query as a link or an example gave it.
        self._example: Query | None = None  # An example's values must not carry over to pasted code.
        self._needs: dict[str, Need] = {}  # Every name asked for so far, so a filled box keeps its hints.
        self._missing: tuple[str, ...] = ()
        self._dropped: Collection[str] = ()  # The names of files whose layout has yet to come to the front.
        self._before: _Before | None = None
        self._sized = False  # The box for the shape stays while it is emptied and filled again.
        self._layouts = Picker("Layout", lambda name: self._change(pick=name))
        self._operands = Picker("Operand", lambda name: self._change(operand=name), width=84)
        self._shape = TextBox("Shape", self._give_shape, width=88)
        self._shape.change(path=[field, "shape"])
        self._targets = TargetPicker(self._change)
        self._names = Names(self._give, sizing_mode="stretch_width", margin=0)
        self._page_controls = [row(self._operands, *controls)] if controls else []
        operands = [] if controls else [self._operands]
        self._fields = toolbar(self._layouts, *operands, self._shape, self._targets)
        store.watch(["revision"], self._loaded)
        store.watch([field], self._show)
        store.watch(["answer"], lambda: self._report(store.answer.readings.get(field, Reading())))
        self._loaded()

    def __panel__(self) -> pn.Column:
        return self._column(self._fields, *self._page_controls, self._names)

    @property
    def query(self) -> Query:
        query: Query = getattr(self._store.state, self._field)
        return query

    def _report(self, reading: Reading) -> None:
        """Show what came of reading the query."""
        self._reading, problem = reading, reading.problem
        if isinstance(problem, MisspeltName) and self.query == self._opened:
            # A link or an export may hold names that were meant for another text, and must still open.
            self._store.host.complain(problem)
            self._change(define=tuple(pair for pair in self.query.define if pair[0] != problem.name))
            self._opened = self.query
            return
        if self._pick_dropped():
            return
        if isinstance(problem, MissingSymbols):
            self._needs |= {need.name: need for need in problem.needs}
            self._missing = problem.names
        elif problem is None:
            self._missing = ()
        marks = {}
        if place := self._places().get(reading.pick or ""):
            follow = self._example is None and len(reading.listed) > 1
            marks["pick"] = place._replace(text="")._asdict() | {"follow": follow}
        self._show_problem(
            None if isinstance(problem, MissingSymbols) else problem, marks, self._missing_pick()
        )
        self._show()

    def _pick_dropped(self) -> bool:
        """Turn to the last layout of the files that were just dropped. Says whether that is a change."""
        dropped, self._dropped = self._dropped, ()
        names = [entry.name for entry in self._reading.listed if entry.location.file in dropped]
        if not names or self._reading.pick in names:
            return False
        self._change(pick=names[-1])
        return True

    def drop(self, files: dict[str, str]) -> None:
        """Files replace an example, and join anything else. Pasted text replaces all."""
        joins = self._example is None and "" not in files
        kept = {name: text for name, text in self.query.files if joins and text.strip()}
        together = tuple((kept | files).items())
        if any("/" in name for name in files):  # A folder. Its headers go first, as a compiler reads them.
            files = wanted_from(files, kept)
            together, files = tuple((files | kept).items()), kept or dict(reversed(files.items()))
        if sum(len(text) for _, text in together) > limits.TEXT_BYTES:
            raise limits.too_large("the text of these files together")
        self._send_files(together, front=next(iter(files)))
        if kept:
            self._dropped = files.keys()
            self._change(files=together)
        else:
            self._replace_files(together)
        self._store.own.add(self._store.state, [self._field])

    def _edit(self, files: Pairs, replaced: bool) -> None:
        """Text that is cut and then comes back, by undo or by a paste, gets back all that it came with."""
        before, was_cut = self._before, not self.query.text.strip()
        with self._store.batch(), self._store.unremarked():
            if before and files == before.query.files:
                self._example, self._before = before.example, None
                self._store.change(**before.fields, **{self._field: before.query})
            elif replaced or (before and was_cut):
                self._replace_files(files)
            else:
                self._change(files=files)
            self._store.own.add(self._store.state, [self._field])

    def _close(self, name: str) -> None:
        self._change(files=tuple(file for file in self.query.files if file[0] != name) or NO_TEXT)

    def _replace_files(self, files: Pairs) -> None:
        """Of the old text's values, only those of the visitor's own that the new one mentions carry over."""
        state, before = self._store.state, self._before
        if before is None or self.query.text.strip():
            before = _Before(self.query, self._example, {})
        old, example, self._example, self._missing = before.query, before.example or Query(), None, ()
        define = mentioned((pair for pair in old.define if pair not in example.define), Query(files).text)
        now = self.query  # The target and the operand may have been chosen since the text was cut.
        arch, wave = (None, None) if now.arch == example.arch else (now.arch, now.wave)
        kept = self._asks_operand and now.operand != example.operand and now.operand in ("A", "B")
        operand = now.operand if kept else None
        with self._store.batch():
            self._store.setter(self._field)(Query(files, define, operand=operand, arch=arch, wave=wave))
            self._replaced()
        reset = {name: was for name, was in vars(state).items() if was != getattr(self._store.state, name)}
        reset.pop(self._field, None)
        self._before = before._replace(fields=reset | before.fields)

    def _change(self, **changes: Any) -> None:
        self._store.setter(self._field)(self.query._replace(**changes))

    def _give_shape(self, text: str) -> None:
        self._sized = True
        self._change(shape=text.strip() or None)

    def _give(self, message: dict[str, Any]) -> None:
        values = message["names"] if isinstance(message.get("names"), dict) else {}
        define = dict(self.query.define) | {str(name): str(value).strip() for name, value in values.items()}
        given = tuple((name, value) for name, value in define.items() if value)
        typed = self.query._replace(define=given)
        with self._store.unremarked():
            self._store.change(**{self._field: typed})
        self._store.own.add(replace(self._store.state, **{self._field: Query(define=given)}), [self._field])

    def _loaded(self) -> None:
        self._opened = self.query
        self._example = self.query if self._store.example else None
        self._missing, self._sized, self._before = (), False, None
        self._show()

    def _places(self) -> dict[str, Location]:
        listed = sorted(self._reading.listed, key=lambda entry: entry.location[:3])
        return {entry.name: entry.location for entry in listed[:_MOST_LISTED]}

    def _missing_pick(self) -> list[str]:
        """Warn when a link picks a layout that its text lacks. After an edit, another is taken silently."""
        query, reading = self.query, self._reading
        names = [entry.name for entry in reading.listed]
        stray = query == self._opened and query.pick and query.pick not in (reading.pick, *names)
        if not (stray and (names or reading.layout)):
            return []
        shown = f"; this is {quoted(reading.pick)}" if reading.pick else ""
        return [f"This text has no layout {quoted(query.pick)}{shown}."]

    def _show_choices(self) -> None:
        query, reading, always = self.query, self._reading, self._always
        wanted = wanted_option(reading.problem)

        labels = {f"{name}  ·  {place}": name for name, place in self._places().items()}
        self._layouts.show(labels, reading.pick or next(iter(labels.values()), None))
        self._layouts.change(label=f"Layout ({len(reading.listed)} found)" if len(labels) > 1 else "Layout")

        operand = query.operand
        if self._asks_operand and reading.layout and not _listed_operand(operand, reading.operands):
            operand = None  # This text was read without it.
        stray = [] if _listed_operand(operand, reading.operands) else [str(operand)]
        operands: dict[str, str | None] = {name: name for name in (*reading.operands, *stray)}
        if not reading.operands or (wanted == "operand" and operand is None):
            operands = {"choose…" if reading.operands else "none": None} | operands
        self._operands.show(operands, operands.get(_listed_operand(operand, tuple(operands))))
        self._operands.set_visible(bool(reading.operands or operand))

        self._shape.show(query.shape or "", unless_typed=True)
        self._shape.change(
            invalid="Type one" if wanted == "shape" else "",
            hint=shape_text(reading.layout.shape) if reading.layout else "128x64?",
        )
        used = reading.layout.arch if reading.layout else None
        self._targets.show_target(query.arch, query.wave, used, wanted in ("arch", "wave"))

        takes_shape = reading.notation in ("cute", "triton", "formula") and ("shape" in always or self._sized)
        shown = {
            # Beside an operand, a lone name would crowd the row.
            self._layouts: len(labels) > 1 or ("pick" in always and not reading.operands),
            self._shape: takes_shape or bool(query.shape) or (wanted == "shape" and bool(reading.notation)),
            self._targets: "arch" in always or wanted == "wave" or (query.arch, query.wave) != (None, None),
        }
        for control, visible in shown.items():
            control.set_visible(visible)

    def _show(self) -> None:
        query, reading = self.query, self._reading
        self._show_files(query.files)
        self._show_choices()
        given = dict(query.define)
        fields = [self._name(name, given.get(name, "")) for name in dict.fromkeys((*given, *self._missing))]
        self._names.form = {"fields": fields, "revision": self._store.revision, "field": self._field}
        overridable = reading.notation == "ck" and bool(reading.listed or "pick" in self._always)
        self._names.visible = bool(fields) or (overridable and self._height is None)

    def _name(self, name: str, value: str) -> dict[str, Any]:
        need = self._needs.get(name, Need(name))
        return {
            "name": name,
            "value": value,
            "state": "missing" if not value else "unused" if name in self._reading.unused else "given",
            "hint": " or ".join(need.options[:4]) or _HINTS.get(need.kind, need.kind),
            "options": list(need.options or _OPTIONS.get(need.kind, ())),
            "why": need.why and f"Asked for because {need.why}.",
        }


def _listed_operand(operand: str | None, operands: tuple[str, ...]) -> str:
    """The listed spelling of an operand; for none, the default."""
    if operand is None:
        return operands[0] if operands else "none"
    return next((name for name in operands if name.lower() == operand.lower()), "")
