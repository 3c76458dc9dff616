"""What a page is to the shell around it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from ...layouts.core.query import Query
from ..figures.figure import Figure
from ..states import ViewState
from .host import Files, Host
from .routing import Claim
from .store import Store


class Page(ABC):
    title: ClassVar[str]
    sidebar_width: ClassVar[int] = 440  # 0 for none.

    store: Store[Any, Any]
    sidebar: Any = None
    main: Any

    @abstractmethod
    def __init__(self, host: Host) -> None: ...

    def example(self) -> Mapping[str, Any]:
        """The state that the page first opens on."""
        return {}

    def from_address(self, query: Mapping[str, Sequence[str]]) -> Mapping[str, Any]:
        """The state for an address that names this page and has no token."""
        return self.example()

    def offers(self) -> Query | None:
        """The layout to hand to another page."""
        return None

    @classmethod
    def suits(cls, query: Query) -> bool:
        """Whether to offer it this layout. It is asked after every change, so it must not parse."""
        return cls.take is not Page.take

    def take(self, query: Query) -> None:
        """Show a layout from another page. Pages that do not override this are not offered any."""
        raise NotImplementedError

    def exports(self) -> Mapping[str, Callable[[], Figure]]:
        """What is on screen, by title. The builders run in the pool."""
        return {}

    def on_screen(self) -> str:
        """The title of the export that is most like the screen. There must be one."""
        return next(iter(self.exports()))

    def layout_on_screen(self) -> Query | None:
        """The one layout that the page is about, for a room to be asked about."""
        return None

    def drawn_state(self, view: str) -> Callable[[], ViewState]:
        """A job that gives as much of the state as this export shows, each text complete in itself."""
        return partial(replace, self.store.exported())

    @classmethod
    def claim(cls, files: Files) -> Claim | None:
        """How well dropped or pasted files suit it. This runs on the event loop, so it must not parse."""
        return None

    def drop(self, files: Files) -> None:
        """Show files that this page has claimed."""
        raise NotImplementedError
