"""What a block computes: a copy, a transpose, a product, or something else."""

from __future__ import annotations

from collections.abc import Iterator
from math import prod
from typing import NamedTuple

import numpy as np

from ...core.memory import Longs
from ...core.wording import all_of, plural
from ...tracing.cells import places
from ...tracing.launch import Tensor
from .algebra import DOT, ELEMENT, OPAQUE, UNKNOWN, Facts, random_numbers
from .elements import along, coordinates, stride_bytes, within
from .flow import Flow, Output

UNRECOGNISED = "is not a copy, a transpose or a product."


class Verdict(NamedTuple):
    computes: str | None
    text: str


class Pairing(NamedTuple):
    """A way to multiply two tensors: which gives the rows, and the axis of each that is k."""

    a: Tensor
    a_k: int
    b: Tensor
    b_k: int

    @property
    def depth(self) -> int:
        return self.a.shape[self.a_k]

    @property
    def shape(self) -> tuple[int, int]:
        return self.a.shape[-3 - self.a_k], self.b.shape[-3 - self.b_k]

    def __str__(self) -> str:
        a, b = "i, k" if self.a_k == -1 else "k, i", "j, k" if self.b_k == -1 else "k, j"
        return f"{self.a.name}({a}) {self.b.name}({b})"

    def lines_for(self, coords: Longs) -> tuple[Longs, Longs]:
        """The first tags of the row and the column that each element of the product takes."""
        lines = []
        for tensor, k, place in ((self.a, self.a_k, -2), (self.b, self.b_k, -1)):
            batches = min(len(tensor.shape), coords.shape[-1]) - 2
            axes = [(-3 - k, place), *((-3 - axis, -3 - axis) for axis in range(batches))]
            steps = (coords[..., own] % tensor.shape[axis] * stride_bytes(tensor, axis) for axis, own in axes)
            lines.append(tensor.address + sum(steps))
        return np.asarray(lines[0]), np.asarray(lines[1])

    def sums(self, rows: Longs, columns: Longs) -> Longs:
        """The key of the sum over all k, for each pair of lines."""
        sides = []
        for tensor, k, lines in ((self.a, self.a_k, rows), (self.b, self.b_k, columns)):
            distinct, which = np.unique(lines, return_inverse=True)
            sides.append(
                (random_numbers(distinct[:, None] + stride_bytes(tensor, k) * places(self.depth)), which)
            )
        (left, row), (right, column) = sides
        if len(left) * len(right) > 4 * len(rows):
            return np.array([left[i] @ right[j] for i, j in zip(row, column, strict=True)], np.int64)
        sums: Longs = (left @ right.T)[row, column]
        return sums

    def lines_of(self, facts: Facts) -> tuple[Longs, Longs]:
        """The row and the column that one term of each sum is from."""
        a, b = (facts.left, facts.right) if self.a.address < self.b.address else (facts.right, facts.left)
        return along(self.a, a, self.a_k)[1], along(self.b, b, self.b_k)[1]


def pairings(flow: Flow, facts: Facts) -> Iterator[Pairing]:
    """Every way to multiply the two tensors that some sums are made of."""
    first, second = (flow.tensors.commonest(side[facts.is_sum]) for side in (facts.left, facts.right))
    if first and second and len(first.shape) > 1 and len(second.shape) > 1:
        for a, b in ((first, second), (second, first)):
            for a_k, b_k in ((-1, -2), (-1, -1), (-2, -2), (-2, -1)):
                if a.shape[a_k] == b.shape[b_k]:
                    yield Pairing(a, a_k, b, b_k)


