"""TiledMMA and TiledCopy: one atom, spread over more threads and values."""

from __future__ import annotations

from dataclasses import dataclass, field
from math import prod
from typing import NamedTuple

import numpy as np

from ...core.dtypes import DType
from ...core.errors import LayoutError, MissingOption
from ...core.layout import CopyAtom
from ...core.limits import AXES, check_size
from ...core.memory import Longs, count_distinct
from ...core.operands import tile_operand
from ...core.wording import quoted
from ...evaluation.library import grouped
from ...evaluation.values import Object, Value
from .algebra import Tiler
from .strided import Strided, printed
from .tensors import Tensor
from .terms import Term

MMA_AXES = {"C": (0, 1), "A": (0, 2), "B": (1, 2)}  # Of M, N and K, in CuTe's order.
_SPELLINGS = {"SRC": "S", "SOURCE": "S", "DST": "D", "DESTINATION": "D", "REFERENCE": "Ref"}


class TvTable(NamedTuple):
    """Where each (thread, value) lands in a tile, counted with the first axis fastest; -1 for nowhere."""

    places: Longs
    tile: tuple[int, ...]
    dims: tuple[str, ...] = ()  # Known for an MMA's operand.

    def term(self) -> Term:
        layout = Strided.fitting(self.places)
        if layout is None:
            raise LayoutError("no single layout gives these threads their values")
        return Term(layout, tile=self.tile, dims=self.dims)


def thread_values(layout: Strided, name: str) -> Longs:
    """[thread, value] of a layout that must have just these two modes."""
    if len(layout.modes) != 2:
        raise LayoutError(f"{name} must have two modes, thread and value, unlike {layout}")
    return layout.offsets()


def thread_numbers(threads: Strided) -> Longs:
    """The thread at each index of a thread layout."""
    numbers = threads.line()
    if numbers.min() < 0 or count_distinct(numbers) != len(numbers):
        raise LayoutError(f"the thread layout {threads} gives two places to one thread")
    return numbers


def chosen_operand(given: str | None, operands: tuple[str, ...]) -> str:
    """The operand that a user's word means; the first by default."""
    word = operands[0] if given is None else str(given).strip()
    of_product = tile_operand(word)
    for spelling in (word.upper(), word.capitalize(), _SPELLINGS.get(word.upper()), of_product):
        if spelling in operands:
            return spelling
    raise MissingOption(f"{quoted(word)} is not an operand; use {', '.join(operands)}", "operand", operands)


class TmemUse(NamedTuple):
    """How a tcgen05 MMA uses tensor memory."""

    ctas: int
    holds_a: bool
    majors: tuple[str | LayoutError, ...] = ()  # Of A and B: "K", "MN", or the question for that.


class MmaAtom(NamedTuple):
    threads: Strided  # From a thread of the atom to its lane.
    shape: tuple[int, ...]  # M, N, K.
    layouts: dict[str, Strided]
    dtypes: tuple[tuple[str, str], ...] = ()  # By operand, where known.
    instruction: str = ""  # Its name, if that is known.
    tmem: TmemUse | None = None  # Then its "threads" are CTAs.

    def reads_shared(self, operand: str) -> bool:
        """Whether the MMA takes an operand from shared memory by a descriptor."""
        if self.tmem:
            return operand == "B" or (operand == "A" and not self.tmem.holds_a)
        return self.threads.size > 1 and self.layouts[operand].modes[0].cosize == 1


@dataclass(frozen=True)
class Mma(Object):
    """An MMA operation. Template arguments that change no register are not part of its name."""

    name: str
    atom: MmaAtom | None = field(default=None, compare=False)  # Else the instruction atlas has it.
    noun = "an MMA atom"


