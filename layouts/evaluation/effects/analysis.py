"""What code may do to variables, and the part of its analysis that C++ and Python share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache, partial

from ...core import limits
from ...syntax.cpp.parser import Parser
from ...syntax.nodes import Call, Node
from ...syntax.python.expressions import SELF
from ...syntax.statements import Block, Statement
from ...syntax.tokens import Span
from ..text import Text
from ..values import if_known

EVERY = "*"  # This name stands for every variable.
ATTRIBUTES = SELF + EVERY  # This one stands for every attribute of `self`.


class Escape(IntEnum):
    """How much of a value other code may keep, and so change later."""

    NONE = 0
    PARTS = 1  # It may keep the lists inside a Python value, but not the value itself.
    WHOLE = 2  # It may keep a reference to a C++ variable, or a Python list.


def _spellings(name: str) -> tuple[str, ...]:
    return (name, EVERY, ATTRIBUTES) if name.startswith(SELF) else (name, EVERY)


@dataclass
class Effects:
    assigned: set[str] = field(default_factory=set)  # They may get a new value here.
    escaped: dict[str, Escape] = field(default_factory=dict)  # They may change here, or at any later time.
    shared: set[str] = field(default_factory=set)  # They may change at any time, even an earlier one.
    # These are shared too, and no local variable hides them, as after `global n` or in `::n = 4`.
    outermost: set[str] = field(default_factory=set)
    # The text does not define these names. A note states that they are assumed to change nothing.
    assumed_pure: set[str] = field(default_factory=set)

    def assigns(self, name: str) -> bool:
        return not self.assigned.isdisjoint(_spellings(name))

    def escapes(self, name: str, least: Escape = Escape.PARTS) -> bool:
        return any(self.escaped.get(spelling, Escape.NONE) >= least for spelling in _spellings(name))

    def shares(self, name: str) -> bool:
        return name in self.outermost or not self.shared.isdisjoint(_spellings(name))

    def escape(self, names: Iterable[str], kept: Escape = Escape.WHOLE) -> None:
        if kept:
            self.escaped |= {name: max(kept, self.escaped.get(name, kept)) for name in names}

    def deferred(self) -> Effects:
        """The effects of Python code that is only written here, and may run at any later time."""
        return Effects(escaped=self.escaped, shared=self.shared | self.assigned, outermost=self.outermost)

    def add(self, other: Effects, hidden: Set[str] = frozenset()) -> None:
        """Add what other code does, but not to the variables that are `hidden` because they are its own."""
        self.assigned |= other.assigned - hidden
        self.shared |= other.shared - hidden
        self.outermost |= other.outermost
        self.assumed_pure |= other.assumed_pure
        for name, kept in other.escaped.items():
            if name not in hidden and kept > self.escaped.get(name, Escape.NONE):
                self.escaped[name] = kept


Uses = Iterator[tuple[Node, Escape]]  # Some expressions, each with what may be kept of its value.


class EffectAnalysis(ABC):
    """The effects of one text's statements. Each is worked out once, when it is first asked for."""

    parser: type[Parser]

    def __init__(self, text: Text) -> None:
        self.text = text
        self.tokens = text.tokens
        self._wholes: dict[Statement, Effects] = {}
        self.of_expressions = cache(self._of_expressions)
        self.of_body = cache(self._of_body)
        self._early_writers = cache(self._find_early_writers)

    def of(self, statement: Statement) -> Effects:
        """All that a statement may do, in its bodies too."""
        if statement not in self._wholes:
            # While this is worked out, a recursive call may do anything.
            self._wholes[statement] = Effects({EVERY}, {EVERY: Escape.WHOLE})
            self._wholes[statement] = limits.with_stack_room(partial(self._whole, statement))
        return self._wholes[statement]

    def _of_expressions(self, statement: Statement) -> Effects:
        """What it may do while its own expressions are evaluated, before it assigns or runs a body."""
        return self._own(statement, None)

    def before(self, statement: Statement, position: int) -> Effects:
        """As `of_expressions`, without the calls around a token, which are made after it is read."""
        whole = self.of_expressions(statement)
        is_far_reaching = whole.assigned or whole.shared or EVERY in whole.escaped
        return self._own(statement, position) if is_far_reaching else whole

    def _of_body(self, body: Span) -> Effects:
        """What a body may do, to its own variables too."""
        found = Effects()
        for statement in self.text.outline.block(body).statements:
            found.add(self.of(statement))
        return found

    def early_writer(self, block: Block, name: str) -> Statement | None:
        """A statement that may change a variable before the program has come to that statement."""
        return next((s for s in self._early_writers(block) if self.of(s).shares(name)), None)

    def _find_early_writers(self, block: Block) -> list[Statement]:
        candidates = filter(self._may_act_early, block.statements)
        return [s for s in candidates if self.of(s).shared or self.of(s).outermost]

    def _read(self, span: Span | None, kept: Escape, found: Effects, reading: int | None) -> None:
        """Add the effects of the expression in a span."""
        if not span:
            return
        if node := self._parsed(span):
            self._walk([(node, kept)], found, reading)
        else:
            self._unread(span, found)

    def _walk(self, uses: Iterable[tuple[Node, Escape]], found: Effects, reading: int | None) -> None:
        pending = list(uses)
        while pending:
            node, kept = pending.pop()
            is_waiting = isinstance(node, Call) and reading is not None and reading in node.span
            pending += self._uses(node, kept, found, is_waiting)

    def _parsed(self, span: Span) -> Node | None:
        return if_known(self.parser(self.tokens, span, self.text.is_template).whole)

    def _may_act_early(self, statement: Statement) -> bool:
        return True

    @abstractmethod
    def _whole(self, statement: Statement) -> Effects: ...

    @abstractmethod
    def _own(self, statement: Statement, reading: int | None) -> Effects:
        """The effects of its own expressions. Calls around the token `reading` have not been made yet."""

    @abstractmethod
    def _uses(self, node: Node, kept: Escape, found: Effects, is_waiting: bool) -> Uses:
        """Add what a node itself does, and give its parts. A call that `is_waiting` has not been made yet."""

    @abstractmethod
    def _unread(self, span: Span, found: Effects) -> None:
        """Add the effects of tokens that are not understood."""


def each(nodes: Iterable[Node], kept: Escape) -> Uses:
    return ((node, kept) for node in nodes)
