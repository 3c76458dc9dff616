"""Scalar registers whose bits depend on data, as exec does within `if (x > 0)`.

A wave leaves such a branch by arithmetic: `(exec & c) | (exec & ~c)` is exec again. Knowing only that c is
unknown would lose that. So each bit is kept as a truth table over the comparisons that it came from.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import count
from typing import Any

import numpy as np

from ..cells import UNKNOWN, Mask, Value, bits_of, is_known, places

BITS = 32
_MOST_VARIABLES = 8
_numbers = count()


class Doubtful(Value):
    """`table` is [wave, bit], with a further axis of two for each of `variables`."""

    __slots__ = ("possible", "sure", "table", "variables")

    def __init__(self, table: Mask, variables: tuple[int, ...], lanes: int) -> None:
        cases = table.reshape(len(table), BITS, -1)
        self.table, self.variables = table, variables
        self.sure, self.possible = np.asarray(cases.all(axis=2)), np.asarray(cases.any(axis=2))
        low, high = (np.packbits(side, axis=1, bitorder="little") for side in (self.sure, self.possible))
        super().__init__(4, cells=np.where(low == high, low.astype(np.int64), UNKNOWN).repeat(lanes, axis=0))


def bounds(word: Value, lanes: int) -> tuple[Mask, Mask]:
    """[wave, bit]: the bits that are set for sure, and those that may be."""
    if isinstance(word, Doubtful):
        return word.sure, word.possible
    if word.bits is not None:
        sure = word.bits[::lanes, None] >> places(BITS) & 1 != 0
        return sure, sure
    cells = word.cells[::lanes]
    known, ones = is_known(cells).repeat(8, axis=1), bits_of(cells)[:, None] >> places(BITS) & 1 != 0
    return ones & known, ones | ~known


def between(sure: Mask, possible: Mask, lanes: int) -> Value:
    """A word of which nothing else is known."""
    if possible is sure or (possible == sure).all():
        return Value(4, (sure @ (1 << places(BITS))).repeat(lanes))
    return Doubtful(np.stack([sure, possible], axis=2), (next(_numbers),), lanes)


def combined(function: Callable[..., Any], words: list[Value], lanes: int) -> Value:
    """A function that works bit by bit."""
    words = [
        word if isinstance(word, Doubtful) or word.bits is not None else between(*bounds(word, lanes), lanes)
        for word in words
    ]
    variables = sorted({one for word in words if isinstance(word, Doubtful) for one in word.variables})
    tables = []
    for word in words:
        table, own = (
            (word.table, word.variables) if isinstance(word, Doubtful) else (bounds(word, lanes)[0], ())
        )
        tables.append(table.reshape(len(table), BITS, *(1 + (one in own) for one in variables)))
    table = function(*np.broadcast_arrays(*tables))
    for axis in reversed(range(len(variables))):
        if (table.take(0, axis + 2) == table.take(1, axis + 2)).all():
            table = table.take(0, axis + 2)
            del variables[axis]
    result = Doubtful(table, tuple(variables), lanes)
    return result if 0 < len(variables) <= _MOST_VARIABLES else between(result.sure, result.possible, lanes)


def chosen(threads: Mask, new: Value, old: Value, lanes: int) -> Value:
    """`new` in some waves, and `old` in the rest."""
    return combined(np.where, [Value(4, threads * np.int64(2**BITS - 1)), new, old], lanes)
