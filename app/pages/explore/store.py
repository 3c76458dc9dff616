"""Explore's state, and the results that follow from it. Views read these parameters and set the state's."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any, ClassVar

import param

from ....layouts.core import stored
from ....layouts.core.errors import LayoutError
from ....layouts.core.query import Query
from ....layouts.core.stored import Field
from ....layouts.notations.ck.steps import STEPS
from ....layouts.notations.reading import Reading
from ...figures.colours import MODES
from ...figures.ownership import Look
from ...server.pool import Latest
from ...widgets import markup
from ...widgets.choices import Arrival
from ...widgets.page import Host, PageStore
from . import jobs, reports
from .examples import examples
from .jobs import Answer, Details

TABS = ("wiring", "operations", "moves", "tables", "code")
_SETTLING_SECONDS = 0.06
_NUMBER = Field(None, stored.optional(stored.integer))
_NUMBERS = Field(None, stored.optional(stored.many(stored.integer)))


def _steps(value: Any) -> jobs.Steps:
    return tuple((stored.among(STEPS)(name), stored.text(text)) for name, text in value)


class Store(PageStore):
    FIELDS: ClassVar = {
        "source": Field(Query(), Query.restore),
        "steps": Field((), _steps),
        "other": Field("", stored.text),
        "colour": Field("warp", stored.among(MODES)),
        "axes": _NUMBERS,
        "warp": _NUMBER,
        "thread": _NUMBER,
        "value": _NUMBER,
        "at": _NUMBERS,
        "slot": _NUMBER,
        "tab": Field("wiring", stored.among(TABS)),
    }

    answer = param.Parameter(Answer(), doc="About the text as it is now.")
    picture = param.Parameter(None, doc="The last good one.")
    settled = param.Parameter(None, doc="The same, a moment later.")
    details = param.Parameter(Details())
    selection = param.String(doc="HTML.")
    moves = param.String(doc="HTML.")
    translations = param.Dict({})

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._outdated = False  # The picture is of text that has been replaced.
        self._arrival = Arrival(self)
        self._answers = self.latest(
            self._answered, lambda error: self._answered(Answer(Reading(None, error)))
        )
        self._selections, self._moves = self._reporter("selection"), self._reporter("moves")
        self._details = self.latest(partial(setattr, self, "details"))
        self._translations = self.latest(partial(setattr, self, "translations"))
        self.param.watch(self._ask, ["source", "steps", "axes", "revision"])
        self.param.watch(self._select, ["settled", "at", "slot", "warp", "thread", "value"])
        self.param.watch(self._compare, ["settled", "other"])
        self.param.watch(self._translate, ["settled", "tab"])

    def _reporter(self, name: str) -> Latest[str]:
        show = partial(setattr, self, name)
        return self.latest(lambda html: show(str(html)), lambda error: show(markup.problem(error)))

    @property
    def look(self) -> Look:
        """The look, without what does not exist in the picture's layout. Typing on may bring it back."""
        layout, chosen = self.picture.layout, {}
        for name in ("warp", "thread", "value", "at"):
            try:
                Look(**{name: getattr(self, name)}).check(layout)
                chosen[name] = getattr(self, name)
            except LayoutError:
                continue
        return Look(self.colour, self.picture.axes, slot=self.slot, **chosen)

    def load(self, given: Mapping[str, Any]) -> None:
        files = stored.restore(self.FIELDS, given)["source"].files
        example = next((title for title, known in examples().items() if known["source"].files == files), "")
        with param.parameterized.batch_call_watchers(self):
            if files != self.source.files:  # The last good picture is of other text now.
                self.param.update(picture=None, answer=Answer())
            super().load({**given, "example": example})

    def start_afresh(self) -> None:
        """Other code has taken the text's place."""
        self._outdated = True
        self.param.update(example="", steps=(), other="")

    def step_value(self, step: int) -> None:
        """Go to the next or the previous value; past either end, show them all."""
        if self.picture:
            count, now = self.picture.layout.values, self.look.value
            place = ((count if now is None else now) + step) % (count + 1)
            self.value = None if place == count else place

    def _ask(self, *_: object) -> None:
        self._answers.run(partial(jobs.answer, self.source, self.steps, self.axes))

    def _answered(self, answer: Answer) -> None:
        last_good, self._outdated = None if self._outdated else self.picture, False
        self.param.update(answer=answer, picture=answer.picture or last_good)
        if answer.picture and self._arrival.unanswered:  # Later on, the boxes mark what does not exist.
            self._arrival.answered(self._lacking())
        self.host.schedule(partial(self._settle, self.picture), after=_SETTLING_SECONDS)

    def _lacking(self) -> dict[str, str]:
        look = self.look
        wanted = {name: getattr(self, name) for name in ("warp", "thread", "value", "axes")}
        return {name: f"{name} {given}" for name, given in wanted.items() if getattr(look, name) != given}

    def _settle(self, picture: jobs.Picture | None) -> None:
        """The details wait, so that the browser paints the grids first and typing skips them."""
        if picture is self.picture and picture is not self.settled:
            self.settled = picture
            self._details.run(partial(jobs.details, picture.layout) if picture else Details)

    def _select(self, *_: object) -> None:
        if self.picture is None:
            self._selections.run(str)
        else:
            look = self.look if self.look.at == self.at else Look(at=self.at)  # It then says what is wrong.
            self._selections.run(partial(reports.selection, self.picture.layout, look))

    def _compare(self, *_: object) -> None:
        if self.picture and self.other.strip():
            self._moves.run(partial(jobs.register_moves, self.source, self.picture.layout, self.other))
        elif self.moves:
            self._moves.run(str)

    def _translate(self, *_: object) -> None:
        if self.tab == "code":
            self._translations.run(partial(jobs.translations, self.picture.layout) if self.picture else dict)
