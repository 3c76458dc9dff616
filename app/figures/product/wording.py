"""What a product's picture shows, in words."""

from __future__ import annotations

import numpy as np

from ....layouts.core.wording import capitalised, numbered, plural, spans
from ....layouts.hardware.instructions.fragment import REGISTER_BITS, Stretch, slot_name, stretches
from ..figure import Pick
from .grids import Operand, Variant

Line = tuple[str, list[str]]  # An element, a row or a register, and a phrase for each of its parts.


def heading(variant: Variant) -> str:
    instruction = variant.instruction
    target = (
        f"{instruction.arch}, wave{instruction.lanes}" if instruction.vendor == "AMD" else instruction.arch
    )
    if instruction.shared_a:
        target += ", A in shared memory"
    return f"{instruction.name} ({target}{''.join(f', {name}={value}' for name, value in variant.modifiers)})"


def compared(left: dict[str, Operand], right: dict[str, Operand]) -> str:
    """Operand by operand, what it takes to go from one to the other."""
    findings: dict[str, list[str]] = {}
    for name in (name for name in left if name in right):
        first, second = left[name], right[name]
        if first.thread.shape != second.thread.shape:
            finding = "another shape"
        elif moved := np.count_nonzero(first.lacks(second)):
            finding = f"{moved:,} of {first.thread.size:,} elements in another lane"
        elif (first.value != second.value).any() or first.layout.slots != second.layout.slots:
            finding = "the same lanes, but other registers or bits"
        else:
            finding = "the same lanes and registers"
        copies = [int(operand.supply.copies.max()) for operand in (first, second)]
        if copies[0] != copies[1]:
            finding += f", with {plural(copies[1], 'holder')} each instead of {copies[0]}"
        findings.setdefault(finding, []).append(name)
    said = (f"{', '.join(names)}: {finding}" for finding, names in findings.items())
    return f"Right against left. {'. '.join(said)}."


def _threads(operand: Operand, thread: int) -> str:
    """With those that hold copies, such as 'lanes 5, 21 have'."""
    holders = operand.with_copies(thread)
    verb = "have" if holders[1:] else "has"
    return f"{numbered(operand.fragment.thread_name, holders, typeset=True)} {verb}"


def _holder(operand: Operand, thread: int) -> str:
    warp, lane = divmod(thread, operand.instruction.lanes)
    return f"warp {warp}, lane {lane}, thread {thread}" if operand.instruction.warps > 1 else f"lane {lane}"


def _place(operand: Operand, stretch: Stretch) -> str:
    """The bits that a stretch takes, such as v[1:0] or r0[15:0]."""
    fragment, slots = operand.fragment, operand.layout.slots
    low, high = (fragment.offsets[value] for value in stretch.values)
    bits = high + fragment.bits - low
    if bits > REGISTER_BITS and (bits % REGISTER_BITS or low % REGISTER_BITS):
        return " to ".join(slots[value] for value in stretch.values)
    return slot_name(slots[0][0], low, bits)


def _by_thread(operand: Operand, dim: str, parts: list[Stretch]) -> list[str]:
    """Such as 'lane 20 has k 0–1 in r0, 8–9 in r2', for each thread."""
    held: dict[int, list[str]] = {}
    for part in parts:
        along = spans(range(part.first, part.last + 1), typeset=True)
        held.setdefault(part.thread, []).append(f"{along} in {_place(operand, part)}")
    return [f"{_threads(operand, thread)} {dim} {', '.join(places)}" for thread, places in held.items()]


def _holders(operand: Operand, row: int, column: int) -> Line:
    thread, value = int(operand.thread[row, column]), int(operand.value[row, column])
    holders, shape = operand.with_copies(thread), operand.fragment.shape
    at = (operand.block, row) if operand.blocked else np.unravel_index(row, shape[:-1])
    element = operand.symbol + "".join(f"[{index}]" for index in (*at, column))
    slot = operand.layout.slots[value]
    if not operand.is_moved:
        return element, [f"{_holder(operand, holder)}, {slot}" for holder in holders]
    reached = [owner.lane for owner in operand.layout.owners((*at, column))]
    delivered = numbered("lane", reached, typeset=True) if reached else "no lane"
    return element, [
        f"lane {thread}, {slot}, is where it is read from",
        f"what the plain map loads as {element} is delivered to {delivered}, as Explore shows",
    ]


def _contents(operand: Operand, thread: int, value: int) -> Line:
    coords = operand.supply.contents[thread, value].tolist()
    element = operand.symbol + "".join(f"[{index}]" for index in coords)
    held = "nothing that is read" if coords[0] < 0 else element
    unread = ", which is never read" if coords[0] >= 0 and thread not in operand.supply.read else ""
    place = f"{_holder(operand, thread)}, {operand.layout.slots[value]}"
    return capitalised(place), [held + unread]


def selection(operands: dict[str, Operand], name: str, pick: Pick, in_registers: bool) -> list[Line]:
    """Where a cell's element is; and for one of D, the row of A and the column of B that feed it."""
    operand = operands.get(name)
    if operand is None:
        return []
    rows, columns = operand.supply.contents.shape[:2] if in_registers else operand.thread.shape
    if pick.row not in range(rows) or pick.column not in range(columns):
        return []
    if in_registers:
        return [_contents(operand, pick.row, pick.column)]
    lines = [_holders(operand, pick.row, pick.column)]
    for feeder, title, where in (
        ("A", f"Row {pick.row}", pick.row),
        ("B", f"Column {pick.column}", pick.column),
    ):
        if name == "D" and (source := operands.get(feeder)):
            index = np.s_[where] if feeder == "A" else np.s_[:, where]
            dim = source.fragment.dims[-1 if feeder == "A" else -2]
            parts = stretches(source.thread[index].tolist(), source.value[index].tolist())
            lines.append((f"{title} of {feeder}", _by_thread(source, dim, parts)))
    return lines
