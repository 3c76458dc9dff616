"""The closed set of statements that every language is read into. Expressions are spans of tokens."""

from __future__ import annotations

from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

from .nodes import Node
from .tokens import Span, Tokens

_NOWHERE = Span(0)


@dataclass(eq=False, repr=False, kw_only=True)
class Statement:
    span: Span
    namespace: tuple[str, ...] = ()

    @property
    def bodies(self) -> tuple[Span, ...]:
        """The blocks that stand directly in it."""
        if isinstance(self, Branch):
            return (self.then, self.otherwise) if self.otherwise else (self.then,)
        return (self.body,) if isinstance(self, Function | Record | Nested) else ()


@dataclass(eq=False, repr=False, kw_only=True)
class Opaque(Statement):
    """A statement that is not understood. It makes unknown every variable that it names or can reach."""

    names: tuple[str, ...] = ()


@dataclass(eq=False, repr=False, kw_only=True)
class Global(Statement):
    """Python's `global` or `nonlocal`."""

    names: tuple[str, ...]
    is_nonlocal: bool


@dataclass(eq=False, repr=False, kw_only=True)
class Expression(Statement):
    """An expression that stands alone. If it turns out not to parse, it counts as opaque."""


@dataclass(eq=False, repr=False, kw_only=True)
class Assignment(Expression):
    """C++'s `target = value` or `target += value`. `++target` and `--target` have no value."""

    target: Span
    operator: str  # It is empty for a plain `=`.
    value: Span | None


@dataclass(eq=False, repr=False, kw_only=True)
class Declaration(Statement):
    name: str
    template: tuple[Parameter, ...] | None = None
    special: Span | None = None  # The arguments after the name of a specialisation.
    constrained: bool = False  # It has a `requires` clause.


@dataclass(eq=False, repr=False, kw_only=True)
class Variable(Declaration):
    """A variable or a type alias. In Python, each assignment to a name is one."""

    type: Span = _NOWHERE
    value: Span | None = None
    constant: bool = True
    part: tuple[tuple[int, int], ...] = ()  # For each level of unpacking, its place and the count of places.
    aliased: bool = False  # Another name gets the same object, as in `a = b = value`.


@dataclass(eq=False, repr=False, kw_only=True)
class Parameter(Variable):
    """A template or function parameter, whose `value` is its default."""

    pack: bool = False


@dataclass(eq=False, repr=False, kw_only=True)
class Function(Declaration):
    parameters: tuple[Parameter, ...]
    name_at: int
    returns: Span
    body: Span
    decorators: tuple[str, ...] = ()  # The first word of each. A generator or a coroutine has "yield" too.


@dataclass(eq=False, repr=False, kw_only=True)
class Record(Declaration):
    bases: Span
    body: Span


@dataclass(eq=False, repr=False, kw_only=True)
class Enumeration(Declaration):
    type: Span  # The underlying type, if it is stated.
    items: tuple[Span, ...]


@dataclass(eq=False, repr=False, kw_only=True)
class Enumerator(Declaration):
    """An item of a plain `enum`, which is visible beside it."""

    of: Enumeration


@dataclass(eq=False, repr=False, kw_only=True)
class Assertion(Statement):
    arguments: Span


@dataclass(eq=False, repr=False, kw_only=True)
class Branch(Statement):
    condition: Span
    then: Span
    otherwise: Span | None


@dataclass(eq=False, repr=False, kw_only=True)
class Return(Statement):
    value: Span


@dataclass(eq=False, repr=False, kw_only=True)
class Nested(Statement):
    """Bare braces. With a `header` it is a loop or the like, whose body may run only in part."""

    body: Span
    header: Span | None = None
    repeats: bool = False  # Its body may run many times.


class UsingNamespace(NamedTuple):
    """`using namespace name;`"""

    name: str
    namespace: tuple[str, ...]  # The one that it stands in.
    position: int


@dataclass(eq=False)
class Block:
    span: Span
    statements: list[Statement] = field(default_factory=list)
    names: dict[str, list[Declaration]] = field(default_factory=dict)
    namespaces: set[str] = field(default_factory=set)  # The names of those in it, at any depth.
    opened: list[UsingNamespace] = field(default_factory=list)
    incomplete: list[tuple[Span, tuple[str, ...]]] = field(default_factory=list)  # `struct T;`, by namespace.
    forward: dict[tuple[str, ...], int] = field(default_factory=dict)  # Where a name stands with no body.
    # These are for Python, where a name belongs to its whole function wherever it is assigned.
    hoisted: bool = False
    closures: list[tuple[Span, tuple[str, ...]]] = field(default_factory=list)  # Lambdas and comprehensions.
    unread_names: dict[str, Variable] = field(default_factory=dict)  # Opaque statements may assign these.

    @cached_property
    def starts(self) -> list[int]:
        return [statement.span.start for statement in self.statements]

    @cached_property
    def stops(self) -> list[int]:
        return [statement.span.stop for statement in self.statements]

    def at(self, position: int) -> Statement | None:
        """The statement that a token is in."""
        index = bisect_right(self.starts, position) - 1
        return self.statements[index] if index >= 0 and position < self.stops[index] else None

    def all_at(self, position: int) -> list[Statement]:
        """As `at`. In `a, b = b, a` there is a statement for each name."""
        return self.statements[bisect_right(self.stops, position) : bisect_right(self.starts, position)]


class Outline(ABC):
    """A text as blocks of statements."""

    top: Block

    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        self.parsed: dict[Span, Node] = {}  # The expressions that have been parsed so far.
        self.bindings = Counter[str]()  # How often Python assigns or defines each name, in any scope.
        self.imported: dict[str, set[str]] = {}  # The full names of what Python imports as each name, or `*`.
        self._blocks: dict[Span, Block] = {}

    @abstractmethod
    def block(self, span: Span, /) -> Block: ...

    def unparsed(self) -> Self:
        """A copy for another library, which parses C++ in its own way and hides other names of the top."""
        other = copy(self)
        other.parsed = {}
        other.top = replace(self.top, names={word: [*found] for word, found in self.top.names.items()})
        return other


class Placed(NamedTuple):
    statement: Statement
    holders: tuple[Declaration, ...]  # The declarations around it, outermost first, and itself if it is one.
    branched: bool  # It stands in a branch or a loop of the last of those.


def around(outline: Outline, block: Block, positions: Sequence[int]) -> list[Placed]:
    """The statements that hold any of some rising positions, in order. No other block is cut up."""
    return [*_placed(outline, block, positions, 0, (), False)] if positions else []


def _placed(
    outline: Outline,
    block: Block,
    positions: Sequence[int],
    at: int,
    holders: tuple[Declaration, ...],
    branched: bool,
) -> Iterator[Placed]:
    """`at` is the first of the positions that may be in the block."""
    statements, stops = block.statements, block.stops
    index = bisect_right(stops, positions[at])
    while index < len(statements):
        statement, index = statements[index], index + 1
        start = statement.span.start
        if isinstance(statement, Variable) and statement.type:  # In `Tile a, b;` the type is b's too.
            start = min(start, statement.type.start)
        if (at := bisect_left(positions, start)) == len(positions):
            return
        if positions[at] >= statement.span.stop:
            index = bisect_right(stops, positions[at], index)
            continue
        inner = (*holders, statement) if isinstance(statement, Declaration) else holders
        yield Placed(statement, inner, branched and inner is holders)
        for body in statement.bodies:
            first = bisect_left(positions, body.start, at)
            if first < len(positions) and positions[first] < body.stop:
                yield from _placed(outline, outline.block(body), positions, first, inner, inner is holders)
