"""Shared memory, put together."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ....layouts.analysis.assembly import BEST
from ....layouts.core.query import Query
from ....layouts.notations.memory.address_list import is_address_list
from ...figures.figure import Figure
from ...states import ROLES, AccessFields, SharedMemoryState
from ...widgets.components import main_column
from ...widgets.host import Files, Host
from ...widgets.page import Page
from ...widgets.routing import Claim, Fit
from . import jobs
from .details import details
from .picture import PictureView
from .sidebar import memory_editor, sidebar
from .store import SharedMemoryStore, examples

_MEMORY = "The memory"
_SHARED_PARTITION = re.compile(r"t[A-Z]\w*?s[A-Z]")  # As CuTe's users name one, such as tAsA.
_A_MEMORY = re.compile(
    r"\s*(?:(?:row|col)_major\b|pad\(|tma\(|(?:cute::)?Swizzle<|(?:#\w+ = )?#ttg\.\w*shared<[^\n]*\s*$)"
)


class SharedMemory(Page):
    title = "Shared memory"
    sidebar_width = 400  # At 1280 px, this leaves the four grids room for their lanes.
    store: SharedMemoryStore

    def __init__(self, host: Host) -> None:
        self.store = store = SharedMemoryStore(host)
        self._memory = memory_editor(store)
        self.sidebar = sidebar(store, self._memory)
        self.main = main_column(PictureView(store), details(store))

    def example(self) -> Mapping[str, Any]:
        return next(iter(examples().values()))

    def offers(self) -> Query | None:
        """The layout of the access in view."""
        store, queries = self.store, self.store.answer.queries
        shown: Query | None = queries.get(store.picture.shown.access or "") if store.picture else None
        return shown or next(iter(queries.values()), None)

    def take(self, query: Query) -> None:
        """An operand of a product is read from shared memory. Anything else fills the write first."""
        if _SHARED_PARTITION.match(query.pick or "") and "partition" in query.text:  # It brings its tensor.
            own = Query(query.files, query.define, query.pick)
            self.store.load({"memory": own, "arch": query.arch, "wave": query.wave})
            return
        store, target = self.store, (self.store.state.arch, self.store.state.wave)
        alike = not (query.arch and store.state.arch) or (query.arch, query.wave) == target
        state = store.state.stored() if store.state.mode == "tile" and not store.example and alike else {}
        is_read = (query.operand or "").upper() in ("A", "B") or ("write" in state and "read" not in state)
        if query.arch:  # It becomes the page's.
            state |= {"arch": query.arch, "wave": query.wave}
            query = query._replace(arch=None, wave=None)
        role = "read" if is_read else "write"
        state |= AccessFields(query, BEST).named(role)
        store.load(state | {"access": role} | dict.fromkeys(("instruction", "phase", "fix")))

    @classmethod
    def claim(cls, files: Files) -> Claim | None:
        text = "".join(files.values())
        if is_address_list(text):
            return Claim(Fit.ONLY, {"mode": "addresses"})
        return Claim(Fit.HOME if _A_MEMORY.match(text) else Fit.READS)

    def drop(self, files: Files) -> None:
        """A file dropped outside the editors is the memory, unless it lists addresses."""
        if is_address_list(text := "".join(files.values())):
            self.store.open_addresses(text)
        else:
            self.store.change(mode="tile")
            self._memory.drop(files)

    def exports(self) -> Mapping[str, Callable[[], Figure]]:
        picture, figures = self.store.answer.picture, {}
        if picture and picture.phases:
            figures["This phase"] = partial(jobs.figure, picture.shown)
        if picture and picture.shown.mode == "tile":
            figures[_MEMORY] = partial(jobs.memory_figure, picture.shown)
        return figures

    def drawn_state(self, view: str) -> Callable[[], SharedMemoryState]:
        state, answer = self.store.state, self.store.answer
        fields = state.stored()
        if state.mode == "tile":
            fields["memory"] = state.memory._replace(pick=answer.readings["memory"].pick)
            fields |= {**answer.queries, **{name: value for name, value in answer.tile.items() if value}}
        unseen = (*ROLES, "access", "instruction", "phase", "fix") if view == _MEMORY else ()
        return partial(state.restore, {name: value for name, value in fields.items() if name not in unseen})
