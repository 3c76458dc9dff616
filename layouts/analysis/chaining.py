"""An accumulator as the next product's A, and what makes that free of moves across lanes."""

from __future__ import annotations

from dataclasses import dataclass
from math import lcm, prod
from typing import NamedTuple

import numpy as np

from ..core.digits import Ints
from ..core.displayed import Displayed
from ..core.errors import LayoutError
from ..core.evidence import by_rule
from ..core.layout import Layout
from ..core.limits import check_size
from ..core.wording import shape_text
from .comparison import Comparison, Reach, compare

_LONGEST_K = 512  # No renumbering is sought for a longer k.
_SHOWN = 32


class Remedy(NamedTuple):
    """A change to the kernel after which the accumulator feeds A within each thread."""

    transposed: bool
    order: tuple[int, ...] | None  # Position k of both operands takes column order[k] of the accumulator.
    comparison: Comparison

    @property
    def title(self) -> str:
        steps = {"transpose the product": self.transposed, "renumber k in both operands": self.order}
        return " and ".join(step for step, needed in steps.items() if needed).capitalize()

    @property
    def advice(self) -> str:
        sentences = []
        if self.transposed:
            sentences.append(
                "Swap the first product's operands, so that the instruction computes Bᵀ·Aᵀ and its "
                "accumulator holds the result transposed."
            )
        if self.order:
            shown = ", ".join(map(str, self.order[:_SHOWN])) + (", ..." if self.order[_SHOWN:] else "")
            sentences.append(
                f"Use the accumulator's columns as k in the order {shown}, and load the rows of the next B "
                "in that same order. A sum over k does not depend on its order, up to rounding."
            )
        return " ".join(sentences)


@dataclass(frozen=True, eq=False)
class Chain(Displayed):
    accumulator: Layout
    operand: Layout
    direct: Comparison  # The two as they are, tiled to a common shape.
    remedies: tuple[Remedy, ...]
    tiling: str  # How they were tiled, in words.

    @property
    def outlook(self) -> str:
        """Whether the elements can stay in their threads, and how."""
        if self.remedies:
            ways = ", or ".join(remedy.title.lower() for remedy in self.remedies)
            return f"To keep every element in its thread, {ways}."
        if self.direct.furthest > Reach.REGISTER:
            return "Neither transposing the product nor renumbering k keeps the elements in their threads."
        return "The accumulator feeds A with no move across lanes."


def _with_table(layout: Layout, coords: Ints, shape: tuple[int, ...], slots: tuple[str, ...] = ()) -> Layout:
    """The same threads of the same fragment, holding other elements."""
    facts = {name: getattr(layout, name) for name in ("dims", "lanes", "ctas", "name", "arch", "dtype")}
    return Layout.from_table(coords, shape=shape, slots=slots, evidence=by_rule(layout.evidence), **facts)


def repeated(layout: Layout, shape: tuple[int, ...]) -> Layout:
    """Copies of a fragment that fill a shape, in further registers, the last axis fastest."""
    if shape == layout.shape:
        return layout
    counts = [whole // part for whole, part in zip(shape, layout.shape, strict=True)]
    check_size(layout.threads * layout.values * prod(counts), "slots (threads x values)")
    corners = np.indices(counts).reshape(len(counts), -1).T * layout.shape
    own = layout.coords[:, None]
    coords = np.where(own < 0, -1, own + corners[:, None]).reshape(layout.threads, -1, len(shape))
    return _with_table(layout, coords, shape)


def _on_common_tile(accumulator: Layout, operand: Layout) -> tuple[Layout, Layout]:
    shape = tuple(map(lcm, accumulator.shape, operand.shape))
    return repeated(accumulator, shape), repeated(operand, shape)


def _column_holders(layout: Layout) -> list[frozenset[int]]:
    """For each column, its pairs of row and thread."""
    elements, width = layout.elements(), layout.shape[-1]
    threads = np.nonzero(elements >= 0)[0]
    rows, columns = np.divmod(elements[elements >= 0].astype(np.int64), width)
    pairs = (rows * layout.threads + threads)[np.argsort(columns, kind="stable")]
    ends = np.cumsum(np.bincount(columns, minlength=width))
    return [frozenset(part.tolist()) for part in np.split(pairs, ends[:-1])]


def _renumbering(accumulator: Layout, operand: Layout) -> tuple[int, ...] | None:
    """For each k, a column of its own that the same threads hold; None if there is no such matching."""
    if operand.shape[-1] > _LONGEST_K:
        return None
    have, wanted = _column_holders(accumulator), _column_holders(operand)
    suits = {need: [column for column, held in enumerate(have) if need <= held] for need in set(wanted)}
    taker: dict[int, int] = {}

    def assign(k: int, tried: set[int]) -> bool:
        for column in sorted(suits[wanted[k]], key=taker.__contains__):
            if column not in tried:
                tried.add(column)
                if column not in taker or assign(taker[column], tried):
                    taker[column] = k
                    return True
        return False

    if any(wanted.count(need) > len(columns) for need, columns in suits.items()):
        return None
    is_matched = all(assign(k, set()) for k in range(len(wanted)))
    return tuple(sorted(taker, key=taker.__getitem__)) if is_matched else None


def _renumbered(operand: Layout, order: tuple[int, ...]) -> Layout:
    coords = operand.coords.copy()
    coords[..., -1] = np.array([*order, -1])[coords[..., -1]]
    return _with_table(operand, coords, operand.shape, operand.slots)


def _remedy(accumulator: Layout, operand: Layout, transposed: bool) -> Remedy | None:
    first, second = _on_common_tile(accumulator.transposed() if transposed else accumulator, operand)
    if (plain := compare(first, second)).furthest <= Reach.REGISTER:
        return Remedy(transposed, None, plain)
    order = _renumbering(first, second)
    return Remedy(transposed, order, compare(first, _renumbered(second, order))) if order else None


def chain(accumulator: Layout, operand: Layout) -> Chain:
    """How an accumulator (m, n) becomes operand A (m, k) of the next product, with n as k."""
    shapes = f"{shape_text(accumulator.shape)} and {shape_text(operand.shape)}"
    if len(accumulator.shape) != len(operand.shape) or len(operand.shape) < 2:
        raise LayoutError(f"an accumulator and an operand A are matrices of the same rank, unlike {shapes}")
    if 0 in accumulator.shape + operand.shape:
        raise LayoutError(f"a tile with a length of 0 holds nothing: {shapes}")
    if operand.dims[-2:] in (("k", "n"), ("m", "n")) and operand.slots:
        raise LayoutError("the second layout must be the next product's operand A; choose that operand")
    if max(accumulator.group, operand.group) > 1:
        raise LayoutError("which elements a sparse operand keeps depends on the data; choose a dense one")
    direct = compare(*_on_common_tile(accumulator, operand))
    tried = [
        _remedy(accumulator, operand, flip) for flip in (False, True) if direct.furthest > Reach.REGISTER
    ]
    remedies = [remedy for remedy in tried if remedy]
    if remedies[1:] and remedies[1].order:
        del remedies[1]  # It makes both changes, and the first remedy needs only one.
    size = prod(direct.a.shape)
    tiling = (
        f"{size // prod(accumulator.shape)} of the {shape_text(accumulator.shape)} accumulator and "
        f"{size // prod(operand.shape)} of the {shape_text(operand.shape)} operand cover "
        f"{shape_text(direct.a.shape)}."
    )
    return Chain(
        accumulator, operand, direct, tuple(sorted(remedies, key=lambda remedy: bool(remedy.order))), tiling
    )
