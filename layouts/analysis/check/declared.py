"""Accesses that are read from a library's types without being run: their counts, tiles and fixes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from ...core.access import Access
from ...core.layout import Layout
from ...core.memory import Form, Memory
from ...hardware.arch import Arch
from ...tracing.compilers.calls import Call
from ..conflicts import Conflicts
from .costs import worst_instruction
from .lines import short_place
from .remedies import solved
from .report import Declared, LineAccess, LineProduct, Operand, Part, Remedy, Tile, Window

RUN_TIME_STRIDES = "a tensor's strides in global memory are run-time values"


def corner(memory: Memory, shape: Sequence[int]) -> Memory:
    """The part of this shape at its first element. Axes past the shape's are left at 0."""
    if tuple(shape) == memory.shape:
        return memory
    index: tuple[slice | int, ...] = (
        *(slice(length) for length in shape),
        *[0] * (len(memory.shape) - len(shape)),
    )
    offsets, absent = memory.offsets[index], None if memory.absent is None else memory.absent[index]
    form = memory.form and Form.confirmed(offsets, memory.form.swizzles)
    return replace(memory, offsets=offsets, form=form, formula="", space=None, dims=(), absent=absent)


def operand(role: str, tensor: str, layout: Layout) -> list[Operand]:
    """Nothing for a fragment whose axes a Window cannot stand for."""
    window = Window.whole(tensor, layout.shape)
    return [Operand(role, window, layout)] if window.shape == layout.shape else []


def with_counts(part: Part, counted: Conflicts) -> Part:
    counts: dict[str, Any] = {
        name: getattr(counted, name) for name in ("wavefronts", "ideal", "ways", "lane_bytes")
    }
    return replace(part, op=str(counted.plan.op), worst=worst_instruction(counted.traffic), **counts)


@dataclass(eq=False)
class SharedTile:
    """A memory, with every access whose type has it."""

    tile: Tile
    accesses: list[Access] = field(default_factory=list)  # Each over the whole memory.
    directions: set[str] = field(default_factory=set)
    ways: int = 0
    obstacle: str = ""  # Why its memory cannot be chosen freely.


class Findings:
    """What a unit's types give, as it is gathered for one target."""

    def __init__(self, arch: Arch, kernels: Sequence[str], chosen: Iterable[int]) -> None:
        """`kernels` has a name for each of the unit's kernels. Only the `chosen` ones count."""
        self.arch, self.chosen, self._kernels = arch, set(chosen), kernels
        self.accesses: list[LineAccess] = []
        self.products: list[LineProduct] = []
        self.warnings: list[str] = []
        self.notes: list[str] = []
        self._tiles: dict[object, SharedTile] = {}

    @property
    def tiles(self) -> list[Tile]:
        return [shared.tile for shared in self._tiles.values()]

    def reached(self, calls: Iterable[Call]) -> list[Call]:
        return sorted(call for call in calls if self.chosen.intersection(call.kernels))

    def declared(self, calls: Sequence[Call], kind: str, name: str, **facts: Any) -> Declared:
        kernels = sorted(self.chosen.intersection(kernel for call in calls for kernel in call.kernels))
        lines = [*dict.fromkeys(call.place for call in calls)][1:]
        return Declared(kind, name, tuple(lines), tuple(self._kernels[one] for one in kernels), **facts)

    def unread(self, call: Call, what: str, why: str) -> None:
        self.warnings.append(f"{short_place(*call.place)}: {what} is not read, since {why}.")

    def shared_tile(self, memory: Memory, buffer: str, notation: str, kind: object = None) -> SharedTile:
        """Memories of equal offsets, elements and `kind` are one tile. Its fixes are in `notation`."""
        key = memory.shape, memory.dtype, memory.offsets.tobytes(), kind
        if key not in self._tiles:
            window = Window.whole(f"tile {len(self._tiles) + 1}", memory.shape)
            if window.shape != memory.shape:
                offsets = memory.offsets.reshape(window.shape)
                memory = replace(memory, offsets=offsets, form=Form.fitting(offsets), absent=None)
            shared = self._tiles[key] = SharedTile(Tile(buffer, window, memory))
            shared.tile.solve = partial(_remedy, shared, self.arch.name, notation)
        return self._tiles[key]


def placed_part(layout: Layout, memory: Memory | None, tile: Tile | None, lane_bytes: int | None) -> Part:
    """A layout at the first element of a memory."""
    tensor = tile.window.tensor if tile else ""
    window = Window.whole(tensor, layout.shape)
    fits = (
        memory and len(layout.shape) == len(memory.shape) and np.less_equal(layout.shape, memory.shape).all()
    )
    return Part(
        tensor=tensor,
        lane_bytes=lane_bytes,
        window=window if tile and window.shape == layout.shape else None,
        layout=layout,
        memory=corner(memory, layout.shape) if memory and fits else None,
        tile=tile,
    )


def _remedy(shared: SharedTile, arch: str, notation: str) -> Remedy:
    if shared.ways <= 1:
        return Remedy()
    if shared.obstacle:
        return Remedy(finding=f"It is not solved, since {shared.obstacle}.")
    if len(shared.directions) < 2:
        others = "writes" if "load" in shared.directions else "reads"
        return Remedy(
            finding=f"It is not solved: whatever {others} this memory does so through another type, "
            "and would have to change with it."
        )
    distinct = {
        (one.instruction, one.lane_bytes, one.layout.coords.tobytes()): one for one in shared.accesses
    }
    remedy, now = solved(list(distinct.values()), arch, notation=notation), shared.accesses[0].memory.bytes
    if remedy.fixes and (size := remedy.fixes[0].memory.bytes) != now:
        moved = f"The first fix spans {size:,} bytes, for {now:,} now; move what is placed around this tile."
        return remedy._replace(finding=f"{remedy.finding} {moved}".lstrip())
    return remedy
