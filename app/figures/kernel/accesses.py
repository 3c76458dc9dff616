"""A traced access as the rest of tilescope takes one: a layout on a memory, with an instruction."""

from __future__ import annotations

from typing import NamedTuple

from ....layouts.analysis.async_copy import AsyncCopy
from ....layouts.analysis.check.report import Part
from ....layouts.analysis.conflicts import Conflicts, count_access
from ....layouts.core.access import DEFAULT_MATRIX, Access, GlobalMatrix
from ....layouts.core.errors import LayoutError
from ....layouts.core.memory import Memory
from ....layouts.hardware.shared_ops import WORD_BYTES


class Replayed(NamedTuple):
    conflicts: Conflicts
    instruction: int  # The one that is the traced worst.


def _matrix(part: Part) -> GlobalMatrix:
    """For cp.async: the pitch of its source, where two lanes show it."""
    traffic, layout, memory = part.worst, part.layout, part.memory
    if not (isinstance(traffic, AsyncCopy) and layout and memory and len(layout.shape) == 2):
        return DEFAULT_MATRIX
    (rows, columns), sources = layout.coords[: layout.lanes, 0].T, traffic.sources[0] * 8 // memory.bits
    lane = int((rows != rows[0]).argmax())
    if not lane or min(rows[0], rows[lane], sources[0], sources[lane]) < 0:
        return DEFAULT_MATRIX
    along = sources[lane] - sources[0] - (columns[lane] - columns[0])
    return GlobalMatrix(int(along // (rows[lane] - rows[0])))


def counted_on(part: Part, memory: Memory | None) -> Conflicts | None:
    """One pass of the access over a memory; None if it cannot be planned from its layout."""
    if not (part.worst and part.layout and memory):
        return None
    rule = part.worst.rule
    try:
        return count_access(
            Access(
                layout=part.layout,
                memory=memory,
                instruction=str(rule.op),
                lane_bytes=None if rule.op.is_matrix else rule.lane_bytes,
                arch=rule.arch.name,
                matrix=_matrix(part),
            )
        )
    except LayoutError:
        return None


def replayed(part: Part) -> Replayed | None:
    """The access on its tile, but only if that gives the traced worst instruction, lane for lane."""
    found, traced = counted_on(part, part.memory), part.worst
    if found is None or traced is None or found.ways != traced.ways:
        return None
    planned, wanted = found.traffic.addresses, traced.addresses[0]
    if planned.shape[1] != len(wanted):
        return None
    shifts = (wanted - planned)[:, wanted >= 0]  # A report has a tile's start only within the banks.
    same = ((planned < 0) == (wanted < 0)).all(axis=1) & (shifts == shifts[:, :1]).all(axis=1)
    same &= (shifts[:, :1] % (traced.rule.banks * WORD_BYTES) == 0).any(axis=1)
    same &= found.traffic.costs.max(axis=1) == traced.ways
    return Replayed(found, int(same.argmax())) if same.any() else None
