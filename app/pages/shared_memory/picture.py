"""The finding, the fix, and the picture of one phase."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import panel as pn

from ....layouts.core.errors import MissingSymbols
from ..components import Viewer, report, row
from ..controls import Button, Links, Numbers, Toggle
from ..figure_view import FigureView
from .jobs import Picture
from .store import Store


class PictureView(Viewer):
    def __init__(self, store: Store, confirm: Callable[[], None]) -> None:
        super().__init__()
        self._store, self._shown = store, None
        self._finding, self._advice, self._step = report(), report(align="center"), report()
        self._apply = Button("Apply the best fix", store.apply_fix, "primary")
        self._undo = Button("Undo", store.undo_fix)
        self._confirm = Button("Time it on a GPU", confirm)
        self._accesses = Links("", store.show_access, "segments")
        self._instruction = Numbers("Instruction", "", 118, lambda n: store.show_step(n[0]) if n else None)
        self._phases = Links("", lambda phase: store.show_step(phase=phase), "segments")
        self._whole = Toggle("Whole tile", partial(setattr, store, "whole"))
        self._after = Toggle("Fix", partial(setattr, store, "after"))
        self._fix = row(self._advice, self._apply, self._undo, self._confirm)
        self._walk = (
            Button("‹", partial(store.step, -1), "quiet", "Previous instruction"),
            self._instruction,
            Button("›", partial(store.step, 1), "quiet", "Next instruction"),
        )
        label = report(object="Phase", sizing_mode=None, align="center")
        self._controls = row(self._accesses, *self._walk, label, self._phases, self._whole, self._after)
        self._controls.styles |= {"flex-wrap": "wrap", "padding-top": "4px"}
        self._view = FigureView(store, min_height=330)
        store.follow(["answer", "picture", "before_fix", "whole", "after"], self._show)

    def __panel__(self) -> pn.Column:
        parts = self._finding, self._fix, self._controls, self._step, self._view
        styles = {"gap": "6px", "min-height": "min(100vh - 106px, 760px)"}
        return pn.Column(*parts, sizing_mode="stretch_width", margin=0, styles=styles)

    def _show(self) -> None:
        store, answer = self._store, self._store.answer
        advice, problem = answer.advice, answer.problem
        asks = isinstance(problem, MissingSymbols)
        self._view.notice = (
            "" if problem is None else "Give the missing names a value." if asks else problem.problem
        )
        self._advice.object = advice.headline
        self._fix.visible = bool(advice.headline) or store.before_fix is not None
        self._apply.set_visible(bool(advice.text) and (advice.improves or bool(advice.chosen)))
        self._apply.change(label="Apply this fix" if advice.chosen else "Apply the best fix")
        self._undo.set_visible(store.before_fix is not None)
        self._confirm.set_visible(bool(answer.queries and answer.tile and answer.tile["arch"]))
        self._whole.show(store.whole)
        self._after.show(store.after)
        self._after.set_visible(bool(advice.text) and (advice.improves or store.fix is not None))
        if store.picture is not self._shown:
            self._shown = store.picture
            self._show_picture(store.picture)
        self._controls.visible = bool(store.picture and store.picture.phases)

    def _show_picture(self, picture: Picture) -> None:
        view = picture.view
        self._finding.object, self._step.object = picture.finding, picture.step
        self._accesses.show({name.title(): name for name in picture.accesses}, view.access)
        self._instruction.show_numbers((view.instruction or 0,), True)
        self._instruction.change(label=f"Instruction of {picture.instructions:,}")
        for control in (*self._walk, self._whole):
            control.set_visible(bool(picture.accesses))
        phases = {f"{number}{'!' * (cost > 1)}": number for number, cost in enumerate(picture.phases)}
        self._phases.show(phases, view.phase)
        self._view.show(picture.drawn)
