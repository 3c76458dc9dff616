"""A memory as text. Whatever is written here has been parsed back to the same offsets."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from ...core import gf2
from ...core.access import as_library_orders
from ...core.errors import LayoutError
from ...core.memory import Form, Longs, Memory, Swizzle, axis_names, edges
from ...core.wording import as_text, quoted
from ..ck.descriptor_writing import ck_text
from ..cute.memories import cute_text
from ..triton.writing import write_shared
from .c_writing import c_text
from .reading import parse_memory

NOTATIONS = {"c": "C", "cute": "CuTe", "ck": "CK", "triton": "Triton"}
_SAMPLES = 64
_WORK = 2**23  # Offsets to look at, over all the swizzles that are tried in full.


def write_memory(memory: Memory, notation: str) -> str:
    key = as_text(notation).strip().lower()
    if key not in _WRITERS:
        raise LayoutError(f"{quoted(notation)} is not a notation for memories; use {', '.join(NOTATIONS)}")
    memory = as_library_orders(memory, NOTATIONS[key])
    text = _WRITERS[key](memory)
    if not np.array_equal(parse_memory(text, shape=memory.shape, dtype=memory.dtype).offsets, memory.offsets):
        raise LayoutError(f"{NOTATIONS[key]} cannot express this memory")
    return text


def as_code(memory: Memory) -> dict[str, str | LayoutError]:
    """The memory in each notation, or why that one cannot express it."""
    found: dict[str, str | LayoutError] = {}
    for notation in NOTATIONS:
        try:
            found[notation] = write_memory(memory, notation)
        except LayoutError as error:
            found[notation] = error
    return found


def code_axes(memory: Memory) -> str:
    """A sentence on how each notation's code orders a tile of B; empty for any other tile."""
    if not memory.dims:
        return ""
    names = zip(axis_names(len(memory.dims)), memory.dims, strict=True)
    in_c = " and ".join(f"{name} is {dim}" for name, dim in names if dim)
    return f"In C, {in_c}. The code for CuTe and CK takes (n, k), and that for Triton (k, n)."


def _form(memory: Memory, notation: str) -> Form:
    form = _form_of(memory)
    if plain := _recognise(memory.offsets) if form and form.origin else form:
        return plain
    hint = "; to('c') can" if memory.formula or form else ""
    raise LayoutError(
        f"{notation} cannot express this memory: it is not strides followed by XOR swizzles{hint}"
    )


def _c(memory: Memory) -> str:
    if form := _form_of(memory):
        return c_text(form)
    if memory.formula:
        return memory.formula[1:-1] if memory.formula[0] == "(" else memory.formula
    raise LayoutError("found no formula for this memory: it is not strides followed by XOR swizzles")


def _form_of(memory: Memory) -> Form | None:
    """A rule that gives exactly these offsets, without idle digits or swizzle bits; None if none is found."""
    form = memory.form or _recognise(memory.offsets)
    if form is None:
        return None
    modes = tuple(tuple(digit for digit in mode if digit[0] > 1) or ((1, 0),) for mode in form.modes)
    signed = form.start < 0 or any(stride < 0 for mode in modes for _, stride in mode)
    width, swizzles = 64 if signed else form.reach.bit_length(), []
    for swizzle in form.swizzles:
        if (bits := min(swizzle.bits, width - swizzle.source)) > 0:
            swizzles.append(swizzle._replace(bits=bits))
            width = max(width, swizzle.target + bits)
    return form._replace(modes=modes, swizzles=tuple(swizzles))


def _recognise(offsets: Longs) -> Form | None:
    """The strides and swizzles of a memory whose text states none. They give every one of the offsets."""
    tried = islice(_candidates(offsets), max(3, _WORK // offsets.size))
    return next(filter(None, (Form.confirmed(offsets, swizzles) for swizzles in tried)), None)


def _candidates(offsets: Longs) -> Iterator[tuple[Swizzle, ...]]:
    """No swizzle; those of an XOR-linear map; then any single one that leaves a sum over the axes."""
    yield ()
    if offsets.min() < 0:
        return
    lines = edges(offsets)
    images = [int(line[1 << bit]) for line in lines for bit in range((len(line) - 1).bit_length())]
    if not offsets.flat[0] and (swizzles := gf2.factor(images)):
        yield swizzles
    places = np.random.default_rng(0).integers(offsets.shape, size=(_SAMPLES, offsets.ndim)).T
    samples = np.stack([offsets[tuple(places)], *(line[at] for line, at in zip(lines, places, strict=True))])
    for swizzle in gf2.every_swizzle(min(int(offsets.max()).bit_length(), 24)):
        whole, *parts = swizzle(samples) - swizzle(int(offsets.flat[0]))
        if np.array_equal(whole, sum(parts)):
            yield (swizzle,)


_WRITERS: dict[str, Callable[[Memory], str]] = {
    "c": _c,
    "cute": lambda memory: cute_text(_form(memory, "CuTe")),
    "ck": lambda memory: ck_text(_form(memory, "CK")),
    "triton": write_shared,
}
