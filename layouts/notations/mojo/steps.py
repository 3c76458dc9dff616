"""What a kernel does with Mojo's accumulator, one step at a time, with the state of its mbarrier."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from ...hardware.tmem.geometry import address
from .accumulator import Accumulator

_CONSUMERS, _ISSUER = "all consumers", "thread 128"


class Step(NamedTuple):
    actor: str
    call: str
    detail: str
    phase: int  # Each consumer's copy, after the step.
    completed: int  # Phases of the mbarrier, after the step. `wait(p)` returns once phase parity p has ended.
    block: tuple[int, int, int] | None = None  # The (m, n, k) of the block that an MMA computes.
    moves: str = ""  # The operand that a copy moves: "A" or "C".


def _copy(accumulator: Accumulator, operand: str, op: str) -> str:
    if problem := accumulator.copy_problem(operand):
        return f"Does not compile: {problem}."
    shape, repeats = accumulator.copy_of(operand)
    meet = f", and all {accumulator.num_consumer_threads} threads meet at a named barrier"
    return f"tcgen05.{op}.{shape}.x{repeats} for each block, then wait::{op}{meet if op == 'st' else ''}."


def _mmas(accumulator: Accumulator, call: int) -> Iterator[Step]:
    a, b, c = accumulator.a_blocks, accumulator.b_offsets, accumulator.c_blocks
    counts = (accumulator.num_k_mmas, accumulator.num_m_mmas, accumulator.num_n_mmas)
    for k, m, n in product(*map(range, counts)):
        effect = (
            "accumulates" if k else "accumulates, as c_scale is 1" if call else "overwrites, as c_scale is 0"
        )
        detail = (
            f"C + {address(*c[m][n]):#x}, A + {address(*a[m][k]):#x}, B + {b[n][k]:,} bytes. It {effect}."
        )
        yield Step(_ISSUER, f"mma k={k} m={m} n={n}", detail, call % 2, call, (m, n, k))


def steps(accumulator: Accumulator, calls: int = 2) -> list[Step]:
    """Two calls of `mma` show both parities. The first overwrites C, and the next adds to it."""
    found = [
        Step("one thread", "init", "Arms the mbarrier for one arrival. Each consumer's phase is 0.", 0, 0)
    ]
    for call in range(calls):
        before, after = (call % 2, call), ((call + 1) % 2, call + 1)
        found.append(Step(_CONSUMERS, "a.copy_from", _copy(accumulator, "A", "st"), *before, moves="A"))
        if call:
            found.append(Step(_CONSUMERS, "c.copy_from", _copy(accumulator, "C", "st"), *before, moves="C"))
        found += _mmas(accumulator, call)
        commit = "The mbarrier gets its arrival when these MMAs end. Until then, leave A, B and C alone."
        wait = f"Waits on parity {call % 2}, then flips phase. Now C may be read, A rewritten and B released."
        found += [
            Step(_ISSUER, "commit", commit, *before),
            Step(_CONSUMERS, "wait_group", wait, *after),
            Step(_CONSUMERS, "c.copy_to", _copy(accumulator, "C", "ld"), *after, moves="C"),
        ]
    return found
