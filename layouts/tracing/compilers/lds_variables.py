"""Where clang puts a kernel's __shared__ variables. The assembly has only their total size."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..symbols import plain_name, split_list
from ..trace import SharedBuffer

# With these, the compiler prints the module while its LDS variables still have their names.
PRINTING = ("-mllvm", "-print-before=amdgpu-lower-module-lds")
_VARIABLE = re.compile(
    r"^@([\w.$]+) = [^\n]*?addrspace\(3\) global (.+?)(?: undef| poison)?,[^\n]*?\balign (\d+)", re.MULTILINE
)
_STRUCT = re.compile(r"^(%.+?) = type (.+)", re.MULTILINE)
_KERNEL = re.compile(r"^define [^\n]*?amdgpu_kernel void @([\w.$]+)\(.*?^\}", re.MULTILINE | re.DOTALL)
_SCALAR_BYTES = {"half": 2, "bfloat": 2, "float": 4, "double": 8, "ptr": 8}
_SCALAR_BYTES |= {f"i{8 * size}": size for size in (1, 2, 4, 8)}


class Variable(NamedTuple):
    kernel: str
    symbol: str
    size: int  # 0 for dynamic LDS, and -1 if it is not known.
    alignment: int


def _measured(text: str, structs: dict[str, str]) -> tuple[int, int]:
    """The size and the alignment of one of LLVM's types."""
    if repeated := re.fullmatch(r"([\[<])(\d+) x (.+)[\]>]", text):
        size, alignment = _measured(repeated[3], structs)
        size *= int(repeated[2])
        return (size, alignment) if repeated[1] == "[" else (1 << (size - 1).bit_length(),) * 2
    if listed := re.fullmatch(r"(<?)\{(.*)\}>?", text):
        end, largest = 0, 1
        for size, alignment in (_measured(member, structs) for member in split_list(listed[2])):
            alignment = 1 if listed[1] else alignment
            end, largest = -(-end // alignment) * alignment + size, max(largest, alignment)
        return -(-end // largest) * largest, largest
    return _measured(structs[text], structs) if text in structs else (_SCALAR_BYTES[text],) * 2


def variables_in(printed: str) -> Iterator[Variable]:
    """Each kernel's own, from what PRINTING printed."""
    structs = dict(_STRUCT.findall(printed))
    declared = {symbol: (text, int(alignment)) for symbol, text, alignment in _VARIABLE.findall(printed)}
    for kernel in _KERNEL.finditer(printed):
        for symbol in sorted(declared.keys() & re.findall(r"@([\w.$]+)", kernel[0])):
            text, alignment = declared[symbol]
            try:
                size = _measured(text, structs)[0]
            except KeyError:
                size = -1
            yield Variable(kernel[1], symbol, size, alignment)


def buffers_of(variables: Sequence[Variable], static_bytes: int) -> list[SharedBuffer]:
    """Empty unless they fill static LDS with no gap, since only then is their order certain.

    LLVM aligns each to its size, up to 16 bytes, and sorts them by alignment, by size and by symbol.
    """
    static = [
        one._replace(alignment=max(one.alignment, min(16, 1 << (one.size - 1).bit_length())))
        for one in variables
        if one.size
    ]
    buffers, end = [], 0
    for one in sorted(static, key=lambda one: (-one.alignment, -one.size, one.symbol)):
        if one.size < 0 or end % one.alignment:
            return []
        # The optimiser may split a variable, and then numbers the parts.
        buffers.append(SharedBuffer(plain_name(one.symbol.partition(".")[0]), end, one.size))
        end += one.size
    if dynamic := [one for one in variables if not one.size]:
        alignment = max(one.alignment for one in dynamic)
        start = -(-end // alignment) * alignment
        if static_bytes in (end, start):
            return [*buffers, SharedBuffer(plain_name(dynamic[0].symbol), start, None)]
    return buffers if end == static_bytes else []
