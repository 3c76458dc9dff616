"""Explore's store. Beside the answer, it keeps the details that the tabs under the picture show."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from ....layouts.core.errors import LayoutError
from ....layouts.notations.reading import Reading
from ...figures.ownership import Look
from ...states import ExploreState
from ...widgets import markup
from ...widgets.answers import Codes
from ...widgets.host import Host
from ...widgets.own_text import is_unedited
from ...widgets.store import Store
from . import jobs, reports
from .examples import examples
from .jobs import Details, ExploreAnswer, LayoutPicture

_SETTLING_SECONDS = 0.06
_CHOICES = ("warp", "thread", "value", "at")


class ExploreStore(Store[ExploreState, ExploreAnswer]):
    TEXTS = ("steps",)
    NOT_ASKED = (*_CHOICES, "slot", "other", "colour", "view", "tab")

    picture: LayoutPicture | None
    settled: LayoutPicture | None = None  # The picture, a moment later.
    details = Details()
    selection = ""  # HTML, as is `moves`.
    moves = ""
    translations: Codes = ()
    _example_pin: tuple[int, ...] | None = None

    def __init__(self, host: Host) -> None:
        super().__init__(host, ExploreState(), ExploreAnswer(), jobs.answer)
        self.watch(["answer"], self._settle_soon)
        self.derive("details", ["settled"], self._details_job)
        self.derive("selection", ["settled", "slot", *_CHOICES], self._selection_job, markup.problem)
        self.derive("moves", ["settled", "other"], self._moves_job, markup.problem)
        self.derive("translations", ["settled", "tab"], self._translations_job)

    def refusal(self, error: LayoutError) -> ExploreAnswer:
        return ExploreAnswer(problem=error, readings={"source": Reading(problem=error)})

    def example_title(self) -> str:
        same = (
            title for title, known in examples().items() if is_unedited(self.state.source, known["source"])
        )
        return "" if self.state.steps else next(same, "")

    @property
    def shares_answers(self) -> bool:
        return bool(self.example) and not self.state.other  # That is text of the visitor's own.

    def _take_answer(self, answer: ExploreAnswer) -> None:
        if answer.memory:
            self.forget_picture()
        super()._take_answer(answer)

    def lacking(self) -> dict[str, str]:
        """Only a link's. After an edit the boxes mark what does not exist, and typing may bring it back."""
        look, names = self.look, ("warp", "thread", "value", "axes") if self._just_opened else ()
        wanted = {name: getattr(self.state, name) for name in names}
        return {name: f"{name} {given}" for name, given in wanted.items() if getattr(look, name) != given}

    @property
    def reading(self) -> Reading:
        return self.answer.readings.get("source", Reading())

    @property
    def look(self) -> Look:
        """The state's choices, without those that the picture's layout does not have."""
        assert self.picture is not None
        chosen = {}
        for name in _CHOICES:
            with suppress(LayoutError):
                Look(**{name: getattr(self.state, name)}).check(self.picture.layout)
                chosen[name] = getattr(self.state, name)
        return Look(self.state.colour, self.picture.axes, slot=self.state.slot, **chosen)

    def open(self, state: ExploreState) -> None:
        with self.batch():
            if state.source.files != self.state.source.files:
                self.publish(picture=None, answer=ExploreAnswer())
            super().open(state)
            self._example_pin = state.at if self.example else None

    def start_afresh(self) -> None:
        """Other code has taken the text's place. An example's pin goes with it; the visitor's stays."""
        self.forget_picture()
        at = None if self.state.at == self._example_pin else self.state.at
        self.change(steps=(), other="", at=at, slot=None)

    def step_value(self, step: int) -> None:
        """Go to the next or the previous value; past either end, show them all."""
        if self.picture is None:
            raise LayoutError("there are no values to step through until the source gives a layout")
        count, now = self.picture.layout.values, self.look.value
        place = ((count if now is None else now) + step) % (count + 1)
        self.change(value=None if place == count else place)

    def _settle_soon(self) -> None:
        """The details wait, so that the browser paints the grids first and typing skips them."""
        picture, answer = self.picture, self.answer

        def settle() -> None:
            if picture is self.picture:
                self.publish(settled=picture)

        if answer.readings and self.shares_answers and not self.settled:  # An example's are at hand.
            settle()
        elif answer.readings:
            self.host.schedule(settle, after=_SETTLING_SECONDS)

    def _details_job(self) -> Callable[[], Details]:
        return partial(jobs.details, self.picture.layout) if self.picture else Details

    def _selection_job(self) -> Callable[[], str]:
        if self.picture is None:
            return str
        at = self.state.at  # For an element outside the tile, the report says what is wrong.
        look = self.look if self.look.at == at else Look(at=at)
        return partial(reports.selection, self.picture.layout, look)

    def _moves_job(self) -> Callable[[], str] | None:
        if self.picture and self.state.other.strip():
            return partial(jobs.register_moves, self.state.source, self.picture.layout, self.state.other)
        return str if self.moves else None

    def _translations_job(self) -> Callable[[], Codes] | None:
        if self.state.tab != "code":
            return None
        return partial(jobs.translations, self.picture.layout) if self.picture else tuple
