"""A Fragment says which thread holds each element, and at which index. A Layout is its inverse."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from ...core.errors import LayoutError
from ...core.layout import Layout
from ...core.limits import check_axes, check_size
from ...core.memory import Form, Longs
from ...core.wording import coordinate
from ...evaluation.varying import Varying


def coordinates(shape: Sequence[int], copies: int) -> list[Varying]:
    """An element's indices, and last the number of its copy."""
    if not shape or min(*shape, copies) < 1:
        raise LayoutError("lengths and replicate are 1 or more")
    check_axes(len(shape))
    check_size(prod(shape) * copies, "elements")
    return [Varying(axis, "") for axis in np.indices((*shape, copies), np.int64, sparse=True)]


@dataclass(frozen=True, eq=False)
class Fragment:
    """Both arrays have the tile's shape, and then an axis for the copies."""

    thread: Longs
    index: Longs

    @classmethod
    def of(cls, shape: Sequence[int], copies: int, thread: Longs, indices: Sequence[Longs]) -> Fragment:
        """Several indices count row-major. With none, the digits that the thread leaves do."""
        thread, *indices = (np.broadcast_to(numbers, (*shape, copies)) for numbers in (thread, *indices))
        for noun, numbers in (("thread", thread), *(("index", index) for index in indices)):
            if numbers.min() < 0:
                at = np.unravel_index(numbers.argmin(), numbers.shape)[:-1]
                raise LayoutError(
                    f"element {coordinate(map(int, at))} gets the {noun} {numbers.min()}, which is negative"
                )
        if not indices:
            return cls(thread, np.broadcast_to(_unused_digits(thread[..., 0])[..., None], thread.shape))
        lengths = [int(index.max()) + 1 for index in indices]
        check_size(prod(lengths), "values")
        return cls(thread, np.asarray(np.ravel_multi_index(indices, lengths)))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.thread.shape[:-1]

    @property
    def threads(self) -> int:
        return int(self.thread.max()) + 1

    @property
    def values(self) -> int:
        return int(self.index.max()) + 1

    def repeated(self, counts: Sequence[int], on_threads: bool, last_first: bool) -> Fragment:
        """Each further tile goes to more threads, or else to more values."""
        if len(counts) != len(self.shape) or min(counts) < 1:
            raise LayoutError("repeat takes a count of 1 or more for each dimension")
        check_size(self.thread.size * prod(counts), "elements")
        tile = np.arange(prod(counts)).reshape(counts, order="C" if last_first else "F")
        tile = np.kron(tile, np.ones(self.shape, np.int64))[..., None]
        thread, index = (np.tile(numbers, (*counts, 1)) for numbers in (self.thread, self.index))
        if on_threads:
            return Fragment(thread + self.threads * tile, index)
        return Fragment(thread, index + self.values * tile)

    def replicated(self, count: int) -> Fragment:
        if count < 1:
            raise LayoutError("replicate takes a count of 1 or more")
        check_size(self.thread.size * count, "elements")
        copy = np.arange(count).repeat(self.thread.shape[-1])
        return Fragment(np.tile(self.thread, count) + self.threads * copy, np.tile(self.index, count))

    def layout(self, **facts: Any) -> Layout:
        check_size(self.threads * self.values, "slots (threads x values)")
        numbers = np.broadcast_to(np.arange(prod(self.shape)).reshape(*self.shape, 1), self.thread.shape)
        elements = np.full((self.threads, self.values), -1)
        elements[self.thread, self.index] = numbers
        if (lost := np.argwhere(elements[self.thread, self.index] != numbers)).size:
            thread, index = self.thread[tuple(lost[0])], self.index[tuple(lost[0])]
            pair = coordinate(lost[0][:-1]), coordinate(np.unravel_index(elements[thread, index], self.shape))
            raise LayoutError(f"elements {pair[0]} and {pair[1]} both go to index {index} of thread {thread}")
        dims = tuple(f"dim{axis}" for axis in range(len(self.shape)))
        return Layout.from_elements(elements, shape=self.shape, dims=dims, **facts)


def _unused_digits(thread: Longs) -> Longs:
    """Each element's place among those of its thread, in row-major order."""
    counts = np.unique(thread, return_counts=True)[1]
    if Form.fitting(thread) is None or np.ptp(counts):
        raise LayoutError("this thread is no sum of the indices' digits, so give forward_index_fn too")
    places = np.empty(thread.size, np.int64)
    places[np.argsort(thread, axis=None, kind="stable")] = np.arange(thread.size) % counts[0]
    return places.reshape(thread.shape)
