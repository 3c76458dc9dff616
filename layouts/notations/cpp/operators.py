"""Operators, and what to ask for when a condition is not known yet."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from ...core.dtypes import DType
from ...core.errors import LayoutError, LimitError, MissingSymbols, Need
from . import arithmetic, number_types
from .scopes import Frame
from .syntax import Binary, Conditional, Index, Unary
from .values import Argument, Unknown, Unsupported, Value, gather

if TYPE_CHECKING:
    from .evaluator import Evaluator

_LOOK_AHEAD = 3  # Unknown conditions to look behind; each doubles the work.


def apply(ev: Evaluator, node: Binary | Unary | Conditional | Index, frame: Frame) -> Value:
    operand = partial(Argument, frame=frame, evaluator=ev)
    match node:
        case Unary():
            number = operand(node.operand).number("flag" if node.operator == "!" else "number")
            return arithmetic.unary(node.operator, number)
        case Binary(operator="&&" | "||"):
            return _logical(ev, operand(node.left), operand(node.right), decisive=node.operator == "||")
        case Binary():
            left, right = gather((operand(node.left).number, operand(node.right).number))
            return arithmetic.binary(node.operator, left, right)
        case Conditional():
            then, otherwise = operand(node.then), operand(node.otherwise)
            ways = partial(_in_common, then, otherwise), partial(_in_common, otherwise, then)
            return choose(ev, operand(node.condition).truth, *ways)
        case Index():
            container, index = gather((operand(node.container).value, operand(node.index).integer))
            return item(container, index)


def _in_common(taken: Argument, other: Argument) -> Value:
    """One way of `?:`, in the type that both are converted to."""
    value = taken.value()
    return widened(value, other) if isinstance(value, int | float) else value


def widened(value: arithmetic.Number, other: Argument) -> arithmetic.Number:
    """A number in the type that it has in common with an expression, which is not evaluated."""
    return arithmetic.promoted(value, arithmetic.convert(0, number_types.least_type(other)))


def cast(value: arithmetic.Number, dtype: DType) -> arithmetic.Number:
    if not arithmetic.computes_in(dtype):
        raise Unsupported(f"it is a number of type {dtype}, in which tilescope does not compute")
    return arithmetic.convert(value, dtype)


def item(container: Value, index: int) -> Value:
    """One entry of a library's list."""
    if isinstance(container, Unknown):
        raise Unsupported(f"it is an entry of {container.name}", f"{container.path}[{index}]")
    items = getattr(container, "items", None)
    if not isinstance(items, tuple):
        raise Unsupported("it is an entry of something that is not a list")
    if not 0 <= index < len(items):
        raise ArithmeticError(f"there is no entry {index} among {len(items)}")
    return items[index]


def _logical(ev: Evaluator, left: Argument, right: Argument, decisive: bool) -> bool:
    try:
        first = left.truth()
    except MissingSymbols:
        # The right side may settle it alone, and then the left is not needed.
        if _attempt(ev, right.truth) == decisive:
            return decisive
        raise
    return decisive if first is decisive else right.truth()


def _attempt(ev: Evaluator, step: Callable[[], Value]) -> Value:
    """The result or the error of a step that may not be part of the program at all."""
    if ev.guessing >= _LOOK_AHEAD:
        return None
    ev.guessing += 1
    home = ev.home
    try:
        return step()
    except LimitError:
        raise
    except (LayoutError, Unsupported) as error:
        return error
    finally:
        ev.guessing -= 1
        ev.home = home


def choose(
    ev: Evaluator, condition: Callable[[], bool], then: Callable[[], Value], otherwise: Callable[[], Value]
) -> Value:
    """Take one of two ways. If the condition is unknown, ask for it and for what both ways need."""
    try:
        taken = then if condition() else otherwise
    except MissingSymbols as missing:
        first, second = (_needs(_attempt(ev, way)) for way in (then, otherwise))
        names = {need.name for need in second}
        raise MissingSymbols([*missing.needs, *(need for need in first if need.name in names)]) from None
    return taken()


def _needs(outcome: Value) -> tuple[Need, ...]:
    return outcome.needs if isinstance(outcome, MissingSymbols) else ()
