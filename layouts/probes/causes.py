"""Name the usual reasons why two maps of one tile differ."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .probe import Table

_SHOWN = 8  # Entries of a permutation.


def _renumbering(drawn: Table, observed: Table) -> Table | None:
    """Drawn position -> observed position, if that is one-to-one along this axis."""
    pairs = np.unique(np.stack([drawn, observed]), axis=1)
    one_to_one = len(set(pairs[0])) == len(set(pairs[1])) == pairs.shape[1]
    return pairs if one_to_one else None


def _permuted(axis: int, dims: Sequence[str], pairs: Table) -> str:
    name = dims[axis]
    moved = pairs[:, pairs[0] != pairs[1]]
    more = ", ..." if moved.shape[1] > _SHOWN else ""
    ours, theirs = (", ".join(map(str, side[:_SHOWN])) + more for side in moved)
    how = f"what is drawn at {name} = {ours} is at {theirs} on the card"
    if name.lower() == "k":
        return f"The k order differs: {how}. That is harmless only if A and B share the order."
    what = {len(dims) - 2: "Rows", len(dims) - 1: "Columns"}.get(axis, "Blocks")
    return f"{what} are permuted: {how}."


def causes(drawn: Table, observed: Table, shape: Sequence[int], dims: Sequence[str]) -> tuple[str, ...]:
    """Sentences that account for the whole difference; none if no usual cause does."""
    held = drawn >= 0
    if not np.array_equal(held, observed >= 0) or np.array_equal(drawn, observed):
        return ()
    ours, theirs = (list(np.unravel_index(table[held], shape)) for table in (drawn, observed))
    found: list[str] = []
    for transposed in (False, True)[: len(shape)]:
        if transposed:
            ours[-2:] = ours[-1], ours[-2]
            found = [f"Transposed: the drawing has {dims[-2]} where the card has {dims[-1]}."]
        axes = [_renumbering(*positions) for positions in zip(ours, theirs, strict=True)]
        known = [pairs for pairs in axes if pairs is not None]
        if len(known) == len(axes):
            moved = [(axis, pairs) for axis, pairs in enumerate(known) if (pairs[0] != pairs[1]).any()]
            return (*found, *(_permuted(axis, dims, pairs) for axis, pairs in moved))
    if np.array_equal(np.sort(drawn, axis=1), np.sort(observed, axis=1)):
        return ("Each thread holds the right elements, but in another order of registers.",)
    sides = (np.unravel_index(np.maximum(table, 0), shape) for table in (drawn, observed))
    off = [dim for dim, a, b in zip(dims, *sides, strict=True) if not np.array_equal(np.sort(a), np.sort(b))]
    if len(off) == 1 < len(dims):
        return (
            f"Each thread is right but for {off[0]}, and no one renumbering of {off[0]} puts that right.",
        )
    return ()
