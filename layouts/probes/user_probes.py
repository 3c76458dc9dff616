"""The probes of a user's own layouts, memory and accesses."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ..analysis.conflicts import Conflicts
from ..analysis.tile import SharedTile, known_memory
from ..core.access import matched, usual_b_order, with_b_order
from ..core.errors import LayoutError
from ..core.layout import Layout
from ..core.memory import Memory
from ..hardware.arch import Arch
from ..hardware.instructions.lookup import find
from ..notations.memory.reading import parse_memory
from ..syntax.source import Text
from .clock import AccessClock
from .indexing import IndexingProbe, offsets_for
from .operands import operand_probes
from .probe import Probe
from .suite import product_probe


def memory_for(text: Text, layout: Layout, **options: Any) -> Memory:
    """As `parse_memory`. If nothing else gives the tile's shape, it is the layout's."""
    if known_memory(text, **options) is None:
        options["shape"] = layout.shape
        options["shape"] = with_b_order(layout, usual_b_order([layout], known_memory(text, **options))).shape
    return parse_memory(text, **options)


def staging_probe(arch: Arch, layout: Layout, memory: Memory | None, label: str = "your layout") -> Probe:
    through = f" through {memory.name}" if memory else ""
    if memory:
        (layout,), memory = matched([layout], memory)
        through += f", as ({', '.join(layout.dims)})" if memory.dims else ""
    return IndexingProbe(label + through, layout, offsets_for(layout, memory), arch)


def feeding_probes(arch: Arch, instruction: str, operands: Mapping[str, Layout]) -> Sequence[Probe]:
    lanes = next(iter(operands.values())).lanes
    found = find(instruction, arch.name, lanes if lanes in arch.waves else None)
    return operand_probes(
        product_probe(found), operands, "your layouts" if len(operands) > 1 else "your layout"
    )


def _counted(found: SharedTile) -> list[Conflicts]:
    for access, result, _ in found.outcomes:
        if not isinstance(result, Conflicts):
            raise LayoutError(f"the {access.name} cannot be timed on {found.memory.name}: {result}")
    return list(found.counted.values())


def access_probes(arch: Arch, now: SharedTile, fixed: SharedTile | None = None) -> list[Probe]:
    """Time each access on the memory in use, and after the fix: by default the solver's, if it has one."""
    stages: dict[str, Sequence[Conflicts]] = {f"on {now.memory.name}": _counted(now)}
    if fixed:
        stages[f"after the fix, on {fixed.memory.name}"] = _counted(fixed)
    elif any(one.ways > 1 for one in now.counted.values()) and now.improves:
        stages[f"after the fix, on {now.fixes[0].memory.name}"] = now.fixes[0].accesses
    accesses = [outcome.access for outcome in now.outcomes]
    timing = [
        AccessClock(one.traffic.rule, f"the {access.name} {stage}", one.traffic.addresses)
        for stage, counted in stages.items()
        for access, one in zip(accesses, counted, strict=True)
        if not one.plan.op.is_async  # A clock would time global memory, and not the banks.
    ]
    return [*timing, *(staging_probe(arch, one.layout, now.memory, f"the {one.name}") for one in accesses)]
