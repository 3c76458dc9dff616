"""The forms of mma and wgmma, with the targets on which ptxas takes them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

from .copies import matrix_copies
from .instruction import Instruction
from .nvidia_maps import Mma, QuadPairs, targets_from

_FP8 = "e4m3 e5m2"
_F8F6F4 = "e4m3 e5m2 e3m2 e2m3 e2m1"
_POPC = ("and", "xor")


class _Form(NamedTuple):
    inputs: str  # A and B may each be any of these.
    results: str
    dense: str  # Each shape as M and K, with its oldest target.
    sparse: str = ""
    kind: str = ""
    scale: str = ""
    scales: int = 0


_MMA = (
    _Form("f16", "f32 f16", "16,8,75 16,16,80", "16,16,80 16,32,80"),
    _Form("bf16", "f32", "16,8,80 16,16,80", "16,16,80 16,32,80"),
    _Form("tf32", "f32", "16,4,80 16,8,80", "16,8,80 16,16,80"),
    _Form("f64", "f64", "8,4,80 16,4,90 16,8,90 16,16,90"),
    _Form("s8 u8", "s32", "8,16,75 16,16,80 16,32,80", "16,32,80 16,64,80"),
    _Form("s4 u4", "s32", "8,32,75 16,32,80 16,64,80", "16,64,80 16,128,80"),
    _Form("b1", "s32", "8,128,75 16,128,80 16,256,80"),
    _Form(_FP8, "f32", "16,16,89 16,32,89", "16,64,89"),
    _Form(_FP8, "f16", "16,16,89 16,32,89", "16,64,120"),
    _Form(_F8F6F4, "f32 f16", "16,32,120", "16,64,120", "f8f6f4"),
    _Form(_F8F6F4, "f32", "16,32,120", "16,64,120", "mxf8f6f4", "ue8m0", 1),
    _Form("e2m1", "f32", "16,64,120", "16,128,120", "mxf4", "ue8m0", 2),
    _Form("e2m1", "f32", "16,64,120", "16,128,120", "mxf4nvf4", "ue8m0", 2),
    _Form("e2m1", "f32", "16,64,120", "16,128,120", "mxf4nvf4", "ue4m3", 4),
    _Form("e2m1", "f32", "16,64,120", "16,128,120", "mxf4nvf4", "ue8m0", 4),
)

# Inputs, results and the dense K.
_WGMMA = (
    ("f16", "f32 f16", 16),
    ("bf16", "f32", 16),
    ("tf32", "f32", 8),
    (_FP8, "f32 f16", 32),
    ("s8 u8", "s32", 32),
    ("b1", "s32", 256),
)
_FLOAT_WIDTHS = tuple(range(8, 257, 8))
_INTEGER_WIDTHS = (8, 16, 24, *range(32, 257, 16))


def _cute_type(dtype: str) -> str:
    return {"f32": "float", "f16": "half_t"}.get(dtype, f"float_{dtype}_t")


def _atom(form: _Form, m: int, k: int, oldest: int, sparse: bool, types: tuple[str, str, str]) -> str:
    """CuTe's name, if it has an atom for this form."""
    d, a, b = types
    if form.kind and form.kind != "mxf4":
        arguments = [_cute_type(dtype) for dtype in (a, b, d)]
        arguments += [_cute_type(form.scale), str(k // form.scales)] if form.scale else []
        stem = "SM120_SPARSE" if sparse else "SM120"
        return f"{stem}_16x8x{k}_{'TN_VS' if form.scale else 'TN'}<{', '.join(arguments)}>"
    if sparse or form.kind or (form.inputs == _FP8 and k == 16):
        return ""
    return f"SM{max(oldest, 80)}_{m}x8x{k}_{(d + a + b + d).replace('b1', 'u1').upper()}_TN"


def _mma(form: _Form, shape: str, sparse: bool, types: tuple[str, str, str], popc: str) -> Instruction:
    m, k, oldest = map(int, shape.split(","))
    d, a, b = types
    if popc == "and":
        oldest = 80
    if form.kind == "f8f6f4" and a in _FP8 and b in _FP8 and (d == "f32" or not sparse):
        oldest = 100
    kind = [f"kind::{form.kind}"] if form.kind else []
    if form.scale:
        kind += "block_scale", f"scale_vec::{form.scales}X"
    opcode = "mma.sp::ordered_metadata" if sparse else "mma"
    operand_types = (d, a, b, d, form.scale, popc and f"{popc}.popc")
    words = (opcode, f"sync.aligned.m{m}n8k{k}.row.col", *kind, *operand_types)
    atom = _atom(form, m, k, oldest, sparse, types)
    late = (form.scale, form.scales) == ("ue8m0", 4)
    return Instruction(
        name=".".join(filter(None, words)),
        cute=f"{atom}_{popc.upper()}POPC" if popc else atom,
        family="mma.sp" if sparse else "mma",
        targets=targets_from(oldest),
        specific=oldest >= 100,
        rule=Mma(),
        m=m,
        n=8,
        k=k,
        a=a,
        b=b,
        c=d,
        d=d,
        sparse=sparse,
        scale=form.scale,
        scales=form.scales,
        qualifiers=("row", "col", *kind, *filter(None, [popc])),
        notes=("CUDA 13.0 is too old for this form.",) if late else (),
    )


def _mma_forms() -> Iterator[Instruction]:
    for sparse, form in product((False, True), _MMA):
        inputs, shapes = form.inputs.split(), (form.sparse if sparse else form.dense).split()
        for shape, d, a, b in product(shapes, form.results.split(), inputs, inputs):
            for popc in _POPC if a == "b1" else ("",):
                yield _mma(form, shape, sparse, (d, a, b), popc)


def _volta_forms() -> Iterator[Instruction]:
    orders = product(("row", "col"), ("col", "row"))
    for order, (d, c) in product(orders, (("f32", "f32"), ("f16", "f16"), ("f32", "f16"))):
        letters = "".join("T" if word == "row" else "N" for word in order)
        yield Instruction(
            name=f"mma.sync.aligned.m8n8k4.{'.'.join(order)}.{d}.f16.f16.{c}",
            cute=f"SM70_8x8x4_{d}f16f16{c}_{letters}".replace("f", "F") if c == d else "",
            family="mma",
            targets=targets_from(70),
            rule=QuadPairs(),
            m=8,
            n=8,
            k=4,
            blocks=4,
            a="f16",
            b="f16",
            c=c,
            d=d,
            qualifiers=order,
            notes=("It is made for sm_70. On an H100 it runs without the tensor cores.",),
        )


def _wgmma(n: int, k: int, sparse: bool, d: str, a: str, b: str) -> Instruction:
    atom = f"64x{n}x{k}_{(d + a + b).upper()}_RS{'' if a in ('f16', 'bf16') else '_TN'}"
    types = f"{d}.b1.b1.and.popc" if a == "b1" else f"{d}.{a}.{b}"
    return Instruction(
        name=f"wgmma.mma_async{'.sp' if sparse else ''}.sync.aligned.m64n{n}k{k}.{types}",
        cute="" if a == "b1" else f"SM90::GMMA::SPARSE::GMMA_{atom}" if sparse else f"SM90_{atom}",
        family="wgmma.sp" if sparse else "wgmma",
        targets=targets_from(90, 90),
        specific=True,
        rule=Mma(),
        m=64,
        n=n,
        k=k,
        a=a,
        b=b,
        c=d,
        d=d,
        warps=4,
        sparse=sparse,
        qualifiers=("and",) if a == "b1" else (),
    )


def _wgmma_forms() -> Iterator[Instruction]:
    for sparse, (inputs, results, k) in product((False, True), _WGMMA):
        if not (sparse and inputs == "b1"):
            widths = _INTEGER_WIDTHS if results == "s32" else _FLOAT_WIDTHS
            for d, a, b, n in product(results.split(), inputs.split(), inputs.split(), widths):
                yield _wgmma(n, 2 * k if sparse else k, sparse, d, a, b)


@cache
def nvidia_instructions(opcode: str = "") -> tuple[Instruction, ...]:
    """All of them, or only those of mma, wgmma, ldmatrix or stmatrix."""
    if not opcode:
        return sum(map(nvidia_instructions, ("mma", "wgmma", "ldmatrix", "stmatrix")), ())
    if opcode == "mma":
        return (*_mma_forms(), *_volta_forms())
    if opcode == "wgmma":
        return tuple(_wgmma_forms())
    return tuple(copy for copy in matrix_copies() if copy.family == opcode)
