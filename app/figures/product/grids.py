"""The grids of one operand: its tile, and its registers."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....layouts.core.operands import operand_named
from ....layouts.core.query import Query
from ....layouts.hardware.instructions.amd_modifiers import format_fields
from ....layouts.hardware.instructions.fragment import NO_MOVE, REGISTER_BITS, supply
from ....layouts.hardware.instructions.instruction import Instruction
from ....layouts.hardware.instructions.modifiers import Given, checked
from ....layouts.hardware.instructions.sheet import operand_title
from ..colours import EMPTY, faded, paint
from ..figure import Axis, Grid, Label, Lookup, Numbers
from ..ownership import holder_readout, more_holders, unmapped_grid


class Variant(NamedTuple):
    """An instruction with its modifiers."""

    instruction: Instruction
    modifiers: tuple[tuple[str, int], ...] = ()

    @classmethod
    def of(cls, instruction: Instruction, given: Given, operand: str | None = None) -> Variant:
        """A format becomes the field that selects it: the operand's, or else both."""
        modifiers = dict(checked(instruction.name, instruction.modifiers, given))
        if (number := modifiers.pop("format", None)) is not None:
            of, role = format_fields(instruction), operand_named(operand or "D")
            fields = [of[role]] if role in of else list(of.values())
            modifiers = dict.fromkeys(fields, number) | modifiers
        return cls(instruction, tuple(sorted(modifiers.items())))

    def query(self, operand: str | None = None) -> Query:
        instruction = self.instruction
        wave = instruction.lanes if instruction.vendor == "AMD" else None
        modifiers = dict(self.modifiers)
        return Query.of(
            instruction.spelling, operand=operand, arch=instruction.arch, wave=wave, modifiers=modifiers
        )


def _places(rows: int, columns: int) -> tuple[Numbers, Numbers]:
    return np.arange(rows, dtype=np.int32)[:, None], np.arange(columns, dtype=np.int32)[None]


