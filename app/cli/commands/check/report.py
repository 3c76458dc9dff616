"""A checked kernel, as the terminal shows it."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator

from .....layouts.analysis.check.lines import short_place
from .....layouts.analysis.check.report import CheckedKernel, LineAccess, Tile
from .....layouts.core.errors import LayoutError
from .....layouts.core.wording import plural, shape_text
from ....figures.mnemonics import short_name
from ...output import aligned, printable, styled
from .declared import declared_lines
from .lines import called, heading, source_line, wrapped


def _table(whole: list[LineAccess]) -> Iterator[str]:
    shares = [(one, access.telling_callers(one)) for access in whole for one in access.apart()]
    shares.sort(key=lambda pair: (pair[0].file, pair[0].line, pair[1]))
    rows = [
        (
            called(one, callers),
            one.direction,
            short_name(one.instruction),
            ", ".join(one.tensors),
            f"{one.lane_bytes} B" if one.lane_bytes else "",
            "" if one.executed is None else f"{one.executed:,}x",
            one.cost if one.lane_bytes or not one.doubt else "in bulk",
        )
        for one, callers in shares
    ]
    for (access, _), line in zip(shares, aligned(rows), strict=True):
        yield styled(f"! {line}", fg="yellow") if access.is_costly else printable(f"  {line}")


def _tile(kernel: CheckedKernel, tile: Tile) -> Iterator[str]:
    try:
        offsets = f"{tile.memory.dtype} at {tile.memory.to('c')}" if tile.memory else "not one whole tile"
    except LayoutError:
        offsets = "at offsets that are no strides or swizzle"
    yield printable(f"  {tile}: {offsets}")
    types = (one.declared.tensors for one in kernel.accesses if one.declared and one.worst.tile is tile)
    for _, text in next(types, ()):
        yield styled(f"    {text}", dim=True)
    for fix in tile.fixes[:2]:
        yield styled(f"    fix: {textwrap.indent(fix.code, ' ' * 9).lstrip()}", fg="green")
        size = fix.memory.elements_reserved
        grows = tile.memory and size > tile.memory.elements_reserved
        yield printable(f"         {fix}" + (f"; it needs room for {size:,} elements" if grows else ""))
    if tile.remedy.finding:
        yield wrapped(tile.remedy.finding, "    ")


def report_lines(kernel: CheckedKernel) -> Iterator[str]:
    block = f", a block of {shape_text(kernel.block)}" if kernel.block else ""
    yield styled(kernel.name, bold=True) + printable(f" on {kernel.arch}{block}")
    colour = "red" if kernel.problems else "yellow" if kernel.ways > 1 or kernel.stopped else "green"
    yield styled(kernel.headline, fg=colour, bold=True)
    if kernel.verdict:
        yield wrapped(kernel.verdict, "")
    if kernel.problems:
        yield heading("Problems")
    for problem in kernel.problems:
        yield styled(f"  {called(problem, problem.callers[:1])}: {problem.kind}", fg="red")
        for file, line in ((problem.file, problem.line), *problem.callers[:1]):
            yield from source_line(kernel, file, line)
        yield wrapped(problem.text, "    ")
    for space in ("shared", "global"):
        if accesses := [one for one in kernel.accesses if one.space == space and not one.declared]:
            yield heading(f"{space.capitalize()} memory")
            yield from _table(accesses)
    if products := [one for one in kernel.products if not one.declared]:
        yield heading("Tensor cores")
        rows = (
            (
                short_place(one.file, one.line),
                short_name(one.instruction),
                f"{one.executed:,}x",
                ", ".join(f"{operand.role} = {operand.window}" for operand in one.operands),
            )
            for one in products
        )
        yield from map(printable, aligned(rows, "  "))
    yield from declared_lines(kernel)
    if kernel.tiles:
        yield heading(f"{plural(len(kernel.tiles), 'shared tile')}, with offsets in elements")
    for tile in kernel.tiles:
        yield from _tile(kernel, tile)
    if kernel.tmem:
        yield heading("Tensor memory")
        yield wrapped(kernel.tmem.finding)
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
    yield heading("How we know")
    yield wrapped(kernel.evidence)
    counted = ((one.space, one.evidence.partition(";")[0]) for one in kernel.accesses if not one.doubt)
    for space, evidence in dict.fromkeys(counted):
        yield wrapped(f"{space.capitalize()} memory: {evidence}.")
