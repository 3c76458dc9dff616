"""The Tensor memory page's store."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ...states import TensorMemoryState
from ...widgets.page import Host
from ...widgets.store import Store
from . import jobs
from .jobs import TmemAnswer, TmemPicture


class TensorMemoryStore(Store[TensorMemoryState, TmemAnswer]):
    NOT_ASKED, SUBJECT = ("selected", "editor"), ("tab",)

    picture: TmemPicture | None

    def __init__(self, host: Host, example_of: Callable[[str], Mapping[str, Any]]) -> None:
        """`example_of` gives the fields of a tab's example."""
        super().__init__(host, TensorMemoryState(), TmemAnswer())
        self._example_of = example_of

    def job(self) -> Callable[[], TmemAnswer]:
        return partial(jobs.answer, self.state)

    def example_title(self) -> str:
        fields = self._example_of(self.state.tab).items()
        return self.state.tab if all(getattr(self.state, name) == value for name, value in fields) else ""

    def open_tab(self, tab: str, **inputs: Any) -> None:
        """A tab that has no input yet gets its example. New input is opened, so that no old picture stays."""
        given = self.state.stored()
        if inputs:
            self.load(given | inputs | {"tab": tab, "selected": None, "step": None, "mojo_step": None})
        else:
            empty = {name: value for name, value in self._example_of(tab).items() if name not in given}
            self.change(**empty, tab=tab, selected=None)
