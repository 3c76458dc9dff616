"""The offsets of each shared encoding, in elements."""

from __future__ import annotations

from dataclasses import replace
from math import prod
from typing import NamedTuple

import numpy as np

from ...core import gf2
from ...core.bits import is_power_of_two, log2
from ...core.digits import xor_table
from ...core.errors import MissingOption
from ...core.limits import check_size
from ...core.memory import Longs, Swizzle, check_offset, first_part, swizzled, tma_swizzle
from ...core.wording import shape_text
from ...hardware.tma import LONGEST_SIDE
from .attributes import Attribute, Row
from .distributed import Builder

_CHUNK_BITS = 128  # What a swizzle of TMA and wgmma moves as one piece.


def rank_of(attribute: Attribute) -> int | None:
    if attribute.kind == "nvmma_shared":
        return attribute.number("rank", range(1, 6)) if "rank" in attribute else 2
    if "order" in attribute:
        return len(attribute.order("order"))
    return next(map(len, attribute.bases("offset")), None)


def own_shape(attribute: Attribute) -> Row | None:
    """The shape that an encoding states, or that its bases span."""
    if "shape" in attribute:
        return attribute.powers("shape")
    rank = rank_of(attribute)
    bases = attribute.bases("offset", rank) + attribute.bases("block", rank) if "offset" in attribute else []
    return tuple(1 << max(steps).bit_length() for steps in zip(*bases, strict=True)) or None


def stated_bits(attribute: Attribute) -> int | None:
    """The width of an element, if the encoding states it."""
    return attribute.power("elementBitWidth") if attribute.kind == "nvmma_shared" else None


class Placement(NamedTuple):
    offsets: Longs
    swizzles: tuple[Swizzle, ...] = ()  # Those that the encoding states. `offsets` includes them.
    cta_bases: tuple[Row, ...] = ()  # As a Memory has them.

    @classmethod
    def of(cls, plain: Longs, *swizzles: Swizzle) -> Placement:
        used = tuple(swizzle for swizzle in swizzles if swizzle.bits > 0)
        return cls(swizzled(used, plain), used)


def placement(attribute: Attribute, shape: Row, bits: int | None = None) -> Placement:
    attribute.check_fits(shape, rank_of(attribute))
    if own_shape(attribute) not in (None, shape):
        own = shape_text(own_shape(attribute) or ())
        raise attribute.error("shape", f"this encoding is for a {own} tile, not {shape_text(shape)}")
    check_size(prod(shape), "elements")
    blocks = (
        attribute.bases("block", len(shape)) or Builder(shape, attribute.cta_bases(len(shape))).bases.block
    )
    if not any(map(any, blocks)):
        return _in_one_cta(attribute, shape, bits)
    return _split(attribute, shape, bits, tuple(blocks))


def _split(attribute: Attribute, shape: Row, bits: int | None, blocks: tuple[Row, ...]) -> Placement:
    """Every CTA lays its part out as the first does."""
    masks = np.bitwise_or.reduce(blocks)
    steps = [basis for basis in blocks if any(basis)]
    own = attribute.bases("offset", len(shape))
    is_apart = not any((masks & basis).any() for basis in own) and len(set(steps)) == len(steps)
    if not is_apart or any(sum(map(int.bit_count, basis)) > 1 for basis in steps):
        raise attribute.error("block", "each basis of block must be a bit of one dimension that no other has")
    kept = first_part(shape, blocks)
    if own:
        inside = (tuple(int(np.searchsorted(*pair)) for pair in zip(kept, row, strict=True)) for row in own)
        attribute = replace(attribute, fields=attribute.fields | {"offset": tuple(inside)})
    part = _in_one_cta(attribute, tuple(map(len, kept)), bits)
    places = (
        np.searchsorted(indices, np.arange(length) & ~mask)
        for indices, length, mask in zip(kept, shape, masks, strict=True)
    )
    return Placement(part.offsets[np.ix_(*places)], part.swizzles, blocks)


def _in_one_cta(attribute: Attribute, shape: Row, bits: int | None) -> Placement:
    if attribute.kind == "nvmma_shared":
        return _nvmma(attribute, shape)
    if attribute.kind == "shared" and attribute.flag("hasLeadingOffset", False):
        return _leading_offset(attribute, shape, bits)
    if attribute.kind == "padded_shared":
        return Placement(_padded(attribute, shape))
    if attribute.kind == "shared_linear":
        return Placement(_inverted(attribute, shape))
    return _swizzled(attribute, shape)


def _lines(shape: Row, order: Row) -> tuple[Longs, Longs]:
    """For each element, which contiguous line it is in and where in that line."""
    axes = np.indices(shape, np.int64, sparse=True)
    line = np.zeros((1,) * len(shape), np.int64)
    for axis in reversed(order[1:]):
        line = line * shape[axis] + axes[axis]
    return line, axes[order[0]]


