"""The tabs under the picture: wiring and arithmetic, operations, register moves, and CK's tables."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial

import panel as pn
import panel_material_ui as mui

from ...figures.figure import Chart
from ..chart import ChartPane
from ..components import report
from ..controls import Picker, TextBox
from ..markup import join, tag
from .state import TABS
from .store import Store

_TITLES = ("Wiring and arithmetic", "Operations", "Register moves", "CK's tables")
_A_LAYOUT = "its name in the source, or an encoding"
# For each step: its name in the picker, its field's label and hint, and how it reads once applied.
_STEPS = {
    "reduce": ("Reduce", "Dimensions", "those to remove, such as 1", "reduce over {}"),
    "slice": ("Slice", "Window", "begin:end for each dimension, such as :, 0:32", "slice [{}]"),
    "embed_inner": ("Embed another in it", "Inner layout", _A_LAYOUT, "embed {} in it"),
    "embed_outer": ("Embed it in another", "Outer layout", _A_LAYOUT, "embed it in {}"),
}
_GAP = {"gap": "8px"}


def _follow(store: Store, names: list[str], show: Callable[[], None]) -> None:
    store.param.watch(lambda *_: show(), names)
    show()


def _wiring(store: Store) -> pn.FlexBox:
    chart, selection = ChartPane(height=205), report(styles={"flex": "4 1 320px", "min-width": "0"})
    chart.pane.styles = {"flex": "5 1 440px", "min-width": "0"}
    _follow(
        store,
        ["picture", "dark"],
        lambda: chart.show(store.picture.wiring if store.picture else Chart(1, 1), store.dark),
    )
    _follow(store, ["selection"], lambda: setattr(selection, "object", store.selection))
    return pn.FlexBox(chart.pane, selection, gap="16px", sizing_mode="stretch_width")


def _operations(store: Store) -> pn.Column:
    chosen, applied = ["reduce"], report()

    def choose(step: str) -> None:
        chosen[0] = step
        operand.change(label=_STEPS[step][1], hint=_STEPS[step][2])
        picker.show({words[0]: name for name, words in _STEPS.items()}, step)

    def apply(_: object) -> None:
        if text := operand.text.strip():
            store.steps = (*store.steps, (chosen[0], text))
            operand.show("")

    def show() -> None:
        undo.disabled = not store.steps
        lines = (
            tag("p", f"{n}. ", tag("code", _STEPS[step][3].format(text)))
            for n, (step, text) in enumerate(store.steps, 1)
        )
        hint = "Operations apply in order to the picked layout, and every view shows their result. CK's tables has it as code."
        applied.object = join(*lines, tag("p.faint", hint))

    picker, operand = Picker("Operation", choose, width=170), TextBox("", entered=apply)
    buttons = {"margin": 0, "align": "center", "disable_elevation": True}
    undo = mui.Button(
        label="Undo last",
        variant="outlined",
        on_click=lambda _: setattr(store, "steps", store.steps[:-1]),
        **buttons,
    )
    choose("reduce")
    _follow(store, ["steps"], show)
    row = pn.Row(
        picker,
        operand,
        mui.Button(label="Apply", on_click=apply, **buttons),
        undo,
        sizing_mode="stretch_width",
        styles=_GAP,
    )
    return pn.Column(row, applied, sizing_mode="stretch_width", margin=(6, 0), styles=_GAP)


def _moves(store: Store) -> pn.Column:
    choose, verdicts = partial(setattr, store, "other"), report()
    picker, other = (
        Picker("From the source", choose, width=220),
        TextBox("Out distribution", choose, hint=_A_LAYOUT),
    )

    def show() -> None:
        names = {name: name for name, _ in store.answer.choices}
        picker.show(names, names.get(store.other, ""))
        other.show(store.other)
        hint = "The layout above is the in tensor. Give the out one, to see whether CK converts between them, and how."
        verdicts.object = store.moves or tag("p.faint", hint)

    _follow(store, ["answer", "other", "moves"], show)
    row = pn.Row(picker, other, sizing_mode="stretch_width", styles=_GAP)
    return pn.Column(row, verdicts, sizing_mode="stretch_width", margin=(6, 0), styles=_GAP)


def _tables(store: Store) -> pn.pane.HTML:
    pane = report()
    _follow(
        store, ["picture"], lambda: setattr(pane, "object", store.picture.tables if store.picture else "")
    )
    return pane


class Details(pn.viewable.Viewer):
    """Each tab is built when it is first opened, and then kept."""

    def __init__(self, store: Store) -> None:
        super().__init__()
        builders = dict(zip(TABS, (_wiring, _operations, _moves, _tables), strict=True))
        panels = {tab: pn.Column(sizing_mode="stretch_width", visible=False) for tab in TABS}
        bar = mui.TabMenu(
            items=list(_TITLES),
            active=0,
            margin=0,
            sx={"minHeight": 32, "& .MuiTab-root": {"minHeight": 32, "padding": "4px 12px"}},
        )
        bar.param.watch(lambda event: setattr(store, "tab", TABS[event.new or 0]), "active")

        @cache
        def build(tab: str) -> None:
            panels[tab].append(builders[tab](store))

        def show() -> None:
            build(store.tab)
            bar.active = TABS.index(store.tab)
            for tab, panel in panels.items():
                panel.visible = tab == store.tab

        _follow(store, ["tab"], show)
        self._column = pn.Column(bar, *panels.values(), sizing_mode="stretch_width", margin=0, styles=_GAP)

    def __panel__(self) -> pn.Column:
        return self._column
