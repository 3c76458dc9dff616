"""A picture as plain data. The page and every writer draw the same Figure.

A colour is '#rrggbb', or '#rrggbbaa' to let the paper show through in either theme.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product, zip_longest
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...layouts.core.layout import Layout
from ..states import Pick as Pick
from .marks import Chart, Plot

OUTSIDE = -1  # The colour class of a cell that is not part of the picture.

_QUOTATION = re.compile(r"`[^`]*`|(?<!\w)'.*?'(?!\w)", re.DOTALL)

Numbers: TypeAlias = NDArray[np.integer[Any]]


class Axis(NamedTuple):
    """Rows or columns. Several `sizes` are dimensions folded together, the first slowest."""

    title: str
    sizes: tuple[int, ...]
    step: int = 1  # What one row or column adds to the last number.
    names: tuple[str, ...] = ()  # A text for each row or column, in place of its number.
    split: int = 1  # This many cells share a number, as the packed halves of a word do.
    rule: int = 0  # A heavy line after every so many cells.

    def tick(self, index: int) -> str:
        if self.names:
            return self.names[index]
        *outer, last = np.unravel_index(index, self.sizes)
        return ",".join(map(str, (*outer, last // self.split * self.step)))

    @property
    def ruled(self) -> int:
        """Cells between heavy lines, which also part folded dimensions; 0 for none."""
        return self.rule or (self.sizes[-1] if len(self.sizes) > 1 else 0)


class Lookup(NamedTuple):
    """Text by number: words[indices[row, column]]. Users' words belong here, never in a template."""

    indices: Numbers
    words: Sequence[str]


def numbers_of(part: Numbers | Lookup) -> Numbers:
    return part.indices if isinstance(part, Lookup) else part


def positions_in(known: Numbers, wanted: Numbers) -> NDArray[np.int64]:
    """Where each wanted number is among the known ones, which are sorted; -1 if it is not."""
    if not known.size:
        return np.full(wanted.shape, -1)
    found = np.minimum(np.searchsorted(known, wanted), known.size - 1)
    return np.where(known[found] == wanted, found, -1)


class Label(NamedTuple):
    """One line of text for each cell: each '{}' of `template` is filled from a field.

    Where a field is negative, the cell goes without this line.
    """

    template: str
    fields: tuple[Numbers | Lookup, ...] = ()

    @classmethod
    def of_words(cls, indices: Numbers, words: Sequence[str]) -> Label:
        return cls("{}", (Lookup(indices, words),))

    @classmethod
    def of_coords(cls, coords: Sequence[Numbers], around: str = "{}", between: str = ",") -> Label:
        """Such as '17,40', in place of the '{}' of `around`."""
        return cls(around.format(between.join(["{}"] * len(coords))), tuple(coords))

    @classmethod
    def of_signed(cls, template: str, values: Numbers, present: NDArray[np.bool_] | bool = True) -> Label:
        """For numbers that may be negative, or too large for the browser's 32 bits."""
        if values.min() >= 0 and values.max() < 2**31:
            return cls(template, (np.where(present, values, -1),))
        known, which = np.unique(values, return_inverse=True)
        indices = np.where(present, which.reshape(values.shape), -1)
        return cls(template, (Lookup(indices, list(map(str, known))),))

    @classmethod
    def where(cls, cells: NDArray[np.bool_] | bool, text: str) -> Label:
        """The same text for some cells, and none for the others."""
        return cls.of_words(np.where(cells, 0, -1), (text,))

    def at(self, row: int, column: int) -> str:
        return self.texts(np.array([row]), np.array([column]))[0]

    def texts(self, rows: Numbers, columns: Numbers) -> list[str]:
        """The line of each cell (rows[i], columns[i])."""
        absent, filled = np.zeros(len(rows), bool), []
        for part in self.fields:
            numbers = numbers_of(part)[rows, columns]
            absent |= numbers < 0
            found = numbers.tolist()
            filled.append([n >= 0 and part.words[n] for n in found] if isinstance(part, Lookup) else found)
        if not filled:
            return [self.template] * len(rows)
        template = self.template.replace("%", "%%").replace("{}", "%s")
        lines = zip(absent.tolist(), zip(*filled, strict=True), strict=True)
        return ["" if missing else template % parts for missing, parts in lines]

    @property
    def longest(self) -> int:
        """No cell's line has more characters."""
        length = len(self.template.replace("{}", ""))
        for part in self.fields:
            if isinstance(part, Lookup):
                length += max(map(len, part.words), default=0)
            else:
                length += len(str(part.max(initial=0)))
        return length

    def spread(self, shape: tuple[int, ...]) -> Label:
        """With every field broadcast to a grid's shape."""
        fields = (
            part._replace(indices=np.broadcast_to(part.indices, shape))
            if isinstance(part, Lookup)
            else np.broadcast_to(part, shape)
            for part in self.fields
        )
        return Label(self.template, tuple(fields))


