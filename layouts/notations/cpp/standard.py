"""The parts of C++ and its standard library that constant expressions use."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce

from ...core.dtypes import DTYPES, DType
from . import arithmetic, comparison, operators
from .arithmetic import Number
from .values import Argument, Builtin, Object, Pack, Tag, Unknown, Unsupported, Use, Value, gather, integers

_KEYWORD_TYPES = ("bool", "float", "double", "half", "ushort", "uint")


@dataclass(frozen=True)
class Trait(Object):
    """A struct whose one job is to hold a `::type`."""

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
    return Builtin(lambda use: function(*integers(use.take(count, template=not use.arguments))))


def _same(use: Use) -> bool:
    left, right = use.take(2, template=True)
    same = comparison.equal(left, right, types=True)
    if doubt := _doubt(left, right, same):
        raise Unsupported(doubt)
    return same


def _doubt(left: Argument, right: Argument, same: bool) -> str:
    """Why two types may compare otherwise in C++, which tells apart more than their values here do."""
    first, second = map(_marks, (left, right))
    if same and first - {"decltype"} != second - {"decltype"}:
        return "it depends on a const, a reference or a plain char, which tilescope does not track"
    if not same and isinstance(left.value(), int | float) and "decltype" in first | second:
        return "it compares the types of two numbers"
    if {str(left.value()), str(right.value())} == {"bf16", "u16"}:
        return "some builds make bf16_t another name of unsigned short"
    return ""


def _marks(side: Argument) -> set[str]:
    tokens, span = side.node.tokens, side.node.span
    marks = {
        word
        for word in (tokens[span.start - 1], tokens[span.stop - 1], tokens[span.stop])
        if word in ("const", "&")
    }
    return marks | ({tokens[span.start]} & {"char", "decltype"})


def _conditional(use: Use) -> Value:
    condition, then, otherwise = use.take(3, template=True)
    return operators.choose(use.evaluator, condition.truth, then.value, otherwise.value)


def _sizeof(use: Use) -> int:
    (argument,) = use.take(1)
    value = argument.value()
    if isinstance(value, Object) and not isinstance(value, Tag):
        raise Unsupported("it takes the size of a struct")
    return arithmetic.Size(argument.dtype().size_bytes)


def _count(use: Use) -> int:
    pack = first_argument(use)
    if not isinstance(pack, Pack):
        raise Unsupported("it counts a parameter pack")
    return arithmetic.Size(len(pack.items))


def _cast(use: Use) -> Value:
    target, operand = first_template_argument(use), use.take(1)[0]
    if isinstance(target, DType):
        return arithmetic.convert(operand.number(), target)
    raise Unsupported("it casts to a type that is not a number")


def _extreme(symbol: str, use: Use) -> Number:
    numbers = gather(argument.number for argument in use.take(1, most=100))
    return reduce(lambda best, new: new if arithmetic.binary(symbol, new, best) else best, numbers)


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
} | dict.fromkeys(
    ("remove_cvref", "remove_cv", "remove_const", "remove_reference", "decay"), first_template_argument
)

NAMES: dict[str, Value] = {
    **{
        word: dtype
        for word, dtype in DTYPES.items()
        if word.endswith("_t") or word[0] == "_" or word in _KEYWORD_TYPES
    },
    **{f"{word}_t": template(make) for word, make in _TRAITS.items()},
    **{word: template(partial(lambda make, use: Trait(make(use)), make)) for word, make in _TRAITS.items()},
    "is_same": template(_same),
    "is_same_v": template(_same),
    "integral_constant": template(lambda use: use.take(2, template=True)[1].value()),
    "bool_constant": template(first_template_argument),
    "true_type": True,
    "false_type": False,
    "decltype": Builtin(first_argument),
    "declval": Builtin(first_template_argument),
    "sizeof": Builtin(_sizeof),
    "sizeof...": Builtin(_count),
    "static_cast": Builtin(_cast),
    "get": Builtin(_get),
    "min": Builtin(partial(_extreme, "<")),
    "max": Builtin(partial(_extreme, ">")),
    "abs": of_integers(1, abs),
    "gcd": of_integers(2, math.gcd),
    "lcm": of_integers(2, math.lcm),
    "defined": Builtin(_defined),
}
