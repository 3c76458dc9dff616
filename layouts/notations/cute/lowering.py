"""What a CuTe layout is for, and the Layout of one that says what threads hold.

CuTe has one type for thread-value layouts and for memories, so only a name or a use tells them apart.
"""

from __future__ import annotations

import re
from math import prod
from typing import Any

import numpy as np

from ...core.access import K_N, with_b_order
from ...core.errors import LayoutError, MissingOption
from ...core.evidence import AS_CUTE
from ...core.kernel import LayoutKind, WrongKind
from ...core.layout import Layout
from ...core.limits import check_axes, check_size
from ...core.memory import Swizzle
from ...core.wording import shape_text
from ...hardware.arch import find_arch
from ..document import Request
from ..warps import target_facts
from . import partitions, tensor_lowering
from .fly import DEFAULT_ARCH
from .partition_calls import fragment
from .shares import Dialect
from .strided import Composed, Strided, with_skipped_axes
from .tensor_lowering import Target
from .tensor_memory import LANE_CELLS
from .tensors import COORDINATES, Tensor
from .terms import Term
from .tiled import MMA_AXES, TiledCopy, TiledMma, TvTable, chosen_operand

_THREAD_NAME = re.compile(r"(?i:thr|val|(?:^|_)tv)|T[Vv]")
_SHARED_NAME = re.compile(r"(?i:smem|shared)|^s[A-Z](?:_?[Ll]ayout\w*)?$")
_SPACES = {"smem": LayoutKind.SHARED, "tmem": LayoutKind.TENSOR}
CuteValue = Term | TiledMma | TiledCopy | Tensor

_MEASURED = "sm_90"  # Every bank rule, that of cp.async too, is known for it.


def names_shared_layout(name: str) -> bool:
    """Whether a name alone says so, as SmemLayoutQ does and SmemTiledCopy does not."""
    return "layout" in name.lower() and bool(_SHARED_NAME.search(name)) and not _THREAD_NAME.search(name)


def kind_of(term: Term, name: str, shape: tuple[int, ...] | None = None) -> LayoutKind:
    """`shape` is the tile that the user says a thread-value layout covers."""
    function = term.function
    if term.space:
        return _SPACES.get(term.space, LayoutKind.UNKNOWN)
    if term.tile is not None or (isinstance(function, Strided) and function.axes):
        return LayoutKind.OWNERSHIP
    if isinstance(function, Swizzle):
        return LayoutKind.SHARED
    if "tmem" in name.lower() and any(stride == LANE_CELLS for _, stride in term.strided.pairs):
        return LayoutKind.TENSOR
    if _THREAD_NAME.search(name):
        return LayoutKind.UNKNOWN
    if _SHARED_NAME.search(name) or (isinstance(function, Composed) and shape in (None, function.mode_sizes)):
        return LayoutKind.SHARED
    return LayoutKind.UNKNOWN


def _check_not_stored(term: Term, name: str, shape: tuple[int, ...] | None) -> None:
    """Refuse a layout of addresses where a thread-value layout is needed."""
    kind = kind_of(term, name, shape)
    if kind is LayoutKind.TENSOR:
        raise _in_tensor_memory("it needs its elements' width; paste the whole print, from tmem_[32b] on")
    if kind is LayoutKind.SHARED:
        certain = term.space or isinstance(term.function, Swizzle)
        otherwise = ". If it maps threads and values, write tv_layout = before it, and give the tile's shape"
        raise WrongKind.memory(name or "this layout", otherwise="" if certain else otherwise)
    if term.space:
        raise LayoutError(
            "this is a tensor, which says where elements are stored and has no threads; give it as a memory"
        )


def check_has_banks(term: Term | Tensor, name: str) -> None:
    """Refuse what cannot be a layout of shared memory."""
    kind = kind_of(term, name) if isinstance(term, Term) else tensor_lowering.kind_of(term)
    if kind is LayoutKind.TENSOR:
        raise _in_tensor_memory("it has no banks")
    if kind is LayoutKind.OWNERSHIP:
        raise WrongKind.ownership(name or "this")


def _in_tensor_memory(consequence: str) -> WrongKind:
    return WrongKind(
        f"this tensor is in tensor memory (TMEM), where a stride of {LANE_CELLS} is the next lane, so "
        f"{consequence}",
        LayoutKind.TENSOR,
    )


def _of_tensor(tensor: Tensor, request: Request, target: Target, **facts: Any) -> Layout:
    kind, name = tensor_lowering.kind_of(tensor), facts["name"] or "this"
    if kind is LayoutKind.SHARED:
        raise WrongKind.memory(name)
    if kind is LayoutKind.UNKNOWN and tensor.lacks:
        raise tensor.lacks.missing()
    if kind is LayoutKind.UNKNOWN and tensor.pointer.space != COORDINATES:
        raise LayoutError(f"{name} is a tensor that is not known to be a partition, so it has no threads")
    if tensor.holding and tensor.holding.instruction:
        _check_target(tensor.holding.instruction, request)
    return tensor_lowering.lowered(tensor, target, request.shape, **facts)


def _check_target(instruction: str, request: Request) -> None:
    from ...hardware.instructions.lookup import find

    find(instruction, request.arch, request.wave)


