"""The tables that CK derives from an encoding, under CK's own names."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from math import prod
from typing import Any, NamedTuple

from .encoding import Component, Encoding


class AdaptorTransform(NamedTuple):
    """One link of an adaptor, between hidden dimension ids."""

    kind: str
    lengths: tuple[int, ...]
    lower: tuple[int, ...]
    upper: tuple[int, ...]


class Adaptor(NamedTuple):
    """The chain from the Ps and Ys (top) to the Xs (bottom). It is evaluated last transform first."""

    transforms: tuple[AdaptorTransform, ...]
    bottom: tuple[int, ...]
    top: tuple[int, ...]
    names: tuple[str, ...]  # One for each hidden id.


def _padded(rows: Sequence[Sequence[int]]) -> list[list[int]]:
    width = max(map(len, rows))
    return [[*row, *[-1] * (width - len(row))] for row in rows]


def spans(encoding: Encoding) -> list[list[int]]:
    """For each X, the lengths of its Y-owned components, in H order."""
    return [
        [length for minor, length in enumerate(row) if (major, minor) in encoding.ys]
        for major, row in enumerate(encoding.hs, 1)
    ]


def tables(encoding: Encoding) -> dict[str, Any]:
    """tile_distribution_encoding::detail, without the underscore that ends each name there."""
    rows, ys, xs = encoding.rows, encoding.ys, range(1, len(encoding.hs) + 1)
    to_y = {component: y for y, component in enumerate(ys)}
    rank = {c: sum(other.major == c.major and other.minor < c.minor for other in to_y) for c in to_y}
    ys_per_x = [sum(component.major == major for component in ys) for major in xs]

    def by_component(values: dict[Component, int]) -> list[list[int]]:
        return _padded(
            [[values.get(Component(i, j), -1) for j in range(len(row))] for i, row in enumerate(rows)]
        )

    def derivative(p: tuple[Component, ...], r: int) -> int:
        return prod(map(encoding.length, p[p.index(Component(0, r)) + 1 :])) if (0, r) in p else 0

    rs = range(len(encoding.rs))
    return {
        "ndim_rh_major": len(rows),
        "ndim_span_major": len(encoding.hs),
        "ndims_rhs_minor": list(map(len, rows)),
        "max_ndim_rh_minor": max(map(len, rows)),
        "rhs_lengthss": _padded(rows),
        "ys_lengths": list(encoding.y_lengths),
        "rhs_major_minor_to_ys": by_component(to_y),
        "ndims_span_minor": ys_per_x,
        "max_ndim_span_minor": max(ys_per_x),
        "rhs_major_minor_to_span_minor": by_component(rank),
        "ys_to_span_major": [component.major - 1 for component in ys],
        "ys_to_span_minor": [rank[component] for component in ys],
        "distributed_spans_lengthss": _padded(spans(encoding)),
        "ndims_distributed_spans_minor": ys_per_x,
        "does_p_own_r": [[(0, r) in p for r in rs] for p in encoding.ps],
        "ps_over_rs_derivative": [[derivative(p, r) for r in rs] for p in encoding.ps],
    }


def _ids(encoding: Encoding) -> list[range]:
    starts = list(accumulate(map(len, encoding.rows), initial=len(encoding.hs)))
    return list(map(range, starts, starts[1:]))


def hidden_ids(encoding: Encoding) -> list[list[int]]:
    """The hidden dimension id of each component, by major and minor."""
    return _padded(_ids(encoding))


def adaptor(encoding: Encoding) -> Adaptor:
    ids, xs = _ids(encoding), tuple(range(len(encoding.hs)))
    p_ids = tuple(range(ids[-1].stop, ids[-1].stop + len(encoding.ps)))

    def ids_of(components: Sequence[Component]) -> tuple[int, ...]:
        return tuple(ids[major][minor] for major, minor in components)

    transforms = (
        AdaptorTransform("replicate", encoding.rs, (), tuple(ids[0])),
        *(AdaptorTransform("unmerge", encoding.hs[x], (x,), tuple(ids[x + 1])) for x in xs),
        *(
            AdaptorTransform("merge", tuple(map(encoding.length, p)), ids_of(p), (top,))
            for p, top in zip(encoding.ps, p_ids, strict=True)
        ),
    )
    names = (*(f"X{x}" for x in xs), *map(str, encoding.components), *(f"P{p}" for p in range(len(p_ids))))
    return Adaptor(transforms, xs, p_ids + ids_of(encoding.ys), names)
