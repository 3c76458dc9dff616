"""Learn: the lesson player, for someone on their own."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import param

from ...figures.assets import stylesheet
from ...states import LearnState
from ...widgets.answers import Answer
from ...widgets.components import Component, rendered_by
from ...widgets.host import Host
from ...widgets.page import Page
from ...widgets.store import Store


class Player(Component):
    """Sends {lesson, step, base} when the learner moves. All else goes over its own websocket."""

    place = param.Dict({}, doc="{lesson, step, number}")
    dark = param.Boolean()
    _esm = rendered_by("learn/component")
    _stylesheets: ClassVar = [stylesheet("views", "figure", "learn")]


_PLACE = ("lesson", "step")


class Learn(Page):
    title = "Learn"
    sidebar_width = 0

    store: Store[LearnState, Answer[None]]

    def __init__(self, host: Host) -> None:
        self.store = Store(host, LearnState(), Answer[None]())
        styles = {"height": "calc(100dvh - var(--header))"}
        self.main = Player(self._moved, sizing_mode="stretch_width", margin=0, styles=styles)
        self.store.follow(["revision"], self._show_place)
        self.store.follow(["dark"], lambda: self.main.param.update(dark=self.store.dark))

    def _show_place(self) -> None:
        self.main.place = vars(self.store.state) | {"number": self.main.place.get("number", 0) + 1}

    def _moved(self, place: dict[str, Any]) -> None:
        """A move is not echoed: the echo would come late, and pull the learner back a step."""
        self.store.change(**{name: str(place.get(name, ""))[:200] for name in _PLACE})
        if place.get("base") != self.main.place["number"]:  # The player may be elsewhere by now.
            self._show_place()

    def from_address(self, query: Mapping[str, Sequence[str]]) -> Mapping[str, Any]:
        """Such as /?page=learn&lesson=banks."""
        return {name: query[name][-1] for name in _PLACE if name in query}
