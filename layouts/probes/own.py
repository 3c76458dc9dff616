"""The probes of a user's own layouts, memories and accesses."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..analysis.conflicts import conflicts
from ..core.arch import Arch
from ..core.errors import MissingOption
from ..core.layout import Layout
from ..core.memory import Memory
from ..instructions.lookup import find
from ..notations.memory.reading import parse_memory
from .clock import AccessClock
from .indexing import IndexingProbe, offsets_for
from .operands import operand_probes
from .probe import Probe
from .suite import product_probe


class Access(NamedTuple):
    label: str
    layout: Layout
    op: str
    lane_bytes: int | None = None


def memory_for(text: Any, layouts: Sequence[Layout], **options: Any) -> Memory:
    """As `parse_memory`; a shape or a type that the text needs, and is not given, is that of the layouts."""
    from ..analysis.solver import covering_shape

    dtypes = {layout.dtype for layout in layouts if layout.dtype}
    known = {"shape": covering_shape(layouts), "dtype": dtypes.pop() if len(dtypes) == 1 else None}
    while True:
        try:
            return parse_memory(text, **options)
        except MissingOption as missing:
            if options.get(missing.option) or not known.get(missing.option):
                raise
            options[missing.option] = known[missing.option]


def indexing_probe(arch: Arch, label: str, layout: Layout, memory: Memory | None) -> Probe:
    through = f" through {memory.name}" if memory and memory.name else ""
    return IndexingProbe(label + through, layout, offsets_for(layout, memory), arch)


def feeding_probes(arch: Arch, instruction: str, layouts: Mapping[str, Layout]) -> Sequence[Probe]:
    """`layouts` is by operand."""
    lanes = next(iter(layouts.values())).lanes
    found = find(instruction, arch.name, lanes if lanes in arch.waves else None)
    return operand_probes(product_probe(found), layouts, "your layout" + "s" * (len(layouts) > 1))


def clock_probes(
    arch: Arch, accesses: Sequence[Access], memory: Memory, fix: Memory | None = None
) -> list[Probe]:
    """Each access on the memory, and then on the fix: by default the solver's best, if that is better."""
    from ..analysis.solver import solve

    def counted(on: Memory) -> list[Any]:
        return [
            conflicts(one.layout, on, op=one.op, arch=arch.name, lane_bytes=one.lane_bytes)
            for one in accesses
        ]

    stages = {f"on {memory.name}": counted(memory)}
    before = stages[f"on {memory.name}"]
    if fix is not None:
        stages[f"after the fix, on {fix.name}"] = counted(fix)
    elif any(one.ways > 1 for one in before):
        best = solve([one[1:] for one in accesses], arch=arch.name, current=before[0].memory)[0]
        if best.wavefronts < sum(one.wavefronts for one in before):
            stages[f"after the fix, on {best.memory.name}"] = list(best.accesses)
    return [
        AccessClock(found.traffic.rule, f"{access.label} {stage}", found.traffic.addresses)
        for stage, all_found in stages.items()
        for access, found in zip(accesses, all_found, strict=True)
    ]
