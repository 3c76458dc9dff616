"""One matrix instruction on the host: fill its registers, and work out what it should give."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from math import prod

import numpy as np

from ..core.layout import Layout
from ..core.wording import plural
from ..hardware.instructions.fragment import NO_MOVE, Fragment
from ..hardware.instructions.instruction import Instruction
from .judging import mismatch
from .number_formats import NumberFormat, Numbers, number_format, pack, unpack
from .probe import Finding, Table, Tables, Words

Variant = tuple[tuple[str, int], ...]  # Modifiers.

_INDICES = (0b0100, 0b1000, 0b1100, 0b1001, 0b1101, 0b1110)  # Two of four positions, ascending.
_TF32_INDICES = (0b0100, 0b1110)  # One of two: each element takes two positions.


class Operand:
    """One operand's registers. A slot holds `parts` numbers: two in AMD's sparse A, else one."""

    def __init__(self, instruction: Instruction, role: str, fragment: Fragment) -> None:
        self.instruction, self.role, self.fragment = instruction, role, fragment
        self.parts = 2 if role == "A" and fragment.group > 1 else 1
        self.bits = fragment.bits // self.parts
        slots = fragment.offsets[:: fragment.sharing]
        self.offsets = [offset + part * self.bits for offset in slots for part in range(self.parts)]
        self.coding: NumberFormat = number_format(fragment.dtype, self.bits, instruction.generation)

    @cached_property
    def layout(self) -> Layout:
        """The map by which the registers are filled. `numbers` applies the moves of CBSZ and BLGP."""
        return self.fragment.noting(move=NO_MOVE).layout(self.instruction.lanes)

    @property
    def table(self) -> Table:
        return self.layout.elements()[:, :: self.fragment.sharing]

    @property
    def exact_values(self) -> tuple[int, ...]:
        """Numbers so small that every product and sum is exact, in bf16 too."""
        if self.role == "index":
            return _TF32_INDICES if self.fragment.group == 2 else _INDICES
        if self.role in ("sfa", "sfb"):
            return (1, 2, 4)
        if self.instruction.generation == "rdna3" and self.coding.exponent_bits:
            # gfx11 adds a term of the opposite sign as its ones' complement, which is off in the last place.
            return tuple(range(9 if self.role == "C" else 4))
        if self.role == "C":
            return tuple(range(-8, 9))
        return small_numbers(self.coding, self.instruction.d)

    def pack(self, numbers: Table) -> Words:
        """[..., thread, number] -> [..., thread, register]."""
        return pack(self.coding.encode(numbers), self.offsets, self.bits)

    def fill(self, random: np.random.Generator, trials: int) -> Words:
        """Random registers. Copies of an element are alike, and unread lanes hold other numbers."""
        table, elements = self.table, prod(self.fragment.shape)
        sources = np.where(table >= 0, table, elements + np.arange(table.size).reshape(table.shape))
        numbers = random.choice(self.exact_values, (trials, elements + table.size, self.parts))
        return self.pack(numbers[:, sources].reshape(trials, len(table), -1))

    def numbers(self, words: Words) -> Numbers:
        """[trial, thread, slot, part], as the multiplier receives them."""
        codes = unpack(words[:, self.fragment.sources], self.offsets, self.bits)
        return self.coding.decode(codes).reshape(*codes.shape[:2], -1, self.parts)

    def matrix(self, numbers: Numbers, table: Table) -> Numbers:
        """[trial, block, row, column] through a map. NaN where it leaves a hole, or its copies disagree."""
        shape, held = self.fragment.shape, table >= 0
        elements, values = table[held], numbers[:, held]
        matrix = np.full((len(numbers), prod(shape), self.parts), np.nan)
        matrix[:, elements] = values
        matrix[:, elements[(matrix[:, elements] != values).any(axis=(0, 2))]] = np.nan
        grouped = matrix.reshape(len(numbers), -1, *shape[-2:], self.parts)[..., :: self.fragment.group, :]
        return grouped.reshape(*grouped.shape[:3], -1)


def small_numbers(coding: NumberFormat, result: str) -> tuple[int, ...]:
    if not coding.signed:
        return tuple(range(min(4, 1 << coding.bits)))
    most = 2 if result == "bf16" else 3
    return tuple(range(-most, most + 1))


def kept_positions(indices: Table, k: int) -> Table:
    """[..., group] of sparse indices -> [..., stored column]: each stored element's position along k."""
    group = k // indices.shape[-1]
    number, within = np.divmod(np.arange(k // 2), group // 2)
    quarter = indices[..., number] >> 2 * (within * 4 // group) & 3
    return np.asarray(number * group + quarter * group // 4 + within % max(group // 4, 1))


class Product:
    def __init__(self, instruction: Instruction, variant: Variant = ()) -> None:
        self.instruction, self.modifiers = instruction, dict(variant)
        roles = ("A", "B", "C", *instruction.roles) if "B" in instruction.operands else instruction.operands
        self.operands = {
            role: Operand(instruction, role, instruction.fragment(role, self.modifiers)) for role in roles
        }
        self.inputs = {role: operand for role, operand in self.operands.items() if role != "D"}

    def spans(self) -> dict[str, range]:
        """The sent words of a thread that belong to each input."""
        spans, first = {}, 0
        for role, operand in self.inputs.items():
            spans[role] = range(first, first := first + operand.fragment.registers)
        return spans

    def fill(self, random: np.random.Generator, trials: int) -> Words:
        return np.concatenate([operand.fill(random, trials) for operand in self.inputs.values()], axis=2)

    def decode(self, sent: Words, received: Words) -> dict[str, Numbers]:
        words = {role: sent[..., span.start : span.stop] for role, span in self.spans().items()}
        return {role: self.operands[role].numbers(part) for role, part in (words | {"D": received}).items()}

    def _multiply(self, matrices: Mapping[str, Numbers]) -> Numbers:
        a, b, k = matrices["A"], matrices["B"], self.instruction.k
        if self.instruction.sparse:
            stored, a = a, np.zeros((*a.shape[:-1], k))
            indices = np.nan_to_num(matrices["index"]).astype(np.int64)
            np.put_along_axis(a, kept_positions(indices, k), stored, axis=-1)
            a[np.isnan(matrices["index"]).any(axis=-1)] = np.nan
        if self.instruction.scaled:
            a = a * matrices["sfa"].repeat(k // self.instruction.scales, axis=-1)
            b = b * matrices["sfb"].repeat(k // self.instruction.scales, axis=-2)
        product = a @ (1 - b) + (1 - a) @ b if "xor" in self.instruction.qualifiers else a @ b
        return product + matrices.get("C", 0)

    def judge(self, numbers: Mapping[str, Numbers], tables: Tables, b: Numbers | None = None) -> Finding:
        """Whether D's registers hold the product through these maps. `b` is a B from shared memory."""
        matrices = {
            role: operand.matrix(numbers[role], tables.get(role, tables["D"]))
            for role, operand in self.inputs.items()
        }
        trials, drawn = len(numbers["D"]), tables["D"]
        product = self._multiply(matrices if b is None else matrices | {"B": b}).reshape(trials, -1)
        wrong = (product[:, drawn] != numbers["D"][..., 0]).any(axis=0) | (drawn < 0)
        if not wrong.any():
            return Finding(True, f"The product was exact in all {trials} random trials.")
        summary = f"The product is wrong in {int(wrong.sum()):,} of D's {plural(wrong.size, 'slot')}."
        note = "The fault may be in the map of any operand."
        return Finding(
            False, summary, mismatch("D", self.operands["D"].layout, drawn, np.where(wrong, -1, drawn), note)
        )
