"""Where a TMA copy puts a tile in shared memory, and whether one can produce a given memory.

The swizzle acts on the absolute byte address, and a box row narrower than the swizzle is padded to it.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..core.errors import LayoutError
from ..core.evidence import badge, by_rule
from ..core.memory import Form, Longs, Memory, element_bits, packed, tma_swizzle
from ..core.wording import quoted

SWIZZLES = (0, 32, 64, 128)
CHUNK_BYTES = 16
ALIGNMENT = 128
LONGEST_SIDE = 256


class Tma(NamedTuple):
    """Boxes of `box_rows` x `box_cols` elements. They fill each strip of the tile's columns in turn."""

    swizzle: int = 0
    base: int = 0
    box_cols: int | None = None  # By default one box is the whole tile.
    box_rows: int | None = None

    def __str__(self) -> str:
        given = (f"{name}={value}" for name, value in self._asdict().items() if value or name == "swizzle")
        return f"tma({', '.join(given)})"

    def form(self, shape: tuple[int, ...], dtype: str) -> Form:
        size = self._check(shape, dtype)
        (rows, cols), width = shape, self.box_cols or shape[1]
        pitch = max(self.swizzle // size, width)
        strips = ((cols // width, rows * pitch),) if width < cols else ()
        swizzles = (tma_swizzle(self.swizzle, 8 * size),) if self.swizzle else ()
        origin = self.base % self.period // size
        return Form((((rows, pitch),), ((width, 1), *strips)), swizzles, origin, origin)

    def _check(self, shape: tuple[int, ...], dtype: str) -> int:
        """The element's size, once the tensor map's encoder and the copy would accept this."""
        size = element_bits(dtype) // 8
        if len(shape) != 2 or not size:
            raise LayoutError("tma() describes a tile of rows and columns, with elements of 1 to 8 bytes")
        if self.swizzle not in SWIZZLES:
            raise LayoutError(
                f"TMA swizzles over 32, 64 or 128 bytes (0 for none), not {quoted(self.swizzle)}"
            )
        if self.base < 0 or self.base % ALIGNMENT:
            raise LayoutError(f"TMA needs a destination that is a multiple of {ALIGNMENT}, not {self.base}")
        given = self.box_rows, self.box_cols
        box = [length if side is None else side for side, length in zip(given, shape, strict=True)]
        for name, side, length in zip(("box_rows", "box_cols"), box, shape, strict=True):
            if side < 1 or length % side:
                raise LayoutError(f"{name} = {side} does not divide the tile's {length}")
            if side > LONGEST_SIDE:
                raise LayoutError(f"a side of a TMA box is at most {LONGEST_SIDE}, not {side}; give {name}")
        row_bytes = box[1] * size
        if row_bytes % CHUNK_BYTES:
            raise LayoutError(f"a row of a TMA box is a multiple of {CHUNK_BYTES} bytes, not {row_bytes}")
        if 0 < self.swizzle < row_bytes:
            raise LayoutError(
                f"TMA refuses a box row of {row_bytes} bytes with a {self.swizzle}-byte swizzle; "
                f"for several boxes side by side, add box_cols={self.swizzle // size}"
            )
        if tuple(box) != shape and box[0] * max(self.swizzle, row_bytes) % ALIGNMENT:
            raise LayoutError(f"each box must start at a multiple of {ALIGNMENT} bytes, and these would not")
        return size

    @property
    def period(self) -> int:
        """The bytes after which its pattern repeats."""
        return max(8 * self.swizzle, ALIGNMENT)

    def memory(self, shape: tuple[int, ...], dtype: str) -> Memory:
        form = self.form(shape, dtype)
        width, pitch = form.modes[1][0][0], form.modes[0][0][1]
        notes = []
        if shifted := self.base % self.period:
            notes.append(
                f"The base is {shifted} bytes past a multiple of {self.period}, so the pattern is shifted: "
                "code that swizzles offsets, not addresses, would read the wrong elements."
            )
        if pitch > width:
            notes.append(
                f"A box row is narrower than the swizzle, so each is padded to {self.swizzle} bytes."
            )
        return Memory.of(
            form,
            dtype=dtype,
            name=str(self),
            space=shape[0] * pitch * (shape[1] // width),
            base_bytes=self.base,
            evidence=by_rule(badge(*self.claim(), "documented (the CUDA programming guide)")),
            notes=tuple(notes),
        )

    def claim(self) -> tuple[str, str, Longs]:
        """The subject, operand and table under which a hardware report records this mode."""
        table = Tma(self.swizzle).form((8, max(self.swizzle, CHUNK_BYTES)), "u8").offsets()
        return f"tma swizzle={self.swizzle}", "", table


def boxes(shape: tuple[int, ...], dtype: str, base: int = 0) -> list[Tma]:
    """Each legal way to copy a tile with boxes as tall as may be, fewest boxes first."""
    if len(shape) != 2:
        return []
    rows, cols = shape
    tallest = max(side for side in range(1, LONGEST_SIDE + 1) if rows % side == 0)
    found = []
    for width in (side for side in range(min(cols, LONGEST_SIDE), 0, -1) if cols % side == 0):
        for swizzle in SWIZZLES:
            copy = Tma(swizzle, base, width if width < cols else None, tallest if tallest < rows else None)
            try:
                copy.form(shape, dtype)
            except LayoutError:
                continue
            found.append(copy)
    return found


class Verdict(NamedTuple):
    possible: bool
    text: str


def tma_verdict(memory: Memory) -> Verdict:
    """Whether TMA can write a tile at these offsets, and how."""
    if len(memory.shape) != 2 or memory.dtype is None or memory.bits < 8:
        return Verdict(False, "TMA is modelled only for tiles of rows and columns, with whole-byte elements.")
    for tile, source in (
        (memory.offsets, ""),
        (memory.offsets.T, ", from a tensor whose columns are contiguous"),
    ):
        for copy in boxes(tile.shape, memory.dtype, memory.base_bytes):
            form = copy.form(tile.shape, memory.dtype)
            first_row = form._replace(modes=(((1, 0),), form.modes[1])).offsets()
            if np.array_equal(first_row[0], tile[0]) and np.array_equal(form.offsets(), tile):
                box = (copy.box_rows or tile.shape[0], copy.box_cols or tile.shape[1])
                count = tile.size // (box[0] * box[1])
                mode = f"SWIZZLE_{copy.swizzle}B" if copy.swizzle else "SWIZZLE_NONE"
                how = f"{count} {'boxes' if count > 1 else 'box'} of {box[0]}x{box[1]}"
                where = f"address {copy.base}" if copy.base % copy.period else f"a multiple of {copy.period}"
                return Verdict(True, f"TMA can produce it: {mode}, {how}, at {where}{source}.")
        pitch = int(tile[1, 0]) if len(tile) > 1 else 0
        padded = tile.shape[1] < pitch <= LONGEST_SIDE and pitch * memory.bits % (8 * CHUNK_BYTES) == 0
        if padded and np.array_equal(packed(tile.shape, pad=pitch - tile.shape[1]).offsets(), tile):
            return Verdict(
                False, f"TMA does not pad; only a box {pitch} wide, which fills the padding, gives it."
            )
    return Verdict(False, "TMA cannot produce it.")
