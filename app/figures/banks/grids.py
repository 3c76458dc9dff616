"""The tile and the banks as grids. In both, a cell is one vector, and its hue says which banks hold it."""

from __future__ import annotations

from functools import cached_property
from math import gcd
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....layouts.analysis.banks import Phase, Traffic
from ....layouts.core.memory import Longs, Memory, axis_names
from ....layouts.core.storage import storage
from ....layouts.core.wording import capitalised, plural, spans
from ....layouts.hardware.shared_ops import WORD_BYTES
from ..colours import EMPTY, PASTELS, faded
from ..figure import Axis, Grid, Label, Lookup, Numbers, positions_in
from ..marks import Bar, Line, Plot, Scale

_MOST_CELLS = 2**17
_NEAR = 32  # An instruction whose rows span more is drawn with only those rows.
_IDLE, _OTHER_PHASE, _THIS_PHASE = range(3)
PALETTE = (*(faded(c, strength) for strength in (0.16, 0.48) for c in PASTELS), *PASTELS, EMPTY)


def hue_of(bank: Numbers) -> Numbers:
    """Four neighbouring banks, which one 16-byte vector fills, share a hue."""
    return bank // 4 % len(PASTELS)


class Step(NamedTuple):
    """One phase of one instruction."""

    traffic: Traffic
    instruction: int
    phase: Phase

    @property
    def addresses(self) -> Longs:
        found: Longs = self.traffic.addresses[self.instruction]
        return found


