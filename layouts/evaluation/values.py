"""What expressions evaluate to, besides numbers, strings and element types."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from ..core.errors import Kind, LayoutError, LimitError, MissingSymbols, Need

T = TypeVar("T")
Value = Any


class Unsupported(Exception):
    """Valid code that this evaluator does not run. The user is asked for its value instead."""

    def __init__(self, why: str, path: str = "") -> None:
        super().__init__(why)
        self.path = path  # It becomes the `path` of the Unknown that is asked for.


class Unnamed(Need):
    """The result of an unknown call. The variable that it flows into is asked for in its place."""


class Unknown(NamedTuple):
    """Something that the text uses and does not define. It costs nothing until its value is needed."""

    name: str  # What to ask the user for.
    path: str  # The same with aliases resolved: equal paths are the same thing.
    named: bool = True
    dependent: bool = False  # It depends on a template parameter, so it is no enumerator.
    why: str = ""
    options: tuple[str, ...] = ()  # What the text suggests for it.

    @property
    def is_parameter(self) -> bool:
        return self.dependent and self.named and self.path.isidentifier()

    def missing(self, kind: Kind, options: tuple[str, ...] = ()) -> MissingSymbols:
        need = Need if self.named else Unnamed
        return MissingSymbols([need(self.name, kind, options or self.options, self.why)])


class Object:
    """A value that a library provides."""

    noun = "an object"
    fixed_by_type = True  # Its C++ type says all about it, so a variable that holds it cannot change.
    is_template = False  # A '<' after its name opens template arguments.
    is_view = False  # Code that is given one may change its elements, but only an assignment changes it.

    @property
    def steps(self) -> int:
        """What it costs to make one."""
        return 0

    def member(self, word: str) -> Value | None:
        return None

    def parts(self) -> tuple[str, Sequence[Value]] | None:
        """Its template's name and arguments, for matching a specialisation."""
        return None


@dataclass(frozen=True)
class Struct(Object):
    """A library's struct or enum, of which only the members matter. Two with the same name are the same."""

    name: str
    member_named: Callable[[str], Value | None] = field(compare=False)
    noun: str = "a struct"

    def __str__(self) -> str:
        return self.name

    def member(self, word: str) -> Value | None:
        return self.member_named(word)


@dataclass(frozen=True)
class Tag(Object):
    """A type or enumerator that is only ever compared, such as RowMajor."""

    name: str
    known: bool = field(default=True, compare=False)  # False: a word of the user's that nothing declares.
    noun = "a name"

    def __str__(self) -> str:
        return self.name


NOTHING = Tag("None")  # Also CuTe's `_`.


@dataclass(frozen=True, eq=False)
class Pending(Object):
    """An entry of a tuple that is not known, such as a run-time length. It is asked for once it is read."""

    needs: tuple[Need, ...] = ()  # Empty for a printed `?`, which has no name to ask for.
    path: str = "?"
    noun = "a number that is only known at run time"
    fixed_by_type = False

    def __str__(self) -> str:
        return self.path

    @classmethod
    def of_all(cls, parts: Iterable[Pending]) -> Pending:
        """What is made from all of these."""
        found = list(parts)
        return cls(tuple(need for part in found for need in part.needs), ",".join(map(str, found))[:400])

    def missing(self) -> LayoutError:
        if self.needs:
            return MissingSymbols(self.needs)
        return LayoutError(
            "'?' stands for a value that is only known at run time; write the number in its place"
        )


@dataclass(frozen=True)
class Group(Object):
    """A tuple, a list, or one of CuTe's Shape, Stride and Tile."""

    items: tuple[Value, ...]
    bare: bool = field(default=False, compare=False)  # It is written with commas alone.
    is_list: bool = False  # It is a Python list, which can change in place.
    noun = "a tuple"
    fixed_by_type = False

    def __str__(self) -> str:
        return f"({','.join(map(str, self.items))})"

    @property
    def size(self) -> int:
        """How many values it holds, at any depth."""
        return 1 + sum(item.size if isinstance(item, Group) else 1 for item in self.items)

    def check_known(self) -> None:
        """Ask for its pending entries."""
        gather(item.check_known for item in self.items if isinstance(item, Group))
        if pending := [item for item in self.items if isinstance(item, Pending)]:
            raise Pending.of_all(pending).missing()

    @property
    def holds_list(self) -> bool:
        return any(isinstance(item, Group) and item.is_mutable for item in self.items)

    @property
    def is_mutable(self) -> bool:
        return self.is_list or self.holds_list


def entries_of(value: Value) -> tuple[Value, ...] | None:
    """The entries of a Group, or of a library's list such as CK's sequence."""
    items = getattr(value, "items", None)
    return items if isinstance(items, tuple) else None


def gather(steps: Iterable[Callable[[], T]]) -> list[T]:
    """Run every step, so that all the names they lack are asked for at once."""
    results: list[T] = []
    needs: list[Need] = []
    for step in steps:
        try:
            results.append(step())
        except MissingSymbols as missing:
            needs += missing.needs
    if needs:
        raise MissingSymbols(needs)
    return results


def gather_each(*steps: Callable[[], Value]) -> list[Value]:
    """As `gather`, for steps whose results differ in type."""
    return gather(steps)


def if_known(step: Callable[[], T]) -> T | None:
    """The result of an optional step, or None if it cannot be had."""
    try:
        return step()
    except LimitError:
        raise
    except LayoutError:
        return None


def settled(step: Callable[[], T]) -> T:
    """Run a step, and ask for an unknown call in it as written, not by the variable that gets its result."""
    try:
        return step()
    except MissingSymbols as missing:
        raise MissingSymbols(Need(*need) for need in missing.needs) from None
