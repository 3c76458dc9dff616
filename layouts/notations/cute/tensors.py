"""Tensors, of which only the layout and the pointer matter here, and other code around a layout."""

from __future__ import annotations

import re

from ...core.dtypes import dtype_named
from ..cpp.tokens import Tokens, is_name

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
# Calls that hold a layout and leave its offsets as they are.
_HARMLESS = re.compile(r"decltype|\w*print\w*|(?:make|allocate)_tensor")
_REACH = 2000  # The tokens before a layout that are looked at.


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


def changing_call(tokens: Tokens, start: int) -> str:
    """The innermost call around a token that may give another layout than its argument; empty if none."""
    for at in reversed(range(max(start - _REACH, 1), start)):
        if tokens[at] == ";":
            break
        if tokens[at] == "(" and tokens.after(at) > start:
            callee = tokens[_template_start(tokens, at - 1)]
            if is_name(callee) and callee != "return" and not _HARMLESS.fullmatch(callee):
                return callee
    return ""


def _template_start(tokens: Tokens, last: int) -> int:
    """Where the name stands whose template arguments end at `last`, if they do."""
    depth = 0
    for at in reversed(range(max(last - _REACH, 0), last + 1)):
        if not depth and tokens[at] != ">":
            return at
        depth += (tokens[at] == ">") - (tokens[at] == "<")
    return last
