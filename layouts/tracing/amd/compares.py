"""Comparisons, and the selection by a lane mask."""

from __future__ import annotations

import numpy as np

from .. import integer_maths as maths
from ..cells import Value
from ..float_maths import as_floats
from ..scheduler import Step
from .decoding import Instruction, opcode, size_of
from .scalars import short_constant
from .waves import Condition, Waves

_TESTS = "f|t|tru|o|u|n?(?:lt|eq|le|gt|lg|ge)|ne"
_NAN_CLASSES = 0b11


def _compared(waves: Waves, test: str, dtype: str, a: Value, b: Value) -> Condition:
    machine, is_float = waves.machine, dtype[0] == "f"
    if test in ("f", "t", "tru"):
        return Condition(np.full(machine.threads, test != "f"))
    if test[0] == "n" and test != "ne":
        return _compared(waves, test[1:], dtype, a, b).negated()
    known, unsure = waves.alu.known(a, b), None
    if known is None:
        (x, has_x), (y, has_y) = a.partly(), b.partly()
        known, unsure = [x * has_x, y * has_y], ~(has_x & has_y)
    if not is_float:
        sides = (maths.number(side, a.size, dtype[0] == "i") for side in known)
        holds = maths.COMPARISONS["ne" if test == "lg" else test](*sides)
    else:
        p, q = (as_floats(side, dtype) for side in known)
        unordered = np.isnan(p) | np.isnan(q)
        if test in ("o", "u"):  # Data is taken to be numbers. Rounding to bf16 asks this of each of them.
            return Condition(unordered == (test == "u"))
        holds = maths.COMPARISONS["ne" if test == "lg" else test](p, q) & ~unordered
    return Condition(holds) if unsure is None else Condition(holds & ~unsure, unsure)


def _classified(waves: Waves, dtype: str, value: Value, classes: Value) -> Condition:
    """The classes are the two kinds of NaN, and then from minus to plus infinity."""
    (bits, has_value), (wanted, has_classes) = value.partly(), classes.partly()
    x = as_floats(bits * has_value, dtype)
    with np.errstate(invalid="ignore"):
        size = (x != 0).astype(np.int64) + (np.abs(x) >= np.finfo(x.dtype).tiny) + np.isinf(x)
    own = np.where(np.isnan(x), 1, np.where(np.signbit(x), 5 - size, 6 + size))
    sure = has_classes & (has_value | (wanted & ~_NAN_CLASSES == 0))
    return Condition((wanted >> own & 1 != 0) & sure, ~sure)


@opcode(rf"v_cmp(x?)_({_TESTS}|class)_([fiu](?:16|32|64))")
def _vector_compare(one: Instruction, sets_exec: str, test: str, dtype: str) -> Step:
    waves, first = one.waves, int(len(one.operands) > 2)
    other = ("u16" if dtype == "f16" else "u32") if test == "class" else dtype
    get_a, get_b = one.sources(dtype, other, first=first)
    put = one.condition_target(0) if first else None if sets_exec else one.condition_target(len(one.operands))

    def step() -> None:
        a, b = get_a(), get_b()
        holds = _classified(waves, dtype, a, b) if test == "class" else _compared(waves, test, dtype, a, b)
        if put:
            put(holds)
        if sets_exec and put:
            for half, name in zip(waves.exec, one.masks, strict=True):
                waves.write_scalar(half, waves.read(name))
        elif sets_exec:
            waves.write_lanes(waves.exec, holds)

    return step


@opcode(rf"s_cmp(k?)_({_TESTS})_([fiu](?:16|32|64))")
def _scalar_compare(one: Instruction, is_short: str, test: str, dtype: str) -> Step:
    waves = one.waves
    if is_short:
        get_a, get_b = one.whole(0, 1), short_constant(one, dtype[0] == "i")
    else:
        get_a, get_b = one.sources(dtype, dtype, first=0)
    return lambda: waves.set_scc(_compared(waves, test, dtype, get_a(), get_b()).within(waves.running))


@opcode(r"v_cndmask_(b16|b32)")
def _select(one: Instruction, dtype: str) -> Step:
    (no, yes), condition, put = one.sources(dtype, dtype), one.condition(3), one.target(size_of(dtype))
    return lambda: put(one.waves.selected(condition(), yes(), no()))
