"""Where mma and wgmma keep their operands (PTX ISA, matrix fragments). Four lanes in a row are a quad."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache

from ...core.digits import Digit
from ...core.dtypes import find_dtype
from ..arch import ARCHS
from .fragment import BLOCK, COLUMN, REGISTER_BITS, ROW, Fragment, LaneMask, input_axes
from .instruction import Instruction, Rule
from .modifiers import Legal, Modifiers

CUTE = "matches the vendor's code: the atoms of CUTLASS 4.7.0"
MANUAL = "documented: the PTX manual; CUTLASS has no atom for this form"
_SELECTORS = "documented: the PTX manual, since CUTLASS does not say which lanes or bytes a selector picks"
_INDEX_BITS = 4
_BYTE_KINDS = ("kind::f8f6f4", "kind::mxf8f6f4")
_PADDING = {
    4: "Each element takes a byte, and sits in its bits 5:2.",
    6: "Each element takes a byte, and sits in its bits 5:0.",
}


@cache
def targets_from(oldest: int, newest: int = 999) -> tuple[str, ...]:
    return tuple(name for name, arch in ARCHS.items() if oldest <= arch.sm <= newest)


def _slot_bits(instruction: Instruction, dtype: str) -> int:
    return 8 if any(kind in instruction.qualifiers for kind in _BYTE_KINDS) else find_dtype(dtype).bits


def _evidence(instruction: Instruction) -> str:
    return CUTE if instruction.cute else MANUAL


def _index_group(instruction: Instruction) -> int:
    """The positions of k that four bits of metadata describe."""
    return {32: 2, 4: 8}.get(_slot_bits(instruction, instruction.a), 4)


def _index_lanes(instruction: Instruction) -> int:
    """How many lanes of a quad it takes to hold the metadata of the quad's two rows."""
    return 2 * instruction.k // _index_group(instruction) * _INDEX_BITS // REGISTER_BITS


