"""What CuTe's and Gluon's libraries share: tuples, keyword arguments, and the names of types."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ..core.dtypes import DType, find_dtype
from ..core.wording import quoted
from ..syntax.nodes import Keyword
from ..syntax.printed import COMMAS, TUPLE
from . import operators, standard
from .frames import Argument
from .objects import Builtin, Use
from .text import Library
from .values import NOTHING, Group, Object, Pending, Unknown, Value, gather

_PYTHON_TYPES = "Float16 BFloat16 TFloat32 Float32 Float64 Int8 Uint8 Int16 Uint16 Int32 Uint32 Int64 Uint64"
_TYPES: dict[str, DType] = {word: find_dtype(word.replace("TFloat", "tf")) for word in _PYTHON_TYPES.split()}


def group(use: Use, bare: bool = False) -> Group:
    made = Group(operators.entries((*use.template, *use.arguments)), bare)
    use.evaluator.spend(made.size)  # Nested aliases double in size at each level.
    return made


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
            if isinstance(value, Pending):
                raise value.missing()
            if value is argument.value():
                raise argument.should_be(wanted)
            found = value.noun if isinstance(value, Object) else quoted(value)
            raise argument.node.error(f"{quoted(argument.node)} should be {wanted}, but it holds {found}")
        return result

    return convert(argument.value())


def whole_number(value: Value) -> int | None:
    """Python's `/` gives a float even where nothing is left over."""
    return int(value) if isinstance(value, int) or (isinstance(value, float) and value.is_integer()) else None


def bind(use: Use, required: Sequence[str], optional: Sequence[str] = ()) -> dict[str, Argument]:
    """A use's arguments by name, in the order of the parameters. One that is None is left out."""
    names, bound = [*required, *optional], dict[str, Argument]()
    takes = f"it takes {', '.join(names)}"
    for position, argument in enumerate(use.arguments or use.template):
        node = argument.node
        if isinstance(node, Keyword):
            name, argument = node.name, argument.sibling(node.value)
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
    given = [name for name in optional if name in bound and str(bound[name].node) != "None"]
    return {name: bound[name] for name in (*required, *given)}


_COMMON: dict[str, Value] = {
    **standard.NAMES,
    **_TYPES,
    **{word.lower(): dtype for word, dtype in _TYPES.items()},
    **dict.fromkeys(("Float8E4M3FN", "float8e4nv"), find_dtype("e4m3")),
    **dict.fromkeys(("Float8E5M2", "float8e5"), find_dtype("e5m2")),
    **dict.fromkeys(("constexpr", "const_expr"), Builtin(standard.first_argument)),
    TUPLE: Builtin(group),
    COMMAS: Builtin(partial(group, bare=True)),
    "True": True,
    "False": False,
    "None": NOTHING,
}


class ScriptLibrary(Library):
    """A library whose layouts `Script` finds by their form."""

    reads_printouts = True
    makers: frozenset[str] = frozenset()  # The names whose use is a layout.
    carriers: frozenset[str] = frozenset()  # Those whose result is a layout only if one went in.
    accessors: frozenset[str] = frozenset()  # The members of a layout that are layouts.

    def name(self, word: str) -> Value | None:
        return _COMMON.get(word)

    def replaces(self, word: str, namespace: tuple[str, ...]) -> bool:
        return bool(namespace) and namespace[0] in self.namespaces and word in self.makers
