"""The bases of each distributed encoding. m and n are the last two dimensions; one before them is a batch."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ...core.bits import is_power_of_two, log2
from .attributes import Attribute, Row

_LINEAR = ("linear", "generic_linear")
_WMMA_TILE = 16


class Bases(NamedTuple):
    """The element that each bit of a register, lane, warp and CTA number stands for. They combine by XOR."""

    register: list[Row]
    lane: list[Row]
    warp: list[Row]
    block: list[Row]

    @property
    def plain(self) -> bool:
        """Whether no bit of the tile is shared or mixed with another, as Triton's `linear` demands."""
        moving = [basis for part in self for basis in part if any(basis)]
        return len(set(moving)) == len(moving) and all(sum(map(int.bit_count, row)) == 1 for row in moving)


class Builder:
    """Each new basis lies along one dimension, at the extent that is covered so far, which then doubles."""

    def __init__(self, shape: Row, cta_bases: list[Row]) -> None:
        self.whole, self.rank = shape, len(shape)
        parts = [_inside(basis, shape) for basis in cta_bases]
        counts = [
            1 << max((basis[axis] for basis in parts), default=0).bit_length() for axis in range(self.rank)
        ]
        # This is the part of one CTA.
        self.shape = tuple(length // count for length, count in zip(shape, counts, strict=True))
        self.extents = [1] * self.rank
        self.bases = Bases([], [], [], [_scaled(basis, self.shape) for basis in parts])

    def _double(self, bases: list[Row], axis: int | None, count: int) -> None:
        for _ in range(log2(count)):
            bases.append(tuple(self.extents[other] * (other == axis) for other in range(self.rank)))
            if axis is not None:
                self.extents[axis] *= 2

    def registers(self, axis: int, count: int) -> None:
        self._double(self.bases.register, axis, count)

    def lanes(self, axis: int | None, count: int) -> None:
        """With None for an axis, these lanes hold copies."""
        self._double(self.bases.lane, axis, count)

    def warps(self, axis: int | None, count: int) -> None:
        self._double(self.bases.warp, axis, count)

    def fill(self, axis: int, up_to: int | None = None) -> None:
        """More registers, until the dimension is covered."""
        self.registers(axis, (up_to or self.shape[axis]) // self.extents[axis])

    def tiles(self, registers: list[Row], warps: list[Row]) -> None:
        """Bases that count in units of what is covered so far."""
        unit = tuple(self.extents)
        for bases, given in ((self.bases.register, registers), (self.bases.warp, warps)):
            bases += [_scaled(basis, unit) for basis in given]
        for axis in range(self.rank):
            self.extents[axis] <<= max((basis[axis] for basis in registers + warps), default=0).bit_length()

    def finish(self, order: Iterable[int]) -> Bases:
        """Cover what is left, in this order. What lies past the tensor becomes a copy."""
        for axis in order:
            self.fill(axis)
        register, lane, warp = ([_inside(basis, self.shape) for basis in part] for part in self.bases[:3])
        return Bases(register, lane, warp, self.bases.block)


def _inside(basis: Row, shape: Row) -> Row:
    return tuple(step % length for step, length in zip(basis, shape, strict=True))


def _scaled(basis: Row, unit: Row) -> Row:
    return tuple(step * length for step, length in zip(basis, unit, strict=True))


class _Operand(NamedTuple):
    """Operand A or B of a dot: `k` is the reduced dimension and `x` the other."""

    k: int
    x: int
    width: int  # Neighbours along k in one thread.


def rank_of(attribute: Attribute) -> int | None:
    """How many dimensions an encoding is for; None if it does not say."""
    if attribute.kind in ("dot_op", "slice"):
        rank = rank_of(attribute.parent)
        return rank and rank - (attribute.kind == "slice")
    if "warpsPerCTA" in attribute:
        return len(attribute.row("warpsPerCTA"))
    if attribute.kind in _LINEAR:
        bases = [basis for key in Bases._fields for basis in attribute.bases(key)]
    else:
        registers, warps = _wmma_tiles(attribute, None) if attribute.kind == "amd_wmma" else ([], [])
        bases = [*registers, *warps, *attribute.bases("CGALayout")]
    return len(bases[0]) if bases else None


def bases_of(attribute: Attribute, shape: Row) -> Bases:
    """The bases of an encoding over a tensor of this shape."""
    attribute.check_fits(shape, rank_of(attribute))
    if attribute.kind in _LINEAR:
        return _linear(attribute, shape)
    if attribute.kind == "slice":
        return _slice(attribute, shape)
    if attribute.kind == "dot_op":
        return _dot_operand(attribute, shape)
    if attribute.kind != "blocked":
        _check_matrix(attribute, shape)
    return _RULES[attribute.kind][0](attribute, Builder(shape, attribute.cta_bases(len(shape))))


def _check_matrix(attribute: Attribute, shape: Row) -> None:
    if len(shape) not in (2, 3):
        raise attribute.error("", f"{attribute.kind} is for tensors of 2 dimensions, or 3 with a batch")


def _linear(attribute: Attribute, shape: Row) -> Bases:
    rank = len(shape)
    written = Bases(*(attribute.bases(key, rank) for key in Bases._fields))
    builder = Builder(shape, [])
    builder.tiles([], [basis for part in written for basis in part])
    builder.bases.warp.clear()
    builder.bases.register.extend(b for b in written.register if not any(b) or any(_inside(b, shape)))
    builder.bases.lane.extend(written.lane)
    builder.bases.warp.extend(written.warp)
    builder.bases.block.extend(_inside(basis, shape) for basis in written.block)
    moved = [axis for basis in written.register for axis in range(rank) if basis[axis]]
    return builder.finish(dict.fromkeys([*moved, *reversed(range(rank))]))


def _slice(attribute: Attribute, shape: Row) -> Bases:
    axis = attribute.number("dim", range(len(shape) + 1))
    parent = bases_of(attribute.parent, (*shape[:axis], 1, *shape[axis:]))
    register, *others = ([basis[:axis] + basis[axis + 1 :] for basis in part] for part in parent)
    return Bases(list(filter(any, register)), *others)


def _dot_operand(attribute: Attribute, shape: Row) -> Bases:
    parent, rank = attribute.parent, len(shape)
    if parent.kind not in _RULES:
        raise attribute.wrong("parent", "blocked, nvidia_mma, amd_mfma or amd_wmma")
    _check_matrix(attribute, shape)
    k, x = (rank - 2, rank - 1) if attribute.number("opIdx", (0, 1)) else (rank - 1, rank - 2)
    if parent.kind == "blocked" and attribute.fields.get("kWidth", 0) != 0:
        raise attribute.error("kWidth", "a dot_op of a blocked parent has no kWidth")
    if parent.kind != "blocked" and "kWidth" not in attribute:
        raise attribute.error(
            "",
            "this dot_op lacks kWidth. Up to 3.2, wgmma's had none: add kWidth = 32 / element bits",
        )
    operand = _Operand(k, x, 0 if parent.kind == "blocked" else attribute.power("kWidth"))
    ctas = parent.cta_bases(rank)  # Every CTA needs all of k, though Triton's MFMA operands do not say so.
    builder = Builder(shape, ctas if parent.kind == "amd_mfma" else _without(k, ctas))
    return _RULES[parent.kind][1](parent, builder, operand)


def _without(axis: int, bases: list[Row]) -> list[Row]:
    return [(*basis[:axis], 0, *basis[axis + 1 :]) for basis in bases]


def _lay_warps(attribute: Attribute, builder: Builder, order: list[int] | Row, k: int | None = None) -> None:
    """The warps that a dot's parent lays along k all hold the same part of an operand."""
    counts = attribute.powers("warpsPerCTA", builder.rank)
    for axis in order:
        builder.warps(None if axis == k else axis, counts[axis])


def _last_first(builder: Builder) -> list[int]:
    return list(reversed(range(builder.rank)))


def _blocked(attribute: Attribute, builder: Builder, operand: _Operand | None = None) -> Bases:
    sizes, lanes = (attribute.powers(key, builder.rank) for key in ("sizePerThread", "threadsPerWarp"))
    order, k = attribute.order("order", builder.rank), operand.k if operand else None
    for axis in order:
        # From 3.9 a thread of a plain blocked layout holds no element twice.
        length = builder.shape[axis]
        builder.registers(axis, length if axis == k else sizes[axis] if operand else min(sizes[axis], length))
    for axis in order:
        builder.lanes(None if axis == k else axis, lanes[axis])
    _lay_warps(attribute, builder, order, k)
    return builder.finish(order)


def _mma_warp_order(attribute: Attribute, builder: Builder) -> list[int]:
    """wgmma's four warps lie along m, so version 3 counts that way first."""
    if attribute.fields.get("versionMajor") == 1:
        raise attribute.error("versionMajor", "version 1 (Volta) has no linear layout, and Triton dropped it")
    if attribute.number("versionMajor", (2, 3)) == 2:
        if attribute.row("instrShape") != (1, 16, 8)[-builder.rank :]:
            raise attribute.wrong("instrShape", "[16, 8] for version 2, or [1, 16, 8] with a batch")
        return _last_first(builder)
    shape = attribute.row("instrShape", 3)
    if builder.rank != 2 or shape[0] != 16 or shape[1] < 8 or not is_power_of_two(shape[1]):
        raise attribute.wrong("instrShape", "[16, N, K] over 2 dimensions, with N a power of two from 8")
    return [0, 1]


def _mma(attribute: Attribute, builder: Builder) -> Bases:
    warp_order, (n, m, *_) = _mma_warp_order(attribute, builder), _last_first(builder)
    builder.registers(n, 2)
    builder.lanes(n, 4)
    builder.lanes(m, 8)
    builder.registers(m, 2)
    if attribute.fields["versionMajor"] == 3:
        builder.fill(n, attribute.row("instrShape")[1])
    _lay_warps(attribute, builder, warp_order)
    return builder.finish(_last_first(builder))


def _mma_operand(parent: Attribute, builder: Builder, operand: _Operand) -> Bases:
    warp_order, (k, x, width) = _mma_warp_order(parent, builder), operand
    if parent.fields["versionMajor"] == 3 and k < x:
        raise parent.error("", "wgmma reads B from shared memory, so version 3 has only opIdx = 0")
    builder.registers(k, width)
    builder.lanes(k, 4)
    builder.lanes(x, 8)
    builder.registers(x, 2 if k > x else 1)
    builder.registers(k, 2)
    _lay_warps(parent, builder, warp_order, k)
    return builder.finish([k, x, 0])


def _mfma_tile(attribute: Attribute, builder: Builder) -> tuple[dict[int, int], Row]:
    """The instruction's length along m and along n, and the tiles that one warp takes."""
    attribute.number("version" if "version" in attribute else "versionMajor", range(5))
    shape = attribute.row("instrShape")
    if len(shape) not in (2, 3) or shape[:2] not in ((32, 32), (16, 16), (4, 64), (64, 4)):
        raise attribute.wrong("instrShape", "[32, 32, K], [16, 16, K], [4, 64, K] or [64, 4, K]")
    lengths = {builder.rank - 2: shape[0], builder.rank - 1: shape[1]}
    return lengths, attribute.powers("tilesPerWarp", builder.rank, (1,) * builder.rank)


def _mfma(attribute: Attribute, builder: Builder) -> Bases:
    (lengths, tiles), (n, m, *_) = _mfma_tile(attribute, builder), _last_first(builder)
    held, across = (n, m) if attribute.flag("isTransposed") else (m, n)
    if attribute.fields.get("elementType", "f32") not in ("f32", "i32", "f64"):
        raise attribute.wrong("elementType", "f32, i32 or f64")
    bits = attribute.number("elementBitWidth", (32, 64), 32)
    wide = bits == 64 or attribute.fields.get("elementType") == "f64"
    builder.registers(held, 1 if wide else 4)
    builder.lanes(across, lengths[across])
    builder.lanes(held, 64 // lengths[across])
    builder.fill(held, lengths[held])
    builder.registers(n, tiles[n])
    _lay_warps(attribute, builder, [n])
    builder.fill(n, builder.whole[n])
    builder.registers(m, tiles[m])
    _lay_warps(attribute, builder, _last_first(builder)[1:])
    return builder.finish(_last_first(builder))


def _mfma_operand(parent: Attribute, builder: Builder, operand: _Operand) -> Bases:
    (lengths, tiles), (k, x, width) = _mfma_tile(parent, builder), operand
    builder.registers(k, width)
    builder.lanes(x, lengths[x])
    builder.lanes(k, 64 // lengths[x])
    builder.registers(k, 16 if lengths[x] == 64 else 1)  # The 16 blocks of a 4x4 instruction.
    builder.fill(k, builder.whole[k])
    builder.registers(x, tiles[x])
    _lay_warps(parent, builder, _last_first(builder), k)
    return builder.finish([k, x, 0])


def _wmma_tiles(attribute: Attribute, rank: int | None) -> tuple[list[Row], list[Row]]:
    """Which instruction's tile each further register bit and each warp bit selects."""
    if "ctaLayout" in attribute:
        given = attribute.fields["ctaLayout"]
        if not isinstance(given, dict) or given.keys() - {"register", "warp"}:
            raise attribute.wrong("ctaLayout", "{register = [...], warp = [...]}")
        if "warpsPerCTA" in attribute or "tilesPerWarp" in attribute:
            raise attribute.error("ctaLayout", "give either ctaLayout or the older warpsPerCTA, not both")
        return attribute.bases("register", rank, "ctaLayout"), attribute.bases("warp", rank, "ctaLayout")
    counts = attribute.powers("warpsPerCTA", rank)
    tiles, grid = attribute.powers("tilesPerWarp", len(counts), (1,) * len(counts)), Builder(counts, [])
    for axis in _last_first(grid):
        grid.registers(axis, tiles[axis])
        grid.warps(axis, counts[axis])
    return grid.bases.register, grid.bases.warp


def _wmma_shape(attribute: Attribute, rank: int) -> tuple[int, dict[int, int], int]:
    """The version, the instruction's length along m and along n, and its K.

    Triton 3.1 had only version 1, and did not write it. A transposed instruction has its rows along n.
    """
    version = attribute.number("version", (1, 2, 3), None if "ctaLayout" in attribute else 1)
    rows, columns, depth = attribute.powers("instrShape", 3, (_WMMA_TILE,) * 3)
    if columns != _WMMA_TILE or rows not in ((16, 32) if version == 3 else (16,)):
        raise attribute.wrong("instrShape", "[16, 16, K], or for version 3 also [32, 16, K]")
    m, n = (columns, rows) if attribute.flag("isTranspose", False) else (rows, columns)
    return version, {rank - 2: m, rank - 1: n}, depth


def _wmma(attribute: Attribute, builder: Builder) -> Bases:
    (version, lengths, _), (n, m, *_) = _wmma_shape(attribute, builder.rank), _last_first(builder)
    held, across = (n, m) if attribute.flag("isTranspose", False) else (m, n)
    builder.registers(held, 1 if version == 1 else 8)
    builder.lanes(across, _WMMA_TILE)
    builder.lanes(held, 2)
    builder.fill(held, lengths[held])
    builder.tiles(*_wmma_tiles(attribute, builder.rank))
    return builder.finish(_last_first(builder))


def _wmma_operand(parent: Attribute, builder: Builder, operand: _Operand) -> Bases:
    (version, lengths, depth), (k, x, width) = _wmma_shape(parent, builder.rank), operand
    builder.registers(k, width)
    builder.lanes(x, _WMMA_TILE)
    builder.lanes(None if version == 1 else k, 2)
    builder.fill(k, depth)
    builder.fill(x, lengths[x])
    if "ctaLayout" not in parent:
        builder.fill(k)
    registers, warps = (_without(k, bases) for bases in _wmma_tiles(parent, builder.rank))
    builder.tiles(list(filter(any, registers)), warps)
    return builder.finish([k, x, 0])


# For each kind that can be a dot's result: its own rule, and that of its operands.
_RULES: dict[str, tuple[Callable[..., Bases], Callable[..., Bases]]] = {
    "blocked": (_blocked, _blocked),
    "nvidia_mma": (_mma, _mma_operand),
    "amd_mfma": (_mfma, _mfma_operand),
    "amd_wmma": (_wmma, _wmma_operand),
}
