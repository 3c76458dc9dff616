"""Confirm, put together."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import panel as pn

from ....layouts.core.query import Query
from ...figures.confirm import report_state
from ...figures.figure import Figure
from ...states import ConfirmState
from ...widgets.host import Files, Host
from ...widgets.page import Page
from ...widgets.routing import Claim, Fit
from . import details
from .form import form
from .plans import READS
from .results import Results
from .store import ConfirmStore

_REPORT = re.compile(r'"kind":\s*"confirm"')


class Confirm(Page):
    title = "Confirm"
    store: ConfirmStore

    def __init__(self, host: Host) -> None:
        self.store = store = ConfirmStore(host)
        self.sidebar, self.main = form(store), Results(store)
        if pn.state.curdoc is not None:  # A run must not hold the card for a visitor who has left.
            pn.state.curdoc.on_session_destroyed(lambda _: store.cancel())

    def example(self) -> Mapping[str, Any]:
        return {"probe": "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"}

    def offers(self) -> Query | None:
        store = self.store
        for field, reading in store.answer.readings.items():
            if reading.layout is not None:
                query: Query = getattr(store.state, field)._replace(pick=reading.pick)
                return query
        detail: details.ResultDetail = store.detail
        return detail.instruction

    def take(self, query: Query) -> None:
        self.store.take(query)

    @classmethod
    def claim(cls, files: Files) -> Claim | None:
        if any(map(_REPORT.search, files.values())):
            return Claim(Fit.ONLY)
        return Claim(Fit.READS) if any(name.lower().endswith(".json") for name in files) else None

    def drop(self, files: Files) -> None:
        self.store.open_report(files)

    def exports(self) -> Mapping[str, Callable[[], Figure]]:
        store = self.store
        if store.detail.picture is None or store.shown is None or store.result is None:
            return {}
        return {"Result": partial(details.figure, store.shown.report, store.result, store.shown.form)}

    def drawn_state(self, view: str) -> Callable[[], ConfirmState]:
        """A report holds all that is drawn, but for a layout of the user's that passed."""
        shown, result = self.store.shown, self.store.result
        assert shown is not None and result is not None
        form, used = shown.form, []
        if form and "layout" in READS[form.tab] and not (result.mismatch or result.timings):
            used = [name for name in ("tab", *READS[form.tab]) if form.paired or name != "partner"]
        fields = {name: getattr(form, name) for name in used}
        return partial(replace, report_state(shown.report, probe=result.name), **fields)
