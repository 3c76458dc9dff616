"""What a page is to the shell around it, and what the shell is to a page."""

from __future__ import annotations

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, TypeVar

import param
from param.parameterized import Comparator

from ...layouts.core import stored
from ...layouts.core.errors import LayoutError
from ...layouts.core.query import Query
from ...layouts.core.stored import Field
from ..figures.figure import Figure
from ..server.pool import Latest

T = TypeVar("T")

Comparator.equalities[Query] = operator.eq  # Else param takes an equal query for a change.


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

    def open(self, page: str, state: Mapping[str, Any]) -> None:
        """Go to a page, with this state."""

    def schedule(self, callback: Callable[[], None], after: float = 0) -> None:
        """Run a callback on this visitor's event loop. With no delay, any thread may ask."""

    def save(self, name: str, data: bytes) -> None:
        """Have the browser download a file."""

    def complain(self, error: LayoutError) -> None:
        """Say why something was refused."""

    def receive(self, dropped: Any, take: Callable[[dict[str, str]], None]) -> None:
        """Reopen an export among dropped files, or else give their texts to `take`."""


class PageStore(param.Parameterized):
    """A page's state. Each of FIELDS is a parameter, and a link holds those; docs/formats.md lists them."""

    FIELDS: ClassVar[Mapping[str, Field]] = {}

    dark = param.Boolean()
    revision = param.Integer(0, doc="Counts the times that the whole state was loaded.")
    example = param.String(doc="The name of the example that the state came from, if any.")
    complaint = param.Parameter(None, doc="The shell shows it.")

    def __init__(self, host: Host, **params: Any) -> None:
        for name, (default, _) in self.FIELDS.items():
            if name not in type(self).param:
                type(self).param.add_parameter(name, param.Parameter(default))
        super().__init__(**params)  # type: ignore[no-untyped-call]
        self.host = host

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

        def __setattr__(self, name: str, value: Any) -> None: ...

    def snapshot(self) -> dict[str, Any]:
        return stored.store(self.FIELDS, self)

    def exported(self) -> dict[str, Any]:
        """The state that an export carries. It may hold more than a link does."""
        return self.snapshot()

    def load(self, given: Mapping[str, Any]) -> None:
        """Replace the whole state. What is left out gets its default."""
        values = stored.restore(self.FIELDS, given)
        self.param.update({"example": str(given.get("example", "")), **values, "revision": self.revision + 1})

    def follow(self, names: Sequence[str], callback: Callable[[], object]) -> None:
        """Call now, and whenever one of these parameters changes."""
        self.param.watch(lambda *_: callback(), list(names))
        callback()

    def complain(self, error: LayoutError) -> None:
        self.complaint = error

    def latest(
        self,
        deliver: Callable[[T], None],
        fail: Callable[[LayoutError], None] | None = None,
        seconds: float = 15,
    ) -> Latest[T]:
        """A runner of jobs in the pool, which drops each result that a newer job supersedes."""
        return Latest(self.host.schedule, deliver, fail or self.complain, seconds)


class Page(ABC):
    title: ClassVar[str]
    sidebar_width: ClassVar[int] = 440  # 0 for none.

    store: PageStore
    sidebar: Any = None
    main: Any

    @abstractmethod
    def __init__(self, host: Host) -> None: ...

    @staticmethod
    def routes() -> Sequence[Any]:
        """Tornado routes that the page needs beside its own."""
        return ()

    def example(self) -> Mapping[str, Any]:
        """The state that the page first opens on."""
        return {}

    def arrival(self, query: Mapping[str, Sequence[str]]) -> Mapping[str, Any]:
        """The state for an address that names this page and has no token."""
        return {"example": self.title, **self.example()}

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

    def drop(self, files: dict[str, str]) -> None:
        raise LayoutError(f"the page {self.title} opens no such file; try it on Explore")
