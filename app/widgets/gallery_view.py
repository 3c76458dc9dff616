"""A page's examples: a list, and a button that shows them as thumbnails."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from functools import partial
from typing import Any, ClassVar

import panel as pn
import param

from ...layouts.core.errors import LayoutError
from ..figures.assets import stylesheet
from ..server import pool
from . import bound
from .components import Component, rendered_by, row
from .gallery import Card
from .store import Store

Cards = Callable[[], Sequence[Card]]  # A job for the pool.


class Thumbnails(Component):
    """Sends {opened} while it has no cards, and {chosen} with a title."""

    cards = param.List([], doc="[title, group, image] for each.")
    _esm = rendered_by("gallery")
    _stylesheets: ClassVar = [stylesheet("gallery")]


def gallery(
    store: Store[Any, Any], titles: Iterable[str], open_example: Callable[[str], object], cards: Cards
) -> pn.Row:
    """`titles` are those of the list. The thumbnails may be more."""

    def show(done: Future[Sequence[Card]]) -> None:
        if isinstance(error := done.exception(), LayoutError):
            store.host.complain(error)
        else:
            thumbnails.cards = [list(card) for card in done.result()]

    def heard(message: dict[str, Any]) -> None:
        if "opened" in message:
            pool.submit_once(cards).add_done_callback(lambda done: store.host.schedule(partial(show, done)))
        elif any(title == message.get("chosen") for title, *_ in thumbnails.cards):
            open_example(message["chosen"])

    thumbnails = Thumbnails(heard, margin=0)
    return row(bound.example_list(store, titles, open_example), thumbnails)
