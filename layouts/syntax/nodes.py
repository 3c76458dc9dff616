"""Expression trees, for every language. Types are expressions too: `T` and `T{}` have the same value."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ..core.errors import LayoutError
from .tokens import Span, Tokens


@dataclass(eq=False, repr=False, slots=True)
class Node:
    tokens: Tokens
    span: Span

    def __str__(self) -> str:
        return self.tokens.spell(self.span)

    def error(self, problem: str) -> LayoutError:
        return self.tokens.error(problem, self.span)


@dataclass(eq=False, repr=False, slots=True)
class Literal(Node):
    value: int | float | str


@dataclass(eq=False, repr=False, slots=True)
class Constant(Literal):
    """A `number<N>` that a library passes to a function of the text."""


@dataclass(eq=False, repr=False, slots=True)
class Name(Node):
    """`word`, `owner::word` or `owner.word`, perhaps with template arguments."""

    word: str
    owner: Node | None = None
    arguments: tuple[Node, ...] | None = None
    rooted: bool = False  # It is written `::word`.


@dataclass(eq=False, repr=False, slots=True)
class Call(Node):
    """`callee(arguments)` or `callee{arguments}`."""

    callee: Node
    arguments: tuple[Node, ...]


@dataclass(eq=False, repr=False, slots=True)
class Keyword(Node):
    """`name=value` among a call's arguments."""

    name: str
    value: Node


@dataclass(eq=False, repr=False, slots=True)
class Index(Node):
    container: Node
    index: Node


@dataclass(eq=False, repr=False, slots=True)
class Unary(Node):
    """A prefix operator of C++. `*` and `&` have no value here."""

    operator: str
    operand: Node


@dataclass(eq=False, repr=False, slots=True)
class PointerCast(Node):
    """`(type*)operand`, or a named cast to a pointer or a reference."""

    type: Span  # Without its `*` or `&`.
    operand: Node
    reference: bool = False


@dataclass(eq=False, repr=False, slots=True)
class PythonOperation(Node):
    """An operator, a subscript, a slice, a tuple or a list, with the meaning that Python gives it."""

    operator: str
    operands: tuple[Node, ...]
    may_be_cpp: bool = False  # The text is valid C++ too, and does not say which it is.


@dataclass(eq=False, repr=False, slots=True)
class Binary(Node):
    """An infix operator of C++."""

    operator: str
    left: Node
    right: Node


@dataclass(eq=False, repr=False, slots=True)
class Conditional(Node):
    """`condition ? then : otherwise`"""

    condition: Node
    then: Node
    otherwise: Node


@dataclass(eq=False, repr=False, slots=True)
class Lambda(Node):
    parameters: Span
    body: Span
    returns: Span  # The type after '->'.
    declares: tuple[str, ...]  # Its template parameters, and its captures that have a value of their own.


@dataclass(eq=False, repr=False, slots=True)
class Expand(Node):
    """`pack...`, or Python's `*items`."""

    pattern: Node


@dataclass(eq=False, repr=False, slots=True)
class Unread(Node):
    """Valid code that has no value here, such as a fold, a braced list or a comprehension."""

    parts: tuple[Node, ...] | None = None  # The expressions in it, where the parser knows them.
    binds: tuple[str, ...] = ()  # The variables that it assigns.
    is_deferred: bool = False  # It runs later, as Python's lambdas and generators do.


def leaves_of(node: Node) -> Iterator[Node]:
    """The names and calls that an expression is made of."""
    match node:
        case Binary():
            yield from leaves_of(node.left)
            yield from leaves_of(node.right)
        case Unary():
            yield from leaves_of(node.operand)
        case PythonOperation():
            for operand in node.operands:
                yield from leaves_of(operand)
        case Conditional():
            yield from leaves_of(node.condition)
        case Name(arguments=(_, *_) as arguments) | Call(callee=Name(arguments=(_, _, *_) as arguments)):
            for argument in arguments:
                yield from leaves_of(argument)
        case Name() | Call() | Index():
            yield node
