"""Learn: the lesson player, for someone on their own."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import param

from ....layouts.core import stored
from ....layouts.core.stored import Field
from ...figures.assets import script, stylesheet
from ...widgets.components import Component
from ...widgets.page import Host, Page, PageStore


class Player(Component):
    """Sends {lesson, step} when the learner moves. All else goes over its own websocket."""

    place = param.Dict({})
    dark = param.Boolean()
    _esm = script("learn/component")
    _stylesheets: ClassVar = [stylesheet("views", "figure", "learn")]


class Store(PageStore):
    FIELDS: ClassVar = {"lesson": Field("", stored.text), "step": Field("", stored.text)}


class Learn(Page):
    title = "Learn"
    sidebar_width = 0

    def __init__(self, host: Host) -> None:
        self.store = store = Store(host)
        styles = {"height": "calc(100vh - 54px)"}
        self.main = Player(self._moved, sizing_mode="stretch_width", margin=0, styles=styles)
        store.follow(["lesson", "step"], lambda: self.main.param.update(place=store.snapshot()))
        store.follow(["dark"], lambda: self.main.param.update(dark=store.dark))

    def _moved(self, place: dict[str, Any]) -> None:
        self.store.param.update({name: str(place.get(name, ""))[:200] for name in Store.FIELDS})

    def arrival(self, query: Mapping[str, Sequence[str]]) -> Mapping[str, Any]:
        """Such as /?page=learn&lesson=banks."""
        return {name: query[name][-1] for name in Store.FIELDS if name in query}


PAGE = Learn
