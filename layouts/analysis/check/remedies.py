"""The memories that would rid a traced tile of its conflicts, solved over all of its accesses."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ...core.access import DEFAULT_MATRIX, Access, GlobalMatrix
from ...core.errors import LayoutError
from ...core.layout import CopyAtom
from ...core.memory import Memory
from ...core.wording import plural, sentence
from ...hardware.shared_ops import is_copy
from ...tracing.trace import Trace, Transfer
from ..async_copy import AsyncCopy
from ..conflicts import count_access
from ..solver.search import Fix, fixes_for
from .replay import Cost, Replay, families, touched
from .report import Remedy, Tile, TileFix
from .tiles import Moves, TileFinder

BY_TENSOR_CORE = "A tensor core reads this tile through a descriptor, which fixes its memory."
_ONLY_GLOBAL = "That cost comes from the global addresses, so only another pitch, layout or shape changes it."
_WHY_OUTSIDE = (
    "as for a halo or for zeros past a tensor's edge, so it is not solved. "
    "Check a block whose tile lies wholly inside the tensor."
)
_MOST_FIXES = 3


class Remedies:
    """A fix is offered only once all of its tile's traced accesses have been replayed on it."""

    def __init__(self, trace: Trace, transfers: Sequence[Transfer], finder: TileFinder) -> None:
        """`transfers` are those that the accesses were made of, in the order in which they ran."""
        self._trace, self._transfers, self._finder = trace, transfers, finder

    def _uses(self, tile: Tile, every: Sequence[Moves]) -> list[Moves]:
        """The accesses that another memory would change: all of the buffer's, but for those of other data."""
        groups = families(every, self._transfers)
        own = [moves for group in groups if any(one.part.tile is tile for one in group) for moves in group]
        names, used, start = {moves.name for moves in own}, touched(own), self._finder.start_of(tile)
        is_array = any(one.size and 0 <= start - one.start < one.size for one in self._trace.buffers)
        is_alone = is_array and all(moves in own or not moves.part.tile for moves in every)
        for group in (group for group in groups if not any(moves.part.tile for moves in group)):
            at = touched(group)
            is_between = ((at > used[0]) & (at < used[-1])).any() and not np.isin(at, used).any()
            if is_alone or is_between or any(moves.name in names for moves in group):
                own += group
        return own

    def of(self, tile: Tile, is_misread: bool) -> Remedy:
        every = self._finder.in_buffer(tile)
        uses = self._uses(tile, every) if _has_conflict(every) else []
        if not _has_conflict(uses):
            return Remedy()
        if is_misread:
            return Remedy(
                finding="Its reads get the wrong elements. Mend that first, since it changes their conflicts."
            )
        if tile.memory is None:
            return Remedy(
                finding="The buffer does not hold each element of a whole tile once, so it is not solved."
            )
        by_hardware = [moves for moves in uses if moves.part.lane_bytes is None]
        if any("mma" in moves.transfers[0].site.instruction for moves in by_hardware):
            return Remedy(finding=BY_TENSOR_CORE)
        lost = [
            one for one in self._transfers if one.space == "shared" and one.doubt and one.addresses.min() < 0
        ]
        if any(one.site.instruction.startswith("wmma") for one in lost):
            return Remedy(
                finding="wmma may use this tile, and its addresses are not known, so it is not solved."
            )
        replay = Replay(self._trace, uses, tile.memory, self._finder.start_of(tile))
        if replay.strays.size:
            outside = plural(replay.strays.size, "byte")
            return Remedy(finding=f"Its accesses also use {outside} outside it, {_WHY_OUTSIDE}")
        wanted: dict[object, Access] = {}
        for alike in _alike([moves for moves in uses if moves not in by_hardware]):
            part = alike[0].part
            if access := self._access(tile, alike, replay):
                wanted[access.instruction, part.lane_bytes, access.layout.coords.tobytes()] = access
            elif part.tile is tile or not part.op:  # Any other, such as a copy of zeros, is only replayed.
                return Remedy(finding=f"The solver cannot plan the {alike[0].name}, so it is not solved.")
        if not wanted:
            return Remedy(finding="The solver can plan none of its accesses, so it is not solved.")
        fixes, finding = solved(
            list(wanted.values()), self._trace.arch.name, bool(by_hardware), replayed=replay.cost
        )
        said = [finding]
        if fixes and replay.starts[1:]:
            said.append(f"The buffer has {len(replay.starts)} such tiles, and the offsets are within each.")
        if fixes and (lost or not self._trace.finished):
            said.append(
                "Accesses whose addresses were not traced must change too, and are not in the counts."
            )
        return Remedy(fixes, " ".join(filter(None, said)))

    def _access(self, tile: Tile, alike: Sequence[Moves], replay: Replay) -> Access | None:
        assert tile.memory
        moves = alike[0]
        part, first = moves.part, moves.transfers[0]
        if _is_plain(moves):
            layout = self._finder.by_address(tile, replay.in_first_stage(alike))
        else:
            layout = part.layout if part.tile is tile and not first.assumed else None
        if layout is None or not part.op:
            return None
        # Without a rule for cp.async on this target, its addresses still count as a store's.
        op = "st" if part.wavefronts is None and is_copy(part.op) else part.op
        op = "ld" if first.assumed and first.is_load else op
        # The kernel's code stays as it is, so each of its vectors must keep its elements.
        vectors = CopyAtom(op, lane_bytes=part.lane_bytes)
        return Access(
            layout=layout if "matrix" in op else replace(layout, copy_atom=vectors),
            memory=tile.memory,
            instruction=op,
            lane_bytes=None if "matrix" in op else part.lane_bytes,
            arch=self._trace.arch.name,
            matrix=GlobalMatrix(moves.tensor.shape[-1]) if is_copy(op) and moves.tensor else DEFAULT_MATRIX,
        )


