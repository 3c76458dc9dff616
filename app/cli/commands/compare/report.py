"""What `tilescope compare` prints, as lines of text and as JSON."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from .....layouts.analysis.chaining import Chain
from .....layouts.analysis.comparison import Comparison
from .....layouts.core.wording import coordinate, plural
from ...output import aligned, printable, styled

if TYPE_CHECKING:
    from .....layouts.analysis.conversions import Cost
    from .....layouts.analysis.solver.search import Fix

_ROUTES_SHOWN = 16


def comparison_lines(comparison: Comparison, moves: int) -> Iterator[str]:
    yield f"{styled(comparison.kind, bold=True)}: {comparison}"
    if comparison.kind == "same":
        return
    yield from ("", "Each value of B comes from")
    routes = comparison.routes()[:_ROUTES_SHOWN]
    for filled, values, threads in (route.words for route in routes):
        yield f"  {filled:<7} <-  {values} of {threads}"
    if routes and (more := comparison.b.values - routes[-1].filled.stop):
        yield f"  and {more:,} more"
    if listed := comparison.moves(moves):
        total = sum(comparison.counts.values()) - comparison.counts["same"]
        yield from ("", f"{len(listed):,} of {plural(total, 'move')}, the furthest first")
        yield from aligned(((coordinate(m.element), m.source, "->", m.target) for m in listed), "  ")


def chain_lines(chain: Chain) -> Iterator[str]:
    yield from ("", chain.tiling, chain.outlook)
    for remedy in chain.remedies:
        yield f"Remedy: {remedy.title.lower()}, which leaves: {remedy.comparison.kind}."
        yield f"  {remedy.advice}"


def trip_lines(fixes: Sequence[Fix]) -> Iterator[str]:
    """About the trip through shared memory. There are no fixes if none were asked for."""
    yield ""
    if not fixes:
        yield "Add --solve to find a shared-memory layout for the trip."
        return
    yield "Shared memory for storing A and loading B, best first"
    for fix in fixes:
        yield f"  {fix.text}"
        yield f"    {fix.wavefronts:,} wavefronts (ideal {fix.ideal:,}), {fix.bytes:,} bytes"


def conversions_lines(costs: Sequence[Cost]) -> Iterator[str]:
    yield styled(plural(len(costs), "convert_layout"), bold=True)
    for cost in costs:
        conversion, comparison = cost.conversion, cost.comparison
        route = f"{conversion.source.stem} -> {conversion.target.stem}"
        yield printable(f"  line {conversion.location.line}  {conversion.name}  {cost.tensor}  {route}")
        if comparison is None:
            yield printable(f"    unknown: {cost.problem}")
            continue
        is_trip = comparison.kind == "shared" and cost.tile_bytes
        size = f" The tile has {cost.tile_bytes:,} bytes." if is_trip else ""
        yield f"    {comparison.kind}: {comparison}{size}"


def comparison_json(comparison: Comparison, moves: int) -> dict[str, Any]:
    listed = [
        {
            "element": move.element,
            "from": move.source and move.source._asdict(),
            "to": move.target._asdict(),
            "kind": move.kind,
        }
        for move in comparison.moves(moves)
    ]
    return {
        "result": comparison.kind,
        "summary": comparison.summary,
        "shape": comparison.b.shape,
        "counts": comparison.counts,
        "moves": listed,
    }


def chain_json(chain: Chain) -> dict[str, Any]:
    names = ("title", "advice", "transposed", "order")
    remedies = [
        {name: getattr(remedy, name) for name in names} | {"result": remedy.comparison.kind}
        for remedy in chain.remedies
    ]
    return {"tiling": chain.tiling, "remedies": remedies}


def conversion_json(cost: Cost) -> dict[str, Any]:
    conversion, comparison = cost.conversion, cost.comparison
    return {
        "line": conversion.location.line,
        "value": conversion.name,
        "from": conversion.source.stem,
        "to": conversion.target.stem,
        "shape": conversion.target.shape,
        "dtype": conversion.dtype,
        "result": comparison and comparison.kind,
        "summary": comparison.summary if comparison else cost.problem,
        "counts": comparison and comparison.counts,
        "tile_bytes": cost.tile_bytes,
    }