class Region(NamedTuple):
    """An outlined rectangle of cells, with a name that is written on it where it fits."""

    row: int
    column: int
    rows: int
    columns: int
    text: str = ""
    dashed: bool = False


class Outline(NamedTuple):
    """A line around any set of cells."""

    cells: NDArray[np.bool_]
    colour: str = ""  # The theme's ink, if empty.
    width: float = 2


@dataclass(frozen=True, eq=False)
class Grid:
    """`classes` is [row, column]; every other array, in labels and keys too, broadcasts to it."""

    rows: Axis
    columns: Axis
    classes: Numbers  # Index into `palette`, or OUTSIDE.
    palette: tuple[str, ...]
    # Neighbours with the same number share an outline; below 0, a cell has no label. Default: each its own.
    runs: Numbers = field(default_factory=lambda: np.zeros(0, np.int32))
    labels: tuple[Label, ...] = ()  # One to three short lines, the most important first.
    labels_run: bool = False  # The first label is the same all along a run.
    # 0 is cross-hatched as a hole, and more than 1 is striped.
    copies: Numbers = field(default_factory=lambda: np.ones((), np.int32))
    selected: tuple[tuple[int, int], ...] = ()  # (row, column). The first lights the cells tied to it.
    name: str = "grid"  # A short, unique word: for ties, picks and the groups of an SVG.
    title: str = ""
    readout: tuple[Label, ...] = ()  # What is said of the cell under the pointer, joined by ' · '.
    keys: Mapping[str, Numbers] = field(default_factory=dict)  # For ties. A negative key matches nothing.
    marked: NDArray[np.bool_] = field(default_factory=lambda: np.zeros((), bool))  # Flagged in red.
    regions: tuple[Region, ...] = ()
    outlines: tuple[Outline, ...] = ()
    # Larger parts, such as warps, numbered by its one field. They are outlined, and labelled if runs are not.
    zones: Label | None = None
    run_label: Label | None = None  # For a whole run, where its cells' own labels differ and have no room.
    scrolls: bool = False  # On a page, its cells stay large enough for the first label.

    def __post_init__(self) -> None:
        shape = self.classes.shape
        runs = self.runs if self.runs.size else np.arange(self.classes.size, dtype=np.int32).reshape(shape)
        whole = {
            "runs": np.broadcast_to(runs, shape),
            "copies": np.broadcast_to(self.copies, shape),
            "marked": np.broadcast_to(self.marked, shape),
            "labels": tuple(label.spread(shape) for label in self.labels),
            "readout": tuple(label.spread(shape) for label in self.readout),
            "run_label": self.run_label and self.run_label.spread(shape),
            "zones": self.zones and self.zones.spread(shape),
            "outlines": tuple(o._replace(cells=np.broadcast_to(o.cells, shape)) for o in self.outlines),
            "keys": {name: np.broadcast_to(key, shape) for name, key in self.keys.items()},
        }
        vars(self).update(whole)

    def with_keys(self, **keys: Numbers) -> Grid:
        return replace(self, keys={**self.keys, **keys})

    def says(self, row: int, column: int) -> str:
        """A cell's readout."""
        return " · ".join(filter(None, (label.at(row, column) for label in self.readout or self.labels)))


Panel: TypeAlias = Grid | Chart | Plot


def cell_shape(panel: Grid | Plot) -> tuple[int, ...]:
    """A plot's bars count as the cells of one row."""
    return panel.classes.shape if isinstance(panel, Grid) else (1, len(panel.bars))


class Mosaic(NamedTuple):
    """Panels in rows and columns. None leaves a gap; a panel given in neighbouring places spans them.

    Grids in one column share a left edge, and those in one row a top edge.
    """

    rows: Sequence[Sequence[Panel | None]]
    widths: tuple[float, ...] = ()  # Shares of a page's room; by default they follow the panels' sizes.
    heights: tuple[float, ...] = ()
    least_heights: tuple[float, ...] = ()  # In pixels, for the cells of each row. A page grows to give them.


def beside(*panels: Panel) -> Mosaic:
    return Mosaic((panels,))


def stacked(*panels: Panel) -> Mosaic:
    return Mosaic(tuple((panel,) for panel in panels))


