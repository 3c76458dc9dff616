"""The sidebar: a tab for each thing that can be checked, and the button that starts its probes."""

from __future__ import annotations

from functools import partial
from typing import Any

import panel as pn

from ....layouts.core.wording import plural
from ....layouts.probes.report import Card
from ...states import ROLES
from ...widgets import bound
from ...widgets.access_controls import axes_control, role_controls
from ...widgets.components import column, filling, report, row, show_if_any
from ...widgets.controls import Button, Links, Picker, tabbed
from ...widgets.editor_input import TextInput
from ...widgets.layout_input import LayoutInput
from ...widgets.markup import Html, join, problem, tag
from .examples import examples
from .plans import OPERANDS, TABS
from .running import Progress
from .store import NOT_ALLOWED, ConfirmStore

_TARGETS = (
    *("sm_80", "sm_89", "sm_90", "sm_100", "sm_107", "sm_110", "sm_120"),
    *("gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1200", "gfx1250", "gfx1251"),
)
_COMMAND = "tilescope confirm --report FILE"
_WORDS = {"All": "", "Fragments": "fragments", "Swizzles": "swizzles", "Banks": "banks", "TMEM": "tmem"}
_ABOUT = {
    "suite": "Runs every instruction, swizzle and bank rule of the card, and compares what it does with "
    "what tilescope draws. Each probe must also reject a deliberately wrong map.",
    "layout": "Compiles a kernel from the layout's digits, and loads a tagged tile through the memory.",
    "operand": "Fills the real instruction's registers as your layout says, and checks the product.",
    "banks": "Times your accesses by the GPU's clock, before and after the fix.",
}


def _bar(progress: Progress) -> Html:
    bad = f", {progress.bad} not passed" if progress.bad else ""
    count = f"{progress.done} of {progress.total}{bad} · " if progress.total else ""
    amounts = {"value": str(progress.done), "max": str(progress.total)} if progress.done else {}
    clipped = "overflow: hidden; white-space: nowrap; text-overflow: ellipsis"
    return join(
        tag("progress", style="width: 100%; accent-color: #0072b2", **amounts),
        tag("p.faint", count, progress.doing, role="status", style=clipped),
    )


class Launcher:
    def __init__(self, store: ConfirmStore) -> None:
        self._store = store
        self._where = Picker("Card", self._choose)
        self._start = Button("Run", store.start, "primary")
        self._cancel = Button("Cancel", store.cancel)
        self._notice = report()
        store.follow(["tab", "survey", "card", "arch", "answer", "progress", "trouble"], self._show)

    def __panel__(self) -> pn.Column:
        return column(self._notice, row(self._where, self._start, self._cancel))

    def _choose(self, choice: Card | str) -> None:
        with self._store.batch():
            self._store.publish(card=choice if isinstance(choice, Card) else None)
            if isinstance(choice, str):
                self._store.change(arch=choice)

    def _words(self) -> Html:
        store = self._store
        if store.progress:
            return _bar(store.progress)
        if error := store.trouble or store.answer.problem:
            return problem(error)
        if not store.allowed:
            return tag("p.remark", NOT_ALLOWED)
        if store.survey is None:
            return tag("p.faint", "Looking for cards…")
        if store.survey.usable:
            return join()
        unknown = (f"There are no probes for {card}." for card in store.survey.cards)
        reasons = (
            tag("p", reason, style="white-space: pre-wrap; overflow-wrap: anywhere")
            for reason in (*store.survey.missing, *unknown)
        )
        hint = tag("p", "Where there is one, run ", tag("code", _COMMAND), ", and open that file here.")
        title = tag("summary", tag("b", "This machine has no usable GPU"), style="cursor: pointer")
        unfolded = {"open": ""} if store.state.tab == "suite" else {}
        return tag("details.remark.warning", title, *reasons, hint, **unfolded)

    def _obstacle(self) -> str:
        store = self._store
        if not store.allowed:
            return NOT_ALLOWED
        if store.survey is None:
            return "The cards are still being looked for"
        return "" if store.answer.names else "The form gives no probes yet"

    def _show(self) -> None:
        store = self._store
        cards = store.survey.usable if store.survey else ()
        options: dict[str, Any] = {f"{number}: {card}": card for number, card in enumerate(cards)}
        targets = dict.fromkeys((*_TARGETS, *filter(None, [store.state.arch])))
        options |= {f"None: only compile for {target}": target for target in targets}
        self._where.show(options, store.card or store.target)
        count = f" {plural(len(store.answer.names), 'probe')}" if store.answer.names else ""
        self._start.change(label=("Run" if store.card else "Compile") + count, disabled=self._obstacle())
        self._start.set_visible(store.progress is None)
        self._cancel.set_visible(store.progress is not None)
        show_if_any(self._notice, self._words())


def _layout(store: ConfirmStore, field: str, title: str, height: int, **options: Any) -> LayoutInput:
    return LayoutInput(store, field, title, height, always=("shape", "arch"), **options)


def _memory_text(store: ConfirmStore, field: str, title: str, placeholder: str) -> TextInput:
    box = TextInput(store, field, title, height=74, placeholder=placeholder)
    store.follow(["answer"], lambda: box.report(store.answer.mistakes.get(field)))
    return box


def _memory(store: ConfirmStore) -> list[Any]:
    tile = bound.text_box(store, "shape", "Tile", "128x64"), bound.text_box(store, "dtype", "Type", "f16")
    return [
        _memory_text(store, "memory", "Memory", "row_major, pad(8), Swizzle<3,3,3>, a formula…"),
        row(*tile, axes_control(store)),
    ]


def _suite(store: ConfirmStore) -> list[Any]:
    groups = Links("Only", store.setter("words"))
    groups.show(_WORDS)
    return [bound.text_box(store, "words", "Probes", "all, or words such as: wgmma bf16"), groups]


def _staged(store: ConfirmStore) -> list[Any]:
    return [_layout(store, "layout", "Layout", 190), *_memory(store)]


def _operand(store: ConfirmStore) -> list[Any]:
    paired = bound.toggle(store, "paired", "With my own B")
    partner = column(_layout(store, "partner", "Your B", 120))

    def show() -> None:
        paired.set_visible(store.state.operand != "B")
        partner.visible = store.state.paired and store.state.operand != "B"

    store.follow(["operand", "paired"], show)
    operand = bound.picker(store, "operand", "As", OPERANDS, 64)
    return [
        bound.text_box(store, "instruction", "Instruction", "PTX, a mnemonic, a builtin or a CuTe atom"),
        row(operand, bound.toggle(store, "transposed", "Transpose"), paired),
        _layout(store, "layout", "Operand", 170),
        partner,
    ]


def _banks(store: ConfirmStore) -> list[Any]:
    roles = (
        _layout(
            store, role, role.title(), 90, controls=role_controls(store, role), asks_operand=role == "read"
        )
        for role in ROLES
    )
    return [*_memory(store), *roles, _memory_text(store, "fix", "Fix", "Empty: the solver's best.")]


_FIELDS = {"suite": _suite, "layout": _staged, "operand": _operand, "banks": _banks}


def _tab(name: str, store: ConfirmStore) -> pn.Column:
    titles = [example.title for example in examples().values() if example.form.tab == name]
    about = report(object=tag("p.faint", _ABOUT[name]))
    return column(bound.example_list(store, titles, store.open_example), about, *_FIELDS[name](store))


def form(store: ConfirmStore) -> pn.Column:
    tabs = {name: (title, partial(_tab, name)) for name, title in TABS.items()}
    return filling(tabbed(store, "tab", tabs, store.open_tab, fill=True), Launcher(store))
