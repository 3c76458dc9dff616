"""The planner: presets, a table of buffers or its TOML, and the changes that would fit."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Any, ClassVar

import param

from ....layouts.analysis.tmem.plan import Plan
from ....layouts.analysis.tmem.presets import PRESETS, Value
from ....layouts.core.errors import LayoutError
from ....layouts.core.query import Query
from ....layouts.hardware.tmem.geometry import ARCH, CAPACITY
from ....layouts.hardware.tmem.placement import ROLES
from ...figures.assets import stylesheet
from ...widgets import bound, markup
from ...widgets.components import Component, filling, rendered_by, report, row, show_if_any
from ...widgets.controls import Button, Picker, Table, TextBox
from ...widgets.editor_input import TextInput
from . import editing
from .jobs import FormValues, TmemAnswer
from .store import TensorMemoryStore
from .tab import Stepper, Tab

_PARAMETERS = max(len(preset.parameters) for preset in PRESETS.values())


class Buffers(Component):
    """Sends {row, key, text}, {add}, {remove}, {inspect} and {drop}."""

    shown = param.Dict({"rows": [], "columns": [], "mistake": None, "roles": list(ROLES)})
    _esm = rendered_by("buffers")
    _stylesheets: ClassVar = [stylesheet("buffers")]


class PlanTab(Tab):
    title = "Plan"

    def __init__(self, store: TensorMemoryStore) -> None:
        super().__init__(store)
        self._origin: tuple[str, dict[str, Value]] | None = None
        self._plans: list[Plan] = []
        self._presets = Picker("Preset", self._start)
        self._title = TextBox("Title", lambda title: self._edit({"title": title}), width=150, hint="none")
        self._steps = TextBox(
            "Steps' names", lambda steps: self._edit({"steps": steps}), hint="load; S; softmax"
        )
        self._arch = ARCH
        self._targets = Picker("Target", lambda arch: self._edit({"arch": arch}), width=130)
        self._parameters = [Picker("", partial(self._set, index)) for index in range(_PARAMETERS)]
        self._parameter_row = row(*self._parameters)
        self._editors = bound.segments(store, "editor", "Editor", {"Table": "table", "TOML": "toml"})
        self._table = Buffers(self._heard, sizing_mode="stretch_both", min_height=120, margin=0)
        self._problem = report(visible=False)
        self._text = TextInput(store, "plan", "Plan", "toml")
        self._fixes = Table(
            ["Click a change that would fit", "Columns"], self._apply, "26vh", "Changes that would fit"
        )
        self._fixes.set_visible(False)
        self._as_table = filling(row(self._title, self._steps), self._table, self._problem)
        self._as_text = filling(self._text)
        saving = store.runner(partial(store.host.save, "plan.toml"))
        save = Button("Save plan", lambda: saving.run(partial(editing.to_save, store.state.plan)))
        editors = self._as_table, self._as_text
        self.sidebar = filling(
            row(self._presets, self._targets),
            self._parameter_row,
            *editors,
            self._fixes,
            row(self._editors, save),
        )
        self._edits: list[dict[str, Any]] = []  # Those of the table that are not yet in the text.
        self._editing = store.runner(self._edited, self._not_edited)
        store.watch(["plan"], self._edits.clear)
        self._stepper = Stepper(store, "step")
        self.toolbar = self._stepper.row
        store.follow(["editor"], self._show_editor)

    @staticmethod
    @cache
    def example() -> Mapping[str, Any]:
        return {"plan": PRESETS["fa4-forward"].plan().to_toml()}

    def _start(self, name: str | None) -> None:
        """None is a blank plan, and "" the visitor's own."""
        if name is None:
            self.store.open_tab("plan", plan=editing.BLANK)
        elif name:
            self._open(name, {})

    def _open(self, name: str, values: Mapping[str, Value]) -> None:
        try:
            self.store.change(plan=replace(PRESETS[name].plan(**values), arch=self._arch).to_toml())
            self._origin = name, PRESETS[name].values(values)
        except LayoutError as error:
            self.store.host.complain(error)
        self._show_preset()

    def _set(self, index: int, value: Value) -> None:
        if self._origin and (parameters := PRESETS[self._origin[0]].parameters[index:]):
            self._open(self._origin[0], self._origin[1] | {parameters[0].name: value})

    def _apply(self, index: int) -> None:
        if not self._is_current():
            raise LayoutError("that change was for the plan as it was a moment ago; choose again")
        self._edit({"become": self._plans[index]})

    def _is_current(self) -> bool:
        return not self._edits and self.store.answered.plan == self.store.state.plan

    def _heard(self, message: dict[str, Any]) -> None:
        if "drop" in message:
            self.store.host.receive(message["drop"], self._text.drop)
        elif "inspect" in message:
            self._inspect(message["inspect"])
        else:
            self._edit(message)

    def _edit(self, edit: dict[str, Any]) -> None:
        self._edits.append(edit)
        self._editing.run(partial(editing.edited, self.store.state.plan, *self._edits))

    def _edited(self, text: str) -> None:
        if self._edits:  # Else another plan has come meanwhile.
            self._edits.clear()
            self.store.type_in(plan=text)

    def _not_edited(self, error: LayoutError) -> None:
        self._edits.clear()
        self.store.host.complain(error)

    def _inspect(self, index: object) -> None:
        buffers = self.store.answer.form.offers
        if not buffers:
            raise LayoutError("a buffer can be followed to its threads once the plan has no mistake")
        if type(index) is int and index in range(len(buffers)):
            query = Query.of(f"{buffers[index]}\nvia tcgen05.ld.sync.aligned.32x32b.x1.b32")
            query = query._replace(arch=None if self._arch == ARCH else self._arch)
            self.store.change(tab="access", access=query, selected=None)

    def _show_editor(self) -> None:
        self._as_table.visible = self.store.state.editor == "table"
        self._as_text.visible = self.store.state.editor == "toml"

    def _show_preset(self) -> None:
        name, values = self._origin or ("", {})
        titles = {preset.title: preset.name for preset in PRESETS.values()}
        self._presets.show(({} if name else {"Your own plan": ""}) | {"A blank plan": None} | titles, name)
        parameters = PRESETS[name].parameters if name else ()
        self._parameter_row.visible = bool(parameters)
        for index, picker in enumerate(self._parameters):
            picker.set_visible(index < len(parameters))
        for picker, parameter in zip(self._parameters, parameters, strict=False):
            picker.change(label=parameter.label)
            picker.show(parameter.choices, values[parameter.name])

    def _show_heading(self, form: FormValues) -> None:
        if form.heading and not self._edits:
            title, steps = form.heading
            self._title.show(title, unless_typed=True)
            if editing.step_names(self._steps.text) != steps:
                self._steps.show(editing.steps_text(steps))

    def show(self, answer: TmemAnswer) -> None:
        form, problem = answer.form, answer.problem
        self._origin, self._arch = form.preset, form.arch or self._arch
        self._targets.show({f"{arch} ({columns})": arch for arch, columns in CAPACITY.items()}, self._arch)
        self._show_preset()
        self._text.report(problem)
        shown: dict[str, Any] = {"rows": form.rows, "columns": list(form.columns), "mistake": form.mistake}
        shown["revision"] = self.store.revision
        self._table.shown = self._table.shown | shown
        show_if_any(self._problem, markup.problem(problem))
        self._show_heading(form)
        self._plans = [plan for _, _, plan in form.fixes]
        self._fixes.show([fix[:2] for fix in form.fixes])
        self._fixes.set_visible(bool(form.fixes))
        if form.steps is not None:
            self._stepper.show(form.steps, answer.lacking)
