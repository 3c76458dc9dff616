"""Tuples and keyword arguments, as a library's functions take them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ..core.wording import quoted
from ..syntax.nodes import Keyword
from .frames import Argument
from .objects import Use
from .values import Group, Object, Unknown, Value, gather


def group(use: Use, bare: bool = False) -> Group:
    made = Group(tuple(gather(argument.value for argument in (*use.template, *use.arguments))), bare)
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
            if value is argument.value():
                raise argument.mistaken(wanted)
            found = value.noun if isinstance(value, Object) else quoted(value)
            raise argument.node.error(f"{quoted(argument.node)} should be {wanted}, but it holds {found}")
        return result

    return convert(argument.value())


def whole_number(value: Value) -> int | None:
    """Python's `/` gives a float even where nothing is left over."""
    return int(value) if isinstance(value, int) or (isinstance(value, float) and value.is_integer()) else None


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
