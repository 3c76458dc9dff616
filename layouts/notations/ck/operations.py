"""Embed, reduce and slice: CK's three ways to make one encoding from another."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import gcd, prod
from typing import NamedTuple

import numpy as np

from ...core.digits import Ints
from ...core.errors import LayoutError
from ...core.wording import plural
from .encoding import Component, Encoding, Row


def embed(outer: Encoding, inner: Encoding) -> Encoding:
    """make_embed_tile_distribution_encoding: every element of `outer` becomes a tile of `inner`."""
    if len(outer.hs) != len(inner.hs):
        raise LayoutError(
            f"embed: the outer encoding has {plural(len(outer.hs), 'X dimension')} and the inner "
            f"has {len(inner.hs)}; they must be equal"
        )
    if not inner.ys:
        raise LayoutError("embed: the inner encoding has no Y dimension; CK needs at least one")

    def moved(component: Component) -> Component:
        return component._replace(minor=component.minor + len(outer.rows[component.major]))

    return Encoding(
        outer.rs + inner.rs,
        tuple(coarse + fine for coarse, fine in zip(outer.hs, inner.hs, strict=True)),
        outer.ps + tuple(tuple(map(moved, p)) for p in inner.ps),
        outer.ys + tuple(map(moved, inner.ys)),
        outer.labels | {moved(component): label for component, label in inner.labels.items()},
    )


def reduce(encoding: Encoding, dims: Sequence[int]) -> Encoding:
    """make_reduce_tile_distribution_encoding: threads that differed along `dims` now hold copies."""
    rank = len(encoding.hs)
    for dim in dims:
        if not 0 <= dim < rank:
            raise LayoutError(f"reduce: there is no dimension {dim}; they run from 0 to {rank - 1}")
    if len(set(dims)) != len(dims):
        raise LayoutError("reduce: a dimension is listed twice")
    if len(dims) == rank:
        raise LayoutError("reduce: no X dimension would remain; CK needs at least one")
    longest = max(map(len, encoding.rows))
    for p, components in enumerate(encoding.ps):
        if len(components) > longest:
            raise LayoutError(
                f"reduce: CK does not compile this, because P{p} has {len(components)} components "
                f"and its table is only as wide as the longest R or H list ({longest}); "
                "add components of length 1 to a list"
            )
    kept = [major for major in range(1, rank + 1) if major - 1 not in dims]
    copies = [
        c for c in encoding.components if c.major == 0 or (c.major not in kept and c not in encoding.ys)
    ]
    place = {c: Component(kept.index(c.major) + 1, c.minor) for c in encoding.components if c.major in kept}
    place |= {component: Component(0, r) for r, component in enumerate(copies)}
    for p, components in enumerate(encoding.ps):
        for component in components:
            if component not in place:
                raise LayoutError(
                    f"reduce: {encoding.title(component)} is used by both P{p} and a Y; drop one use"
                )
    return Encoding(
        tuple(map(encoding.length, copies)),
        tuple(encoding.rows[major] for major in kept),
        tuple(tuple(place[component] for component in p) for p in encoding.ps),
        tuple(place[component] for component in encoding.ys if component in place),
        {place[component]: label for component, label in encoding.labels.items() if component in place},
    )


class Slice(NamedTuple):
    """A window's encoding, and the box of the source's registers that holds it."""

    encoding: Encoding
    y_origins: Row
    y_lengths: Row
    warning: str

    @property
    def note(self) -> str:
        origins, lengths = list(self.y_origins), list(self.y_lengths)
        return f"The slice takes Y origins {origins} and lengths {lengths} of its source."


def slice(encoding: Encoding, begins: Sequence[int], ends: Sequence[int]) -> Slice:
    """slice_distribution_from_x. Ends are exclusive, and -1 means the whole length.

    CK never checks that the registers it takes are the window that was asked for. This does.
    """
    source = encoding.layout()
    if not len(begins) == len(ends) == len(encoding.hs):
        raise LayoutError(
            f"slice: begins and ends need one entry for each of {plural(len(encoding.hs), 'dimension')}"
        )
    if source.warnings:
        raise LayoutError(f"slice: mend the encoding first. {source.warnings[0]}")
    ends = [length if end == -1 else end for end, length in zip(ends, encoding.shape, strict=True)]
    lengths: dict[Component, int] = {}
    origins: dict[Component, int] = {}
    for x, window in enumerate(map(range, begins, ends)):
        _cut(encoding, x, window, lengths, origins)
    hs = tuple(
        tuple(lengths.get(Component(major, minor), length) for minor, length in enumerate(row))
        for major, row in enumerate(encoding.hs, 1)
    )
    labels = {
        c: label for c, label in encoding.labels.items() if lengths.get(c) in (None, encoding.length(c))
    }
    result = replace(encoding, hs=hs, labels=labels)
    y_origins = tuple(origins[component] for component in encoding.ys)

    box = (np.s_[at : at + length] for at, length in zip(y_origins, result.y_lengths, strict=True))
    by_y = source.coords.reshape(source.threads, *encoding.y_lengths, -1)
    taken = by_y[:, *box].reshape(source.threads, -1, len(hs))
    wanted = result.layout().coords + np.array(begins, np.int32)
    if not np.array_equal(taken, wanted):
        raise LayoutError(_why_wrong(begins, ends, taken, wanted))
    warning = ""
    if len(hs) > 1 and sum(component.major == len(hs) for component in encoding.ys) == 1:
        warning = (
            "CK miscounts Ys when the last X has exactly one, as here, "
            "so its slice may copy the wrong registers. "
            f"The right ones are Y origins {list(y_origins)} and lengths {list(result.y_lengths)}."
        )
    return Slice(result, y_origins, result.y_lengths, warning)


def _cut(
    encoding: Encoding, x: int, window: range, lengths: dict[Component, int], origins: dict[Component, int]
) -> None:
    """Shrink the Y-owned components of one dimension to a window, and find where they start."""
    components = [component for component in encoding.components if component.major == x + 1]
    owned = [component for component in components if component in encoding.ys]
    in_registers = prod(map(encoding.length, owned))
    across_threads = encoding.shape[x] // in_registers
    size = window.stop - window.start
    what = f"slice: the window {window.start}:{window.stop} of X{x}"
    if size <= 0:
        raise LayoutError(f"{what} is empty")
    if size % across_threads:
        raise LayoutError(f"{what} would split threads; its length must be a multiple of {across_threads}")
    rest = size // across_threads
    if in_registers % rest:
        raise LayoutError(
            f"{what} gives each thread {rest} of its {in_registers} values there, which does not divide them"
        )
    cut, position = None, window.start // across_threads
    for component in reversed(owned):
        length = encoding.length(component)
        lengths[component] = gcd(length, rest)
        rest //= lengths[component]
        if cut is None and lengths[component] < length and rest == 1:
            cut = component
        position, origins[component] = divmod(position, length)
    if (cut or components[0]) not in owned:
        raise LayoutError(
            f"{what} keeps the dimension whole, which CK compiles only if a Y owns its first H component; "
            "put a Y-owned component of length 1 first"
        )
    if window.start < 0 or window.stop > encoding.shape[x]:
        raise LayoutError(f"{what} runs outside 0:{encoding.shape[x]}. CK accepts that, and answers wrongly")


def _why_wrong(begins: Sequence[int], ends: Sequence[int], taken: Ints, wanted: Ints) -> str:
    window = ", ".join(f"{begin}:{end}" for begin, end in zip(begins, ends, strict=True))
    example = "the registers that it takes run past the end of a Y"
    if taken.shape == wanted.shape:
        thread, value, _ = np.argwhere(taken != wanted)[0]
        got, due = (tuple(table[thread, value].tolist()) for table in (taken, wanted))
        example = f"thread {thread}'s value {value} would be element {got} in place of {due}"
    return (
        f"slice: CK accepts the window [{window}] but answers wrongly: {example}. "
        "Use a window that starts at a multiple of its length and cuts only left of the P-owned components"
    )
