"""tile_distribution_encoding_pattern_2d: the three ways a block rakes a row-major tile."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from ...core.errors import LayoutError
from .encoding import Component, Encoding

# The order of the rows' three components, slowest first.
RAKES = {
    "thread_raked": ("warp", "lane", "repeat"),
    "warp_raked": ("warp", "repeat", "lane"),
    "block_raked": ("repeat", "warp", "lane"),
}


class Pattern(NamedTuple):
    rake: str
    encoding: Encoding
    constants: dict[str, int]  # The struct's static members.

    def packed(self) -> Encoding:
        """make_2d_static_tile_distribution<true>: X2, if there is one, becomes the fastest Y."""
        repeat, *along_x = self.encoding.ys
        return replace(self.encoding, ys=(repeat, *along_x[::-1]))

    def shuffled(self) -> Encoding:
        """The transposed tile, with the Ys in the new order of the dimensions."""
        swapped = self.encoding.transposed()
        return replace(swapped, ys=swapped.ys[::-1])


def pattern(block: int, rows: int, columns: int, vector: int, rake: str, groups: int, wave: int) -> Pattern:
    """`groups` is NumWaveGroups, which only the thread-raked pattern reads."""

    def require(holds: bool, problem: str) -> None:
        if not holds:
            given = f"BlockSize = {block}, YPerTile = {rows}, XPerTile = {columns}, VecSize = {vector}"
            raise LayoutError(f"static_assert failed in the {rake} pattern: {problem}, where {given}")

    require(min(block, rows, columns, vector, groups, wave) > 0, "every size must be positive")
    require(columns % vector == 0, "XPerTile must be a multiple of VecSize")
    require(block % wave == 0, f"BlockSize must be whole warps of {wave}")
    require(rows * columns >= block, "the tile must have an element for every thread")
    warps, largest = block // wave, rows * columns // block
    x1 = min(vector, largest)
    x0 = min(wave, columns // x1)
    x2 = columns // (x0 * x1)
    require(wave % x0 == 0, f"the {x0} threads that span a row must divide a warp of {wave}")
    require(
        x0 * x1 * x2 == columns, f"XPerTile must be a multiple of the {x0 * x1} columns that a warp reads"
    )
    groups = groups if rake == "thread_raked" else 1
    require(warps % groups == 0, f"NumWaveGroups = {groups} must divide the {warps} warps")
    sizes = {"warp": warps // groups, "lane": wave // x0}
    at_once = sizes["warp"] * sizes["lane"]
    require(rows % at_once == 0, f"YPerTile must be a multiple of the {at_once} rows that are read at once")
    sizes["repeat"] = rows // at_once

    order = RAKES[rake]
    names = {role: f"Y{index}" for index, role in enumerate(order)}
    roles = order if groups == 1 else order[1:]  # With wave groups, the warps hold copies.
    place = {"warp": Component(0, 0)} | {role: Component(1, index) for index, role in enumerate(roles)}
    along_x = (x0, x1, x2) if x2 > 1 else (x0, x1)  # X2 is there when a warp cannot span a row in one read.
    encoding = Encoding(
        (1 if groups == 1 else sizes["warp"],),
        (tuple(sizes[role] for role in roles), along_x),
        ((place["warp"],), (place["lane"], Component(2, 0))),
        (place["repeat"], *(Component(2, minor) for minor in range(len(along_x) - 1, 0, -1))),
    )
    constants = {"X0": x0, "X1": x1, "X2": x2, "warp_size": wave, "num_warps": warps, "LargestVec": largest}
    return Pattern(rake, encoding, constants | {names[role]: sizes[role] for role in order})