class Operand:
    """One block of an operand. In both its grids, `slot` is the key of a thread's value."""

    def __init__(self, variant: Variant, operand: str, block: int) -> None:
        self.instruction, self.name = variant.instruction, operand
        self.fragment = self.instruction.fragment(operand, dict(variant.modifiers))
        self.layout = self.instruction.layout(operand, dict(variant.modifiers))
        self.supply = supply(self.fragment, self.instruction.lanes)
        self.blocked = self.fragment.dims[0] == "block"
        self.block = block if self.blocked else 0
        self.paint = paint(self.layout, "warp")
        self.palette = (*self.paint.palette, *map(faded, self.paint.palette), EMPTY)

    def _drawn(self, table: Numbers) -> Numbers:
        """The block's part of a table over the operand, with any other leading dimension stacked."""
        return table[self.block] if self.blocked else table.reshape(-1, table.shape[-1])

    @cached_property
    def thread(self) -> Numbers:
        return self._drawn(self.supply.thread)

    @cached_property
    def value(self) -> Numbers:
        return self._drawn(self.supply.value)

    @cached_property
    def lowest(self) -> Numbers:
        """For each thread, the lowest that holds the same elements."""
        _, first, inverse = np.unique(self.supply.contents[:, 0], True, True, axis=0)
        return np.asarray(first[inverse.ravel()])

    def with_copies(self, thread: int) -> list[int]:
        return [int(other) for other in np.flatnonzero(self.lowest == self.lowest[thread])]

    def lacks(self, other: Operand) -> NDArray[np.bool_]:
        """The elements that `other` has in a thread which holds no copy of them here."""
        lowest = np.append(self.lowest, np.full(other.fragment.threads, -1))
        return np.asarray(lowest[other.thread] != self.lowest[self.thread])

    @property
    def is_moved(self) -> bool:
        """Whether CBSZ or BLGP has the multiplier read other lanes."""
        return self.fragment.move != NO_MOVE

    @property
    def symbol(self) -> str:
        """The name that its elements go by, as in A[3][5]."""
        return self.name if self.instruction.is_product else "rows" if self.name == "address" else "memory"

    def _element(self, coords: list[Numbers]) -> Label:
        return Label.of_coords(coords, self.symbol + "[{}]", "][")

    def _signs(self, value: Numbers) -> list[Label]:
        signs = self.fragment.signs
        changed = np.array([sign != "x" for sign in signs], bool)
        return [Label("used as {}", (Lookup(np.where(changed[value], value, -1), signs),))] if signs else []

    def _slot_labels(self, value: Numbers) -> list[Label]:
        """The register, and under it the bits, so that a cell can be narrow."""
        slots = self.layout.slots
        if self.fragment.bits % REGISTER_BITS == 0:
            return [Label.of_words(value, slots)]
        registers, _, bits = zip(*(slot.removesuffix("]").rpartition("[") for slot in slots), strict=True)
        return [Label.of_words(value, words) for words in (registers, bits)]

    def _line(self, coords: Numbers) -> Numbers:
        """A number for each row of A or column of B, in whichever block; negative for an empty slot."""
        axis = self.fragment.dims.index("n" if self.name == "B" else "m")
        return coords[..., axis] + self.blocked * coords[..., 0] * self.fragment.shape[axis]

    def lines_read(self) -> Numbers:
        """For each row of D, the row of A that the registers were filled with; or for a column, B's."""
        thread, value = (table[0] if self.name == "B" else table[:, 0] for table in (self.thread, self.value))
        return self._line(self.supply.contents[thread, value])

    def _zones(self) -> Label:
        """For registers too small for a label: the elements of one lane, or of one warp of several."""
        if self.instruction.warps > 1:
            return Label("W{}", (self.thread // self.instruction.lanes,))
        return Label("{}", (self.thread,))

    def tile(self, name: str) -> Grid:
        fragment, thread, value = self.fragment, self.thread, self.value
        dims, shape = fragment.dims[self.blocked :], fragment.shape[self.blocked :]
        coords = [self._drawn(plane) for plane in np.indices(fragment.shape, np.int32)]
        copies = self._drawn(self.supply.copies)
        register = np.array(fragment.offsets)[value] // REGISTER_BITS
        readout = [self._element(coords), *holder_readout(self.layout, thread, value), *self._signs(value)]
        readout.append(more_holders(copies))
        row, column = _places(*thread.shape)
        title = operand_title(self.instruction, self.name) if self.instruction.is_product else "Shared memory"
        if self.blocked:
            title += f", block {self.block}"
        if self.is_moved:
            title += ": read from"
        return Grid(
            Axis(", ".join(dims[:-1]), shape[:-1]),
            Axis(dims[-1], shape[-1:]),
            self.paint.classes[thread],
            self.palette,
            runs=thread * fragment.registers + register,
            labels=(Label("{}", (thread,)), *self._slot_labels(value)),
            labels_run=True,
            zones=self._zones(),
            copies=copies,
            name=name,
            title=title,
            readout=tuple(readout),
            keys={"row": row, "column": column, "thread": thread, "slot": thread * fragment.values + value},
        )

    def _register_axis(self) -> Axis:
        fragment, title = self.fragment, "register"
        pitch = fragment.pitch or fragment.bits
        if REGISTER_BITS % pitch:  # A value takes two registers, or may straddle them.
            firsts = tuple(str(offset // REGISTER_BITS) for offset in fragment.offsets)
            return Axis(title, (fragment.values,), names=firsts)
        packed = REGISTER_BITS // pitch * fragment.sharing
        return Axis(
            title, (fragment.values,), split=packed, rule=packed if 1 < packed < fragment.values else 0
        )

    def registers(self, name: str) -> Grid:
        """A row for each thread, and a column for each field from the low bits up."""
        fragment, contents = self.fragment, self.supply.contents
        thread, value = _places(*contents.shape[:2])
        coords, held = list(np.moveaxis(contents, -1, 0)), contents[..., 0] >= 0
        read = np.isin(thread, self.supply.read) & held
        drawn = np.isin(thread, self.thread) & held if self.blocked else read
        if self.blocked and self.name in ("C", "D"):
            drawn = coords[0] == self.block
        colours = len(self.paint.palette)
        classes = np.where(held, self.paint.classes[thread] + colours * ~drawn, 2 * colours)
        remarks = Label.where(~held, "holds nothing that is read"), Label.where(held & ~read, "never read")
        readout = [self._element(coords), *holder_readout(self.layout, thread, value), *self._signs(value)]
        keys = {"thread": thread, "slot": np.where(drawn, self.lowest[thread] * fragment.values + value, -1)}
        if self.name in ("A", "B"):
            keys["line"] = np.where(read, self._line(contents), -1)
        return Grid(
            Axis(fragment.thread_name, (fragment.threads,), rule=32 if self.instruction.warps > 1 else 0),
            self._register_axis(),
            classes,
            self.palette,
            runs=np.where(held, thread * fragment.values + value, -1),
            labels=(Label.of_coords(coords[self.blocked :]),),
            name=name,
            title=f"{self.name} registers" if self.instruction.is_product else "Registers",
            readout=(*readout, *remarks),
            scrolls=True,
            keys=keys,
        )


def addresses(variant: Variant, memory: Grid) -> Grid:
    """Beside each row of memory, the lane that gives its address."""
    operand = Operand(variant, "address", 0)
    lane = operand.thread.reshape(-1, 1)
    return Grid(
        memory.rows._replace(title=""),
        Axis("", (1,), names=("lane",)),
        operand.paint.classes[lane],
        operand.palette,
        labels=(Label("{}", (lane,)),),
        name="address",
        title="Address",
        readout=(Label("lane {} gives the address of this row", (lane,)),),
        keys={"row": memory.keys["row"][:, :1]},
    )


def blank(instruction: Instruction, operand: str, name: str) -> Grid:
    """The place in the product of an operand that has no map."""
    m, n, k = instruction.m, instruction.n, instruction.k
    (down, rows), (across, columns) = (("m", m), ("k", k)) if operand == "A" else (("k", k), ("n", n))
    words = "shared memory" if instruction.warps > 1 else "unknown"
    reason = f"it {instruction.absent[operand]}"
    grid = unmapped_grid(name, Axis(down, (rows,)), Axis(across, (columns,)), words, reason)
    element = Label(operand + "[{}][{}]", (grid.keys["row"], grid.keys["column"]))
    return replace(grid, title=operand, readout=(element, *grid.readout))
