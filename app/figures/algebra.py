"""CuTe layouts as tables of offsets: an operation's operands, and its result."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from math import prod
from typing import Any

import numpy as np

from ...layouts.core.errors import LayoutError
from ...layouts.core.memory import Longs
from ...layouts.core.query import Query
from ...layouts.notations.cute.worked import Operand, Worked, work_query
from ...layouts.syntax.source import Source
from ..states import CompareState
from .colours import EMPTY, hues, ramp
from .figure import (
    OUTSIDE,
    Axis,
    Figure,
    Grid,
    Key,
    Label,
    Mosaic,
    Tie,
    positions_in,
    same,
    shortened,
    warning_lines,
)
from .projection import wrapped_width
from .views import View, instance_of

_SHADES = 64
_HUES = 21
_LONGEST_TITLE = 64


def _table(operand: Operand) -> tuple[Longs, Axis, Axis]:
    """The index in each cell, or -1. As in CuTe's pictures, mode 0 runs down and all others across."""
    sizes = operand.function.mode_sizes
    size = prod(sizes)
    if sizes[1:]:
        across = "mode 1" if len(sizes) == 2 else f"modes 1 to {len(sizes) - 1}"
        indices = np.arange(size).reshape(sizes[0], -1, order="F")
        columns = Axis(across, (size // sizes[0],), rule=sizes[1] if sizes[2:] else 0)
        return indices, Axis("mode 0", (sizes[0],)), columns
    width = size if size <= 32 else wrapped_width(max(size, 65))
    indices = np.arange(-(-size // width) * width).reshape(-1, width)
    rows = Axis("index" if len(indices) > 1 else "", (len(indices),), width)
    return np.where(indices < size, indices, -1), rows, Axis("+" if len(indices) > 1 else "index", (width,))


class _Colours:
    """By the piece of a divide or product that an offset is in, or else by the offset."""

    def __init__(self, worked: Worked) -> None:
        offsets = (worked.pieces or worked.result.function).offsets()
        self.known, first = np.unique(offsets, return_index=True)
        if worked.pieces:
            count = offsets.shape[1]
            self._classes, self.palette = first % count % _HUES, (*hues(min(count, _HUES)), EMPTY)
            noun = "tile" if worked.operation.endswith("divide") else "copy of A"
            again = f", repeating after {_HUES}" if count > _HUES else ""
            self.key = Key(self.palette[:-1][:7], f"one colour for each {noun}{again}")
        else:
            self._classes = np.arange(len(self.known)) * (_SHADES - 1) // max(len(self.known) - 1, 1)
            self.palette = (*ramp(_SHADES), EMPTY)
            self.key = Key(ramp(5), f"the result's offsets, {self.known[0]:,} to {self.known[-1]:,}")

    def of(self, positions: Any) -> Any:
        return np.append(self._classes, len(self.palette) - 1)[positions]


def _grid(operand: Operand, name: str, colours: _Colours, coloured: bool) -> Grid:
    indices, rows, columns = _table(operand)
    offsets, present = operand.function.offsets().ravel(order="F")[indices], indices >= 0
    positions = positions_in(colours.known, offsets) if coloured else np.full(indices.shape, -1)
    title = f"{operand.role} = " + re.sub(r"\b_(?=-?\d)", "", str(operand.function))  # Static _8 reads as 8.
    return Grid(
        rows,
        columns,
        np.where(present, colours.of(positions), OUTSIDE),
        colours.palette,
        labels=(Label.of_signed("{}", offsets, present),),
        name=name,
        title=shortened(title, _LONGEST_TITLE),
        readout=(Label("index {}", (indices,)), Label.of_signed("offset {}", offsets, present)),
        keys={"index": indices, "offset": np.where(present & (offsets < 2**31), offsets, -1)},
    )


def _ties(worked: Worked, names: list[str]) -> tuple[Tie, ...]:
    """Each cell lights those with the same offset; an inverse's and a composition's B also go by index."""
    if not worked.operands:
        return same("offset", "result")
    if worked.operation.endswith("inverse"):
        pairs = (("a", "result"), ("result", "a"))
        return tuple(Tie(source, target, ("index",), ("offset",)) for source, target in pairs)
    ties = same("offset", "a", "result") if worked.operands[0].role == "A" else same("index", *names)
    if worked.operation == "composition" and [operand.role for operand in worked.operands] == ["A", "B"]:
        ties += (*same("index", "b", "result"), Tie("b", "a", ("offset",), ("index",)))
    return ties


def _tiler_text(tiler: object) -> str:
    if isinstance(tiler, tuple):
        return f"make_tile({', '.join(map(_tiler_text, tiler))})"
    return "_" if tiler is None else str(tiler)


def _expressions(worked: Worked) -> Iterator[str]:
    """Ways to write the operation on its evaluated operands, the shortest first."""
    name, first = worked.operation, worked.operands[0].function
    for second in (str(worked.tiler), _tiler_text(worked.tiler), worked.operands[-1].function):
        if worked.tiler is not None or worked.operands[1:]:
            yield f"{name}({first}, {second})"
    yield f"{name}({first})"
    sizes = worked.result.function.mode_sizes
    yield f"{name}({first}, {sizes})"  # The shape that was filled,
    yield f"{name}({first}, {prod(first.mode_sizes) * prod(sizes)})"  # or the size of a complement's room.
    yield from (f"{name}<{1 << power}>({first})" for power in range(8) if name.endswith("cast"))
    if swizzle := getattr(worked.result.function, "swizzle", None):
        yield f"{name}({swizzle}, {first})"
    yield " ".join(Source.read(worked.result.text).code.split())  # It passes only if it needs no names.


def expression_of(worked: Worked) -> str:
    """Text without the user's names that gives the same operands and result, or else just the result."""

    def tables(one: Worked) -> list[tuple[str, str]]:
        return [(part.role, str(part.function)) for part in (*one.operands, one.result)]

    result = worked.result
    for text in _expressions(worked) if worked.operands else [f"{result.role} = {result.function}"]:
        with suppress(LayoutError):
            if tables(work_query(Query.of(text))) == tables(worked):
                return text
    return str(result.function)


def algebra_figure(worked: Worked) -> Figure:
    colours = _Colours(worked)
    # Only A has offsets of the same kind as the result's.
    alike = not worked.operation.endswith(("inverse", "cast", "_tv"))
    operands = [
        _grid(operand, name, colours, alike and operand.role == "A")
        for operand, name in zip(worked.operands, "abcd", strict=False)
    ]
    result = _grid(worked.result, "result", colours, True)
    rows, columns = result.classes.shape
    if not operands:
        body = Mosaic([[result]])
    elif columns > 2 * rows:
        body = Mosaic([operands, [result] * len(operands)])
    else:
        body = Mosaic([[operand, result] for operand in operands])
    caption = (
        f"{worked.result.function}: {worked.finding}",
        worked.law,
        *warning_lines(worked.warnings),
    )
    return Figure(
        expression_of(worked) if worked.operands else worked.result.role,
        body,
        (colours.key,),
        tuple(filter(None, caption)),
        _ties(worked, [grid.name for grid in (*operands, result)]),
    )


def algebra_state(worked: Worked) -> CompareState:
    return CompareState(tab="algebra", expression=worked.source or Query.of(expression_of(worked)))


VIEWS = (View("algebra", instance_of(Worked), algebra_figure, algebra_state),)
