"""One warp's instruction, from the addresses that the user gives for its lanes."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ..core.arguments import in_order, is_whole
from ..core.errors import LayoutError, MissingOption
from ..core.memory import OFFSET_BITS, Longs
from ..core.wording import either, quoted
from ..hardware.arch import Arch, find_arch
from ..hardware.bank_rules import BankRule, bank_rule, check_op
from ..hardware.shared_ops import COPY_BYTES, LANE_BYTES, MATRIX_ROWS, Op, parse_op
from .async_copy import async_copy
from .banks import INACTIVE, Traffic

_INACTIVE_HINT = "an inactive lane is written - in text, and None in Python"


def one_instruction(
    addresses: Iterable[int | None],
    *,
    op: str | Op = "ld",
    lane_bytes: int | None = None,
    arch: str | None = None,
    global_addresses: Iterable[int | None] | None = None,
) -> Traffic:
    """One warp's instruction, from its lanes' byte addresses. None is an inactive lane."""
    access = parse_op(op, lane_bytes)
    if arch is None:
        raise MissingOption("banks differ between GPUs; give arch, such as sm_90 or gfx942", "arch")
    target = find_arch(arch)
    check_op(access, target)
    if access.lane_bytes is None:
        widths = either(COPY_BYTES.get(access.kind, LANE_BYTES))
        raise MissingOption(f"say how many bytes each lane moves: {widths}", "lane_bytes")
    if global_addresses is not None and not access.is_async:
        raise LayoutError(f"{access} has no global addresses; they go with cp.async")
    given = _whole_numbers(addresses)
    if access.is_matrix:
        access, given = _matrix_rows(access, given)
    rule = bank_rule(access, target, _wave(target, len(given)))
    shared = _aligned(given, rule, "address")
    if access.is_async:
        return async_copy(rule, shared, _sources(global_addresses, shared, rule))
    return Traffic(rule, shared)


def _sources(addresses: Iterable[int | None] | None, shared: Longs, rule: BankRule) -> Longs:
    if addresses is None:
        return np.arange(rule.wave)[None] * rule.lane_bytes
    given = _whole_numbers(addresses)
    _wave(rule.arch, len(given))
    sources = _aligned(given, rule, "global address")
    if (lacking := np.flatnonzero((sources < 0) & (shared >= 0))).size:
        raise LayoutError(f"lane {lacking[0]} gives a shared address, but no global one")
    return sources


def _aligned(given: list[int], rule: BankRule, noun: str) -> Longs:
    alignment = rule.alignment_bytes
    for lane, address in enumerate(given):
        if address != INACTIVE and address % alignment:
            raise LayoutError(
                f"lane {lane} gives {noun} {address}, but {rule.name} needs a multiple of {alignment}; "
                "addresses are in bytes"
            )
    return np.array([given], np.int64)


def wavefronts(
    addresses: Iterable[int | None],
    *,
    op: str = "ld",
    lane_bytes: int | None = None,
    arch: str | None = None,
    global_addresses: Iterable[int | None] | None = None,
) -> int:
    """The passes through the banks that one warp's instruction takes.

    `addresses` has a byte address for each lane, or None where the lane is inactive. `op` is ld, st,
    ldmatrix, stmatrix or cp.async, or a PTX, SASS or AMD name. Unless that says how many bytes each lane
    moves, `lane_bytes` must. cp.async also depends on `global_addresses`; by default the lanes copy
    consecutive vectors from the start of a 128-byte line.
    """
    return one_instruction(
        addresses, op=op, lane_bytes=lane_bytes, arch=arch, global_addresses=global_addresses
    ).wavefronts


def _whole_numbers(addresses: Iterable[int | None]) -> list[int]:
    listed = in_order(addresses, 1024)
    if listed is None:
        raise LayoutError("give a list with a byte address for each lane, or None where it is inactive")
    for lane, address in enumerate(listed):
        if address is not None and not is_whole(address):
            raise LayoutError(f"lane {lane} gives {quoted(address)}; an address is a whole number")
        if address is not None and not 0 <= int(address) < 2**OFFSET_BITS:
            raise LayoutError(f"lane {lane}'s address is not between 0 and 2^{OFFSET_BITS}; {_INACTIVE_HINT}")
    return [INACTIVE if address is None else int(address) for address in listed]


def _wave(arch: Arch, count: int) -> int:
    if count not in arch.waves:
        found = "over 1,024" if count > 1024 else count
        raise LayoutError(
            f"{arch.name} has {either(arch.waves)} lanes to a warp, but the addresses are for {found}; "
            f"give one for each lane; {_INACTIVE_HINT}"
        )
    return count


def _matrix_rows(op: Op, given: list[int]) -> tuple[Op, list[int]]:
    """The op with its matrix count, and 32 addresses. Lanes past the last matrix are ignored."""
    if len(given) > 32:
        return op, given
    used = max((lane + 1 for lane, address in enumerate(given) if address != INACTIVE), default=0)
    matrices = op.matrices or next(count for count in (1, 2, 4) if count * MATRIX_ROWS >= used)
    op = op._replace(matrices=matrices)
    rows = (given + [INACTIVE] * 32)[: matrices * MATRIX_ROWS]
    if INACTIVE in rows:
        raise LayoutError(
            f"{op} takes a row's address from each of lanes 0-{len(rows) - 1}, "
            f"but lane {rows.index(INACTIVE)} gives none"
        )
    return op, rows + [INACTIVE] * (32 - len(rows))
