"""What the shell is to a page and to its store."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from ...layouts.core.errors import LayoutError
from ..server.lessons.hub import Hub
from ..states import KernelState, ViewState

Files = dict[str, str]  # Texts by their names. Pasted text has the name "".


@dataclass(frozen=True)
class Settings:
    """How the server was started."""

    prefix: str = ""  # Such as "/course"; it never ends in a slash.
    allow_remote_probes: bool = False
    allow_remote_compiling: bool = False
    kernel: KernelState | None = None  # What the Kernel page opens on, in place of its example.
    hub: Hub | None = None  # In a workshop, for sending a view to the room.


class Host(Protocol):
    """One visitor's shell."""

    settings: Settings
    query: Mapping[str, Sequence[str]]  # The address's ?arguments.
    is_local: bool  # The visitor is on the server's own machine.
    kept: Mapping[str, str]  # What was given to `keep`, in this session or an earlier one of the same tab.

    def open(self, state: ViewState) -> None:
        """Go to the page that this is a state of."""

    def schedule(self, callback: Callable[[], None], after: float = 0) -> None:
        """Run a callback on this visitor's event loop. Any thread may ask."""

    def save(self, name: str, data: bytes) -> None:
        """Have the browser download a file."""

    def keep(self, name: str, text: str) -> None:
        """Have the browser keep work that no link holds, such as a report."""

    def complain(self, error: LayoutError) -> None:
        """Say why something was refused."""

    def offer_undo(self, words: str) -> None:
        """Say that something of the visitor's was replaced."""

    def receive(self, dropped: Any, take: Callable[[Files], None]) -> None:
        """Give dropped files to `take`, unless they are an export or belong to another page or tab."""

    def divert(self, text: str) -> bool:
        """Open text that was pasted into an editor, if only another page reads it. Says whether it did."""
