"""Whether CK's in-register conversions apply to two distributions, and what they move."""

from __future__ import annotations

from functools import partial
from math import prod
from typing import NamedTuple

import numpy as np

from .encoding import Encoding


class Verdict(NamedTuple):
    function: str
    applies: bool  # CK takes the pair, and does to the registers what is shown here.
    reason: str
    from_register: tuple[int, ...] = ()  # Out register j takes in register from_register[j].
    consistent: bool = False  # Every element lands where the out distribution says it is.


def _reordered(lengths: tuple[int, ...], order: list[int]) -> tuple[int, ...]:
    return tuple(np.arange(prod(lengths)).reshape(lengths).transpose(order).ravel().tolist())


def shuffle(source: Encoding, target: Encoding) -> Verdict:
    """shuffle_tile(target, source)."""
    name = "shuffle_tile"
    refuse = partial(Verdict, name, False)
    for part, lists in (("R", "rs"), ("H", "hs"), ("P", "ps")):
        if getattr(source, lists) != getattr(target, lists):
            return refuse(f"The {part} lists differ; only the order of the Ys may.")
    if sorted(source.ys) != sorted(target.ys) or len(set(source.ys)) < len(source.ys):
        return refuse("The Ys must be the same components, each used once.")
    if source.ys[-1] == target.ys[-1] and source.y_lengths[-1] > 1:
        return refuse(
            "The last Y is the same in both. CK transposes the two last Ys, and then fails a static_assert."
        )
    moves = _reordered(source.y_lengths, [source.ys.index(component) for component in target.ys])
    return Verdict(
        name, True, "Each thread reorders its own registers; nothing crosses threads.", moves, True
    )


def transpose(source: Encoding, target: Encoding) -> Verdict:
    """transpose_tile2d(target, source)."""
    name = "transpose_tile2d"
    refuse = partial(Verdict, name, False)
    if not len(source.hs) == len(target.hs) == 2 or source.hs != target.hs[::-1]:
        return refuse("The out tile must have the in tile's two H lists, swapped.")
    if source.rs != target.rs:
        return refuse("The R lists differ.")
    if len(source.ys) != 2 or source.y_lengths != target.y_lengths[::-1]:
        return refuse("Both need exactly two Ys, with the out lengths the reverse of the in lengths.")
    minors, crossed = [y.minor for y in source.ys], [y.minor for y in target.ys[::-1]]
    if (minors != crossed or minors[0] == minors[1]) and prod(source.y_lengths) > 1:
        return refuse(
            "CK pairs the Ys by minor alone, so they need two different minors, in opposite order. "
            "Otherwise it fails a static_assert or, when the last Y has length 1, can lose registers."
        )
    moves = _reordered(source.y_lengths, [1, 0])
    arrived, due = source.layout().coords[:, moves, ::-1], target.layout().coords
    if np.array_equal(arrived, due):
        return Verdict(name, True, "Each thread transposes its own block of registers.", moves, True)
    example = "the two have different numbers of threads"
    if arrived.shape == due.shape:
        thread, value, _ = np.argwhere(arrived != due)[0]
        got, wanted = (tuple(table[thread, value].tolist()) for table in (arrived, due))
        example = f"thread {thread}'s value {value} gets out element {got} in place of {wanted}"
    reason = (
        f"CK compiles this, since it does not compare the Ps, but the result is not the transpose: {example}."
    )
    return Verdict(name, True, reason, moves, False)


def similar(
    source: Encoding, target: Encoding, dtypes: tuple[str | None, str | None] = (None, None)
) -> Verdict:
    """is_similiar_distributed_tensor, as CK spells it."""
    name, sizes = "is_similiar_distributed_tensor", (prod(source.y_lengths), prod(target.y_lengths))
    if sizes[0] != sizes[1]:
        return Verdict(name, False, f"A thread holds {sizes[0]} values in one and {sizes[1]} in the other.")
    if all(dtypes) and dtypes[0] != dtypes[1]:
        return Verdict(name, False, f"The element types differ: {dtypes[0]} and {dtypes[1]}.")
    same = np.array_equal(source.layout().coords, target.layout().coords)
    proviso = "" if all(dtypes) else ", so it is true if the element types match"
    layouts = (
        "The layouts are the same too." if same else "It does not compare the layouts, and these differ."
    )
    return Verdict(name, True, f"Both hold {sizes[0]} values per thread{proviso}. {layouts}", consistent=same)
