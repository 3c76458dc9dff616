"""MFMA and WMMA."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from ...core.errors import LayoutError
from ...core.memory import Longs
from ...hardware.instructions.fragment import NO_MOVE
from ...hardware.instructions.instruction import Instruction as Form
from ...hardware.instructions.lookup import find
from ..cells import FIRST_TAG, SCALAR, UNKNOWN, ZERO, Value, places
from ..fragments import Operand
from ..machine import IF_DATA, Machine, Unread
from ..scheduler import Step
from ..trace import Product, Remark
from .decoding import Instruction, opcode, registers_of

_SCALE_OF_ONE = 127
_RECENT = 64  # Transfers.


class _Plan(NamedTuple):
    operands: dict[str, Operand]
    sources: dict[str, Longs]  # Where a modifier has each lane read another's registers.
    registers: dict[str, int]
    negates: bool


@cache
def _plan(form: Form, modifiers: tuple[tuple[str, int], ...]) -> _Plan | None:
    """None where the operands are not followed."""
    fragments = {role: form.fragment(role, dict(modifiers)) for role in ("A", "B", "D")}
    widths = {fragments[role].bits for role in ("A", "B")}
    if 6 in widths or len(widths) > 1:
        return None
    return _Plan(
        {
            role: Operand.of(replace(one, move=NO_MOVE), form.lanes, form.layout(role).evidence)
            for role, one in fragments.items()
        },
        {role: one.sources.astype(np.int64) for role, one in fragments.items() if one.move != NO_MOVE},
        {role: one.registers for role, one in fragments.items()},
        any(form.fragment(role, dict(modifiers)).signs for role in ("A", "B", "C")),
    )


def _modifiers(one: Instruction, form: Form) -> tuple[tuple[str, int], ...]:
    given = {name: one.setting(name) for name in ("cbsz", "abid", "blgp")}
    for name, spelling in (("neg", "neg_lo"), ("neg_hi", "neg_hi"), ("opsel", "op_sel"), ("blgp", "neg")):
        given[name] = given.get(name, 0) + sum(
            bool(bit) << at for at, bit in enumerate(one.choices(spelling, 3))
        )
    if form.scaled:  # These choose the bytes of the scales.
        del given["opsel"]
    return tuple((name, number) for name, number in given.items() if number)


def _not_followed(one: Instruction) -> Step:
    machine, count = one.machine, len(one.registers(0))
    put = one.word_targets(0, count)
    one.ignore_all()

    def step() -> None:
        machine.not_followed(
            "The result of a sparse MMA, or of one with 6-bit or mixed widths, is not followed."
        )
        put([one.waves.undefined] * count)

    return step


def _on_diagonal(a: Longs, blocks: int) -> Longs:
    """The blocks of A, so that one product with those of B, stacked, gives those of D."""
    warps, rows, k = a.shape
    whole = np.full((warps, rows, blocks, k), ZERO)
    whole[:, places(rows), places(rows) // (rows // blocks)] = a
    return whole.reshape(warps, rows, blocks * k)


def _check_copies(machine: Machine, role: str, words: list[Value]) -> None:
    """On RDNA3, every 16 lanes must hold the same A and B. This sees where they hold other elements."""
    cells = Value.joined(words).cells
    first = cells[machine.thread - machine.lane + machine.lane % 16]
    is_given = (cells >= FIRST_TAG) & (cells < SCALAR) & (first >= FIRST_TAG) & (first < SCALAR)
    differs = (is_given & (cells != first)).any(axis=1) & machine.active
    if differs.any() and all(fault.site is not machine.site for fault in machine.trace.faults):
        lane = int(machine.lane[differs.argmax()])
        text = (
            f"Lanes {lane % 16} and {lane} hold different elements of {role}. On RDNA3, every 16 lanes must "
            "hold the same copy of it."
        )
        machine.trace.faults.append(Remark("operands", machine.site, text))


def _backdate(machine: Machine) -> None:
    """Compilers move MMAs past barriers, so the last MMA takes the epoch of the reads of LDS that fed it."""
    product, recent = machine.trace.steps[-1], reversed(machine.trace.transfers[-_RECENT:])
    assert isinstance(product, Product)
    product.epoch = next(
        (one.epoch for one in recent if one.is_load and one.space == "shared"), product.epoch
    )


@opcode(r"v_(?:mfma|smfmac|wmma|swmmac)_\w+")
def _product(one: Instruction) -> Step:
    machine, waves = one.machine, one.waves
    try:
        form = find(one.name, machine.trace.arch.name, machine.lanes)
        plan = None if form.sparse else _plan(form, _modifiers(one, form))
    except LayoutError as error:
        raise Unread(error.problem) from None
    if plan is None:
        return _not_followed(one)
    a, b, d = plan.operands.values()
    counts, is_clamped = plan.registers, one.flag("clamp")
    # An f8f6f4 operand of a narrow format may still name eight registers.
    gets = [one.words(place, max(len(registers_of(one.operand(place))), 1)) for place in (1, 2)]
    is_constant = not registers_of(one.operand(3))
    get_c = one.whole(3, max(d.size // 4, 1), d.dtype) if is_constant else None
    get_d = one.words(0 if is_constant else 3, counts["D"])
    old = one.words(0, counts["D"])
    put = one.word_targets(0, counts["D"])
    scales = [one.whole(place, 1) for place in (4, 5)] if form.scaled else []
    scale_bytes = [
        low % 2 + high % 2 * 2
        for low, high in zip(one.choices("op_sel", 2), one.choices("op_sel_hi", 2), strict=True)
    ]
    fragments = {role: x.elements for role, x in plan.operands.items() if form.blocks == 1 or role != "A"}
    has_copies, has_gaps = form.generation == "rdna3", form.generation == "rdna3" and d.size == 2

    def factor(role: str, operand: Operand, words: list[Value], warps: Longs) -> Longs:
        if role in plan.sources:
            words = [word.taken(waves.first + plan.sources[role][machine.lane]) for word in words]
        if has_copies:
            _check_copies(machine, role, words)
        return operand.gathered(words, warps)

    def step() -> None:
        if machine.unsure is not None:
            raise Unread(IF_DATA)
        # Matrix instructions use every lane of a wave, whatever exec says.
        machine.active, warps = machine.whole_warps(machine.active), machine.active_warps()
        left, right = factor("A", a, gets[0](), warps), factor("B", b, gets[1](), warps)
        if get_c:
            before = np.full((len(warps), *d.shape), get_c().part(0, d.size).refs(d.dtype)[0])
        else:
            before = d.gathered(get_d(), warps)
        is_unscaled = all(
            (get().cells[machine.active, at] == _SCALE_OF_ONE).all()
            for get, at in zip(scales, scale_bytes, strict=False)
        )
        left = left if form.blocks == 1 else _on_diagonal(left, form.blocks)
        exact = is_unscaled and not plan.negates and not (is_clamped and "f" in d.dtype)
        results = machine.multiply(
            d.dtype, d.size, warps, left, right, before, fragments=fragments, exact=exact, evidence=d.evidence
        )
        _backdate(machine)
        words = d.scattered(results, warps, machine.warps, 4)
        if has_gaps:  # The other half of each register stays.
            pairs = zip(words, old(), strict=True)
            words = [Value.of(np.where(new.cells == UNKNOWN, was.cells, new.cells)) for new, was in pairs]
        put(words)

    return step
