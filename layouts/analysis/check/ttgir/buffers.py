"""A TTGIR kernel's buffers of shared memory as tiles, each solved over all of its accesses."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from ....core.access import Access
from ....core.memory import Memory
from ....hardware.shared_ops import is_copy
from ....syntax.mlir import Operation
from ..remedies import BY_TENSOR_CORE, solved
from ..report import Remedy, Tile, Window
from .moves import Move


def _is_transposed(memory: Memory, other: Memory) -> bool:
    return len(other.shape) == 2 and np.array_equal(memory.offsets, other.offsets.T)


def _remedy(memory: Memory, moves: Sequence[Move], arch: str) -> Remedy:
    if all((move.part.ways or 0) <= 1 for move in moves):
        return Remedy()
    if any("mma" in move.instruction for move in moves):
        return Remedy(finding=BY_TENSOR_CORE)
    accesses = []
    for part in (move.part for move in moves if move.part.layout):
        assert part.layout and part.memory
        if np.array_equal(memory.offsets, part.memory.offsets):
            layout = part.layout
        elif _is_transposed(memory, part.memory):
            layout = part.layout.transposed()
        else:
            return Remedy(
                finding="It is also accessed through a slice or in another shape, so it is not solved."
            )
        op = "st" if is_copy(part.op) and part.wavefronts is None else part.op
        accesses.append(
            Access(
                layout=layout,
                memory=memory,
                instruction=op,
                lane_bytes=None if "matrix" in op else part.lane_bytes,
                arch=arch,
            )
        )
    return solved(accesses, arch, by_tma=len(accesses) < len(moves))


def tiles_of(moves: Sequence[Move], arch: str) -> list[Tile]:
    """It also gives each part in a buffer its tile and its window."""
    users: dict[Operation, list[Move]] = {}
    for move in moves:
        if move.buffer and move.part.memory:
            users.setdefault(move.buffer, []).append(move)
    tiles = []
    for buffer, own in users.items():
        name, memory = buffer.results[0].name, own[0].part.memory
        assert memory
        tile = Tile(name, Window.whole(name, memory.shape), memory, partial(_remedy, memory, own, arch))
        for part in (move.part for move in own):
            assert part.memory
            is_same = np.array_equal(memory.offsets, part.memory.offsets)
            part.window = Window.whole(name if is_same else f"a view of {name}", part.memory.shape)
            part.tile, part.tensor = tile, part.tensor or name
        tiles.append(tile)
    return tiles
