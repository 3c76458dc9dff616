"""Between an MMA's operands in registers and its matrices of refs."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..core.memory import Longs
from ..hardware.instructions.fragment import Fragment
from .cells import TAG_MASK, UNKNOWN, Value, places, refs_of
from .machine import Unread


def dealt_bytes(fragment: Fragment, lanes: int) -> Longs:
    """For a copy in which lanes exchange data: [lane, byte of its registers] -> that byte's place.

    The places count through the bytes that the lanes address, from the first lane's to the last one's.
    """
    size = fragment.bits // 8
    first = fragment.layout(lanes).elements().astype(np.int64) * size
    return (first[..., None] + places(size)).reshape(lanes, -1)


class Operand(NamedTuple):
    """One warp's share of an operand. Two 4-bit neighbours along k count as one element."""

    shape: tuple[int, int]
    elements: Longs  # [lane, value] -> row * columns + column, or -1.
    first_bytes: Longs  # Of each value, in the operand's registers.
    size: int
    dtype: str
    evidence: str

    @classmethod
    def of(cls, fragment: Fragment, lanes: int, evidence: str = "") -> Operand:
        """The matrices of several blocks are stacked."""
        if (fragment.bits % 8 and fragment.bits != 4) or fragment.group > 1:
            raise Unread("its operands are not followed")
        coords = fragment.layout(lanes).coords[:lanes].astype(np.int64)
        offsets = np.array(fragment.offsets)
        if fragment.bits == 4:
            coords, offsets = coords[:, ::2].copy(), offsets[::2]
            coords[..., fragment.dims.index("k")] //= 2
        if len(fragment.shape) == 3:
            coords = np.stack([coords[..., 0] * fragment.shape[1] + coords[..., 1], coords[..., 2]], axis=-1)
        rows, columns = (coords.max(axis=(0, 1)) + 1).tolist()
        elements = np.where(coords[..., 0] < 0, -1, coords[..., 0] * columns + coords[..., 1])
        dtype = "u8" if fragment.bits == 4 else fragment.dtype
        return cls(
            (rows, columns),
            elements,
            offsets // 8,
            -(-fragment.bits // 8),
            dtype,
            evidence or fragment.evidence,
        )

    def gathered(self, registers: list[Value], warps: Longs) -> Longs:
        """[warp, row, column] refs."""
        lanes, values = self.elements.shape
        if self.first_bytes[-1] + self.size > sum(register.size for register in registers):
            raise Unread("it has too few registers")
        if len(registers) == values and registers[0].size == self.size:
            refs = np.stack([register.refs(self.dtype) for register in registers], axis=1)
            refs = refs.reshape(-1, lanes, values)[warps]
        else:
            cells = Value.joined(registers).cells
            cells = cells.reshape(-1, lanes, cells.shape[1])[warps]
            refs = refs_of(cells[..., self.first_bytes[:, None] + places(self.size)], self.dtype)
        matrix = np.full((len(warps), self.shape[0] * self.shape[1] + 1), UNKNOWN)
        matrix[:, self.elements] = refs
        return matrix[:, :-1].reshape(-1, *self.shape)

    def scattered(self, matrix: Longs, warps: Longs, all_warps: int, size: int) -> list[Value]:
        """Registers of `size` bytes from [warp, row, column] results. Idle warps get a busy one's."""
        source = np.zeros(all_warps, np.int64)
        source[warps] = places(len(warps))
        results = matrix.reshape(len(warps), -1)[:, self.elements][source].reshape(-1, self.elements.shape[1])
        if size == self.size:
            return [Value(size, results=column) for column in np.ascontiguousarray(results.T)]
        cells = np.full((len(results), -(-int(self.first_bytes[-1] + self.size) // size) * size), UNKNOWN)
        each = places(self.size)
        cells[:, self.first_bytes[:, None] + each] = (results & TAG_MASK)[..., None] + each
        return [Value.of(cells[:, first : first + size]) for first in range(0, cells.shape[1], size)]
