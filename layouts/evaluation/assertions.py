"""static_assert: one that fails is an error, and one that cannot be evaluated is passed over."""

from __future__ import annotations

from ..syntax.nodes import leaves_of
from ..syntax.statements import Assertion, Branch, Nested
from ..syntax.tokens import Span
from . import naming
from .frames import Evaluation, Frame
from .scopes import enter_block
from .values import if_known


def outcome(ev: Evaluation, condition: Span, frame: Frame) -> bool | None:
    """A condition's value, or None if it cannot be had."""
    return if_known(lambda: ev.at(condition, frame).truth())


def check(ev: Evaluation, frame: Frame) -> None:
    """Check the assertions that stand directly in a block."""
    ev.spend(len(frame.block.statements) // 16)
    for statement in frame.block.statements:
        if not isinstance(statement, Assertion) or not statement.arguments:
            continue
        condition, message = statement.arguments, ""
        words = ev.tokens.words
        while words[condition[-1]][0] == '"' and len(condition) > 1:
            condition, message = condition[:-1], words[condition[-1]].strip('"') + message
        if words[condition[-1]] == ",":
            condition = condition[:-1]
        if outcome(ev, condition, frame) is False:
            node = ev.at(condition, frame).node
            written = ev.tokens.as_written(condition)
            problem = f"static_assert failed: {written}{naming.values_of(ev, leaves_of(node), frame)}"
            raise ev.tokens.error(problem + (f' ("{message}")' if message else ""), condition)


def check_inside(ev: Evaluation, statement: Branch | Nested, frame: Frame) -> None:
    """Check the assertions in the taken part of a statement that gives no value."""
    if "static_assert" not in ev.tokens.within(statement.span):
        return
    if isinstance(statement, Branch):
        taken = outcome(ev, statement.condition, frame)
        body = None if taken is None else statement.then if taken else statement.otherwise
    else:
        body = statement.body if statement.header is None else None
    if body:
        check_all(ev, enter_block(ev.outline, frame, statement, body))


def check_all(ev: Evaluation, frame: Frame, but_at: int = -1) -> None:
    """Check a block and its taken branches, except the statement that holds the token `but_at`."""
    check(ev, frame)
    for statement in frame.block.statements:
        if isinstance(statement, Branch | Nested) and but_at not in statement.span:
            check_inside(ev, statement, frame)
