"""The tile and the thread x register table, as figures."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import isqrt, prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...layouts.analysis.ownership import copies, finding, summarise
from ...layouts.core.errors import LayoutError, quoted
from ...layouts.core.layout import Ints, Layout
from .colours import HOLE, Paint, mix, paint
from .figure import OUTSIDE, Axis, Figure, Grid, Key, Label

_LONGEST_ROW = 64  # A longer tile of one dimension is wrapped, unless the user says otherwise.


@dataclass(frozen=True)
class Look:
    """How a layout is shown. These are the options of `export`, too."""

    colour: str = "warp"
    axes: Sequence[int] | None = None  # The dimensions that run down and across; for one, see `project`.
    warp: int | None = None  # Show only this warp,
    thread: int | None = None  # this thread,
    value: int | None = None  # and this register.
    at: Sequence[int] | None = None  # The selected element.

    def check(self, layout: Layout) -> None:
        for name, count in (("warp", layout.warps), ("thread", layout.threads), ("value", layout.values)):
            number = getattr(self, name)
            if number is not None and number not in range(count):
                raise LayoutError(f"there is no {name} {quoted(number)}; they run from 0 to {count - 1}")
        if self.at is not None:
            layout.element(self.at)

    def shows(self, thread: NDArray[np.integer], value: NDArray[np.integer], lanes: int) -> NDArray[np.bool_]:
        """Which of some slots are in full colour."""
        shown = np.ones(np.broadcast_shapes(thread.shape, value.shape), bool)
        for wanted, have in (
            (self.warp, thread // max(lanes, 1)),
            (self.thread, thread),
            (self.value, value),
        ):
            if wanted is not None:
                shown &= have == wanted
        return shown


class Projection(NamedTuple):
    """Element number e, counted with the axes in `order`, is drawn in row e // width and column e % width."""

    order: tuple[int, ...]
    rows: Axis
    columns: Axis

    @property
    def shape(self) -> tuple[int, int]:
        return prod(self.rows.sizes), prod(self.columns.sizes)


def wrapped_width(length: int) -> int:
    return length if length <= _LONGEST_ROW else 1 << isqrt(length).bit_length()


