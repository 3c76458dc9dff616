"""The descriptors of A and B in LDS that the gridwise GEMMs build, over (m or n, k)."""

from __future__ import annotations

from collections.abc import Sequence

from ....core.errors import LayoutError
from .. import descriptors
from ..descriptors import Descriptor, Link

_ROW_BYTES = 128  # What these GEMMs take a row of banks to be, on every target.


def _changed(below: Descriptor, *links: Link) -> Descriptor:
    """Dimensions that no link takes pass through, in order, to the places that are left."""
    kept = [dim for dim in range(len(below.lengths)) if not any(dim in link.lower for link in links)]
    taken = [dim for link in links for dim in link.upper]
    free = [dim for dim in range(len(kept) + len(taken)) if dim not in taken]
    passed = (
        Link(descriptors.shifted(below.lengths[a]), (a,), (b,)) for a, b in zip(kept, free, strict=True)
    )
    return below.transformed([*links, *passed])


def _merged(below: Descriptor, rows: Sequence[int], columns: Sequence[int]) -> Descriptor:
    return below.transformed(
        [
            Link(descriptors.merge(tuple(below.lengths[dim] for dim in dims)), tuple(dims), (axis,))
            for axis, dims in enumerate((rows, columns))
        ]
    )


def _unmerge(lengths: tuple[int, ...], lower: int, upper: tuple[int, ...]) -> Link:
    return Link(descriptors.unmerge(lengths), (lower,), upper)


def padded(rows: int, k0: int, k1: int, extra: int) -> Descriptor:
    """(K0, M, K1), with `extra` rows after each K0."""
    return _merged(Descriptor.naive((k0, rows, k1), ((rows + extra) * k1, k1, 1)), [1], [0, 2])


def swizzled_along_k(rows: int, k0: int, k1: int, size: int) -> Descriptor:
    """For a matrix that is contiguous along k. `size` is an element's bytes."""
    layers = max(_ROW_BYTES // (k0 * k1) // size, 1)
    made = Descriptor.naive((k0 * layers, rows // layers, k1), (k1, k0 * k1 * layers, 1))
    made = _changed(made, Link(descriptors.xor((rows // layers, k0 * layers)), (1, 0), (1, 0)))
    return _merged(_changed(made, _unmerge((k0, layers), 0, (0, 2))), [1, 2], [0, 3])


def swizzled_across_k(
    rows: int, k0: int, k1: int, size: int, cluster: Sequence[int], instruction_rows: int
) -> Descriptor:
    """For a matrix that is contiguous along m or n. It depends on who writes it and who reads it."""
    writers, m0, readers = cluster[0], cluster[1], 64 // instruction_rows
    m1, written, read = rows // m0, k0 // writers, k0 // readers
    fold = max(_ROW_BYTES // (k1 * m0 * size), 1)
    permuted = readers // max(fold * written // read, 1) if read else 0
    pair = min(max(_ROW_BYTES // (k1 * instruction_rows * size), 1), m0)
    if not permuted or not writers // fold // permuted:
        raise LayoutError("with this cluster and KPerBlock, a length of CK's descriptor of LDS comes to 0")
    lengths = (writers // fold // permuted, written, permuted * m1, fold * m0 // pair, pair, k1)
    made = Descriptor.naive(lengths, descriptors.packed_strides(lengths))
    made = _changed(made, Link(descriptors.xor(lengths[2:4]), (2, 3), (2, 3)))
    made = _changed(made, _unmerge((permuted, m1), 2, (0, 3)), _unmerge((fold, m0 // pair), 3, (4, 5)))
    return _merged(made, [5, 6, 3], [0, 1, 4, 2, 7])
