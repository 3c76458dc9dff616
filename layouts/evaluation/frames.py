"""The state of one evaluation: its frames, its lazy expressions, and what it has assumed."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ..core import limits
from ..core.dtypes import DType
from ..core.errors import Kind, LayoutError, Location
from ..core.wording import all_of, quoted
from ..syntax.nodes import Expand, Literal, Node
from ..syntax.statements import Block, Branch, Declaration, Nested, Parameter, Statement, Variable
from ..syntax.tokens import Span, Tokens
from .arithmetic import Enumerated
from .program import Program
from .values import Object, Pending, Tag, Unknown, Value, gather

T = TypeVar("T")

EMPTY = Block(Span(0))


def some_of(names: Sequence[str]) -> str:
    """The names of a note, of which there may be hundreds."""
    return all_of([*names[:8], "others"] if names[8:] else names)


class Frame:
    """One activation of a block. A parameter that is not in `bound` is the user's to give."""

    def __init__(
        self,
        parent: Frame | None,
        block: Block = EMPTY,
        owner: Statement | None = None,
        parameters: Sequence[Parameter] = (),
        picked: bool = False,
    ) -> None:
        self.parent = parent
        self._root = parent and parent.root
        self.block = block
        self.owner = owner
        self.parameters = {parameter.name: parameter for parameter in parameters}
        self.bound: dict[str, Argument | None] = {}  # None: C++ deduces it, and we do not.
        self.values: dict[object, Value] = {}
        self.picked = picked or parent is None  # It holds the user's pick, and is no callee's frame.
        self.called_at: tuple[Frame, int] | None = None  # The token that called it, if it is Python's.

    @property
    def root(self) -> Frame:
        return self._root or self

    def chain(self) -> Iterator[Frame]:
        frame: Frame | None = self
        while frame is not None:
            yield frame
            frame = frame.parent

    @property
    def is_deferred(self) -> bool:
        """Whether its code runs at some other time than where it stands: a function, a lambda or a struct."""
        return self.parent is not None and not isinstance(self.owner, Branch | Nested)

    def declared(self, word: str, position: int) -> list[Declaration]:
        """What this frame alone declares under a name, before a token."""
        found = self.block.names.get(word, [])
        if self.block.hoisted:
            return [self.parameters[word]] if word in self.parameters else found[:1]
        if found and found[-1].span.stop > position:
            found = [
                d for d in found if (d.span.stop if isinstance(d, Variable) else d.span.start) <= position
            ]
        if not found and word in self.parameters:
            return [self.parameters[word]]
        return found

    def members(self, word: str, position: int) -> list[Declaration]:
        """What it declares anywhere, but for the variable whose own value a token is in."""
        named = self.block.names.get(word, ())
        return [d for d in named if not (isinstance(d, Variable) and position in d.span)]


class Argument:
    """An expression with its frame, evaluated once and only on demand."""

    __slots__ = ("_value", "evaluator", "frame", "node")

    def __init__(self, node: Node, frame: Frame, evaluator: Evaluation, value: Value | None = None) -> None:
        self.node = node
        self.frame = frame
        self.evaluator = evaluator
        self._value = value

    def value(self) -> Value:
        if self._value is None:
            self._value = self.evaluator.value(self.node, self.frame)
        return self._value

    @property
    def evaluated(self) -> Value | None:
        """Its value, if that has been worked out."""
        return self._value

    def holding(self, value: Value) -> Argument:
        """Another value, such as an entry of this one, that errors place here."""
        if isinstance(value, Pending):
            raise value.missing()
        return Argument(self.node, self.frame, self.evaluator, value)

    def sibling(self, node: Node) -> Argument:
        """Another expression of the same frame."""
        return Argument(node, self.frame, self.evaluator)

    def of(self, kinds: type[T] | tuple[type[T], ...], kind: Kind, wanted: str, *options: str) -> T:
        """The value, which must be of one of `kinds`; `wanted` says so in words."""
        value = self.value()
        if isinstance(value, kinds):
            return value
        if isinstance(value, Unknown):
            raise value.missing(kind, options)
        raise self.should_be(wanted)

    def should_be(self, wanted: str) -> LayoutError:
        """The error for a value that is not what `wanted` says."""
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

    def choice(self, options: Collection[str]) -> str:
        """The name of a tag or of an enumerator, which must be one of `options`."""
        value, wanted = self.value(), " or ".join(options)
        word = value.word if isinstance(value, Enumerated) else self.of(Tag, "choice", wanted, *options).name
        if word not in options:
            raise self.should_be(wanted)
        return word

    def dtype(self) -> DType:
        return self.of(DType, "type", "an element type such as half_t, bf16_t or float")


