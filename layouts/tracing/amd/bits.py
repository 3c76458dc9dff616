"""Bit fields, permutes, counts of bits, and moves between registers."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from ...core.memory import Longs
from .. import integer_maths as maths
from ..cells import Value, places, sign_cells, signed, wrapped
from ..machine import Unread
from ..scheduler import Step
from .decoding import Instruction, joined, opcode, size_of
from .forms import simple


@opcode(r"[sv]_bfe_([iu])(32|64)")
def _bit_field(one: Instruction, kind: str, bits: str) -> Step:
    alu, dtype, with_sign = one.alu, kind + bits, kind == "i"
    if one.name[0] == "v":
        return simple(one, partial(alu.field, longest=32, with_sign=with_sign), 4, "u32", "u32", "u32")

    def function(value: Value, where: Value) -> Value:
        return alu.field(value, where.part(0, 1), where.part(2, 1), 128, with_sign)

    return simple(one, function, size_of(dtype), dtype, "u32")


@opcode(r"[sv]_bfm_(b32|b64)")
def _bit_mask(one: Instruction, dtype: str) -> Step:
    size = size_of(dtype)
    last = 8 * size - 1

    def function(length: Longs, first: Longs) -> Longs:
        return maths.low_mask(length & last) << (first & last)

    return simple(one, partial(one.alu.computed, function, size=size), size, "u32", "u32")


@opcode(r"v_(bitop3|bfi|xnor|not)_(b16|b32)")
def _by_table(one: Instruction, name: str, dtype: str) -> Step:
    alu, size = one.alu, size_of(dtype)
    if name == "not":
        return simple(one, alu.inverted, size, dtype)
    if name == "xnor":
        return simple(one, lambda a, b: alu.inverted(alu.logic("xor", a, b)), size, dtype, dtype)
    table = 0xCA if name == "bfi" else one.setting("bitop3")
    return simple(one, partial(alu.by_table, table), size, dtype, dtype, dtype)


@opcode(r"v_align(bit|byte)_b32")
def _align(one: Instruction, unit: str) -> Step:
    alu = one.alu

    def function(high: Value, low: Value, amount: Value) -> Value:
        amount = alu.shift_left(amount, alu.constant(3)) if unit == "byte" else amount
        return alu.shift_right(joined([low, high]), alu.logic("and", amount, alu.constant(31))).part(0, 4)

    return simple(one, function, 4, "u32", "u32", "u32")


@opcode(r"v_perm_b32")
def _permute(one: Instruction) -> Step:
    machine = one.machine

    def function(high: Value, low: Value, selector: Value) -> Value:
        if selector.known_in(machine.active) is None:
            return machine.compute("bits", "u32", 4, high, low, selector)
        cells, choices = Value.joined([low, high]).cells, np.clip(selector.cells, 0, 13)
        if choices.max() > 7:  # 8 to 11 repeat the sign of each 16 bits, 12 is 0x00, and any other is 0xff.
            fixed = np.broadcast_to([0, 0xFF], (machine.threads, 2))
            cells = np.concatenate([cells, sign_cells(cells[:, 1::2]), fixed], axis=1)
        return Value.of(np.take_along_axis(cells, choices, axis=1))

    return simple(one, function, 4, "u32", "u32", "u32")


def _leading(bits: Longs, size: int) -> Longs:
    return np.where(bits == 0, -1, 8 * size - maths.bit_length(bits, size))


def _trailing(bits: Longs, size: int) -> Longs:
    return maths.bit_length(bits & -bits, size) - 1


# Each counts the bits of a number of some size.
_COUNTS: dict[str, Callable[[Longs, int], Longs]] = {
    "leading": _leading,
    "signs": lambda bits, size: _leading(wrapped(bits ^ signed(bits, size) >> 63, size), size),
    "trailing": _trailing,
    "trailing ones": lambda bits, size: _trailing(wrapped(~bits, size), size),
    "ones": maths.count_ones,
    "zeros": lambda bits, size: 8 * size - maths.count_ones(bits, size),
}
_COUNTED = {"ffbl": "trailing", "ff1": "trailing", "ctz": "trailing", "ff0": "trailing ones"}
_COUNTED |= {"bcnt1": "ones", "bcnt0": "zeros"}


@opcode(r"[sv]_(ffbh|ffbl|flbit|ff0|ff1|clz|ctz|cls|bcnt0|bcnt1)(?:_i32)?_([biu](?:32|64))")
def _count(one: Instruction, name: str, dtype: str) -> Step:
    count = _COUNTS[_COUNTED.get(name) or ("signs" if dtype[0] == "i" else "leading")]
    return simple(one, partial(one.alu.computed, lambda bits: count(bits, size_of(dtype)), size=4), 4, dtype)


@opcode(r"v_(bcnt|mbcnt_lo|mbcnt_hi)_u32_b32")
def _count_and_add(one: Instruction, name: str) -> Step:
    lane = one.machine.lane
    below = {"bcnt": 32 + 0 * lane, "mbcnt_lo": lane, "mbcnt_hi": lane - 32}[name]
    mask = maths.low_mask(np.clip(below, 0, 32))
    function = partial(one.alu.computed, lambda bits, added: maths.count_ones(bits & mask, 4) + added)
    return simple(one, function, 4, "u32", "u32")


@opcode(r"(?:v_bfrev|s_brev)_(b32|b64)")
def _reverse(one: Instruction, dtype: str) -> Step:
    size = size_of(dtype)
    return simple(one, partial(one.alu.computed, lambda bits: maths.reversed_bits(bits, size)), size, dtype)


@opcode(r"s_abs_i32")
def _absolute(one: Instruction) -> Step:
    return simple(one, partial(one.alu.computed, lambda bits: np.abs(signed(bits, 4))), 4, "i32")


@opcode(r"s_absdiff_i32")
def _signed_distance(one: Instruction) -> Step:
    return simple(one, partial(one.alu.computed, lambda a, b: np.abs(signed(a - b, 4))), 4, "i32", "i32")


@opcode(r"v_sad_u(8|16|32)")
def _distances(one: Instruction, bits: str) -> Step:
    shifts, mask = int(bits) * places(32 // int(bits)), 2 ** int(bits) - 1

    def function(a: Longs, b: Longs, c: Longs) -> Longs:
        return np.asarray(
            np.abs((a[:, None] >> shifts & mask) - (b[:, None] >> shifts & mask)).sum(axis=1) + c
        )

    return simple(one, partial(one.alu.computed, function), 4, "u32", "u32", "u32")


@opcode(r"(?:s_sext|v_cvt)_([iu])32_[iu](8|16)")
def _extend(one: Instruction, kind: str, bits: str) -> Step:
    source = "u16" if one.name[0] == "v" else "u32"
    return simple(one, lambda value: value.part(0, int(bits) // 8).resized(4, kind == "i"), 4, source)


@opcode(r"s_pack_([lh])([lh])_b32_b16")
def _scalar_pack(one: Instruction, low: str, high: str) -> Step:
    def function(a: Value, b: Value) -> Value:
        return joined([a.part(2 * (low == "h"), 2), b.part(2 * (high == "h"), 2)])

    return simple(one, function, 4, "u32", "u32")


@opcode(r"v_pack_b32_f16")
def _pack(one: Instruction) -> Step:
    return simple(one, lambda *halves: joined(list(halves)), 4, "f16", "f16")


@opcode(r"[sv]_mov_(b16|b32)")
@opcode(r"v_accvgpr_(?:read|write|mov)(?:_b32)?()")
def _move(one: Instruction, dtype: str) -> Step:
    (get,), put = one.sources(dtype or "b32"), one.target(size_of(dtype or "b32"))
    return lambda: put(get())


@opcode(r"[sv]_mov_b64")
def _wide_move(one: Instruction) -> Step:
    get, put, moved = one.words(1, 2), one.word_targets(0, 2), one.moved
    return (lambda: put(list(map(moved, get())))) if moved else lambda: put(get())


@opcode(r"v_pk_mov_b32")
def _packed_move(one: Instruction) -> Step:
    low = one.words(1, 2)
    high = one.words(2, 2)
    put = one.word_targets(0, 2)
    first, second = one.choices("op_sel", 2)
    one.modifier("op_sel_hi")
    return lambda: put([low()[first != 0], high()[second != 0]])


@opcode(r"v_swap_(b16|b32)")
def _swap(one: Instruction, dtype: str) -> Step:
    size, sources = size_of(dtype), one.sources(dtype, dtype, first=0)
    puts = [one.part_target(place, 2 * one.operand(place).endswith(".h"), size) for place in (1, 0)]

    def step() -> None:
        for put, value in zip(puts, [get() for get in sources], strict=True):
            put(value)

    return step


@opcode(r"[sv]_movrel(s|d)_(b32|b64)")
def _indexed_move(one: Instruction, side: str, dtype: str) -> Step:
    """m0 is added to the number of the source's register, or of the destination's."""
    machine, waves, count = one.machine, one.waves, size_of(dtype) // 4
    get = one.words(1, count)
    targets = one.registers(0, count)
    moving = one.registers(int(side == "s"), count)
    if not moving[0][1:].isdigit() or moving[0] == "m0":
        raise Unread(f"{one.opcode} takes numbered registers")

    def step() -> None:
        index, words = waves.read("m0").known_in(machine.active), get()
        if index is None and side == "s":
            for name in targets:
                one.writer(name)(waves.undefined)
            return
        for at in np.unique(machine.known(waves.read("m0"), "index")[machine.active]).tolist():
            others = [f"{name[0]}{int(name[1:]) + at}" for name in moving]
            names, values = (targets, list(map(waves.read, others))) if side == "s" else (others, words)
            for name, value in zip(names, values, strict=True):
                one.writer(name)(value.where(index == at, waves.read(name)))

    return step


@opcode(r"s_set_gpr_idx_on")
def _set_index(one: Instruction) -> Step:
    """The moves that follow it are read as v_movrel."""
    get = one.whole(0, 1)
    one.ignore_all()
    return lambda: one.waves.write_scalar("m0", get().part(0, 1).resized(4))
