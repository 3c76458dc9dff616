"""tcgen05.ld and tcgen05.st: which cell each register of each thread of a warp touches."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

from ...core.arguments import flag, number_among, whole, word_among
from ...core.digits import Digit
from ...core.errors import LayoutError
from ...core.layout import Layout
from ..instructions.fragment import slot_name
from .geometry import ARCH, AS_CUTE_ON_CPU, CAPACITY, QUARTER

LANE, COLUMN = 0, 1
SPLIT = "16x32bx2"
PACKING = {"ld": ".pack::16b", "st": ".unpack::16b"}
_MOST_REGISTERS = 128


class _Pattern(NamedTuple):
    """One repeat of a shape (PTX ISA, "Matrix Fragments" for tcgen05)."""

    lanes: int
    columns: int
    thread: tuple[Digit, ...]
    register: tuple[Digit, ...] = ()


SHAPES = {
    "32x32b": _Pattern(32, 1, (Digit(32, LANE),)),
    "16x64b": _Pattern(16, 2, (Digit(8, LANE), Digit(2, COLUMN), Digit(2, LANE, 8))),
    "16x128b": _Pattern(16, 4, (Digit(8, LANE), Digit(4, COLUMN)), (Digit(2, LANE, 8),)),
    "16x256b": _Pattern(16, 8, (Digit(8, LANE), Digit(4, COLUMN, 2)), (Digit(2, LANE, 8), Digit(2, COLUMN))),
    SPLIT: _Pattern(16, 1, (Digit(16, LANE),)),  # Threads 16 to 31 do the same, some columns further on.
}


def _registers(shape: str) -> int:
    return prod(digit.size for digit in SHAPES[shape].register)


def legal_nums(shape: str) -> tuple[int, ...]:
    return tuple(1 << power for power in range((_MOST_REGISTERS // _registers(shape)).bit_length()))


@dataclass(frozen=True)
class Transfer:
    """One load or store. Both directions have the same map."""

    op: str
    shape: str
    num: int = 1
    packed: bool = False  # A register holds bits 0..15 of two neighbouring columns.
    half_split: int | None = None  # The immediate of 16x32bx2. None: the halves are adjacent.

    def __post_init__(self) -> None:
        object.__setattr__(self, "op", word_among(self.op, "the operation", ("ld", "st")))
        object.__setattr__(self, "shape", word_among(self.shape, f"the shape of tcgen05.{self.op}", SHAPES))
        number_among(self.num, f"the .x count of {self.shape}", legal_nums(self.shape))
        flag(self.packed, "packed")
        if self.half_split is not None and self.shape != SPLIT:
            raise LayoutError(f"only {SPLIT} takes a half-split offset")
        if self.half_split is not None:
            whole(self.half_split, "the half-split offset", 0, max(CAPACITY.values()) - self._span)

    @property
    def _span(self) -> int:
        return SHAPES[self.shape].columns * self.num * (2 if self.packed else 1)

    @property
    def _second_half(self) -> int:
        if self.shape != SPLIT:
            return 0
        return self._span if self.half_split is None else self.half_split

    @property
    def lanes(self) -> int:
        return SHAPES[self.shape].lanes

    @property
    def columns(self) -> int:
        return self._span + self._second_half

    @property
    def registers(self) -> int:
        return self.num * _registers(self.shape)

    @property
    def instruction(self) -> str:
        packing = PACKING[self.op] if self.packed else ""
        return f"tcgen05.{self.op}.sync.aligned.{self.shape}.x{self.num}{packing}.b32"

    def __str__(self) -> str:
        """Text that `parse` reads."""
        return self.instruction + ("" if self.half_split is None else f" {self.half_split}")

    @property
    def warnings(self) -> tuple[str, ...]:
        if self.shape == SPLIT and self._second_half < self._span:
            effect = "two threads store to one cell" if self.op == "st" else "two threads load one cell"
            return (
                f"The offset {self._second_half} is less than a half's {self._span} columns, so {effect}.",
            )
        return ()

    @property
    def notes(self) -> tuple[str, ...]:
        notes = [
            "TMEM lanes and columns count from the instruction's address, within the warp's 32 TMEM lanes."
        ]
        if self.shape == SPLIT and self.half_split is None:
            notes.append(f"No half-split offset was given, so it is {self._span}: the halves are adjacent.")
        if self.packed:
            notes.append("Each register has two values. Each is bits 0..15 of its cell.")
        return tuple(notes)

    def layout(self) -> Layout:
        """The map to (lane, column). Packed, values 2r and 2r + 1 are register r's low and high half."""
        pattern = SHAPES[self.shape]
        thread, value = pattern.thread, (Digit(self.num, COLUMN, pattern.columns), *pattern.register)
        if self.packed:
            thread, value = _spread(thread), (*_spread(value), Digit(2, COLUMN))
        if self.shape == SPLIT:
            thread = (Digit(2, COLUMN, self._second_half) if self._second_half else Digit(2, None), *thread)
        bits = 16 if self.packed else 32
        slots = (slot_name("r", offset, bits) for offset in range(0, 32 * self.registers, bits))
        return Layout(
            shape=(self.lanes, self.columns),
            dims=("lane", "column"),
            lanes=QUARTER,
            thread_digits=thread,
            value_digits=value,
            slots=tuple(slots),
            name=self.instruction,
            arch=ARCH,
            dtype=f"u{bits}",
            evidence=AS_CUTE_ON_CPU,
            warnings=self.warnings,
            notes=self.notes,
        )


def _spread(digits: tuple[Digit, ...]) -> tuple[Digit, ...]:
    return tuple(digit._replace(step=2 * digit.step) if digit.axis == COLUMN else digit for digit in digits)


def all_transfers() -> Iterator[Transfer]:
    for op in ("ld", "st"):
        for shape in SHAPES:
            for packed in (False, True):
                yield from (Transfer(op, shape, num, packed) for num in legal_nums(shape))
