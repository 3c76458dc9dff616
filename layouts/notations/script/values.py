"""Tuples, keyword arguments and the other names that every script library has."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ...core.dtypes import DType, dtype_named, find_dtype
from ...core.wording import quoted
from ..cpp import standard
from ..cpp.macros import Macro
from ..cpp.values import Argument, Builtin, Object, Tag, Unknown, Use, Value, gather
from .parser import COMMAS, POWER, TUPLE, Keyword

NOTHING = Tag("None")  # Also CuTe's `_`.
_PYTHON_TYPES = "Float16 BFloat16 TFloat32 Float32 Float64 Int8 Uint8 Int16 Uint16 Int32 Uint32 Int64 Uint64"


class Static(int):
    """CuTe's Int<N>. Its value is its type, so a variable that holds one cannot change."""


@dataclass(frozen=True)
class Group(Object):
    """A tuple, a list, or one of CuTe's Shape, Stride and Tile."""

    items: tuple[Value, ...]
    bare: bool = False  # Written with commas alone.
    noun = "a tuple"

    def __str__(self) -> str:
        return f"({','.join(map(str, self.items))})"


def group(use: Use, bare: bool = False) -> Group:
    items = tuple(gather(argument.value for argument in (*use.template, *use.arguments)))
    use.evaluator.spend(sum(map(_leaves, items)))  # Nested aliases double in size at each level.
    return Group(items, bare)


def _leaves(value: Value) -> int:
    return sum(map(_leaves, value.items)) + 1 if isinstance(value, Group) else 1


def joined(operator: str, left: Argument, right: Argument) -> Group | None:
    """Python's `+` and `*` of lists; None if neither side is one."""
    lists = [side for side in (left, right) if isinstance(side.value(), Group)]
    if not lists:
        return None
    if operator == "+":
        parts, times = [side.of(Group, "tuple", "a list") for side in (left, right)], 1
    else:
        parts, times = [lists[0].value()], max((right if lists[0] is left else left).integer(), 0)
    left.evaluator.spend(sum(map(_leaves, parts)) * times)
    return Group(tuple(item for part in parts for item in part.items) * times)


def _power(base: int, exponent: int) -> int:
    if not 0 <= exponent < 64 or abs(base) ** exponent >= 2**63:
        raise ArithmeticError("a power must be a whole number of up to 63 bits")
    return int(base**exponent)


def grouped(value: Any) -> Value:
    """Nested Python tuples as a value."""
    return Group(tuple(map(grouped, value))) if type(value) is tuple else value


def unpacked(argument: Argument, wanted: str, leaf: Callable[[Value], Any]) -> Any:
    """An argument as nested Python tuples. `leaf` converts the rest, and gives None for what it refuses."""

    def convert(value: Value) -> Any:
        if isinstance(value, Group):
            return tuple(gather(partial(convert, item) for item in value.items))
        if isinstance(value, Unknown):
            raise value.missing("number")
        if (result := leaf(value)) is None:
            if value is argument.value():
                raise argument.mistaken(wanted)
            found = getattr(value, "noun", quoted(value))
            raise argument.node.error(f"{quoted(argument.node)} should be {wanted}, but it holds {found}")
        return result

    return convert(argument.value())


def whole_number(value: Value) -> int | None:
    return int(value) if isinstance(value, int) else None


def bind(use: Use, required: Sequence[str], optional: Sequence[str] = ()) -> dict[str, Argument]:
    """A use's arguments by name, given by position or by keyword. One that is None is left out."""
    names, bound = [*required, *optional], dict[str, Argument]()
    takes = f"it takes {', '.join(names)}"
    for position, argument in enumerate(use.arguments or use.template):
        node = argument.node
        if isinstance(node, Keyword):
            name, argument = node.name, argument.beside(node.value)
        elif position < len(names):
            name = names[position]
        else:
            raise node.error(f"this is one argument too many; {takes}")
        if name not in names:
            raise node.error(f"{quoted(name)} is not a known argument; {takes}")
        if name in bound:
            raise node.error(f"{name} is given twice")
        bound[name] = argument
    if lacking := [name for name in required if name not in bound]:
        raise use.node.error(f"{quoted(use.node)} lacks {' and '.join(lacking)}; {takes}")
    return {name: given for name, given in bound.items() if name in required or str(given.node) != "None"}


_TYPES: dict[str, DType] = {word: find_dtype(word.replace("TFloat", "tf")) for word in _PYTHON_TYPES.split()}
_COMMON: dict[str, Value] = {
    **standard.NAMES,
    **_TYPES,
    **{word.lower(): dtype for word, dtype in _TYPES.items()},
    **dict.fromkeys(("Float8E4M3FN", "float8e4nv"), find_dtype("e4m3")),
    **dict.fromkeys(("Float8E5M2", "float8e5"), find_dtype("e5m2")),
    **dict.fromkeys(("constexpr", "const_expr"), Builtin(standard.first_argument)),
    POWER: standard.of_integers(2, _power),
    TUPLE: Builtin(group),
    COMMAS: Builtin(partial(group, bare=True)),
    "True": True,
    "False": False,
    "None": NOTHING,
}


class ScriptLibrary:
    """The names that a notation provides without any header or import."""

    namespaces: frozenset[str] = frozenset()
    makers: frozenset[str] = frozenset()  # The names whose use is a layout.
    carriers: frozenset[str] = frozenset()  # Those whose result is a layout only if one went in.
    accessors: frozenset[str] = frozenset()  # The members of a layout that are layouts.

    def name(self, word: str) -> Value | None:
        return _COMMON.get(word)

    def replaces(self, word: str, namespace: tuple[str, ...]) -> bool:
        return bool(namespace) and namespace[0] in self.namespaces and word in self.makers

    def loosely(self, word: str) -> Value | None:
        exact = self.name(word)
        return dtype_named(word) if exact is None else exact

    def rivals(self, tag: str) -> tuple[str, ...]:
        return ()

    def macro(self, word: str) -> Macro | bool | None:
        return None
