"""The digits of a thread or value number, and how to find them in a table."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int32]


class Digit(NamedTuple):
    """One digit of a thread or value number. Each unit of it moves `step` along `axis`.

    Digits are always listed as a number is written, from the slowest to the fastest.
    """

    size: int
    axis: int | None  # None: every value of this digit holds a copy.
    step: int = 1
    name: str = ""


def weighted(
    digits: Sequence[Digit], weights: Sequence[int] | Mapping[int, int], out: Ints | None = None
) -> Ints:
    """For each number, its coordinates times their weights, summed. Each entry is written only once."""
    sums = np.empty(prod(digit.size for digit in digits), np.int32) if out is None else out
    sums[:1], done = 0, 1
    for size, axis, step, _ in reversed(digits) if sums.size else ():
        if size == 1:
            continue
        first, others = sums[:done], sums[done : done * size].reshape(size - 1, done)
        if stride := 0 if axis is None else step * weights[axis]:
            np.add(np.arange(stride, size * stride, stride, dtype=np.int32)[:, None], first, others)
        else:
            others[:] = first
        done *= size
    return sums


def along(digits: Sequence[Digit], axis: int, out: Ints | None = None) -> Ints:
    """How far along `axis` each number lands."""
    return weighted(digits, defaultdict(int, {axis: 1}), out)


def digits_of(places: NDArray[np.signedinteger]) -> tuple[Digit, ...] | None:
    """The fewest digits under which number i lands on places[i], a row of coordinates; None if none do."""
    if not len(places) or places[0].any():
        return None
    found = []
    while len(places) > 1:
        step = places[1]
        axes = np.flatnonzero(step)
        ramp = np.arange(len(places))[:, None] * step
        breaks = np.flatnonzero((places != ramp).any(axis=1))
        size = int(breaks[0]) if breaks.size else len(places)
        if len(axes) > 1 or (step < 0).any() or len(places) % size:
            return None
        groups = places.reshape(-1, size, places.shape[1])
        if not np.array_equal(groups, groups[:, :1] + ramp[:size]):
            return None
        found.append(Digit(size, int(axes[0]), int(step[axes[0]])) if axes.size else Digit(size, None))
        places = groups[:, 0]
    return tuple(reversed(found))


def split_at(digits: Sequence[Digit], size: int) -> tuple[tuple[Digit, ...], tuple[Digit, ...]] | None:
    """The digits of number // size and of number % size; None if a digit cannot be cut there."""
    slow, fast = list(digits), list[Digit]()
    while size > 1 and slow:
        digit = slow.pop()
        if digit.size and size % digit.size == 0:
            fast.insert(0, digit)
            size //= digit.size
        elif digit.size % size == 0:
            fast.insert(0, digit._replace(size=size))
            slow.append(digit._replace(size=digit.size // size, step=digit.step * size))
            size = 1
        elif digit.size < size and all(other.size == 1 for other in slow):
            fast.insert(0, digit)  # The numbers end before they reach `size`.
        else:
            return None
    return tuple(slow), tuple(fast)


def xor_table(bases: Sequence[Sequence[int]], rank: int) -> Ints:
    """[number, dim]: the XOR of the bases of each number's set bits. The first basis is bit 0's."""
    places = np.zeros((1, rank), np.int32)
    for basis in bases:
        places = np.concatenate([places, places ^ np.array(basis, np.int32)])
    return places


def digit_text(number: str, below: int, size: int, slowest: bool) -> str:
    """The C expression for a digit of `number`. The faster digits count up to `below`."""
    quotient = f"{number} / {below}" if below > 1 else number
    return quotient if slowest else f"{quotient} % {size}"
