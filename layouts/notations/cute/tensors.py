"""Tensors, of which only the layout and the pointer matter here."""

from __future__ import annotations

import re

from ...core.dtypes import dtype_named

# An element type, an address space, and perhaps an alignment and a swizzle.
_POINTER = r"(?P<dtype>\w++),[ ]?[a-z]++(?:,[ ]?align<\d++>)?(?:,[ ]?(?P<swizzle>S<[-\d, ]{5,20}+>))?"
# How the Python DSL writes a tensor: by print, by cute.printf or print_tensor, and in its IR.
_DSL_TENSORS = tuple(
    re.compile(form)
    for form in (
        rf"tensor<ptr<{_POINTER}>[ ]o[ ](?P<layout>[^\n]{{1,4000}})>",
        rf"(?:tensor\()?raw_ptr\((?P<address>0x\w{{1,16}}+):[ ]?{_POINTER}\)[ ]o[ ]"
        r"(?P<layout>(?:(?!,[ ]?data=)[^\n=]){1,4000}+)(?:,[ ]?data=.*|=.*)?",
        rf'!cute\.memref<{_POINTER},[ ]?"(?P<layout>[^"\n]{{1,4000}}+)">',
    )
)


def _as_printed(found: re.Match[str]) -> str:
    dtype = dtype_named(found["dtype"])
    if dtype is None:
        return found[0]
    pointer = f"ptr[{dtype.bits}b]({found.groupdict().get('address', '0x0')})"
    return " o ".join(filter(None, (found["swizzle"], pointer, found["layout"])))


def with_cpp_tensors(text: str) -> str:
    """The Python DSL's tensors, as C++ prints them. In both, a pointer's swizzle acts on bytes."""
    for form in _DSL_TENSORS:
        text = form.sub(_as_printed, text)
    return text
