"""Which registers supply each element of the operation, and which elements feed one of D."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ...core.digits import Ints
from ...core.grouped import group_starts
from .fragment import NO_MOVE, Fragment


class Supply(NamedTuple):
    """`contents` and `read` are indexed as the registers are, and the others as the operand is."""

    contents: Ints  # [thread, value, dim], as the registers are filled; -1 where they hold nothing.
    read: Ints  # The threads whose registers the instruction reads.
    thread: Ints  # The lowest thread that supplies each element.
    value: Ints
    copies: Ints  # How many slots hold each element.


def supply(fragment: Fragment, lanes: int) -> Supply:
    layout = replace(fragment, move=NO_MOVE).layout(lanes)
    contents = layout.coords
    threads, values = np.nonzero(contents[..., 0] >= 0)
    elements = tuple(contents[threads, values].T)
    slot = np.full(fragment.shape, contents.size, np.int32)
    np.minimum.at(slot, elements, threads * fragment.values + values)
    copies = np.zeros(fragment.shape, np.int32)
    np.add.at(copies, elements, 1)
    slot, copies = (table.ravel()[group_starts(layout)].reshape(table.shape) for table in (slot, copies))
    thread, value = np.divmod(slot, fragment.values)
    return Supply(
        contents, np.unique(fragment.sources[fragment.active]), fragment.sources[thread], value, copies
    )


class Stretch(NamedTuple):
    """Neighbouring elements of a row or a column that one thread supplies."""

    first: int
    last: int
    thread: int
    values: tuple[int, int]  # The first's and the last's.


def stretches(threads: Sequence[int], values: Sequence[int]) -> list[Stretch]:
    """A row or a column, cut wherever the thread changes."""
    found = []
    for thread, group in groupby(range(len(threads)), threads.__getitem__):
        places = list(group)
        found.append(Stretch(places[0], places[-1], thread, (values[places[0]], values[places[-1]])))
    return found
