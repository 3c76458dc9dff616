"""The verdict, the way that data takes, and the chosen line's picture."""

from __future__ import annotations

from typing import Any, ClassVar

import panel as pn
import param

from ....layouts.core.errors import LayoutError, MissingOption
from ....layouts.core.wording import all_of, coordinate, sentence
from ....layouts.tracing.launch import MissingArguments
from ...figures.assets import stylesheet
from ...figures.kernel import read_element
from ...figures.kernel.focus import TITLES
from ...widgets import markup
from ...widgets.components import Component, column, main_column, rendered_by, report, row, show_if_any
from ...widgets.controls import Button, Code, CodeList, Links, TextBox
from ...widgets.figure_view import FigureView
from ...widgets.markup import tag
from ...widgets.wording import page_words
from .jobs import KernelPicture
from .store import KernelStore, Status

_EMPTY = "Paste or drop a kernel, or choose an example."
_STORED = "This is a stored report; it was not made just now."
_BOUNDS = "Some counts are upper bounds, since ptxas has not seen this text. Check again to ask it."
_MOST_NAMED = 3
_HELD = (
    "This source may have come with a link, so nothing has compiled it. A compiler can read this "
    "machine's files: if the source is not yours, look it over first."
)
_REFUSED = (
    "This server compiles source only for a visitor on its own machine, unless it is started with "
    "--allow-remote-compiling. Drop the kernel's PTX (nvcc -ptx -lineinfo), its assembly, or the report of "
    "tilescope check --json."
)


class FlowBox(Component):
    """Sends {chosen}."""

    flow = param.String(doc="JSON, as flow.py makes it.")
    _esm = rendered_by("kernel_flow")
    _stylesheets: ClassVar = [stylesheet("kernel_flow")]


def _words(**params: Any) -> pn.pane.HTML:
    pane = report(**params)
    pane.stylesheets = [stylesheet("reports", "kernel")]
    return pane


def _failure(problem: LayoutError | None) -> str:
    if isinstance(problem, MissingArguments):
        return markup.remarks([f"To run it, fill in {all_of(problem.names)} in the form under the source."])
    if isinstance(problem, MissingOption):
        control = "Target" if problem.option == "arch" else problem.option
        return markup.remarks(
            [f"Choose the {control} in the form under the source. {sentence(page_words(problem))}"]
        )
    return markup.problem(problem)


def _notice(store: KernelStore) -> str:
    """Why what is on show is not a report that was just made of the source."""
    if store.status in (Status.STORED, Status.CURRENT) and store.answer.problem:
        return markup.problem(store.answer.problem)
    unseen = [] if store.stale else store.unseen[:_MOST_NAMED]
    lines = [f"Drop {all_of(unseen)} here to see the marks on the source."] if unseen else []
    bounds = [_BOUNDS] if store.could_be_exact else []
    return {
        Status.EMPTY: markup.remarks((), [_EMPTY]),
        Status.CURRENT: markup.remarks((), [] if store.example else lines + bounds),
        Status.STORED: markup.remarks((), [" ".join([_STORED, *lines])]),
        Status.CHECKING: tag(
            "p.working", "Compiling and tracing…" if store.needs_compiler else "Tracing…", role="status"
        ),
        Status.HELD: markup.remarks([_HELD]),
        Status.REFUSED: markup.remarks([_REFUSED]),
        Status.FAILED: _failure(store.outcome.problem),
    }[store.status]


