"""What a unit's types say, as the terminal shows it: CK's windows and GEMMs, and CuTe's copies and MMAs."""

from __future__ import annotations

from collections.abc import Iterator

from .....layouts.analysis.check.lines import short_place
from .....layouts.analysis.check.report import CheckedKernel, Declared, LineAccess, LineProduct
from .....layouts.core.layout import Layout
from .....layouts.core.wording import all_of, plural, shape_text
from .....layouts.notations.ck.encoding import Encoding
from ...output import aligned, printable, styled
from .lines import heading, source_line, wrapped

_INDENT = " " * 6
_MOST_NAMED = 4


def _wiring(encoding: Encoding) -> str:
    """Such as 'warp = H0[0] (4); lane = H0[1] (8) x H1[0] (8); values = H0[2] (4) x H1[1] (8)'."""
    users = [*zip(("warp", "lane")[-len(encoding.ps) :], encoding.ps, strict=False), ("values", encoding.ys)]
    return "; ".join(
        f"{user} = " + " x ".join(f"{one} ({encoding.length(one)})" for one in components)
        for user, components in users
    )


def _layout(layout: Layout | None) -> Iterator[str]:
    if layout and isinstance(layout.origin, Encoding):
        yield printable(f"{_INDENT}{layout.origin}")
        yield styled(f"{_INDENT}{_wiring(layout.origin)}", dim=True)


def _size(layout: Layout | None) -> str:
    return f"{shape_text(layout.shape)} {layout.dtype or ''}".strip() if layout else ""


def _context(kernel: CheckedKernel, declared: Declared) -> Iterator[str]:
    if declared.lines:
        yield wrapped(f"also at {all_of(short_place(*one) for one in declared.lines)}", _INDENT)
    if kernel.kernels[1:] and list(declared.kernels) != [kernel.name] and not kernel.block:
        names, more = declared.kernels[:_MOST_NAMED], len(declared.kernels) - _MOST_NAMED
        yield wrapped(f"in {all_of([*names, f'{more} more'] if more > 0 else names)}", _INDENT)


def _row(access: LineAccess, declared: Declared) -> list[str]:
    width = f"{access.lane_bytes} B" if access.lane_bytes else ""
    if access.lane_bytes and declared.lane_bytes not in (None, access.lane_bytes):
        width += f" (CK asks for {declared.lane_bytes})"
    cost = access.cost if access.space == "shared" else ""
    where, tensors = short_place(access.file, access.line), ", ".join(access.tensors)
    return [where, access.direction, access.instruction, tensors, _size(access.layout), width, cost]


def _accesses(kernel: CheckedKernel, accesses: list[tuple[LineAccess, Declared]]) -> Iterator[str]:
    for (access, declared), line in zip(accesses, aligned(_row(*one) for one in accesses), strict=True):
        yield styled(f"! {line}", fg="yellow") if access.is_costly else printable(f"  {line}")
        yield from source_line(kernel, access.file, access.line, _INDENT)
        twins = [
            one
            for one, _ in accesses
            if one is not access and (one.file, one.line) == (access.file, access.line)
        ]
        own = [caller for caller in access.callers if not all(caller in one.callers for one in twins)]
        for caller in own[:1]:  # It tells two windows of one line apart.
            yield printable(f"{_INDENT}from {short_place(*caller)}")
            yield from source_line(kernel, *caller, _INDENT)
        yield from _context(kernel, declared)
        yield from _layout(access.layout)
        if not (access.layout and isinstance(access.layout.origin, Encoding)):
            yield printable(f"{_INDENT}{declared.distribution}")
        if not access.worst.tile:
            yield from (styled(f"{_INDENT}{text}", dim=True) for _, text in declared.tensors)


def _product(kernel: CheckedKernel, product: LineProduct, declared: Declared) -> Iterator[str]:
    issues = f", by {product.instruction}" if product.instruction not in ("", declared.name) else ""
    yield printable(f"  {short_place(product.file, product.line)}  {declared.kind} {declared.name}{issues}")
    yield from _context(kernel, declared)
    if declared.distribution:
        yield printable(f"{_INDENT}{declared.distribution}")
    for role, window, layout, _ in product.operands:
        holders = f"{plural(layout.threads, 'thread')} x {plural(layout.values, 'value')}"
        read = (
            f", read from {window.tensor}"
            if any(one.window.tensor == window.tensor for one in kernel.tiles)
            else ""
        )
        yield printable(f"    {role.replace('D', 'C')}: {_size(layout)}, {holders}{read}")
        yield from _layout(layout)
    for side, text in declared.tensors:
        yield printable(f"    partition_{side} of {text}")


def _rank(kernel: CheckedKernel, access: LineAccess) -> tuple[int, bool]:
    """Tile by tile, in the order that data takes."""
    tile = access.worst.tile
    is_later = (access.direction == "load") == (access.space == "shared")
    return kernel.tiles.index(tile) if tile else len(kernel.tiles), is_later


def declared_lines(kernel: CheckedKernel) -> Iterator[str]:
    for space in ("shared", "global"):
        if accesses := [
            (one, one.declared) for one in kernel.accesses if one.declared and one.space == space
        ]:
            kind = accesses[0][1].kind
            counted = ", counted for one pass of each" if space == "shared" else ""
            noun = (
                plural(len(accesses), kind)
                if kind == "tile window"
                else f"{kind}: {plural(len(accesses), 'tensor')}"
            )
            yield heading(f"{noun} in {space} memory{counted}")
            yield from _accesses(kernel, sorted(accesses, key=lambda pair: _rank(kernel, pair[0])))
    if products := [(one, one.declared) for one in kernel.products if one.declared]:
        yield heading("GEMMs and their fragments")
        for pair in products:
            yield from _product(kernel, *pair)