class Place(NamedTuple):
    """Where a panel is in its mosaic."""

    panel: Panel
    row: int
    column: int
    rows: int
    columns: int


class Tie(NamedTuple):
    """A cell of the panel `source` lights the cells of `target` whose keys agree with its own."""

    source: str
    target: str
    on: tuple[str, ...]
    to: tuple[str, ...] = ()  # The target's names for those keys, where they differ.
    strong: bool = True  # Strong for the same thing; weak, with a thin outline, for its relatives.


def same(key: str | tuple[str, ...], *names: str, strong: bool = True) -> tuple[Tie, ...]:
    """Ties on one key or several, from each of these panels to each, itself included."""
    on = (key,) if isinstance(key, str) else key
    return tuple(Tie(source, target, on, strong=strong) for source, target in product(names, repeat=2))


class Key(NamedTuple):
    """A legend's entry: one colour, or a ramp of several."""

    colours: tuple[str, ...]
    text: str
    # 'outline', 'holes', 'copies' or 'marked'. The last three are shown only if a grid has that sign.
    sign: str = ""
    of_labels: bool = False  # It explains the cells' labels, so a file without any leaves it out.


Row: TypeAlias = Sequence[str | int | float | None]


class Table(NamedTuple):
    """What CSV and JSON hold in place of a row for each cell."""

    names: tuple[str, ...]
    rows: Iterable[Row]


class LazyRows:
    """A long table's rows, which are built only as a writer asks for them."""

    def __init__(self, build: Callable[[], Iterable[Row]]) -> None:
        self._build = build

    def __iter__(self) -> Iterator[Row]:
        return iter(self._build())


def unquoted(warning: str) -> str:
    """Pictures get published, so they leave out what a warning quotes of the user's text."""
    return _QUOTATION.sub("[code]", warning)


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def warning_lines(warnings: Iterable[str]) -> tuple[str, ...]:
    """Warnings as lines of a caption."""
    return tuple(f"Warning: {unquoted(warning)}" for warning in warnings)


@dataclass(frozen=True, eq=False)
class Figure:
    title: str
    body: Panel | Mosaic
    legend: tuple[Key, ...] = ()
    caption: tuple[str, ...] = ()  # The finding first, and the evidence last.
    ties: tuple[Tie, ...] = ()
    table: Table | Layout | None = None

    @property
    def mosaic(self) -> Mosaic:
        return self.body if isinstance(self.body, Mosaic) else Mosaic(((self.body,),))

    @property
    def places(self) -> list[Place]:
        found: dict[str, Place] = {}
        for row, panels in enumerate(self.mosaic.rows):
            for column, panel in enumerate(panels):
                if panel is not None:
                    first = found.setdefault(panel.name, Place(panel, row, column, 1, 1))
                    assert first.panel is panel, f"two panels are named {panel.name}"
                    span = {"rows": row - first.row + 1, "columns": column - first.column + 1}
                    found[panel.name] = Place(panel, first.row, first.column, **span)
        return list(found.values())

    @property
    def panels(self) -> dict[str, Panel]:
        return {place.panel.name: place.panel for place in self.places}

    @property
    def grids(self) -> Iterator[Grid]:
        return (panel for panel in self.panels.values() if isinstance(panel, Grid))

    def with_panels(self, panels: Mapping[str, Panel]) -> Figure:
        """With some panels replaced, by name."""
        rows = [[panel and panels.get(panel.name, panel) for panel in row] for row in self.mosaic.rows]
        return replace(self, body=self.mosaic._replace(rows=rows))

    def only(self, names: Collection[str]) -> Figure:
        """With just these panels, closed up."""
        rows = [
            [panel if panel and panel.name in names else None for panel in row] for row in self.mosaic.rows
        ]
        columns = [column for column in zip_longest(*filter(any, rows)) if any(column)]
        ties = tuple(tie for tie in self.ties if tie.source in names and tie.target in names)
        return replace(self, body=Mosaic(list(zip(*columns, strict=True))), ties=ties)

    def picked(self, pick: Pick | None) -> Figure:
        """With one cell selected, in place of any other; unchanged if there is no such cell."""
        panel = self.panels.get(pick.panel) if pick else None
        if pick is None or panel is None or isinstance(panel, Chart):
            return self
        rows, columns = cell_shape(panel)
        if pick.row not in range(rows) or pick.column not in range(columns):
            return self
        panels = {
            name: replace(one, selected=()) for name, one in self.panels.items() if not isinstance(one, Chart)
        }
        return self.with_panels(panels | {panel.name: replace(panel, selected=((pick.row, pick.column),))})
