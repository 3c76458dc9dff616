"""What a block of C++ is made of. Expressions stay as spans of tokens until they are needed."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from .tokens import Span

_NOWHERE = Span(0)


@dataclass(eq=False, repr=False, kw_only=True)
class Statement:
    """A statement that means nothing to the evaluator, and the base of those that do."""

    span: Span
    namespace: tuple[str, ...] = ()

    @property
    def bodies(self) -> tuple[Span, ...]:
        """The blocks that stand directly in it."""
        if isinstance(self, Branch):
            return (self.then, self.otherwise) if self.otherwise else (self.then,)
        return (self.body,) if isinstance(self, Function | Record | Nested) else ()


@dataclass(eq=False, repr=False, kw_only=True)
class Declaration(Statement):
    name: str
    template: tuple[Parameter, ...] | None = None
    special: Span | None = None  # The arguments after the name of a specialisation.
    constrained: bool = False  # It has a `requires` clause.


@dataclass(eq=False, repr=False, kw_only=True)
class Variable(Declaration):
    """A variable or a type alias."""

    type: Span = _NOWHERE
    value: Span | None = None
    constant: bool = True
    part: int | None = None  # Its place in `auto [a, b] = value`.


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
    """Bare braces, or with a `header` a loop or a switch."""

    body: Span
    header: Span | None = None


class Opened(NamedTuple):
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
    opened: list[Opened] = field(default_factory=list)
    bodiless: list[tuple[Span, tuple[str, ...]]] = field(default_factory=list)  # `struct T;`, by namespace.
    forward: dict[tuple[str, ...], int] = field(default_factory=dict)  # Where a name stands with no body.