def _is_plain(moves: Moves) -> bool:
    """An assumed count is that of a plain access of the same addresses."""
    is_ld_or_st = bool(moves.transfers[0].assumed) or moves.part.op in ("ld", "st")
    return is_ld_or_st and moves.part.wavefronts is not None


def _alike(every: Sequence[Moves]) -> list[list[Moves]]:
    """Plain accesses of one form are one access to the solver, which takes only a few."""
    found: dict[object, list[Moves]] = {}
    for moves in every:
        form = moves.part.op, moves.part.lane_bytes, moves.transfers[0].is_load
        found.setdefault(form if _is_plain(moves) else moves, []).append(moves)
    return list(found.values())


def _has_conflict(every: Sequence[Moves]) -> bool:
    return any((moves.part.ways or 0) > 1 for moves in every)


def _bound_by_global(fix: Fix) -> AsyncCopy | None:
    copies = (access.traffic for access in fix.accesses)
    return next((one for one in copies if isinstance(one, AsyncCopy) and one.floor > one.ideal), None)


def solved(
    accesses: Sequence[Access],
    arch: str,
    by_tma: bool = False,
    notation: str = "c",
    replayed: Callable[[Memory | None], Cost | None] | None = None,
) -> Remedy:
    """The memories that do better. `by_tma` keeps only those that TMA can write or read.

    `replayed` gives the whole block's cost on a memory, or as it is. That then stands for the solver's own.
    """
    try:
        now = replayed(None) if replayed else None
        before = now.wavefronts if now else sum(count_access(access).wavefronts for access in accesses)
        found = fixes_for(list(accesses))
        costs = (
            (replayed(fix.memory) if replayed else Cost(fix.wavefronts, fix.ways), fix.memory)
            for fix in found
            if not by_tma or fix.tma.possible
        )
        better = [(cost, memory) for cost, memory in costs if cost and cost.wavefronts < before]
        fixes = tuple(
            TileFix(replace(memory, arch=arch), memory.to(notation), before, *cost, in_block=bool(replayed))
            for cost, memory in sorted(better, key=lambda pair: pair[0].wavefronts)[:_MOST_FIXES]
        )
    except LayoutError as error:
        return Remedy(finding=f"It is not solved. {sentence(error.problem)}")
    if by_tma:
        return Remedy(fixes, "" if fixes else "No memory that TMA can write or read does better.")
    if fixes and fixes[0].ways <= 1:
        return Remedy(fixes)
    if copy := _bound_by_global(found[0]):
        what = f"{copy.rule.name} {copy.why_floor}"
        return Remedy(fixes, f"No memory is conflict-free: {what}. {_ONLY_GLOBAL}")
    if fixes and fixes[0].wavefronts == found[0].wavefronts and found[0].ways > 1:
        return Remedy(fixes, found.finding)
    if replayed and found[0].ways <= 1:
        return Remedy(fixes, "The memories that suit one pass of its accesses do not suit all of them.")
    if fixes:
        return Remedy(fixes, "No memory that was tried is conflict-free while each access keeps its width.")
    return Remedy(finding="No other memory does better while each access keeps its width.")
