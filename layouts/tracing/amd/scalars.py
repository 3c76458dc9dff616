"""The scalar instructions that set or test scc, and the arithmetic of lane masks."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..cells import UNKNOWN, Value, signed, wrapped
from ..scheduler import Step
from . import lane_masks
from .decoding import Get, Instruction, opcode, size_of
from .integers import with_carry
from .lane_masks import Doubtful
from .waves import Condition, Waves

Logic = Callable[[Any, Any], Any]

_BASES: dict[str, Logic] = {
    "and": lambda a, b: a & b,
    "or": lambda a, b: a | b,
    "xor": lambda a, b: a ^ b,
    "nand": lambda a, b: ~(a & b),
    "nor": lambda a, b: ~(a | b),
    "xnor": lambda a, b: ~(a ^ b),
    "andn1": lambda a, b: ~a & b,
    "orn1": lambda a, b: ~a | b,
    "andn2": lambda a, b: a & ~b,
    "orn2": lambda a, b: a | ~b,
}
# RDNA3 counts the operand that is inverted from 0.
_LOGIC = _BASES | {f"{name}_not{at}": _BASES[f"{name}n{at + 1}"] for name in ("and", "or") for at in (0, 1)}
_NAMES = "|".join(_LOGIC)


def _logic(waves: Waves, function: Logic, a: Value, b: Value) -> Value:
    is_mask = isinstance(a, Doubtful) or isinstance(b, Doubtful)
    if known := waves.alu.known(a, b):
        return Value(4, wrapped(function(*known), 4))
    if is_mask or any((side.cells[waves.running] == UNKNOWN).any() for side in (a, b)):
        return lane_masks.combined(function, [a, b], waves.machine.lanes)
    return waves.alu.by_table(function(0xF0, 0xCC) & 0xFF, a, b, waves.alu.constant(0))


@opcode(rf"s_({_NAMES}|not)_(b32|b64)")
def _bitwise(one: Instruction, name: str, dtype: str) -> Step:
    waves, count, function = one.waves, size_of(dtype) // 4, _LOGIC.get(name, _LOGIC["nand"])
    left = one.words(1, count)
    right = one.words(1 if name == "not" else 2, count)
    put = one.word_targets(0, count)

    def step() -> None:
        words = [_logic(waves, function, *pair) for pair in zip(left(), right(), strict=True)]
        put(words)
        waves.set_scc(waves.nonzero(words))

    return step


@opcode(rf"s_({_NAMES})_(save|wr)exec_b(?:32|64)")
def _change_exec(one: Instruction, name: str, kind: str) -> Step:
    waves, count = one.waves, len(one.waves.exec)
    get, put = one.words(1, count), one.word_targets(0, count)

    def step() -> None:
        before = [waves.read(half) for half in waves.exec]
        after = [_logic(waves, _LOGIC[name], *pair) for pair in zip(get(), before, strict=True)]
        put(before if kind == "save" else after)
        for half, word in zip(waves.exec, after, strict=True):
            waves.write_scalar(half, word)
        waves.set_scc(waves.nonzero(after))

    return step


@opcode(r"s_(cselect|cmov)_(b32|b64)")
def _select(one: Instruction, name: str, dtype: str) -> Step:
    waves, count = one.waves, size_of(dtype) // 4
    yes = one.words(1, count)
    no = one.words(0 if name == "cmov" else 2, count)
    put = one.word_targets(0, count)

    def word(condition: Condition, a: Value, b: Value) -> Value:
        if condition.unsure is None and (isinstance(a, Doubtful) or isinstance(b, Doubtful)):
            return lane_masks.chosen(condition.holds, a, b, one.machine.lanes)
        return waves.selected(condition, a, b)

    return lambda: put([word(waves.scc, *pair) for pair in zip(yes(), no(), strict=True)])


def short_constant(one: Instruction, with_sign: bool = True) -> Get:
    """The 16 bits that an instruction with a k in its name has as its second operand."""
    value = one.alu.constant(one.number(1), 2).resized(4, with_sign)
    return lambda: value


@opcode(r"s_(movk|cmovk|mulk)_i32")
def _with_constant(one: Instruction, name: str) -> Step:
    waves, old, get, put = one.waves, one.whole(0, 1), short_constant(one), one.target()
    if name == "cmovk":
        return lambda: put(waves.selected(waves.scc, get(), old()))
    return lambda: put(get() if name == "movk" else one.alu.mul(old(), get()))


@opcode(r"s_(add|sub)([bck]?)(?:_co)?(_ci|)_([iu])32")
def _add(one: Instruction, name: str, suffix: str, new_carry: str, kind: str) -> Step:
    waves, alu = one.waves, one.alu
    get_a, get_b = (one.whole(0, 1), short_constant(one)) if suffix == "k" else one.sources("u32", "u32")
    put, takes_carry = one.target(), bool(new_carry) or suffix in ("b", "c")

    def step() -> None:
        a, b = get_a(), get_b()
        total, carries = with_carry(alu, name == "sub", a, b, waves.read("scc") if takes_carry else None)
        if kind == "i":  # scc is the signed overflow.
            x, y = (signed(side.partly()[0] if side.bits is None else side.bits, 4) for side in (a, b))
            exact = x - y if name == "sub" else x + y
            overflows = exact != signed(exact, 4)
            carries = carries._replace(
                holds=overflows if carries.unsure is None else overflows & ~carries.unsure
            )
        put(total)
        waves.set_scc(carries)

    return step


@opcode(r"s_lshl([1-4])_add_u32")
def _shift_add(one: Instruction, by: str) -> Step:
    waves, alu, (get_a, get_b), put = one.waves, one.alu, one.sources("u32", "u32"), one.target()

    def step() -> None:
        total = alu.add(alu.shift_left(get_a().resized(8), alu.constant(int(by))), get_b().resized(8))
        put(total.part(0, 4))
        waves.set_scc(waves.nonzero([total.part(4, 4)]))

    return step


@opcode(r"s_(min|max)_([iu])32")
def _extreme(one: Instruction, name: str, kind: str) -> Step:
    waves, alu, (get_a, get_b), put = one.waves, one.alu, one.sources("u32", "u32"), one.target()

    def step() -> None:
        a, b = get_a(), get_b()
        result = alu.extreme(name, kind == "i", a, b)
        # Generations differ on scc where the two are equal, and compilers do not use it.
        differs = waves.nonzero([alu.logic("xor", result, b)])
        put(result)
        waves.set_scc(Condition(differs.holds, ~waves.nonzero([alu.logic("xor", a, b)]).holds))

    return step


@opcode(r"s_bitcmp([01])_(b32|b64)")
def _test_bit(one: Instruction, wanted: str, dtype: str) -> Step:
    waves, alu, (value, place) = one.waves, one.alu, one.sources(dtype, "u32", first=0)

    def step() -> None:
        is_set = waves.nonzero([alu.field(value(), place(), alu.constant(1), 32, False).part(0, 4)])
        waves.set_scc(is_set if wanted == "1" else is_set.negated())

    return step


@opcode(r"s_bitset([01])_(b32|b64)")
def _set_bit(one: Instruction, wanted: str, dtype: str) -> Step:
    alu, size = one.alu, size_of(dtype)
    (value, place), put = one.sources(dtype, "u32", first=0), one.target(size)

    def step() -> None:
        bit = alu.shift_left(alu.constant(1, size), place())
        put(alu.logic("or", value(), bit) if wanted == "1" else alu.logic("and", value(), alu.inverted(bit)))

    return step


@opcode(r"s_wqm_(b32|b64)")
def _whole_quads(one: Instruction, dtype: str) -> Step:
    waves, count = one.waves, size_of(dtype) // 4
    get, put = one.words(1, count), one.word_targets(0, count)

    def spread(bits: Any) -> Any:
        return ((bits | bits >> 1 | bits >> 2 | bits >> 3) & np.int64(0x11111111)) * 15

    def step() -> None:
        words = [one.alu.computed(spread, word) for word in get()]
        put(words)
        waves.set_scc(waves.nonzero(words))

    return step


@opcode(r"s_getpc_b64")
def _program_counter(one: Instruction) -> Step:
    put, zero = one.word_targets(0, 2), one.alu.constant(0)
    return lambda: put([zero, zero])


@opcode(r"s_(?:getreg_b32|memtime|memrealtime|sendmsg_rtn_b(?:32|64))")
def _clock(one: Instruction) -> Step:
    count = len(one.registers(0))
    put = one.word_targets(0, count)
    one.ignore_all()
    return lambda: put([one.waves.undefined] * count)


@opcode(r"s_(?:wait\w*|nop|clause|delay_alu|setprio|sendmsg|wakeup|(?:inst_|set_inst_|)prefetch\w*|code_end)")
@opcode(
    r"s_(?:barrier_signal|[di]cache_\w+|denorm_mode|round_mode|setreg\w*|ttracedata\w*|(?:inc|dec)perflevel)"
)
@opcode(r"s_set_gpr_idx_off|s_gl1_inv|s_version|v_pipeflush")
@opcode(r"v_nop|ds_nop|global_(?:inv|wb|wbinv)|buffer_(?:inv\w*|wb\w+|gl[01]_inv)|s_buffer_prefetch_data")
def _without_effect(one: Instruction) -> Step:
    """Waits, hints, caches and modes. Loads land at once, and s_barrier_wait stands for its whole barrier."""
    one.ignore_all()
    return lambda: None
