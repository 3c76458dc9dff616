"""The many ways in which tensors are printed, as the one that is evaluated."""

from __future__ import annotations

import re

from ...core.dtypes import dtype_named
from ...core.errors import LayoutError
from ...syntax.source import closer_of

# An element type, an address space, and perhaps an alignment and a swizzle.
_POINTER = (
    r"(?P<dtype>\w++),[ ]?(?P<space>[a-z]++)(?:,[ ]?align<\d++>)?(?:,[ ]?(?P<swizzle>S<[-\d, ]{5,20}+>))?"
)
# How the Python DSL writes a tensor: by print, by cute.printf or print_tensor, and in its IR.
_DSL_TENSORS = tuple(
    re.compile(form)
    for form in (
        rf"tensor<ptr<{_POINTER}>[ ]o[ ](?P<layout>[^\n]{{1,4000}})>",
        rf"(?:tensor\()?raw_ptr\((?P<address>0x\w{{1,16}}+):[ ]?{_POINTER}\)[ ]o[ ]"
        r"(?P<layout>(?:(?!,[ ]?data=)[^\n=]){1,4000}+)(?:,[ ]?data=.*|=.*)?",
        rf'!cute\.memref<{_POINTER},[ ]?"(?P<layout>[^"\n]{{1,4000}}+)">',
        r"(?:!fly\.memref|\bTensor)<(?P<dtype>\w++),[ ]?(?P<space>shared|global|register),[ ]?"
        r"(?P<layout>(?:S<[-\d,]{5,20}+>)?[^\n<>]{1,4000}?)(?:,[ ]?align<\d++>)?(?P<swizzle>)>",
    )
)
_CPP_TMEM = re.compile(r"\btmem_(?=\[\d{1,3}b\]\()")
_ORIGIN = r"(?P<origin>\([-\w(),? ]{1,200}?\))"
# An identity tensor, in the Python DSL and in FlyDSL.
_COORDINATES = re.compile(rf"\b[tT]ensor<{_ORIGIN}(?: o|,) (?P<layout>[^\n<>]{{1,4000}}+)>")
_FLY_LAYOUT = re.compile(
    r"(?:!fly\.(?:composed_)?layout|\bComposedLayout)<(?=[(\dS][^\n]{0,4000}?:)([^\n]{1,4000})>"
)
_FLY_SPACES = {"shared": "smem", "global": "gmem", "register": "rmem"}
# A tensor's type, as a compiler's message spells it, up to the start of its layout.
_SWIZZLED_ENGINE = re.compile(
    r"(?:cute::)?swizzle_ptr<[ ]?(?P<swizzle>(?:cute::)?Swizzle<[-\d, ]{5,20}+>),[ ]?(?:cute::)?smem_ptr<"
    r"(?P<dtype>[\w: ]{1,60}?)[ ]?\*[ ]?>[ ]?>(?P<gap>[ >]{1,4}+[,;][ ]?(?:\w{1,40}[ ]=[ ])?)"
    r"(?=(?:cute::)?Layout<)"
)
_LONGEST_TYPE = 20_000
# What is left of a pointer that swizzles, once `with_printed_tensors` has done what it can.
SWIZZLED_POINTER = re.compile(r"swizzle_ptr|(?:make_smem|recast)_ptr\b[^;\n]{1,200}?(?:[Ss]wizzle|\.inner\b)")


def _as_printed(found: re.Match[str]) -> str:
    dtype = dtype_named(found["dtype"])
    if dtype is None:
        return found[0]
    space = _FLY_SPACES.get(found["space"], found["space"])
    pointer = f"{space}_ptr[{dtype.bits}b]({found.groupdict().get('address', '0x0')})"
    return " o ".join(filter(None, (found["swizzle"], pointer, found["layout"])))


def _with_swizzled_layouts(text: str) -> str:
    """A tensor's type has its swizzle on the pointer. This moves it onto the layout, still on bytes."""
    parts, at = list[str](), 0
    while found := _SWIZZLED_ENGINE.search(text, at):
        dtype = dtype_named(found["dtype"].replace("const", "").strip())
        end = closer_of(text, found.end(), "<>", _LONGEST_TYPE)
        if dtype is None or end is None:
            raise LayoutError(
                "this tensor's pointer has a swizzle, but its element type or its layout is not read"
            )
        layout = text[found.end() : end + 1]
        composed = f"ComposedLayout<{found['swizzle']}, smem_ptr_flag_bits<{dtype.bits}>, {layout}>"
        parts += text[at : found.start()], "void", found["gap"], composed
        at = end + 1
    return "".join(parts) + text[at:]


def with_printed_tensors(text: str) -> str:
    """Each spelling of a tensor, as the one that is evaluated. In all, a pointer's swizzle acts on bytes."""
    for form in _DSL_TENSORS:
        text = form.sub(_as_printed, text)
    text = _CPP_TMEM.sub("tmem_ptr", text)
    text = _COORDINATES.sub(r"ArithTuple\g<origin> o \g<layout>", text)
    text = _FLY_LAYOUT.sub(lambda found: found[0] if "Layout<" in found[1] else found[1], text)
    return _with_swizzled_layouts(text) if "swizzle_ptr" in text else text
