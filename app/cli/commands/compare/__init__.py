"""tilescope compare"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click

from .....layouts.analysis.chaining import chain
from .....layouts.analysis.comparison import KINDS, Comparison, compare
from .....layouts.core.errors import LayoutError
from .....layouts.core.limits import nesting_limit
from .....layouts.notations.reading import open_text
from ... import options
from ...command import Command, refuse
from ...options import TARGET, Given
from ...output import Remarks, exit_unless, print_json, print_remarks, using_names
from ...saving import Output, picture_option, with_output
from ...texts import Texts, read_texts
from . import report
from .inputs import read_pair, side_options

if TYPE_CHECKING:
    from .....layouts.analysis.solver.search import Fix

_FIXES = 3


def _solved(comparison: Comparison, given: Given) -> Sequence[Fix]:
    from .....layouts.analysis.solver.search import solve

    a, b = comparison.sides
    fixes = solve([(a, "st"), (b, "ld")], dtype=given["dtype"], arch=given["arch"] or a.arch or b.arch)
    return fixes[:_FIXES]


def _pair(sides: Mapping[str, Texts], given: Given, output: Output) -> str:
    """Report on two layouts, and give the kind of their comparison."""
    with using_names(given["define"]):
        a, b = read_pair(sides, given)
    chained = chain(a, b) if given["chain"] else None
    comparison = chained.direct if chained else compare(a, b)
    fixes = _solved(comparison, given) if given["solve"] and comparison.kind == "shared" else ()
    output.save(chained or comparison, view=given["view"], mark=None if chained else "furthest")
    remarks = Remarks.of(a, b, Remarks(notes=comparison.notes))
    if given["as_json"]:
        facts = report.comparison_json(comparison, given["moves"])
        facts |= report.chain_json(chained) if chained else {}
        if given["solve"]:
            from ..banks.report import fix_json

            facts["fixes"] = [fix_json(fix) for fix in fixes]
        print_json("comparison", facts, remarks)
    else:
        lines = [*report.comparison_lines(comparison, given["moves"])]
        lines += report.chain_lines(chained) if chained else ()
        lines += report.trip_lines(fixes) if comparison.kind == "shared" else ()
        click.echo("\n".join(lines))
        print_remarks(remarks)
    return comparison.kind


def _conversions(texts: Texts, given: Given) -> list[str]:
    """Report on a TTGIR file, and give each conversion's kind; the worst for one that is unknown."""
    from .....layouts.analysis.conversions import costs

    with nesting_limit(), using_names(given["define"]):
        document = open_text(texts, **options.some(given, *TARGET))
        if document.notation != "triton":
            raise LayoutError(
                "give two layouts to compare, or one TTGIR file for the cost of its conversions"
            )
        found = costs(document)
    refuse(["output", "solve", "pick", "a_pick"], "is for one pair; choose it with --a-pick and --b-pick")
    if given["as_json"]:
        print_json("conversions", {"conversions": [report.conversion_json(cost) for cost in found]})
    else:
        click.echo("\n".join(report.conversions_lines(found)))
    return [cost.comparison.kind if cost.comparison else KINDS[-1] for cost in found]


@click.command("compare", cls=Command)
@click.argument("a")
@click.argument("b", required=False)
@click.option("--transposed", is_flag=True, help="Swap A's last two axes first.")
@click.option("--chain", is_flag=True, help="A is an accumulator, and B the next product's operand A.")
@click.option("--solve", is_flag=True, help="If shared memory is needed, find the best layouts for it.")
@click.option("--moves", type=click.IntRange(0), metavar="N", default=8, help="List N moves; by default 8.")
@click.option(
    "--at-most",
    type=click.Choice(KINDS, case_sensitive=False),
    help="Exit with 1 if more than this is needed.",
)
@options.as_json
@options.together(options.pick, options.operand, options.shape, options.dtype, options.target)
@side_options
@with_output(picture_option("--view", metavar="NAME", help="tiles (the default), registers or distance."))
def command(a: str, b: str | None, output: Output, **given: Any) -> None:
    """Say what it takes to get one layout from another.

    To get B from A it takes nothing (same), a renaming (registers), shuffles (lanes) or shared memory
    (shared). Each is text, a file, or - for standard input, in any notation.

    With B left out, both come from A's text. For one TTGIR file alone, it lists the cost of each
    convert_layout.
    """
    first = read_texts([a])
    if b is None and not any(given[name] for name in ("chain", "b_pick", "b_operand", "transposed")):
        kinds = _conversions(first, given)
    else:
        kinds = [_pair({"a": first, "b": first if b is None else read_texts([b])}, given, output)]
    exit_unless(all(KINDS.index(kind) <= KINDS.index(given["at_most"] or KINDS[-1]) for kind in kinds))
