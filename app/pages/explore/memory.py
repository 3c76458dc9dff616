"""What Explore shows in place of threads when the text is a memory."""

from __future__ import annotations

import panel as pn

from ...widgets.components import report
from ...widgets.controls import Button
from ...widgets.figure_view import FigureView
from .store import ExploreStore


def memory_view(store: ExploreStore) -> pn.Column:
    def count_conflicts() -> None:
        if picture := store.answer.memory:
            store.host.open(picture.state)

    def show() -> None:
        if picture := store.answer.memory:
            headline.object = picture.headline
            figure.show(picture.drawn)

    headline, figure = report(), FigureView(store)
    button = Button("Count its bank conflicts", count_conflicts, "primary")
    store.follow(["answer"], show)
    top = pn.Row(headline, button, sizing_mode="stretch_width", margin=0, styles={"gap": "16px"})
    styles = {"gap": "10px", "height": "calc(100vh - 90px)", "flex": "none"}
    return pn.Column(top, figure, sizing_mode="stretch_width", margin=0, styles=styles)