class Mma(Rule):
    """A quad shares a row of A and D, or a column of B. Each warp of a wgmma is 16 rows further down."""

    def absent(self, instruction: Instruction) -> Mapping[str, str]:
        if instruction.warps == 1:
            return {}
        absent = {"B": "is read from shared memory through a descriptor, and is never in registers"}
        if instruction.shared_a:
            absent["A"] = (
                "is read from shared memory here, through a descriptor "
                "(only an _RS atom, or a list of four registers, keeps it in registers)"
            )
        return absent

    def modifiers(self, instruction: Instruction) -> Legal:
        legal = {}
        if instruction.sparse:
            legal["selector"] = range(4 // _index_lanes(instruction))
        if instruction.scaled:
            starts = range(0, 4, instruction.scales)
            legal |= {
                "thread_id_a": range(2),
                "byte_id_a": starts,
                "thread_id_b": range(4),
                "byte_id_b": starts,
            }
        return legal

    def fragment(self, instruction: Instruction, operand: str, modifiers: Modifiers) -> Fragment:
        if operand == "index":
            return self._index(instruction, modifiers.get("selector"))
        if operand in ("sfa", "sfb"):
            return self._scale(instruction, operand, modifiers)
        m, k = instruction.m, instruction.k
        if operand == "B":
            return self._quads(instruction, operand, instruction.b, k=k, n=8)
        if operand != "A":
            return self._quads(instruction, operand, instruction.d, m=m, n=instruction.n)
        if not instruction.sparse:
            return self._quads(instruction, operand, instruction.a, m=m, k=k)
        group = _index_group(instruction)
        note = (
            f"Half of A is stored. Column k_stored is one of the {group} positions of k from "
            f"{group} × (k_stored / {group // 2}); the index says which."
        )
        return self._quads(instruction, operand, instruction.a, m=m, k_stored=k // 2).noting(note)

    @staticmethod
    def _quads(instruction: Instruction, operand: str, dtype: str, **axes: int) -> Fragment:
        """The lanes of a quad take turns along k or n, a run each. The eight quads lie across that."""
        accumulator, shape, (across, along) = operand in ("C", "D"), list(axes.values()), input_axes(operand)
        bits = find_dtype(dtype).bits if accumulator else _slot_bits(instruction, dtype)
        run = 2 if accumulator else max(1, REGISTER_BITS // bits)
        padding = _PADDING.get(find_dtype(dtype).bits) if bits == 8 else None
        return Fragment(
            axes=axes,
            thread=(Digit(instruction.warps, across, 16), Digit(8, across), Digit(4, along, run)),
            value=(
                Digit(shape[along] // (4 * run), along, 4 * run),
                Digit(shape[across] // (8 * instruction.warps), across, 8),
                Digit(run, along),
            ),
            dtype=dtype,
            bits=bits,
            evidence=_evidence(instruction),
            notes=(padding,) if padding else (),
        )

    @staticmethod
    def _index(instruction: Instruction, selector: int | None) -> Fragment:
        """One value for each position of k, so several values share the four bits of their group."""
        group, lanes = _index_group(instruction), _index_lanes(instruction)
        span = group * REGISTER_BITS // _INDEX_BITS
        quad: tuple[Digit, ...] = (Digit(lanes // 2, COLUMN, span), Digit(2, ROW, 8))
        value: tuple[Digit, ...] = (Digit(span, COLUMN),)
        if _slot_bits(instruction, instruction.a) >= 16:  # A register describes both rows of its quad.
            quad, value = (Digit(lanes, COLUMN, span // 2),), (Digit(2, ROW, 8), Digit(span // 2, COLUMN))
        fragment = Fragment(
            axes={"m": instruction.m, "k": instruction.k},
            thread=(Digit(instruction.warps, ROW, 16), Digit(8, ROW), Digit(4 // lanes, None), *quad),
            value=value,
            dtype="u4",
            bits=_INDEX_BITS,
            group=group,
            sharing=group,
            evidence=_evidence(instruction),
            notes=(f"Each 4 bits of the metadata say which half of {group} positions of k is stored.",),
        )
        return _selected(fragment, "the sparsity selector", lanes, selector)

    @staticmethod
    def _scale(instruction: Instruction, operand: str, modifiers: Modifiers) -> Fragment:
        count, side = instruction.scales, operand[-1]
        lanes, (across, along) = 2 if side == "a" else 1, input_axes(operand)
        fragment = Fragment(
            axes={"m": 16, "k_block": count} if side == "a" else {"k_block": count, "n": 8},
            thread=(Digit(8, across), Digit(4 // lanes, None), Digit(lanes, across, 8)),
            value=(Digit(count, along),),
            dtype=instruction.scale,
            bits=8,
            first_bit=8 * modifiers.get(f"byte_id_{side}", 0),
            evidence=_SELECTORS if modifiers.get(f"byte_id_{side}") else _evidence(instruction),
            notes=(f"One scale covers {instruction.k // count} positions of k.",),
        )
        return _selected(fragment, f"thread-id-{side}", lanes, modifiers.get(f"thread_id_{side}"))


def _selected(fragment: Fragment, name: str, lanes: int, selector: int | None) -> Fragment:
    """Only `lanes` of each quad are read. With no selector, all that could be are shown, as CuTe does."""
    if lanes == 4:
        return fragment
    if selector is None:
        return fragment.noting(
            f"Only {lanes} of every 4 lanes {'is' if lanes == 1 else 'are'} read; {name} says which."
        )
    read = " or ".join(str(selector * lanes + lane) for lane in range(lanes))
    note = f"With {name} at {selector}, only the lanes with lane % 4 = {read} are read."
    return fragment.noting(note, held=LaneMask(4 - lanes, selector * lanes), evidence=_SELECTORS)


class QuadPairs(Rule):
    """m8n8k4 in f16: four products at once, each on a quad and the quad 16 lanes above it."""

    def fragment(self, instruction: Instruction, operand: str, modifiers: Modifiers) -> Fragment:
        dtype = {"C": instruction.c, "D": instruction.d}.get(operand, "f16")
        axes = {"A": {"m": 8, "k": 4}, "B": {"k": 4, "n": 8}}.get(operand, {"m": 8, "n": 8})
        across, along = input_axes(operand)
        quad: tuple[Digit, ...] = (Digit(4, across),)
        value: tuple[Digit, ...] = (Digit(4, along),)
        if operand in ("A", "B"):
            order = instruction.qualifiers[operand == "B"]
            if order != ("row" if operand == "A" else "col"):
                quad, value = value, quad
        elif dtype == "f16":
            value = (Digit(8, COLUMN),)
        else:
            quad = (Digit(2, COLUMN, 2), Digit(2, ROW))
            value = (Digit(2, COLUMN, 4), Digit(2, ROW, 2), Digit(2, COLUMN))
        return Fragment(
            axes={"block": 4} | axes,
            thread=(Digit(2, across, 4), Digit(4, BLOCK), *quad),
            value=value,
            dtype=dtype,
            bits=find_dtype(dtype).bits,
            evidence=_evidence(instruction),
        )
