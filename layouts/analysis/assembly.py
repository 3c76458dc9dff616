"""The one place where layouts and a memory become Accesses, with axes matched and an instruction chosen."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..core.access import DEFAULT_MATRIX, Access, GlobalMatrix, matched
from ..core.digits import xor_table
from ..core.errors import LayoutError, Location, MissingOption
from ..core.layout import Layout
from ..core.memory import Memory, element_bits, first_part
from ..core.wording import either
from ..hardware.arch import Arch, find_arch
from ..hardware.bank_rules import FIRST_SM, check_op
from ..hardware.shared_ops import ROW_BYTES, Op, parse_op
from .vectors import TiledLayout, Unfit, plan

BEST = "best"  # As an op: the default, or an instruction that moves whole matrices where that beats vectors.

_OPERANDS = {frozenset("mk"): "A", frozenset("nk"): "B"}
_KEPT_IN_ONE_CTA = (
    "dims",
    "lanes",
    "slots",
    "name",
    "arch",
    "dtype",
    "evidence",
    "warnings",
    "library",
    "swapped",
)
_DIRECTIONS = {"read": True, "load": True, "write": False, "store": False}


class AccessRequest(NamedTuple):
    """What the user said about one access. All that is None gets its default."""

    layout: Layout
    op: str | None = None
    lane_bytes: int | None = None
    is_load: bool | None = None
    name: str = ""
    operand: str = ""
    location: Location | None = None


class AccessError(LayoutError):
    """A fault of one access, which `name` names."""

    def __init__(self, name: str, error: LayoutError) -> None:
        super().__init__(f"the {name}: {error.problem}")
        self.name, self.error = name, error


@contextmanager
def naming_access(name: str) -> Iterator[None]:
    """An error says which access it is about, if that has a name."""
    try:
        yield
    except LayoutError as error:
        if not name or isinstance(error, MissingOption):
            raise
        raise AccessError(name, error) from None


def assemble(
    requests: Sequence[AccessRequest],
    memory: Memory,
    arch: str | None = None,
    matrix: GlobalMatrix = DEFAULT_MATRIX,
) -> list[Access]:
    """The accesses of one tile. They share one order of its axes."""
    layouts = [checked(request.layout) for request in requests]
    if not isinstance(memory, Memory):
        raise LayoutError("an access needs a Memory; get one from parse_memory")
    layouts, memory = matched(*_in_one_stage(layouts, memory))
    accesses = []
    for request, layout in zip(requests, layouts, strict=True):
        with naming_access(request.name):
            own = request._replace(layout=_in_one_cta(layout, memory))
            accesses.append(replace(_assembled(own, memory.of_one_cta(), arch), matrix=matrix))
    return accesses


def one_stage(layout: Layout) -> Layout:
    """A partition of a CuTe tensor that has stages, in one of them. Any other layout stays."""
    return (layout.partition and layout.partition.stage) or layout


def _in_one_stage(layouts: list[Layout], memory: Memory) -> tuple[list[Layout], Memory]:
    """Partitions are counted on one stage of their own tensor, and on a memory that has no stages."""
    stages = list(map(one_stage, layouts))
    if len(memory.shape) <= 2:
        return stages, memory
    own = next((one.partition.memory for one in stages if one.partition), None)
    if own and all(len(one.shape) == 2 for one in stages) and own.dtype == (memory.dtype or own.dtype):
        first = memory.offsets.reshape(*memory.shape[:2], -1)[..., 0]
        if np.array_equal(own.offsets, first):
            return stages, own
    return layouts, memory


def _in_one_cta(layout: Layout, memory: Memory) -> Layout:
    """Where CTAs split both the tile and the layout, CTA 0's threads over its own part."""
    if not memory.cta_bases or layout.shape != memory.shape:
        return layout
    masks, rank = np.bitwise_or.reduce(memory.cta_bases), len(memory.shape)
    corners = xor_table(memory.cta_bases, rank)
    coords = layout.coords.reshape(layout.ctas, -1, layout.values, rank)
    if layout.ctas != len(corners) or (coords & masks != corners[:, None, None]).any():
        raise LayoutError(
            "this layout reaches parts of the tile that lie in other CTAs' shared memory, which has no "
            "known bank rule; give it the CTAs that the memory has"
        )
    kept = first_part(memory.shape, memory.cta_bases)
    own = np.stack([np.searchsorted(indices, coords[0, ..., axis]) for axis, indices in enumerate(kept)], -1)
    facts = {name: getattr(layout, name) for name in _KEPT_IN_ONE_CTA}
    return Layout.from_table(own, shape=[*map(len, kept)], **facts)


