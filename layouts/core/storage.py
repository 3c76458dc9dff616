"""What a memory is like on its own: overlaps, wasted room, and the vectors that it allows."""

from __future__ import annotations

from math import prod
from typing import NamedTuple

import numpy as np

from .memory import Longs, Memory
from .wording import plural

_WIDEST_VECTOR_BITS = 128


class Storage(NamedTuple):
    """Counts are of elements."""

    reserved: int
    overlaps: int  # Elements that lie at the offset of an earlier one.
    wasted: int  # Reserved places that hold nothing.
    vector: int  # The longest run along `axis` that is contiguous and aligned everywhere.
    axis: int
    warnings: tuple[str, ...]
    vector_warning: str  # The one of the warnings that is about broken vectors, if any.


def fastest_axis(memory: Memory) -> int:
    """The axis along which neighbours lie closest; the last if that does not decide."""
    corner = memory.offsets[(slice(2),) * len(memory.shape)]
    steps = {
        axis: abs(int(np.diff(corner, axis=axis).flat[0]))
        for axis in reversed(range(corner.ndim))
        if corner.shape[axis] > 1
    }
    return min((axis for axis in steps if steps[axis]), key=steps.__getitem__, default=corner.ndim - 1)


def _lines(memory: Memory, axis: int) -> Longs:
    """The offsets, with the axis of vectors last. CuTe keeps an MMA's rows and its K together in axis 0."""
    first = memory.form.modes[0] if memory.form and memory.library == "CuTe" and memory.shape[2:] else ()
    steps = [step if length > 1 else 0 for length, step in first]
    if 1 not in steps:
        return np.moveaxis(memory.offsets, axis, -1)
    rows = prod(length for length, _ in first[: steps.index(1)])
    length = first[steps.index(1)][0] if rows > 1 else memory.shape[0]
    return np.moveaxis(memory.offsets.reshape(rows, length, -1, order="F"), 1, -1)


def storage(memory: Memory) -> Storage:
    """With no element type, vectors are sought up to 16 elements, and none is called broken."""
    memory = memory.of_one_cta()
    ordered = np.sort(memory.offsets, axis=None)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    reserved, axis = memory.elements_reserved, fastest_axis(memory)
    bits = memory.bits if memory.dtype else 8
    lines = _lines(memory, axis) + memory.base_bytes * 8 // bits
    possible = vector = max(1, min(_WIDEST_VECTOR_BITS // bits, lines.shape[-1] & -lines.shape[-1]))
    while vector > 1:
        runs = lines.reshape(-1, vector)
        if not (runs[:, 0] % vector).any() and (np.diff(runs) == 1).all():
            break
        vector //= 2
    warnings = []
    if repeated.size:
        places = np.argwhere(memory.offsets == repeated[0])[:2].tolist()
        warnings.append(
            f"Elements overlap: {tuple(places[0])} and {tuple(places[1])} are both at offset {repeated[0]}. "
            f"A write would lose {plural(repeated.size, 'element')}."
        )
    if ordered[0] < 0:
        warnings.append(f"Offsets go down to {ordered[0]}, which is before the start of the buffer.")
    if ordered[-1] >= reserved:
        warnings.append(f"Offsets go up to {ordered[-1]:,}, but only {reserved:,} elements are reserved.")
    broken = ""
    if memory.dtype and vector < possible:
        broken = (
            f"Vectors are broken: only runs of {plural(vector, 'element')} stay contiguous and aligned, "
            f"where a plain tile allows {possible} ({possible * bits / 8:g} bytes)."
        )
        warnings.append(broken)
    wasted = max(0, reserved - (ordered.size - repeated.size))
    return Storage(reserved, repeated.size, wasted, vector, axis, tuple(warnings), broken)
