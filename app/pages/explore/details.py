"""The tabs under the picture: wiring and arithmetic, operations, register moves, CK's tables, and code."""

from __future__ import annotations

from functools import partial
from typing import ClassVar, NamedTuple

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


class _StepWords(NamedTuple):
    title: str  # In the list of operations.
    label: str  # Of the box for its operand.
    hint: str


# No link holds an operation that has yet to be applied, so the browser keeps it for the next session.
_KEPT_STEP, _KEPT_OPERAND = "explore step", "explore operand"
_A_LAYOUT = "its name in the source, or an encoding"
_STEPS = {
    "reduce": _StepWords("Reduce", "Dimensions", "those to remove, such as 1"),
    "slice": _StepWords("Slice", "Window", "begin:end for each dimension, such as :, 0:32"),
    "embed_inner": _StepWords("Embed another in it", "Inner layout", _A_LAYOUT),
    "embed_outer": _StepWords("Embed it in another", "Outer layout", _A_LAYOUT),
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
    kept, applied = store.host.kept, report()
    chosen = kept[_KEPT_STEP] if kept.get(_KEPT_STEP) in _STEPS else "reduce"

    def show_chosen() -> None:
        operand.change(label=_STEPS[chosen].label, hint=_STEPS[chosen].hint)
        picker.show({words.title: step for step, words in _STEPS.items()}, chosen)

    def choose(step: str) -> None:
        nonlocal chosen
        chosen = step
        store.host.keep(_KEPT_STEP, step)
        show_chosen()

    def apply(*_: object) -> None:
        if not (text := operand.text.strip()):
            raise LayoutError(f"fill in {_STEPS[chosen].label} first: {_STEPS[chosen].hint}")
        store.type_in(steps=(*store.state.steps, (chosen, text)))
        operand.show("")
        keep_operand("")

    def show() -> None:
        undo.change(disabled="" if store.state.steps else "No operation has been applied")
        words = (OPERATION_WORDS[step].format(text) for step, text in store.state.steps)
        lines = (tag("p", f"{number}. ", tag("code", text)) for number, text in enumerate(words, 1))
        applied.object = join(*lines, tag("p.faint", _ABOUT_STEPS))

    keep_operand = partial(store.host.keep, _KEPT_OPERAND)
    picker, operand = Picker("Operation", choose, width=170), TextBox("", keep_operand, apply)
    undo = Button("Remove last", lambda: store.type_in(steps=store.state.steps[:-1]))
    operand.show(kept.get(_KEPT_OPERAND, ""))
    show_chosen()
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
