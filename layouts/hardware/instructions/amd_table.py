"""AMD's matrix instructions. Cycles are the calculator's, and for gfx950 those of LLVM's scheduling model."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import product
from typing import NamedTuple

from ..arch import ARCHS
from .amd_maps import SCALED_K, Cdna, Gfx1250, Rdna3, Rdna4
from .copies import transposing_reads
from .instruction import Instruction

BUILTIN = "__builtin_amdgcn_"
_TYPES = {"i8": "s8", "i32": "s32", "xf32": "tf32", "fp8": "e4m3", "bf8": "e5m2", "f4": "e2m1"}
_EIGHT_BIT = "fp8_fp8 fp8_bf8 bf8_fp8 bf8_bf8"


class _Mfma(NamedTuple):
    inputs: str
    depth: int  # The positions of k that one lane covers.
    single: str  # The CDNA generations that have its single-block forms.
    blocked: str = ""  # The CDNA generations that have its multi-block forms.
    family: str = "mfma"


_CDNA = (
    _Mfma("f32", 1, "1234", "1234"),
    _Mfma("f16", 4, "1234", "1234"),
    _Mfma("bf16", 2, "12", "12"),
    _Mfma("bf16_1k", 4, "234", "234"),
    _Mfma("i8", 4, "12", "1234"),
    _Mfma("f64", 1, "234", "234"),
    _Mfma("xf32", 2, "3"),
    _Mfma(f"i8 {_EIGHT_BIT}", 8, "34"),
    _Mfma("f16 bf16", 8, "4"),
    _Mfma("i8", 16, "4"),
    _Mfma("f8f6f4", 32, "4"),
    _Mfma("f16 bf16", 8, "34", family="smfmac"),
    _Mfma(f"i8 {_EIGHT_BIT}", 16, "34", family="smfmac"),
    _Mfma("f16 bf16", 16, "4", family="smfmac"),
    _Mfma(f"i8 {_EIGHT_BIT}", 32, "4", family="smfmac"),
)

# Family, K, the types of D, those of the inputs, and cycles. "same" is the inputs' own type.
_WMMA: dict[str, tuple[tuple[str, int, str, str, int | None], ...]] = {
    "rdna3": (
        ("wmma", 16, "f32 same", "f16 bf16", 32),
        ("wmma", 16, "i32", "iu8", 32),
        ("wmma", 16, "i32", "iu4", 16),
    ),
    "rdna4": (
        ("wmma", 16, "f32 same", "f16 bf16", 16),
        ("wmma", 16, "f32", _EIGHT_BIT, 8),
        ("wmma", 16, "i32", "iu8 iu4", 8),
        ("wmma", 32, "i32", "iu4", 8),
        ("swmmac", 32, "f32 same", "f16 bf16", 16),
        ("swmmac", 32, "f32", _EIGHT_BIT, 8),
        ("swmmac", 32, "i32", "iu8 iu4", 8),
        ("swmmac", 64, "i32", "iu4", 8),
    ),
    "gfx1250": (
        ("wmma", 4, "same", "f32 f64", None),
        ("wmma", 32, "f32 same", "f16 bf16", None),
        ("wmma", 32, "bf16f32", "bf16", None),
        ("wmma", 64, "i32", "iu8", None),
        ("wmma", 64, "f32 f16", _EIGHT_BIT, None),
        ("wmma", 128, "f32 f16", _EIGHT_BIT, None),
        ("wmma", 128, "f32", "f8f6f4 f4", None),
        ("wmma_scale", 128, "f32", "f8f6f4 f4", None),
        ("wmma_scale16", 128, "f32", "f8f6f4 f4", None),
        ("swmmac", 64, "f32 same", "f16 bf16", None),
        ("swmmac", 64, "bf16f32", "bf16", None),
        ("swmmac", 128, "i32", "iu8", None),
        ("swmmac", 128, "f32 f16", _EIGHT_BIT, None),
    ),
}
_WMMA_RULES = {"rdna3": Rdna3(), "rdna4": Rdna4(), "gfx1250": Gfx1250()}


@cache
def _targets(generation: str) -> tuple[str, ...]:
    return tuple(name for name, arch in ARCHS.items() if arch.family == generation)


def _input_types(inputs: str) -> tuple[str, str]:
    words = [_TYPES.get(word, word) for word in inputs.removesuffix("_1k").split("_")]
    return words[0], words[-1]


def _cdna_shapes(row: _Mfma, generation: str) -> Iterator[tuple[int, int, int]]:
    """M, K and blocks."""
    if generation in row.single:
        yield from ((m, row.depth * 64 // m, 1) for m in ((16,) if row.inputs == "f64" else (32, 16)))
    if generation in row.blocked:
        yield from [(4, 4, 4)] if row.inputs == "f64" else ((m, row.depth, 64 // m) for m in (32, 16, 4))


def _cdna_cycles(inputs: str, m: int, blocks: int, generation: str) -> int:
    if inputs == "f64":
        return 16 if m == 4 else 64 if generation == "4" else 32
    doubled = generation >= "3" and blocks == 1 and inputs not in ("f32", "f8f6f4")
    return m if doubled else 2 * m


def _mfma(row: _Mfma, inputs: str, generation: str, m: int, k: int, blocks: int) -> Instruction:
    result = {"i8": "i32", "f64": "f64"}.get(inputs, "f32")
    stem = f"{row.family}_{result}_{m}x{m}x{k}"
    # CDNA3 respelled the mnemonics. A builtin keeps the spelling of the first generation that had it.
    old = stem + inputs
    new = (f"{stem}_{blocks}b_" if blocks > 1 else f"{stem}_") + inputs.removesuffix("_1k")
    a, b = _input_types(inputs)
    d = _TYPES.get(result, result)
    notes: tuple[str, ...] = ()
    if generation == "3" and a in ("e4m3", "e5m2"):
        notes = ("On CDNA3, fp8 and bf8 are AMD's own FNUZ encodings, not OCP's.",)
    elif inputs == "f8f6f4":
        notes = ("It takes half the cycles when neither input is an 8-bit format.",)
    return Instruction(
        name=f"v_{new if generation >= '3' else old}",
        builtin=BUILTIN + (old if row.blocked else new),
        family=row.family,
        targets=_targets(f"cdna{generation}"),
        rule=Cdna(),
        m=m,
        n=m,
        k=k,
        blocks=blocks,
        a=a,
        b=b,
        c=d,
        d=d,
        lanes=64,
        sparse=row.family == "smfmac",
        cycles=_cdna_cycles(inputs, m, blocks, generation),
        notes=notes,
    )


def _with_scales(plain: Instruction) -> tuple[Instruction, Instruction]:
    """Both mnemonics come from one builtin: constant zero scales give the plain one."""
    name = plain.name.replace("mfma", "mfma_scale")
    plain = replace(plain, builtin=BUILTIN + name.removeprefix("v_"))
    return replace(plain, name=name, scale="ue8m0", scales=plain.k // SCALED_K), plain


def _cdna(generation: str) -> Iterator[Instruction]:
    for row in _CDNA:
        for inputs, shape in product(row.inputs.split(), _cdna_shapes(row, generation)):
            instruction = _mfma(row, inputs, generation, *shape)
            yield from _with_scales(instruction) if inputs == "f8f6f4" else [instruction]


def _wmma(generation: str) -> Iterator[Instruction]:
    targets = _targets(generation)
    for opcode, k, results, all_inputs, cycles in _WMMA[generation]:
        for inputs, result, lanes in product(all_inputs.split(), results.split(), ARCHS[targets[0]].waves):
            result = inputs if result == "same" else result
            m = 32 if inputs == "f4" else 16
            stem = f"{opcode}_{result}_{m}x16x{k}_{inputs}"
            suffix = "" if generation == "gfx1250" else f"_w{lanes}"
            if (generation, opcode) == ("rdna4", "wmma"):
                suffix += "_gfx12"
            a, b = _input_types(inputs)
            d, c = ("bf16", "f32") if result == "bf16f32" else (_TYPES.get(result, result),) * 2
            scales = {"wmma_scale": k // 32, "wmma_scale16": k // 16}.get(opcode, 0)
            yield Instruction(
                name=f"v_{stem}",
                builtin=BUILTIN + stem + suffix,
                family=opcode.partition("_")[0],
                targets=("gfx1251",) if inputs == "f64" else targets,
                rule=_WMMA_RULES[generation],
                m=m,
                n=16,
                k=k,
                a=a,
                b=b,
                c=c,
                d=d,
                lanes=lanes,
                sparse=opcode == "swmmac",
                scale="ue8m0" if scales else "",
                scales=scales,
                cycles=cycles,
            )


@cache
def amd_instructions() -> tuple[Instruction, ...]:
    cdna = [instruction for generation in "1234" for instruction in _cdna(generation)]
    wmma = [instruction for generation in _WMMA for instruction in _wmma(generation)]
    return (*cdna, *transposing_reads(BUILTIN), *wmma)