def _assembled(request: AccessRequest, memory: Memory, arch: str | None) -> Access:
    layout, given = request.layout, "" if request.op is None else request.op
    word = given.strip().lower() if isinstance(given, str) else None
    if word is not None and word in ("", BEST, *_DIRECTIONS):
        is_load = _DIRECTIONS.get(word, request.is_load)
        op = _atoms_op(layout, is_load, request.lane_bytes)
        searches = word == BEST or (layout.library == "Triton" and op.is_load and "k" in layout.dims)
    else:
        op, searches = parse_op(given, request.lane_bytes), False
    if request.is_load not in (None, op.is_load):
        raise LayoutError(f"{op} {'reads' if op.is_load else 'writes'}, so it cannot be a {request.name}")
    atom = layout.copy_atom
    if atom and op.kind == "cp.async" and atom.instruction.startswith(op.kind):
        op = parse_op(atom.instruction)
    if atom and atom.exact and op.lane_bytes is None and atom.lane_bytes and not atom.moves_matrices:
        op = parse_op(op, atom.lane_bytes)
    target = _gpu_with(layout, arch, op)
    if atom and atom.registers and op.is_matrix:
        layout = atom.registers
    if memory.assumed_arch and target.vendor == "AMD" and target.family not in ("cdna1", "cdna2", "cdna3"):
        raise MissingOption(
            f"this memory's offsets depend on the target, and were computed for {memory.assumed_arch}; "
            f"to count on {target.name}, give parse_memory the arch that it is compiled for",
            "arch",
        )
    memory = with_dtype(memory, layout)
    # Triton's compiler loads a dot's operand by such an instruction where it can. Elsewhere "best" takes
    # only one that can be counted.
    wider = wider_op(TiledLayout(layout, memory.shape), memory, op, target) if searches else None
    if wider and (layout.library == "Triton" or not wider.tr_bits):
        op = wider
    return Access(
        layout=layout,
        memory=memory,
        instruction=str(op),
        lane_bytes=op.lane_bytes,
        arch=target.name,
        name=request.name,
        operand=request.operand or _OPERANDS.get(frozenset(layout.dims[-2:]), ""),
        location=request.location,
    )


def _atoms_op(layout: Layout, is_load: bool | None, lane_bytes: int | None) -> Op:
    """What the layout's copy atom names, if that goes in this direction; else a plain load or store."""
    atom = layout.copy_atom
    if atom and atom.instruction:
        has_width = not atom.moves_matrices or lane_bytes in (None, ROW_BYTES)
        if has_width and is_load in (None, parse_op(atom.instruction).is_load):
            return parse_op(atom.instruction, lane_bytes)
    return parse_op("st" if is_load is False else "ld", lane_bytes)


def wider_op(cover: TiledLayout, memory: Memory, op: Op, target: Arch) -> Op | None:
    """ldmatrix, stmatrix or gfx950's transposing load, where one fits and plain vectors are narrow."""
    if op.kind not in ("ld", "st") or op.lane_bytes is not None:
        return None
    try:
        plain = plan(cover, memory, op)
    except Unfit:
        return None
    if plain.op.lane_bytes == ROW_BYTES or len(plain.values) <= cover.repeats:
        return None
    others = [Op(f"{op.kind}matrix", None, trans, ROW_BYTES) for trans in (False, True)]
    if op.is_load and memory.bits in (8, 16) and plain.runs.shape[-1] == 1:
        others.append(parse_op(f"ds_read_b64_tr_b{memory.bits}"))
    for other in others:
        with suppress(LayoutError):
            check_op(other, target)
            plan(cover, memory, other)
            return other
    return None


def checked(layout: object) -> Layout:
    if not isinstance(layout, Layout):
        raise LayoutError("an access needs a Layout; get one from parse")
    return layout


def gpu_for(layout: Layout, arch: str | None) -> Arch:
    """The GPU to count for. Its warps must be as wide as the layout's."""
    if (partition := checked(layout).partition) and arch is None:
        arch = layout.arch or partition.arch
    if arch is None and layout.arch is None:
        raise MissingOption("this layout does not name its GPU; give arch, such as sm_90 or gfx942", "arch")
    target = find_arch(layout.arch if arch is None else arch)
    if layout.lanes not in target.waves:
        raise LayoutError(
            f"this layout has {layout.lanes} lanes to a warp, but {target.name} has {either(target.waves)}; "
            "give the arch that it was written for, or parse it with this one"
        )
    return target


def _gpu_with(layout: Layout, arch: str | None, op: Op) -> Arch:
    """The GPU to count for, which must have the instruction."""
    target = gpu_for(layout, arch)
    if arch is None and op.is_matrix and target.vendor == "NVIDIA":  # A fragment is the same on later GPUs.
        target = find_arch(f"sm_{max(target.sm, FIRST_SM[op.kind])}")
    check_op(op, target)
    return target


def with_dtype(memory: Memory, layout: Layout) -> Memory:
    """The memory, with the layout's element type if it has none of its own."""
    dtype = memory.dtype or layout.dtype
    if dtype is None:
        raise MissingOption("banks depend on the element type; give dtype, such as f16", "dtype")
    element_bits(dtype)
    return memory if memory.dtype else replace(memory, dtype=dtype)