def integers(arguments: Iterable[Argument]) -> list[int]:
    return gather([argument.integer for argument in arguments])


class Evaluation(ABC):
    """One evaluation of a program. It holds every result, so it serves one pick.

    The rules for names, calls, templates and operators recurse into each other only through this class.
    """

    def __init__(self, program: Program) -> None:
        self.program = program
        self.tokens = program.tokens
        self.outline = program.outline
        self.defines = program.defines
        self.library = program.library
        self.root = self.home = Frame(None, program.top)  # `home` is the innermost frame of the pick.
        self.warnings: dict[str, None] = {}
        self.notes = dict.fromkeys(program.assumed_throughout)
        self.unknown_conditions = 0  # How many unknown conditions lie around the current expression.
        self.live: NDArray[np.bool_] | bool = True  # The elements or lanes that run the current expression.
        self.checking: set[Declaration] = set()  # The structs whose assertions are being checked.
        self.paths: dict[str, str] = {}  # For each spelling, the path that took it.
        self.spellings: dict[str, list[str]] = {}  # For each path, the spellings that may define it.
        self.holders: dict[str, tuple[Variable, Frame]] = {}  # For each short name, the variable that has it.
        self.steps = 0
        self.numbers = 0  # How many have been computed in arrays.
        self._depth = 0
        self._used: set[Span] = set()

    def warn(self, text: str) -> None:
        self.warnings[text] = None

    def note(self, text: str) -> None:
        self.notes[text] = None

    def spend(self, steps: int = 1) -> None:
        self.steps += steps
        if self.steps > limits.STEPS:
            raise limits.too_long()

    def deeper(self, step: Callable[[], Value], span: Span) -> Value:
        """Run a step that follows a declaration or a call, within the limit on nesting."""
        if self._depth >= limits.NESTING:
            raise limits.too_deep(self.tokens.locate(span))
        self._depth += 1
        try:
            return step() if self._depth % 8 else limits.with_stack_room(step)
        finally:
            self._depth -= 1

    def at(self, span: Span, frame: Frame) -> Argument:
        """The expression in a span of the program. This is the gate that refuses tokens left over."""
        parsed = self.outline.parsed
        if span not in parsed:
            self.spend(len(span) // 8)
            parsed[span] = self.parse(self.tokens, span, frame)
        self.use(span)
        return Argument(parsed[span], frame, self)

    def use(self, span: Span) -> None:
        """Record that the answer rests on some tokens, and so on what is assumed of them."""
        if span not in self._used:
            self._used.add(span)
            for index, assumptions in self.program.assumed_at.items():
                if index in span:
                    self.notes |= dict.fromkeys(assumptions)

    @property
    def spans(self) -> tuple[Location, ...]:
        """Where the expressions stand that have been used, in the order of the text."""
        in_order = sorted(self._used, key=attrgetter("start", "stop"))
        return tuple(filter(None, map(self.tokens.locate, in_order)))

    def external(self, tokens: Tokens, frame: Frame | None = None) -> Argument:
        """An expression from outside the program, which may use its names."""
        frame = frame or self.root
        return Argument(self.parse(tokens, Span(len(tokens)), frame), frame, self)

    def arguments(self, nodes: Sequence[Node], frame: Frame) -> tuple[Argument, ...]:
        found: list[Argument] = []
        self.steps += len(nodes) // 2
        for node in nodes:
            if isinstance(node, Expand):
                found += self.expanded(Argument(node.pattern, frame, self))
            else:
                found.append(Argument(node, frame, self, node.value if isinstance(node, Literal) else None))
        return tuple(found)

    @abstractmethod
    def parse(self, tokens: Tokens, span: Span, frame: Frame) -> Node: ...

    @abstractmethod
    def value(self, node: Node, frame: Frame) -> Value: ...

    @abstractmethod
    def expanded(self, pack: Argument) -> Sequence[Argument]:
        """The items of a parameter pack or of a list."""

    @abstractmethod
    def initial(self, variable: Variable, frame: Frame) -> Value:
        """The value that a declaration gives its variable."""

    @abstractmethod
    def given(self, name: str) -> Value:
        """The value of one of the user's defines."""

    @abstractmethod
    def type_in(self, span: Span, frame: Frame) -> Value | None:
        """The type among a declaration's specifiers; None if it is left to be deduced."""

    @abstractmethod
    def converted(self, value: Value, type: Span, frame: Frame) -> Value:
        """A number as its declared type holds it."""

    @abstractmethod
    def specialised(
        self, declarations: Sequence[Declaration], outer: Frame, given: Sequence[Argument]
    ) -> Frame:
        """The frame of the specialisation that fits some template arguments."""
