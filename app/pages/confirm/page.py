"""Confirm, put together."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import panel as pn

from ....layouts.core.query import Query
from ...figures.figure import Figure
from ...widgets.page import Host, Page
from . import details
from .form import form
from .results import Results
from .store import Store


class Confirm(Page):
    title = "Confirm"
    store: Store

    def __init__(self, host: Host) -> None:
        self.store = store = Store(host)
        self.sidebar, self.main = form(store), Results(store)
        if pn.state.curdoc is not None:  # A run must not hold the card for a visitor who has left.
            pn.state.curdoc.on_session_destroyed(lambda _: store.cancel())

    def example(self) -> Mapping[str, Any]:
        return {"probe": "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"}

    def offers(self) -> Query | None:
        store = self.store
        for field, reading in store.plan.readings.items():
            if reading.layout is not None:
                query: Query = getattr(store, field)._replace(pick=reading.pick)
                return query
        detail: details.Detail = store.detail
        return detail.instruction

    def take(self, query: Query) -> None:
        self.store.take(query)

    def drop(self, files: dict[str, str]) -> None:
        self.store.open_report(files)

    def exports(self) -> Mapping[str, Callable[[], Figure]]:
        store = self.store
        if store.detail.picture is None or store.result is None:
            return {}
        return {"Result": partial(details.figure, store.shown.report, store.result, store.shown.form)}


PAGE = Confirm
