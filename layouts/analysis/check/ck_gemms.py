"""CK Tile's block and warp GEMMs, with the fragments that the compiler gave them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...core.errors import LayoutError
from ...core.evidence import AS_CK
from ...core.layout import Layout
from ...notations.ck.compiled_types import element_type, encoding_in
from ...notations.ck.objects import OPERAND_DIMS
from ...syntax.printed_types import PrintedType, member_function
from ...tracing.compilers.calls import Call, Use
from .ck_windows import WindowUse
from .declared import Findings, operand
from .report import LineProduct, Operand

_OWNER = re.compile(r"\b(?:WarpGemm(?:Smfmac)?Impl|Block[A-Za-z]*(?:Gemm|Flatmm|Preshuffle)[A-Za-z\d]*)<")
_TENSOR = "static_distributed_tensor"
_ROLES = {"D": "C", "A": "A", "B": "B"}  # The report's names, and CK's.
_EVIDENCE = f"{AS_CK}: these are the types that the compiler gave it"


def add_gemms(uses: Sequence[Use], windows: Sequence[WindowUse], found: Findings) -> None:
    """Overloads and calls that have the same fragments are one GEMM."""
    merged: dict[object, tuple[PrintedType, tuple[PrintedType, ...], list[Call], Counter[str]]] = {}
    for use in uses:
        calls = found.reached(use.calls)
        member, given = (member_function(use.name, _OWNER) if calls else None) or (None, ())
        # A GEMM that returns its C only passes one on to the overload that takes it.
        if not member or not member.outer or member.outer.outer or not given[2:] or given[0].name != _TENSOR:
            continue
        key = member.outer.name, *given[:3]
        _, _, own_calls, emitted = merged.setdefault(key, (member.outer, given, [], Counter()))
        own_calls += calls
        for one in (use, *(uses[index] for index in use.inner)):
            for kernel in found.chosen.intersection(one.emitted):
                emitted.update(
                    {name: count for name, count in one.emitted[kernel].items() if name[:2] == "v_"}
                )
    ordered = sorted(merged.values(), key=lambda one: (one[0].name.startswith("Warp"), min(one[2])))
    for number, (owner, given, calls, emitted) in enumerate(ordered, 1):
        try:
            operands = tuple(_operands(f"GEMM {number}", given, calls, windows, found))
        except LayoutError as error:
            found.unread(calls[0], owner.name, error.problem)
            continue
        is_warp, calls = owner.name.startswith("Warp"), sorted(calls)
        name = owner.arg(0).name if is_warp else owner.name
        found.products.append(
            LineProduct(
                file=calls[0].place.file,
                line=calls[0].place.line,
                instruction=emitted.most_common(1)[0][0].removesuffix("_e64") if emitted else "",
                executed=0,
                operands=operands,
                evidence=_EVIDENCE,
                declared=found.declared(calls, "warp GEMM" if is_warp else "block GEMM", name),
            )
        )


def _layout(given: PrintedType, role: str, found: Findings) -> Layout | None:
    if given.name != _TENSOR or (encoding := encoding_in(given)) is None:
        return None
    dtype, layout = element_type(given.arg(0)), encoding.layout()
    dims = OPERAND_DIMS[_ROLES[role]] if len(layout.shape) == 2 else layout.dims
    return replace(layout, dims=dims, arch=found.arch.name, dtype=dtype.name if dtype else None)


def _operands(
    gemm: str,
    given: Sequence[PrintedType],
    calls: Sequence[Call],
    windows: Sequence[WindowUse],
    found: Findings,
) -> Iterator[Operand]:
    result = _layout(given[0], "D", found)
    kernels = {kernel for call in calls for kernel in call.kernels}
    for axis, (role, own) in enumerate(zip("AB", given[1:3], strict=True)):
        if layout := _layout(own, role, found):
            yield from operand(role, f"{role} of {gemm}", layout)
        elif result and own.name.startswith("tile_window"):
            # The GEMM reads this window itself, into a fragment that is no parameter.
            reads = {
                use.access.worst.tensor + str(use.access.layout.origin): use.access.worst
                for use in windows
                if use.access
                and use.access.layout
                and use.member == "load"
                and use.window.arg(0) == own.arg(0)
                if any(kernels.intersection(call.kernels) for call in use.calls)
                if _feeds(use.access.layout, result, axis)
            }
            for part in [*reads.values()] if len(reads) == 1 else ():
                assert part.layout
                yield from operand(
                    role, part.tensor or f"{role} of {gemm}", replace(part.layout, dims=OPERAND_DIMS[role])
                )
    if result:
        yield from operand("D", f"C of {gemm}", result)


def _feeds(read: Layout, result: Layout, axis: int) -> bool:
    """Whether each warp reads the very rows (of A) or columns (of B) that it has of C."""
    if (
        len(read.shape) != 2
        or len(result.shape) != 2
        or (read.threads, read.lanes) != (result.threads, result.lanes)
    ):
        return False
    rows, own = (one.reshape(read.warps, -1) for one in (read.coords[..., 0], result.coords[..., axis]))
    return all(np.array_equal(np.unique(a), np.unique(b)) for a, b in zip(rows, own, strict=True))
