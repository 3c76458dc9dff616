"""The tile and the thread x register table, as figures."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...layouts.analysis.ownership import copies, finding, summarise, vector
from ...layouts.core.digits import Ints
from ...layouts.core.errors import LayoutError
from ...layouts.core.layout import Layout
from ...layouts.core.wording import coordinate, quoted
from ...layouts.notations.translate import query_for
from ...layouts.syntax.source import numbers
from ..states import ExploreState
from .colours import EMPTY, HOLE, PLACES, Paint, faded, paint, warp_labels, warp_name
from .figure import (
    OUTSIDE,
    Axis,
    Figure,
    Grid,
    Key,
    Label,
    Lookup,
    Numbers,
    Outline,
    Region,
    beside,
    same,
    warning_lines,
)
from .projection import Projection, cell_coords, place_classes, places_legend, project
from .views import View, instance_of

LABELS_KEY = Key((), "T: thread; v: value", of_labels=True)  # On AMD, v2 would be read as a register.
_MOST_SELECTED = 4096
_HOLDERS_NAMED = 4
MOST_WARPS_NAMED = 4096
_EASILY_LOST = 256  # In a tile with a longer side, an isolated thread or value is outlined.


@dataclass(frozen=True)
class Look:
    """How a layout is shown. These are the options of `export`, too."""

    colour: str = "warp"
    axes: Sequence[int] | None = None  # The dimensions that run down and across; for one, see `project`.
    warp: int | None = None  # Show only this warp,
    thread: int | None = None  # this thread,
    value: int | None = None  # and this value.
    at: Sequence[int] | None = None  # The selected element,
    slot: int | None = None  # and which of its holders is in focus: thread * values + value.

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

    def holders(self, layout: Layout) -> NDArray[np.intp]:
        """The slots that hold the selected element: the one in focus, those in full colour, and the rest."""
        slots = np.zeros(0, np.intp) if self.at is None else layout.slots_holding(self.at)
        shown = self.shows(*divmod(slots, max(layout.values, 1)), layout.lanes)
        return slots[np.lexsort((~shown, slots != self.slot))]


PLAIN = Look()


def _shown(layout: Layout, look: Look) -> NDArray[np.bool_]:
    """[thread, value]: the slots that the look isolates."""
    look.check(layout)
    thread, value = np.indices((layout.threads, layout.values), sparse=True)
    return look.shows(thread, value, layout.lanes)


def slot_classes(
    colours: Paint, thread: Numbers, value: Numbers, shown: NDArray[np.bool_]
) -> tuple[Ints, tuple[str, ...]]:
    """Colour classes for slots. The palette goes on with a faded copy, then EMPTY and HOLE."""
    if not colours.classes.size:
        return np.zeros(shown.shape, np.int32), (EMPTY, HOLE)
    classes = colours.classes[value if colours.by_value else thread] + np.int32(len(colours.palette)) * ~shown
    return classes, (*colours.palette, *map(faded, colours.palette), EMPTY, HOLE)


def holder_readout(layout: Layout, thread: Numbers, value: Numbers) -> tuple[Label, ...]:
    """Such as 'warp 2 · lane 13 · thread 141 · value 0', and nothing where thread and value are -1."""
    cta, within = np.divmod(thread, max(layout.threads // layout.ctas, 1))
    warp, lane = (np.where(thread < 0, -1, part) for part in np.divmod(within, max(layout.lanes, 1)))
    lines = [Label("CTA {}", (cta,))] if layout.ctas > 1 else []
    if layout.warps > 1:
        lines.append(Label("warp {} · lane {} · thread {}", (warp, lane, thread)))
    else:
        lines.append(Label("lane {}", (thread,)))
    if layout.slots:
        return *lines, Label("value {} in {}", (value, Lookup(value, layout.slots)))
    return *lines, Label("value {}", (value,))


def more_holders(copies: Numbers) -> Label:
    return Label("+{} more", (np.where(copies > 1, copies - 1, -1),))


def element_label(coords: Sequence[Numbers]) -> Label:
    return Label.of_coords(coords, "({})", ", ")


def _keys(coords: Sequence[Numbers], element: Numbers, thread: Numbers, value: Numbers) -> dict[str, Numbers]:
    along = {f"x{axis}": plane for axis, plane in enumerate(coords)}
    return {"element": element, "thread": thread, "value": value, **along}


def _first_holders(layout: Layout, view: Projection, shown: NDArray[np.bool_]) -> Ints:
    """[row, column]: the first slot that holds each element, among those shown if it has one; else -1."""
    elements = layout.elements(view.order).ravel()
    count = np.int32(elements.size)
    rank = np.full(prod(view.shape) + 1, 2 * count, np.int32)  # Empty slots fall on the spare last entry.
    np.minimum.at(rank, elements, np.arange(count, dtype=np.int32) + count * ~shown.ravel())
    rank = rank[:-1][layout.group_starts(view.order)].reshape(view.shape)
    return np.where(rank == 2 * count, np.int32(-1), rank % max(count, np.int32(1)))


def tile_grid(layout: Layout, look: Look = PLAIN, name: str = "tile", title: str = "") -> Grid:
    """Each element in the colour of its first holder.

    Its keys are element (the row-major number), x0, x1, ... (the coordinates), thread and value.
    """
    view, shown = project(layout, look.axes), _shown(layout, look)
    slot, (element, coords) = _first_holders(layout, view, shown), cell_coords(layout, view)
    held = slot >= 0
    lit = held & shown.ravel()[slot] if shown.size else held
    thread, value = np.divmod(slot, max(layout.values, 1))
    value[~held] = -1
    classes, palette = slot_classes(paint(layout, look.colour), thread, value, lit)
    classes[~held] = len(palette) - 1
    classes[element < 0] = OUTSIDE
    counts = np.ones(view.shape, np.int32)
    counts.ravel()[: prod(layout.shape)] = copies(layout, view.order)
    readout = [element_label(coords), *holder_readout(layout, thread, value)]
    if (counts != 1).any():
        readout.append(more_holders(counts))
        readout.append(Label.where(counts == 0, "no owner"))
    chosen = -2 if look.at is None else np.ravel_multi_index(layout.element(look.at), layout.shape)
    keys = _keys(coords, _group_leader(layout, element), thread, value)
    for focus in look.holders(layout)[:1]:  # The selected cell lights the thread of the holder in focus.
        keys["thread"] = np.where(element == chosen, np.int32(focus // layout.values), thread)
    isolated = look.thread is not None or look.value is not None
    zoned = 1 < layout.warps <= MOST_WARPS_NAMED and not isolated
    return Grid(
        view.rows,
        view.columns,
        classes,
        palette,
        runs=np.where(lit, slot // max(vector(layout)[0], 1), np.int32(-1)),
        labels=(Label("T{}", (thread,)), Label("v{}", (value,))),
        labels_run=True,
        copies=counts,
        selected=_cells(element == chosen),
        name=name,
        title=title,
        readout=tuple(readout),
        keys=keys,
        outlines=(Outline(lit),) if isolated and max(view.shape) > _EASILY_LOST else (),
        zones=Label.of_words(np.where(lit, thread // layout.lanes, -1), warp_labels(layout))
        if zoned
        else None,
    )


def _group_leader(layout: Layout, element: Numbers) -> Numbers:
    """Each element as its slot names it: in a sparse operand, by the first of its group."""
    starts = layout.group_starts()
    return element if isinstance(starts, slice) else starts[element]


def register_grid(layout: Layout, look: Look = PLAIN, name: str = "registers", title: str = "") -> Grid:
    """A row for each thread and a column for each value, with the keys of `tile_grid`."""
    shown, element = _shown(layout, look), layout.elements()
    thread, value = np.indices((layout.threads, layout.values), np.int32, sparse=True)
    coords, empty = list(np.moveaxis(layout.coords, -1, 0)), element < 0
    classes = np.where(empty, 2 * len(PLACES), place_classes(layout, look.axes) + len(PLACES) * ~shown)
    readout = [element_label(coords), *holder_readout(layout, thread, value)]
    if empty.any():
        readout.append(Label.where(empty, "holds nothing"))
    run = (thread * layout.values + value) // max(vector(layout)[0], 1)
    return Grid(
        Axis("thread", (layout.threads,), rule=layout.lanes if layout.warps > 1 else 0),
        Axis("value", (layout.values,)),
        classes.astype(np.int32),
        (*PLACES, *map(faded, PLACES), EMPTY),
        runs=np.where(shown & ~empty, run, np.int32(-1)),
        labels=(Label.of_coords(coords),),
        selected=tuple(
            divmod(slot, layout.values) for slot in look.holders(layout)[:_MOST_SELECTED].tolist()
        ),
        name=name,
        title=title,
        readout=tuple(readout),
        keys=_keys(coords, element, thread, value),
        run_label=_runs_held(layout, np.where(shown & ~empty, run, -1)),
        scrolls=True,
    )


def _runs_held(layout: Layout, run: Numbers) -> Label | None:
    """For each run of a thread's values, the elements that it holds, such as '17,40–47'."""
    width, axis = vector(layout)
    if axis is None or layout.threads * layout.values > _MOST_SELECTED * width:
        return None
    runs, fields = layout.coords.reshape(-1, width, len(layout.shape)), []
    for index, length in enumerate(layout.shape):  # Many runs share a span, which is then written once.
        first, last = (np.maximum(runs[:, end, index], 0).astype(np.int64) for end in (0, -1))
        spans, which = np.unique(first * length + last, return_inverse=True)
        ends = (divmod(span, length) for span in spans.tolist())
        words = tuple(str(a) if a == b else f"{a}–{b}" for a, b in ends)
        fields.append(Lookup(np.where(run < 0, -1, which[run]).astype(np.int32), words))
    return Label(",".join(["{}"] * len(fields)), tuple(fields))


