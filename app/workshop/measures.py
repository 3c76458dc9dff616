"""What can be asked about a view. The engine gives each answer."""

from __future__ import annotations

import re
from collections.abc import Callable
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...layouts.analysis.comparison import KINDS
from ...layouts.analysis.ownership import copies, vector
from ...layouts.core.dtypes import find_dtype
from ...layouts.core.errors import LayoutError
from ...layouts.core.layout import Layout
from . import hints
from .scene import Scene


class Measure(NamedTuple):
    label: str
    needs: tuple[str, ...]  # Keys of the view.
    read: Callable[[Scene], int | str]
    hint: Callable[[Scene], hints.Hint]
    words: tuple[str, ...] = ()  # Its values, if they are not numbers.


def _registers(layout: Layout) -> int:
    """A slot such as v1[15:0] or v[1:0] names its highest register first."""
    if layout.slots:
        found = [re.match(r"[a-z]+\[?(\d+)", slot) for slot in layout.slots]
        if not any(found):
            raise LayoutError("this matrix is in tensor memory; to count registers, add a load with `via`")
        return 1 + max(int(number[1]) for number in found if number)
    if layout.dtype is None:
        raise LayoutError(
            "registers can be counted only for an instruction, or a layout with an element type"
        )
    return -(-layout.values * find_dtype(layout.dtype).bits // 32)


def _per_row(layout: Layout, group: int) -> NDArray[np.intp]:
    """For each row, how many groups of `group` threads hold some of it."""
    thread, value = np.nonzero(layout.elements() >= 0)
    row = layout.elements()[thread, value] // layout.shape[-1]
    pairs = np.unique(row * np.int64(layout.threads) + thread // group)
    return np.bincount(pairs // layout.threads, minlength=prod(layout.shape[:-1]))


def _row_measure(label: str, group: Callable[[Layout], int]) -> Measure:
    def counts(scene: Scene) -> NDArray[np.intp]:
        return _per_row(scene.layout, group(scene.layout))

    return Measure(
        label, _LAYOUT, lambda s: int(counts(s).max()), lambda s: hints.row(s, int(counts(s).argmax()))
    )


def _moved(scene: Scene) -> int:
    return scene.comparison.counts["lanes"] + scene.comparison.counts["shared"]


def _percent_used(scene: Scene) -> int:
    """Rounded as the picture's caption is."""
    return round(100 * scene.coalescing.efficiency)


def _lane_bytes(scene: Scene) -> int:
    if scene.view.pitch is not None and scene.view.layout:
        return scene.coalescing.lane_bytes
    return min(access.lane_bytes for access in scene.accesses.values())


def _copied_sectors(scene: Scene) -> int:
    sectors = [access.sectors for access in scene.accesses.values() if access.sectors is not None]
    if not sectors:
        raise LayoutError('copied_sectors needs a write with op = "cp.async"')
    return sum(sectors)


def _problem_line(scene: Scene) -> int:
    if not scene.kernel.problems:
        raise LayoutError("this kernel's report has no problem, so none has a line")
    return scene.kernel.problems[0].line


def _kernel_ways(scene: Scene) -> int:
    return max((access.ways or 1 for access in scene.kernel.accesses), default=1)


_KERNEL = ("kernel",)
_LAYOUT, _PAIR, _GLOBAL = ("layout",), ("layout", "other"), ("layout", "pitch")
_SHARED, _PLAN = ("memory", "write or read"), ("plan",)

MEASURES = {
    "threads": Measure("threads", _LAYOUT, lambda s: s.layout.threads, hints.threads),
    "warps": Measure("warps", _LAYOUT, lambda s: s.layout.warps, hints.threads),
    "values": Measure("values per thread", _LAYOUT, lambda s: s.layout.values, hints.one_thread),
    "registers": Measure("registers per thread", _LAYOUT, lambda s: _registers(s.layout), hints.registers),
    "vector": Measure("values in a run", _LAYOUT, lambda s: vector(s.layout)[0], hints.one_thread),
    "copies": Measure("holders of an element", _LAYOUT, lambda s: int(copies(s.layout).max()), hints.copies),
    "holes": Measure(
        "elements with no owner", _LAYOUT, lambda s: int((copies(s.layout) == 0).sum()), hints.holes
    ),
    "row_threads": _row_measure("threads in a row", lambda layout: 1),
    "row_warps": _row_measure("warps in a row", lambda layout: layout.lanes),
    "price": Measure("price", _PAIR, lambda s: s.comparison.kind, hints.moves, KINDS),
    "moved": Measure("values from another thread", _PAIR, _moved, hints.moves),
    "sectors": Measure("sectors per load", _GLOBAL, lambda s: int(s.coalescing.sectors.max()), hints.loads),
    "lines": Measure("lines per load", _GLOBAL, lambda s: int(s.coalescing.lines.max()), hints.loads),
    "efficiency": Measure("percent used", _GLOBAL, _percent_used, hints.loads),
    "lane_bytes": Measure(
        "bytes per lane", ("pitch or write or read", "layout or memory"), _lane_bytes, hints.vectors
    ),
    "ways": Measure(
        "wavefronts per phase", _SHARED, lambda s: max(a.ways for a in s.accesses.values()), hints.phase
    ),
    "wavefronts": Measure(
        "wavefronts", _SHARED, lambda s: sum(a.wavefronts for a in s.accesses.values()), hints.phase
    ),
    "copied_sectors": Measure("sectors copied", ("memory", "write"), _copied_sectors, hints.phase),
    "bytes": Measure("bytes", ("memory",), lambda s: s.memory.bytes, hints.padding),
    "columns": Measure("columns", _PLAN, lambda s: s.report.columns, hints.columns),
    "allocated": Measure("columns allocated", _PLAN, lambda s: s.report.allocated, hints.columns),
    "ctas_per_sm": Measure("CTAs per SM", _PLAN, lambda s: s.report.ctas_per_sm, hints.columns),
    "clashes": Measure("overlaps of live buffers", _PLAN, lambda s: len(s.report.clashes), hints.clashes),
    "problems": Measure("problems", _KERNEL, lambda s: len(s.kernel.problems), hints.kernel_lines),
    "problem_line": Measure("line to blame", _KERNEL, _problem_line, hints.kernel_lines),
    "worst_ways": Measure("wavefronts per phase", _KERNEL, _kernel_ways, hints.kernel_phase),
}
