"""Composable Kernel's MfmaSelector and WmmaSelector: types, a shape and a target give an instruction.

The rules are those of xdlops_gemm.hpp and wmma_gemm.hpp. Neither selector checks that the
target has what it names, so choosing an entry and finding its instruction are separate steps here.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from ....core.errors import LayoutError
from ....core.evidence import FOLLOWS_CK
from ....core.layout import Layout
from ....core.wording import plural
from ....hardware.arch import Arch
from ....hardware.instructions.amd_modifiers import format_fields
from ....hardware.instructions.catalogue import instructions
from ....hardware.instructions.instruction import Instruction
from ....hardware.instructions.modifiers import FORMATS

# How CK's source spells each element type.
CK_TYPES = {
    "f64": "double",
    "f32": "float",
    "tf32": "tf32_t",
    "f16": "half_t",
    "bf16": "bhalf_t",
    "s32": "int32_t",
    "s8": "int8_t",
    "s4": "int4_t",
    "e4m3": "f8_t",
    "e5m2": "bf8_t",
    "e2m3": "f6_t",
    "e3m2": "bf6_t",
    "e2m1": "f4_t",
}
MX_TYPES = tuple(FORMATS.values())
EIGHT_BIT, SUB_BYTE = MX_TYPES[:2], MX_TYPES[2:]
MFMA_SHAPES = ((32, 32), (16, 16), (64, 64), (32, 64), (16, 64), (8, 64), (4, 64))
WMMA_TYPES = (
    ("f16", "f16", "f32"),
    ("bf16", "bf16", "f32"),
    ("f16", "f16", "f16"),
    ("bf16", "bf16", "bf16"),
    ("s8", "s8", "s32"),
    ("s4", "s4", "s32"),
    ("f32", "f32", "f32"),
    *((a, b, "f32") for a in EIGHT_BIT for b in EIGHT_BIT),
)
_IN_ENTRY = {"s8": "i8", "s32": "i32", "e4m3": "f8", "e5m2": "bf8", "tf32": "xf32"}
_GFX = {"rdna3": "gfx11", "rdna4": "gfx12", "gfx1250": "gfx12"}
_K_ON_GFX1250 = {"f32": 4, "f16": 32, "bf16": 32, "s8": 64, "e4m3": 64, "e5m2": 64}
# The k that one lane holds in a single-block MFMA, on CDNA1 to CDNA4.
_K_PER_LANE = {
    "f64": (1, 1, 1, 1),
    "f32": (1, 1, 1, 1),
    "tf32": (1, 1, 2, 8),
    "f16": (4, 4, 4, 8),
    "bf16": (2, 4, 4, 8),
    "s8": (4, 4, 8, 16),
    "e4m3": (8, 8, 8, 32),
    "e5m2": (8, 8, 8, 32),
}


class MatrixOp(NamedTuple):
    """An AMD matrix instruction, known by its shape and types."""

    family: str
    m: int
    k: int
    a: str
    b: str
    d: str
    blocks: int = 1
    scaled: bool = False
    scale16: bool = False

    def __str__(self) -> str:
        types = self.a if self.a == self.b else f"{self.a} × {self.b}"
        n = 16 if self.family == "wmma" else self.m
        return f"{self.m}x{n}x{self.k} {types} {self.family.upper()}"

    def everywhere(self) -> list[Instruction]:
        lanes = 32 if self.family == "wmma" else 64
        return [
            found
            for found in instructions()
            if found.lanes == lanes
            and self[:-1]
            == (found.family, found.m, found.k, found.a, found.b, found.d, found.blocks, found.scaled)
            and self.scale16 == ("scale16" in found.name)
        ]

    def on(self, arch: Arch) -> Instruction | None:
        found = next((found for found in self.everywhere() if found.runs_on(arch.name)), None)
        return found and found.on(arch.name)

    def lacking(self, arch: Arch) -> str:
        """A clause that says where it does exist."""
        targets = dict.fromkeys(found.targets[0] for found in self.everywhere())
        return f"{arch.name} has no {self}" + (f" (try {' or '.join(targets)})" if targets else "")


class Selection(NamedTuple):
    """What a selector answers."""

    entry: str  # The enumerator of MfmaInstr or WmmaInstr.
    constants: dict[str, int]  # The members of selected_mfma or selected_wmma.
    arch: Arch
    inputs: tuple[str, str]  # The types that were asked for, which f8f6f4 takes as its formats.
    wanted: MatrixOp | None  # None: the entry is CK's placeholder for what the target cannot do.
    notes: tuple[str, ...] = ()
    refusal: str = ""  # Why the entry issues nothing, although the target has the instruction.

    @property
    def k(self) -> int:
        """KPerXdlops."""
        groups = self.constants["num_input_blks"] if self.constants["is_k_reduction"] else 1
        return groups * self.constants["k_per_blk"]

    def instruction(self) -> Instruction:
        """The instruction that the entry issues, or else the reason there is none."""
        if self.refusal:
            raise LayoutError(self.refusal)
        if self.wanted is None:
            takes = "half_t, bhalf_t" if self.arch.family == "rdna3" else "half_t, bhalf_t, f8_t, bf8_t"
            raise LayoutError(
                f"CK selects its placeholder {self.entry}, which multiplies nothing; "
                f"on {self.arch.name} it takes unscaled 16x16 tiles of {takes} or int8_t"
            )
        if found := self.wanted.on(self.arch):
            return found
        raise LayoutError(
            f"CK selects {self.entry} without checking the target, but {self.wanted.lacking(self.arch)}"
        )

    def layout(self, operand: str | None = None) -> Layout:
        """An operand of that instruction, with B as (k, n)."""
        instruction = self.instruction()
        modifiers = dict(zip(format_fields(instruction).values(), map(_format, self.inputs), strict=False))
        layout = instruction.layout(operand, modifiers)
        chosen = f"CK selects {self.entry}, which is {instruction.name}."
        return replace(layout, notes=(chosen, *self.notes, *layout.notes, FOLLOWS_CK))


def _format(dtype: str) -> int:
    return MX_TYPES.index(dtype) if dtype in MX_TYPES else 0


def _spelled(*types: str) -> str:
    return ", ".join(CK_TYPES.get(name, name) for name in types)


def _check_target(arch: Arch, selector: str, example: str) -> None:
    if arch.vendor != "AMD":
        raise LayoutError(f"{selector} is for AMD's GPUs, and {arch.name} is not one; try {example}")


def select_mfma(
    arch: Arch,
    a: str,
    m: int,
    n: int,
    b: str | None = None,
    single_rate: bool = False,
    scaled: bool = False,
    d: str = "f32",
    scale_block: int | None = None,
) -> Selection:
    """MfmaSelector<a, m, n, b, single_rate, scaled, d, scale_block>. What CK does not compile is an error."""
    b = b or a
    _check_target(arch, "MfmaSelector", "gfx942")
    _check_types(a, b, scaled, mixes=scaled and (m, n) == (16, 16))
    _check_shape(a, b, m, n, single_rate, scaled)
    if d != "f32" and (d != "f16" or a not in EIGHT_BIT or scaled or m != 16):
        raise LayoutError("AccType must be float; only unscaled 16x16 tiles of 8-bit floats take half_t too")
    blocks = (0,) if not scaled else (32, 16) if m == 16 else (32,)
    if scale_block not in (None, *blocks):
        raise LayoutError(f"this entry takes a ScaleBlkSize of {' or '.join(map(str, blocks))}")
    on_gfx1250 = arch.family == "gfx1250" and (m, n) == (16, 16) and (scaled or a in _K_ON_GFX1250)
    if on_gfx1250 or d == "f16" or scale_block == 16:
        return _gfx1250_in_place_of_mfma(arch, a, b, d, single_rate, scaled, scale_block == 16)
    if arch.family in _GFX and ((m, n) == (16, 16) or a == "tf32"):
        return _wmma_in_place_of_mfma(arch, a, b, scaled)
    wanted = _single_block(arch, a, b, m, single_rate, scaled) if n < 64 else _several_blocks(a, m)
    notes = []
    if wanted.blocks > 1:
        issues = m // wanted.m
        notes.append(
            f"CK covers {m}x{n} with {plural(issues, 'issue')} of this {wanted.blocks}-block instruction, "
            f"with CBSZ = {wanted.blocks.bit_length() - 1} and ABID = {'0, then 1' if issues > 1 else 0}: "
            "every block gets the same A, and the blocks lie side by side along n. "
            "The maps show what the registers hold, before that broadcast."
        )
    if a == "tf32" and wanted.a == "f32":
        notes.append(f"{arch.name} has no xf32 instruction, so CK computes tf32_t in full f32.")
    entry = _mfma_entry(wanted)
    if wanted.a == "f32":
        notes.append(f"Up to ROCm 6.4 this entry is called {entry.removesuffix('f32')}xf32; it is plain f32.")
    if wanted.a == "tf32" and arch.family == "cdna4":
        wanted = wanted._replace(a="bf16", b="bf16")
        notes.append(
            f"{arch.name} has no xf32, so CK splits each value into two bf16 and multiplies 3 times."
        )
    return Selection(entry, _mfma_constants(wanted), arch, (a, b), wanted, tuple(notes))


def _check_types(a: str, b: str, scaled: bool, mixes: bool) -> None:
    if a not in _K_PER_LANE and a not in SUB_BYTE:
        known = _spelled(*_K_PER_LANE, *SUB_BYTE)
        raise LayoutError(f"MfmaSelector has no entry for {_spelled(a)}; it takes {known}")
    if a != b and not {a, b} <= set(MX_TYPES if mixes else EIGHT_BIT):
        raise LayoutError(
            f"MfmaSelector has no entry for the pair {_spelled(a, b)}; f8_t and bf8_t mix, "
            "and in a scaled 16x16 tile so do the 6-bit and 4-bit floats"
        )
    if a in SUB_BYTE and not scaled:
        raise LayoutError(
            f"{_spelled(a)} has only scaled entries; make the sixth argument, is_scale_mfma, true"
        )
    if scaled and a not in MX_TYPES:
        raise LayoutError(f"{_spelled(a)} has no scaled entry; only {_spelled(*MX_TYPES)} do")


def _check_shape(a: str, b: str, m: int, n: int, single_rate: bool, scaled: bool) -> None:
    shapes = {"f32": MFMA_SHAPES, "f16": MFMA_SHAPES, "f64": ((16, 16),)}.get(a, MFMA_SHAPES[:2])
    if (m, n) not in shapes:
        known = ", ".join(f"{rows}x{columns}" for rows, columns in shapes)
        raise LayoutError(f"MfmaSelector has no {m}x{n} entry for {_spelled(a)}; it has {known}")
    if scaled and m == 32 and b == "e5m2":
        raise LayoutError("MfmaSelector has no scaled 32x32 entry whose B is bf8_t; use 16x16, or f8_t for B")
    if single_rate and (n == 64 or a == "f64"):
        raise LayoutError(
            f"the {m}x{n} entry for {_spelled(a)} has no single-rate form; make is_single_rate_mfma false"
        )


def _single_block(arch: Arch, a: str, b: str, m: int, single_rate: bool, scaled: bool) -> MatrixOp:
    generation = int(arch.family[-1]) if arch.family.startswith("cdna") else 1
    per_lane = 32 if scaled else _K_PER_LANE[a][min(generation, 3 if single_rate and a != "tf32" else 4) - 1]
    if per_lane == 32:
        a = b = "f8f6f4"
    elif a == "tf32" and per_lane == 1:
        a = b = "f32"
    return MatrixOp("mfma", m, per_lane * 64 // m, a, b, accumulator(a), scaled=scaled)


def _several_blocks(a: str, m: int) -> MatrixOp:
    side = {64: 32, 8: 4}.get(m, m)
    return MatrixOp("mfma", side, _K_PER_LANE[a][0], a, a, "f32", 64 // side)


def accumulator(inputs: str) -> str:
    """The type that an MFMA adds into."""
    return {"f64": "f64", "s8": "s32"}.get(inputs, "f32")


def _in_entry(a: str, b: str) -> str:
    return _IN_ENTRY.get(a, a) + (_IN_ENTRY[b] if a in EIGHT_BIT else "")


def _mfma_entry(wanted: MatrixOp) -> str:
    opcode, m, k = "mfma_scale" if wanted.scaled else "mfma", wanted.m, wanted.k
    inputs = "bf16_1k" if (wanted.a, m * k) == ("bf16", 256) else _in_entry(wanted.a, wanted.b)
    return f"{opcode}_{_IN_ENTRY.get(wanted.d, wanted.d)}_{m}x{m}x{k}{inputs}"


def _mfma_constants(wanted: MatrixOp) -> dict[str, int]:
    # CK takes the sixteen 4x4 blocks together, as one block of 4x64.
    columns, blocks = (64, 1) if wanted.m == 4 else (wanted.m, wanted.blocks)
    groups = 64 // columns
    k_per_lane = wanted.k // groups if wanted.blocks == 1 else wanted.k
    constants = _block_constants(wanted.m, columns, 64, 1 if wanted.a == "f64" else 4, groups, k_per_lane)
    return constants | {"num_output_blks": blocks, "is_k_reduction": wanted.blocks == 1}


def _block_constants(m: int, n: int, wave: int, run: int, groups: int, k_per_lane: int) -> dict[str, int]:
    registers = m * n // wave
    return {
        "group_size": run,
        "num_groups_per_blk": registers // run,
        "num_regs_per_blk": registers,
        "num_threads_per_blk": n,
        "wave_size": wave,
        "num_input_blks": groups,
        "num_output_blks": 1,
        "m_per_blk": m,
        "n_per_blk": n,
        "k_per_blk": k_per_lane,
        "is_k_reduction": True,
    }


def _wmma(a: str, b: str, d: str, k: int = 16) -> MatrixOp:
    signless = {"s8": "iu8", "s4": "iu4"}
    return MatrixOp("wmma", 16, k, signless.get(a, a), signless.get(b, b), d)


def _wmma_entry(wanted: MatrixOp, suffix: str) -> str:
    scale = "scale16_" if wanted.scale16 else "scale_" if wanted.scaled else ""
    inputs = _in_entry(wanted.a, wanted.b)
    return f"wmma_{scale}{_IN_ENTRY.get(wanted.d, wanted.d)}_16x16x{wanted.k}_{inputs}{suffix}"


def _gfx1250_in_place_of_mfma(
    arch: Arch, a: str, b: str, d: str, single_rate: bool, scaled: bool, scale16: bool
) -> Selection:
    if scaled:
        wanted = MatrixOp("wmma", 16, 128, "f8f6f4", "f8f6f4", d, scaled=True, scale16=scale16)
    else:
        k = 128 if a in EIGHT_BIT and not single_rate else _K_ON_GFX1250[a]
        wanted = _wmma(a, b, "s32" if a == "s8" else d, k)
    if arch.family != "gfx1250":
        raise LayoutError(f"these arguments are for another target: {wanted.lacking(arch)}")
    return _in_place_of_mfma(arch, (a, b), wanted, "_gfx125")


def _in_place_of_mfma(arch: Arch, inputs: tuple[str, str], wanted: MatrixOp, suffix: str) -> Selection:
    groups = 1 if arch.family == "rdna3" else 2
    constants = _block_constants(16, 16, 32, 8, groups, wanted.k // groups)
    note = f"{arch.name} has no MFMA, so CK selects a WMMA in its place."
    return Selection(_wmma_entry(wanted, suffix), constants, arch, inputs, wanted, (note,))


def _wmma_in_place_of_mfma(arch: Arch, a: str, b: str, scaled: bool) -> Selection:
    gfx12 = arch.family != "rdna3"
    if not scaled and (a in ("f16", "bf16", "s8") or (gfx12 and a in EIGHT_BIT)):
        return _in_place_of_mfma(arch, (a, b), _wmma(a, b, accumulator(a)), "_gfx12" if gfx12 else "")
    constants = _block_constants(16, 16, 32, 8, 2 if gfx12 else 1, 2)
    return Selection(f"wmma_unsupport_16x16_{_GFX[arch.family]}", constants, arch, (a, b), None)


def select_wmma(arch: Arch, a: str, b: str, d: str, m: int, n: int) -> Selection:
    """WmmaSelector<a, b, d, m, n>. What CK does not compile is an error."""
    _check_target(arch, "WmmaSelector", "gfx1100 or gfx1200")
    if (m, n) != (16, 16):
        raise LayoutError(f"WmmaSelector has no {m}x{n} entry; every WMMA is 16x16")
    if (a, b, d) not in WMMA_TYPES:
        near = [types for types in WMMA_TYPES if types[0] == a] or WMMA_TYPES
        known = ", ".join(f"<{_spelled(*types)}>" for types in near)
        raise LayoutError(f"WmmaSelector has no entry for <{_spelled(a, b, d)}>; it has {known}")
    k = _K_ON_GFX1250.get(a, 16) if arch.family == "gfx1250" or a == "f32" else 16
    wanted, narrow = _wmma(a, b, d, k), d in ("f16", "bf16")
    gfx12 = k != 16 or a in EIGHT_BIT or (arch.family == "rdna4" and not narrow and a != "s4")
    entry, refusal = _wmma_entry(wanted, "_gfx12" if gfx12 else ""), ""
    if arch.family == "rdna4" and narrow:
        refusal = (
            f"CK selects gfx11's {entry}, which is compiled out on {arch.name} and multiplies nothing; "
            f"accumulate in float, or ask for the instruction itself, v_{entry}"
        )
    if a == "s4":
        refusal = (
            f"CK names {entry} only under CK_EXPERIMENTAL_BIT_INT_EXTENSION_INT4, and does not define it; "
            f"ask for the instruction itself, v_{entry}"
        )
    constants = {
        **dict.fromkeys(("m_per_wmma", "n_per_wmma", "num_thread_per_subgroups"), 16),
        "k_per_wmma": k,
        **({"k_per_blk": k // 2} if gfx12 else {}),
        "wave_size": 32,
        "acc_data_size": 2 if narrow else 4,
        "acc_pack_number": 2 if narrow else 1,
        "num_acc_vgprs_per_wave": 8,
        "num_subgroups": 2,
    }
    return Selection(entry, constants, arch, (a, b), wanted, refusal=refusal)