def _swizzled(attribute: Attribute, shape: Row) -> Placement:
    """A row's phase, row / perPhase % maxPhase, is XORed onto the number of each vector in that row."""
    order = attribute.order("order")
    vec, per_phase, phases = (log2(attribute.power(key)) for key in ("vec", "perPhase", "maxPhase"))
    (line, place), length = _lines(shape, order), shape[order[0]]
    column_bits, row_bits = log2(length), log2(shape[order[1]]) if order[1:] else 0
    # The rotating encoding also XORs in the next bits of the row.
    firsts = (per_phase, per_phase + phases) if attribute.kind == "amd_rotating_shared" else (per_phase,)
    swizzles = (
        gf2.between(column_bits + first, vec, min(phases, column_bits - vec, row_bits - first))
        for first in firsts
    )
    return Placement.of(line * length + place, *swizzles)


def _strips(line: Longs, place: Longs, lines: int, width: int) -> Longs:
    """The tile cut into strips of `width` elements, each stored whole before the next."""
    return (place // width * lines + line) * width + place % width


def _nvmma(attribute: Attribute, shape: Row) -> Placement:
    span, bits = attribute.number("swizzlingByteWidth", (0, 32, 64, 128)), attribute.power("elementBitWidth")
    transposed, rank = attribute.flag("transposed"), len(shape)
    if bits > _CHUNK_BITS:
        raise attribute.wrong("elementBitWidth", f"at most {_CHUNK_BITS}")
    if rank > 2 and (transposed or max(shape[:-1]) > LONGEST_SIDE):
        raise attribute.error(
            "rank",
            f"over 3 or more dimensions, a tile must be untransposed, and have up to {LONGEST_SIDE} rows",
        )
    order = tuple(range(rank) if transposed else reversed(range(rank)))
    (line, place), length = _lines(shape, order), shape[order[0]]
    lines = prod(shape) // length
    if attribute.flag("fp4Padded", False):  # Each 8 bytes are followed by 8 unused ones.
        if (span, bits) != (128, 8):
            raise attribute.error("fp4Padded", "fp4Padded needs a swizzle of 128 bytes over 8-bit elements")
        place, length = place // 8 * 16 + place % 8, length * 2
    width = span * 8 // bits if span else min(length, LONGEST_SIDE)
    if span and (length < width or lines < 8):
        raise attribute.error(
            "swizzlingByteWidth",
            f"a swizzle of {span} bytes needs at least 8 lines of {width} contiguous elements, "
            f"but this tile has {lines} of {length}",
        )
    group = min(lines, LONGEST_SIDE) if transposed else lines
    offsets = line // group * (group * length) + _strips(line % group, place, group, width)
    return Placement.of(offsets, tma_swizzle(span, bits)) if span else Placement(offsets)


def _leading_offset(attribute: Attribute, shape: Row, bits: int | None) -> Placement:
    """wgmma's layouts as Triton wrote them up to 3.2."""
    order, vec = attribute.order("order", 2), attribute.power("vec")
    per_phase, phases = attribute.power("perPhase"), attribute.power("maxPhase")
    if per_phase * phases != 8 or phases == 1:
        raise attribute.error(
            "maxPhase", "with hasLeadingOffset, perPhase and maxPhase are 4, 2 or 2, 4 or 1, 8"
        )
    if vec > _CHUNK_BITS or bits not in (None, _CHUNK_BITS // vec):
        raise MissingOption(
            f"with hasLeadingOffset, vec elements make 16 bytes, and {vec} of these do not", "dtype"
        )
    fields = {
        "swizzlingByteWidth": 16 * phases,
        "transposed": order[0] == 0,
        "elementBitWidth": _CHUNK_BITS // vec,
    }
    return _nvmma(Attribute("nvmma_shared", fields, location=attribute.location), shape)


def _inverted(attribute: Attribute, shape: Row) -> Longs:
    """From bases that give the element at each offset."""
    bases = attribute.bases("offset", len(shape))
    check_size(1 << len(bases), "offsets")
    elements = np.ravel_multi_index(tuple(xor_table(bases, len(shape)).T), shape)
    found, first = np.unique(elements, return_index=True)
    if len(found) != prod(shape) or len(found) != 1 << sum(map(any, bases)):
        raise attribute.error(
            "offset", f"these bases do not give each element of {shape_text(shape)} one place"
        )
    return first.reshape(shape)


def _padded(attribute: Attribute, shape: Row) -> Longs:
    if "offset" in attribute:
        if "order" in attribute:
            raise attribute.error("order", "give either order or offset, not both")
        offsets = _inverted(attribute, shape)
    else:
        order = attribute.order("order")
        line, place = _lines(shape, order)
        offsets = line * shape[order[0]] + place
    if not all(is_power_of_two(number) for pair in attribute.pads for number in pair):
        raise attribute.error("", "Triton takes only powers of two as intervals and paddings")
    check_offset(sum(pad * prod(shape) + interval for interval, pad in attribute.pads))
    return sum((offsets // interval * pad for interval, pad in attribute.pads), offsets)
