"""CK's tensor descriptors: chains of transforms that take a coordinate down to an offset."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core import gf2
from ...core.bits import log2
from ...core.errors import LayoutError, LimitError
from ...core.limits import check_size
from ...core.memory import Form, Longs, Memory, Swizzle, check_offset
from ...core.wording import plural
from ...evaluation import operators
from ...evaluation.objects import Builtin
from ...evaluation.standard import constant
from ...evaluation.values import Object, Value
from .sequences import Tup

Lengths = tuple[int, ...]
_WORK = 2**25  # Numbers that one descriptor may compute.
_MOST_STAGES = 16  # Only so many are searched for xor transforms.


@dataclass(frozen=True, eq=False)
class Transform(Object):
    """Maps indices along `lengths` (the upper dimensions) to `lower` indices."""

    lengths: Lengths
    lower: int
    down: Callable[..., Sequence[Any]]
    valid: range | None = None  # For a pad: the lower indices that exist.
    xors: bool = False  # It XORs its first index onto its second.
    noun = "a transform"


def shifted(length: int, by: int = 0, valid: range | None = None) -> Transform:
    return Transform((length,), 1, lambda index: [index + by], valid)


def pad(length: int, left: int, right: int) -> Transform:
    return shifted(left + length + right, -left, range(length))


def embed(lengths: Lengths, strides: Lengths, start: int = 0) -> Transform:
    if len(lengths) != len(strides):
        raise LayoutError(f"there are {plural(len(lengths), 'length')} but {plural(len(strides), 'stride')}")
    for stride in strides:
        check_offset(stride)
    return Transform(lengths, 1, lambda *up: [start + sum(i * s for i, s in zip(up, strides, strict=True))])


def packed_strides(lengths: Lengths) -> Lengths:
    return tuple(prod(lengths[index + 1 :]) for index in range(len(lengths)))


def unmerge(lengths: Lengths) -> Transform:
    return embed(lengths, packed_strides(lengths))


def replicate(lengths: Lengths) -> Transform:
    return Transform(lengths, 0, lambda *_: [])


def freeze(index: int) -> Transform:
    return Transform((), 1, lambda: [index])


def merge(lengths: Lengths) -> Transform:
    if min(lengths, default=0) < 1:
        raise LayoutError("a merge needs lengths of 1 or more; check the divisions that give them")
    check_offset(prod(lengths))
    first, *strides = packed_strides(lengths)

    def down(index: Longs) -> list[Longs]:
        inner = (index // stride % length for stride, length in zip(strides, lengths[1:], strict=True))
        return [index // first, *inner]

    return Transform((prod(lengths),), len(lengths), down)


def xor(lengths: Lengths, modulo: bool = True) -> Transform:
    if len(lengths) != 2 or min(lengths) < 1:
        raise LayoutError("an xor transform takes two lengths of 1 or more")
    return Transform(lengths, 2, lambda a, b: [a, b ^ (a % lengths[1] if modulo else a)], xors=True)


def modulo(modulus: int, length: int) -> Transform:
    if modulus < 1:
        raise LayoutError(f"a modulus cannot be {modulus}")
    return Transform((length,), 1, lambda index: [index % modulus])


class Link(NamedTuple):
    transform: Transform
    lower: Lengths  # Dimensions of the descriptor below.
    upper: Lengths


@dataclass(frozen=True, eq=False)
class Descriptor(Object):
    lengths: Lengths
    space: int  # The element space size.
    stages: tuple[tuple[Link, ...], ...]  # Nearest to the memory first.
    noun = "a tensor descriptor"

    @classmethod
    def naive(cls, lengths: Lengths, strides: Lengths, start: int = 0) -> Descriptor:
        link = Link(embed(lengths, strides, start), (0,), tuple(range(len(lengths))))
        reach = sum((length - 1) * stride for length, stride in zip(lengths, strides, strict=True))
        return cls(lengths, reach + 1, ((link,),))  # As in CK, the start does not count.

    def transformed(self, links: Sequence[Link]) -> Descriptor:
        for number, (transform, lower, upper) in enumerate(links):
            if (transform.lower, len(transform.lengths)) != (len(lower), len(upper)):
                raise LayoutError(
                    f"transform {number} takes {plural(transform.lower, 'old dimension')} to "
                    f"{len(transform.lengths)} new, but its sequences list {len(lower)} and {len(upper)}"
                )
        old = sorted(dim for link in links for dim in link.lower)
        new = sorted(dim for link in links for dim in link.upper)
        for age, used, count in (("old", old, len(self.lengths)), ("new", new, len(new))):
            if used != list(range(count)):
                raise LayoutError(
                    f"the {age} dimensions are {used}; each of 0 to {count - 1} must appear once"
                )
        sizes = sorted(
            pair for link in links for pair in zip(link.upper, link.transform.lengths, strict=True)
        )
        return replace(self, lengths=tuple(size for _, size in sizes), stages=(*self.stages, tuple(links)))

    def memory(self, **facts: Any) -> Memory:
        """What calculate_offset gives for each element. Those that CK calls invalid are `absent`."""
        if not 1 <= len(self.lengths) <= 16 or min(self.lengths) < 1:
            raise LayoutError(
                f"this descriptor's lengths are {list(self.lengths)}; a tile needs 1 to 16, none 0"
            )
        check_size(prod(self.lengths), "elements")
        offsets, valid = _lowered(self.stages, list(np.indices(self.lengths, np.int64, sparse=True)))
        offsets = np.broadcast_to(offsets, self.lengths)
        return Memory(
            offsets=offsets,
            form=Form.confirmed(offsets, self._swizzles()),
            space=self.space or None,  # A printed type has 0 if the size is a run-time value.
            library="CK",
            absent=None if valid.all() else np.broadcast_to(~valid, self.lengths),
            **facts,
        )

    def _swizzles(self) -> list[Swizzle]:
        """Each xor transform as a swizzle of the offset. That holds if its strides are powers of two."""
        found = []
        for depth, stage in enumerate(self.stages[:_MOST_STAGES]):
            for transform, lower, _ in stage:
                if transform.xors:
                    steps = np.eye(sum(len(link.lower) for link in stage), dtype=np.int64)[:, list(lower)]
                    offsets, _ = _lowered(self.stages[:depth], list(steps))
                    source, target = map(log2, np.resize(offsets, 2).tolist())
                    found.append(gf2.between(source, target, (min(transform.lengths) - 1).bit_length()))
        return found[::-1]

    def member(self, word: str) -> Value | None:
        lengths = Tup(self.lengths)
        calls = {
            "getelementspacesize": constant(self.space),
            "getelementsize": constant(prod(self.lengths)),
            "getlengths": constant(lengths),
            "getlength": Builtin(lambda use: operators.item(lengths, use.take(1)[0].integer())),
            "getnumofdimension": constant(len(self.lengths)),
            "gettensordescriptor": constant(self),
        }
        return calls.get(word.lower().replace("_", ""))  # CK Tile's snake_case, or the older CamelCase.


def _lowered(stages: Sequence[Sequence[Link]], indices: list[Longs]) -> tuple[Longs, NDArray[np.bool_]]:
    """The offsets of some coordinates, and which of them are valid."""
    valid, work = np.ones((), bool), 0
    for stage in reversed(stages):
        below: dict[int, Longs] = {}
        for transform, lower, upper in stage:
            found = [np.asarray(index, np.int64) for index in transform.down(*(indices[d] for d in upper))]
            work += sum(index.size + 1000 for index in found) * max(1, len(upper) // 2)
            if work > _WORK:
                raise LimitError(f"this descriptor computes more than the limit of {_WORK:,} numbers")
            if any(abs(index).max() >> 31 for index in found):
                raise LayoutError("an index of this descriptor overflows index_t, which has 32 bits")
            if transform.valid is not None:
                valid = valid & (found[0] >= 0) & (found[0] < transform.valid.stop)
            below |= dict(zip(lower, found, strict=True))
        indices = [below[dim] for dim in sorted(below)]
    return indices[0], valid
