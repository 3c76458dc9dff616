"""The block GEMM tab: a form, the product that it describes, and what that costs."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import panel as pn

from .....layouts.core.errors import LayoutError
from .....layouts.core.query import Query
from ....figures.colours import MODES
from ....figures.figure import Figure
from ....widgets import bound
from ....widgets.choices import Arrival
from ....widgets.components import Viewer, report
from ....widgets.controls import Code, Links, Picker, TextBox, Toggle
from ....widgets.figure_view import FigureView
from ....widgets.page import PageStore
from ....widgets.stale import mark_stale
from ....widgets.targets import target_title
from . import jobs
from .forms import FLAG, FORMS, Entries, Entry, Form
from .state import DEFAULTS, FIELDS, OPERANDS

_LONGEST_TEXT = 2000


def _row(*controls: Any) -> pn.FlexBox:
    return pn.FlexBox(*controls, gap="10px 8px", align_items="center", sizing_mode="stretch_width", margin=0)


class _FormView:
    """The controls of one form."""

    def __init__(self, form: Form, change: Callable[[str, str], None]) -> None:
        self._form = form
        self._controls = {
            key: self._control(entry, partial(change, key)) for key, entry in form.controls.items()
        }
        self.row = _row(*self._controls.values())

    @staticmethod
    def _control(entry: Entry, change: Callable[[str], None]) -> Picker | TextBox | Toggle:
        if entry.options == FLAG:
            return Toggle(entry.label, lambda on: change(FLAG[on]))
        if entry.options:
            return Picker(entry.label, change, entry.width)
        return TextBox(entry.label, lambda text: change(text.strip()), width=entry.width)

    def show(self, given: Entries, chosen: Query) -> None:
        for key, control in self._controls.items():
            options, value = self._form.options(key, given, chosen), given[key]
            control.set_visible(options is not None)
            if isinstance(control, Toggle):
                control.show(value == "true")
            elif isinstance(control, Picker):
                title = target_title if key == "arch" else str
                control.show({title(option): option for option in (*(options or ()), value)}, value)
            else:
                control.show(value, unless_typed=True)


class BlockGemmView(Viewer):
    """`store` has the fields of state.py. The builder waits for `use` to give it an instruction."""

    def __init__(self, store: PageStore) -> None:
        super().__init__()
        self._store, self._arrival = store, Arrival(store)
        self._chosen: Query | None = None
        self._answer: jobs.Answer | None = None  # About the form as it is now.
        self._asked: tuple[jobs.Question, int] | None = None
        self._answers = store.latest(self._answered, self._refused)
        self._selection = report(min_height=58)
        self._selections = store.latest(partial(setattr, self._selection, "object"))

        self._kinds = Links("Build from", partial(setattr, store, "gemm_form"), "segments")
        self._kinds.piece.styles = {"max-width": "100%", "overflow-x": "auto"}
        self._warps = Picker("Show warp", partial(setattr, store, "gemm_warp"), 80)
        self._forms: dict[str, _FormView] = {}
        self._form_area = pn.Column(sizing_mode="stretch_width", margin=(4, 0, 0, 0))
        self._headline, self._details, self._text = report(), report(), Code()
        self._figure = FigureView(store, partial(setattr, store, "gemm_selected"), min_height=400)
        findings = (self._headline, self._selection, self._text, self._details)
        scrolls = {
            "gap": "8px",
            "overflow-y": "auto",
            "min-height": "0",
            "width": "min(300px, 38%)",
            "flex": "none",
        }
        self._findings = pn.Column(
            *findings, sizing_mode="stretch_height", margin=0, styles=scrolls, visible=False
        )
        self._warps.set_visible(False)
        store.param.watch(lambda _: self._describe(), ["gemm_selected"])
        store.param.watch(lambda *_: self._refresh(), [*FIELDS.keys() - {"gemm_selected"}, "revision"])

    def __panel__(self) -> pn.Column:
        colours = bound.picker(self._store, "gemm_colour", "Colour by", MODES, 92)
        operands = bound.picker(self._store, "gemm_operand", "Hand over", OPERANDS, 80)
        return pn.Column(
            _row(self._kinds, colours, self._warps, operands),
            self._form_area,
            pn.Row(
                self._figure, self._findings, sizing_mode="stretch_both", margin=0, styles={"gap": "16px"}
            ),
            sizing_mode="stretch_both",
            margin=(8, 0, 0, 0),
            styles={"gap": "8px"},
        )

    def use(self, chosen: Query | None) -> None:
        """The instruction to build from, with its target and modifiers; None while it is being read."""
        self._chosen = chosen
        self._refresh()

    def offers(self) -> Query | None:
        return self._answer and self._answer.query._replace(operand=self._store.gemm_operand)

    def exports(self) -> Mapping[str, Callable[[], Figure]]:
        return (
            {"Block GEMM": partial(jobs.figure, self._question(self._answer.query))} if self._answer else {}
        )

    def _question(self, query: Query) -> jobs.Question:
        return jobs.Question(query, self._store.gemm_colour, self._store.gemm_warp, self._store.gemm_selected)

    def _entries(self) -> Entries:
        name, values = self._store.gemm_form, DEFAULTS | dict(self._store.gemm_entries)
        return FORMS[name].completed({key: values[f"{name}.{key}"] for key in FORMS[name].entries})

    def _change(self, name: str, key: str, value: str) -> None:
        if name != self._store.gemm_form:  # It was typed just before another form was opened.
            return
        form = FORMS[name]
        changes = {key: value, **form.following(key, {**self._entries(), key: value})}
        values = dict(self._store.gemm_entries) | {
            f"{name}.{key}": changes[key] for key in changes.keys() & form.entries
        }
        self._store.gemm_entries = tuple(
            pair for pair in sorted(values.items()) if pair not in DEFAULTS.items()
        )

    def _refresh(self) -> None:
        store, name, entries = self._store, self._store.gemm_form, self._entries()
        if store.tab != "gemm":
            return
        chosen = store.gemm_given if name == "given" else self._chosen or Query()
        if name not in self._forms:
            self._forms[name] = _FormView(FORMS[name], partial(self._change, name))
            self._form_area.append(self._forms[name].row)
        self._forms[name].show(entries, chosen)
        for other, form in self._forms.items():
            form.row.visible = other == name
        offered = (other for other in FORMS if other != "given" or other == name or store.gemm_given.text)
        self._kinds.show({FORMS[other].title: other for other in offered}, name)
        question = self._question(FORMS[name].query(entries, chosen))
        asked = question._replace(selected=None), store.revision
        if asked != self._asked and (name != "built" or self._chosen):
            self._asked = asked
            self._answers.run(partial(jobs.answer, question))

    def _answered(self, answer: jobs.Answer) -> None:
        self._answer, self._findings.visible, text = answer, True, answer.query.text
        mark_stale(None, self._figure, True, self._findings)
        self._figure.show(answer.picture)
        self._headline.object, self._details.object = answer.headline, answer.details
        self._text.show(text[:_LONGEST_TEXT], f"As text, for {answer.arch}", len(text) <= _LONGEST_TEXT)
        warps = {"all": None} | {str(warp): warp for warp in range(answer.warps)}
        self._warps.show(warps, None if "gemm_warp" in answer.lacking else self._store.gemm_warp)
        self._warps.set_visible(answer.warps > 1)
        self._arrival.answered(answer.lacking)
        self._describe()

    def _refused(self, error: LayoutError) -> None:
        self._answer = None
        if self._arrival.unanswered:
            self._findings.visible = False
            self._figure.show(None)
        mark_stale(error, self._figure, self._findings.visible, self._findings)

    def _describe(self) -> None:
        if self._answer is not None:
            self._figure.pin(self._store.gemm_selected)
            self._selections.run(partial(jobs.selected, self._answer.query, self._store.gemm_selected))
