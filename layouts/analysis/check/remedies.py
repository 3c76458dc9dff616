"""The memories that would rid a traced tile of its conflicts, solved over all of its accesses."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...core.access import DEFAULT_MATRIX, Access, GlobalMatrix
from ...core.errors import LayoutError
from ...core.layout import CopyAtom
from ...core.wording import sentence
from ...hardware.shared_ops import is_copy
from ..conflicts import count_access
from ..solver.search import fixes_for
from .report import Remedy, Tile, TileFix
from .tiles import TileFinder

BY_TENSOR_CORE = "A tensor core reads this tile through a descriptor, which fixes its memory."
_MOST_FIXES = 3


def remedy(tile: Tile, finder: TileFinder, arch: str, is_misread: bool) -> Remedy:
    uses = finder.uses(tile)
    if all((moves.part.ways or 0) <= 1 for moves, _ in uses):
        return Remedy()
    if is_misread:
        return Remedy(
            finding="Its reads get the wrong elements. Mend that first, since it changes their conflicts."
        )
    if tile.memory is None:
        return Remedy(
            finding="The buffer does not hold each element of a whole tile once, so it is not solved."
        )
    by_hardware = [moves for moves, _ in uses if moves.part.lane_bytes is None]
    if any("mma" in moves.transfers[0].site.instruction for moves in by_hardware):
        return Remedy(finding=BY_TENSOR_CORE)
    wanted: dict[object, Access] = {}
    for moves, layout in (use for use in uses if use[0] not in by_hardware):
        part = moves.part
        if layout is None or not part.op:
            return Remedy(finding=f"The solver cannot plan the {moves.name}, so it is not solved.")
        # Without a rule for cp.async on this target, its addresses still count as a store's.
        op = "st" if part.wavefronts is None and is_copy(part.op) else part.op
        op = "ld" if moves.transfers[0].assumed and moves.transfers[0].is_load else op
        # The kernel's code stays as it is, so each of its vectors must keep its elements.
        vectors = CopyAtom(op, lane_bytes=part.lane_bytes)
        wanted[op, part.lane_bytes, layout.coords.tobytes()] = Access(
            layout=layout if "matrix" in op else replace(layout, copy_atom=vectors),
            memory=tile.memory,
            instruction=op,
            lane_bytes=None if "matrix" in op else part.lane_bytes,
            arch=arch,
            matrix=GlobalMatrix(moves.tensor.shape[-1]) if is_copy(op) and moves.tensor else DEFAULT_MATRIX,
        )
    return solved(list(wanted.values()), arch, by_tma=bool(by_hardware))


def solved(accesses: Sequence[Access], arch: str, by_tma: bool = False, notation: str = "c") -> Remedy:
    """The memories that do better. `by_tma` keeps only those that TMA can write or read."""
    try:
        before = sum(count_access(access).wavefronts for access in accesses)
        found = fixes_for(list(accesses))
        better = [fix for fix in found if fix.wavefronts < before and (not by_tma or fix.tma.possible)]
        fixes = tuple(
            TileFix(replace(fix.memory, arch=arch), fix.memory.to(notation), before, fix.wavefronts, fix.ways)
            for fix in better[:_MOST_FIXES]
        )
    except LayoutError as error:
        return Remedy(finding=f"It is not solved. {sentence(error.problem)}")
    if fixes:
        return Remedy(fixes, found.finding if fixes[0].ways > 1 and not by_tma else "")
    if by_tma:
        return Remedy(finding="No memory that TMA can write or read does better.")
    return Remedy(finding="No other memory does better while each access keeps its width.")