def _cells(mask: NDArray[np.bool_]) -> tuple[tuple[int, int], ...]:
    """The cells of a mask, up to a limit. Any others are lit by the tie on the element."""
    return tuple((row, column) for row, column in np.argwhere(mask)[:_MOST_SELECTED].tolist())


def unmapped_grid(name: str, rows: Axis, columns: Axis, words: str, reason: str) -> Grid:
    """The place of an operand that has no map. Its keys are row and column."""
    shape = (*rows.sizes, *columns.sizes)
    row, column = np.indices(shape, np.int32, sparse=True)
    return Grid(
        rows,
        columns,
        np.zeros(shape, np.int32),
        (EMPTY,),
        runs=np.full((), -1, np.int32),
        name=name,
        readout=(Label.where(True, reason),),
        keys={"row": row, "column": column},
        regions=(Region(0, 0, row.size, column.size, words, dashed=True),),
    )


def holders_text(layout: Layout, look: Look) -> str:
    """The first few holders of the selected element, with their registers where those are known."""
    slots = look.holders(layout)
    holders = [layout.describe(layout.owner(slot)) for slot in slots[:_HOLDERS_NAMED]]
    if len(slots) > _HOLDERS_NAMED:
        holders.append(f"{len(slots) - _HOLDERS_NAMED} more")
    return "; ".join(holders) or "no thread holds it"


