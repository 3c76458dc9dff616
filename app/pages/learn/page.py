"""Learn: the lesson player, for someone on their own."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import param

from ...figures.assets import script, stylesheet
from ...states import LearnState
from ...widgets.answers import Answer
from ...widgets.components import Component
from ...widgets.page import Host, Page
from ...widgets.store import Store


class Player(Component):
    """Sends {lesson, step} when the learner moves. All else goes over its own websocket."""

    place = param.Dict({})
    dark = param.Boolean()
    _esm = script("learn/component")
    _stylesheets: ClassVar = [stylesheet("views", "figure", "learn")]


_PLACE = ("lesson", "step")


class Learn(Page):
    title = "Learn"
    sidebar_width = 0

    store: Store[LearnState, Answer[None]]

    def __init__(self, host: Host) -> None:
        self.store = Store(host, LearnState(), Answer[None]())
        styles = {"height": "calc(100vh - 54px)"}
        self.main = Player(self._moved, sizing_mode="stretch_width", margin=0, styles=styles)
        self.store.follow(_PLACE, self._show_place)
        self.store.follow(["dark"], lambda: self.main.param.update(dark=self.store.dark))

    def _show_place(self) -> None:
        self.main.place = {name: value for name, value in vars(self.store.state).items() if value}

    def _moved(self, place: dict[str, Any]) -> None:
        self.store.change(**{name: str(place.get(name, ""))[:200] for name in _PLACE})

    def from_address(self, query: Mapping[str, Sequence[str]]) -> Mapping[str, Any]:
        """Such as /?page=learn&lesson=banks."""
        return {name: query[name][-1] for name in _PLACE if name in query}
