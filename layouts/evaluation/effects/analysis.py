"""The part of the analysis that C++ and Python share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import partial

from ...core import limits
from ...core.errors import LayoutError, LimitError
from ...syntax.cpp.parser import Parser
from ...syntax.nodes import Call, Node
from ...syntax.statements import Block, Statement
from ...syntax.tokens import Span
from ..text import Text
from .summary import EVERY, Effects, Escape

Uses = Iterator[tuple[Node, Escape]]  # Some expressions, each with what may be kept of its value.


class EffectAnalysis(ABC):
    """The effects of one text's statements. Each is worked out once, when it is first asked for."""

    parser: type[Parser]

    def __init__(self, text: Text) -> None:
        self.text = text
        self.tokens = text.tokens
        self._wholes: dict[Statement, Effects] = {}
        self._owns: dict[Statement, Effects] = {}
        self._bodies: dict[Span, Effects] = {}
        self._early_writers: dict[Block, list[Statement]] = {}

    def of(self, statement: Statement) -> Effects:
        """All that a statement may do, in its bodies too."""
        if statement not in self._wholes:
            # While this is worked out, a recursive call may do anything.
            self._wholes[statement] = Effects({EVERY}, {EVERY: Escape.WHOLE})
            self._wholes[statement] = limits.with_stack_room(partial(self._whole, statement))
        return self._wholes[statement]

    def of_expressions(self, statement: Statement) -> Effects:
        """What it may do while its own expressions are evaluated, before it assigns or runs a body."""
        if statement not in self._owns:
            self._owns[statement] = self._own(statement, None)
        return self._owns[statement]

    def before(self, statement: Statement, position: int) -> Effects:
        """As `of_expressions`, without the calls around a token, which are made after it is read."""
        whole = self.of_expressions(statement)
        is_far_reaching = whole.assigned or whole.shared or EVERY in whole.escaped
        return self._own(statement, position) if is_far_reaching else whole

    def of_body(self, body: Span) -> Effects:
        """What a body may do, to its own variables too."""
        if body not in self._bodies:
            found = Effects()
            for statement in self.text.outline.block(body).statements:
                found.add(self.of(statement))
            self._bodies[body] = found
        return self._bodies[body]

    def early_writer(self, block: Block, name: str) -> Statement | None:
        """A statement that may change a variable before the program has come to that statement."""
        if block not in self._early_writers:
            candidates = filter(self._may_act_early, block.statements)
            self._early_writers[block] = [s for s in candidates if self.of(s).shared or self.of(s).outermost]
        return next((s for s in self._early_writers[block] if self.of(s).shares(name)), None)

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
        try:
            return self.parser(self.tokens, span, self.text.is_template).whole()
        except LimitError:
            raise
        except LayoutError:
            return None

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
