"""Memories in CuTe's and Triton's notations, through the readers of those."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from ...core.errors import MissingOption
from ...core.evidence import AS_CUTE, AS_TRITON
from ...core.memory import Form, Memory, Swizzle, element_bits, packed, tma_swizzle
from ...core.wording import shape_text
from ...syntax.source import Source
from ..cute.detection import holds_cute, is_cute
from ..document import Listed, Request
from ..triton.detection import is_triton
from .request import MemoryRequest

if TYPE_CHECKING:
    from ..cute.strided import Composed

_ATOM = re.compile(r"\s*+((?:\w++::)*+Layout_\w+_Atom\s*+<[\w: ]++>)\s*+(?:\{\})?;?\s*+")
_SURELY_CUTE = re.compile(r"(?:Layout|Sw|Swizzle|_Atom) ?<|make_\w{0,20}layout|\bcute\b")
_DSL_SWIZZLE = re.compile(r"\bS<\d")
_LONE_SWIZZLE = re.compile(r"(\s*+)swizzle(\s*+<[^<>]*+>\s*+)", re.IGNORECASE)


def read_foreign(request: MemoryRequest) -> Memory | None:
    """None if the text is in neither notation."""
    if is_triton(request.source.code):
        return _triton(request)
    if lone := _LONE_SWIZZLE.fullmatch(request.source.text):
        request = request._replace(source=Source.of(lone.expand(r"\1Swizzle\2")))
    return _cute(request) if _is_cute(request.source) else None


def _is_cute(source: Source) -> bool:
    """A formula can look like CuTe, by a comment, by `c ? (a) : (b)`, or by a function called Swizzle."""
    code = source.code
    if not any(re.search(rf"{axis}\b(?<!\w{axis})", code) for axis in ("row", "col")):
        return holds_cute(source)
    return is_cute(code) and bool(_SURELY_CUTE.search(code) or not re.search(r"\?|\breturn\b", code))


def listed_foreign(request: MemoryRequest) -> list[Listed]:
    asked = Request(request.source, request.given, request.define)
    if is_triton(request.source.code):
        from ..triton.reader import open_triton

        return list(open_triton(asked, memories=True).listed())
    if _is_cute(request.source):
        from ..cute.reader import CuteDocument

        return CuteDocument(asked).listed()
    return []


def _triton(request: MemoryRequest) -> Memory:
    from ..triton.reader import read_shared

    found = read_shared(request.given, request.shape, request.dtype, request.define, request.pick)
    return Memory(
        offsets=found.offsets,
        dtype=found.dtype or (f"u{found.element_bits}" if found.element_bits else None),
        name=found.text,
        evidence=AS_TRITON,
        library="Triton",
        notes=found.notes,
        warnings=found.warnings,
    )


def _cute(request: MemoryRequest) -> Memory:
    from ..cute.reader import read_function
    from ..cute.strided import Composed

    found = read_function(request.source, request.define, request.pick)
    value, notes, warnings, dtype = found.value, list(found.notes), list(found.warnings), found.dtype
    if isinstance(value, Composed) and _DSL_SWIZZLE.search(request.source.code) and _is_mma_atom(value):
        value = _on_bytes(value, dtype or request.dtype)
    if isinstance(value, Swizzle):
        form = packed(request.need_shape(str(value)))._replace(swizzles=(value,))
        notes += _units(value, request.dtype)
    else:
        atom = _ATOM.fullmatch(request.source.code)
        if atom and request.shape not in (None, value.mode_sizes):
            lengths = ", ".join(f"Int<{length}>" for length in request.need_shape(atom[1]))
            form = _form(
                read_function(f"tile_to_shape({atom[1]}{{}}, Shape<{lengths}>{{}})", request.define).value
            )
            notes.append(
                f"The {shape_text(value.mode_sizes)} atom is repeated as tile_to_shape does, down first."
            )
        else:
            form = value.form()
        if isinstance(value, Composed) and value.pointer_bits:
            dtype = dtype or f"u{value.pointer_bits}"
            period = 2 ** sum(map(abs, value.swizzle))
            if value.swizzle.bits:
                notes.append(
                    f"Here {value.swizzle} is the pointer's and acts on bytes, which on these elements is "
                    f"{value.on_elements}. The base must be a multiple of {period} bytes."
                )
        elif isinstance(value, Composed):
            notes += _units(value.swizzle, request.dtype or dtype)
    facts = {"name": found.name, "evidence": AS_CUTE, "notes": tuple(notes), "warnings": tuple(warnings)}
    # A swizzle alone is laid over row_major, and like that it belongs to no library.
    return Memory.of(form, dtype=dtype, library="" if isinstance(value, Swizzle) else "CuTe", **facts)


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


def _form(value: object) -> Form:
    from ..cute.strided import Composed, Strided

    assert isinstance(value, Strided | Composed)
    return value.form()


def _units(swizzle: Swizzle, dtype: str | None) -> list[str]:
    """A note for a swizzle that looks like one of the hardware's, which count bytes."""
    size = element_bits(dtype) // 8 if dtype else 0
    if (dtype and size < 2) or not 1 <= swizzle.bits <= 3 or swizzle[1:] != (4, 3):
        return []
    same = f", which on {dtype} is {tma_swizzle(16 << swizzle.bits, 8 * size)}" if dtype else ""
    return [f"Here {swizzle} counts elements. TMA's and wgmma's counts bytes{same}."]


def cute_text(form: Form) -> str:
    """A C++ type. Several swizzles nest, the first innermost."""
    from ..cute.strided import Composed, Strided

    layout: Strided | Composed = Strided.of(map(Strided.flat, form.modes))
    start = form.start
    for swizzle in form.swizzles or [Swizzle(0, 0, 0)] * bool(start):
        layout, start = Composed(swizzle, start, layout), 0
    return layout.cpp()


def triton_text(memory: Memory) -> str:
    from ..triton.writing import write_shared

    return write_shared(memory.offsets, memory.bits if memory.dtype else None)
