"""Which lanes, or which elements of a tile, get as far as a statement."""

from __future__ import annotations

from functools import partial

import numpy as np

from ...core.wording import all_of
from ...evaluation import operators
from ...evaluation.frames import Evaluation, Frame
from ...evaluation.values import settled
from ...evaluation.varying import Mask, Varying
from ...syntax.statements import Branch, Expression, Function, Nested, Record, Return, Statement
from ...syntax.tokens import Span, Tokens

_EXITS = frozenset(("return", "goto", "throw", "exit", "__trap", "abort"))
_LOOP_EXITS = frozenset(("break", "continue", "case", "default"))  # They matter where their loop is cut off.


def narrow_to(ev: Evaluation, frame: Frame, position: int) -> None:
    """Leave in `ev.live` only those that pass each `if` around a token, and each early return before it."""
    for outer in reversed(list(frame.chain())):
        _enter(ev, outer, position)
        for statement in outer.block.statements:
            if statement.span.stop <= position and not isinstance(statement, Function | Record):
                _pass(ev, statement, outer)


def _enter(ev: Evaluation, frame: Frame, position: int) -> None:
    match owner := frame.owner:
        case _ if frame.parent is None:
            pass
        case Nested(header=None):
            pass
        case Branch():
            ev.live = ev.live & (_holds(ev, owner.condition, frame.parent) == (position in owner.then))
        case Nested(header=Span() as header) if condition := _given_pass(ev, frame, header):
            ev.live = ev.live & _holds(ev, condition, frame)
        case Function() if owner.returns and not _is_called(ev.tokens, owner):
            pass
        case Function() if owner.returns:
            problem = f"this depends on how {owner.name} is called; give the function alone"
            raise ev.tokens.error(problem, Span(position, position + 1))
        case _:
            raise ev.tokens.error(
                "this stands in a loop, or in other code that may run it any number of times; "
                "give each counter of a for loop a value, or give one pass alone, as after int k = 0;",
                Span(position, position + 1),
            )


def _given_pass(ev: Evaluation, frame: Frame, header: Span) -> Span | None:
    """The condition of a `for`, if the user has chosen one pass by giving each counter a value."""
    ends = ev.tokens.places_in(";", header)
    if len(ends) != 2 or not frame.parameters or not all(name in ev.defines for name in frame.parameters):
        return None
    ev.note(f"This is one pass of the loop, with {all_of(frame.parameters)} as given.")
    return Span(ends[0] + 1, ends[1])


def _is_called(tokens: Tokens, function: Function) -> bool:
    """A launch is no call, since it starts every thread."""
    mentions = tokens.places.get(function.name, ())
    return any(at != function.name_at and not tokens[at + 1].startswith("<<") for at in mentions)


def _may_leave(ev: Evaluation, statement: Statement) -> bool:
    words = ev.tokens.within(statement.span)
    is_loop = isinstance(statement, Nested) and statement.repeats
    is_macro = type(statement) is Expression and ev.tokens[statement.span.start].isupper()
    inner = (inner for body in statement.bodies for inner in ev.outline.block(body).statements)
    if is_macro or not _EXITS.isdisjoint(words):
        return True
    if statement.bodies:
        return not is_loop and any(_may_leave(ev, one) for one in inner)
    return not _LOOP_EXITS.isdisjoint(words)


def _pass(ev: Evaluation, statement: Statement, frame: Frame) -> None:
    if not _may_leave(ev, statement):
        return
    if isinstance(statement, Branch) and not statement.otherwise and not ev.tokens.doubts_in(statement.span):
        match ev.outline.block(statement.then).statements:
            case [Return(value=value)] if not value:
                ev.live = ev.live & np.logical_not(_holds(ev, statement.condition, frame))
                return
    raise ev.tokens.error(
        "this may leave early, in a way that tilescope does not follow; write it as if (…) return;",
        statement.span,
    )


def _holds(ev: Evaluation, condition: Span, frame: Frame) -> Mask:
    outcome = settled(partial(operators.test, ev.at(condition, frame)))
    truths: Mask = Varying.of(outcome if isinstance(outcome, Varying) else bool(outcome)).numbers != 0
    return truths
