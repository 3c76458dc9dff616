"""What `tilescope banks` prints, as lines of text and as JSON."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import click

from .....layouts.analysis.async_copy import AsyncCopy
from .....layouts.analysis.banks import Traffic
from .....layouts.analysis.coalescing import Coalescing
from .....layouts.analysis.conflicts import Conflicts
from .....layouts.analysis.solver.search import Fix, Fixes
from .....layouts.analysis.tile import Outcome, SharedTile
from .....layouts.analysis.vectors import Unfit
from .....layouts.core.errors import LayoutError
from .....layouts.core.memory import Memory
from .....layouts.core.storage import storage
from .....layouts.hardware.shared_ops import Uncounted
from .....layouts.hardware.tma import tma_verdict
from .....layouts.notations.memory.writing import NOTATIONS, as_code, code_axes
from ...output import printable, styled


def traffic_lines(traffic: Traffic, head: str, instruction: int | None, where: str = "") -> Iterator[str]:
    """The verdict, and then every phase of a chosen instruction, or else the worst phase."""
    yield head + styled(traffic, fg="green" if traffic.ways <= 1 else "red")
    indent, (worst, number) = " " * len(click.unstyle(head)), traffic.worst
    if instruction is not None or traffic.ways > 1:
        if where:
            yield indent + where
        phases = [traffic.phases(worst)[number]] if instruction is None else traffic.phases(instruction)
        yield from (f"{indent}{phase}" for phase in phases)
    yield indent + styled(f"evidence for {traffic.rule.arch.name}: {traffic.rule.evidence}", dim=True)


def tile_lines(tile: SharedTile, instruction: int | None) -> Iterator[str]:
    yield f"{styled('memory', bold=True)}  {printable(tile.memory.name)}: {tile.summary}"
    if not tile.outcomes and tile.memory.dtype:
        yield f"{'':8}{tma_verdict(tile.memory).text}"
    for access, result, _ in tile.outcomes:
        head = styled(f"{access.name:7} ", bold=True)
        if isinstance(result, Conflicts):
            shown = result.traffic.worst[0] if instruction is None else instruction
            where = f"instruction {shown} ({result.describe(shown)}):"
            verdict, *details = traffic_lines(result.traffic, head, instruction, where)
        else:
            verdict, details = head + styled(result, fg="red" if isinstance(result, Unfit) else "yellow"), []
        yield verdict
        if access.operand:
            dims = ", ".join(access.layout.dims)
            yield f"{'':8}of operand {access.operand}, which the tile holds as ({dims})"
        yield from details


def code_lines(memory: Memory) -> Iterator[str]:
    for notation, code in as_code(memory).items():
        first, *rest = (f"({code.problem})" if isinstance(code, LayoutError) else code).split("\n")
        yield styled(f"{NOTATIONS[notation]:8}", bold=True) + first
        yield from (f"{'':8}{line}" for line in rest)
    if axes := code_axes(memory):
        yield axes


def fixes_lines(fixes: Fixes) -> Iterator[str]:
    yield styled(fixes.finding, bold=True)
    yield f"{'wavefronts':>12}  {'ways':>4}  {'bytes':>9}  TMA  memory"
    for fix in fixes:
        tma = "yes" if fix.tma.possible else "no"
        yield f"{fix.wavefronts:12,}  {fix.ways:4}  {fix.bytes:9,}  {tma:3}  {printable(fix.memory.name)}"
    yield from ("", *code_lines(fixes[0].memory))
    if fixes[0].accesses[0].traffic.rule.arch.vendor == "NVIDIA":
        yield fixes[0].tma.text


def traffic_json(traffic: Traffic, instruction: int | None) -> dict[str, Any]:
    rule, shown = traffic.rule, traffic.worst[0] if instruction is None else instruction
    phases = [
        {
            "lanes": phase.lanes,
            "wavefronts": phase.cost,
            "collisions": [c._asdict() for c in phase.collisions],
            **({"cause": phase.cause} if phase.cause else {}),
        }
        for phase in traffic.phases(shown)
    ]
    sectors = ("sectors", "ideal_sectors") if isinstance(traffic, AsyncCopy) else ()
    return {
        "instruction": rule.name,
        "arch": rule.arch.name,
        "lane_bytes": rule.lane_bytes,
        "banks": rule.banks,
        "evidence": rule.evidence,
        "instructions": len(traffic.addresses),
        **{name: getattr(traffic, name) for name in ("wavefronts", "ideal", "ways", *sectors)},
        "shown": {"instruction": shown, "phases": phases},
    }


def memory_json(memory: Memory) -> dict[str, Any]:
    facts = storage(memory)
    return {
        **{name: getattr(memory, name) for name in ("name", "shape", "dtype", "evidence")},
        "axes": ",".join(memory.b_order) or None,
        "bytes": memory.bytes if memory.dtype else None,
        "elements_reserved": facts.reserved,
        "elements_unused": facts.wasted,
        "elements_overlapping": facts.overlaps,
        "vector_elements": facts.vector,
    }


def outcome_json(outcome: Outcome, instruction: int | None) -> dict[str, Any]:
    access, result, _ = outcome
    head: dict[str, Any] = {
        "name": access.name,
        "op": access.instruction,
        "operand": access.operand or None,
        "dims": access.layout.dims,
        "axes": access.axes,
        "line": access.location.line if access.location else None,
    }
    if isinstance(result, Uncounted):
        head |= {"instruction": result.instruction, "arch": access.arch, "lane_bytes": result.lane_bytes}
        head |= dict.fromkeys(("wavefronts", "ideal", "ways"))
    if isinstance(result, Conflicts):
        return head | traffic_json(result.traffic, instruction)
    return head | {"problem": result.problem}


def code_json(memory: Memory) -> dict[str, str | None]:
    return {name: code if isinstance(code, str) else None for name, code in as_code(memory).items()}


def fix_json(fix: Fix) -> dict[str, Any]:
    counts = {name: getattr(fix, name) for name in ("kind", "wavefronts", "ideal", "ways", "bytes")}
    return {
        "name": fix.memory.name,
        "memory": fix.text,
        **counts,
        "tma": fix.tma.possible,
        "code": code_json(fix.memory),
    }


def coalescing_json(found: Coalescing) -> dict[str, Any]:
    sizes = {name: getattr(found, name) for name in ("lane_bytes", "sector_bytes", "line_bytes")}
    counts = {"sectors": found.sectors.tolist(), "lines": found.lines.tolist()}
    return {**sizes, **counts, "efficiency": found.efficiency, "evidence": found.evidence}
