"""The strides and swizzles of a memory whose text states none: a C formula, or a table of offsets."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

import numpy as np

from ...core import gf2
from ...core.memory import Form, Longs, Memory, Swizzle, edges

_SAMPLES = 64
_WORK = 2**23  # Offsets to look at, over all the swizzles that are tried in full.


def form_of(memory: Memory) -> Form | None:
    """A rule that gives exactly these offsets, without idle digits or swizzle bits; None if none is found."""
    form = memory.form or recognise(memory.offsets)
    if form is None:
        return None
    modes = tuple(tuple(digit for digit in mode if digit[0] > 1) or ((1, 0),) for mode in form.modes)
    signed = form.start < 0 or any(stride < 0 for mode in modes for _, stride in mode)
    width, swizzles = 64 if signed else form.reach.bit_length(), []
    for swizzle in form.swizzles:
        if (bits := min(swizzle.bits, width - swizzle.source)) > 0:
            swizzles.append(swizzle._replace(bits=bits))
            width = max(width, swizzle.target + bits)
    return form._replace(modes=modes, swizzles=tuple(swizzles))


def recognise(offsets: Longs) -> Form | None:
    """A form is returned only once it has given every one of the offsets."""
    tried = islice(_candidates(offsets), max(3, _WORK // offsets.size))
    return next(filter(None, (Form.confirmed(offsets, swizzles) for swizzles in tried)), None)


def _candidates(offsets: Longs) -> Iterator[tuple[Swizzle, ...]]:
    """No swizzle; those of an XOR-linear map; then any single one that leaves a sum over the axes."""
    yield ()
    if offsets.min() < 0:
        return
    lines = edges(offsets)
    images = [int(line[1 << bit]) for line in lines for bit in range((len(line) - 1).bit_length())]
    if not offsets.flat[0] and (swizzles := gf2.factor(images)):
        yield swizzles
    places = np.random.default_rng(0).integers(offsets.shape, size=(_SAMPLES, offsets.ndim)).T
    samples = np.stack([offsets[tuple(places)], *(line[at] for line, at in zip(lines, places, strict=True))])
    for swizzle in gf2.every_swizzle(min(int(offsets.max()).bit_length(), 24)):
        whole, *parts = swizzle(samples) - swizzle(int(offsets.flat[0]))
        if np.array_equal(whole, sum(parts)):
            yield (swizzle,)
