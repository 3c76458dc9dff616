"""A plan: the buffers that a kernel keeps in tensor memory, and when each is live."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache
from typing import Any

from ...hardware.tmem.geometry import ARCH
from ...hardware.tmem.placement import Placement
from ...hardware.tmem.placing import place
from ...hardware.tmem.shapes import legal_ns

VERSION = 1
MOST_BUFFERS = 128
FOR_EVER = sys.maxsize
Interval = tuple[int, int]  # First and last step, both included.


@dataclass(frozen=True)
class Buffer:
    """One [[buffer]] table. `plan_text.read_buffer` makes one from unchecked values."""

    name: str
    role: str
    shape: tuple[int, int]
    dtype: str
    cta_group: int = 1
    ws: bool = False
    mma_shape: tuple[int, int] | None = None
    interleaved: bool = False
    lane: int = 0
    fp4_padded: bool | None = field(default=None, repr=False)  # Rooms keep digests of the repr.
    column: int | None = None  # None: the planner places it.
    shares: tuple[str, ...] = ()  # Buffers that it may overlap while both are live.
    live: tuple[Interval, ...] = ()  # Empty: always. A first step after the last wraps around a loop.

    @property
    def placement(self) -> Placement:
        tile = self.mma_shape or self._side_by_side()
        form = (self.cta_group, self.ws, tile, self.interleaved, self.lane, self.fp4_padded)
        return _place(self.role, self.shape, self.dtype, *form)

    def _side_by_side(self) -> tuple[int, int] | None:
        """The tile of an accumulator that is wider than one MMA. Any tile gives the same columns."""
        rows, width = self.shape
        ns = legal_ns("f16", self.cta_group, self.ws)
        tiles = [n for n in ns if width % n == 0]
        return (rows, tiles[-1]) if self.role == "accumulator" and width > ns[-1] and tiles else None

    @property
    def intervals(self) -> list[Interval]:
        """Its lifetime, with every wrap cut in two."""
        cut = [
            [(first, last)] if first <= last else [(0, last), (first, FOR_EVER)] for first, last in self.live
        ]
        return sorted(interval for part in cut for interval in part) or [(0, FOR_EVER)]

    @property
    def lifetime(self) -> str:
        """Such as '0–1, 4' or 'always'."""
        return ", ".join(str(a) if a == b else f"{a}–{b}" for a, b in self.live) or "always"

    def live_at(self, step: int) -> bool:
        return any(first <= step <= last for first, last in self.intervals)

    def shares_with(self, other: Buffer) -> bool:
        return other.name in self.shares or self.name in other.shares

    def table(self) -> dict[str, Any]:
        """Its keys that differ from their defaults."""
        table = {key.name: value for key in fields(self) if (value := getattr(self, key.name)) != key.default}
        return table | ({"live": self.live[0]} if len(self.live) == 1 else {})


_place = lru_cache(maxsize=128)(place)


@dataclass(frozen=True)
class Plan:
    buffers: tuple[Buffer, ...]
    title: str = ""
    steps: tuple[str, ...] = ()  # A name for each step, from step 0.
    preset: str = ""  # The preset and parameters that it came from, such as "gemm tile_n=256 stages=2".
    arch: str = ARCH
    min_allocation: int = 0  # The columns that the kernel allocates even if it uses fewer.

    @property
    def step_count(self) -> int:
        named = [step for buffer in self.buffers for interval in buffer.live for step in interval]
        return max(len(self.steps), max(named, default=0) + 1)

    def step_name(self, step: int) -> str:
        return f"step {step} ({self.steps[step]})" if step < len(self.steps) else f"step {step}"

    def with_buffers(self, buffers: Sequence[Buffer]) -> Plan:
        """The same steps with other buffers. It is no longer a preset's, and `shares` loses missing names."""
        names = {buffer.name for buffer in buffers}
        kept = (replace(b, shares=tuple(name for name in b.shares if name in names)) for b in buffers)
        return replace(self, buffers=tuple(kept), preset="")

    def to_toml(self) -> str:
        head = {
            "version": VERSION,
            "title": self.title,
            "preset": self.preset,
            "arch": "" if self.arch == ARCH else self.arch,
            "min_allocation": self.min_allocation,
            "steps": self.steps,
        }
        parts = [_lines({key: value for key, value in head.items() if value})]
        return "\n".join(parts + ["[[buffer]]\n" + _lines(buffer.table()) for buffer in self.buffers])


def _lines(table: dict[str, Any]) -> str:
    """For printable text, whole numbers, flags and lists of them, JSON is also TOML."""
    return "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in table.items())
