"""mma and wgmma."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from ...core.dtypes import find_dtype
from ...core.errors import LayoutError
from ...core.memory import Longs
from ...hardware.instructions.instruction import Instruction as Form
from ...hardware.instructions.lookup import find
from ...hardware.tmem.shared_descriptor import SWIZZLES, decode_shared
from ..cells import ZERO, Value, refs_of
from ..fragments import Operand
from ..machine import Machine, Unread
from ..scheduler import Step
from .decoding import Get, Instruction, opcode

_WARPGROUP = 4  # Warps.
_WAVEFRONT_BYTES = 128


@cache
def _form(name: str) -> tuple[Form, dict[str, Operand]]:
    """With no operands where they are not followed."""
    try:
        form = find(name)
    except LayoutError:
        raise Unread(f"{name} is not a known form") from None
    if form.sparse or form.blocks > 1 or form.a == "b1":
        return form, {}
    roles = [role for role in ("A", "B", "D") if role in form.operands]
    return form, {role: Operand.of(form.fragment(role), 32, form.layout(role).evidence) for role in roles}


def _not_followed(one: Instruction) -> Step:
    machine, forget_result = one.machine, one.unknown_target()

    def step() -> None:
        machine.not_followed("The result of a sparse, 1-bit or m8n8k4 MMA is not followed.")
        forget_result()

    return step


def _registers(one: Instruction, place: int, operand: Operand) -> list[Get]:
    dtype = operand.dtype if operand.dtype in ("f32", "f64") else "b32"
    return [one.reader(item, dtype) for item in one.items(place)]


def _result(one: Instruction, d: Operand, results: Longs, warps: Longs) -> list[Value]:
    values = d.scattered(results, warps, one.machine.warps, max(d.size, 4))
    if len(values) != len(one.items(0)):
        raise Unread(f"{one.opcode} has the wrong number of registers")
    return values


@opcode("mma")
def _mma(one: Instruction) -> Step:
    machine, (form, operands) = one.machine, _form(one.opcode)
    if not operands or form.c != form.d:
        return _not_followed(one)
    a, b, d = operands.values()
    sources = [(operand, _registers(one, place, operand)) for place, operand in ((1, a), (2, b), (3, d))]
    puts = [one.writer(item) for item in one.items(0)]
    fragments = {role: x.elements for role, x in operands.items()}

    def step() -> None:
        machine.require_whole_warps()
        warps = machine.active_warps()
        matrices = [operand.gathered([get() for get in gets], warps) for operand, gets in sources]
        results = machine.multiply(
            d.dtype, d.size, warps, *matrices, fragments=fragments, exact=not form.scaled, evidence=d.evidence
        )
        for put, value in zip(puts, _result(one, d, results, warps), strict=True):
            put(value)

    return step


class Described(NamedTuple):
    addresses: Longs  # [m or n, k]
    swizzle: int


@lru_cache(maxsize=1024)
def described(descriptor: int, arch: str, rows: int, dtype: str, major: str) -> Described:
    try:
        decoded = decode_shared(descriptor % 2**64, arch)
        span = 0 if decoded.swizzle == "none" else SWIZZLES[decoded.swizzle].width_bytes
        return Described(decoded.addresses(rows, dtype, major).astype(np.int64), span)
    except LayoutError as error:
        raise Unread(f"its descriptor is not understood: {error.problem}") from None


def read_tile(machine: Machine, addresses: Longs, swizzle: int, dtype: str, **facts: int | None) -> Longs:
    """The refs that a tensor core reads from shared memory."""
    size = find_dtype(dtype).size_bytes
    machine.check_range("shared", addresses, size)
    cells = machine.shared.read(addresses, size)
    machine.record(
        "shared", True, "", addresses.ravel(), cells.reshape(-1, size), bulk=True, swizzle=swizzle, **facts
    )
    return refs_of(cells, dtype)


def _from_shared(
    machine: Machine, descriptors: Longs, warps: Longs, rows: int, dtype: str, major: str, part: int
) -> Longs:
    """[warp, m or n, k]. Each warp of a warpgroup has 16 rows of A, which is part 1, and all of B."""
    own, active, tiles = descriptors[32 * warps], machine.active, []
    for group in np.unique(warps // _WARPGROUP):
        members = warps[warps // _WARPGROUP == group]
        first, *others = own[warps // _WARPGROUP == group].tolist()
        if any(other != first for other in others):
            raise Unread("the warps of a warpgroup give different descriptors")
        addresses, swizzle = described(first, "sm_90", rows, dtype, major)
        if part:
            addresses = addresses.reshape(_WARPGROUP, 16, -1)[members % _WARPGROUP]
        # The profiler counts all that a warpgroup reads, B once, at the full width of the banks.
        share = addresses.size if part else addresses.size * (members[0] % _WARPGROUP == 0)
        wavefronts = int(share) * find_dtype(dtype).size_bytes // _WAVEFRONT_BYTES
        machine.active = active & (machine.thread // (32 * _WARPGROUP) == group)
        refs = read_tile(machine, addresses, swizzle, dtype, wavefronts=wavefronts, part=part)
        machine.active = active
        tiles.append(refs if part else np.broadcast_to(refs, (len(members), *refs.shape)))
    return np.concatenate(tiles)


@opcode("wgmma.mma_async")
def _wgmma(one: Instruction) -> Step:
    machine, (form, operands) = one.machine, _form(one.opcode)
    if not operands:
        return _not_followed(one)
    a, d, in_registers = operands["A"], operands["D"], one.operand(1).startswith("{")
    get_a = _registers(one, 1, a) if in_registers else [one.source(1, "u64")]
    get_b, get_d, adds = one.source(2, "u64"), _registers(one, 0, d), one.source(3, "pred")
    options = [one.number(place) for place in range(4, len(one.operands))]
    *_, a_major, b_major = "K", "K", *("MN" if transposed else "K" for transposed in options[2:])
    puts = [one.writer(item) for item in one.items(0)]
    facts = {"exact": options[:1] == options[1:2], "evidence": d.evidence}
    fragments = {"D": d.elements} | ({"A": a.elements} if in_registers else {})

    def step() -> None:
        machine.require_whole_warps()
        warps = machine.active_warps()
        if in_registers:
            left = a.gathered([get() for get in get_a], warps)
        else:
            left = _from_shared(
                machine, machine.known(get_a[0](), "descriptor"), warps, 64, form.a, a_major, 1
            )
        right = _from_shared(machine, machine.known(get_b(), "descriptor"), warps, form.n, form.b, b_major, 0)
        for group in set((warps // _WARPGROUP).tolist()):
            machine.clocks.vouch(machine.active & (machine.thread // (32 * _WARPGROUP) == group))
        keeps = machine.known(adds(), "scale of D")[32 * warps, None, None] != 0
        before = np.where(keeps, d.gathered([get() for get in get_d], warps), ZERO)
        results = machine.multiply(
            d.dtype, d.size, warps, left, right.swapaxes(1, 2), before, fragments=fragments, **facts
        )
        for put, value in zip(puts, _result(one, d, results, warps), strict=True):
            put(value)

    return step
