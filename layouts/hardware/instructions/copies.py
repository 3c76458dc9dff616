"""The instructions that move fragments between shared memory and registers."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from ...core.digits import Digit
from ..shared_ops import ROW_BYTES
from .fragment import BLOCK, COLUMN, ROW, Fragment, LaneMask
from .instruction import Instruction, Rule
from .modifiers import Modifiers
from .nvidia_maps import CUTE, targets_from

_CUTE_READ = "documented: the copy atoms of CUTLASS's CuTe for sm_100"
_AS_BYTES = "assumed: the map of the .b8 form, since each element gets a byte; CUTLASS has no atom for it"
_TWO_SOURCES = "documented: AMD's FlyDSL and its emulator, rocjitsu, agree"
_ONE_SOURCE = "assumed: the rule of the 8- and 16-bit forms, which a single source extends to this one"
_PADDED = ("b8x16.b4x16_p64", "b8x16.b6x16_p32")

# Opcode, shape, types, counts, whether it transposes, and the oldest target.
_MATRIX_COPIES = (
    ("ldmatrix", "m8n8", ("b16",), (1, 2, 4), (False, True), 75),
    ("stmatrix", "m8n8", ("b16",), (1, 2, 4), (False, True), 90),
    ("ldmatrix", "m16n16", ("b8", *_PADDED), (1, 2), (True,), 100),
    ("ldmatrix", "m8n16", _PADDED, (1, 2, 4), (False,), 100),
    ("stmatrix", "m16n8", ("b8",), (1, 2, 4), (True,), 100),
)


def _bits(instruction: Instruction) -> int:
    return int(instruction.d.removeprefix("b"))


class MatrixCopy(Rule):
    """ldmatrix and stmatrix. Rows and columns are those of memory, where a row is 16 bytes."""

    def fragment(self, instruction: Instruction, operand: str, modifiers: Modifiers) -> Fragment:
        count, rows, columns = instruction.blocks, instruction.m, instruction.n
        evidence = CUTE if _bits(instruction) == 16 else _CUTE_READ
        if rows == 16 and instruction.name.endswith(_PADDED):
            evidence = _AS_BYTES
        if operand == "address":
            given = count * rows
            note = f"Lanes 0 to {given - 1} each give the address of one 16-byte row."
            if given < 32 and "sm_75" in instruction.targets:
                note += " On sm_75, the others must hold valid addresses too."
            return Fragment(
                axes={"matrix": count, "row": rows},
                thread=(Digit(32 // given, None), Digit(count, 0), Digit(rows, 1)),
                value=(),
                dtype="u32",
                bits=32,
                held=LaneMask(32 - given, 0),
                evidence=evidence,
                notes=(note,),
            )
        # Four neighbouring lanes share a row, or with .trans a column.
        along, across = (ROW, COLUMN) if "trans" in instruction.qualifiers else (COLUMN, ROW)
        shape = rows, columns
        run = shape[along] // 4
        return Fragment(
            axes={"matrix": count, "row": rows, "col": columns},
            thread=(Digit(8, across), Digit(4, along, run)),
            value=(Digit(count, BLOCK), Digit(shape[across] // 8, across, 8), Digit(run, along)),
            dtype=f"u{_bits(instruction)}",
            bits=_bits(instruction),
            evidence=evidence,
            notes=(f"Lane {rows} × matrix + row gives the address of that row in memory.",),
        )


def _atom(opcode: str, shape: str, dtype: str, count: int, trans: bool) -> str:
    """CuTe's name for it."""
    if shape == "m8n8":
        target, verb = ("SM75", "LDSM") if opcode == "ldmatrix" else ("SM90", "STSM")
        return f"{target}_U16x{2 * count}_{verb}_T" if trans else f"{target}_U32x{count}_{verb}_N"
    if shape == "m8n16":
        return f"SM100_SU{4 if dtype == _PADDED[0] else 6}_DU8x16_x{count}_LDSM_N"
    return f"SM100_U8x{4 * count}_STSM_T" if opcode == "stmatrix" else ""


def matrix_copies() -> Iterator[Instruction]:
    for opcode, shape, dtypes, counts, transposes, oldest in _MATRIX_COPIES:
        for dtype, count, trans in product(dtypes, counts, transposes):
            qualifiers = (f"x{count}", "trans") if trans else (f"x{count}",)
            padded = "In memory, a row is 16 packed elements and padding; each gets a byte of a register."
            yield Instruction.moving(
                "b16" if dtype == "b16" else "b8",
                name=".".join((opcode, "sync.aligned", shape, *qualifiers, "shared", dtype)),
                cute=_atom(opcode, shape, dtype, count, trans),
                family=opcode,
                targets=targets_from(oldest),
                specific=oldest == 100,
                rule=MatrixCopy(),
                m=16 if shape == "m16n16" else 8,
                n=ROW_BYTES // (2 if dtype == "b16" else 1),
                blocks=count,
                qualifiers=qualifiers,
                notes=(padded,) if dtype in _PADDED else (),
            )


class TransposingRead(Rule):
    """ds_read_tr: each lane addresses a few elements, and every 16 lanes deal theirs out in turn."""

    def fragment(self, instruction: Instruction, operand: str, modifiers: Modifiers) -> Fragment:
        count, bits = instruction.n, _bits(instruction)
        return Fragment(
            axes={"address_lane": 64, "element": count},
            thread=(Digit(4, ROW, 16), Digit(16 // count, ROW), Digit(count, COLUMN)),
            value=(Digit(count, ROW, 16 // count),),
            dtype={6: "e2m3"}.get(bits, f"u{bits}"),
            bits=bits,
            evidence=_TWO_SOURCES if bits >= 8 else _ONE_SOURCE,
            notes=(f"A row is the {count} elements at the address that one lane gives.",),
        )


def transposing_reads(prefix: str) -> Iterator[Instruction]:
    for bits, total, vector in ((16, 64, "v4i16"), (8, 64, "v2i32"), (6, 96, "v3i32"), (4, 64, "v2i32")):
        yield Instruction.moving(
            f"b{bits}",
            name=f"ds_read_b{total}_tr_b{bits}",
            builtin=f"{prefix}ds_read_tr{bits}_b{total}_{vector}",
            family="ds_read_tr",
            targets=("gfx950",),
            rule=TransposingRead(),
            m=64,
            n=total // bits,
            lanes=64,
        )
