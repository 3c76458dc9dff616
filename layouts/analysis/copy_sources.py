"""The global side of cp.async: where a tile's elements come from, and the vectors that both sides allow."""

from __future__ import annotations

import numpy as np

from ..core.access import GlobalMatrix
from ..core.memory import Memory, packed
from ..core.wording import either, plural
from ..hardware.shared_ops import COPY_BYTES, Op, parse_op
from .async_copy import LINE_BYTES
from .coalescing import check_pitch
from .vectors import InstructionPlan, TiledLayout, Unfit, plan


def with_pitch(matrix: GlobalMatrix, cover: TiledLayout, bits: int) -> GlobalMatrix:
    """With no pitch, the matrix is contiguous the way that the layout runs, and its rows start on lines."""
    if matrix.pitch is not None:
        check_pitch(matrix.pitch, cover.shape[matrix.fastest])
        return matrix
    matrix = matrix._replace(col_major=matrix.col_major or _runs_down_columns(cover))
    per_line = 8 * LINE_BYTES // bits
    return matrix._replace(pitch=-(-cover.shape[matrix.fastest] // per_line) * per_line)


def _runs_down_columns(cover: TiledLayout) -> bool:
    """Whether the first warp's elements have more neighbours down columns than along rows."""
    held = cover.elements[0, 0]
    for part in (held[0], held):  # A thread's own values decide, if they have neighbours.
        own = np.unique(part[part >= 0])
        at = np.unravel_index(own, cover.shape)
        down = np.isin(own + int(np.prod(cover.shape[1:])), own).sum()
        along = (np.isin(own + 1, own) & (at[-1] + 1 < cover.shape[-1])).sum()
        if down != along:
            return bool(down > along)
    return False


def plan_copy(
    cover: TiledLayout, memory: Memory, op: Op, matrix: GlobalMatrix
) -> tuple[InstructionPlan, Memory]:
    """The widest copies that both sides allow, and the tile in the global matrix, which has a pitch."""
    assert matrix.pitch is not None
    pad = matrix.pitch - cover.shape[matrix.fastest]
    source = Memory.of(packed(cover.shape, matrix.fastest, pad), dtype=memory.dtype)
    planned = plan(cover, memory, op)
    widest = planned.op.lane_bytes or 0
    widths = [op.lane_bytes] if op.lane_bytes else [w for w in COPY_BYTES[op.kind][::-1] if w <= widest]
    widths = [width for width in widths if 8 * width >= memory.bits]
    if not widths:
        raise Unfit(
            f"{op} copies {either(COPY_BYTES[op.kind])} bytes a lane, and the widest vector here has {widest}"
        )
    for width in widths:
        narrowed = planned if width == widest else plan(cover, memory, op._replace(lane_bytes=width))
        runs = source.offsets.ravel()[narrowed.runs[narrowed.runs[..., 0] >= 0]]
        length = runs.shape[-1]
        if (runs == runs[:, :1] // length * length + np.arange(length)).all():
            return narrowed._replace(op=parse_op(op, width)), source
    raise Unfit(
        f"{op} cannot copy {plural(widths[-1], 'byte')} a lane here: the vectors of shared memory are not "
        f"contiguous and aligned in {matrix}"
    )
