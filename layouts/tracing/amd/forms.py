"""The shapes that most arithmetic instructions have: one result of some sources, or two packed ones."""

from __future__ import annotations

from collections.abc import Callable

from ..cells import Value
from ..scheduler import Step
from .decoding import Get, Instruction, joined, size_of

Function = Callable[..., Value]


def simple(one: Instruction, function: Function, size: int, *dtypes: str) -> Step:
    """An instruction whose one result is a function of its sources."""
    sources = one.sources(*dtypes)
    put, waves = one.target(size), one.waves
    if not one.name.startswith(("s_lshl_", "s_lshr", "s_ashr", "s_bfe", "s_abs", "s_bcnt")):
        return lambda: put(function(*[get() for get in sources]))

    def setting_scc() -> None:
        result = function(*[get() for get in sources])
        put(result)
        waves.set_scc(waves.nonzero([result.part(at, 4) for at in range(0, size, 4)]))

    return setting_scc


def packed_halves(one: Instruction, dtype: str, count: int) -> list[list[Get]]:
    """The sources of a packed instruction's low result, and those of its high one."""
    size = size_of(dtype)
    wholes = [one.whole(1 + index, size // 2, dtype) for index in range(count)]
    sides = []
    for choice, sign, default in (("op_sel", "neg_lo", 0), ("op_sel_hi", "neg_hi", 1)):
        halves, signs = one.choices(choice, count, default), one.choices(sign, count)
        sides.append(
            [
                one.signed(half_of(whole, bool(half), size), dtype, 1 + index, bool(negates))
                for index, (whole, half, negates) in enumerate(zip(wholes, halves, signs, strict=True))
            ]
        )
    return sides


def half_of(get: Get, is_high: bool, size: int) -> Get:
    return lambda: get().part(size * is_high, size)


def packed(one: Instruction, function: Function, dtype: str, count: int) -> Step:
    sides, size = packed_halves(one, dtype, count), size_of(dtype)
    put = one.word_targets(0, size // 2)

    def step() -> None:
        halves = [function(*[get() for get in side]) for side in sides]
        put(halves if size == 4 else [joined(halves)])

    return step
