"""From a report and what is chosen in it to all that the page shows. Nothing here traces or compiles."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ....layouts.analysis.check.report import Operand, Window
from ....layouts.core.errors import LayoutError
from ....layouts.core.layout import Layout
from ....layouts.core.wording import capitalised
from ....layouts.notations import translate
from ....layouts.notations.memory import writing
from ...figures import kernel as figures
from ...figures.figure import Figure, Numbers, Pick
from ...figures.kernel.focus import Focus
from ...figures.kernel.pictures import PICTURES
from ...figures.kernel.state import stages_in
from ...figures.payload import Drawn, drawn
from ...figures.thumbnail import thumbnail
from ...states import KernelState, ViewState
from ...widgets.answers import Answer, Codes
from ...widgets.gallery import Card
from . import flow, handing, reports
from .gallery import examples, report_of

Element = tuple[str, tuple[int, ...]]


class Elements(NamedTuple):
    """The element in each cell of a grid, as a row-major number in its tile."""

    window: Window
    numbers: Numbers

    def at(self, pick: Pick) -> Element | None:
        rows, columns = self.numbers.shape
        if pick.row >= rows or pick.column >= columns or (number := self.numbers[pick.row, pick.column]) < 0:
            return None
        own = [int(index) for index in np.unravel_index(number, self.window.shape)]
        return self.window.tensor, self.window.in_tensor(own)


@dataclass(frozen=True, kw_only=True)
class KernelPicture:
    headline: str  # HTML, as are `detail`, `element` and `remarks`.
    detail: str
    element: str
    remarks: str
    flow: str  # As JSON, since Bokeh would check and convert every entry.
    marks: list[dict[str, Any]]
    chosen: set[str]  # The keys of the stage and the problem in view.
    views: list[str]
    view: str
    drawn: Drawn | None
    elements: dict[str, Elements]  # By panel.
    codes: Codes
    fixes: list[tuple[str, str, str]]  # Each is a name, a label, and the offset as C.
    pages: list[str]  # Those that the stage can be opened in.
    report: str  # The one that this is a picture of.
    is_traced: bool  # Else it was read from a unit's types, which takes its compile command.
    lacks_widths: bool
    name: str
    arch: str


KernelAnswer = Answer[KernelPicture]


def _focus(state: KernelState) -> Focus:
    return Focus(stages_in(state.report), state)


def _translations(layout: Layout, name: str) -> Codes:
    found = []
    for notation, title in translate.NOTATIONS.items():
        try:
            found.append((f"{name} in {title}", layout.to(notation), True))
        except LayoutError as error:
            found.append((f"{name} in {title}", error.problem, False))
    return sorted(found, key=lambda code: not code[2])


def _codes(focus: Focus) -> Codes:
    found: list[tuple[str, str, bool]] = []
    if declared := focus.stage and focus.stage.where and focus.stage.where.declared:
        texts = ((f"The {declared.kind}", declared.distribution), *declared.tensors)
        found += [
            (f"{capitalised(name)}, as the compiler has it", text, True) for name, text in texts if text
        ]
    for view in focus.stage.views if focus.stage else ():
        if view.layout:
            found += _translations(view.layout, view.role if isinstance(view, Operand) else "Layout")
    memories = {"Tile": focus.tile and focus.tile.memory, "Fixed tile": focus.fix and focus.fix.memory}
    for name, memory in memories.items():
        for notation, code in (writing.as_code(memory) if memory else {}).items():
            found.append((f"{name} in {writing.NOTATIONS[notation]}", str(code), isinstance(code, str)))
    return found


@lru_cache(16)
def answer(state: KernelState) -> KernelAnswer:
    """`state` has the report, and no source."""
    if not state.report:
        return Answer()
    focus = _focus(state)
    picture = PICTURES[focus.view](focus) if focus.view in PICTURES else None
    grids = picture.figure.grids if picture else ()
    shown = flow.flow(focus)
    return Answer(
        picture=KernelPicture(
            headline=reports.headline(focus.kernel),
            detail=reports.detail(focus),
            element=reports.element(focus),
            remarks=reports.remarks(focus),
            flow=json.dumps(shown),
            marks=flow.line_marks(focus),
            chosen={shown["chosen"], *(one["key"] for one in shown["problems"] if one["chosen"])},
            views=focus.views,
            view=focus.view,
            drawn=picture and drawn(picture.figure),
            elements={
                grid.name: Elements(picture.windows[grid.name], grid.keys["element"])
                for grid in grids
                if picture and grid.name in picture.windows
            },
            codes=_codes(focus) if focus.view == "code" else (),
            fixes=[
                (fix.memory.name, reports.fix_label(focus.tile, fix), fix.code)
                for fix in focus.fixes
                if focus.tile and focus.view != "element"
            ],
            pages=list(handing.offered(focus)),
            report=state.report,
            is_traced=not any(one.declared for one in focus.kernel.accesses),
            lacks_widths=any(one.upper_bound for one in focus.kernel.accesses),
            name=focus.kernel.name,
            arch=focus.kernel.arch,
        )
    )


def handed(state: KernelState, page: str) -> ViewState:
    """The state of another page that shows the chosen stage."""
    offered = handing.offered(_focus(state))
    if page not in offered:
        raise LayoutError(f"this line has nothing for {page}")
    return offered[page]()


def cards() -> list[Card]:
    """Each example's first picture, under what it shows."""
    found = []
    for key, example in examples().items():
        focus = _focus(KernelState(report=report_of(key)))
        group = (
            "Bugs" if focus.kernel.problems else "Bank conflicts" if focus.kernel.ways > 1 else "Done well"
        )
        found.append(Card(example.title, group, thumbnail(PICTURES[focus.view](focus).figure)))
    return sorted(found, key=lambda card: card.group)


def figure(state: KernelState, view: str) -> Figure:
    return figures.figure_of(_focus(state), view)


def drawn_state(state: KernelState, view: str) -> KernelState:
    return replace(state, view=view) if view in PICTURES else state
