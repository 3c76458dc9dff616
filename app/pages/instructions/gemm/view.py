"""The block GEMM tab: a form, the product that it describes, and what that costs."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import panel as pn

from .....layouts.core.query import Query
from ....figures.assets import stylesheet
from ....figures.colours import MODES
from ....widgets import bound
from ....widgets.components import report, wrapping
from ....widgets.controls import Code, Links, Picker, TextBox, Toggle, labelled
from ....widgets.figure_view import FigureView, notice_for
from ....widgets.targets import target_title
from ..store import InstructionsStore
from .forms import DEFAULTS, FLAG, FORMS, Entries, Entry, Form, entries_of

_LONGEST_TEXT = 2000  # Characters of the GEMM's text that are shown.


def _row(*controls: Any) -> pn.Row:
    return wrapping(*controls, align_items="center")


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


def _styled(name: str) -> dict[str, Any]:
    return {"css_classes": [name], "stylesheets": [stylesheet("instructions")]}


class BlockGemmView:
    def __init__(self, store: InstructionsStore) -> None:
        self._store = store
        self._selection = bound.html(store, "gemm_selection", min_height=58)
        self._kinds = Links("Build from", store.setter("gemm_form"), "segments")
        self._kinds.box.styles = {"max-width": "100%", "overflow-x": "auto"}
        self._warps = Picker("Show warp", store.setter("gemm_warp"), 80)
        self._forms: dict[str, _FormView] = {}
        self._form_area = pn.Column(sizing_mode="stretch_width", margin=(4, 0, 0, 0))
        self._headline, self._details, self._text = report(), report(), Code()
        self._figure = FigureView(store, store.setter("gemm_selected"), min_height=400)
        findings = (self._headline, self._selection, self._text, self._details)
        scrolls = {
            "gap": "8px",
            "overflow-y": "auto",
            "min-height": "0",
            "width": "min(300px, 38%)",
            "flex": "none",
        }
        self._findings = pn.Column(
            *findings,
            sizing_mode="stretch_height",
            margin=0,
            styles=scrolls,
            visible=False,
            **_styled("gemm-findings"),
        )
        self._warps.set_visible(False)
        store.follow(["answer", "gemm_form", "gemm_entries", "gemm_given"], self._show_form)
        store.follow_tab("gemm", self._show_answer)
        store.watch(["gemm_selected"], lambda: self._figure.pin(store.state.gemm_selected))

    def __panel__(self) -> pn.Column:
        colours = bound.picker(self._store, "gemm_colour", "Colour by", MODES, 92)
        operands = bound.picker(self._store, "gemm_operand", "Hand over", ("A", "B", "C"), 80)
        return pn.Column(
            _row(self._kinds, colours, self._warps, operands),
            self._form_area,
            pn.Row(
                self._figure,
                self._findings,
                sizing_mode="stretch_both",
                margin=0,
                styles={"gap": "16px"},
                **_styled("gemm-row"),
            ),
            sizing_mode="stretch_both",
            margin=(8, 0, 0, 0),
            styles={"gap": "8px"},
            **_styled("gemm"),
        )

    def _change(self, name: str, key: str, value: str) -> None:
        if name != self._store.state.gemm_form:  # It was typed just before another form was opened.
            return
        form = FORMS[name]
        changes = {key: value, **form.following(key, {**entries_of(self._store.state), key: value})}
        values = dict(self._store.state.gemm_entries) | {
            f"{name}.{key}": changes[key] for key in changes.keys() & form.entries
        }
        entries = tuple(pair for pair in sorted(values.items()) if pair not in DEFAULTS.items())
        self._store.type_in(gemm_entries=entries)

    def _show_form(self) -> None:
        store, name, entries = self._store, self._store.state.gemm_form, entries_of(self._store.state)
        chosen = store.sides[0].query() if store.sides else store.state.chosen
        if name not in self._forms:
            self._forms[name] = _FormView(FORMS[name], partial(self._change, name))
            self._form_area.append(self._forms[name].row)
        self._forms[name].show(entries, chosen)
        for other, form in self._forms.items():
            form.row.visible = other == name
        offered = (
            other for other in FORMS if other != "given" or other == name or store.state.gemm_given.text
        )
        self._kinds.show({FORMS[other].title: other for other in offered}, name)

    def _show_answer(self) -> None:
        store, picture = self._store, self._store.gemm
        self._figure.box.notice = notice_for(store)
        self._findings.visible = picture is not None
        self._figure.show(picture.drawn if picture else None)
        if picture is None or store.stale:
            return
        text = picture.query.text
        self._headline.object, self._details.object = picture.headline, picture.details
        self._text.show(text[:_LONGEST_TEXT], f"As text, for {picture.arch}", len(text) <= _LONGEST_TEXT)
        warps = {"all": None} | labelled(range(picture.warps))
        self._warps.show(warps, None if "gemm_warp" in store.answer.lacking else store.state.gemm_warp)
        self._warps.set_visible(picture.warps > 1)
        self._figure.pin(store.state.gemm_selected)
