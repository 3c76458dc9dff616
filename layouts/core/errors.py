"""What the engine raises. Only the command line and the page catch these."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

_EXCERPT = 100  # Characters of a long line that an error shows.

Kind = Literal["number", "flag", "type", "choice", "sequence", "tuple", "encoding"]


class Location(NamedTuple):
    """A stretch of one line of the user's text. Lines count from 1, columns from 0."""

    file: str
    line: int
    column: int
    length: int
    text: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.file else f"line {self.line}"

    def excerpt(self) -> str:
        """The line, with carets under the stretch."""
        indent = len(self.text) - len(self.text.lstrip())
        first = min(self.column, max(indent, self.column - _EXCERPT // 2))
        shown = self.text[first : first + _EXCERPT].replace("\t", " ")
        offset = self.column - first
        return f"{shown}\n{' ' * offset}{'^' * max(1, min(self.length, len(shown) - offset))}"


class LayoutError(ValueError):
    """Input that gives no layout. The message says where, why, and what would work."""

    def __init__(self, problem: str, location: Location | None = None) -> None:
        super().__init__(problem, location)
        self.problem = problem
        self.location = location

    def __str__(self) -> str:
        if self.location is None:
            return self.problem
        return f"{self.location}: {self.problem}\n{self.location.excerpt()}"

    def __reduce__(self) -> tuple[object, ...]:
        """Unpickle without `__init__`, whose arguments differ from one subclass to the next."""
        return ValueError.__new__, (type(self), *self.args), vars(self)


class LimitError(LayoutError):
    """Input past a limit. Unlike other errors, it is never passed over."""


class OutOfSteps(LimitError):
    """A text as a whole has taken too much work, so a scan cannot go on to its next entry."""


class MissingPick(LayoutError):
    """The text holds several things, and `pick` names none of them or more than one."""


class Need(NamedTuple):
    """A name that the text uses and does not define."""

    name: str
    kind: Kind = "number"
    options: tuple[str, ...] = ()  # Values that the text suggests; others may work too.
    why: str = ""


class MissingSymbols(LayoutError):
    """The layout depends on names that only the user knows."""

    def __init__(self, needs: Iterable[Need]) -> None:
        first: dict[str, Need] = {}
        for need in needs:
            first.setdefault(need.name, need)
        self.needs = tuple(first.values())
        self.names = tuple(first)
        super().__init__(f"the text does not define {', '.join(first)}; give each a value")


class MissingOption(LayoutError):
    """The layout depends on `option` of parse, such as "shape" or "arch", which was not given."""

    def __init__(self, problem: str, option: str, choices: Iterable[str] = ()) -> None:
        super().__init__(problem)
        self.option = option
        self.choices = tuple(choices)


@contextmanager
def pointing_at(location: Location | None) -> Iterator[None]:
    """Give this place to an error that has none. Questions for the user and limits pass as they are."""
    try:
        yield
    except (MissingSymbols, MissingOption, LimitError):
        raise
    except LayoutError as error:
        error.location = error.location or location
        raise
