"""The parts of C++ and its standard library that constant expressions use."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce

from ..core.dtypes import DTYPES, DType
from ..syntax.cpp.numbers import Number, Size
from . import arithmetic, comparison, cpp_types, operators, varying
from .objects import Builtin, Pack, Use
from .values import Object, Tag, Unknown, Unsupported, Value, gather, if_known
from .varying import Varying

_KEYWORD_TYPES = ("bool", "float", "double", "half", "ushort", "uint")
_TYPE_NAMES = [word for word in DTYPES if word.endswith("_t") or word[0] == "_" or word in _KEYWORD_TYPES]


@dataclass(frozen=True)
class Trait(Object):
    """A type trait, such as `std::conditional`."""

    type: Value

    def member(self, word: str) -> Value | None:
        return self.type if word == "type" else None


def template(make: Callable[[Use], Value]) -> Builtin:
    return Builtin(make, called=False)


def constant(value: Value) -> Builtin:
    """A function that takes nothing."""
    return Builtin(lambda use: value)


def first_template_argument(use: Use) -> Value:
    return use.take(1, template=True)[0].value()


def first_argument(use: Use) -> Value:
    return use.take(1)[0].value()


def of_integers(count: int, function: Callable[..., Value]) -> Builtin:
    """A function of whole numbers, which may be written as template arguments instead."""

    def run(use: Use) -> Value:
        return function(*gather(given.whole for given in use.take(count, template=not use.arguments)))

    return Builtin(run)


def constant_of(dtype: DType) -> Builtin:
    """A template such as `number`, which makes a type of a number."""
    return template(lambda use: _converted(first_template_argument(use), dtype))


def _converted(value: Value, dtype: Value) -> Value:
    is_cast = isinstance(value, int | float | Varying) and isinstance(dtype, DType)
    return operators.cast(value, dtype) if is_cast else value


def _integral_constant(use: Use) -> Value:
    dtype, number = use.take(2, template=True)
    return _converted(number.value(), if_known(dtype.value))


def _in_common_type(function: Callable[[int, int], int], left: int, right: int) -> Number:
    return arithmetic.fitted(function(left, right), arithmetic.common(left, right))


def _same(use: Use) -> bool:
    return comparison.same(*use.take(2, template=True))


def _decltype(use: Use) -> Value:
    (expression,) = use.take(1)
    return cpp_types.sure_type(expression) or expression.value()


def _conditional(use: Use) -> Value:
    condition, then, otherwise = use.take(3, template=True)
    return operators.choose(use.evaluator, condition.truth, then.value, otherwise.value)


def _sizeof(use: Use) -> int:
    (argument,) = use.take(1)
    if dtype := cpp_types.sure_type(argument):
        return Size(dtype.size_bytes)
    value = argument.value()
    if isinstance(value, Object) and not isinstance(value, Tag):
        raise Unsupported("it takes the size of a struct")
    return Size(argument.dtype().size_bytes)


def _count(use: Use) -> int:
    pack = first_argument(use)
    if not isinstance(pack, Pack):
        raise Unsupported("it counts a parameter pack")
    return Size(len(pack.items))


def _cast(use: Use) -> Value:
    target, operand = first_template_argument(use), use.take(1)[0]
    if isinstance(target, DType):
        return operators.cast(operators.operand(operand), target)
    raise Unsupported("it casts to a type that is not a number")


def _extreme(symbol: str, use: Use) -> Value:
    numbers = operators.operands(*use.take(1, most=100))
    if use.template:
        numbers = [_converted(number, use.template[0].dtype()) for number in numbers]

    def better(best: operators.Operand, new: operators.Operand) -> operators.Operand:
        wins = operators.binary(use.evaluator, symbol, new, best)
        if isinstance(wins, Varying):
            return varying.chosen(wins, Varying.of(new), Varying.of(best))
        assert not isinstance(best, Varying) and not isinstance(new, Varying)
        return arithmetic.promoted(new, best) if wins else arithmetic.promoted(best, new)

    return reduce(better, numbers)


def _entry(use: Use) -> Value:
    index, container = use.take(2, template=True)
    return operators.item(container.value(), index.integer())


def _get(use: Use) -> Value:
    return operators.item(first_argument(use), use.take(1, template=True)[0].integer())


def _defined(use: Use) -> Value:
    """`defined(X)` in an #if, when neither the text nor the target says."""
    name = str(use.node)
    raise Unknown(name, name, why="an #if tests it").missing("flag")


_TRAITS: dict[str, Callable[[Use], Value]] = {
    "conditional": _conditional,
    "tuple_element": _entry,
} | dict.fromkeys(cpp_types.STRIPPED, first_template_argument)

NAMES: dict[str, Value] = {
    **{word: DTYPES[word] for word in _TYPE_NAMES},
    **{f"{word}_t": template(make) for word, make in _TRAITS.items()},
    **{word: template(partial(lambda make, use: Trait(make(use)), make)) for word, make in _TRAITS.items()},
    "is_same": template(_same),
    "is_same_v": template(_same),
    "integral_constant": template(_integral_constant),
    "bool_constant": constant_of(DTYPES["bool"]),
    "true_type": True,
    "false_type": False,
    "void": Tag("void"),
    "decltype": Builtin(_decltype),
    "declval": Builtin(first_template_argument),
    "sizeof": Builtin(_sizeof),
    "sizeof...": Builtin(_count),
    "static_cast": Builtin(_cast),
    "get": Builtin(_get),
    "min": Builtin(partial(_extreme, "<")),
    "max": Builtin(partial(_extreme, ">")),
    "abs": of_integers(1, lambda x: arithmetic.fitted(abs(x), arithmetic.kind_of(x))),
    "gcd": of_integers(2, partial(_in_common_type, math.gcd)),
    "lcm": of_integers(2, partial(_in_common_type, math.lcm)),
    "defined": Builtin(_defined),
}
