"""Shared memory, put together."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import panel as pn

from ....layouts.analysis.assembly import BEST
from ....layouts.core.query import Query
from ...figures.figure import Figure
from ...widgets.page import Host, Page
from . import jobs
from .details import details
from .jobs import Inputs
from .picture import PictureView
from .roles import Role
from .sidebar import Sidebar
from .store import Store, examples


class SharedMemory(Page):
    title = "Shared memory"
    store: Store
    sidebar: Sidebar

    def __init__(self, host: Host) -> None:
        self.store = store = Store(host)
        self.sidebar = Sidebar(store)
        styles = {"gap": "2px", "padding": "10px 16px"}
        parts = PictureView(store), details(store)
        self.main = pn.Column(*parts, sizing_mode="stretch_width", margin=0, styles=styles)

    def example(self) -> Mapping[str, Any]:
        return next(iter(examples().values()))

    def offers(self) -> Query | None:
        """The layout of the access in view."""
        store, queries = self.store, self.store.answer.queries
        shown: Query | None = queries.get(store.picture.question.access) if store.picture else None
        return shown or next(iter(queries.values()), None)

    def take(self, query: Query) -> None:
        """An operand of a product is read from shared memory. Anything else fills the write first."""
        store = self.store
        alike = not (query.arch and store.arch) or (query.arch, query.wave) == (store.arch, store.wave)
        state = store.snapshot() if store.mode == "tile" and not store.example and alike else {}
        is_read = (query.operand or "").upper() in ("A", "B") or ("write" in state and "read" not in state)
        if query.arch:  # It becomes the page's.
            state |= {"arch": query.arch, "wave": query.wave}
            query = query._replace(arch=None, wave=None)
        role = "read" if is_read else "write"
        state |= Role(query, BEST, None, False).state(role)
        store.load(state | {"access": role} | dict.fromkeys(("instruction", "phase", "fix")))

    def drop(self, files: dict[str, str]) -> None:
        """A file dropped outside the editors is the memory."""
        self.store.mode = "tile"
        self.sidebar.memory.drop(files)

    def exports(self) -> Mapping[str, Callable[[], Figure]]:
        inputs, picture = self.store.inputs, self.store.answer.picture
        if picture is None:
            return {}
        figures = {"This phase": partial(jobs.figure, inputs, picture.question)} if picture.phases else {}
        return figures | (
            {"The memory": partial(jobs.memory_figure, inputs)} if isinstance(inputs, Inputs) else {}
        )


PAGE = SharedMemory
