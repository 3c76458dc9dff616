"""Kernel source: a file from kernels/, and the macros that specialise it.

A macro's value is a whole number, a table of them, a list of registers or an instruction's name from the
atlas. Each is checked here, so no text of a user's can reach a compiler.
"""

from __future__ import annotations

import operator
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

_FOLDER = Path(__file__).parent / "kernels"
_INCLUDE = re.compile(r'^#include "([\w.]+)"\n', re.MULTILINE)


def _number(value: int) -> str:
    number = operator.index(value)
    if abs(number) >= 2**31:
        raise ValueError(f"{number} does not fit a kernel's int")
    return str(int(number))


def _matching(pattern: str, word: str) -> str:
    if not re.fullmatch(pattern, word, re.ASCII):
        raise ValueError(f"{word!r} may not stand in kernel source")
    return word


class Code(str):
    """A macro's text. Only the four functions below make one, and each checks what goes into it."""


Setting = int | Code


def opcode_string(name: str) -> Code:
    """An instruction's name, as a string for inline assembly."""
    return Code('"' + _matching(r"[a-z][\w.:]*", name) + '"')


def builtin_name(name: str) -> Code:
    return Code(_matching(r"__builtin_amdgcn_\w+", name))


def register_list(first: int, length: int, braces: bool = True) -> Code:
    """Consecutive registers of those that ptx.cuh declares, as a string for inline assembly."""
    names = ", ".join(f"r{_number(first + step)}" for step in range(length))
    return Code(f'"{{{names}}}"' if braces else f'"{names}"')


def initialiser(rows: Sequence[Sequence[int]]) -> Code:
    """The initialiser of an array of structs of ints."""
    return Code(", ".join("{" + ", ".join(map(_number, row)) + "}" for row in rows))


class Kernel(NamedTuple):
    file: str
    instruction: str  # Must appear in the assembly.
    macros: tuple[tuple[str, str], ...]
    lanes: int

    @classmethod
    def of(cls, file: str, instruction: str, lanes: int = 32, **settings: Setting) -> Kernel:
        texts = (str(value) if isinstance(value, Code) else _number(value) for value in settings.values())
        return cls(file, instruction, tuple(zip(settings, texts, strict=True)), lanes)

    @classmethod
    def with_opcode(cls, file: str, instruction: str, lanes: int = 32, **settings: Setting) -> Kernel:
        """A kernel whose inline assembly takes the instruction's name from the macro OPCODE."""
        return cls.of(file, instruction, lanes, OPCODE=opcode_string(instruction), **settings)


def entry_name(position: int) -> str:
    """The name of the kernel at this position in a translation unit."""
    return f"probe_{position}"


@cache
def _read(file: str) -> tuple[tuple[str, ...], str]:
    """The headers that a file needs, innermost first, and the rest of its text."""
    text = (_FOLDER / file).read_text(encoding="utf-8")
    headers = [name for direct in _INCLUDE.findall(text) for name in (*_read(direct)[0], direct)]
    return tuple(headers), _INCLUDE.sub("", text)


def source(kernels: Sequence[Kernel]) -> str:
    """One translation unit for several kernels, since starting a compiler costs more than a kernel does."""
    headers = dict.fromkeys(header for kernel in kernels for header in _read(kernel.file)[0])
    lines = [_read(header)[1] for header in headers]
    for position, kernel in enumerate(kernels):
        macros = (("PROBE", entry_name(position)), *kernel.macros)
        lines += [f"#define {name} {value}" for name, value in macros]
        lines.append(_read(kernel.file)[1])
        lines += [f"#undef {name}" for name, _ in macros]
    return "\n".join(lines) + "\n"


def found_in(assembly: str, kernels: Sequence[Kernel]) -> list[bool]:
    """For each kernel of a unit, whether its part of the PTX or AMD assembly holds its instruction."""
    _, *parts = re.split(r"^(?:\.visible \.entry |\w+ <)?(probe_\d+)(?:\(|>?:)", assembly, flags=re.MULTILINE)
    bodies = dict(zip(parts[::2], parts[1::2], strict=True))
    return [
        bool(re.search(rf"\b{re.escape(kernel.instruction)}\b", bodies.get(entry_name(position), "")))
        for position, kernel in enumerate(kernels)
    ]
