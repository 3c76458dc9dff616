"""Shared memory in CuTe's notation: a layout or a swizzle to a Memory, and back."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import partial

from ...core.errors import MissingOption, pointing_at
from ...core.evidence import AS_CUTE
from ...core.kernel import Pick
from ...core.memory import Form, Memory, Swizzle, element_bits, packed, tma_swizzle
from ...core.wording import shape_text
from ...syntax.source import Source
from ..document import Memories, Request
from . import algebra, tensor_lowering
from .detection import LONE_SWIZZLE
from .reader import CuteDocument, open_cute
from .strided import Composed, Strided, period_of
from .tensors import Tensor
from .terms import Function, Term

_ATOM = re.compile(r"\s*+((?:\w++::)*+Layout_\w+_Atom\s*+<[\w: ]++>)\s*+(?:\{\})?;?\s*+")
_MMA_DEPTH_BITS = 256
_DSL_SWIZZLE = re.compile(r"\bS<\d")


def open_memories(request: Request) -> Memories:
    if lone := LONE_SWIZZLE.fullmatch(request.source.text):
        request = request._replace(source=Source.of(lone.expand(r"\1Swizzle\2")))
    document = CuteDocument(request)
    return Memories(document.listed_memories, partial(_memory, document))


def _memory(document: CuteDocument, pick: Pick) -> Memory:
    request, (thing, found) = document.request, document.memory(pick)
    notes, warnings, base_bytes = list(found.notes), list(found.warnings), 0
    value: Function
    if isinstance(thing, Tensor):
        element = thing.pointer.dtype
        dtype = element.name if element else None
        with pointing_at(found.location):
            value, base = tensor_lowering.memory_of(thing, request.dtype)
        if base:
            base_bytes = base * element_bits(dtype or request.need_dtype("where this tensor starts")) // 8
        notes += tensor_lowering.base_notes(thing)
    else:
        value, dtype = thing.function, thing.dtype
    is_printed = isinstance(thing, Term) and _DSL_SWIZZLE.search(request.source.code)
    if is_printed and isinstance(value, Composed) and _is_mma_atom(value):
        value = _on_bytes(value, dtype or request.dtype)
    if isinstance(value, Swizzle):
        form = packed(request.need_shape(str(value)))._replace(swizzles=(value,))
        notes += _units(value, request.dtype)
    else:
        atom = _ATOM.fullmatch(request.source.code)
        if atom and request.shape not in (None, value.mode_sizes):
            lengths = ", ".join(f"Int<{length}>" for length in request.need_shape(atom[1]))
            text = f"tile_to_shape({atom[1]}{{}}, Shape<{lengths}>{{}})"
            tiled = open_cute(text, request.define).term(None)[0].function
            assert not isinstance(tiled, Swizzle)
            form = tiled.form()
            notes.append(
                f"The {shape_text(value.mode_sizes)} atom is repeated as tile_to_shape does, down first."
            )
        else:
            form = _as_asked(value, request.shape, notes).form()
        if isinstance(value, Composed) and value.pointer_bits:
            dtype = dtype or ("b1" if value.pointer_bits == 1 else f"u{value.pointer_bits}")
            if value.swizzle.bits:
                notes.append(
                    f"Here {value.swizzle} is the pointer's and acts on bytes, which on these elements is "
                    f"{value.on_elements}. The base must be a multiple of {period_of(value.swizzle)} bytes."
                )
        elif isinstance(value, Composed):
            notes += _units(value.swizzle, request.dtype or dtype)
    facts = {"name": found.name, "evidence": AS_CUTE, "notes": tuple(notes), "warnings": tuple(warnings)}
    # A swizzle alone is laid over row_major, and like that it belongs to no library.
    library = "" if isinstance(value, Swizzle) else "CuTe"
    return Memory.of(form, dtype=dtype, spans=found.spans, library=library, base_bytes=base_bytes, **facts)


def _as_asked(
    value: Strided | Composed, shape: tuple[int, ...] | None, notes: list[str]
) -> Strided | Composed:
    """An MMA's ((m, k), i, j, ...) is also an (m * i, k * j, ...) tile, if that shape is asked for."""
    layout = value.strided if isinstance(value, Composed) else value
    if len(layout.modes) < 3 or len(layout.modes[0].modes) != 2:
        return value
    tile = algebra.as_rows_and_columns(layout)
    if shape and tile.mode_sizes == (*shape, *[1] * (len(tile.modes) - len(shape))):
        tile = Strided.of(tile.modes[: len(shape)])
        return value.over(tile) if isinstance(value, Composed) else tile
    bits = value.pointer_bits if isinstance(value, Composed) else 0
    if shape is None and layout.modes[0].mode_sizes[1] * bits == _MMA_DEPTH_BITS:
        notes.append(
            f"Its first mode is one MMA's piece. For rows by K, give the shape {shape_text(tile.mode_sizes)}."
        )
    return value


def _is_mma_atom(value: Composed) -> bool:
    """Whether its swizzle is one that wgmma's and tcgen05's layouts have."""
    bits, base, shift = value.swizzle
    is_theirs = (1 <= bits <= 3 and (base, shift) == (4, 3)) or value.swizzle == (2, 5, 2)
    return is_theirs and not value.pointer_bits and not value.offset


def _on_bytes(value: Composed, dtype: str | None) -> Composed:
    """The Python DSL prints an MMA's layout with no pointer, and later moves the swizzle onto the pointer.

    Such a layout is known by its rows, which are as many bytes apart as the swizzle spans.
    """
    if dtype is None:
        raise MissingOption(
            f"{value.swizzle} counts bytes if this is an MMA's layout, which depends on the element's size; "
            "give dtype, such as f16",
            "dtype",
        )
    swizzle, bits = value.swizzle, element_bits(dtype)
    row_bits, rows = 8 << (swizzle.base + swizzle.bits), 1 << swizzle.shift
    if any(stride * bits == row_bits and size % rows == 0 for size, stride in value.strided.pairs):
        return replace(value, pointer_bits=bits)
    return value


def _units(swizzle: Swizzle, dtype: str | None) -> list[str]:
    """A note for a swizzle that looks like one of the hardware's, which count bytes."""
    size = element_bits(dtype) // 8 if dtype else 0
    if (dtype and size < 2) or not 1 <= swizzle.bits <= 3 or swizzle[1:] != (4, 3):
        return []
    same = f", which on {dtype} is {tma_swizzle(16 << swizzle.bits, 8 * size)}" if dtype else ""
    return [f"Here {swizzle} counts elements. TMA's and wgmma's counts bytes{same}."]


def cute_text(form: Form) -> str:
    """A C++ type. Several swizzles nest, the first innermost."""

    layout: Strided | Composed = Strided.of(map(Strided.flat, form.modes))
    start = form.start
    for swizzle in form.swizzles or ([Swizzle(0, 0, 0)] if start else []):
        layout, start = Composed(swizzle, start, layout), 0
    return layout.cpp()