def product_pairing(flow: Flow, output: Output, facts: Facts) -> Pairing | None:
    """The pairing under which each stored element is, or is a function of, its own element of the product."""
    coords = coordinates(output.tensor, output.tags)
    if not facts.is_sum.all() or coords.shape[1] < 2:
        return None
    for pairing in pairings(flow, facts):
        if (facts.terms == pairing.depth).all() and (coords[:, -2:] < pairing.shape).all():
            rows, columns = pairing.lines_for(coords)
            sample = slice(None, None, max(len(rows) // 7, 1))
            if all(
                (pairing.sums(rows[some], columns[some]) == facts.key[some]).all()
                for some in (sample, slice(None))
            ):
                return pairing
    return None


def sources_for(source: Tensor, coords: Longs, transposed: bool) -> Longs | None:
    """The tag that a copy or a transpose has at each coordinate; None if the source has no such element."""
    if len(source.shape) != coords.shape[1] or (transposed and len(source.shape) < 2):
        return None
    if transposed:
        coords = coords[:, [*range(coords.shape[1] - 2), -1, -2]]
    if (coords >= source.shape).any():
        return None
    return np.asarray(source.address + source.size * np.ravel_multi_index(tuple(coords.T), source.shape))


def _stored_words(output: Output) -> str:
    total = prod(output.tensor.shape)
    if len(output.tags) == total:
        return f"Each element of {output.tensor.name}"
    return f"Each of the {plural(len(output.tags), 'element')} that this block stores to {output.tensor.name}"


def _of_output(flow: Flow, output: Output, facts: Facts) -> Verdict:
    if (facts.kind == UNKNOWN).any() or facts.kind.max() == OPAQUE:
        return Verdict(None, f"What is stored to {output.tensor.name} could not be followed.")
    each, source = _stored_words(output), flow.tensors.commonest(facts.elements)
    if source and (facts.kind == ELEMENT).all() and within(source, facts.key).all():
        coords = coordinates(output.tensor, output.tags)
        if np.array_equal(sources_for(source, coords, False), facts.key):  # type: ignore[arg-type]
            return Verdict("copy", f"{each} is the same element of {source.name}.")
        if np.array_equal(sources_for(source, coords, True), facts.key):  # type: ignore[arg-type]
            return Verdict("transpose", f"{each}, at (i, j), is {source.name}(j, i).")
        indices = (facts.key - source.address) // source.size
        if (indices * output.tensor.size == output.tags - output.tensor.address).all():
            return Verdict("copy", f"{each} is the element of {source.name} with the same row-major index.")
        return Verdict(
            "other", f"{each} is an element of {source.name}, but not as in a copy or a transpose."
        )
    if pairing := product_pairing(flow, output, facts):
        total = f"the sum over all {pairing.depth:,} k of {pairing}"
        if (facts.kind == DOT).all():
            return Verdict("product", f"{each}, at (i, j), is {total}.")
        return Verdict(
            "other", f"{each}, at (i, j), has the terms of {total}, but scaled or otherwise changed."
        )
    pairing = next((one for one in pairings(flow, facts) if _has_terms_of(one, output, facts)), None)
    if pairing and facts.is_sum.all() and 1 < facts.terms.min() == facts.terms.max() != pairing.depth:
        sizes = f"{plural(int(facts.terms[0]), 'product')} of {pairing.a.name} and {pairing.b.name}"
        return Verdict("other", f"{each} has {sizes}, where their whole product has {pairing.depth:,}.")
    return Verdict("other", "")


def _has_terms_of(pairing: Pairing, output: Output, facts: Facts) -> bool:
    """Whether each sum takes from its own row and column of a product, as a convolution's does not."""
    coords = coordinates(output.tensor, output.tags)
    if coords.shape[1] < 2 or (coords[:, -2:] >= pairing.shape).any():
        return False
    return np.array_equal(pairing.lines_of(facts), pairing.lines_for(coords))


def verdict(flow: Flow) -> Verdict:
    trace = flow.trace
    if not trace.finished or trace.lost_stores:
        return Verdict(None, "What it computes is not known, since a part of it was not followed.")
    if not flow.outputs:
        return Verdict(None, "This block stores nothing to its tensors.")
    described = [flow.describe(output.refs) for output in flow.outputs]
    used = [np.array([output.tensor.address for output in flow.outputs])]
    used += [
        tags
        for facts in described
        for tags in (facts.elements, facts.left[facts.is_sum], facts.right[facts.is_sum])
    ]
    regions = np.flatnonzero(np.bincount(flow.tensors.regions(np.concatenate(used)))).tolist()
    tensors = [flow.tensors.by_region[region] for region in regions if region in flow.tensors.by_region]
    if shapeless := [tensor.name for tensor in tensors if not tensor.shape]:
        return Verdict(None, f"To see what it computes, give {all_of(shapeless)} a shape and a type.")
    verdicts = [_of_output(flow, *pair) for pair in zip(flow.outputs, described, strict=True)]
    kinds = {one.computes for one in verdicts}
    computes = None if None in kinds else kinds.pop() if len(kinds) == 1 else "other"
    texts = [one.text for one in verdicts if one.text]
    if others := [
        output.tensor.name for output, one in zip(flow.outputs, verdicts, strict=True) if not one.text
    ]:
        texts.append(f"What is stored to {all_of(others)} {UNRECOGNISED}")
    return Verdict(computes, " ".join(texts))
