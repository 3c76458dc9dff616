"""What a page is to the shell around it, and what the shell is to a page."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Protocol

from ...layouts.core.errors import LayoutError
from ...layouts.core.query import Query
from ..figures.figure import Figure
from ..states import ViewState
from .store import Store


@dataclass(frozen=True)
class Settings:
    """How the server was started."""

    prefix: str = ""  # Such as "/course"; it never ends in a slash.
    allow_remote_probes: bool = False


class Host(Protocol):
    """One visitor's shell."""

    settings: Settings
    query: Mapping[str, Sequence[str]]  # The address's ?arguments.
    is_local: bool  # The visitor is on the server's own machine.

    def open(self, state: ViewState) -> None:
        """Go to the page that this is a state of."""

    def schedule(self, callback: Callable[[], None], after: float = 0) -> None:
        """Run a callback on this visitor's event loop. With no delay, any thread may ask."""

    def save(self, name: str, data: bytes) -> None:
        """Have the browser download a file."""

    def complain(self, error: LayoutError) -> None:
        """Say why something was refused."""

    def receive(self, dropped: Any, take: Callable[[dict[str, str]], None]) -> None:
        """Reopen an export among dropped files, or else give their texts to `take`."""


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

    def drawn_state(self, view: str) -> Callable[[], ViewState]:
        """A job that gives as much of the state as this export shows, each text complete in itself."""
        return partial(replace, self.store.exported())

    def drop(self, files: dict[str, str]) -> None:
        raise LayoutError(f"the page {self.title} opens no such file; try it on Explore")