def project(layout: Layout, axes: Sequence[int] | None) -> Projection:
    """`axes` is (down, across), with other dimensions stacked; for one dimension it is (elements per row,)."""
    shape, dims, rank = layout.shape, layout.dims, len(layout.shape)
    if rank == 1:
        if axes is not None and not (len(axes) == 1 and axes[0] > 0):
            raise LayoutError("for a tile with one dimension, axes is one number: the elements in a row")
        width = max(1, min(axes[0], shape[0]) if axes else wrapped_width(shape[0]))
        height = -(-shape[0] // width)
        rows = Axis(dims[0] if height > 1 else "", (height,), width)
        return Projection((0,), rows, Axis(dims[0] if height == 1 else "+" if width > 1 else "", (width,)))
    chosen = (rank - 2, rank - 1) if axes is None else tuple(axes)
    if len(chosen) != 2 or len(set(chosen) & set(range(rank))) != 2:
        raise LayoutError(f"axes takes two different dimensions from 0 to {rank - 1}: down, then across")
    *down, across = order = (*(axis for axis in range(rank) if axis not in chosen), *chosen)
    rows = Axis(", ".join(dims[axis] for axis in down), tuple(shape[axis] for axis in down))
    return Projection(order, rows, Axis(dims[across], (shape[across],)))


def _shown(layout: Layout, look: Look) -> NDArray[np.bool_]:
    """[thread, value]: the slots that the look isolates."""
    look.check(layout)
    thread, value = np.indices((layout.threads, layout.values), sparse=True)
    return look.shows(thread, value, layout.lanes)


def _classes(
    colours: Paint, thread: Ints, value: Ints, shown: NDArray[np.bool_]
) -> tuple[Ints, tuple[str, ...]]:
    """Colour classes for slots, with a faded copy of the palette for those not shown, and the holes' colour last."""
    if not colours.classes.size:
        return np.zeros_like(thread), (HOLE,)
    classes = colours.classes[value if colours.by_value else thread] + len(colours.palette) * ~shown
    faded = (mix(colour, "#ffffff", 0.86) for colour in colours.palette)
    return classes.astype(np.int32), (*colours.palette, *faded, HOLE)


def _figure(layout: Layout, look: Look, what: str, grid: Grid, legend: tuple[Key, ...]) -> Figure:
    summary = summarise(layout)
    caption = [finding(layout, summary)]
    if only := [
        f"{name} {n}" for name in ("warp", "thread", "value") if (n := getattr(look, name)) is not None
    ]:
        caption.append(f"Only {' and '.join(only)} in full colour.")
    if look.at is not None:
        slots = layout.slots_holding(look.at)
        holders = "; ".join(str(layout.owner(slot)) for slot in slots[:4]) + (
            f"; {len(slots) - 4} more" if slots[4:].size else ""
        )
        caption.append(f"Element {coordinate(layout.element(look.at))}: {holders or 'no thread holds it'}.")
    caption += [f"Warning: {warning}" for warning in layout.warnings]
    caption.append(f"Evidence: {layout.evidence}." + (f" Target: {layout.arch}." if layout.arch else ""))
    return Figure(
        f"{layout.name}: {what}" if layout.name else what.capitalize(), grid, legend, tuple(caption)
    )


def coordinate(at: Sequence[int]) -> str:
    return f"({', '.join(map(str, at))})"


def tile(layout: Layout, look: Look) -> Figure:
    """Each element in the colour of its first holder, among those shown if it has one."""
    view, colours, shown = (
        project(layout, look.axes),
        paint(layout, look.colour),
        _shown(layout, look).ravel(),
    )
    elements, size = layout.elements(view.order).ravel(), prod(layout.shape)
    never = 2 * elements.size
    rank = np.full(prod(view.shape), never, np.int32)
    np.minimum.at(rank, elements, np.arange(elements.size, dtype=np.int32) + elements.size * ~shown)
    rank = rank.reshape(view.shape)
    lit, slot = rank < elements.size, rank % max(elements.size, 1)
    thread, value = np.divmod(slot, max(layout.values, 1))
    classes, palette = _classes(colours, thread, value, lit)
    classes[rank == never] = len(palette) - 1
    classes.ravel()[size:] = OUTSIDE
    counts = np.ones(prod(view.shape), np.int32)
    counts[:size] = copies(layout, view.order)
    summary = summarise(layout)
    selected = []
    if look.at is not None:
        at = layout.element(look.at)
        number = np.ravel_multi_index(
            [at[axis] for axis in view.order], [layout.shape[axis] for axis in view.order]
        )
        selected.append(divmod(int(number), view.shape[1]))
    grid = Grid(
        view.rows,
        view.columns,
        classes,
        palette,
        np.where(lit, slot // max(summary.vector_width, 1), -1),
        (Label("T{}", (thread,)), Label("v{}", (value,))),
        True,
        counts.reshape(view.shape),
        tuple(selected),
    )
    return _figure(layout, look, "who holds each element", grid, colours.legend)


def registers(layout: Layout, look: Look) -> Figure:
    """Each thread's values, labelled with their elements."""
    colours, shown = paint(layout, look.colour), _shown(layout, look)
    thread, value = np.indices(shown.shape, np.int32)
    width = max(summarise(layout).vector_width, 1)
    slots = [] if look.at is None else layout.slots_holding(look.at).tolist()
    grid = Grid(
        Axis("thread", (layout.threads,)),
        Axis("value", (layout.values,)),
        *_classes(colours, thread, value, shown),
        np.where(shown, (thread * layout.values + value) // width, -1),
        (Label(",".join(["{}"] * len(layout.shape)), tuple(np.moveaxis(layout.coords, -1, 0))),),
        False,
        np.ones_like(thread),
        tuple(divmod(slot, layout.values) for slot in slots),
    )
    return _figure(layout, look, "what each thread holds", grid, colours.legend)
