"""The sidebar: a tab for each thing that can be checked, above the launcher."""

from __future__ import annotations

from functools import partial
from typing import Any

import panel as pn

from ...states import ROLES
from ...widgets import bound
from ...widgets.access_controls import axes_control, role_controls
from ...widgets.components import column, filling, report, row
from ...widgets.controls import Links, Tabs
from ...widgets.layout_input import LayoutInput, TextInput
from ...widgets.markup import tag
from .examples import examples
from .launcher import Launcher
from .plans import OPERANDS, TABS
from .store import ConfirmStore

_WORDS = {"All": "", "Fragments": "fragments", "Swizzles": "swizzles", "Banks": "banks", "TMEM": "tmem"}
_ABOUT = {
    "suite": "Runs every instruction, swizzle and bank rule of the card, and compares what it does with "
    "what tilescope draws. Each probe must also reject a deliberately wrong map.",
    "layout": "Compiles a kernel from the layout's digits, and loads a tagged tile through the memory.",
    "operand": "Fills the real instruction's registers as your layout says, and checks the product.",
    "banks": "Times your accesses by the GPU's clock, before and after the fix.",
}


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


def _tab(store: ConfirmStore, name: str) -> pn.Column:
    titles = [example.title for example in examples().values() if example.form.tab == name]
    about = report(object=tag("p.faint", _ABOUT[name]))
    return column(bound.gallery(store, titles, store.open_example), about, *_FIELDS[name](store))


def form(store: ConfirmStore) -> pn.Column:
    tabs = {name: (title, partial(_tab, store, name)) for name, title in TABS.items()}
    return filling(Tabs(store, "tab", tabs, store.open_tab, fill=True), Launcher(store))
