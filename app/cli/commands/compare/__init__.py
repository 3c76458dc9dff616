"""tilescope compare"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from .....layouts.analysis.chaining import chain
from .....layouts.analysis.comparison import KINDS, Comparison, borrowed, compare, shape_for
from .....layouts.core.errors import LayoutError, MissingOption
from .....layouts.core.layout import Layout
from .....layouts.core.limits import nesting_limit
from .....layouts.notations.reading import open_kernel, open_text, parse
from ... import options
from ...command import Command, refuse
from ...options import TARGET, Given, some
from ...output import Remarks, exit_unless, print_json, print_remarks, using_names
from ...saving import Output, picture_option, with_output
from ...texts import OWN_OPTIONS, Texts, blaming, read_texts
from .report import (
    chain_json,
    chain_lines,
    comparison_json,
    comparison_lines,
    conversion_json,
    conversions_lines,
    trip_lines,
)

if TYPE_CHECKING:
    from .....layouts.analysis.solver.search import Fix

_one_side = options.section("For one side only")
side_options = options.together(
    *(
        _one_side(f"--{side}-{name}", metavar=metavar, help=f"As --{name}, for {side.upper()}.")
        for side in "ab"
        for name, metavar in zip(OWN_OPTIONS, ("NAME|LINE", "A|B|D|...", "128x64"), strict=True)
    )
)
_FIXES = 3


def _offered(name: str, texts: Texts, given: Given, pick: str | None) -> list[str] | None:
    """What `name`, which is 'pick' or 'operand', can choose among; None if the text cannot be read."""
    with suppress(LayoutError), nesting_limit():
        kernel = open_kernel(texts, **some(given, *TARGET))
        if name == "operand":
            document, own = kernel.select(pick)
            return [*document.operands(own)]
        listed = [found.listed.name for found in kernel.layouts]
        return listed if len(listed) > 1 else []
    return None


def _own_options(sides: Mapping[str, Texts], given: Given) -> dict[str, Given]:
    """Where only one side has several layouts, --pick is for that side; and so with --operand."""
    own = {side: {name: given[f"{side}_{name}"] or given[name] for name in OWN_OPTIONS} for side in sides}
    for name in filter(given.get, ("pick", "operand")):
        without = [side for side in sides if _offered(name, sides[side], given, own[side]["pick"]) == []]
        if len(without) == 1:
            own[without[0]][name] = given[f"{without[0]}_{name}"]
    chains = given["chain"] and not own["b"]["operand"]
    if chains and "A" in (_offered("operand", sides["b"], given, own["b"]["pick"]) or ()):
        own["b"]["operand"] = "A"
    return own


def read_pair(sides: Mapping[str, Texts], given: Given) -> tuple[Layout, Layout]:
    """`sides` has 'a' and 'b'. A text with no shape takes the other's, where both are of one tile."""
    own = _own_options(sides, given)

    def read(side: str, **changed: Any) -> Layout:
        with blaming(side.upper(), side):
            return parse(sides[side], **some(given, *TARGET), **own[side] | changed)

    layouts: dict[str, Layout] = {}
    for side in sides:
        try:
            layouts[side] = read(side)
        except MissingOption as missing:
            may_borrow = not (given["chain"] or given["transposed"]) and (side == "a" or "a" in layouts)
            if missing.option != f"{side}-shape":
                raise
            if not may_borrow:
                option = missing.option if given["chain"] or given["transposed"] else "shape"
                raise MissingOption(missing.problem, option) from None
    for side in sides.keys() - layouts.keys():
        other = next(iter(layouts.values()))
        layouts[side] = borrowed(read(side, shape=shape_for(read(side, shape=other.shape), other)))
    return layouts["a"].transposed() if given["transposed"] else layouts["a"], layouts["b"]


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
    try:
        fixes = _solved(comparison, given) if given["solve"] and comparison.kind == "shared" else ()
    except LayoutError:
        if not given["as_json"]:  # The verdict holds without a memory.
            click.echo("\n".join(comparison_lines(comparison, given["moves"])))
        raise
    output.save(chained or comparison, view=given["view"], mark=None if chained else "furthest")
    remarks = Remarks.of(a, b, Remarks(notes=comparison.notes))
    if given["as_json"]:
        facts = comparison_json(comparison, given["moves"])
        facts |= chain_json(chained) if chained else {}
        if given["solve"]:
            from ..banks.report import fix_json

            facts["fixes"] = [fix_json(fix) for fix in fixes]
        print_json("comparison", facts, remarks)
    else:
        lines = [*comparison_lines(comparison, given["moves"])]
        lines += chain_lines(chained) if chained else ()
        lines += trip_lines(fixes) if comparison.kind == "shared" else ()
        click.echo("\n".join(lines))
        print_remarks(remarks)
    return comparison.kind


def _conversions(texts: Texts, given: Given) -> list[str]:
    """Report on a TTGIR file, and give each conversion's kind; the worst for one that is unknown."""
    from .....layouts.analysis.conversions import costs

    with nesting_limit(), using_names(given["define"]):
        document = open_text(texts, **some(given, *TARGET))
        if document.notation != "triton":
            raise LayoutError(
                "give two layouts to compare, or one TTGIR file for the cost of its conversions"
            )
        found = costs(document)
    refuse(["output", "solve", "pick", "a_pick"], "is for one pair; choose it with --a-pick and --b-pick")
    if given["as_json"]:
        print_json("conversions", {"conversions": [conversion_json(cost) for cost in found]})
    else:
        click.echo("\n".join(conversions_lines(found)))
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
