"""Python's operators and built-in functions."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from ..core.dtypes import DType
from ..core.wording import quoted
from ..syntax.nodes import PythonOperation
from . import arithmetic, comparison, operators, varying
from .arithmetic import COMPARISONS, EXACT, UNARY
from .frames import Argument, Evaluation, Frame
from .objects import Builtin, Use
from .values import NOTHING, Group, Object, Unknown, Unsupported, Value, gather
from .varying import Varying

_LARGEST = 2**63
_BINARY: dict[str, Callable[[Any, Any], Any]] = {
    **EXACT,
    **COMPARISONS,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
    "<<": operator.lshift,
    ">>": operator.rshift,
}


def apply(ev: Evaluation, node: PythonOperation, frame: Frame) -> Value:
    symbol, sides = node.operator, ev.arguments(node.operands, frame)
    match symbol, sides:
        case "tuple" | "commas" | "list", _:
            items = operators.entries(sides)
            return _charged(ev, Group(items, bare=symbol == "commas", is_list=symbol == "list"))
        case "if", (condition, then, otherwise):
            return operators.choose(ev, partial(_truth, condition), then.value, otherwise.value)
        case "and" | "or", _:  # They give one of their sides, as in `stages or 2`.
            return next((side for side in sides[:-1] if _truth(side) == (symbol == "or")), sides[-1]).value()
        case "not", (side,):
            return not _truth(side)
        case "item", (container, index):
            if (sliced := ev.library.operate("[]", Use(node, frame, ev, (), sides))) is not None:
                return sliced
            if isinstance(index.value(), str | Object):
                raise Unsupported("it looks up a key")
            whole, place = gather((container.value, index.integer))
            if ev.library.reads_kernels and isinstance(whole, Unknown) and whole.is_parameter:
                raise whole.missing("tuple")
            if place < 0 and isinstance(whole, Group):
                place += len(whole.items)
            return operators.item(whole, place)
        case "slice", (container, *ends):
            whole = _list(container)
            bounds = gather(partial(_bound, end) for end in ends)
            return Group(_computed(lambda: whole.items[slice(*bounds)]), is_list=whole.is_list)
        case "==" | "!=", (left, right):
            return _equal(left, right) == (symbol == "==")
        case "is" | "is not", (left, right) if right.value() is NOTHING:
            return (_known(left) is NOTHING) == (symbol == "is")
        case "in" | "not in", (left, right):
            return any(_equal(left, right.holding(item)) for item in _list(right).items) == (symbol == "in")
        case _, (side,) if symbol in UNARY and isinstance(side.value(), Varying):
            return varying.unary(symbol, side.value(), True)
        case _, (side,) if symbol in UNARY:
            return _number(_computed(UNARY[symbol], _plain(side)))
        case _, (left, right) if symbol in _BINARY:
            use = Use(node, frame, ev, (), sides)
            return operators.or_library(symbol, use, partial(_binary, node, left, right))
    raise Unsupported("it asks whether two objects are the same one")


def _truth(argument: Argument) -> bool:
    if isinstance(outcome := operators.test(argument), Varying):
        raise ArithmeticError("a condition differs between elements")
    return bool(outcome)


def _known(argument: Argument) -> Value:
    if isinstance(value := argument.value(), Unknown):
        raise value.missing("number")
    return value


def _bound(end: Argument) -> int | None:
    return None if end.value() is NOTHING else end.integer()


def _list(argument: Argument) -> Group:
    if isinstance(argument.value(), Unknown):
        raise Unsupported(f"it is made from {argument.value().name}")
    if isinstance(argument.value(), str):
        raise Unsupported("it looks into a string")
    return argument.of(Group, "tuple", "a list or a tuple")


def _plain(argument: Argument) -> int | float:
    """A number without the C++ type that a library's function may have given it."""
    if isinstance(argument.value(), str | Group):
        raise Unsupported("it computes with strings or lists")
    number = argument.number()
    return number if isinstance(number, bool) else int(number) if isinstance(number, int) else float(number)


def _charged(ev: Evaluation, made: Group) -> Group:
    ev.spend(made.size)  # Nested lists may double in size at each level.
    return made


def _computed(function: Callable[..., Any], *numbers: Any) -> Any:
    try:
        return function(*numbers)
    except ZeroDivisionError:
        raise ArithmeticError("division by zero") from None
    except (TypeError, ValueError, OverflowError) as error:
        raise ArithmeticError(f"Python refuses this ({error})") from None


