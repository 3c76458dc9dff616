"""The pieces of a checked kernel's report in the terminal."""

from __future__ import annotations

import shutil
import textwrap
from collections.abc import Iterator

from .....layouts.analysis.check.report import CheckedKernel
from ...output import printable, styled


def wrapped(text: str, indent: str = "  ") -> str:
    width = min(shutil.get_terminal_size((110, 24)).columns, 110)
    return textwrap.fill(printable(text), width, initial_indent=indent, subsequent_indent=indent)


def heading(text: str) -> str:
    return "\n" + styled(text, bold=True)


def place(file: str, line: int) -> str:
    return f"{file.rpartition('/')[2]}:{line or '?'}" if file else f"line {line}"


def source_line(kernel: CheckedKernel, file: str, line: int, indent: str = "    ") -> Iterator[str]:
    for text in kernel.sources.get(file, "").split("\n")[line - 1 : line]:
        if text.strip():
            yield styled(f"{indent}{text.strip()[:140]}", dim=True)
