"""A checked kernel, as the terminal shows it."""

from __future__ import annotations

import re
import shutil
import textwrap
from collections.abc import Iterator

from .....layouts.analysis.check.report import CheckedKernel, LineAccess, Tile
from .....layouts.core.errors import LayoutError
from .....layouts.core.wording import plural, shape_text
from ...output import aligned, printable, styled

_QUALIFIERS = re.compile(
    r"\.(sync|aligned|m8n8|shared(::\w+)?|global|tile|mbarrier::\S+|L[12]::\w+|row\.col)(?=\.|$)"
)


def _wrapped(text: str, indent: str = "  ") -> str:
    width = min(shutil.get_terminal_size((110, 24)).columns, 110)
    return textwrap.fill(printable(text), width, initial_indent=indent, subsequent_indent=indent)


def _heading(text: str) -> str:
    return "\n" + styled(text, bold=True)


def _place(file: str, line: int) -> str:
    return f"{file.rpartition('/')[2]}:{line or '?'}" if file else f"line {line}"


def _source_line(kernel: CheckedKernel, file: str, line: int) -> Iterator[str]:
    for text in kernel.sources.get(file, "").split("\n")[line - 1 : line]:
        if text.strip():
            yield styled(f"    {text.strip()[:140]}", dim=True)


def _table(accesses: list[LineAccess]) -> Iterator[str]:
    rows = [
        (
            _place(one.file, one.line),
            one.direction,
            _QUALIFIERS.sub("", one.instruction),
            ", ".join(one.tensors),
            f"{one.lane_bytes} B" if one.lane_bytes else "",
            "" if one.executed is None else f"{one.executed:,}x",
            one.cost if one.lane_bytes or not one.doubt else "in bulk",
        )
        for one in accesses
    ]
    for access, line in zip(accesses, aligned(rows), strict=True):
        yield styled(f"! {line}", fg="yellow") if access.is_costly else printable(f"  {line}")


def _tile(tile: Tile) -> Iterator[str]:
    try:
        offsets = f"{tile.memory.dtype} at {tile.memory.to('c')}" if tile.memory else "not one whole tile"
    except LayoutError:
        offsets = "at offsets that are no strides or swizzle"
    yield printable(f"  {tile}: {offsets}")
    for fix in tile.fixes[:2]:
        yield styled(f"    fix: {fix.code}", fg="green")
        yield printable(f"         {fix}")
    if tile.remedy.finding:
        yield _wrapped(tile.remedy.finding, "    ")


def report_lines(kernel: CheckedKernel) -> Iterator[str]:
    block = f", a block of {shape_text(kernel.block)}" if kernel.block else ""
    yield styled(kernel.name, bold=True) + printable(f" on {kernel.arch}{block}")
    colour = "red" if kernel.problems else "yellow" if kernel.ways > 1 else "green"
    yield styled(kernel.headline, fg=colour, bold=True)
    if kernel.verdict:
        yield _wrapped(kernel.verdict, "")
    if kernel.problems:
        yield _heading("Problems")
    for problem in kernel.problems:
        yield styled(f"  {_place(problem.file, problem.line)}: {problem.kind}", fg="red")
        yield from _source_line(kernel, problem.file, problem.line)
        yield _wrapped(problem.text, "    ")
    for space in ("shared", "global"):
        if accesses := [one for one in kernel.accesses if one.space == space]:
            yield _heading(f"{space.capitalize()} memory")
            yield from _table(sorted(accesses, key=lambda one: (one.file, one.line)))
    if kernel.products:
        yield _heading("Tensor cores")
        rows = (
            (
                _place(one.file, one.line),
                _QUALIFIERS.sub("", one.instruction),
                f"{one.executed:,}x",
                ", ".join(f"{operand.role} = {operand.window}" for operand in one.operands),
            )
            for one in kernel.products
        )
        yield from map(printable, aligned(rows, "  "))
    if kernel.tiles:
        yield _heading(f"{plural(len(kernel.tiles), 'shared tile')}, with offsets in elements")
    for tile in kernel.tiles:
        yield from _tile(tile)
    if kernel.tmem:
        yield _heading("Tensor memory")
        yield _wrapped(kernel.tmem.finding)
        buffers = (
            (
                one.buffer.name,
                f"{shape_text(one.buffer.shape)} {one.buffer.dtype}",
                f"columns {one.span}",
                f"steps {one.buffer.lifetime}",
            )
            for one in kernel.tmem.placed
        )
        yield from map(printable, aligned(buffers, "  "))
    yield _heading("How we know")
    yield _wrapped(kernel.evidence)
    for evidence in dict.fromkeys(one.evidence.partition(";")[0] for one in kernel.accesses if not one.doubt):
        yield _wrapped(f"Counts: {evidence}.")
