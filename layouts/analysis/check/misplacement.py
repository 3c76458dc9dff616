"""Finds outputs that have the marks of a product or a transpose, and yet are not one."""

from __future__ import annotations

import numpy as np

from ...core.memory import Longs
from ...core.wording import coordinate
from ...tracing.cells import Mask
from ...tracing.trace import Arithmetic, Site
from .algebra import ELEMENT, Facts
from .blame import Blame
from .elements import along, coordinates, element_name, within
from .flow import Output
from .report import Mismatch, Problem
from .verdict import Pairing, pairings, product_pairing, sources_for

_LEAST_DEPTH = 4  # A sum of fewer products may well be something else.
_LONGEST_SIDE = 256  # Of a picture.


def output_problems(blame: Blame) -> list[Problem]:
    found = []
    for output in blame.flow.outputs:
        if len(output.tensor.shape) == 2:
            facts = blame.flow.describe(output.refs)
            found.append(
                _of_product(blame, output, facts) if facts.is_sum.any() else _of_copy(blame, output, facts)
            )
    return [problem for problem in found if problem]


def _mismatch(output: Output, tensor: str, expected: Longs, actual: Longs) -> Mismatch:
    """The corner of the stored tile that has the first wrong element."""
    coords = coordinates(output.tensor, output.tags)
    corner = np.maximum(
        coords[(expected != actual).any(axis=1).argmax()] // _LONGEST_SIDE * _LONGEST_SIDE, coords.min(axis=0)
    )
    shown = ((coords >= corner) & (coords < corner + _LONGEST_SIDE)).all(axis=1)
    at = coords[shown] - corner
    sides = np.full((2, *(at.max(axis=0) + 1), expected.shape[1]), -1)
    sides[:, at[:, 0], at[:, 1]] = expected[shown], actual[shown]
    title = f"{output.tensor.name}, from {coordinate(corner.tolist())}"
    return Mismatch(title, ("row", "col"), tensor, sides[0], sides[1])


def _share(wrong: Mask, output: Output) -> str:
    return f"{wrong.sum():,} of the {len(wrong):,} elements stored to {output.tensor.name}"


def _of_product(blame: Blame, output: Output, facts: Facts) -> Problem | None:
    flow, coords = blame.flow, coordinates(output.tensor, output.tags)
    if product_pairing(flow, output, facts):
        return None
    judged = []
    for pairing in pairings(flow, facts):
        fits = pairing.shape == output.tensor.shape and len(pairing.a.shape) == len(pairing.b.shape) == 2
        full = facts.is_sum & (facts.terms == pairing.depth)
        if fits and pairing.a != pairing.b and pairing.depth >= _LEAST_DEPTH and full.mean() > 0.5:
            rows, columns = pairing.lines_of(facts)
            full &= within(pairing.a, rows) & within(pairing.b, columns)
            whole = full.copy()
            whole[full] = pairing.sums(rows[full], columns[full]) == facts.key[full]
            i, j = along(pairing.a, rows, -3 - pairing.a_k)[0], along(pairing.b, columns, -3 - pairing.b_k)[0]
            actual = np.where(full[:, None], np.stack([i, j], axis=1), coords)
            judged.append(((int(whole.sum()), int((actual == coords).sum())), pairing, full & ~whole, actual))
    if not judged:
        return None
    _, pairing, broken, actual = max(judged, key=lambda one: one[0])
    if broken.any():
        return _wrong_terms(blame, output, pairing, broken)
    wrong = (actual != coords).any(axis=1)
    if not wrong.any():
        return None
    first = int(wrong.argmax())
    site = flow.trace.transfers[output.stores[first]].site
    cause = "Compare the store's row and column with the layout of the accumulator."
    if (staged := blame.load_of(int(output.refs[first]))) and (store := blame.store_before(*staged)):
        write, read = (blame.lines.name(one.site, site) for one in (store, staged[0]))
        cause = f"It goes through shared memory: compare the write on {write} with the read on {read}."
    place = element_name(output.tensor, int(output.tags[first]))
    text = (
        f"{_share(wrong, output)} are in the wrong place: {place} "
        f"gets element {coordinate(actual[first].tolist())} of the product. {cause}"
    )
    return blame.problem("misplaced", site, text, _mismatch(output, "the product", coords, actual))


def _wrong_terms(blame: Blame, output: Output, pairing: Pairing, broken: Mask) -> Problem:
    site, what = _stray_term(blame, pairing) or (
        blame.flow.trace.transfers[output.stores[broken.argmax()]].site,
        "Some k is missing and another comes twice, or an accumulator gets terms of another row or column.",
    )
    return blame.problem("operands", site, f"{_share(broken, output)} are no sum over k of {pairing}. {what}")


def _stray_term(blame: Blame, pairing: Pairing) -> tuple[Site, str] | None:
    """The first scalar multiplication that does not fit its sum."""
    flow, (a, a_k, b, b_k) = blame.flow, pairing
    for step in flow.trace.steps:
        if not isinstance(step, Arithmetic) or step.operation not in ("mul", "fma"):
            continue
        x, y, *sums = map(flow.describe, step.operands)
        left, right = (
            np.where(within(a, x.elements), one.elements, other.elements) for one, other in ((x, y), (y, x))
        )
        judged = flow.destinations.live[step.first :][: step.count] & within(a, left) & within(b, right)
        (k, row), (other_k, column) = along(a, left, a_k), along(b, right, b_k)
        mixed = np.zeros_like(judged)
        if sums:
            rows, columns = pairing.lines_of(sums[0])
            mixed = sums[0].is_sum & ((rows != row) | (columns != column))
        for wrong, why in (
            (k != other_k, "whose k differ"),
            (mixed, "and adds that to the sum of another row or column"),
        ):
            if (judged & wrong).any():
                thread = int((judged & wrong).argmax())
                factors = f"{element_name(a, int(left[thread]))} by {element_name(b, int(right[thread]))}"
                return step.site, f"Here thread {thread} multiplies {factors}, {why}."
    return None


def _of_copy(blame: Blame, output: Output, facts: Facts) -> Problem | None:
    """Any rearrangement may be meant, but not one that is a copy or a transpose but for an XOR by the row."""
    source, coords = blame.flow.tensors.commonest(facts.elements), coordinates(output.tensor, output.tags)
    if not source or not (facts.kind == ELEMENT).all() or not within(source, facts.key).all():
        return None
    for transposed in (True, False):
        wanted = sources_for(source, coords, transposed)
        if wanted is None:
            continue
        expected, actual = coordinates(source, wanted), coordinates(source, facts.key)
        moves, wrong = expected ^ actual, wanted != facts.key
        if not any(
            _is_function(expected[:, axis], moves[:, 1 - axis]) and not moves[:, axis].any()
            for axis in (0, 1)
        ):
            continue
        first = int(wrong.argmax())
        staged = blame.load_of(int(output.refs[first])) if wrong.any() and not wrong.all() else None
        if staged and (store := blame.store_before(*staged)):
            site = staged[0].site
            text = (
                f"{_share(wrong, output)} are not those of a {'transpose' if transposed else 'copy'}: "
                f"{element_name(output.tensor, int(output.tags[first]))} gets "
                f"{element_name(source, int(facts.key[first]))}. The tile is read with another swizzle "
                f"than it is written with on {blame.lines.name(store.site, site)}."
            )
            return blame.problem("swizzle", site, text, _mismatch(output, source.name, expected, actual))
    return None


def _is_function(argument: Longs, value: Longs) -> bool:
    return len(np.unique(argument << 32 | value)) == len(np.unique(argument)) < len(argument)
