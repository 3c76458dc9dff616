"""Asks ptxas how wide each access of shared memory becomes.

Each instruction gets its own line in the PTX as its line of source, so the SASS says what became of it.
"""

from __future__ import annotations

import re
from collections import defaultdict
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from ...syntax.ptx import Function
from .tools import nvidia_tool, run_tool

_MOST_SECONDS = 300
_OWN_LINES = re.compile(r"\.(?:loc|file)\s+\d[^\n]*")
_SASS = re.compile(r'//## File "[^"]*", line (\d+)|\b(?:LDS|STS)((?:\.\w+)*)\s')
_WIDTHS = {"U8": 1, "S8": 1, "U16": 2, "S16": 2, "64": 8, "128": 16}


def emitted_widths(kernel: Function, target: str) -> dict[int, set[int]] | None:
    """For each line of the PTX, the bytes a lane of each LDS or STS from it. None if they cannot be had."""
    module, parts, position = kernel.module, list[str](), 0
    functions = [
        one for one in module.functions.values() if one.span and (one is kernel or not one.is_kernel)
    ]
    for statement in sorted(
        (one for function in functions for one in function.body[0]), key=lambda one: one.start
    ):
        parts += _OWN_LINES.sub("", module.code[position : statement.start]), f"\n.loc 1 {statement.line} 0\n"
        position = statement.start
    text = "".join(parts) + _OWN_LINES.sub("", module.code[position:])
    text = re.sub(r"(\.target\s+\w+)\s*,\s*debug", r"\1", text)
    return _assembled(f'{text}\n.file 1 "listing"\n', kernel.name, target)


def machine_code(text: str, entry: str, target: str) -> bytes | None:
    """The cubin of one kernel; None if there is no ptxas, or it refuses the text."""
    ptxas = nvidia_tool("ptxas")
    with TemporaryDirectory(prefix="tilescope-") as folder:
        Path(folder, "in.ptx").write_text(text, "ascii", "replace")
        options = [f"--gpu-name={target}", f"--entry={entry}", "--generate-line-info"]
        passed = ptxas and run_tool([ptxas, *options, "in.ptx", "-o", "out.cubin"], folder, _MOST_SECONDS)[0]
        return Path(folder, "out.cubin").read_bytes() if passed else None


@lru_cache(maxsize=8)
def _assembled(text: str, entry: str, target: str) -> dict[int, set[int]] | None:
    nvdisasm = nvidia_tool("nvdisasm")
    if not nvdisasm or not (cubin := machine_code(text, entry, target)):
        return None
    with TemporaryDirectory(prefix="tilescope-") as folder:
        Path(folder, "in.cubin").write_bytes(cubin)
        options = ["--print-code", "--print-line-info", "--no-dataflow"]
        passed, sass = run_tool([nvdisasm, *options, "in.cubin"], folder, _MOST_SECONDS)
    widths, line = defaultdict[int, set[int]](set), 0
    for found in _SASS.finditer(sass):
        if found[1]:
            line = int(found[1])
        else:
            widths[line].add(next((_WIDTHS[word] for word in found[2].split(".") if word in _WIDTHS), 4))
    return dict(widths) if passed else None
