"""Any layout's index arithmetic, compiled from its digits and run on a tagged tile."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

import numpy as np

from ..core.digits import Digit
from ..core.errors import LayoutError, LimitError
from ..core.layout import Layout
from ..core.limits import SLOTS
from ..core.memory import Longs, Memory, count_distinct
from ..core.wording import shape_text
from ..hardware.arch import Arch
from .judging import ReadingProbe
from .kernel import Code, Kernel, Setting, initialiser
from .probe import ALIGNMENT_BYTES, Dump, Finding, Judge, Launch, Table, Tables, joined

_WINDOW = 8192  # Offsets that one block stages, at a word each.
_MOST_OFFSETS = 4 * SLOTS


def _rows(digits: Sequence[Digit]) -> Code:
    """The digits as a C array. A digit of size 1 goes first, since C allows no empty array."""
    used = [digit for digit in digits if digit.size > 1]
    rows = [(d.size, -1, 0) if d.axis is None else (d.size, d.axis, d.step) for d in used]
    return initialiser([(1, -1, 0), *rows])


def offsets_for(layout: Layout, memory: Memory | None) -> Longs:
    """Where the layout's elements are staged. Of a larger memory, the first tile is used."""
    if not layout.threads * layout.values * prod(layout.shape):
        raise LayoutError("this layout holds no element, so there is nothing to load")
    if memory is None:
        return np.arange(prod(layout.shape))
    if len(memory.shape) != len(layout.shape) or np.less(memory.shape, layout.shape).any():
        shapes = shape_text(layout.shape), shape_text(memory.shape)
        raise LayoutError(
            "the {} layout does not fit in the {} memory; give the memory its shape".format(*shapes)
        )
    offsets = memory.offsets[tuple(map(slice, layout.shape))].ravel()
    offsets = offsets - offsets.min()
    if offsets.max() >= _MOST_OFFSETS:
        raise LimitError(
            f"this memory spans {offsets.max() + 1:,} elements; a probe's limit is {_MOST_OFFSETS:,}"
        )
    return np.asarray(offsets)


@dataclass(frozen=True, eq=False)
class IndexingProbe(ReadingProbe):
    kind = "indexing"

    label: str
    layout: Layout
    offsets: Longs
    arch: Arch

    @property
    def name(self) -> str:
        return f"{self.label}: index arithmetic"

    def kernels(self) -> list[Kernel]:
        layout = self.layout
        settings: dict[str, Setting] = {"THREADS": layout.threads, "VALUES": layout.values}
        settings |= {"ELEMENTS": len(self.offsets), "WINDOW": _WINDOW}
        if layout.has_digits:
            settings["THREAD_DIGITS"] = _rows(layout.thread_digits)
            settings["VALUE_DIGITS"] = _rows(layout.value_digits)
            settings |= {"SHAPE": initialiser([layout.shape or (1,)]), "RANK": len(layout.shape) or 1}
        lanes = self.arch.waves[0]
        amd_load = "ds_read_b32" if lanes == 64 else "ds_load_b32"
        load = "ld.shared" if self.arch.vendor == "NVIDIA" else amd_load
        return [Kernel.of("indexing.cu", load, lanes, **settings)]

    def launches(self, random: np.random.Generator) -> list[Launch]:
        parts: list[Table] = [np.arange(len(self.offsets)), self.offsets]
        parts += [] if self.layout.has_digits else [self.layout.elements()]
        sent = joined(*(part.astype(np.uint32)[None] for part in parts))
        blocks, shape = int(self.offsets.max()) // _WINDOW + 1, (self.layout.threads, self.layout.values)
        return [Launch(self.kernels()[0], blocks, 1024, sent, shape, 4 * _WINDOW + ALIGNMENT_BYTES)]

    def maps(self) -> dict[str, Layout]:
        return {"the layout": self.layout}

    def read(self, dumps: Sequence[Dump]) -> Tables:
        return {"the layout": dumps[0].received.view(np.int32)}

    def judge(self, dumps: Sequence[Dump]) -> Judge:
        compare = super().judge(dumps)
        lost = len(self.offsets) - count_distinct(self.offsets)
        overlap = f" The memory overlaps: {lost:,} elements share an offset with another." if lost else ""

        def judge(drawn: Tables) -> Finding:
            finding = compare(drawn)
            more = " This checks the index arithmetic, not the hardware." if finding.passed else overlap
            return finding._replace(summary=finding.summary + more)

        return judge
