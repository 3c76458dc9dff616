"""What the tabs' controls have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar

import panel as pn

from ..components import row
from ..controls import Button, Links, Picker
from .jobs import Answer
from .store import Store


def column(*parts: Any, fill: bool = False) -> pn.Column:
    styles = {"gap": "12px", "min-height": "0" if fill else "min-content"}
    return pn.Column(*parts, sizing_mode="stretch_both" if fill else "stretch_width", margin=0, styles=styles)


class Tab(ABC):
    """A tab's sidebar, and its controls above the picture."""

    title: ClassVar[str]
    sidebar: Any
    toolbar: Any = None

    def __init__(self, store: Store) -> None:
        self.store = store

    @staticmethod
    @abstractmethod
    def example() -> Mapping[str, Any]:
        """What to put in its field while that is empty."""

    @abstractmethod
    def show(self, answer: Answer) -> None: ...


class Lists:
    """Labelled lists, by key. `choose` hears the key and the new value."""

    def __init__(self, labels: Mapping[str, str], choose: Callable[[str, Any], object]) -> None:
        self._pickers = {key: Picker(label, partial(choose, key)) for key, label in labels.items()}

    def row(self, *keys: str) -> pn.Row:
        return row(*(self._pickers[key] for key in keys))

    def show(self, key: str, options: Sequence[Any] | Mapping[str, Any], value: Any) -> None:
        """A value that is not among the options joins them. With no options, the list is hidden."""
        named = dict(options) if isinstance(options, Mapping) else {str(option): option for option in options}
        self._pickers[key].set_visible(bool(named))
        self._pickers[key].show(named if value in named.values() else named | {str(value): value}, value)


def memory_link(store: Store) -> Links:
    """Give its `show` the state of the page Shared memory that the answer found."""
    return Links("", partial(store.host.open, "shared_memory"))


class Stepper:
    """A list of steps with buttons for the one before and after. Past either end comes 'all'."""

    def __init__(self, store: Store, field: str) -> None:
        self._store, self._field, self._count = store, field, 0
        self._list = Picker("Step", partial(setattr, store, field), width=250)
        before = Button("‹", partial(self._move, -1), "quiet", "Previous step")
        after = Button("›", partial(self._move, 1), "quiet", "Next step")
        self.row = pn.Row(before, self._list, after, margin=0)

    def _move(self, by: int) -> None:
        now = getattr(self._store, self._field)
        place = ((self._count if now is None else now) + by) % (self._count + 1)
        setattr(self._store, self._field, None if place == self._count else place)

    def show(self, names: Sequence[str]) -> None:
        self._count, now = len(names), getattr(self._store, self._field)
        options = {"all steps": None} | {name: number for number, name in enumerate(names)}
        self._list.show(options, now if now in options.values() else None)
