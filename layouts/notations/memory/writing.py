"""A memory as text. Whatever is written here has been parsed back to the same offsets."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...core.access import as_library_orders
from ...core.errors import LayoutError
from ...core.memory import Form, Memory, axis_names
from ...core.wording import as_text, quoted
from ..ck.descriptor_writing import ck_text
from ..cute.memories import cute_text
from ..triton.writing import write_shared
from .c_writing import c_text
from .reading import parse_memory
from .recognition import form_of, recognise

NOTATIONS = {"c": "C", "cute": "CuTe", "ck": "CK", "triton": "Triton"}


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
    form = form_of(memory)
    if plain := recognise(memory.offsets) if form and form.origin else form:
        return plain
    hint = "; to('c') can" if memory.formula or form else ""
    raise LayoutError(
        f"{notation} cannot express this memory: it is not strides followed by XOR swizzles{hint}"
    )


def _c(memory: Memory) -> str:
    if form := form_of(memory):
        return c_text(form)
    if memory.formula:
        return memory.formula[1:-1] if memory.formula[0] == "(" else memory.formula
    raise LayoutError("found no formula for this memory: it is not strides followed by XOR swizzles")


_WRITERS: dict[str, Callable[[Memory], str]] = {
    "c": _c,
    "cute": lambda memory: cute_text(_form(memory, "CuTe")),
    "ck": lambda memory: ck_text(_form(memory, "CK")),
    "triton": lambda memory: write_shared(memory.offsets, memory.bits if memory.dtype else None),
}
