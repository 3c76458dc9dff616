"""Where AMD's matrix instructions keep their operands."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from ...core.digits import Digit
from ...core.dtypes import find_dtype
from . import amd_modifiers
from .fragment import BLOCK, COLUMN, REGISTER_BITS, ROW, Fragment, LaneMask, input_axes
from .instruction import Instruction, Rule
from .modifiers import FORMATS, SCALE_FORMATS, Modifiers

CALCULATOR = "matches the vendor's code: AMD's Matrix Instruction Calculator 1.3.2"
_CARRIED = "matches the vendor's code: AMD's calculator for CDNA3, whose map IREE or hip-fpsan keep on gfx950"
_CARRIED_UNCHECKED = "assumed: CDNA3's map, since gfx950 takes the same builtin; no source was seen to say so"
_COMPILERS = "matches the vendor's code: AMD's back ends in Triton 3.9 and IREE 3.14"
_WIDE_FORMATS = "matches the vendor's code: Triton 3.9, Composable Kernel and hip-fpsan"
_NARROW_FORMATS = "documented: Composable Kernel's tests and hip-fpsan"
_NEW_SPARSE = "disputed: as in hip-fpsan; AMD's rocke gives A and its index two runs of k a lane, as B has"
_NEW_SPARSE_B = "documented: hip-fpsan alone, which has tests on gfx950 and numbers fp8's k another way"
_GFX1250_HALVES = "matches the vendor's code: Triton 3.9 and AMD's emulator, rocjitsu"
_GFX1250_BYTES = "documented: Composable Kernel's WMMA traits"
_GFX1250_MIXED = "matches the vendor's code: Triton 3.9, Composable Kernel's WMMA traits and rocjitsu"
_GFX1250_SCALES = "matches the vendor's code: Triton 3.9"
_GFX1250_HALF_WAVE = "documented: Composable Kernel's WMMA traits, which choose a half of the wave this way"
_EMULATOR = "documented: AMD's emulator, rocjitsu, alone"

GROUP = 4  # A sparse A keeps two of every four positions along k.
SCALED_K = 32  # The positions of k that share a scale.


def _bits(dtype: str) -> int:
    return find_dtype(dtype).bits


def _is_new_in_gfx950(instruction: Instruction) -> bool:
    """On earlier targets, A never takes more than two registers."""
    if instruction.a == "f8f6f4":
        return True
    stored = instruction.blocks * instruction.m * instruction.k // (2 if instruction.sparse else 1)
    return stored * _bits(instruction.a) > 2 * REGISTER_BITS * instruction.lanes


def _axes(instruction: Instruction, **lengths: int) -> dict[str, int]:
    return ({"block": instruction.blocks} if instruction.blocks > 1 else {}) | lengths


def _input(
    instruction: Instruction, operand: str, dtype: str, groups: int, run: int, evidence: str
) -> Fragment:
    """A, B or the index, where `groups` sets of lanes take turns along k, `run` positions at a time."""
    m, k, (across, along) = instruction.m, instruction.k, input_axes(operand)
    group = GROUP if instruction.sparse and operand != "B" else 1
    fragment = Fragment(
        axes=_axes(instruction, k=k, n=m) if operand == "B" else _axes(instruction, m=m, k=k),
        thread=(Digit(groups, along, run), Digit(instruction.blocks, BLOCK), Digit(m, across)),
        value=(Digit(k // (run * groups), along, run * groups), Digit(run // group, along, group)),
        dtype=dtype,
        bits=_bits(dtype),
        group=group,
        evidence=evidence,
    )
    if operand == "index":
        note = (
            "A slot is the index of k to k + 3: its low 2 bits place the first kept element, "
            "and its high 2 bits the second, in ascending order."
        )
        return fragment.noting(note, bits=4, dtype="u4")
    if group > 1:
        note = "A slot holds the two elements that are kept of k to k + 3. Its coordinate is that first k."
        return fragment.noting(note, bits=2 * fragment.bits)
    return fragment


def _output(
    instruction: Instruction, operand: str, rows: tuple[Digit, ...], value: tuple[Digit, ...], evidence: str
) -> Fragment:
    dtype = instruction.c if operand == "C" else instruction.d
    return Fragment(
        axes=_axes(instruction, m=instruction.m, n=instruction.n),
        thread=(*rows, Digit(instruction.n, COLUMN)),
        value=value,
        dtype=dtype,
        bits=_bits(dtype),
        evidence=evidence,
    )


class Cdna(Rule):
    """MFMA and SMFMAC: 64 lanes, the first M of which run along m or n."""

    modifiers = staticmethod(amd_modifiers.of_cdna)

    def fragment(self, instruction: Instruction, operand: str, modifiers: Modifiers) -> Fragment:
        if operand in ("C", "D"):
            plain = self._accumulator(instruction, operand)
        elif operand in ("sfa", "sfb"):
            plain = self._scale(instruction, operand)
        elif instruction.a == "f8f6f4":
            plain = self._formatted(instruction, operand, modifiers)
        else:
            plain = self._factor(instruction, operand)
        return amd_modifiers.on_cdna(instruction, operand, plain, modifiers)

    @staticmethod
    def _evidence(instruction: Instruction) -> str:
        if instruction.generation != "cdna4":
            return CALCULATOR
        if _is_new_in_gfx950(instruction):
            return _NEW_SPARSE_B if instruction.sparse else _COMPILERS
        return _CARRIED_UNCHECKED if instruction.sparse and _bits(instruction.a) == 8 else _CARRIED

    def _factor(self, instruction: Instruction, operand: str) -> Fragment:
        groups = 64 // (instruction.m * instruction.blocks)
        run, evidence = instruction.k // groups, self._evidence(instruction)
        if instruction.sparse and _is_new_in_gfx950(instruction):
            run, evidence = (run // 2, evidence) if operand == "B" else (run, _NEW_SPARSE)
        dtype = instruction.b if operand == "B" else instruction.a
        return _input(instruction, operand, dtype, groups, run, evidence)

    def _formatted(self, instruction: Instruction, operand: str, modifiers: Modifiers) -> Fragment:
        """A lane has 32 values: two runs of 16 bytes, or one run of a narrower format."""
        name, note = amd_modifiers.format_of(instruction, operand, modifiers)
        dtype, groups = FORMATS[name], 64 // instruction.m
        if _bits(dtype) < 8:
            return _input(instruction, operand, dtype, groups, 32, _NARROW_FORMATS).noting(note)
        other = (
            "IREE gives a lane one run of 32 instead. That is harmless only while A and B are "
            "equally wide and no scale varies along k."
        )
        return _input(instruction, operand, dtype, groups, 16, _WIDE_FORMATS).noting(note, other)

    def _accumulator(self, instruction: Instruction, operand: str) -> Fragment:
        m, blocks, sets = instruction.m, instruction.blocks, 64 // instruction.m
        value: tuple[Digit, ...]
        if instruction.d == "f64":
            down = sets // blocks
            rows, value = (Digit(down, ROW), Digit(blocks, BLOCK)), (Digit(m // down, ROW, down),)
        else:  # Four rows at a time go to the sets of lanes in turn, and then on to the next block.
            down = min(sets, m // 4)
            rows = (Digit(sets // down, BLOCK), Digit(down, ROW, 4))
            value = (
                Digit(blocks * down // sets, BLOCK),
                Digit(m // (4 * down), ROW, 4 * down),
                Digit(4, ROW),
            )
        return _output(instruction, operand, rows, value, self._evidence(instruction))

    @staticmethod
    def _scale(instruction: Instruction, operand: str) -> Fragment:
        m, count, (across, along) = instruction.m, instruction.scales, input_axes(operand)
        return Fragment(
            axes={"m": m, "k_block": count} if operand == "sfa" else {"k_block": count, "n": m},
            thread=(Digit(count, along), Digit(m, across)),
            value=(),
            dtype=instruction.scale,
            bits=8,
            evidence=_WIDE_FORMATS,
            notes=(
                f"One scale covers {SCALED_K} positions of k, and 127 means 1.0. "
                "With fp8 or bf8, a lane's scale is not that of all its own data.",
            ),
        )


class Rdna3(Rule):
    """Every 16 lanes hold all of A and all of B; the rows of D go to the sets of 16 in turn."""

    modifiers = staticmethod(amd_modifiers.of_rdna)

    def fragment(self, instruction: Instruction, operand: str, modifiers: Modifiers) -> Fragment:
        sets = instruction.lanes // 16
        if operand in ("C", "D"):
            plain = _output(
                instruction, operand, (Digit(sets, ROW),), (Digit(16 // sets, ROW, sets),), CALCULATOR
            )
            plain = plain.noting(pitch=REGISTER_BITS)
        else:
            plain = _input(instruction, operand, instruction.a, 1, 16, CALCULATOR)
            note = "Every 16 lanes hold a full copy, and all copies must be filled alike."
            plain = plain.noting(note, thread=(Digit(sets, None), *plain.thread))
        return amd_modifiers.on_rdna(instruction, operand, plain, modifiers)


class Rdna4(Rule):
    """Two sets of 16 lanes share k, or the rows of D. Wave64 cuts each lane's values in two."""

    modifiers = staticmethod(amd_modifiers.of_rdna)

    def fragment(self, instruction: Instruction, operand: str, modifiers: Modifiers) -> Fragment:
        plain = self._wave32(instruction, operand)
        if instruction.lanes == 64:
            # The index goes with its A.
            leader = self._wave32(instruction, "A") if operand == "index" else plain
            plain = self._halved(plain) if leader.registers > 1 else self._left_whole(plain)
        return amd_modifiers.on_rdna(instruction, operand, plain, modifiers)

    @staticmethod
    def _wave32(instruction: Instruction, operand: str) -> Fragment:
        if operand in ("C", "D"):
            return _output(instruction, operand, (Digit(2, ROW, 8),), (Digit(8, ROW),), CALCULATOR)
        dtype = instruction.b if operand == "B" else instruction.a
        runs = 2 if _bits(dtype) == 16 else 1
        fragment = _input(instruction, operand, dtype, 2, instruction.k // (2 * runs), CALCULATOR)
        if runs == 2 and instruction.k == 16:
            return fragment.noting(
                "Triton, IREE and Composable Kernel give a lane 8 neighbours along k instead. "
                "That renumbers k, and gives the same product as long as A and B agree."
            )
        return fragment

    @staticmethod
    def _halved(fragment: Fragment) -> Fragment:
        slowest, *fast = fragment.value_digits
        half = slowest.size // 2
        upper = Digit(2, slowest.axis, slowest.step * half)
        return fragment.noting(thread=(upper, *fragment.thread), value=(slowest._replace(size=half), *fast))

    @staticmethod
    def _left_whole(fragment: Fragment) -> Fragment:
        note = "It fits one register of 32 lanes, so lanes 32 to 63 hold nothing."
        return fragment.noting(note, thread=(Digit(2, None), *fragment.thread), held=LaneMask(32, 0))


class Gfx1250(Rule):
    """Two sets of 16 lanes share k, or the rows of D. A second 16 rows follow in further registers."""

    modifiers = staticmethod(amd_modifiers.of_gfx1250)

    def absent(self, instruction: Instruction) -> Mapping[str, str]:
        reason = "is unknown: AMD's emulator and its ISA guide differ on gfx1250's sparse forms"
        return dict.fromkeys(instruction.roles, reason) if instruction.sparse else {}

    def fragment(self, instruction: Instruction, operand: str, modifiers: Modifiers) -> Fragment:
        if operand in ("sfa", "sfb"):
            return self._scale(instruction, operand, modifiers)
        if operand in ("C", "D"):
            evidence = {"f64": _EMULATOR, "f8f6f4": _GFX1250_MIXED, "e2m1": _GFX1250_MIXED}
            value = (Digit(instruction.m // 16, ROW, 16), Digit(8, ROW))
            plain = _output(
                instruction, operand, (Digit(2, ROW, 8),), value, evidence.get(instruction.a, _COMPILERS)
            )
        else:
            plain = self._factor(instruction, operand, modifiers)
        return amd_modifiers.on_rdna(instruction, operand, plain, modifiers)

    @staticmethod
    def _factor(instruction: Instruction, operand: str, modifiers: Modifiers) -> Fragment:
        dtype, notes = instruction.b if operand == "B" else instruction.a, []
        if dtype == "f8f6f4":
            name, note = amd_modifiers.format_of(instruction, operand, modifiers)
            dtype, notes = FORMATS[name], [note]
        bits = _bits(dtype)
        if bits < 8:
            run, evidence = 32, _GFX1250_MIXED if bits == 4 else _EMULATOR
        elif instruction.a == "f8f6f4":
            run, evidence = 16, _GFX1250_MIXED
        elif bits == 8:
            run, evidence = 8, _GFX1250_BYTES
            notes.append(
                "AMD's emulator gives a lane runs of 16 instead, which renumbers k alike in A and B."
            )
        elif bits == 16:
            run, evidence = 8, _GFX1250_HALVES
            notes.append("IREE gives a lane one run of 16 instead, which renumbers k alike in A and B.")
        else:
            run, evidence = 2, _COMPILERS if bits == 32 else _EMULATOR
        tile = _input(replace(instruction, m=16), operand, dtype, 2, run, evidence).noting(*notes)
        if operand == "B":
            return tile
        value = (Digit(instruction.m // 16, ROW, 16), *tile.value)
        return tile.noting(axes={"m": instruction.m, "k": instruction.k}, value=value)

    @staticmethod
    def _scale(instruction: Instruction, operand: str, modifiers: Modifiers) -> Fragment:
        """A lane has all the scales of one row of A, or of one column of B."""
        field, count = f"matrix_{operand[-1]}_scale", instruction.scales
        lines, (across, along) = instruction.m if operand == "sfa" else instruction.n, input_axes(operand)
        fragment = Fragment(
            axes={"m": lines, "k_block": count} if operand == "sfa" else {"k_block": count, "n": lines},
            thread=(Digit(32 // lines, None), Digit(lines, across)),
            value=(Digit(count, along),),
            dtype=list(SCALE_FORMATS.values())[modifiers.get(f"{field}_fmt", 0)],
            bits=8,
            evidence=_GFX1250_SCALES,
            notes=(f"One scale covers {instruction.k // count} positions of k.",),
        )
        if lines == 32:
            return fragment
        half = modifiers.get(field, 0)
        note = f"With {field} at {half}, only lanes {16 * half} to {16 * half + 15} are read."
        return fragment.noting(note, held=LaneMask(16, 16 * half), evidence=_GFX1250_HALF_WAVE)
