"""What expressions evaluate to, besides numbers, strings and element types."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from ...core.dtypes import DType
from ...core.errors import Kind, LayoutError, LimitError, MissingSymbols, Need
from ...core.wording import quoted
from .statements import Declaration, Enumeration
from .syntax import Lambda, Node

if TYPE_CHECKING:
    from .evaluator import Evaluator
    from .scopes import Frame

T = TypeVar("T")
Value = Any


class Unsupported(Exception):
    """Valid C++ that this evaluator does not run. The user is asked for its value instead."""

    def __init__(self, why: str, path: str = "") -> None:
        super().__init__(why)
        self.path = path  # What it is, where that can be said: see Unknown.


class Unnamed(Need):
    """The result of an unknown call. The variable that it flows into is asked for in its place."""


class Unknown(NamedTuple):
    """Something that the text uses and does not define. It costs nothing until its value is needed."""

    name: str  # What to ask the user for.
    path: str  # The same with aliases resolved: equal paths are the same thing.
    named: bool = True
    dependent: bool = False  # It hangs on a template parameter, so it is no enumerator.
    why: str = ""

    def missing(self, kind: Kind, options: tuple[str, ...] = ()) -> MissingSymbols:
        return MissingSymbols([(Need if self.named else Unnamed)(self.name, kind, options, self.why)])


class Object:
    """A value that a library provides."""

    noun = "an object"

    def member(self, word: str) -> Value | None:
        return None

    def parts(self) -> tuple[str, Sequence[Value]] | None:
        """Its template's name and arguments, for matching a specialisation."""
        return None


@dataclass(frozen=True)
class Tag(Object):
    """A type or enumerator that is only ever compared, such as RowMajor."""

    name: str
    known: bool = field(default=True, compare=False)  # False: a word of the user's that nothing declares.
    noun = "a name"

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Pack(Object):
    """The arguments bound to a variadic parameter."""

    items: tuple[Argument, ...]
    noun = "a parameter pack"


@dataclass(frozen=True)
class Builtin(Object):
    """A library function, or with `called` false a template that is applied by `<...>` alone."""

    run: Callable[[Use], Value]
    called: bool = True
    template: tuple[Argument, ...] = ()
    noun = "a function or a template without its arguments"


@dataclass(frozen=True)
class Overloads(Object):
    """Functions, or a template and its specialisations, with the frame that declares them."""

    declarations: tuple[Declaration, ...]
    frame: Frame
    template: tuple[Argument, ...] = ()
    noun = Builtin.noun


@dataclass(frozen=True)
class Closure(Object):
    node: Lambda
    frame: Frame
    noun = "a lambda"


@dataclass(frozen=True)
class Instance(Object):
    """A struct of the text, with its template arguments bound."""

    frame: Frame
    noun = "a struct"


@dataclass(frozen=True)
class EnumType(Object):
    declaration: Enumeration
    frame: Frame
    noun = "an enum"


@dataclass(frozen=True)
class Namespace(Object):
    path: tuple[str, ...]
    noun = "a namespace"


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


def if_known(step: Callable[[], T]) -> T | None:
    """The result of a step that nothing depends on, or None if it cannot be had."""
    try:
        return step()
    except LimitError:
        raise
    except LayoutError:
        return None


def settled(step: Callable[[], T]) -> T:
    """Run a step whose unknown calls are asked for as written, not by a variable further out."""
    try:
        return step()
    except MissingSymbols as missing:
        raise MissingSymbols(Need(*need) for need in missing.needs) from None


class Argument:
    """An expression with its frame, evaluated once and only on demand."""

    __slots__ = ("_value", "evaluator", "frame", "node")

    def __init__(self, node: Node, frame: Frame, evaluator: Evaluator, value: Value | None = None) -> None:
        self.node = node
        self.frame = frame
        self.evaluator = evaluator
        self._value = value

    def value(self) -> Value:
        if self._value is None:
            self._value = self.evaluator.value(self.node, self.frame)
        return self._value

    def holding(self, value: Value) -> Argument:
        """Another value, such as an entry of this one, that errors place here."""
        return Argument(self.node, self.frame, self.evaluator, value)

    def beside(self, node: Node) -> Argument:
        """Another expression of the same frame."""
        return Argument(node, self.frame, self.evaluator)

    def of(self, kinds: type[T] | tuple[type[T], ...], kind: Kind, wanted: str, *options: str) -> T:
        """The value, which must be of one of `kinds`; `wanted` says so in words."""
        value = self.value()
        if isinstance(value, kinds):
            return value
        if isinstance(value, Unknown):
            raise value.missing(kind, options)
        raise self.mistaken(wanted)

    def mistaken(self, wanted: str) -> LayoutError:
        value = self.value()
        if isinstance(value, Tag) and not value.known:
            found = f"given as {quoted(value)}, which is not a known name"
        elif isinstance(value, Object):
            found = str(value) if isinstance(value, Tag) else value.noun
        else:
            found = f"the type {value}" if isinstance(value, DType) else quoted(value)
        return self.node.error(f"{quoted(self.node)} should be {wanted}, but it is {found}")

    def number(self, kind: Kind = "number") -> int | float:
        if type(value := self.value()) is int:
            return value
        return self.of((int, float), kind, "true or false" if kind == "flag" else "a number")

    def whole(self) -> int:
        """A whole number with its C++ type, for more arithmetic."""
        return self.of(int, "number", "a whole number")

    def integer(self) -> int:
        return self._value if type(self._value) is int else int(self.whole())

    def truth(self) -> bool:
        return bool(self.number("flag"))

    def dtype(self) -> DType:
        return self.of(DType, "type", "an element type such as half_t, bf16_t or float")


@dataclass
class Use:
    """One use of a builtin."""

    node: Node
    frame: Frame
    evaluator: Evaluator
    template: Sequence[Argument]
    arguments: Sequence[Argument] = ()

    def take(self, count: int, template: bool = False, most: int | None = None) -> Sequence[Argument]:
        """The call's arguments or the template's, after checking how many there are."""
        given = self.template if template else self.arguments
        if not count <= len(given) <= (most or count):
            wanted = f"{count} to {most}" if most and most != count else count
            which = "template arguments" if template else "arguments"
            raise self.node.error(f"{quoted(self.node)} has {len(given)} {which}; it takes {wanted}")
        return given


def integers(arguments: Iterable[Argument]) -> list[int]:
    return gather([argument.integer for argument in arguments])
