"""The tabs under the picture: wiring and arithmetic, operations, register moves, CK's tables, and code."""

from __future__ import annotations

from typing import ClassVar

import panel as pn
import param

from ....layouts.core.errors import LayoutError
from ...figures.assets import stylesheet
from ...widgets import bound
from ...widgets.components import Component, column, rendered_by, report, row, wrapping
from ...widgets.controls import Button, CodeList, Picker, TextBox, tabbed
from ...widgets.markup import join, tag
from .jobs import OPERATION_WORDS
from .store import ExploreStore

_A_LAYOUT = "its name in the source, or an encoding"
# For each step: its name in the picker, and its field's label and hint.
_STEPS = {
    "reduce": ("Reduce", "Dimensions", "those to remove, such as 1"),
    "slice": ("Slice", "Window", "begin:end for each dimension, such as :, 0:32"),
    "embed_inner": ("Embed another in it", "Inner layout", _A_LAYOUT),
    "embed_outer": ("Embed it in another", "Outer layout", _A_LAYOUT),
}
_ABOUT_STEPS = "Operations apply in order to the picked layout. Every view shows their result, As code too."
_ABOUT_MOVES = (
    "The layout above is the in tensor. Give the out one, to see if CK converts between them, and how."
)


class Wiring(Component):
    shown = param.Dict({})
    dark = param.Boolean()
    _esm = rendered_by("wiring")
    _stylesheets: ClassVar = [stylesheet("wiring")]


def _wiring(store: ExploreStore) -> pn.Row:
    graph = Wiring(str, margin=0, styles={"flex": "5 1 440px", "min-width": "0"})
    selection = bound.html(store, "selection", styles={"flex": "4 1 320px", "min-width": "0"})

    def show() -> None:
        wiring = store.details.wiring
        graph.param.update(shown=dict(wiring), dark=store.dark, visible=bool(wiring))

    store.follow(["details", "dark"], show)
    return wrapping(graph, selection, gap="16px")


def _operations(store: ExploreStore) -> pn.Column:
    chosen, applied = ["reduce"], report()

    def choose(step: str) -> None:
        chosen[0] = step
        operand.change(label=_STEPS[step][1], hint=_STEPS[step][2])
        picker.show({words[0]: name for name, words in _STEPS.items()}, step)

    def apply(*_: object) -> None:
        if not (text := operand.text.strip()):
            raise LayoutError(f"fill in {_STEPS[chosen[0]][1]} first: {_STEPS[chosen[0]][2]}")
        store.type_in(steps=(*store.state.steps, (chosen[0], text)))
        operand.show("")

    def show() -> None:
        undo.change(disabled="" if store.state.steps else "No operation has been applied")
        words = (OPERATION_WORDS[step].format(text) for step, text in store.state.steps)
        lines = (tag("p", f"{number}. ", tag("code", text)) for number, text in enumerate(words, 1))
        applied.object = join(*lines, tag("p.faint", _ABOUT_STEPS))

    picker, operand = Picker("Operation", choose, width=170), TextBox("", entered=apply)
    undo = Button("Remove last", lambda: store.type_in(steps=store.state.steps[:-1]))
    choose("reduce")
    store.follow(["steps"], show)
    controls = row(picker, operand, Button("Apply", apply, "primary"), undo)
    return column(controls, applied, gap=8, padding="6px 0")


def _moves(store: ExploreStore) -> pn.Column:
    choose, verdicts = store.setter("other"), report()
    picker = Picker("From the source", choose, width=220)
    other = TextBox("Out distribution", choose, hint=_A_LAYOUT)

    def show() -> None:
        picker.show([entry.name for entry in store.reading.listed[:500]], store.state.other)
        other.show(store.state.other)
        verdicts.object = store.moves or tag("p.faint", _ABOUT_MOVES)

    store.follow(["answer", "other", "moves"], show)
    return column(row(picker, other), verdicts, gap=8, padding="6px 0")


def _tables(store: ExploreStore) -> pn.pane.HTML:
    pane = report()
    store.follow(["details"], lambda: setattr(pane, "object", store.details.tables))
    return pane


def _code(store: ExploreStore) -> CodeList:
    codes = CodeList()
    store.follow(["translations"], lambda: codes.show(store.translations))
    return codes


def details(store: ExploreStore) -> pn.Column:
    tabs = {
        "wiring": ("Wiring and arithmetic", _wiring),
        "operations": ("Operations", _operations),
        "moves": ("Register moves", _moves),
        "tables": ("CK's tables", _tables),
        "code": ("As code", _code),
    }
    return tabbed(store, "tab", tabs)
