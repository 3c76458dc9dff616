"""A page's view as a room's board takes it. This runs in the pool, and only draws: it starts no compiler."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from ....layouts.core.errors import LayoutError, LimitError
from ....layouts.core.layout import Layout
from ....layouts.core.query import Query
from ....layouts.notations.evaluated import layout_query
from ....layouts.notations.reading import read
from ...figures.figure import Figure, shortened
from ...figures.payload import portable
from ...figures.redaction import without_source
from ...states import ViewState
from ...workshop.board import Sent
from ...workshop.scene import MOST_SLOTS
from .. import links

_LARGEST = 2**21  # Characters that each follower fetches.
_LONGEST_SHOWN = 3000


class PageView(NamedTuple):
    page: str  # Its title.
    build: Callable[[], Figure]
    state: Callable[[], ViewState]
    layout: Query | None  # The one that the page is about, for a figure that does not hold it.
    with_source: bool


def _layout_text(figure: Figure, query: Query | None) -> str:
    """Only the map, since a name or a warning may quote the source."""
    layout = figure.table if isinstance(figure.table, Layout) else query and read(query).layout
    if not isinstance(layout, Layout) or layout.threads * layout.values > MOST_SLOTS:
        return ""
    return layout_query(replace(layout, name="", warnings=(), notes=(), origin=None, copy_atom=None)).text


def _texts(state: ViewState) -> list[str]:
    """What the sender typed, without the names of its files."""
    stored = state.stored()
    typed = (value.text for name, value in vars(state).items() if name in stored and isinstance(value, Query))
    return [shortened(text, _LONGEST_SHOWN) for text in typed if text.strip()]


def to_send(view: PageView) -> Sent:
    figure = view.build()
    picture: dict[str, Any] = {"figure": portable(figure), "caption": figure.caption}
    try:
        state = view.state() if view.with_source else without_source(view.state(), figure)
    except LayoutError:
        picture |= {"link": None, "texts": []}  # The picture can be shown, though not copied.
    else:
        link = {"page": view.page, "token": links.encode(state.stored())}
        picture |= {"link": link, "texts": _texts(state) if view.with_source else []}
    text = json.dumps(picture)
    if len(text) > _LARGEST:
        raise LimitError(
            f"this view is larger than a board's limit of {_LARGEST // 2**20} MB; send a smaller tile"
        )
    return Sent(shortened(figure.title or view.page, 160), _layout_text(figure, view.layout), text)