def _number(result: Any) -> int | float:
    if not isinstance(result, int | float) or not -_LARGEST <= result < _LARGEST:
        raise ArithmeticError("a result is past the limit of a 64-bit integer")
    return result


def _equal(left: Argument, right: Argument) -> bool:
    a, b = left.value(), right.value()
    left.evaluator.spend()
    if isinstance(a, Group) and isinstance(b, Group):
        alike = a.is_list == b.is_list and len(a.items) == len(b.items)
        return alike and all(map(_equal, map(left.holding, a.items), map(right.holding, b.items)))
    if all(isinstance(side, int | float | str) or side is NOTHING for side in (a, b)):
        return bool(a == b)
    if Group in (type(a), type(b)) and Unknown not in (type(a), type(b)):
        return False
    return comparison.equal(left, right)


def _binary(node: PythonOperation, left: Argument, right: Argument) -> Value:
    symbol, ev = node.operator, left.evaluator
    a, b = gather((left.value, right.value))
    if symbol == "+" and (isinstance(a, Group) or isinstance(b, Group)):
        if _list(left).is_list != _list(right).is_list:
            raise ArithmeticError("a list and a tuple cannot be joined")
        return _charged(ev, Group(a.items + b.items, is_list=a.is_list))
    if symbol == "*" and (isinstance(a, Group) or isinstance(b, Group)):
        whole, times = (a, right.integer()) if isinstance(a, Group) else (b, left.integer())
        ev.spend(whole.size * max(times, 0))
        return Group(whole.items * times, is_list=whole.is_list)
    if isinstance(a, Varying) or isinstance(b, Varying):
        sides = map(Varying.of, operators.operands(left, right))
        return operators.counted(ev, varying.python_binary(symbol, *sides))
    x, y = gather((partial(_plain, left), partial(_plain, right)))
    if symbol in ("**", "<<") and y >= 64:
        raise ArithmeticError("a power or a shift is past the limit of a 64-bit integer")
    result = _number(_computed(_BINARY[symbol], x, y))
    if node.may_be_cpp and symbol in ("/", "%") and isinstance(x, int) and isinstance(y, int):
        in_cpp = int(arithmetic.binary(symbol, x, y))
        if in_cpp != result:
            raise node.error(
                f"{quoted(node)} is {in_cpp} in C++ and {result:g} in Python, and the text could be either; "
                "write the number, or give the code around it too"
            )
        return in_cpp
    return result


def _of_numbers(function: Callable[..., Any], takes_lists: bool = False) -> Builtin:
    """Python's own function, called with the arguments' numbers. It checks their count itself."""

    def run(use: Use) -> Value:
        given = use.arguments
        if function is round and given[1:]:  # A huge count of digits would take Python very long.
            raise Unsupported("it rounds to some digits")
        if takes_lists and len(given) == 1:
            items = map(given[0].holding, _list(given[0]).items)
            return _number(_computed(function, gather(partial(_plain, item) for item in items)))
        return _number(_computed(function, *gather(partial(_plain, argument) for argument in given)))

    return Builtin(run)


def _copy(is_list: bool, use: Use) -> Group:
    return Group(_list(use.take(1)[0]).items, is_list=is_list)


def _divmod(use: Use) -> Group:
    return Group(_computed(divmod, *gather(partial(_plain, argument) for argument in use.take(2))))


def converted(argument: Argument, dtype: DType) -> Value:
    """A call such as `Int32(n)`. The DSL's own types divide and overflow as Python's numbers do not."""
    number = _plain(argument)
    if operators.cast(number, dtype) != number:
        raise Unsupported(f"{number} does not fit {dtype}")
    return number


_OF_MATH = math.ceil, math.floor, math.log2, math.sqrt, math.isqrt, math.gcd, math.lcm
BUILTINS: dict[str, Value] = {
    **{function.__name__: _of_numbers(function) for function in (int, float, abs, round, *_OF_MATH)},
    **{function.__name__: _of_numbers(function, takes_lists=True) for function in (min, max, sum, math.prod)},
    "bool": Builtin(lambda use: _truth(use.take(1)[0])),
    "len": Builtin(lambda use: len(_list(use.take(1)[0]).items)),
    "list": Builtin(partial(_copy, True)),
    "tuple": Builtin(partial(_copy, False)),
    "divmod": Builtin(_divmod),
}
