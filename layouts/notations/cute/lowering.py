"""What a CuTe layout is for, and the Layout of one that says what threads hold.

Threads and memories share one type, so the signs are around it.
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
from .strided import Composed
from .terms import Term
from .tiled import TiledCopy, TiledMma, TvTable, chosen_operand

_THREAD_NAME = re.compile(r"(?i:thr|val|(?:^|_)tv)|T[Vv]")
_SHARED_NAME = re.compile(r"(?i:smem|shared)|^s[A-Z](?:_?[Ll]ayout\w*)?$")
_TMEM_LANE = 1 << 16  # The stride from one lane of tensor memory to the next.
_SPACES = {"smem": LayoutKind.SHARED, "tmem": LayoutKind.TENSOR}
CuteValue = Term | TiledMma | TiledCopy

_WARP = 32


def names_shared_layout(name: str) -> bool:
    """Whether a name alone says so, as SmemLayoutQ does and SmemTiledCopy does not."""
    return "layout" in name.lower() and bool(_SHARED_NAME.search(name)) and not _THREAD_NAME.search(name)


def kind_of(term: Term, name: str, shape: tuple[int, ...] | None = None) -> LayoutKind:
    """`shape` is the tile that the user says a thread-value layout covers."""
    function = term.function
    if term.space:
        return _SPACES.get(term.space, LayoutKind.UNKNOWN)
    if term.tile is not None:
        return LayoutKind.OWNERSHIP
    if isinstance(function, Swizzle):
        return LayoutKind.SHARED
    if "tmem" in name.lower() and any(stride == _TMEM_LANE for _, stride in term.strided.pairs):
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
        raise _in_tensor_memory("it has no threads")
    if kind is LayoutKind.SHARED:
        certain = term.space or isinstance(term.function, Swizzle)
        otherwise = ". If it maps threads and values, write tv_layout = before it, and give the tile's shape"
        raise WrongKind.memory(name or "this layout", otherwise="" if certain else otherwise)
    if term.space:
        raise LayoutError(
            "this is a tensor, which says where elements are stored and has no threads; give it as a memory"
        )


def check_has_banks(term: Term, name: str) -> None:
    """Refuse what cannot be a layout of shared memory."""
    kind = kind_of(term, name)
    if kind is LayoutKind.TENSOR:
        raise _in_tensor_memory("it has no banks")
    if kind is LayoutKind.OWNERSHIP:
        raise WrongKind.ownership(name or "this")


def _in_tensor_memory(consequence: str) -> WrongKind:
    return WrongKind(
        f"this tensor is in tensor memory (TMEM), where a stride of {_TMEM_LANE} is the next lane, so "
        f"{consequence}; describe the buffer as in tmem(accumulator, 128x256, f32)",
        LayoutKind.TENSOR,
    )


def lowered(thing: CuteValue, request: Request, notes: tuple[str, ...], **facts: Any) -> Layout:
    if isinstance(thing, Term):
        _check_not_stored(thing, facts["name"], request.shape)
        return _layout(_placed(thing, request.shape), request, notes=notes, **facts)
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
        facts |= {"notes": notes, "dtype": thing.dtype}
        atom = thing.instruction
        if atom and atom.moves_matrices and operand == ("S" if atom.instruction.startswith("ld") else "D"):
            atom = atom._replace(registers=_layout(thing.spread("Ref"), request, copy_atom=atom, **facts))
        return _layout(spread, request, copy_atom=atom, **facts)
    if thing.atom.instruction:
        from ...hardware.instructions.lookup import find

        find(thing.atom.instruction, request.arch, request.wave)  # It must run on that target.
    if thing.atom.threads.size > 1 and not thing.atom.layouts[operand].offsets()[:, 0].any():
        notes += (f"{operand} is read from shared memory, so CuTe gives every thread the whole tile.",)
    dtype = dict(thing.atom.dtypes).get(operand)
    layout = _layout(spread, request, notes=notes, dtype=dtype, **facts)
    return with_b_order(layout, K_N)


def _placed(term: Term, shape: tuple[int, ...] | None) -> TvTable:
    function = term.function
    if isinstance(function, Swizzle) or len(function.mode_sizes) != 2:
        raise LayoutError(
            f"{term} does not have the two modes of a thread-value layout, thread and value. To see it as "
            "offsets, use `tilescope algebra` or the Compare page's Algebra tab, or give it as a memory"
        )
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


def _layout(spread: TvTable, request: Request, **facts: Any) -> Layout:
    places, tile, dims = spread
    arch = None if request.arch is None else find_arch(request.arch)
    check_axes(len(tile))
    if request.wave not in (None, 32, 64):
        raise LayoutError(f"a warp has 32 or 64 lanes, not {request.wave}")
    unnamed = ("m", "n") if len(tile) == 2 else tuple(f"mode{i}" for i in range(len(tile)))
    return Layout.from_elements(
        places,
        order="F",
        shape=tile,
        dims=dims or unnamed,
        library="CuTe",
        lanes=arch.wave(request.wave) if arch else request.wave or _WARP,
        arch=arch.name if arch else None,
        evidence=AS_CUTE,
        **facts,
    )
