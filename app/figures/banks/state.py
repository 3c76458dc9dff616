"""The state of the Shared memory page that reopens a figure."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ....layouts.analysis.address_text import read_instruction
from ....layouts.analysis.async_copy import AsyncCopy
from ....layouts.analysis.banks import Traffic
from ....layouts.analysis.conflicts import Conflicts
from ....layouts.analysis.solver.search import Fix, Fixes
from ....layouts.core.errors import LayoutError
from ....layouts.core.memory import Longs, Memory
from ....layouts.core.query import Query
from ....layouts.core.wording import shape_text
from ....layouts.hardware.shared_ops import has_width, is_copy
from ....layouts.notations.memory.evaluated import FACTS, memory_toml
from ....layouts.notations.memory.reading import parse_memory
from ....layouts.notations.reading import read
from ....layouts.notations.translate import query_for
from ...states import AccessFields, SharedMemoryState


def memory_text(memory: Memory) -> str:
    """Its name if that parses back to the same memory, and else the evaluated one."""
    with suppress(LayoutError):
        again = parse_memory(memory.name, shape=memory.shape, dtype=memory.dtype)
        same = all(getattr(again, key) == getattr(memory, key) for key in FACTS.keys() - {"warnings", "dims"})
        if same and set(again.warnings) >= set(memory.warnings) and (again.offsets == memory.offsets).all():
            return memory.name
    return memory_toml(memory)


def memory_state(memory: Memory, accesses: Iterable[Conflicts] = ()) -> SharedMemoryState:
    """The page holds one write and one read, so of several the last counts."""
    state = SharedMemoryState(
        memory=Query.of(memory_text(memory)),
        shape=shape_text(memory.shape),
        dtype=memory.dtype or "",
        arch=memory.arch,
        axes=",".join(memory.b_order),
    )
    for access in accesses:
        source, rule = query_for(access.cover.layout), access.traffic.rule
        source = source._replace(operand=source.operand or next(iter(read(source).operands), None))
        role = "read" if rule.op.is_load else "write"
        fields = AccessFields(source, str(rule.op), None if rule.op.is_matrix else rule.lane_bytes)
        state = replace(state, arch=rule.arch.name, access=role, after=False, **fields.named(role))
        if rule.op.is_async:
            state = replace(state, pitch=str(access.matrix.pitch or ""), col_major=access.matrix.col_major)
    return state


def joint_state(
    shown: Conflicts,
    accesses: Iterable[Conflicts] = (),
    *,
    whole: bool = False,
    after: Conflicts | None = None,
    **step: Any,
) -> SharedMemoryState:
    """The page's fix suits a write and a read together, so the other `accesses` go with the one shown."""
    state = memory_state(shown.memory, [*reversed(list(accesses)), shown])
    return replace(state, whole=bool(whole), after=after is not None, **step)


def best_of(found: Fix | Fixes) -> Fix:
    return found if isinstance(found, Fix) else found[0]


def fix_state(fix: Fix | Fixes, access: int = -1, **view: Any) -> SharedMemoryState:
    accesses = best_of(fix).accesses
    return joint_state(accesses[access], accesses, **view)


def _listed(addresses: Longs) -> str:
    return ", ".join("-" if address < 0 else str(address) for address in addresses.tolist())


def traffic_state(
    traffic: Traffic, instruction: int | None = None, phase: int | None = None
) -> SharedMemoryState:
    rule, shown = traffic.rule, traffic.worst[0] if instruction is None else instruction
    return SharedMemoryState(
        mode="addresses",
        addresses=_listed(traffic.addresses[shown]),
        global_addresses=_listed(traffic.sources[shown]) if isinstance(traffic, AsyncCopy) else "",
        address_op=str(rule.op),
        address_bytes=rule.lane_bytes,
        arch=rule.arch.name,
        phase=phase,
    )


def state_traffic(state: SharedMemoryState) -> Traffic:
    """The instruction of the mode "addresses". Fields that its op does not take are ignored."""
    op, sources = state.address_op, state.global_addresses
    return read_instruction(
        state.addresses,
        op=op,
        lane_bytes=state.address_bytes if has_width(op) else None,
        global_text=sources if is_copy(op) and sources.strip() else None,
        arch=state.arch,
        wave=state.wave,
    )
