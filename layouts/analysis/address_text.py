"""The count for addresses that are given as text."""

from __future__ import annotations

from dataclasses import replace

from ..core.errors import LayoutError, MissingOption
from ..evaluation.defines import Define
from ..hardware.arch import find_arch
from ..hardware.shared_ops import Op, parse_op
from ..notations.memory.addresses import Addresses, parse_addresses
from ..notations.memory.arrays import Role
from ..syntax.shapes import Shape, read_shape
from ..syntax.source import Text
from ..syntax.whole_kernel import pointers, pointing_to_check
from .addressed import one_instruction
from .banks import Traffic

_DEFAULT_SOURCES = (
    "With no global addresses, the lanes copy consecutive vectors from the start of a 128-byte line."
)


def read_instruction(
    text: Text,
    *,
    op: str | None,
    lane_bytes: int | None,
    arch: str | None,
    wave: int | None = None,
    define: Define | None = None,
    block: Shape | None = None,
    global_text: Text | None = None,
) -> Traffic:
    """The instruction of the warp that fares worst. `global_text` gives what cp.async copies from."""
    lanes = 32 if arch is None else find_arch(arch).wave(wave)
    threads = None if block is None else read_shape(block)
    given = None if op is None else parse_op(op, lane_bytes)
    with pointing_to_check(text):
        shared = parse_addresses(text, lanes, define, given and _role(given), threads)
        chosen, notes = _as_written(shared, given, lane_bytes), [*shared.notes, *pointers(text)]
    sources = [] if global_text is None else parse_addresses(global_text, lanes, define, None, threads).warps
    count = max(len(shared.warps), len(sources))
    if min(len(shared.warps), len(sources) or count) < count:
        raise LayoutError(
            "one side of the copy is for one warp and the other for a block; give both the block"
        )
    warps = {
        warp: one_instruction(
            addresses, op=chosen, arch=arch, global_addresses=sources[warp] if sources else None
        )
        for warp, addresses in enumerate(shared.warps)
        if count == 1 or any(address is not None for address in addresses)
    }
    if not warps:
        raise LayoutError("no thread of the block gets as far as this access")
    worst = max(warps, key=lambda warp: (warps[warp].ways, warps[warp].wavefronts))
    if count > 1:
        total = sum(traffic.wavefronts for traffic in warps.values())
        notes.append(
            f"This is warp {worst}, and none of the {count} fares worse. Wavefronts in all: {total:,}."
        )
    if chosen.is_async and not sources:
        notes.append(_DEFAULT_SOURCES)
    return replace(warps[worst], notes=tuple(notes))


def _role(op: Op) -> Role:
    return "load" if op.is_load else "store"


def _as_written(shared: Addresses, op: Op | None, lane_bytes: int | None) -> Op:
    """The user's instruction, which must agree with the text. What the user left out, the text decides."""
    roles = shared.roles - {"element", "address"}
    if op is None:
        if "update" in roles or len(roles) > 1:
            raise MissingOption("the text both loads and stores; give op, ld or st", "op", ("ld", "st"))
        op = parse_op("st" if "store" in roles else "ld", lane_bytes)
    elif roles and roles.isdisjoint((_role(op), "update")):
        raise LayoutError(f"the text {min(roles)}s, and {op} does not; choose {'st' if op.is_load else 'ld'}")
    if op.lane_bytes is None:
        return parse_op(op, shared.lane_bytes)
    if (roles and op.lane_bytes != shared.lane_bytes) or op.lane_bytes < (shared.lane_bytes or 0):
        raise LayoutError(
            f"the text moves {shared.lane_bytes} bytes a lane, not {op.lane_bytes}; for an instruction of "
            "another width, give only the address, as in &tile[…]"
        )
    return op
