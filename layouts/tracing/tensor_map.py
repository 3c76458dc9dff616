"""TMA's tensor maps. The real 128 bytes are opaque, so a trace keeps their fields in its own order."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..core.memory import Longs, tma_swizzle
from ..hardware.tma import CHUNK_BYTES

MAP_BYTES = 128
SWIZZLE_SPANS = (0, 32, 64, 128)  # By their codes.
# The bytes of each element type, by its code in PTX. The later codes are packed 4- and 6-bit types.
ELEMENT_BYTES = (1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2, 4, 4)
# Each field of tensormap.replace: its first byte, and the bytes of one entry. Axes count from the fastest.
FIELDS = {
    "global_address": (0, 8),
    "rank": (8, 1),  # Less one.
    "elemtype": (9, 1),
    "swizzle_mode": (10, 1),
    "interleave_layout": (11, 1),
    "fill_mode": (12, 1),
    "swizzle_atomicity": (13, 1),
    "box_dim": (16, 4),
    "global_dim": (36, 4),
    "element_stride": (56, 4),
    "global_stride": (80, 8),  # In bytes, from the second axis on.
}
Fields = dict[str, tuple[int, ...]]


def encoded(address: int, shape: tuple[int, ...], size: int, box: tuple[int, ...], swizzle: int) -> Longs:
    """The map of a row-major tensor. It may be used with more axes than it has; those have one element."""
    spare = (1,) * (5 - len(shape))
    lengths = (*shape[::-1], *spare)
    fields: Fields = {
        "global_address": (address,),
        "elemtype": (ELEMENT_BYTES.index(size),),
        "swizzle_mode": (SWIZZLE_SPANS.index(swizzle),),
        "rank": (len(shape) - 1,),
        "box_dim": (*box[::-1], *spare),
        "global_dim": lengths,
        "element_stride": (1,) * 5,
        "global_stride": tuple(size * np.cumprod(lengths[:4])),
    }
    data = bytearray(MAP_BYTES)
    for name, numbers in fields.items():
        first, width = FIELDS[name]
        entries = b"".join(int(number).to_bytes(width, "little") for number in numbers)
        data[first : first + len(entries)] = entries
    return np.array(list(data), np.int64)


class Box(NamedTuple):
    """The elements of one copy, in order."""

    size: int
    swizzle: int
    shared: Longs
    sources: Longs  # Global addresses, and -1 outside the tensor.
    zero_filled: bool


def box_at(data: bytes, corner: list[int], shared_address: int) -> Box | None:
    """What a copy from a corner moves. None for a mode that is not modelled."""

    def entries(name: str, count: int = 1) -> list[int]:
        first, width = FIELDS[name]
        return [int.from_bytes(data[first + i * width :][:width], "little") for i in range(count)]

    rank, (element,), (mode,) = len(corner), entries("elemtype"), entries("swizzle_mode")
    box, lengths = entries("box_dim", rank), entries("global_dim", rank)
    plain = entries("interleave_layout") == entries("swizzle_atomicity") == [0]
    if not plain or element >= len(ELEMENT_BYTES) or mode > 3 or set(entries("element_stride", rank)) != {1}:
        return None
    size, span = ELEMENT_BYTES[element], SWIZZLE_SPANS[mode]
    if entries("rank")[0] >= rank or box[0] * size % CHUNK_BYTES or not 0 < np.prod(box, dtype=float) < 2**18:
        return None
    coords = np.indices(box[::-1]).reshape(rank, -1)[::-1]
    at = coords + np.array(corner)[:, None]
    inside = ((at >= 0) & (at < np.array(lengths)[:, None])).all(axis=0)
    strides = np.array([size, *(stride % 2**40 for stride in entries("global_stride", rank - 1))])
    sources = np.where(inside, entries("global_address")[0] % 2**62 + strides @ at, -1)
    row = np.arange(coords.shape[1]) // box[0]
    shared = shared_address + row * max(span, box[0] * size) + coords[0] * size
    return Box(
        size, span, tma_swizzle(span, 8)(shared) if span else shared, sources, entries("fill_mode") == [0]
    )