def share_of(layout: Layout, look: Look = PLAIN) -> tuple[int, str] | None:
    """For a CuTe partition, the thread in focus, and its part as CuTe prints it."""
    if layout.partition is None:
        return None
    thread = look.thread
    if thread is None and look.at is not None and layout.slots_holding(look.at).size:
        thread = layout.owner(look.holders(layout)[0]).thread
    thread = (layout.partition.thread or 0) if thread is None else thread
    share = layout.partition.share(thread)
    return (thread, share) if share else None


def share_line(thread: int, share: str) -> str:
    return f"Thread {thread} has {share}"


def caption(layout: Layout, look: Look = PLAIN) -> tuple[str, ...]:
    """The finding, the selection, any warnings, and the evidence."""
    lines = [finding(layout, summarise(layout))]
    isolated = {name: getattr(look, name) for name in ("thread", "value")}
    only = [] if look.warp is None else [warp_name(layout, look.warp)]
    only += [f"{name} {number}" for name, number in isolated.items() if number is not None]
    if only:
        lines.append(f"Only {' and '.join(only)} in full colour.")
    if look.at is not None:
        lines.append(f"Element {coordinate(layout.element(look.at))}: {holders_text(layout, look)}.")
    if share := share_of(layout, look):
        lines.append(share_line(*share))
    lines += warning_lines(layout.warnings)
    facts = (("Evidence", layout.evidence), ("Target", layout.arch))
    if known := " ".join(f"{name}: {fact.rstrip('.')}." for name, fact in facts if fact):
        lines.append(known)
    return tuple(lines)


