"""From CuTe's thread-value layouts, TiledMMAs and TiledCopies to a Layout."""

from __future__ import annotations

from math import prod
from typing import Any

import numpy as np

from ...core.access import K_N, with_b_order
from ...core.errors import LayoutError, MissingOption
from ...core.evidence import AS_CUTE
from ...core.layout import Layout
from ...core.limits import check_axes, check_size
from ...core.memory import Swizzle
from ...core.wording import shape_text
from ...hardware.arch import find_arch
from ..document import Request
from .kinds import check_not_stored
from .terms import Term
from .tiled import Spread, TiledCopy, TiledMma, chosen_operand

Thing = Term | TiledMma | TiledCopy

_WARP = 32


def lowered(thing: Thing, request: Request, notes: tuple[str, ...], **facts: Any) -> Layout:
    if isinstance(thing, Term):
        check_not_stored(thing, facts["name"], request.shape)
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


def _placed(term: Term, shape: tuple[int, ...] | None) -> Spread:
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
    return Spread(places, tile, term.dims)


def _layout(spread: Spread, request: Request, **facts: Any) -> Layout:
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
