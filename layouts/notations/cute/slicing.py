"""A layout at a coordinate, in which None stands for CuTe's `_`."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import repeat
from typing import TypeAlias

from ...core.errors import LayoutError, MissingSymbols
from ...evaluation import operators
from ...evaluation.frames import Argument
from ...evaluation.values import NOTHING, Group, Pending, Unknown, Value
from .strided import Leaf, Nested, Strided, any_leaves, extent, nested_like, printed, times, wrapped
from .terms import pending_for

Coord: TypeAlias = "int | Pending | tuple[Coord, ...] | None"


def as_coord(argument: Argument) -> Coord:
    """An index need not be known, since it only chooses among like parts."""

    def convert(value: Value) -> Coord:
        if isinstance(value, Group):
            return tuple(map(convert, value.items))
        if isinstance(value, Unknown):
            return pending_for(value)
        if value == NOTHING or isinstance(value, int | Pending):
            return None if value == NOTHING else value
        raise argument.should_be("a coordinate")

    try:
        return convert(argument.value())
    except MissingSymbols as missing:
        return Pending(missing.needs, str(argument.node))


def keeps_modes(coord: Coord) -> bool:
    return any(map(keeps_modes, coord)) if isinstance(coord, tuple) else coord is None


def diced(items: tuple[Value, ...], projection: Coord) -> tuple[Value, ...]:
    """Without the entries at which a Step has an X."""
    if not isinstance(projection, tuple) or len(projection) != len(items):
        raise LayoutError(f"the projection needs an entry for each of {len(items)} modes")
    return tuple(item for item, kept in zip(items, projection, strict=True) if kept is not None)


def _paired(shape: Nested, coord: tuple[Coord, ...]) -> None:
    if len(wrapped(shape)) != len(coord):
        raise LayoutError(f"a coordinate with {len(coord)} entries does not fit the shape {printed(shape)}")


def terms_at(layout: Strided, index: int) -> list[Leaf]:
    """The parts of the sum that a layout gives at an index."""
    *inner, (_, last) = layout.any_pairs
    terms: list[Leaf] = []
    for length, step in inner:
        if isinstance(length, Pending):
            return [*terms, times(length, index)]
        assert isinstance(length, int)
        index, digit = divmod(index, length)
        terms.append(times(step, digit))
    return [*terms, times(last, index)]


def sliced(layout: Strided, coord: Coord) -> tuple[list[Strided], list[Leaf]]:
    """The modes that are kept, and the parts of their offset. An index that is not known counts as 0."""
    if coord is None or isinstance(coord, Pending):
        return [layout] if coord is None else [], []
    if isinstance(coord, int):
        if isinstance(whole := extent(layout.shape), int) and not 0 <= coord < whole:
            raise LayoutError(
                f"there is no index {coord} in the mode {printed(layout.shape)}; they count from 0"
            )
        return [], terms_at(layout, coord)
    _paired(layout.shape, coord)
    parts = list(map(sliced, layout.modes, coord))
    return [mode for kept, _ in parts for mode in kept], [term for _, terms in parts for term in terms]


def within_known(coord: Coord, shape: Nested) -> Coord:
    """The coordinate, with 0 wherever it indexes a run-time length."""
    if isinstance(coord, tuple):
        return tuple(map(within_known, coord, wrapped(shape)))
    return 0 if isinstance(coord, int) and isinstance(extent(shape), Pending) else coord


def unknown_indices(coord: Coord) -> list[str]:
    if isinstance(coord, tuple):
        return [name for item in coord for name in unknown_indices(item)]
    return [need.name for need in coord.needs] if isinstance(coord, Pending) else []


def least_shape(shape: Nested) -> Nested:
    """With 1 for each run-time length."""
    return nested_like(shape, (1 if isinstance(leaf, Pending) else leaf for leaf in any_leaves(shape)))


def unknown_like(shape: Nested) -> Nested:
    return nested_like(shape, (Pending() for _ in any_leaves(shape)))


def terms_of(origin: Nested) -> list[Leaf]:
    """A coordinate as a sum of steps along its axes."""
    axes = Strided.identity(nested_like(origin, repeat(1))).stride
    return list(map(times, any_leaves(axes), any_leaves(origin)))


def joined(arguments: Sequence[Argument]) -> Value:
    """One argument, or several as a tuple."""
    return Group(operators.entries(arguments)) if arguments[1:] else arguments[0].value()
