"""The tcgen05 instructions, as records for the instruction atlas."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import product

from ..instructions.instruction import Instruction
from .geometry import TARGETS
from .placement import DATA_PATHS
from .shapes import KINDS, Mma, describe_ns, legal_ks, legal_ms, legal_ns
from .transfer import PACKING, SHAPES, Transfer, legal_nums

_CUTE_KINDS = {"f16": "F16BF16", "tf32": "TF32", "i8": "S8"}


def _notes(mma: Mma) -> Iterator[str]:
    kind, ns = KINDS[mma.kind], legal_ns(mma.kind, mma.cta_group, mma.ws, mma.sparse)
    yield f"N may be {describe_ns(ns)}. M, N and the types are in the instruction descriptor."
    inputs = kind.inputs[:2] if mma.kind == "f8f6f4" and mma.k_size else kind.inputs
    yield f"A and B: {', '.join(inputs)}. D: {', '.join(kind.outputs)}."
    path = DATA_PATHS[mma.cta_group, mma.m, mma.ws]
    if mma.sparse and path.letter == "B":
        yield "D is in tensor memory, in layout C, which no vendor's table shows."
    else:
        lanes = "16 lanes of each quarter" if path.half_lanes else "all 128 lanes"
        columns = "N" if path.folds == 1 else f"N / {path.folds}"
        each = " of each CTA" if mma.cta_group == 2 else ""
        yield f"D is in tensor memory, in layout {path.letter}: {lanes} and {columns} columns{each}."
    yield "A is in shared or tensor memory, and B in shared memory. One thread issues the instruction."


def _product(mma: Mma) -> Instruction:
    kind = KINDS[mma.kind]
    blocks = kind.blocks[:1] if len(kind.blocks) > 1 else ()  # Only there must the opcode name one.
    opcode = mma.opcode + "".join(f".block{block}" for block in blocks)
    form = "2x1SM_SS" if mma.cta_group == 2 else "SS"
    has_atom = mma.kind in _CUTE_KINDS and not mma.ws and not mma.sparse
    return Instruction(
        name=mma.name.replace(mma.opcode, opcode),
        family="tcgen05",
        targets=mma.targets,
        m=mma.m,
        n=mma.n,
        k=mma.k,
        a=kind.inputs[0],
        b=kind.inputs[0],
        c=kind.outputs[0],
        d=kind.outputs[0],
        warps=4 * mma.cta_group,
        sparse=mma.sparse,
        scale=kind.scales[-1] if kind.scales else "",
        scales=legal_ks(mma.kind)[mma.k_size] // kind.blocks[0] if kind.blocks else 0,
        specific=True,
        qualifiers=tuple(opcode.split(".")[2:]),
        cute=f"SM100_MMA_{_CUTE_KINDS[mma.kind]}_{form}" if has_atom else "",
        notes=tuple(_notes(mma)),
    )


def _copy(transfer: Transfer) -> Instruction:
    lanes, bits = transfer.shape.removesuffix("x2").split("x")
    return Instruction.moving(
        "b32",
        name=transfer.instruction,
        family="tcgen05",
        targets=TARGETS,
        m=transfer.lanes,
        n=transfer.columns,
        specific=True,
        qualifiers=(transfer.shape, f"x{transfer.num}"),
        cute=f"SM100_TMEM_{'LOAD' if transfer.op == 'ld' else 'STORE'}_{lanes}dp{bits}{transfer.num}x",
        notes=(
            *transfer.notes,
            f"With {PACKING[transfer.op]}, a register holds the low halves of two columns.",
        ),
    )


@cache
def entries() -> tuple[Instruction, ...]:
    """Each opcode, M and K at its widest N, then each load and store."""
    products = [
        _product(Mma(kind, m, legal_ns(kind, cta_group, ws, sparse)[-1], cta_group, ws, sparse, k_size))
        for kind, sparse, ws, cta_group in product(KINDS, (False, True), (False, True), (1, 2))
        for m in legal_ms(kind, cta_group, ws, sparse)
        for k_size in range(len(legal_ks(kind, sparse)) if ws or m == 128 * cta_group else 1)
    ]
    copies = [
        Transfer(op, shape, num) for op in ("ld", "st") for shape in SHAPES for num in legal_nums(shape)
    ]
    return (*products, *map(_copy, copies))
