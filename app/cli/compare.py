"""tilescope compare"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from ...layouts.analysis.comparison import KINDS, VERDICTS, Comparison, borrowed, compare
from ...layouts.core.errors import LayoutError, MissingOption, MissingSymbols, plural
from ...layouts.core.layout import Layout
from ...layouts.core.wording import shape_text
from ...layouts.notations.cpp.program import deep_stack
from ...layouts.notations.reading import open_text, parse
from . import options
from ._saving import Output, with_output
from .output import CHECK_FAILED, print_json, print_remarks, printable, suggestion

if TYPE_CHECKING:
    from ...layouts.analysis.chaining import Chain
    from ...layouts.notations.triton.conversions import Cost

_ROUTES = 16  # That are printed.
_FIXES = 3


def _per_side(name: str, metavar: str, text: str) -> Callable[[options.Command], options.Command]:
    return options.together(
        click.option(f"--{name}", metavar=metavar, help=f"{text} For both, unless --{name}-a or -b says."),
        *(click.option(f"--{name}-{side}", metavar=metavar, hidden=True) for side in "ab"),
    )


def _side(side: str, text: Any, chosen: dict[str, Any], other: Layout | None = None) -> Layout:
    """One layout. If its text has no shape, it takes the other's."""
    own = {name: chosen[f"{name}_{side}"] or chosen[name] for name in ("pick", "operand", "shape")}
    own |= {name: chosen[name] for name in ("define", "arch", "wave")}
    try:
        return parse(text, **own)
    except MissingOption as missing:
        if missing.option != "shape" or other is None:
            raise
    own["shape"] = other.shape
    return borrowed(parse(text, **own))


def _shared_out(texts: list[Any], chosen: dict[str, Any]) -> dict[str, Any]:
    """Where only one side has several layouts, --pick is for that side; and so with --operand."""
    chosen, given = dict(chosen), {name: chosen[name] for name in ("define", "arch", "wave")}

    def offers(name: str, side: str, text: Any) -> bool:
        with suppress(LayoutError), deep_stack():
            document = open_text(text, **given)
            if name == "pick":
                return len(document.listed()) > 1
            return bool(document.operands(chosen[f"pick_{side}"] or chosen["pick"]))
        return True  # Parsing it will say what is wrong.

    for name in filter(chosen.get, ("pick", "operand")):
        sides = [side for side, text in zip("ab", texts, strict=True) if offers(name, side, text)]
        if len(sides) == 1:
            own = f"{name}_{sides[0]}"
            chosen |= {name: None, own: chosen[own] or chosen[name]}
    return chosen


def _pair(texts: list[Any], chosen: dict[str, Any], borrow: bool) -> list[Layout]:
    layouts: dict[str, Layout] = {}
    for side, text in (*zip("ab", texts, strict=True), ("a", texts[0])):
        try:
            other = next(iter(layouts.values()), None) if borrow else None
            layouts[side] = layouts.get(side) or _side(side, text, chosen, other)
        except LayoutError as error:
            lacks_shape = isinstance(error, MissingOption) and error.option == "shape"
            if not (lacks_shape and borrow and side == "a" and not layouts):
                hint = suggestion(error) if isinstance(error, MissingOption | MissingSymbols) else ""
                raise LayoutError(f"in {side.upper()}, {error}{hint}") from None
    return [layouts["a"], layouts["b"]]


def _facts(comparison: Comparison, moves: int) -> dict[str, Any]:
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
        "notes": comparison.notes,
    }


def _print_comparison(comparison: Comparison, moves: int) -> None:
    click.echo(f"{click.style(comparison.kind, bold=True)}: {comparison}")
    if comparison.kind == "same":
        return
    click.echo("\nEach value of B comes from")
    routes = comparison.routes()[:_ROUTES]
    for filled, values, threads in (route.words for route in routes):
        click.echo(f"  {filled:<7} <-  {values} of {threads}")
    if routes and (more := comparison.b.values - routes[-1].filled.stop):
        click.echo(f"  and {more:,} more")
    if listed := comparison.moves(moves):
        total = sum(comparison.counts.values()) - comparison.counts["same"]
        click.echo(f"\n{len(listed):,} of {plural(total, 'move')}, the furthest first")
    for move in listed:
        click.echo(f"  {move.element}  {move.source}  ->  {move.target}")


def _solved(comparison: Comparison, dtype: str | None, arch: str | None) -> list[dict[str, Any]]:
    from ...layouts.analysis.solver import solve

    a, b = (replace(layout, lanes=comparison.lanes) for layout in (comparison.a, comparison.b))
    fixes = solve([(a, "st"), (b, "ld")], dtype=dtype, arch=arch or a.arch or b.arch)[:_FIXES]
    return [{"memory": f.text, "wavefronts": f.wavefronts, "ideal": f.ideal, "bytes": f.bytes} for f in fixes]


def _remedies(chain: Chain) -> list[dict[str, Any]]:
    return [
        {
            "title": remedy.title,
            "advice": remedy.advice,
            "transposed": remedy.transposed,
            "order": remedy.order,
            "result": remedy.comparison.kind,
        }
        for remedy in chain.remedies
    ]


