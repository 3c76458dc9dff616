"""The state of the Shared memory page that reopens a figure."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from ....layouts.analysis.async_copy import AsyncCopy
from ....layouts.analysis.banks import Traffic
from ....layouts.analysis.conflicts import Conflicts
from ....layouts.analysis.solver.search import Fix, Fixes
from ....layouts.core.errors import LayoutError
from ....layouts.core.memory import Longs, Memory
from ....layouts.core.query import Query
from ....layouts.core.wording import shape_text
from ....layouts.notations.memory.evaluated import FACTS, memory_toml
from ....layouts.notations.memory.reading import parse_memory
from ....layouts.notations.reading import read
from ....layouts.notations.translate import query_for

State = dict[str, Any]


def memory_text(memory: Memory) -> str:
    """Its name if that parses back to the same memory, and else the evaluated one."""
    with suppress(LayoutError):
        again = parse_memory(memory.name, shape=memory.shape, dtype=memory.dtype)
        same = all(getattr(again, key) == getattr(memory, key) for key in FACTS.keys() - {"warnings", "dims"})
        if same and set(again.warnings) >= set(memory.warnings) and (again.offsets == memory.offsets).all():
            return memory.name
    return memory_toml(memory)


def memory_state(memory: Memory) -> State:
    tile = {"shape": shape_text(memory.shape), "dtype": memory.dtype or "", "arch": memory.arch}
    tile["axes"] = ",".join(filter(None, memory.dims))
    return {"page": "shared_memory", "memory": Query.of(memory_text(memory)).stored(), **tile}


def conflicts_state(
    access: Conflicts,
    instruction: int | None = None,
    phase: int | None = None,
    whole: bool = False,
    after: Conflicts | None = None,
) -> State | None:
    state, source = memory_state(access.memory), query_for(access.cover.layout)
    source = source._replace(operand=source.operand or next(iter(read(source).operands), None))
    rule = access.traffic.rule
    role = "read" if rule.op.is_load else "write"
    how = {f"{role}_op": str(rule.op), f"{role}_bytes": None if rule.op.is_matrix else rule.lane_bytes}
    if rule.op.is_async:
        how |= {"pitch": str(access.matrix.pitch or ""), "col_major": access.matrix.col_major}
    view = {"access": role, "instruction": instruction, "phase": phase, "whole": bool(whole)}
    return state | {role: source.stored(), "arch": rule.arch.name, **how, **view, "after": after is not None}


def joint_state(shown: Conflicts, accesses: Iterable[Conflicts], **view: Any) -> State | None:
    """With the other access too, since the page holds a write and a read, and its fix suits both."""
    state = conflicts_state(shown, **view)
    for other in filter(None, map(conflicts_state, accesses)) if state else ():
        state = other | (state or {})
    return state


def best_of(found: Fix | Fixes) -> Fix:
    return found if isinstance(found, Fix) else found[0]


def fix_state(fix: Fix | Fixes, access: int = -1, **view: Any) -> State | None:
    accesses = best_of(fix).accesses
    return joint_state(accesses[access], accesses, **view)


def _listed(addresses: Longs) -> str:
    return ", ".join("-" if address < 0 else str(address) for address in addresses.tolist())


def traffic_state(traffic: Traffic, instruction: int | None = None, phase: int | None = None) -> State:
    rule, shown = traffic.rule, traffic.worst[0] if instruction is None else instruction
    sources = {"global_addresses": _listed(traffic.sources[shown])} if isinstance(traffic, AsyncCopy) else {}
    return {
        "page": "shared_memory",
        "mode": "addresses",
        "addresses": _listed(traffic.addresses[shown]),
        **sources,
        "address_op": str(rule.op),
        "address_bytes": rule.lane_bytes,
        "arch": rule.arch.name,
        "phase": phase,
    }
