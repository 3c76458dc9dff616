"""What every notation is asked, and what it answers with."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple

from ..core.errors import LayoutError, Location, MissingOption, MissingPick, MissingSymbols
from ..core.layout import Layout
from ..core.wording import quoted
from ..evaluation.defines import Define
from ..evaluation.program import OutOfSteps
from ..syntax.source import Source, Text


class Request(NamedTuple):
    """The arguments of `parse`, with the text cleaned."""

    source: Source
    given: Text  # The text before cleaning.
    define: Define | None = None
    arch: str | None = None
    wave: int | None = None
    operand: str | None = None
    shape: tuple[int, ...] | None = None
    modifiers: Mapping[str, int | str] | None = None


class Listed(NamedTuple):
    """One layout of a text, under a name that no other has."""

    name: str
    location: Location
    derived: bool = False  # It is built from the others, and not written out.


class Entry(NamedTuple):
    """One layout of a text. `pick=entry.name` evaluates it."""

    name: str
    line: int
    needs: tuple[str, ...]  # Names to define first. Defining them may bring up more.
    file: str = ""
    shape: tuple[int, ...] | None = None  # Known once nothing is needed.
    problem: str = ""  # Why it gives no layout, if not for want of names.
    derived: bool = False


class Document(ABC):
    """A text that one notation has recognised."""

    notation: ClassVar[str]
    takes_modifiers: ClassVar[bool] = False

    def __init__(self, request: Request) -> None:
        self.request = request

    @abstractmethod
    def listed(self) -> Sequence[Listed]:
        """Its layouts, without evaluating them."""

    @abstractmethod
    def layout(self, pick: str | int | None) -> Layout:
        """The layout with this name or at this line; with None, the only one."""

    def operands(self, pick: str | int | None) -> Sequence[str]:
        """What `operand` may be for this pick, the default first."""
        return ()

    def reads(self, name: str) -> bool:
        """Whether the evaluations so far have used this defined name."""
        return False

    def nearest(self, pick: str | None) -> str | None:
        """A pick for a text that is being edited: `pick` if it is still there, and else a good first one."""
        names = [entry.name for entry in self.listed()]
        if pick and (pick in names or pick.isdigit()):
            return pick
        return names[0] if names[1:] else None

    def choose(self, pick: str | int | None) -> int:
        """The index in `listed` that a name or a line means."""
        listed, word = self.listed(), str(pick).strip()
        found = [index for index, entry in enumerate(listed) if pick is None or entry.name == word]
        found = found or [index for index, entry in enumerate(listed) if str(entry.location.line) == word]
        if len(found) == 1:
            return found[0]
        problem = (
            f"the text holds {len(found)} layouts" if found else f"nothing here is called {quoted(word)}"
        )
        names = ", ".join(f"{entry.name} ({entry.location})" for entry in listed[:12])
        more = " and more, which scan lists" if listed[12:] else ""
        raise MissingPick(f"{problem}; pick one of {names}{more}")

    def entry(self, listed: Listed) -> Entry:
        """What `scan` says of one layout."""
        place = listed.location
        entry = Entry(listed.name, place.line, (), place.file, derived=listed.derived)
        try:
            return entry._replace(shape=self.layout(listed.name).shape)
        except MissingSymbols as missing:
            return entry._replace(needs=missing.names)
        except MissingOption as missing:
            return entry._replace(needs=(missing.option,), problem=missing.problem)
        except LayoutError as error:
            if self.exhausted(error):
                raise
            return entry._replace(problem=error.problem)

    def exhausted(self, error: LayoutError) -> bool:
        """Whether an error means that no further layout of this text can be evaluated."""
        return isinstance(error, OutOfSteps)
