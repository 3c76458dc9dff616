"""What is known of a traced value, and how arithmetic combines that.

Each element of a tensor stands for a fixed random number, and sums of products are worked out modulo 2^64.
Two such sums are then equal only if they have the same terms, in whatever order.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from ...core.memory import Longs
from ...tracing.cells import Mask
from ...tracing.trace import Operation

# A later kind outweighs an earlier one. The first three equal the refs of the same names.
ZERO, ONE, CONSTANT = range(3)
ELEMENT = 3  # Of a tensor, perhaps converted to another type. Its key is its tag.
SCALED = 4  # Some function of one element.
DOT = 5  # A sum of products of two elements. Its key is that sum, of their random numbers.
DERIVED = 6  # Some function of one such sum.
OPAQUE = 7  # Data whose bits were worked on, as in a dequantisation. It may still be any of the above.
OTHER = 8  # None of the above.
UNKNOWN = 9
_INEXACT = np.array([CONSTANT, CONSTANT, CONSTANT, SCALED, SCALED, DERIVED, DERIVED, OPAQUE, OTHER, UNKNOWN])
# What a factor of each kind makes of an MMA's result. A matrix of constants may only select or transpose.
_AS_FACTOR = np.array([ZERO, OPAQUE, OPAQUE, DOT, DERIVED, OTHER, OTHER, OPAQUE, OTHER, UNKNOWN])


class Facts(NamedTuple):
    kind: Longs
    key: Longs
    terms: Longs  # For a sum of products: how many, and the two elements of one of them, the lower tag first.
    left: Longs
    right: Longs

    @classmethod
    def of(cls, kind: Longs, key: Longs) -> Facts:
        none = np.zeros_like(key)
        return cls(kind, key, none, none, none)

    @property
    def is_element(self) -> Mask:
        return np.asarray((self.kind == ELEMENT) | (self.kind == SCALED))

    @property
    def is_sum(self) -> Mask:
        return np.asarray((self.kind == DOT) | (self.kind == DERIVED))

    @property
    def elements(self) -> Longs:
        """The tag of each that is an element, and else 0."""
        return np.where(self.is_element, self.key, 0)

    def where(self, chosen: Mask, other: Facts) -> Facts:
        if chosen.all() or not chosen.any():
            return self if chosen.all() else other
        return Facts(*(np.where(chosen, mine, its) for mine, its in zip(self, other, strict=True)))


def random_numbers(tags: Longs) -> Longs:
    """The number that each element stands for. The steps are those of the SplitMix64 generator."""
    bits = tags.view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    numbers: Longs = (bits ^ bits >> np.uint64(31)).view(np.int64)
    return numbers


def _function_of(x: Facts, y: Facts) -> Facts:
    top, low = x.where(x.kind >= y.kind, y), np.minimum(x.kind, y.kind)
    two = (x.key != y.key) & ((x.is_element & y.is_element) | (x.is_sum & y.is_sum))
    return top._replace(kind=np.where(two & (low > CONSTANT), OTHER, _INEXACT[top.kind]))


def _sum(x: Facts, y: Facts) -> Facts:
    # A function such as GELU adds one sum to itself, and is still a function of that sum.
    both = x.is_sum & y.is_sum & (x.key != y.key)
    total = y._replace(kind=np.maximum(x.kind, y.kind), key=x.key + y.key, terms=x.terms + y.terms)
    if both.all():
        return total
    return x.where(y.kind == ZERO, y.where(x.kind == ZERO, total.where(both, _function_of(x, y))))


def _product(x: Facts, y: Facts) -> Facts:
    both = x.is_element & y.is_element
    kind, key = np.maximum(x.kind, y.kind) + (DOT - ELEMENT), random_numbers(x.key) * random_numbers(y.key)
    term = Facts(kind, key, np.ones_like(key), np.minimum(x.key, y.key), np.maximum(x.key, y.key))
    if both.all():
        return term
    keeps_x, keeps_y = (x.kind == ZERO) | (y.kind == ONE), (y.kind == ZERO) | (x.kind == ONE)
    return x.where(keeps_x, y.where(keeps_y, term.where(both, _function_of(x, y))))


def computed(operation: Operation, operands: Sequence[Facts]) -> Facts:
    match operation, operands:
        case "convert", (x,):
            return x
        case "add", (x, y):
            return _sum(x, y)
        case "mul", (x, y):
            return _product(x, y)
        case "fma", (x, y, z):
            return _sum(_product(x, y), z)
        case "either", (x, y, *_):
            return x.where((x.kind == y.kind) & (x.key == y.key), _function_of(x, y))
    result = reduce(_function_of, operands[1:], operands[0])
    kind = _INEXACT[result.kind]
    return result._replace(
        kind=np.where(kind > CONSTANT, np.maximum(kind, OPAQUE), kind) if operation == "bits" else kind
    )


def meeting(a: Mask, b: Mask) -> Longs:
    """[..., m, n]: at how many k both are set."""
    counts: Longs = (a.astype(np.float32) @ b.astype(np.float32)).astype(np.int64)
    return counts


def multiplied(a: Facts, b: Facts, c: Facts, exact: bool) -> Facts:
    """A B + C, of [..., m, k], [..., k, n] and [..., m, n]."""
    in_a, in_b = a.kind != ZERO, b.kind != ZERO
    terms = meeting(in_a, in_b)
    kind = np.where(terms > 0, DOT if exact else DERIVED, ZERO)
    for result in (DERIVED, OPAQUE, OTHER, UNKNOWN):
        x, y = (_AS_FACTOR[one.kind] == result for one in (a, b))
        if x.any() or y.any():
            kind = np.where(meeting(x, in_b) + meeting(in_a, y) > 0, result, kind)
    left, right = a.elements, b.elements
    key = np.zeros_like(terms)
    if left.any() and right.any():
        key = (random_numbers(left) * (left > 0)) @ (random_numbers(right) * (right > 0))
    row, column = left.max(axis=-1, keepdims=True), right.max(axis=-2, keepdims=True)
    return _sum(Facts(kind, key, terms, np.minimum(row, column), np.maximum(row, column)), c)
