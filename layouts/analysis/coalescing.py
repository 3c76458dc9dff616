"""Global memory: the sectors and cache lines that each instruction touches, for a given row pitch."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.access import GlobalMatrix
from ..core.layout import Layout
from ..core.memory import Longs
from ..core.wording import plural
from ..hardware.arch import Arch
from ..hardware.shared_ops import parse_op
from .assembly import gpu_for, with_dtype
from .banks import distinct
from .vectors import TiledLayout, plan


@dataclass(frozen=True, eq=False, repr=False)
class Coalescing:
    """`addresses` is [instruction, lane] in bytes from an aligned base, and -1 for an inactive lane."""

    addresses: Longs
    lane_bytes: int
    arch: Arch

    @property
    def sector_bytes(self) -> int:
        """The least that is fetched. AMD has no sectors; there it is one read request to memory."""
        return 32 if self.arch.vendor == "NVIDIA" else 64

    @property
    def line_bytes(self) -> int:
        return 64 if self.arch.family == "cdna1" else 128

    @property
    def evidence(self) -> str:
        sizes = f"{self.sector_bytes}-byte sectors, {self.line_bytes}-byte lines"
        if self.arch.vendor == "NVIDIA":
            return f"documented in Nsight Compute's guide: {sizes}"
        if self.arch.family in ("cdna1", "cdna2"):
            return f"documented in ROCm Compute Profiler's guide: {sizes}"
        return f"assumed, as on CDNA2: {sizes}"

    def _touched(self, size: int) -> Longs:
        ends = np.where(self.addresses < 0, self.addresses, self.addresses + self.lane_bytes - 1)
        counts: Longs = distinct(np.hstack([self.addresses, ends]) // size)[1].sum(axis=1)
        return counts

    @cached_property
    def sectors(self) -> Longs:
        """Like `lines` and `useful_bytes`, it has an entry for each instruction."""
        return self._touched(self.sector_bytes)

    @cached_property
    def lines(self) -> Longs:
        return self._touched(self.line_bytes)

    @cached_property
    def useful_bytes(self) -> Longs:
        counts: Longs = distinct(self.addresses)[1].sum(axis=1) * self.lane_bytes
        return counts

    @property
    def efficiency(self) -> float:
        """The share of the touched sectors' bytes that the same instruction asked for."""
        return float(self.useful_bytes.sum() / (self.sectors.sum() * self.sector_bytes))

    def __str__(self) -> str:
        worst = int(self.sectors.argmax())
        least = -(-int(self.useful_bytes[worst]) // self.sector_bytes)
        touched = f"{plural(int(self.sectors[worst]), 'sector')} in {plural(int(self.lines[worst]), 'line')}"
        if np.ptp(self.sectors):
            touched = f"up to {touched}"
        ideal = f", where {least} would do" if least < self.sectors[worst] else ""
        return (
            f"{plural(len(self.addresses), 'instruction')} of {plural(self.lane_bytes, 'byte')} a lane, "
            f"{touched} each{ideal}; {self.efficiency:.0%} of the bytes fetched are used"
        )

    def __repr__(self) -> str:
        return f"<Coalescing: {self}>"


def coalescing(
    layout: Layout,
    *,
    pitch: int,
    dtype: str | None = None,
    arch: str | None = None,
    lane_bytes: int | None = None,
    col_major: bool = False,
) -> Coalescing:
    """A layout's loads or stores of a matrix whose rows (or columns) start `pitch` elements apart."""
    op, target = parse_op("ld", lane_bytes), gpu_for(layout, arch)
    memory = with_dtype(GlobalMatrix(pitch, col_major).tile(layout.shape, dtype), layout)
    planned = plan(TiledLayout(layout, layout.shape), memory, op)
    assert planned.op.lane_bytes is not None
    return Coalescing(planned.addresses(memory), planned.op.lane_bytes, target)