def as_drawn(thing: CuteValue, operand: str | None) -> CuteValue:
    """What Blackwell's tiled objects give in tensor memory, since their own tiles say little."""
    if isinstance(thing, TiledCopy) and thing.made_for:
        return partitions.by_copy(thing, chosen_operand(operand, thing.operands), thing.made_for)
    if isinstance(thing, TiledMma) and thing.atom.tmem:
        operand = chosen_operand(operand, thing.operands)
        tile = tuple(max(thing.order(axis).size, thing.cover(axis)) for axis in MMA_AXES[operand])
        if not thing.atom.reads_shared(operand):
            return fragment(
                thing, operand, partitions.by_mma(thing, operand, partitions.identity_tensor(tile))
            )
    return thing


def target_of(request: Request, dialect: Dialect) -> Target:
    usual = find_arch(DEFAULT_ARCH if dialect is Dialect.FLY else _MEASURED)
    return Target(dialect, usual_arch=usual.name, **target_facts(request, usual.wave()))


def lowered(
    thing: CuteValue, request: Request, target: Target, notes: tuple[str, ...], **facts: Any
) -> Layout:
    if target.dialect is Dialect.FLY and not (request.arch or request.wave):
        notes += (f"With no target or wave size, FlyDSL is taken to run on waves of {target.lanes} lanes.",)
    thing = as_drawn(thing, request.operand)
    if isinstance(thing, Tensor):
        return _of_tensor(thing, request, target, notes=notes, **facts)
    if isinstance(thing, Term):
        _check_not_stored(thing, facts["name"], request.shape)
        return _layout(_placed(thing, request.shape), target, notes=notes, **facts)
    operand = chosen_operand(request.operand, thing.operands)
    spread = thing.spread(operand)
    if isinstance(thing, TiledCopy):
        sides = (thing.spread(side).places for side in thing.operands[1:] if request.operand is None)
        if any(not np.array_equal(places, spread.places) for places in sides):
            notes += ("This is the reference side; the operands S and D are the source and the destination.",)
        if thing.atom and (side := thing.atom.in_tensor_memory) and operand in ("Ref", side):
            registers = "D" if side == "S" else "S"
            notes += (
                "This is the copy's side in tensor memory, where each thread names its warp's whole "
                f"piece. For the registers, give the operand {registers}.",
            )
        facts |= {"notes": notes, "dtype": thing.element.name if thing.element else None}
        atom = thing.instruction
        if atom and thing.gives_row_addresses(operand):
            atom = atom._replace(registers=_layout(thing.spread("Ref"), target, copy_atom=atom, **facts))
        return _layout(spread, target, copy_atom=atom, **facts)
    if thing.atom.instruction:
        _check_target(thing.atom.instruction, request)
    facts["warnings"] += thing.warnings
    if thing.atom.tmem:
        notes += (f"{operand} is read from shared memory, and CuTe counts each CTA as one thread.",)
    elif thing.atom.reads_shared(operand):
        notes += (f"{operand} is read from shared memory, so CuTe gives every thread the whole tile.",)
    dtype = dict(thing.atom.dtypes).get(operand)
    layout = _layout(spread, target, notes=notes, dtype=dtype, **facts)
    return with_b_order(layout, K_N)


def _placed(term: Term, shape: tuple[int, ...] | None) -> TvTable:
    function = term.function
    if isinstance(function, Swizzle) or len(function.mode_sizes) != 2:
        raise LayoutError(
            f"{term} does not have the two modes of a thread-value layout, thread and value. To see it as "
            "offsets, use `tilescope algebra` or the Compare page's Algebra tab, or give it as a memory"
        )
    if isinstance(function, Strided) and function.axes:
        return _by_coordinates(function, shape)
    places, tile = function.offsets(), shape if term.tile is None else term.tile
    if tile is None:
        operands = ". To see it with its operands, use `tilescope algebra` or Compare's Algebra tab"
        raise MissingOption(
            "a thread-value layout does not say what tile it covers; give the shape, as rows x columns. "
            f"This one reaches {int(places.max()) + 1:,} elements{operands if term.made else ''}",
            "shape",
        )
    check_size(prod(max(length, 1) for length in tile), "elements")
    if places.min() < 0 or places.max() >= prod(tile):
        raise LayoutError(
            f"this layout reaches the elements from {places.min():,} to {places.max():,}, but a "
            f"{shape_text(tile)} tile has {prod(tile):,}, counted from 0"
        )
    return TvTable(places, tile, term.dims)


def _by_coordinates(layout: Strided, shape: tuple[int, ...] | None) -> TvTable:
    """A thread-value layout whose strides count coordinates, and so show their tile."""
    planes = [layout.along(axis).offsets() for axis in with_skipped_axes(layout.axes)]
    reach = tuple(int(plane.max()) + 1 for plane in planes)
    tile = shape or reach
    if len(tile) != len(reach) or min(map(np.min, planes)) < 0 or any(map(int.__gt__, reach, tile)):
        raise LayoutError(f"this layout needs a tile of {shape_text(reach)}, with no coordinate below 0")
    check_size(prod(tile), "elements")
    return TvTable(np.asarray(np.ravel_multi_index(planes, tile, order="F")), tile)


def _layout(spread: TvTable, target: Target, **facts: Any) -> Layout:
    places, tile, dims = spread
    check_axes(len(tile))
    unnamed = ("m", "n") if len(tile) == 2 else tuple(f"mode{i}" for i in range(len(tile)))
    return Layout.from_elements(
        places,
        order="F",
        shape=tile,
        dims=dims or unnamed,
        library="CuTe",
        lanes=target.lanes,
        arch=target.arch,
        evidence=AS_CUTE,
        **facts,
    )