@dataclass(frozen=True, eq=False)
class TiledMma(Object):
    atom: MmaAtom
    threads: Strided  # (thread of the atom, atom along M, along N, along K) -> thread.
    permutation: tuple[Tiler, ...]
    noun = "a TiledMMA"
    operands = tuple(MMA_AXES)

    def __post_init__(self) -> None:
        sizes = self.threads.mode_sizes
        if len(self.atom.shape) != 3 or len(self.permutation) != 3 or min(self.atom.shape) < 1:
            raise LayoutError("an MMA's shape and its permutation each have three entries: M, N and K")
        if len(sizes) != 4 or sizes[0] != self.atom.threads.size:
            raise LayoutError(
                f"the thread layout {self.threads} must have four modes: the atom's {self.atom.threads.size} "
                "threads, then the atoms along M, N and K"
            )

    def cover(self, axis: int) -> int:
        """How far the atoms reach along M, N or K."""
        return self.atom.shape[axis] * self.threads.mode_sizes[axis + 1]

    def order(self, axis: int) -> Strided:
        """The permutation of the tile along M, N or K."""
        entry = self.permutation[axis]
        if isinstance(entry, tuple):
            raise LayoutError("an entry of the permutation is `_`, a length or a layout, not a tuple")
        entry = self.cover(axis) if entry is None else entry
        return entry if isinstance(entry, Strided) else Strided.compact(entry)

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(
            f"Along {'MNK'[axis]} the Tile is {self.order(axis).size}, but the atoms cover "
            f"{self.cover(axis)}. CuTe partitions by the atoms, while tile_size and the copies made from "
            "this MMA go by the Tile."
            for axis in range(3)
            if self.order(axis).size < self.cover(axis)
        )

    def _positions(self, axis: int) -> Longs:
        """[repeat, atom, coordinate in the atom] -> coordinate in the tile, along M, N or K."""
        length, count = self.atom.shape[axis], self.threads.mode_sizes[axis + 1]
        order = self.order(axis)
        if length * count % order.size == 0:
            order = Strided.of([order, Strided(length * count // order.size, order.size)])
        if order.size % (length * count):
            raise LayoutError(
                f"along {'MNK'[axis]}, the tile of {order.size} is not a multiple of the {count} x {length} "
                "that the atoms cover"
            )
        line = order.line()
        if not np.array_equal(np.sort(line), np.arange(order.size)):
            raise LayoutError(f"along {'MNK'[axis]}, {order} is not a permutation of 0 to {order.size - 1}")
        return line.reshape(-1, count, length)

    def spread(self, operand: str) -> TvTable:
        first, second = MMA_AXES[operand]
        inside = thread_values(self.atom.layouts[operand], f"the atom's layout of {operand}")
        rows, columns = self._positions(first), self._positions(second)
        atom_rows, atom_columns = rows.shape[2], columns.shape[2]
        is_in_tile = 0 <= inside.min() <= inside.max() < atom_rows * atom_columns
        if len(inside) != self.atom.threads.size or not is_in_tile:
            raise LayoutError(
                f"the atom's layout of {operand} does not fit its {self.atom.threads.size} threads and "
                f"its {atom_rows}x{atom_columns} tile"
            )
        values = inside.shape[1] * len(rows) * len(columns)
        check_size(max(self.threads.cosize, self.threads.size) * values, "slots (threads x values)")
        check_size(rows.size * columns.size, "elements")
        numbers = thread_numbers(self.threads)
        thread, *atoms = np.unravel_index(
            np.arange(len(numbers))[:, None], self.threads.mode_sizes, order="F"
        )
        value, *repeats = np.unravel_index(
            np.arange(values), (inside.shape[1], len(rows), len(columns)), order="F"
        )
        column, row = np.divmod(inside[thread, value], atom_rows)
        places = np.full((self.threads.cosize, values), -1)
        places[numbers] = (
            rows[repeats[0], atoms[first], row] + rows.size * columns[repeats[1], atoms[second], column]
        )
        return TvTable(places, (rows.size, columns.size), ("mnk"[first], "mnk"[second]))

    def member(self, word: str) -> Value | None:
        for operand in self.operands:
            if word in (f"get_layout{operand}_TV", f"tv_layout_{operand}_tiled"):
                return self.spread(operand).term()
        if word in ("AtomThrID", "ThrID", "thr_id", "thr_layout_vmnk", "get_thr_layout_vmnk"):
            return Term(self.threads if "vmnk" in word else self.atom.threads)
        if word in ("shape_mnk", "AtomShape_MNK", "Shape_MNK"):
            return grouped(self.atom.shape)
        return self.threads.size if word == "size" else None


class CopySides(NamedTuple):
    """The two sides of one copy, and the one that a TiledCopy's layout speaks of. All count elements."""

    source: Strided
    destination: Strided
    reference: Strided

    @property
    def in_tensor_memory(self) -> str:
        """S or D, if on that side alone all of a warp's threads have the same elements, as in tcgen05."""
        whole = [
            side
            for side, layout in zip("SD", self, strict=False)
            if layout.mode_sizes[0] == 32 and layout.modes[0].cosize == 1
        ]
        return whole[0] if len(whole) == 1 else ""


class TmemMove(NamedTuple):
    """A tcgen05.ld or tcgen05.st."""

    shape: str
    repeats: int
    is_load: bool
    packs: bool
    addresses: Strided  # Where each bit of a warp's piece lies.


@dataclass(frozen=True)
class Copy(Object):
    """A copy operation, with its layouts in bits until it is given an element type."""

    atom: CopySides | None  # None: one element for each thread, whatever its width.
    instruction: CopyAtom
    dtype: DType | None = None
    tmem: TmemMove | None = None
    noun = "a copy atom"


@dataclass(frozen=True, eq=False)
class TiledCopy(Object):
    layout: Strided
    tiler: tuple[Strided | int, ...]
    atom: CopySides | None  # None if it is not known, which leaves only the reference side.
    element: DType | None = None
    instruction: CopyAtom | None = None
    dims: tuple[str, ...] = ()  # Known if it was made for an MMA's operand.
    lacks: LayoutError | None = None  # Why its atom is not known.
    made_for: Tensor | None = None  # By make_tmem_copy.
    tmem: TmemMove | None = None  # Likewise.
    noun = "a TiledCopy"

    @property
    def operands(self) -> tuple[str, ...]:
        if self.made_for and self.atom:  # The registers come first.
            return ("D", "S", "Ref") if self.atom.in_tensor_memory == "S" else ("S", "D", "Ref")
        return ("Ref", "S", "D") if self.atom else ("Ref",)

    def gives_row_addresses(self, side: str) -> bool:
        """Whether this is the side of ldmatrix or stmatrix that is in memory."""
        atom = self.instruction
        return bool(
            atom and atom.moves_matrices and side == ("S" if atom.instruction.startswith("ld") else "D")
        )

    def uneven(self) -> LayoutError:
        assert self.atom
        threads, values = self.layout.mode_sizes
        atom_threads, atom_values = self.atom.reference.mode_sizes
        return LayoutError(
            f"{threads} threads with {values} values each do not make whole copies of an atom that takes "
            f"{atom_threads} with {atom_values} each"
        )

    def _side(self, operand: str) -> Longs:
        places = thread_values(self.layout, "a TiledCopy's layout")
        if operand == "Ref" or self.atom is None:
            return places
        sides = self.atom.source if operand == "S" else self.atom.destination, self.atom.reference
        side, reference = (thread_values(layout, "an atom's layout") for layout in sides)
        (threads, values), (atom_threads, atom_values) = places.shape, reference.shape
        if threads % atom_threads or values % atom_values:
            raise self.uneven()
        check_size(places.size // reference.size * side.size, "slots (threads x values)")
        known, first = np.unique(reference, return_index=True)
        if not np.isin(side, known).all():
            raise LayoutError("the copy atom moves elements that its reference layout does not have")
        thread, value = np.divmod(first[np.searchsorted(known, side)], atom_values)
        by_atom = places.reshape(-1, atom_threads, values // atom_values, atom_values)
        return by_atom[:, thread, :, value].transpose(2, 0, 3, 1).reshape(len(by_atom) * len(side), -1)

    def spread(self, operand: str) -> TvTable:
        modes = [Strided(mode, 1) if isinstance(mode, int) else mode for mode in self.tiler]
        places, lengths = self._side(operand), tuple(mode.size for mode in modes)
        if not 0 <= places.min() <= places.max() < prod(lengths):
            raise LayoutError(f"the layout {self.layout} reaches outside its tile of {printed(lengths)}")
        if any(step < 0 for mode in modes for _, step in mode.pairs):
            raise LayoutError("a tiler cannot have a negative stride")
        tile = tuple(mode.cosize for mode in modes)
        check_size(prod(tile), "elements")
        parts = np.unravel_index(places, lengths, order="F")
        moved = [mode.line()[part] for mode, part in zip(modes, parts, strict=True)]
        return TvTable(np.asarray(np.ravel_multi_index(moved, tile, order="F")), tile, self.dims)

    def member(self, word: str) -> Value | None:
        sides = {"get_layoutS_TV": "S", "layout_src_tv_tiled": "S", "get_layoutD_TV": "D"}
        sides |= {"layout_dst_tv_tiled": "D", "TiledLayout_TV": "Ref", "layout_tv_tiled": "Ref"}
        if sides.get(word) in self.operands:
            return self.spread(sides[word]).term()
        if word in ("tiler_mn", "Tiler_MN"):
            return grouped(tuple(Term(mode) if isinstance(mode, Strided) else mode for mode in self.tiler))
        return self.layout.mode_sizes[0] if word == "size" else None


def as_tile(tiler: Tiler) -> tuple[Strided | int, ...]:
    """A TiledCopy's tiler: a length or a layout for each axis."""
    modes = tiler if isinstance(tiler, tuple) else (tiler,)
    kept = tuple(mode for mode in modes if isinstance(mode, Strided | int))
    if len(kept) != len(modes) or not 0 < len(kept) <= AXES:
        raise LayoutError(f"a TiledCopy's tiler has a length or a layout for each of up to {AXES} axes")
    return kept


@dataclass(frozen=True, eq=False)
class ThreadSlice(Object):
    """What get_slice gives. It stands for every thread at once."""

    tiled: TiledMma | TiledCopy
    chosen: int | None = None  # The thread, if the text gives its number.
    notes: tuple[str, ...] = ()
    noun = "one thread's slice of a TiledMMA or a TiledCopy"

    def member(self, word: str) -> Value | None:
        return self.tiled.member(word)
