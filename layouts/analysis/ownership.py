"""A layout in a few figures: what a thread holds, its vector width, and what is held twice or never."""

from __future__ import annotations

from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.digits import along
from ..core.layout import Layout
from ..core.wording import plural, shape_text


class Summary(NamedTuple):
    values_per_thread: int
    vector_width: int  # Values in a row that every thread holds as neighbours along one axis.
    vector_axis: int | None
    fewest_copies: int  # Of the elements that are held at all.
    most_copies: int
    held: int
    elements: int

    @property
    def coverage(self) -> str:
        share = self.held / self.elements if self.elements else 0
        if 0 < share < 0.001:
            return "<0.1%"
        return ">99.9%" if 0.999 <= share < 1 else f"{100 * share:.3g}%"

    @property
    def replication(self) -> str:
        fewest, most = self.fewest_copies, self.most_copies
        return f"{most}×" if fewest == most else f"{fewest}–{most}×"


def copies(layout: Layout, order: tuple[int, ...] | None = None) -> NDArray[np.intp]:
    """How many slots hold each element, or its group, numbered as by `Layout.elements`."""
    elements = layout.elements(order).ravel()
    held = elements if layout.has_digits else elements[elements >= 0]
    return np.bincount(held, minlength=prod(layout.shape))[layout.group_starts(order)]


def vector(layout: Layout) -> tuple[int, int | None]:
    """The width and axis of the aligned runs in which values step through neighbouring elements."""
    if layout.values < 2:
        return layout.values, None
    if layout.has_digits:  # Every thread steps alike.
        places = np.array([[along(layout.value_digits, axis)] for axis in range(len(layout.shape))])
    else:
        places = np.moveaxis(layout.coords[(layout.coords[..., 0] >= 0).any(axis=1)], -1, 0)
    if not places.size:
        return 1, None
    steps = np.diff(places)  # [axis, thread, value]
    axis = int(np.argmax(steps[:, 0, 0]))
    apart = steps[axis] != layout.group_shape[axis]
    broken = apart | (np.count_nonzero(steps, axis=0) != 1) | (places[0, :, :-1] < 0)
    breaks = np.flatnonzero(broken.any(axis=0)) + 1
    width = int(np.gcd.reduce(breaks, initial=layout.values))
    return width, axis if width > 1 else None


def _distinct(layout: Layout) -> int | None:
    """How many elements are held, where the digits show that all are held equally often."""
    if not (layout.has_digits and layout.threads * layout.values) or layout.group > 1:
        return None
    digits = layout.thread_digits + layout.value_digits
    moving = sorted((d.step, d.size, d.axis) for d in digits if d.axis is not None and d.size > 1 and d.step)
    reach = [0] * len(layout.shape)
    for step, size, axis in moving:
        if step <= reach[axis]:  # It may land where the smaller steps do.
            return None
        reach[axis] += step * (size - 1)
    return prod(size for _, size, _ in moving)


def summarise(layout: Layout) -> Summary:
    if distinct := _distinct(layout):
        each = layout.threads * layout.values // distinct
        return Summary(layout.values, *vector(layout), each, each, distinct, prod(layout.shape))
    counts = copies(layout)
    held = counts[counts > 0]
    fewest, most = (int(held.min()), int(held.max())) if held.size else (0, 0)
    return Summary(layout.values, *vector(layout), fewest, most, held.size, counts.size)


def finding(layout: Layout, summary: Summary) -> str:
    """The summary in one sentence."""
    tile = f"the {shape_text(layout.shape, '×')}{'-element' if len(layout.shape) == 1 else ''} tile"
    if not summary.held:
        slots = f"{plural(layout.threads, 'thread')} of {plural(layout.values, 'value')}"
        return f"Nothing is held: {tile} is spread over {slots}."
    who = f"{plural(layout.threads, 'thread')} {'holds' if layout.threads == 1 else 'hold'}"
    what = (
        tile
        if summary.held == summary.elements
        else f"only {summary.held:,} of the {summary.elements:,} elements of {tile}"
    )
    times = {1: "once", 2: "twice"}.get(summary.most_copies, f"{summary.most_copies} times")
    if summary.fewest_copies != summary.most_copies:
        times = f"up to {times}"
    if summary.held < summary.elements:
        what, times = f"{what},", f"each {times}"
    runs = "which form no vectors"
    if summary.vector_axis is not None:
        runs = f"in runs of {summary.vector_width} along {layout.dims[summary.vector_axis]}"
    each = f"{plural(layout.values, 'value')} per thread" + (f", {runs}" if layout.values > 1 else "")
    group = f" A value stands for {layout.group} positions of k." if layout.group > 1 else ""
    return f"{who} {what} {times}: {each}.{group}"
