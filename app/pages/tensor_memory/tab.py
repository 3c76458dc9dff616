"""What a tab of the page is, and the controls that several tabs have."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar

import panel as pn

from ....layouts.core.errors import LayoutError
from ...widgets.bound import listed
from ...widgets.components import row
from ...widgets.controls import Button, Picker
from .jobs import TmemAnswer
from .store import TensorMemoryStore


class Tab(ABC):
    """A tab's sidebar, and its controls above the picture."""

    title: ClassVar[str]
    room_below: ClassVar[int] = 112  # Pixels of the first screen that are not the picture's.
    sidebar: Any
    toolbar: Any = None

    def __init__(self, store: TensorMemoryStore) -> None:
        self.store = store

    @staticmethod
    @abstractmethod
    def example() -> Mapping[str, Any]:
        """What to put in its field while that is empty."""

    @abstractmethod
    def show(self, answer: TmemAnswer) -> None: ...


class Lists:
    """Labelled lists, by key. `choose` hears the key and the new value."""

    def __init__(self, labels: Mapping[str, str], choose: Callable[[str, Any], object]) -> None:
        self._pickers = {key: Picker(label, partial(choose, key)) for key, label in labels.items()}

    def row(self, *keys: str) -> pn.Row:
        return row(*(self._pickers[key] for key in keys))

    def show(self, key: str, options: Collection[Any], value: Any) -> None:
        """With no options, the list is hidden."""
        self._pickers[key].set_visible(bool(options))
        self._pickers[key].show(listed(options, value), value)


class Stepper:
    """A list of steps with buttons for the one before and after. Past either end comes 'all'."""

    def __init__(self, store: TensorMemoryStore, field: str) -> None:
        self._store, self._field, self._count = store, field, 0
        self._list = Picker("Step", store.setter(field), width=250)
        before = Button("‹", partial(self._move, -1), "quiet", "Previous step")
        after = Button("›", partial(self._move, 1), "quiet", "Next step")
        self.row = pn.Row(before, self._list, after, margin=0)

    def _move(self, by: int) -> None:
        if not self._count:
            raise LayoutError("there are no steps to go through until the input is mended")
        now = getattr(self._store.state, self._field)
        place = ((now if now in range(self._count) else self._count) + by) % (self._count + 1)
        self._store.setter(self._field)(None if place == self._count else place)

    def show(self, names: Sequence[str], lacking: Mapping[str, str]) -> None:
        """A step past the end of a long list joins it."""
        self._count = len(names)
        now = None if self._field in lacking else getattr(self._store.state, self._field)
        options = {"all steps": None} | {name: number for number, name in enumerate(names)}
        self._list.show(listed(options, now), now)
