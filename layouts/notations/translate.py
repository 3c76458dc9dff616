"""Write any Layout in any notation. Every text is parsed back and compared before it is given out."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..core import gf2
from ..core.bits import powers_below
from ..core.digits import Digit, digits_of, split_at
from ..core.errors import LayoutError
from ..core.layout import Layout
from ..core.limits import nesting_limit
from ..core.memory import Longs, Swizzle, edges
from ..core.query import Query
from ..core.wording import as_text, plural, quoted, shape_text
from .detection import open_notation
from .document import Request
from .evaluated import layout_query

NOTATIONS = {"ck": "CK", "cute": "CuTe", "triton": "Triton"}


class Translation(NamedTuple):
    spellings: dict[str, str]  # By what each is called. `Layout.to` gives the first.
    notes: tuple[str, ...] = ()  # What the text does not carry over.


def translate(layout: Layout, notation: str) -> str:
    return next(iter(translation(layout, notation, every=False).spellings.values()))


def translation(layout: Layout, notation: str, every: bool = True) -> Translation:
    """A layout in each of a notation's spellings, or only in the first."""
    key = as_text(notation).strip().lower()
    if key not in NOTATIONS:
        raise LayoutError(f"{quoted(notation)} is not a notation for layouts; use {', '.join(NOTATIONS)}")
    own = layout.origin is not None and layout.origin.notation == key == "ck"
    if not (own or layout.coords.size):
        raise LayoutError(f"{NOTATIONS[key]} cannot express this: the layout holds nothing")
    found = Translation({"C++": str(layout.origin)}) if own else _WRITERS[key](layout)
    spellings = dict(list(found.spellings.items())[: None if every else 1])
    for text in spellings.values():
        with nesting_limit():
            back = open_notation(key, Request.of(text, shape=layout.shape)).layout(None)
        if back.shape != layout.shape or not np.array_equal(back.coords, layout.coords):
            raise LayoutError(f"the {NOTATIONS[key]} text for this layout does not parse back to it: {text}")
    return found._replace(spellings=spellings)


def _check_full(layout: Layout, notation: str) -> None:
    if layout.coords.min() < 0:
        raise LayoutError(
            f"{notation} cannot express this: some slots hold nothing, which it has no way to say"
        )


def _cta_notes(layout: Layout) -> tuple[str, ...]:
    each = layout.threads // layout.ctas
    return (f"The {layout.ctas} CTAs of {each} threads are written as one.",) if layout.ctas > 1 else ()


