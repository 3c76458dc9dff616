"""C++'s operators, and what to ask for when a condition is not known yet."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from ..core.dtypes import DTYPES, DType
from ..core.errors import Kind, LayoutError, LimitError, MissingSymbols, Need
from ..syntax.cpp.numbers import Number, Unsigned
from ..syntax.nodes import Binary, Conditional, Index, Literal, Node, PointerCast, Unary
from . import arithmetic, cpp_types, naming, varying
from .frames import Argument, Evaluation, Frame
from .objects import Instance, Use
from .values import NOTHING, Group, Object, Pending, Unknown, Unsupported, Value, entries_of, gather, if_known
from .varying import Varying

_LOOK_AHEAD = 3  # How many nested unknown conditions have both ways tried. Each doubles the work.
_MOST_NUMBERS = 2**25  # The most numbers that one formula may compute.
_NUMBERS_PER_OPERATOR = 2000  # An operator's own cost, however few numbers it has.

Operand = Number | Varying


def apply(ev: Evaluation, node: Binary | Unary | Conditional | Index, frame: Frame) -> Value:
    def side(part: Node) -> Argument:
        return Argument(part, frame, ev, part.value if isinstance(part, Literal) else None)

    match node:
        case Unary(operator="*", operand=PointerCast(type=type)) if isinstance(
            struct := if_known(partial(ev.type_in, type, frame)), Instance
        ):
            return struct
        case Unary(operator="*" | "&"):
            raise Unsupported("it uses a pointer")
        case Unary():
            number = operand(side(node.operand), "flag" if node.operator == "!" else "number")
            if isinstance(number, Varying):
                return counted(ev, varying.unary(node.operator, number, ev.live))
            return arithmetic.unary(node.operator, number)
        case Binary(operator="&&" | "||"):
            return _logical(ev, node.operator, side(node.left), side(node.right))
        case Binary():
            use = Use(node, frame, ev, (), (side(node.left), side(node.right)))
            return or_library(
                node.operator, use, lambda: binary(ev, node.operator, *operands(*use.arguments))
            )
        case Conditional():
            then, otherwise = side(node.then), side(node.otherwise)
            ways = partial(_in_common_type, then, otherwise), partial(_in_common_type, otherwise, then)
            return choose(ev, partial(test, side(node.condition)), *ways)
        case Index():
            return item(*gather((side(node.container).value, side(node.index).integer)))


def or_library(symbol: str, use: Use, on_numbers: Callable[[], Value]) -> Value:
    """An operator on numbers, or else on a library's value, as in `pointer + 8`."""
    try:
        return on_numbers()
    except LayoutError:
        is_object = isinstance(use.arguments[0].evaluated, Object)
        if is_object and (value := use.evaluator.library.operate(symbol, use)) is not None:
            return value
        raise


def entries(arguments: Sequence[Argument]) -> tuple[Value, ...]:
    """The entries of a tuple. In a kernel, one that is not known yet does not spoil the others."""

    def entry(argument: Argument) -> Value:
        ev = argument.evaluator
        try:
            return argument.value()
        except MissingSymbols as missing:
            if not ev.library.reads_kernels:
                raise
            return Pending(missing.needs, naming.in_place(ev, argument.node, argument.frame))

    return tuple(gather(partial(entry, argument) for argument in arguments))


def operand(argument: Argument, kind: Kind = "number") -> Operand:
    value = argument.value()
    return value if type(value) is int or isinstance(value, Varying) else argument.number(kind)


def operands(*arguments: Argument) -> list[Operand]:
    return gather([partial(operand, argument) for argument in arguments])


def test(condition: Argument) -> Operand:
    """A condition's value. Python also tests lists, strings and None."""
    value = condition.value()
    if condition.evaluator.program.is_python and (isinstance(value, Group | str) or value is NOTHING):
        return value is not NOTHING and bool(value.items if isinstance(value, Group) else value)
    return operand(condition, "flag")


def binary(ev: Evaluation, symbol: str, left: Operand, right: Operand) -> Operand:
    if isinstance(left, Varying) or isinstance(right, Varying):
        return counted(ev, varying.binary(symbol, Varying.of(left), Varying.of(right), ev.live))
    return arithmetic.binary(symbol, left, right)


def counted(ev: Evaluation, value: Varying) -> Varying:
    ev.numbers += value.numbers.size + _NUMBERS_PER_OPERATOR
    if ev.numbers > _MOST_NUMBERS:
        raise LimitError(f"this formula computes more than the limit of {_MOST_NUMBERS:,} numbers")
    return value


