"""Bit operations on data. Where they move whole bytes, the tags move along; elsewhere the result is new."""

from __future__ import annotations

import numpy as np

from ..core.memory import Longs
from .cells import Mask, Value, is_known, places, sign_cells
from .integer_maths import LOGIC, table_bits
from .machine import Machine


def _settled(machine: Machine, cells: Longs, lost: Mask, *operands: Value) -> Value:
    """`cells`, but for the bytes in which data was changed."""
    lost = np.broadcast_to(lost, cells.shape)
    if lost[machine.active].any():
        size = cells.shape[1]
        cells = np.where(lost, machine.compute("bits", f"u{8 * size}", size, *operands).cells, cells)
    return Value.of(cells)


def logic(machine: Machine, name: str, a: Value, b: Value) -> Value:
    """`name` is and, or or xor."""
    x, y = a.cells, b.cells
    known = is_known(x) & is_known(y)
    cells = np.where(known, LOGIC[name](x, y), 0)
    keeps = 0xFF if name == "and" else 0
    decided = known
    for side, other in ((x, y), (y, x)):
        cells = np.where(side == keeps, other, cells)
        decided = decided | (side == keeps)
        if name != "xor":
            cells = np.where(side == keeps ^ 0xFF, side, cells)
            decided |= side == keeps ^ 0xFF
    return _settled(machine, cells, ~decided, a, b)


def by_table(machine: Machine, table: int, a: Value, b: Value, c: Value) -> Value:
    """Any function of three bits, whose result is bit 4a + 2b + c of `table`."""
    sides = (a.cells, b.cells, c.cells)
    # What the result's bits are if an operand that is data has all its bits clear, or all set.
    results = []
    for case in range(8):
        x, y, z = (
            np.where(is_known(side), side, 0xFF * (case >> 2 - place & 1)) for place, side in enumerate(sides)
        )
        results.append(table_bits(table, x, y, z) & 0xFF)
    cases = np.stack(results)
    cells, decided = cases[0], (cases == cases[0]).all(axis=0)
    for place, side in enumerate(sides):
        passes = (cases == 0xFF * (places(8) >> 2 - place & 1)[:, None, None]).all(axis=0)
        cells, decided = np.where(passes, side, cells), decided | passes
    return _settled(machine, cells, ~decided, a, b, c)


def field(
    machine: Machine, value: Value, first: Longs, length: Longs | int, size: int, with_sign: bool = False
) -> Value:
    """`length` bits from bit `first`, extended to `size` bytes. Below bit 0 there are zeros."""
    cells, length = value.cells, np.broadcast_to(length, first.shape)
    last = np.clip((first + length) // 8, 1, value.size) - 1
    top = np.take_along_axis(cells, last[:, None], axis=1)
    fill = np.where(length[:, None] > 0, sign_cells(top), 0) if with_sign else 0
    index = (first // 8)[:, None] + places(size)
    picked = np.take_along_axis(cells, np.clip(index, 0, value.size - 1), axis=1)
    picked = np.where(index < 0, 0, np.where(index >= (first + length)[:, None] // 8, fill, picked))
    picked = np.where(index >= value.size, fill, picked)
    return _settled(machine, picked, ((first | length) % 8 != 0)[:, None], value)


def inserted(machine: Machine, part: Value, base: Value, first: Longs, length: Longs) -> Value:
    """`base`, with the low `length` bits of `part` put at bit `first`."""
    index = places(base.size) - (first // 8)[:, None]
    inside = (index >= 0) & (index < (length // 8)[:, None])
    cells = np.where(inside, np.take_along_axis(part.cells, np.clip(index, 0, part.size - 1), 1), base.cells)
    return _settled(machine, cells, ((first | length) % 8 != 0)[:, None], part, base)


def selected(machine: Machine, condition: Value, a: Value, b: Value, dtype: str) -> Value:
    """`a` where a predicate holds, and else `b`."""
    holds = condition.known_in(machine.active)
    if holds is not None:
        return a.where(holds != 0, b)
    holds, known = condition.partly()
    refs = machine.compute_refs("either", dtype, a.size, (a.refs(dtype), b.refs(dtype), condition.refs("u8")))
    return a.where(holds != 0, b).where(known, Value(a.size, results=refs))