def _ck(layout: Layout) -> Translation:
    from .ck.encoding import Component, Encoding, Refused

    def refusal(why: str) -> LayoutError:
        return LayoutError(f"CK cannot express this: {why}")

    _check_full(layout, "CK")
    # The fewest digits, since CK takes only ten.
    threads, values = digits_of(layout.coords[:, 0]), digits_of(layout.coords[0])
    if not layout.has_digits or threads is None or values is None:
        raise refusal(
            "each digit of a thread or value number must step along one axis, and the steps must add up. "
            "This layout mixes axes, or combines its bits by XOR"
        )
    if any(digit.axis is None for digit in values):
        raise refusal("a thread holds the same element in several values, and only a P can take an R")
    warp, lane = split_at(threads, layout.lanes) or ((), threads)
    groups = [part or (Digit(1, None),) for part in ((warp, lane) if warp else (lane,))]
    digits = [*(digit for group in groups for digit in group), *(values or (Digit(1, 0),))]
    rows: list[list[int]] = [[] for _ in range(len(layout.shape) + 1)]
    components: dict[int, Component] = {}

    def place(major: int, length: int) -> Component:
        rows[major].append(length)
        return Component(major, len(rows[major]) - 1)

    for axis, reach in enumerate(layout.shape):
        along = [index for index, digit in enumerate(digits) if digit.axis == axis]
        for index in sorted(along, key=lambda index: (-digits[index].step, -digits[index].size)):
            size, _, step, _ = digits[index]
            if reach % (size * step):
                raise refusal(
                    f"the digits along {layout.dims[axis]} overlap or do not divide it, so no list of H "
                    f"lengths gives them: {size} steps of {step} do not fill {reach} evenly"
                )
            if reach > size * step:
                place(axis + 1, reach // (size * step))
            components[index], reach = place(axis + 1, size), step
        if reach > 1 or not along:
            place(axis + 1, reach)
    ordered = iter([components.get(index) or place(0, digit.size) for index, digit in enumerate(digits)])
    ps = tuple(tuple(next(ordered) for _ in group) for group in groups)
    encoding = Encoding(tuple(rows[0]), tuple(map(tuple, rows[1:])), ps, tuple(ordered))
    try:
        encoding.check_distribution()
    except Refused as error:
        raise refusal(error.problem) from None
    notes = [*_cta_notes(layout), *encoding.flaws()]
    if encoding.p_lengths[-1] != 64:
        notes.append(f"Its last P has length {encoding.p_lengths[-1]}; a wave of a CDNA card has 64 lanes.")
    return Translation({"C++": str(encoding)}, tuple(notes))


def _swizzles(places: Longs) -> list[Swizzle]:
    """Each swizzle after which no two bits of the thread and value share a bit of the index."""
    images = [int(edge[power]) for edge in edges(places) for power in powers_below(len(edge))]
    found = []
    for swizzle in gf2.every_swizzle(int(places.max()).bit_length()):
        plain = [swizzle(image) for image in images]
        if sum(plain) == np.bitwise_or.reduce(plain):
            found.append(swizzle)
    return sorted(found)[:8]


def _cute(layout: Layout) -> Translation:
    from .cute.strided import Composed, Strided, spellings

    _check_full(layout, "CuTe")
    places = layout.elements(range(len(layout.shape))[::-1]).astype(np.int64)
    function: Strided | Composed | None = Strided.fitting(places)
    for swizzle in _swizzles(places) if function is None else ():
        if inner := Strided.fitting(swizzle(places)):
            function = Composed(swizzle, 0, inner)
            break
    if function is None:
        raise LayoutError(
            "CuTe cannot express this: no strides give these elements, alone or under one swizzle"
        )
    notes = [
        f"It maps (thread, value) to an index of the {shape_text(layout.shape)} tile "
        f"({', '.join(layout.dims)}), with {layout.dims[0]} fastest. The shape is not in the text.",
        *_cta_notes(layout),
    ]
    if layout.dims[-2:] == ("k", "n"):
        notes.append("CuTe's MMA atoms order B as (n, k); for that, translate the transposed layout.")
    texts = spellings(function)
    if isinstance(function, Composed) and function.mode_sizes == layout.shape:  # Bare, it reads as a memory.
        texts = {
            language: f"using TvLayout = {text};" if language == "C++" else f"tv_layout = {text}"
            for language, text in texts.items()
        }
    return Translation(texts, tuple(notes))


def _triton(layout: Layout) -> Translation:
    from .triton.writing import encoding_of, gluon_text

    attribute = encoding_of(layout)
    notes = [f"It is for a {shape_text(layout.shape)} tensor; the shape is not in the attribute."]
    if (lanes := min(layout.lanes, layout.threads)) not in (32, 64):
        notes.append(f"It has {plural(lanes, 'lane')} to a warp, and Triton compiles only for 32 or 64.")
    if attribute.kind == "generic_linear":
        notes.append("Its bases overlap. Triton takes that from 3.8 on, and only among the warp's bases.")
    return Translation({"TTGIR": str(attribute), "Gluon": gluon_text(attribute, layout.shape)}, tuple(notes))


_WRITERS: dict[str, Callable[[Layout], Translation]] = {"ck": _ck, "cute": _cute, "triton": _triton}


def query_for(layout: Layout) -> Query:
    """A query that gives this layout: its own, or else the evaluated one."""
    return layout.source or layout_query(layout)
