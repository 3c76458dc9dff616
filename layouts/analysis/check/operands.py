"""Finds MMAs whose operands do not belong together, and names the usual cause.

In a product, a row of A is one line of its tensor, a column of B is one line of the other, and both have the
same k at each position. Only elements on which something stored depends are judged.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from ...core.memory import Longs
from ...tracing.cells import Mask, places
from ...tracing.launch import Tensor
from ...tracing.trace import Product, Site, Transfer
from .algebra import ZERO, meeting
from .blame import Blame
from .elements import along, coordinates, element_name, stride_bytes, within
from .report import Mismatch, Problem

_BLOCK = 8  # ldmatrix moves 8x8 matrices.
_EACH_TURNED, _BLOCKS_EXCHANGED = (1, 4, 3, 2), (3, 2, 1, 4)  # See `rearranged`.


@dataclass(frozen=True)
class _Side:
    """One operand of many MMAs, as [run, line, k]."""

    role: str
    tensor: Tensor
    refs: Longs
    tags: Longs
    judged: Mask
    axis: int = -1  # The tensor's axis that is taken for k.

    def _spread(self, values: Longs, axis: int) -> tuple[Longs, Mask]:
        """The largest of the judged values along an axis, and where they are not all the same."""
        high = np.where(self.judged, values, -1).max(axis=axis)
        return high, np.where(self.judged, values, 2**62).min(axis=axis) < high

    @property
    def broken_lines(self) -> Mask:
        """[run, line]"""
        return self._spread(along(self.tensor, self.tags, self.axis)[1], 2)[1]

    @property
    def ks(self) -> tuple[Longs, Mask]:
        """[run, position]: its k or -1, and whether its lines disagree about that."""
        return self._spread(along(self.tensor, self.tags, self.axis)[0], 1)

    @property
    def faulty(self) -> Mask:
        """[run]"""
        return np.asarray(self.broken_lines.any(axis=1) | self.ks[1].any(axis=1))

    @property
    def axes(self) -> list[_Side]:
        return [replace(self, axis=axis) for axis, length in enumerate(self.tensor.shape) if length > 1]

    @property
    def length(self) -> int:
        return self.tensor.shape[self.axis]

    def rearranged(self, order: tuple[int, ...]) -> _Side | None:
        """With the axes [line's block, line, k's block, k] of its 8x8 blocks in another order."""
        runs, lines, depth = self.tags.shape
        if lines % _BLOCK or depth % _BLOCK or (order[0] != 1 and lines != depth):
            return None
        blocks = runs, lines // _BLOCK, _BLOCK, depth // _BLOCK, _BLOCK
        tags, judged = (
            one.reshape(blocks).transpose(0, *order).reshape(self.tags.shape)
            for one in (self.tags, self.judged)
        )
        return replace(self, tags=tags, judged=judged)


class _Runs(NamedTuple):
    site: Site
    warps: Longs
    a: _Side | None
    b: _Side | None


def _runs(blame: Blame) -> Iterator[_Runs]:
    """The MMAs of each line, in sets that multiply the same two tensors."""
    flow = blame.flow
    by_line: dict[object, list[Product]] = defaultdict(list)
    for step in flow.trace.steps:
        if isinstance(step, Product):
            by_line[
                blame.lines.of(step.site), step.site.instruction, step.b.shape[1:], step.a.shape[1:]
            ].append(step)
    for steps in by_line.values():
        refs = (
            np.concatenate([one.a for one in steps]),
            np.concatenate([one.b for one in steps]).swapaxes(1, 2),
        )
        live = np.concatenate(
            [flow.destinations.live[one.first :][: one.count].reshape(one.c.shape) for one in steps]
        )
        a, b = (flow.describe(np.ascontiguousarray(side)) for side in refs)
        used = meeting(live, b.kind != ZERO) > 0, meeting(live.swapaxes(1, 2), a.kind != ZERO) > 0
        tags = a.elements * used[0], b.elements * used[1]
        regions = np.stack([flow.tensors.regions(side.max(axis=(1, 2))) for side in tags], axis=1)
        warps = np.concatenate([one.warps for one in steps])
        for pair in np.unique(regions, axis=0):
            runs, sides = (regions == pair).all(axis=1), list[_Side | None]()
            for role, region, own, its_refs in zip("AB", pair.tolist(), tags, refs, strict=True):
                tensor = flow.tensors.by_region.get(region)
                is_matrix = tensor and sum(length > 1 for length in tensor.shape) > 1
                sides.append(
                    _Side(role, tensor, its_refs[runs], own[runs], within(tensor, own[runs]))
                    if tensor and is_matrix
                    else None
                )
            yield _Runs(steps[0].site, warps[runs], *sides)


def _apart(a: _Side, b: _Side) -> Mask:
    """[run]: whether two operands that are each in order have different k."""
    left, right = a.ks[0], b.ks[0]
    both, shift = (left >= 0) & (right >= 0), left - right
    if a.tensor != b.tensor and a.length == b.length:
        return np.asarray((both & (shift != 0)).any(axis=1))
    # Two heads, or Q and K in one tensor, may be a constant distance apart.
    return np.asarray(np.where(both, shift, -(2**62)).max(axis=1) > np.where(both, shift, 2**62).min(axis=1))


def _is_sound(a: _Side, b: _Side | None) -> bool:
    return not a.faulty.any() and not (b and (b.faulty.any() or _apart(a, b).any()))


def _mended(side: _Side, other: _Side | None, order: tuple[int, ...]) -> _Side | None:
    """The operand with its blocks rearranged, if that puts it in order."""
    turned = side.rearranged(order)
    for one in turned.axes if turned else ():
        partners = [its for its in other.axes if not its.faulty.any()] if other else []
        fitting = (_is_sound(one, its) for its in partners if its.length == one.length)
        if any(fitting) if partners else _is_sound(one, None):
            return one
    return None


def operand_problems(blame: Blame) -> list[Problem]:
    problems = []
    for runs in _runs(blame):
        a, b = runs.a, runs.b
        if a and b:
            pairs = list(product(a.axes, b.axes))
            fitting = [(x, y) for x, y in pairs if x.length == y.length]
            if not fitting or any(_is_sound(*pair) for pair in pairs):
                continue
            x, y = min(fitting, key=lambda pair: sum(int(one.broken_lines.sum()) for one in pair))
            faulty = [(one, other) for one, other in ((x, y), (y, x)) if one.faulty.any()]
            problems += [_explained(blame, runs, *pair) for pair in faulty] or [
                _different_ks(blame, runs, x, y)
            ]
        elif side := a or b:
            # With the other operand unknown, only a cause that mends this one is evidence of a fault.
            is_faulty = not any(_is_sound(one, None) for one in side.axes)
            if is_faulty and _mended(side, None, _EACH_TURNED):
                problems.append(_explained(blame, runs, side, None))
    return problems


def _mismatch(side: _Side, run: int, warp: int, expected: Longs) -> Mismatch:
    tags = [np.where(side.judged[run], one, 0) for one in (expected, side.tags[run])]
    wanted, actual = (coordinates(side.tensor, one if side.role == "A" else one.T) for one in tags)
    dims = ("m", "k") if side.role == "A" else ("k", "n")
    return Mismatch(f"Operand {side.role} of one MMA in warp {warp}", dims, side.tensor.name, wanted, actual)


def _in_order(side: _Side, other: _Side | None, run: int) -> Longs:
    """One run's tags if its lines followed on from its first, with the other operand's k."""
    ks, lines = along(side.tensor, side.tags[run], side.axis)
    row = int(side.judged[run].any(axis=1).argmax())
    wanted = other.ks[0][run] if other and not other.faulty[run] else ks[row]
    starts = lines[:, 0]
    if side.broken_lines[run].any():
        across = -1 if side.axis != len(side.tensor.shape) - 1 else -2
        starts = lines[side.judged[run]].min() + stride_bytes(side.tensor, across) * places(len(lines))
    return np.asarray(starts[:, None] + stride_bytes(side.tensor, side.axis) * np.maximum(wanted, 0))


def _explained(blame: Blame, runs: _Runs, side: _Side, other: _Side | None) -> Problem:
    run = int(side.faulty.argmax())
    warp, name = int(runs.warps[run]), side.tensor.name
    found = blame.load_of(int(side.refs[run][side.judged[run]][0]), warp)
    load = found[0] if found else None
    site = load.site if load else runs.site
    where = (
        "this MMA"
        if site is runs.site or blame.lines.of(site) == blame.lines.of(runs.site)
        else f"the MMA on {blame.lines.name(runs.site, site)}"
    )
    turned, swapped = _mended(side, other, _EACH_TURNED), _mended(side, other, _BLOCKS_EXCHANGED)
    mended = turned or swapped
    expected = mended.tags[run] if mended else _in_order(side, other, run)
    wrong = np.argwhere(side.judged[run] & (expected != side.tags[run]) & within(side.tensor, expected))
    example = ""
    if len(wrong):
        has, wants = (
            element_name(side.tensor, int(one[tuple(wrong[0])])) for one in (side.tags[run], expected)
        )
        example = f" Warp {warp} has {has} where {wants} belongs."
    by_matrix = load is not None and load.op.startswith("ldmatrix")
    if turned:
        kind, fault = "trans", f"gets each 8x8 block of {name} transposed"
        cause = "Rows and columns are exchanged where it is loaded."
        if load and by_matrix:
            cause = f"{'Remove' if 'trans' in load.op else 'Add'} .trans on this ldmatrix."
    elif swapped:
        kind, fault = "operands", f"gets the 8x8 blocks of {name} in the wrong registers"
        cause = "The second register is the block below the first, and the third the one beside it."
        cause += " Exchange the rows that lanes 8-15 and lanes 16-23 address." if by_matrix else ""
    else:
        line = "row" if side.role == "A" else "column"
        fault = (
            f"mixes several lines of {name} in one {line}"
            if side.broken_lines[run].any()
            else f"has {name} at a different k in each {line}"
        )
        kind, cause = _cause(blame, side, run, found)
    text = f"Operand {side.role} of {where} {fault}.{example} {cause}"
    return blame.problem(kind, site, text, _mismatch(side, run, warp, expected))


def _cause(blame: Blame, side: _Side, run: int, found: tuple[Transfer, int] | None) -> tuple[str, str]:
    store = found and blame.store_before(*found)
    if not found or not store:
        return "operands", "Compare each lane's elements with the instruction's fragment."
    load, written = found[0], blame.lines.name(store.site, found[0].site)
    if None not in (load.swizzle, store.swizzle) and load.swizzle != store.swizzle:
        read, wrote = (
            f"a {one.swizzle}-byte swizzle" if one.swizzle else "no swizzle" for one in (load, store)
        )
        return "swizzle", f"The descriptor has {read}, but TMA wrote the tile on {written} with {wrote}."
    # Along the tensor's rows, a swizzle moves each element by an XOR that depends on its row.
    columns = along(side.tensor, side.tags[run], -1)[0]
    columns = columns if side.axis == len(side.tensor.shape) - 1 else columns.T
    moves = columns ^ columns[:1]
    if side.judged[run].all() and moves.any() and (moves == moves[:, :1]).all():
        return "swizzle", f"The tile is read with another swizzle than it is written with on {written}."
    if load.bulk:
        return (
            "operands",
            f"Compare the descriptor's swizzle, LBO, SBO and major with the write on {written}.",
        )
    return "operands", f"Usually the pitch or the swizzle differs from that of the write on {written}."


def _different_ks(blame: Blame, runs: _Runs, a: _Side, b: _Side) -> Problem:
    run = int(_apart(a, b).argmax())
    left, right, warp = a.ks[0][run], b.ks[0][run], int(runs.warps[run])
    both = (left >= 0) & (right >= 0)
    at = int((both & (left != right)).argmax())
    is_shift = len(set((left - right)[both].tolist())) == 1
    cause = (
        "They come from different steps or stages of k." if is_shift else "They have k in different orders."
    )
    text = (
        f"In warp {warp}, this MMA multiplies {a.tensor.name} at k = {left[at]} "
        f"by {b.tensor.name} at k = {right[at]}. {cause}"
    )
    return blame.problem("operands", runs.site, text, _mismatch(b, run, warp, _in_order(b, a, run)))
