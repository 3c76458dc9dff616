"""ptxas joins narrow accesses of shared memory into wide ones, where it can prove that they are aligned."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...tracing.cells import UNKNOWN
from ...tracing.trace import Site, Transfer

Widths = Mapping[int, Collection[int]]  # For a line of the listing: the widths of the SASS that it became.
_WIDEST = 16


class Joined(NamedTuple):
    transfers: list[Transfer]
    unsure: set[Site]  # Whose count is an upper bound.
    widened: set[Site]


class _Member(NamedTuple):
    number: int
    offset: int  # Of its first lane. In a family, every lane has the same distance from that.
    size: int


def _families(transfers: Sequence[Transfer]) -> list[tuple[int, list[_Member]]]:
    """Transfers that differ only by a constant offset, with no barrier between; and how they are aligned."""
    families: dict[tuple[object, ...], list[_Member]] = defaultdict(list)
    alignments: dict[tuple[object, ...], int] = {}
    for number, one in enumerate(transfers):
        size = one.cells.shape[1]
        if one.space == "shared" and one.op in ("ld", "st") and size < _WIDEST and not one.doubt:
            offset = int(one.addresses.max())
            distances = np.where(one.addresses < 0, _WIDEST, one.addresses - offset)
            key = one.epoch, one.is_load, distances.tobytes()
            if key not in alignments:
                bits = int(np.bitwise_or.reduce(distances)) | _WIDEST
                alignments[key] = bits & -bits
            families[key].append(_Member(number, offset, size))
    return [(alignments[key], members) for key, members in families.items()]


def _joinable(alignment: int, members: list[_Member], transfers: Sequence[Transfer]) -> list[_Member]:
    """Those with a neighbour. ptxas may also drop an access that another instruction repeats."""
    offsets, sites = defaultdict[int, set[int]](set), defaultdict[int, set[Site]](set)
    for member in members:
        offsets[member.offset // alignment].add(member.offset)
        sites[member.offset].add(transfers[member.number].site)
    return [one for one in members if len(offsets[one.offset // alignment]) > 1 or len(sites[one.offset]) > 1]


def joined(transfers: Sequence[Transfer], ask_assembler: Callable[[], Widths | None]) -> Joined:
    """The assembler is asked only if something could be joined."""
    families = [
        (alignment, found)
        for alignment, members in _families(transfers)
        if (found := _joinable(alignment, members, transfers))
    ]
    widths = ask_assembler() if families else {}
    if widths is None:
        return Joined(
            list(transfers), {transfers[one.number].site for _, found in families for one in found}, set()
        )
    result: list[Transfer | None] = list(transfers)
    unsure, widened = set[Site](), set[Site]()
    for alignment, members in families:
        for width in (width for width in (16, 8, 4, 2) if width <= alignment):
            chunks: dict[int, list[_Member]] = defaultdict(list)
            for member in members:
                emitted = widths.get(transfers[member.number].site.line, ())
                if result[member.number] is transfers[member.number] and (width in emitted or not emitted):
                    chunks[member.offset // width].append(member)
            for chunk in chunks.values():
                for group in _rounds(chunk):
                    owners = [one for one in group if transfers[one.number].site.line in widths]
                    only_wide = owners and min(widths[transfers[owners[0].number].site.line]) == width
                    if (
                        owners
                        and owners[0].size < width
                        and (only_wide or sum(one.size for one in group) > width // 2)
                    ):
                        for member in group:
                            result[member.number] = None
                        result[owners[0].number] = _wide(transfers, owners[0], group, width)
                        widened.add(transfers[owners[0].number].site)
        left = (transfers[one.number] for one in members if result[one.number] is transfers[one.number])
        unsure.update(one.site for one in left if one.cells.shape[1] not in widths.get(one.site.line, ()))
    return Joined([one for one in result if one], unsure, widened)


def _rounds(members: list[_Member]) -> list[list[_Member]]:
    """An offset that comes again belongs to another instruction."""
    rounds: list[list[_Member]] = []
    seen: dict[int, int] = defaultdict(int)
    for member in members:
        if seen[member.offset] == len(rounds):
            rounds.append([])
        rounds[seen[member.offset]].append(member)
        seen[member.offset] += 1
    return rounds


def _wide(transfers: Sequence[Transfer], owner: _Member, group: list[_Member], width: int) -> Transfer:
    own = transfers[owner.number]
    cells = np.full((len(own.cells), width), UNKNOWN)
    for number, offset, size in group:
        cells[:, offset % width : offset % width + size] = transfers[number].cells
    return replace(
        own, addresses=np.where(own.addresses < 0, -1, own.addresses - owner.offset % width), cells=cells
    )