def legend(layout: Layout, look: Look = PLAIN) -> tuple[Key, ...]:
    return paint(layout, look.colour).legend


def _figure(layout: Layout, look: Look, what: str, *grids: Grid) -> Figure:
    names = [grid.name for grid in grids]
    keys = {"tile": (*legend(layout, look), LABELS_KEY), "registers": places_legend(layout, look.axes)}
    return Figure(
        f"{layout.name}: {what}" if layout.name else what.capitalize(),
        grids[0] if len(grids) == 1 else beside(*grids),
        tuple(key for name in names for key in keys[name]),
        caption(layout, look),
        same("thread", *names, strong=False) + same("element", *names),
        layout,
    )


def tile(layout: Layout, look: Look = PLAIN) -> Figure:
    return _figure(layout, look, "who holds each element", tile_grid(layout, look))


def registers(layout: Layout, look: Look = PLAIN) -> Figure:
    return _figure(layout, look, "what each thread holds", register_grid(layout, look))


def both(layout: Layout, look: Look = PLAIN) -> Figure:
    """The tile beside the register table, as Explore shows them."""
    grids = tile_grid(layout, look, title="Tile"), register_grid(layout, look, title="Registers")
    return _figure(layout, look, "who holds what", *grids)


def _whole_numbers(name: str, given: Any) -> tuple[int, ...] | None:
    if given is None:
        return None
    if isinstance(given, str):
        return numbers(given, f"whole numbers for {name}")
    try:
        return tuple(map(operator.index, given if isinstance(given, Iterable) else [given]))
    except TypeError:
        raise LayoutError(f"{name} takes whole numbers, not {quoted(given)}") from None


def read_look(colour: Any = None, axes: Any = None, at: Any = None, **single: Any) -> Look:
    """From the options of `export`, as a user gave them. `single` has warp, thread, value and slot."""
    for name, given in single.items():
        found = _whole_numbers(name, given)
        if found is not None and len(found) != 1:
            raise LayoutError(f"{name} takes one whole number, not {quoted(given)}")
        single[name] = found and found[0]
    mode = str(colour or PLAIN.colour).lower()
    return Look(mode, _whole_numbers("axes", axes), at=_whole_numbers("at", at), **single)


def layout_view(name: str, builder: Callable[[Layout, Look], Figure], beside_tile: str = "structure") -> View:
    """`beside_tile` is what Explore shows there when the file is reopened."""

    def build(layout: Layout, **options: Any) -> Figure:
        return builder(layout, read_look(**options))

    def state(layout: Layout, **options: Any) -> ExploreState:
        return ExploreState(source=query_for(layout), view=beside_tile, **asdict(read_look(**options)))

    return View(name, instance_of(Layout), build, state, tuple(asdict(PLAIN)))


VIEWS = (
    layout_view("tile", tile),
    layout_view("registers", registers, "registers"),
    layout_view("both", both, "registers"),
)
