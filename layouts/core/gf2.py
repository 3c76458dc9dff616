"""Linear algebra over GF(2), with ints as vectors. An XOR swizzle is a linear map of an offset's bits."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from .bits import log2, set_bits
from .memory import Swizzle, swizzled


def basis(vectors: Iterable[int]) -> tuple[int, ...]:
    """The reduced basis of a span, which is the same for any vectors that span it."""
    found: list[int] = []
    for vector in vectors:
        for known in found:
            vector = min(vector, vector ^ known)
        if vector:
            found = [*(min(known, known ^ vector) for known in found), vector]
    return tuple(sorted(found))


def parity(vector: int) -> int:
    return vector.bit_count() & 1


def kernel(space: Sequence[int], functional: int) -> tuple[int, ...]:
    """A basis of the vectors in a space that share an even number of bits with `functional`."""
    pivot = next((vector for vector in space if parity(vector & functional)), None)
    if pivot is None:
        return tuple(space)
    return tuple(vector ^ pivot * parity(vector & functional) for vector in space if vector != pivot)


def between(source: int, target: int, bits: int = 1) -> Swizzle:
    """The swizzle that XORs `bits` bits from `source` up onto those from `target` up."""
    return Swizzle(bits, min(source, target), source - target)


def factor(images: Sequence[int]) -> tuple[Swizzle, ...] | None:
    """Swizzles that turn single bits into these images; None if the nonzero images are dependent.

    Undoing the swizzles, last first, leaves a different single bit of each image.
    """
    columns = sorted(filter(None, images), key=lambda image: (image.bit_count() > 1, -image))
    steps, used = [], 0
    for index in range(len(columns)):
        pivot = log2(columns[index] & ~used)
        if pivot < 0:
            return None
        used |= 1 << pivot
        for target in set_bits(columns[index] ^ 1 << pivot):
            steps.append(between(pivot, target))
            columns = [steps[-1](column) for column in columns]
    steps.reverse()
    # Steps often commute, and then those with one shift can be brought together.
    tidy = _joined(sorted(steps, key=lambda step: (step.shift, step.base)))
    same = all(swizzled(tidy, column) == swizzled(steps, column) for column in columns)
    return min(tidy, _joined(steps), key=len) if same else _joined(steps)


def _joined(steps: Iterable[Swizzle]) -> tuple[Swizzle, ...]:
    """One-bit steps on neighbouring bits as one swizzle, as long as it reads no bit that it writes."""
    joined: list[Swizzle] = []
    for step in steps:
        last = joined[-1] if joined else None
        if (
            last
            and (last.shift, last.base + last.bits) == (step.shift, step.base)
            and last.bits < abs(last.shift)
        ):
            joined[-1] = last._replace(bits=last.bits + 1)
        else:
            joined.append(step)
    return tuple(joined)


def every_swizzle(width: int, lowest: int = 0) -> list[Swizzle]:
    """Each Swizzle<B,M,S> that CuTe allows within `width` bits, and that leaves `lowest` bits alone."""
    return [
        Swizzle(bits, base, sign * shift)
        for sign in (1, -1)
        for bits in range(1, width)
        for base in range(lowest, width)
        for shift in range(bits, width - base - bits + 1)
    ]
