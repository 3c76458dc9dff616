"""The finding, the fix, and the picture of one phase."""

from __future__ import annotations

from contextlib import suppress
from functools import partial

import panel as pn

from ....layouts.core.errors import LayoutError
from ...widgets import bound
from ...widgets.components import column, report, row
from ...widgets.controls import Button, Links, Picker, TextBox
from ...widgets.figure_view import FigureView, notice_for
from ...widgets.typed import whole_number
from .jobs import BanksPicture
from .store import SharedMemoryStore


class PictureView:
    def __init__(self, store: SharedMemoryStore) -> None:
        self._store = store
        self._shown: BanksPicture | None = None
        self._finding, self._step = report(), report()
        self._advice = report(align="center", styles={"flex": "1 1 260px"})
        self._apply = Button("Apply the best fix", store.apply_fix, "primary")
        self._time = Button("Time it on a GPU", self._confirm)
        self._accesses = Links("", store.show_access, "segments")
        self._instruction = TextBox("Instruction", self._go_to, width=118)
        self._phases = Picker("Phase", lambda phase: store.show_step(phase=phase), width=140)
        self._whole = bound.toggle(store, "whole", "Whole tile")
        self._after = bound.toggle(store, "after", "After the fix")
        self._fix = row(self._advice, self._apply, self._time, flex_wrap="wrap")
        self._walk = (
            Button("‹", partial(store.step, -1), "quiet", "Previous instruction"),
            self._instruction,
            Button("›", partial(store.step, 1), "quiet", "Next instruction"),
        )
        controls = self._accesses, *self._walk, self._phases, self._whole, self._after
        self._controls = row(*controls, flex_wrap="wrap", padding_top="6px")
        self._view = FigureView(store, min_height=300)
        store.follow(["answer", "picture"], self._show)

    def __panel__(self) -> pn.Column:
        parts = self._finding, self._fix, self._controls, self._step, self._view
        # This height leaves the fixes and their code on the first screen.
        return column(*parts, gap=4, min_height="min(100vh - 210px, 76vh - 40px)")

    def _confirm(self) -> None:
        if state := self._store.answer.timing:
            self._store.host.open(state)

    def _go_to(self, text: str) -> None:
        """A number that no instruction has is marked, and changes nothing."""
        picture, number = self._store.picture, -1
        with suppress(LayoutError):
            number = whole_number(text, "")
        exists = picture is not None and number in range(picture.instructions)
        self._instruction.change(invalid="" if exists else "There is no such instruction")
        if exists:
            self._store.show_step(number)

    def _show_advice(self) -> None:
        store, advice = self._store, self._store.answer.advice
        self._advice.object = advice.headline
        self._fix.visible = bool(advice.headline)
        self._apply.set_visible(bool(advice.text) and (advice.improves or bool(advice.chosen)))
        self._apply.change(label="Apply this fix" if advice.chosen else "Apply the best fix")
        self._time.set_visible(store.answer.timing is not None)
        self._after.set_visible(bool(advice.text) and (advice.improves or store.state.fix is not None))

    def _show(self) -> None:
        store = self._store
        self._view.box.notice = notice_for(store)
        if not store.stale:  # Else the advice stays too, so that the picture does not jump while one types.
            self._show_advice()
        for button in (self._apply, self._time):
            button.change(disabled="Mend the input first" if store.stale else "")
        if store.picture is not self._shown:
            self._shown = store.picture
            self._show_picture(store.picture)
        self._controls.visible = bool(store.picture and store.picture.phases)

    def _show_picture(self, picture: BanksPicture | None) -> None:
        if picture is None:
            self._finding.object = self._step.object = ""
            self._view.show(None)
            return
        shown = picture.shown
        self._finding.object, self._step.object = picture.finding, picture.step
        self._accesses.show({name.title(): name for name in picture.accesses}, shown.access)
        self._instruction.show(str(shown.instruction or 0), unless_typed=True)
        self._instruction.change(label=f"Instruction 0–{picture.instructions - 1:,}", invalid="")
        for control in (*self._walk, self._whole):
            control.set_visible(bool(picture.accesses))
        self._phases.change(label=f"Phase 0–{len(picture.phases) - 1}" if picture.phases[1:] else "Phase")
        self._phases.show({title: number for number, title in enumerate(picture.phases)}, shown.phase)
        self._view.show(picture.drawn)