def _in_common_type(taken: Argument, other: Argument) -> Value:
    """One way of `?:`, in the type that both are converted to. The other way is not evaluated."""
    value = taken.value()
    if not isinstance(value, int | float | Varying):
        return value
    zero = arithmetic.convert(0, cpp_types.least_type(other))
    if isinstance(value, Varying):
        return varying.converted(value, arithmetic.dtype_of(arithmetic.promoted(value.kind(0), zero)))
    return arithmetic.promoted(value, zero)


def cast(value: Operand, dtype: DType) -> Operand:
    if isinstance(value, Varying):
        return varying.converted(value, dtype)
    if not arithmetic.computes_in(dtype):
        raise Unsupported(f"it is a number of type {dtype}, in which tilescope does not compute")
    return arithmetic.convert(value, dtype)


def item(container: Value, index: Value) -> Value:
    """One entry of a library's list."""
    if isinstance(container, Unknown):
        raise Unsupported(f"it is an entry of {container.name}", f"{container.path}[{index}]")
    if (items := entries_of(container)) is None:
        raise Unsupported("it is an entry of something that is not a list")
    if not 0 <= index < len(items):
        raise ArithmeticError(f"there is no entry {index} among {len(items)}")
    if isinstance(items[index], Pending):
        raise items[index].missing()
    return items[index]


def _logical(ev: Evaluation, symbol: str, left: Argument, right: Argument) -> Operand:
    decisive = symbol == "||"
    try:
        first = test(left)
    except MissingSymbols:
        # The right side may settle it alone, and then the left is not needed.
        second = _attempt(ev, partial(test, right))
        if isinstance(second, int | float) and bool(second) == decisive:
            return decisive
        raise
    if isinstance(first, Varying):
        needed = (first.numbers != 0) != decisive
        return binary(ev, symbol, first, _where(ev, needed, partial(test, right)) if needed.any() else 0)
    if bool(first) == decisive:
        return decisive
    second = test(right)
    return varying.converted(second, DTYPES["bool"]) if isinstance(second, Varying) else bool(second)


def _where(ev: Evaluation, live: varying.Mask, step: Callable[[], Value]) -> Value:
    """Run a step that only some elements reach, so that it may fail for the others."""
    before, ev.live = ev.live, ev.live & live
    try:
        return step()
    finally:
        ev.live = before


def _attempt(ev: Evaluation, step: Callable[[], Value]) -> Value:
    """The result or the error of a step behind an unknown condition, which may never run."""
    if ev.unknown_conditions >= _LOOK_AHEAD:
        return None
    ev.unknown_conditions += 1
    home = ev.home
    try:
        return step()
    except LimitError:
        raise
    except (LayoutError, Unsupported) as error:
        return error
    finally:
        ev.unknown_conditions -= 1
        ev.home = home


def choose(
    ev: Evaluation,
    condition: Callable[[], Operand],
    then: Callable[[], Value],
    otherwise: Callable[[], Value],
) -> Value:
    """Take one of two ways. If the condition is unknown, ask for it and for what both ways need."""
    try:
        outcome = condition()
    except MissingSymbols as missing:
        first, second = (_needs(_attempt(ev, way)) for way in (then, otherwise))
        names = {need.name for need in second}
        raise MissingSymbols([*missing.needs, *(need for need in first if need.name in names)]) from None
    if not isinstance(outcome, Varying):
        return then() if outcome else otherwise()
    truths = outcome.numbers != 0
    if truths.all() or not truths.any():
        return then() if truths.all() else otherwise()
    results = gather((partial(_where, ev, truths, then), partial(_where, ev, ~truths, otherwise)))
    if lacking := [result for result in results if isinstance(result, Unknown)]:
        raise MissingSymbols(need for result in lacking for need in result.missing("number").needs)
    if not all(isinstance(result, int | Varying) for result in results):
        raise Unsupported("it is not a whole number for every element")
    ways = list(map(Varying.of, results))
    chosen = varying.chosen(outcome, *ways)
    # A function converts each of its results to its own type, and not first to one that they have in common.
    if chosen.kind is Unsigned and any((way.numbers < 0).any() for way in ways):
        raise Unsupported("it is unsigned for some elements and negative for others")
    return counted(ev, chosen)


def _needs(outcome: Value) -> tuple[Need, ...]:
    return outcome.needs if isinstance(outcome, MissingSymbols) else ()
