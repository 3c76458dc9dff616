"""The Tensor memory page's store."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ...states import Pick, TensorMemoryState
from ...widgets.host import Host
from ...widgets.store import Store
from . import jobs
from .jobs import TmemAnswer, TmemPicture


class TensorMemoryStore(Store[TensorMemoryState, TmemAnswer]):
    NOT_ASKED, SUBJECT, TEXTS = ("selected",), ("tab",), ("plan", "descriptor")

    picture: TmemPicture | None
    picks_typed = 0  # Counts the cells that were chosen outside the picture.

    def __init__(self, host: Host, example_of: Callable[[str], Mapping[str, Any]]) -> None:
        """`example_of` gives the fields of a tab's example."""
        super().__init__(host, TensorMemoryState(), TmemAnswer(), jobs.answer)
        self._example_of = example_of

    def example_title(self) -> str:
        fields = self._example_of(self.state.tab).items()
        return self.state.tab if all(getattr(self.state, name) == value for name, value in fields) else ""

    def select(self, pick: Pick | None) -> None:
        with self.batch():
            self.change(selected=pick)
            self.publish(picks_typed=self.picks_typed + 1)

    def open_tab(self, tab: str, **inputs: Any) -> None:
        """A tab that has no input yet gets its example. New input is opened, so that no old picture stays."""
        given = self.state.stored()
        if inputs:
            self.load(given | inputs | {"tab": tab, "selected": None, "step": None, "mojo_step": None})
        else:
            empty = {name: value for name, value in self._example_of(tab).items() if name not in given}
            self.change(**empty, tab=tab, selected=None)