class Cells:
    """Shared memory cut into cells of `bits`, with what one step does to each."""

    def __init__(self, bits: int, banks: int, step: Step | None) -> None:
        self.bits, self.banks, self.step = bits, banks, step
        self.per_line = banks * 8 * WORD_BYTES // bits
        self._lanes: dict[int, list[int]] = {}
        length = -(-8 * step.traffic.rule.lane_bytes // bits) if step else 0
        for lane, address in enumerate(step.addresses.tolist() if step else ()):
            for part in range(length if address >= 0 else 0):
                self._lanes.setdefault(8 * address // bits + part, []).append(lane)

    @cached_property
    def touched(self) -> Longs:
        return np.array(sorted(self._lanes), np.int64)

    def bank(self, cells: Longs) -> Longs:
        return cells * self.bits // (8 * WORD_BYTES) % self.banks

    def usage(self, cells: Longs) -> tuple[Longs, Lookup, NDArray[np.bool_]]:
        """For each cell: its colour class, the lanes that touch it, and whether they collide there."""
        place, users = (
            positions_in(self.touched, cells),
            [self._lanes[cell] for cell in self.touched.tolist()],
        )
        active = set(self.step.phase.lanes if self.step else ())
        levels = [_THIS_PHASE if active.intersection(lanes) else _OTHER_PHASE for lanes in users]
        level = np.array([*levels, _IDLE if self.step else _THIS_PHASE])[place]
        load = np.array(self.step.phase.load if self.step else [0] * self.banks)
        marked = (level == _THIS_PHASE) & (load[self.bank(cells)] > 1)
        # Where several phases touch a cell, the one in view names it.
        shown = [sorted(active.intersection(lanes)) or lanes for lanes in users]
        classes = level * len(PASTELS) + hue_of(self.bank(cells))
        return classes, Lookup(place, [*map(_lanes_text, shown)]), marked


def _lanes_text(lanes: list[int]) -> str:
    text = spans(lanes).replace(" ", "")
    return text if len(text) <= 7 else f"{lanes[0]}+{len(lanes) - 1}"


def _window(count: int, touched: Longs | None, near: int, least: int) -> Longs:
    """The rows or columns to draw: those around the touched ones, or only those if they lie far apart."""
    if touched is None or not touched.size:
        return np.arange(count)
    first, last = int(touched.min()), int(touched.max())
    if last - first >= near:
        return np.unique(touched)
    aligned = first // least * least
    first = aligned if last - aligned < near else first
    return np.arange(first, min(count, max(last + 1, first + least)))


def _title(title: str, shown: int, count: int, step: Step | None) -> str:
    """The title, which says if the grid is cut short. With a step, the legend says that."""
    return title if step or shown == count else f"{title}: the first {shown / count:.1%}"


class Tile:
    """A memory in vectors of `length` elements, as rows and columns. Further axes fold into the rows."""

    def __init__(self, memory: Memory, length: int) -> None:
        self.memory, self.length = memory, length
        numbers = np.arange(memory.offsets.size).reshape(memory.shape)
        axis = storage(memory).axis
        numbers = np.atleast_2d(numbers.take(np.arange(0, memory.shape[axis], length), axis))
        self.elements: Longs = np.moveaxis(numbers, (0, 1), (-2, -1)).reshape(-1, numbers.shape[1])
        self.offsets = memory.offsets.ravel()[self.elements]
        self.cells = (self.offsets * memory.bits + 8 * memory.base_bytes) // (length * memory.bits)

    def coordinates(self, elements: Longs) -> tuple[Longs, ...]:
        parts = np.unravel_index(np.maximum(elements, 0), self.memory.shape)
        return tuple(np.where(elements < 0, -1, part) for part in parts)

    def label(self, elements: Longs, template: str = "{}") -> Label:
        return Label.of_coords(self.coordinates(elements), template)

    def readout(self, elements: Longs) -> Label:
        return self.label(elements, "element ({})" if self.length == 1 else f"{self.length} from ({{}})")


def vector_length(memory: Memory, run: int | None) -> int:
    """The elements that one cell may stand for."""
    return gcd(storage(memory).vector, run or 0)


def _bank_text(cells: Cells, bank: Longs) -> Label:
    words = cells.bits // (8 * WORD_BYTES)
    return Label("banks {}-{}", (bank, bank + words - 1)) if words > 1 else Label("bank {}", (bank,))


def tile_grid(tile: Tile, cells: Cells, whole: bool, name: str, title: str) -> Grid:
    rows, columns = (
        (None, None) if whole or not cells.step else np.nonzero(np.isin(tile.cells, cells.touched))
    )
    height, width = tile.cells.shape
    rows = _window(height, rows, _NEAR, 8)
    columns = _window(width, columns, 2 * _NEAR, min(max(cells.per_line, 8), _NEAR))[:_MOST_CELLS]
    at = np.ix_(rows[: max(1, _MOST_CELLS // len(columns))], columns)
    elements, shown = tile.elements[at], tile.cells[at]
    classes, lanes, marked = cells.usage(shown)
    bank, down, across = cells.bank(shown), tile.coordinates(elements[:, 0]), tile.coordinates(elements[0])
    is_flat = len(down) == 1
    column_axis = 0 if is_flat else 1
    down = () if is_flat else (*down[2:], down[0])
    row_names = [",".join(map(str, parts)) for parts in zip(*(part.tolist() for part in down), strict=True)]
    names = axis_names(len(tile.memory.shape))
    row_title = "" if is_flat else ", ".join([*names[2:], names[0]])
    return Grid(
        Axis(row_title, (len(shown),), names=tuple(row_names or [""])),
        Axis(names[column_axis], (len(columns),), names=tuple(map(str, across[column_axis].tolist()))),
        classes,
        PALETTE,
        labels=(Label("L{}", (lanes,)) if cells.step else Label("b{}", (bank,)),),
        name=name,
        title=_title(title, shown.size, tile.cells.size, cells.step),
        readout=(
            tile.readout(elements),
            Label("offset {}", (tile.offsets[at],)),
            _bank_text(cells, bank),
            Label("lane {}", (lanes,)),
        ),
        keys={"element": elements, "bank": bank},
        marked=marked,
    )


def banks_grid(tile: Tile | None, cells: Cells, whole: bool, name: str, title: str) -> Grid:
    used = cells.touched if tile is None else tile.cells.ravel()
    count = int(used.max(initial=0)) // cells.per_line + 1
    first = min(max(0, int(used.min(initial=2**62))) // cells.per_line, count - 1)
    most = _MOST_CELLS // cells.per_line
    if cells.step and not (whole and count - first <= most):
        lines = first + _window(count - first, cells.touched // cells.per_line - first, _NEAR, 8)[:most]
    else:
        lines = np.arange(first, min(count, first + most))
    shown = lines[:, None] * cells.per_line + np.arange(cells.per_line)
    classes, lanes, marked = cells.usage(shown)
    bank, word_bits = cells.bank(shown), 8 * WORD_BYTES
    labels, keys = [Label("L{}", (lanes,))] if cells.step else [], {"bank": bank}
    readout = [
        Label("byte {}", (shown * cells.bits // 8,)),
        _bank_text(cells, bank),
        Label("lane {}", (lanes,)),
    ]
    copies = np.ones((), np.int64)
    if tile is not None:
        order = np.argsort(used, kind="stable")
        low, high = (np.searchsorted(used[order], shown, side) for side in ("left", "right"))
        elements = np.where(high > low, tile.elements.ravel()[order[np.minimum(low, used.size - 1)]], -1)
        classes, copies = np.where(elements < 0, len(PALETTE) - 1, classes), high - low
        keys["element"] = elements
        labels.append(tile.label(elements, "({})" if cells.step else "{}"))
        readout.insert(2, tile.readout(elements))
    starts = lines * cells.banks * WORD_BYTES
    return Grid(
        Axis("byte", (len(lines),), names=tuple(map(str, starts.tolist()))),
        Axis(
            "bank", (cells.per_line,), max(1, cells.bits // word_bits), split=max(1, word_bits // cells.bits)
        ),
        classes,
        PALETTE,
        labels=tuple(labels),
        copies=copies,
        name=name,
        title=_title(title, len(lines), count - first, cells.step),
        readout=tuple(readout),
        keys=keys,
        marked=marked,
    )


def load_plot(cells: Cells, name: str, side: str, top: int) -> Plot:
    """The words that the phase needs from each bank, on a scale that reaches `top`."""
    assert cells.step is not None
    banks, phase = np.arange(cells.banks), cells.step.phase
    words, top, end = max(1, cells.bits // (8 * WORD_BYTES)), max(top, 2), cells.banks - 0.5
    bars = (
        Bar(bank - 0.42, bank + 0.42, 0, count, PASTELS[hue], readout=f"bank {bank} · words {count}")
        for bank, (count, hue) in enumerate(zip(phase.load, hue_of(banks).tolist(), strict=True))
    )
    title = f"bank load, {plural(phase.cost, 'wavefront')}"
    return Plot(
        Scale("", -0.5, end, tuple((bank, str(bank)) for bank in range(0, cells.banks, cells.banks // 8))),
        Scale("", 0, top * 1.1, ((1, "1"), (top, str(top)))),
        tuple(bars),
        lines=(Line(-0.5, 1, end, 1, dashed=True),),
        name=name,
        title=f"{side}: {title}" if side else capitalised(title),
        keys={"bank": (banks // words * words).tolist()},
    )
