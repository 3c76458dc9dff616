"""The pieces of a checked kernel's report in the terminal."""

from __future__ import annotations

import shutil
import textwrap
from collections.abc import Iterator, Sequence

from .....layouts.analysis.check.lines import short_place
from .....layouts.analysis.check.report import CheckedKernel, LineAccess, Problem
from ...output import printable, styled


def wrapped(text: str, indent: str = "  ") -> str:
    width = min(shutil.get_terminal_size((110, 24)).columns, 110)
    return textwrap.fill(printable(text), width, initial_indent=indent, subsequent_indent=indent)


def heading(text: str) -> str:
    return "\n" + styled(text, bold=True)


def called(where: LineAccess | Problem, callers: Sequence[tuple[str, int]]) -> str:
    """Such as 'gemm.cu:5 from 12 from main.cu:40'."""
    text, last = short_place(where.file, where.line), where.file
    for file, line in callers:
        text, last = f"{text} from {line if file == last else short_place(file, line)}", file
    return text


def source_line(kernel: CheckedKernel, file: str, line: int, indent: str = "    ") -> Iterator[str]:
    for text in kernel.sources.get(file, "").split("\n")[line - 1 : line]:
        if text.strip():
            yield styled(f"{indent}{text.strip()[:140]}", dim=True)