class PictureView:
    def __init__(self, store: KernelStore) -> None:
        self._store = store
        self._shown: KernelPicture | None = None
        self._typed: tuple[object, ...] = ()  # The element that the box's text names.
        self._notice = _words(align="center", styles={"flex": "1 1 260px", "--answer": "1"})
        self._check = Button("Compile and check", store.check_here, "primary")
        self._banner = row(self._notice, self._check, flex_wrap="wrap")
        self._headline, self._detail, self._element, self._remarks = (_words() for _ in range(4))
        self._flow = FlowBox(
            lambda message: store.choose(str(message.get("chosen"))), sizing_mode="stretch_width", margin=0
        )
        self._fix, self._fixes = Code(), Links("Other fixes", store.setter("fix"))
        self._tabs = Links("", store.setter("view"), "tabs")
        self._tabs.box.styles = {"flex": "1 1 280px"}
        self._follow = TextBox("Follow", self._follow_text, width=150, hint="click a cell, or A(3, 5)")
        self._view = FigureView(store, store.follow_pick, min_height=270)
        self._codes, self._pages = CodeList(), Links("Open in", store.hand_over)
        top = (
            self._headline,
            self._flow,
            self._detail,
            self._fix,
            row(self._tabs, self._follow, flex_wrap="wrap"),
        )
        self._top = column(*top, self._element, self._view, self._codes, gap=7)
        self._whole = column(self._top, row(self._pages, self._fixes, flex_wrap="wrap"), self._remarks, gap=7)
        store.follow(["answer", "picture", "status", "outcome"], self._show)
        store.follow(["tensor", "at"], self._show_element)

    def __panel__(self) -> pn.Column:
        return main_column(self._banner, self._whole, gap=6, position="relative")

    def _follow_text(self, text: str) -> None:
        try:
            self._typed = tensor, at = read_element(text) if text.strip() else ("", None)
        except LayoutError:
            self._follow.change(invalid="Such as A(3, 5)")
        else:
            self._follow.change(invalid="")
            self._store.change(tensor=tensor, at=at, view="" if at is None else "element")

    def _show_element(self) -> None:
        state = self._store.state
        if (state.tensor, state.at) != self._typed:
            self._typed = state.tensor, state.at
            self._follow.show("" if state.at is None else f"{state.tensor}{coordinate(state.at)}")
            self._follow.change(invalid="")

    def _show(self) -> None:
        store = self._store
        self._notice.object = notice = _notice(store)
        self._banner.visible = bool(notice)
        # While one types, the notice lies over the page, so that nothing jumps.
        floats = {"position": "absolute", "z-index": "2", "width": "auto", "right": "16px"}
        plain = {"position": "static", "z-index": "auto", "width": "100%", "right": "auto"}
        self._banner.styles = self._banner.styles | (floats if store.status is Status.CHECKING else plain)
        may_check = store.has_source and (store.is_allowed or not store.needs_compiler)
        may_check &= store.status is Status.HELD or bool(store.picture and store.picture.is_traced)
        is_due = store.status in (Status.HELD, Status.STORED) or (store.could_be_exact and not store.stale)
        self._check.set_visible(is_due and may_check)
        self._check.change(label="Compile and check" if store.needs_compiler else "Check again")
        self._whole.visible = store.picture is not None
        if store.picture is not None and store.picture is not self._shown:
            self._shown = store.picture
            self._show_picture(store.picture)

    def _show_picture(self, picture: KernelPicture) -> None:
        self._headline.object, self._remarks.object = picture.headline, picture.remarks
        show_if_any(self._detail, picture.detail)
        show_if_any(self._element, picture.element)
        self._flow.flow = picture.flow
        number = self._store.state.fix if self._store.state.fix in range(len(picture.fixes)) else 0
        self._fix.set_visible(bool(picture.fixes))
        if picture.fixes:
            _, label, code = picture.fixes[number]
            self._fix.show(code, label)
            is_long = "\n" in code  # It then follows the picture.
            self._fix.box.styles = {"order": "1" if is_long else "0"}
        self._fixes.show({name: index for index, (name, _, _) in enumerate(picture.fixes) if index != number})
        self._tabs.show({TITLES[name]: name for name in picture.views}, picture.view)
        self._view.box.visible = picture.drawn is not None
        height = "min(100dvh - 100px, 860px)" if picture.drawn else "0"
        self._top.styles = self._top.styles | {"min-height": height}
        self._view.show(picture.drawn)
        self._codes.show(picture.codes)
        self._pages.show({title: title for title in picture.pages})