def _print_advice(facts: dict[str, Any]) -> None:
    if "remedies" in facts:
        click.echo(f"\n{facts['tiling']}")
        for remedy in facts["remedies"]:
            click.echo(
                f"Remedy: {remedy['title'].lower()}, which leaves: {remedy['result']}.\n  {remedy['advice']}"
            )
        if not facts["remedies"] and facts["result"] in KINDS[2:]:
            click.echo(
                "Neither transposing the product nor renumbering k keeps the elements in their threads."
            )
    if "memories" in facts:
        click.echo("\nShared memory for storing A and loading B, best first")
        for fix in facts["memories"]:
            cost = f"{fix['wavefronts']:,} wavefronts (ideal {fix['ideal']:,}), {fix['bytes']:,} bytes"
            click.echo(f"  {fix['memory']}\n    {cost}")
    elif facts["result"] == "shared":
        click.echo("\nAdd --solve to find a shared-memory layout for the trip.")


def _cost_facts(cost: Cost) -> dict[str, Any]:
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


def _conversions(text: Any, chosen: dict[str, Any], as_json: bool) -> list[str]:
    from ...layouts.notations.triton.conversions import costs

    with deep_stack():
        document = open_text(text, **{name: chosen[name] for name in ("define", "arch", "wave")})
        if document.notation != "triton":
            raise LayoutError(
                "give two layouts to compare, or one TTGIR file for the cost of its conversions"
            )
        rows = list(map(_cost_facts, costs(document)))
    if as_json:
        print_json({"kind": "conversions", "conversions": rows})
    else:
        click.secho(plural(len(rows), "convert_layout"), bold=True)
    for row in () if as_json else rows:
        tensor = "x".join(filter(None, (shape_text(row["shape"] or ()), row["dtype"])))
        click.echo(printable(f"  line {row['line']}  {row['value']}  {tensor}  {row['from']} -> {row['to']}"))
        size = (
            f" The tile has {row['tile_bytes']:,} bytes."
            if row["result"] == "shared" and row["tile_bytes"]
            else ""
        )
        verdict = f"{row['result']}: {VERDICTS[row['result']]}." if row["result"] else "unknown:"
        click.echo(printable(f"    {verdict} {row['summary']}{size}"))
    return [row["result"] or KINDS[-1] for row in rows]


@click.command("compare")
@click.argument("a")
@click.argument("b", required=False)
@_per_side("pick", "NAME|LINE", "Which layout, when a text holds several.")
@_per_side("operand", "A|B|D", "Of an instruction, a TiledMMA or a TiledCopy.")
@_per_side("shape", "128x64", "Where a text does not give it.")
@options.target_options
@click.option("--transpose", is_flag=True, help="Swap A's last two axes first.")
@click.option(
    "--chain", is_flag=True, help="A is an accumulator, and B (or A's instruction) the next operand A."
)
@click.option("--solve", is_flag=True, help="If shared memory is needed, find the best layouts for it.")
@click.option("--dtype", help="The element type for --solve, where the layouts do not say.")
@click.option("--moves", type=click.IntRange(0), default=8, show_default=True, help="How many moves to list.")
@click.option("--at-most", type=click.Choice(KINDS), help="Exit with 1 if more than this is needed.")
@click.option("--show", default="tiles", metavar="tiles|registers|distance", help="What -o draws.")
@options.as_json
@with_output
def command(a: str, b: str | None, at_most: str | None, as_json: bool, output: Output, **chosen: Any) -> None:
    """Say what it takes to get layout B from layout A: same, registers, lanes or shared.

    Each is text, a file, or - for standard input, in any notation. With one TTGIR file alone, list
    the cost of each of its convert_layout operations.
    """
    first = options.read_texts([a])
    if b is None and not (chosen["chain"] or chosen["pick_b"] or chosen["operand_b"] or chosen["transpose"]):
        if output or chosen["solve"]:
            raise LayoutError("-o and --solve are for one pair; choose it with --pick-a and --pick-b")
        kinds = _conversions(first, chosen, as_json)
    else:
        texts = [first, first if b in (None, a) else options.read_texts([str(b)])]
        kinds = [_two(texts, chosen, as_json, output).kind]
    if at_most and any(KINDS.index(kind) > KINDS.index(at_most) for kind in kinds):
        raise click.exceptions.Exit(CHECK_FAILED)


def _two(texts: list[Any], chosen: dict[str, Any], as_json: bool, output: Output) -> Comparison:
    if chosen["chain"] and not (chosen["operand"] or chosen["operand_b"]):
        with deep_stack():
            document = open_text(texts[1], **{name: chosen[name] for name in ("define", "arch", "wave")})
            chosen["operand_b"] = (
                "A" if "A" in document.operands(chosen["pick_b"] or chosen["pick"]) else None
            )
    a, b = _pair(texts, _shared_out(texts, chosen), borrow=not chosen["chain"] and not chosen["transpose"])
    a = a.transposed() if chosen["transpose"] else a
    if chosen["chain"]:
        from ...layouts.analysis.chaining import chain

        chained = chain(a, b)
        comparison, more = chained.direct, {"tiling": chained.tiling, "remedies": _remedies(chained)}
        output.save(chained, show=chosen["show"])
    else:
        comparison, more = compare(a, b), {}
        output.save(comparison, show=chosen["show"], mark="furthest")
    facts = _facts(comparison, chosen["moves"]) | more
    if chosen["solve"] and comparison.kind == "shared":
        facts["memories"] = _solved(comparison, chosen["dtype"], chosen["arch"])
    if as_json:
        print_json({"kind": "comparison", **facts})
    else:
        _print_comparison(comparison, chosen["moves"])
        _print_advice(facts)
    for layout in (
        a,
        replace(b, notes=(*(note for note in b.notes if note not in a.notes), *comparison.notes)),
    ):
        print_remarks(layout)
    return comparison
