"""The block GEMM tab: a form, the product that it describes, and what that costs."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import panel as pn

from ....layouts.core.errors import LayoutError
from ....layouts.core.query import Query
from ...figures.colours import MODES
from ...figures.figure import Figure, Pick
from .. import markup
from ..components import Viewer, report
from ..controls import Code, Links, Picker, TextBox, Toggle
from ..figure_view import FigureView
from ..page import PageStore
from . import jobs
from .forms import FLAG, FORMS, Entries, Entry, Form

_LONGEST_TEXT = 2000
_LOOK = {"kind": "built", "colour": "warp", "warp": "all", "operand": "C"}


def _row(*controls: Any) -> pn.FlexBox:
    return pn.FlexBox(*controls, gap="10px 8px", align_items="center", sizing_mode="stretch_width", margin=0)


class _FormView:
    """The controls of one form."""

    def __init__(self, form: Form, change: Callable[[str, str], None]) -> None:
        self._form = form
        self._controls = {
            key: self._control(entry, partial(change, key)) for key, entry in form.entries.items()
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
                control.show({option: option for option in (*(options or ()), value)}, value)
            else:
                control.show(value, unless_typed=True)


class BlockGemmView(Viewer):
    """`store` has the fields of state.py. The builder waits for `use` to give it an instruction."""

    def __init__(self, store: PageStore) -> None:
        super().__init__()
        self._store = store
        self._chosen: Query | None = None
        self._answer: jobs.Answer | None = None
        self._asked: tuple[Query, str, int | None] | None = None
        self._answers = store.latest(self._answered, self._refused)
        self._selections = store.latest(self._described, lambda _: None)

        self._kinds = Links("Build from", partial(self._set_look, "kind"), "segments")
        self._colours = Picker("Colour by", partial(self._set_look, "colour"), 92)
        self._warps = Picker("Show warp", partial(self._set_look, "warp"), 80)
        self._operands = Picker("Hand over", partial(self._set_look, "operand"), 80)
        self._forms: dict[str, _FormView] = {}
        self._form_area = pn.Column(sizing_mode="stretch_width", margin=(4, 0, 0, 0))
        self._problem = report(visible=False)
        self._headline, self._selection, self._details = report(), report(min_height=58), report()
        self._figure = FigureView(store, self._picked, min_height=400)
        self._text = Code()
        for waiting in (self._text, self._warps):
            waiting.set_visible(False)
        store.param.watch(lambda *_: self._refresh(), ["gemm", "gemm_given", "revision"])
        store.param.watch(lambda *_: self._describe(), ["gemm_pick"])
        self._refresh()

    def __panel__(self) -> pn.Column:
        scrolls = {"gap": "8px", "overflow-y": "auto", "min-height": "0"}
        findings = (self._headline, self._selection, self._text, self._details)
        beside = pn.Column(*findings, width=300, sizing_mode="stretch_height", margin=0, styles=scrolls)
        return pn.Column(
            _row(self._kinds, self._colours, self._warps, self._operands),
            self._form_area,
            self._problem,
            pn.Row(self._figure, beside, sizing_mode="stretch_both", margin=0, styles={"gap": "16px"}),
            sizing_mode="stretch_both",
            margin=(8, 0, 0, 0),
            styles={"gap": "8px"},
        )

    def use(self, chosen: Query) -> None:
        """The instruction that the builder starts from, with its target and modifiers."""
        self._chosen = chosen
        self._refresh()

    def offers(self) -> Query | None:
        return self._answer and self._answer.query._replace(operand=self._look("operand"))

    def exports(self) -> Mapping[str, Callable[[], Figure]]:
        if self._answer is None:
            return {}
        return {"Block GEMM": partial(jobs.figure, self._answer.query, *self._style, self._store.gemm_pick)}

    def _look(self, key: str) -> str:
        return str(dict(self._store.gemm).get(key, _LOOK[key]))

    @property
    def _kind(self) -> str:
        return self._look("kind") if self._look("kind") in self._offered else _LOOK["kind"]

    @property
    def _offered(self) -> list[str]:
        return [kind for kind in FORMS if kind != "given" or self._store.gemm_given]

    @property
    def _style(self) -> tuple[str, int | None]:
        warp = self._look("warp")
        return self._look("colour"), int(warp) if warp.isdecimal() and len(warp) < 3 else None

    def _entries(self) -> dict[str, str]:
        stored, entries = dict(self._store.gemm), FORMS[self._kind].entries
        return {key: stored.get(f"{self._kind}.{key}", entry.default) for key, entry in entries.items()}

    def _keep(self, changes: Mapping[str, str], defaults: Mapping[str, str]) -> None:
        merged = dict(self._store.gemm) | dict(changes)
        self._store.gemm = tuple((key, value) for key, value in merged.items() if value != defaults.get(key))

    def _set_look(self, key: str, value: str) -> None:
        self._keep({key: value}, _LOOK)

    def _change(self, key: str, value: str) -> None:
        kind, form = self._kind, FORMS[self._kind]
        changes = {key: value, **form.following(key, self._entries() | {key: value})}
        defaults = {f"{kind}.{name}": entry.default for name, entry in form.entries.items()}
        self._keep({f"{kind}.{name}": text for name, text in changes.items()}, defaults)

    def _refresh(self) -> None:
        kind, entries = self._kind, self._entries()
        chosen = self._store.gemm_given if kind == "given" else self._chosen or Query()
        if kind not in self._forms:
            self._forms[kind] = _FormView(FORMS[kind], self._change)
            self._form_area.append(self._forms[kind].row)
        self._forms[kind].show(entries, chosen)
        for name, form in self._forms.items():
            form.row.visible = name == kind
        self._kinds.show({FORMS[name].title: name for name in self._offered}, kind)
        self._colours.show({mode: mode for mode in MODES}, self._look("colour"))
        self._operands.show({name: name for name in "ABC"}, self._look("operand"))
        asked = (FORMS[kind].query(entries, chosen), *self._style)
        if asked != self._asked and (kind != "built" or self._chosen):
            self._asked = asked
            self._answers.run(partial(jobs.answer, *asked, self._store.gemm_pick))

    def _answered(self, answer: jobs.Answer) -> None:
        self._answer = answer
        self._problem.visible, self._figure.notice = False, ""
        self._figure.show(answer.picture)
        self._headline.object, self._details.object = answer.headline, answer.details
        self._text.show(
            answer.query.text[:_LONGEST_TEXT],
            f"As text, for {answer.arch}",
            len(answer.query.text) <= _LONGEST_TEXT,
        )
        self._text.set_visible(True)
        warps = {name: name for name in ("all", *map(str, range(answer.warps)))}
        self._warps.show(warps, warps.get(self._look("warp"), "all"))
        self._warps.set_visible(answer.warps > 1)
        self._describe()

    def _refused(self, error: LayoutError) -> None:
        self._problem.param.update(object=markup.problem(error), visible=True)
        self._figure.notice = "This is the last product that fitted." if self._answer else ""

    def _picked(self, pick: Pick | None) -> None:
        self._store.gemm_pick = pick

    def _described(self, text: str) -> None:
        self._selection.object = text

    def _describe(self) -> None:
        if self._answer is not None:
            self._figure.pin(self._store.gemm_pick)
            self._selections.run(partial(jobs.selected, self._answer.query, self._store.gemm_pick))
