"""Shared memory, put together."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import panel as pn

from ....layouts.core.query import Query
from ....layouts.notations.memory.study import BEST
from ...figures.figure import Figure
from ..page import Host, Page
from . import jobs
from .details import details
from .jobs import ROLES, Inputs
from .picture import PictureView
from .sidebar import Sidebar
from .store import Store, examples


class SharedMemory(Page):
    title = "Shared memory"
    sidebar_width = 420
    store: Store

    def __init__(self, host: Host) -> None:
        self.store = store = Store(host)
        self.sidebar = Sidebar(store)
        styles = {"gap": "2px", "padding": "10px 16px"}
        parts = PictureView(store, self._confirm), details(store)
        self.main = pn.Column(*parts, sizing_mode="stretch_width", margin=0, styles=styles)

    def example(self) -> Mapping[str, Any]:
        return next(iter(examples().values()))

    def offers(self) -> Query | None:
        """The layout of the access in view."""
        store, queries = self.store, self.store.answer.queries or {}
        shown: Query | None = queries.get(store.picture.view.access) if store.picture else None
        return shown or next(iter(queries.values()), None)

    def take(self, query: Query) -> None:
        """An operand of a product is read from shared memory. Anything else fills the write first."""
        store = self.store
        fits = store.mode == "tile" and not store.example and query.arch in (None, store.arch or query.arch)
        state = store.snapshot() if fits else {}
        is_read = (query.operand or "").upper() in ("A", "B") or ("write" in state and "read" not in state)
        role = ROLES[is_read]
        state = {name: value for name, value in state.items() if not name.startswith(role)}
        state |= {role: query._replace(arch=None, wave=None), f"{role}_op": BEST, "access": role}
        target = {"arch": query.arch, "wave": query.wave} if query.arch else {}
        store.load(state | target | dict.fromkeys(("instruction", "phase", "fix")))

    def _confirm(self) -> None:
        store, answer = self.store, self.store.answer
        if not (answer.queries and answer.tile):
            return
        state = {"check": "banks", "memory": answer.memory, "fix": answer.advice.text, **answer.tile}
        for role, query in answer.queries.items():
            lane_bytes = None if "matrix" in answer.ops[role] else getattr(store, f"{role}_bytes")
            state |= {role: query, f"{role}_op": answer.ops[role], f"{role}_bytes": lane_bytes}
        store.host.open("confirm", state)

    def drop(self, files: dict[str, str]) -> None:
        """A file dropped outside the editors is the memory."""
        self.store.mode = "tile"
        self.sidebar.inputs["memory"].drop(files)

    def exports(self) -> Mapping[str, Callable[[], Figure]]:
        inputs, picture = self.store.inputs, self.store.answer.picture
        if picture is None:
            return {}
        figures = {"This phase": partial(jobs.figure, inputs, picture.view)} if picture.phases else {}
        return figures | (
            {"The memory": partial(jobs.memory_figure, inputs)} if isinstance(inputs, Inputs) else {}
        )


PAGE = SharedMemory
