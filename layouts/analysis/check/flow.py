"""Follows a trace's arithmetic: forwards for what each result is, and backwards for where it goes."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from ...core.dtypes import find_dtype
from ...core.memory import Longs
from ...tracing import cells
from ...tracing.cells import COMPUTED, SCALAR, TAG_MASK, UNWRITTEN, WIDTH_SHIFT, Mask, places
from ...tracing.launch import Tensor
from ...tracing.trace import Arithmetic, Product, Trace
from . import algebra
from .algebra import CONSTANT, ELEMENT, OPAQUE, UNKNOWN, ZERO, Facts
from .elements import Tensors, within

MANY = -1  # The destination of a result that goes into several elements.
_BATCH = 1 << 15
_MARKS = 4


class Output(NamedTuple):
    """What a tensor holds at the end, where the block stored to it."""

    tensor: Tensor
    tags: Longs
    refs: Longs
    stores: Longs  # For each, the number of the transfer that stored it last.


class Batch(NamedTuple):
    """Steps of one form that do not depend on each other, joined."""

    first: Arithmetic | Product
    results: Longs
    operands: tuple[Longs, ...]


class Destinations(NamedTuple):
    live: Mask  # For each result: whether anything stored depends on it.
    elements: Longs  # The tag of the one stored element that it goes into, MANY, or 0.
    strays: Longs  # The tags of unwritten shared memory, or outside a tensor, that a store depends on.


def result_numbers(refs: Longs) -> Longs:
    """-1 for a ref or a cell that is no result."""
    return np.asarray(np.maximum((np.maximum(refs, 0) & TAG_MASK) - COMPUTED >> 3, -1))


def _operands(step: Arithmetic | Product) -> tuple[Longs, ...]:
    return step.operands if isinstance(step, Arithmetic) else (step.a, step.b, step.c)


class Flow:
    def __init__(self, trace: Trace) -> None:
        self.trace, self.tensors = trace, Tensors(trace.launch)
        self.dtypes = sorted({step.dtype for step in trace.steps}) or ["u8"]
        counts = [*(step.count for step in trace.steps), 1]
        codes = np.array([*(self.dtypes.index(step.dtype) for step in trace.steps), 0], np.int8)
        self._codes = np.repeat(codes, counts)
        self._sizes = np.array([find_dtype(dtype).size_bytes for dtype in self.dtypes])
        self._integers = np.array([find_dtype(dtype).is_integer for dtype in self.dtypes])

    @cached_property
    def batches(self) -> list[Batch]:
        depths = np.zeros(self.trace.results + 1, np.int32)
        groups: dict[tuple[object, ...], list[Arithmetic | Product]] = defaultdict(list)
        for step in self.trace.steps:
            operands = _operands(step)
            depth = int(depths[result_numbers(np.concatenate(operands, axis=None))].max()) + 1
            depths[step.first : step.first + step.count] = depth
            if isinstance(step, Arithmetic):
                groups[depth, step.operation, len(operands)].append(step)
            else:
                groups[depth, step.exact, step.a.shape[1:], step.b.shape[1:]].append(step)
        batches = []
        for _, steps in sorted(groups.items(), key=lambda group: group[0][:1]):
            size = max(1, _BATCH // steps[0].count)
            for some in (steps[first : first + size] for first in range(0, len(steps), size)):
                results = np.concatenate([step.first + places(step.count) for step in some])
                batches.append(
                    Batch(
                        some[0], results, tuple(map(np.concatenate, zip(*map(_operands, some), strict=True)))
                    )
                )
        return batches

    @cached_property
    def _table(self) -> Facts:
        count = self.trace.results + 1
        kind, terms = np.zeros(count, np.int8), np.zeros(count, np.int32)
        table = Facts(kind, np.zeros(count, np.int64), terms, *np.zeros((2, count), np.int64))  # type: ignore[arg-type]
        for first, results, operands in self.batches:
            described = [self._describe(refs, table) for refs in operands]
            if isinstance(first, Arithmetic):
                facts = algebra.computed(first.operation, described)
                if first.operation == "round":
                    x = described[0]
                    facts = x.where(
                        x.is_element & ~self.tensors.is_integer[self.tensors.regions(x.elements)], facts
                    )
            else:
                facts = algebra.multiplied(described[0], described[1], described[2], first.exact)
            for column, values in zip(table, facts, strict=True):
                column[results] = values.ravel()
        return table

    def describe(self, refs: Longs) -> Facts:
        return self._describe(refs, self._table)

    def _describe(self, refs: Longs, table: Facts) -> Facts:
        tags, width = np.maximum(refs, 0) & TAG_MASK, 1 << (refs >> WIDTH_SHIFT & 7)
        is_result = tags >= COMPUTED
        results = given = None
        if is_result.any():
            numbers = result_numbers(refs)
            code, results = self._codes[numbers], Facts(*(column[numbers] for column in table))
            whole = _is_whole(tags & 7, width, self._sizes[code], self._integers[code])
            results = results._replace(kind=np.where(whole, results.kind, np.maximum(results.kind, OPAQUE)))
            if is_result.all():
                return results
        regions = self.tensors.regions(tags)
        size = self.tensors.sizes[regions]
        offset = tags & np.maximum(size, 1) - 1
        whole = (size == 0) | _is_whole(offset, width, size, self.tensors.is_integer[regions])
        kind = np.where((regions > 0) & whole, ELEMENT, OPAQUE)
        if not regions.all():
            kind = np.where((tags >= SCALAR) & (tags < UNWRITTEN), CONSTANT, kind)
            kind = np.where(refs <= cells.CONSTANT, np.where(refs < 0, UNKNOWN, refs), kind)
        given = Facts.of(kind, tags - offset)
        return results.where(is_result, given) if results else given

    def has_sums(self, keys: Longs) -> Mask:
        """Whether any result is the sum of products with each key."""
        return np.isin(keys, self._table.key[self._table.is_sum])

    def dtype_of(self, cell: int) -> str:
        """The type of the element that a cell is part of; empty if that is not known."""
        if cell >= COMPUTED:
            return self.dtypes[int(self._codes[cell - COMPUTED >> 3])]
        tensor = self.tensors.of(cell) if cell < SCALAR else None
        return tensor.dtype if tensor else ""

    def elements(self, refs: Longs) -> Longs:
        """The tag of the element that each ref is, or else that it becomes; 0 for none."""
        facts = self.describe(refs)
        later = ~facts.is_element & (facts.kind > CONSTANT) & (result_numbers(refs) >= 0)
        if not later.any():
            return facts.elements
        return np.where(
            later, np.maximum(self.destinations.elements[result_numbers(refs)], 0), facts.elements
        )

    @cached_property
    def outputs(self) -> list[Output]:
        stored = [
            (one.addresses[one.addresses >= 0], one.cells[one.addresses >= 0], number)
            for number, one in enumerate(self.trace.transfers)
            if one.space == "global" and not one.is_load
        ][::-1]
        if not stored:
            return []
        every = np.concatenate([(at[:, None] + places(data.shape[1])).ravel() for at, data, _ in stored])
        addresses, last = np.unique(every, return_index=True)
        data = np.concatenate([data.ravel() for _, data, _ in stored])[last]
        stores = np.repeat([number for *_, number in stored], [data.size for _, data, _ in stored])[last]
        regions, outputs = self.tensors.regions(addresses), []
        for region in sorted(
            set(np.flatnonzero(np.bincount(regions)).tolist()) & set(self.tensors.by_region)
        ):
            tensor = self.tensors.by_region[region]
            own = within(tensor, addresses) if tensor.shape else regions == region
            starts = np.diff(addresses[own] // tensor.size, prepend=-1) > 0
            tags = addresses[own][starts] // tensor.size * tensor.size
            final = tags[:, None] + places(tensor.size)
            final[np.cumsum(starts) - 1, addresses[own] % tensor.size] = data[own]
            if tags.size:
                outputs.append(
                    Output(tensor, tags, cells.refs_of(final, tensor.dtype or "u8"), stores[own][starts])
                )
        return outputs

    @cached_property
    def destinations(self) -> Destinations:
        return self._backwards()

    @cached_property
    def strays(self) -> Longs:
        """Those of `destinations`, and those that decide a choice or an address."""
        return self._backwards(by_control=True).strays

    @cached_property
    def spoilers(self) -> Longs:
        """The strays, and those that a float 0 multiplies, since NaN times 0 is NaN."""
        return self._backwards(by_control=True, by_zeros=True).strays

    def _backwards(self, by_control: bool = False, by_zeros: bool = False) -> Destinations:
        live, elements = np.zeros(self.trace.results + 1, bool), np.zeros(self.trace.results + 1, np.int64)
        strays = [np.zeros(0, np.int64)]

        def reach(refs: Longs, to: Longs) -> None:
            numbers, tags = result_numbers(refs), np.maximum(refs, 0) & TAG_MASK
            given = tags[numbers < 0]
            strays.append(given[(given >= UNWRITTEN) | self.tensors.outside(given)])
            to, numbers = to[numbers >= 0], numbers[numbers >= 0]
            to = np.where(live[numbers] & (elements[numbers] != to), MANY, to)
            live[numbers], elements[numbers] = True, to
            elements[numbers[elements[numbers] != to]] = MANY

        for output in self.outputs:
            reach(output.refs, output.tags)
        for refs in self.trace.pointers if by_control else ():
            reach(refs, np.full_like(refs, MANY))
        for first, results, operands in reversed(self.batches):
            used, to = live[results], elements[results]
            spreads = by_zeros & ~self._integers[self._codes[results]]
            if isinstance(first, Product):
                used, (a, b, c) = used.reshape(operands[2].shape), operands
                in_a = algebra.meeting(used, (self._is_set(b) | spreads.all()).swapaxes(1, 2))
                in_b = algebra.meeting((self._is_set(a) | spreads.all()).swapaxes(1, 2), used)
                for refs in (a[in_a > 0], b[in_b > 0]):
                    reach(refs, np.full_like(refs, MANY))
                reach(c[used], to[used.ravel()])
            elif used.any():
                for place, refs in enumerate(operands):
                    is_factor = first.operation in ("mul", "fma") and place < 2
                    counts = used & (self._is_set(operands[1 - place]) | spreads) if is_factor else used
                    is_condition = first.operation == "either" and place == 2
                    if by_control or not is_condition:
                        reach(refs[counts], to[counts])
        return Destinations(live, elements, np.unique(np.concatenate(strays)))

    @cached_property
    def _sources(self) -> Longs:
        table = np.zeros((self.trace.results + 1, _MARKS), np.int64)
        for first, results, operands in self.batches:
            marks = [_marks(refs, table) for refs in operands]
            if isinstance(first, Product):
                marks[:2] = marks[0].max(axis=2, keepdims=True), marks[1].max(axis=1, keepdims=True)
            table[results] = reduce(np.maximum, marks).reshape(-1, _MARKS)
        return table

    def sources(self, cells: Longs) -> Longs:
        """[..., mark]: values whose marks differ are made of different data, in whatever order of arithmetic.

        The marks of a constant are 0. The first is 1 if a part of the value was not followed.
        """
        return _marks(cells, self._sources)

    def _is_set(self, refs: Longs) -> Mask:
        """Whether each may be other than zero."""
        numbers = result_numbers(refs)
        return np.not_equal(np.where(numbers < 0, refs, self._table.kind[numbers]), ZERO)


def _marks(refs: Longs, table: Longs) -> Longs:
    """Each mark is a maximum over the elements that a value is made of: of their tags, or of a function."""
    tags, numbers = np.maximum(refs, 0) & TAG_MASK, result_numbers(refs)
    own = np.stack([0 * tags, tags, COMPUTED - tags, algebra.random_numbers(tags) & TAG_MASK], axis=-1)
    own *= (tags >= cells.FIRST_TAG)[..., None]
    own[..., 0] = (refs == cells.UNKNOWN) | (refs == cells.MIXED)
    return np.where((numbers >= 0)[..., None], table[numbers], own)


def _is_whole(offset: Longs, width: Longs, size: Longs, is_integer: Mask) -> Mask:
    """Whether some bytes of an element stand for it: all, an integer's low ones, or an f32's top two."""
    whole: Mask = (offset == 0) & (width == size)
    if whole.all():
        return whole
    low, top = (offset == 0) & (width < size), (offset == 2) & (width == 2) & (size == 4)
    return np.asarray(whole | np.where(is_integer, low, top))
