"""tilescope banks"""

from __future__ import annotations

from typing import Any

import click

from .....layouts.analysis.address_text import read_instruction
from .....layouts.analysis.coalescing import Coalescing, coalescing
from .....layouts.analysis.conflicts import Conflicts
from .....layouts.analysis.tile import SharedTile
from .....layouts.analysis.vectors import Unfit
from .....layouts.core.errors import LayoutError
from .....layouts.core.query import Query, as_pairs
from .....layouts.core.storage import storage
from .....layouts.hardware.bank_rules import counters_note
from .....layouts.hardware.shared_ops import is_copy
from .....layouts.syntax.source import decoded_files
from ... import options
from ...accesses import access_options, check_accesses, given_tile, with_partitions
from ...command import Command, refuse
from ...options import Given, some
from ...output import Remarks, exit_unless, print_json, print_remarks, using_names
from ...saving import Output, picture_option, with_output
from ...texts import read_formula
from . import report

_FOR_A_TILE = (
    *("memory", "pick", "shape", "dtype", "axes", "operand", "write", "read"),
    *("solve", "code", "pitch", "col_major", "instruction", "whole"),
)
_one_instruction = options.section("One instruction, in place of a tile")


def _addresses(given: Given, output: Output) -> int:
    """Report on one instruction, and give the ways of its worst phase."""
    refuse(_FOR_A_TILE, "is for a tile, and --addresses is one instruction")
    ((_, text),) = decoded_files(read_formula(given["addresses"]))
    sources = given["global_addresses"]
    if sources is not None:
        ((_, sources),) = decoded_files(read_formula(sources))
    with using_names(given["define"]):
        traffic = read_instruction(
            text, global_text=sources, **some(given, "op", "lane_bytes", "block", *options.TARGET)
        )
    remarks = Remarks(notes=list(filter(None, [*traffic.notes, counters_note([traffic.rule])])))
    output.save(traffic, phase=given["phase"])
    if given["as_json"]:
        print_json("banks", {"accesses": [report.traffic_json(traffic, 0)]}, remarks)
    else:
        click.echo("\n".join(report.traffic_lines(traffic, "", 0)))
        print_remarks(remarks)
    return traffic.ways


def _checked_tile(given: Given) -> SharedTile:
    refuse(["global_addresses"], "goes with --addresses; for a tile, use --pitch")
    refuse(["block"], "goes with --addresses")
    refuse(["op", "lane_bytes"], "goes with --addresses; for a tile, use --read-op, --read-bytes and so on")
    if not (given["write"] or given["read"]):
        needing = ("solve", "pitch", "instruction", "phase")
        refuse(needing, "needs to know who accesses the tile; add --write LAYOUT or --read LAYOUT")
    with using_names(given["define"]):
        found, instruction = given_tile(given["memory"], given), given["instruction"]
    if given["pitch"] is None and not any(is_copy(one.access.instruction) for one in found.outcomes):
        refuse(["col_major"], "goes with --pitch or cp.async")
    for access, result, _ in found.outcomes:
        if isinstance(result, Conflicts):
            if instruction is not None and instruction not in range(count := len(result.traffic.addresses)):
                raise LayoutError(f"the {access.name} has instructions 0 to {count - 1}")
        elif isinstance(result, Unfit) and not any(given[name] for name in ("solve", "check", "max_ways")):
            raise LayoutError(f"the {access.name}: {result}. --solve looks for a memory that allows it")
    return found


def _global_accesses(found: SharedTile, given: Given) -> dict[str, Coalescing]:
    matrix: Given = some(given, "pitch", "col_major") | {"dtype": found.memory.dtype, "arch": found.arch}
    outcomes = found.outcomes if given["pitch"] is not None else ()
    plain = (access for access, _, _ in outcomes if access.name not in found.copies)
    return {access.name: coalescing(access.layout, **matrix) for access in plain}


def _draw(found: SharedTile, given: Given, output: Output) -> None:
    from ....figures.banks.state import joint_state

    if not found.counted and given["solve"] and found.outcomes:
        output.save(found.fixes[0])
        return
    source = Query(decoded_files(read_formula(given["memory"])), as_pairs(given["define"]), given["pick"])
    output = output.embedding(memory=source)
    if not found.counted:
        output.save(found.memory)
        return
    worst, index = found.counted[found.worst], [one.access.name for one in found.outcomes].index(found.worst)
    after = found.fixes[0].accesses[index] if given["solve"] and found.improves else None
    view: Given = some(given, "instruction", "phase", "whole") | {"after": after}
    output.save(worst, joint_state(worst, found.counted.values(), **view), **view)


def _tile(given: Given, output: Output) -> float:
    """Report on a tile, and give the ways of its worst phase; infinite if it cannot work or has no count."""
    found, instruction = _checked_tile(given), given["instruction"]
    sectors = _global_accesses(found, given)
    fixes = found.fixes if given["solve"] and found.outcomes else None
    if output:
        _draw(found, given, output)
    if given["as_json"]:
        facts = {
            "memory": report.memory_json(found.memory),
            **({"code": report.code_json(found.memory)} if given["code"] else {}),
            "accesses": [report.outcome_json(one, instruction) for one in found.outcomes],
            "global": {name: report.coalescing_json(one) for name, one in sectors.items()},
            **({"finding": fixes.finding, "fixes": list(map(report.fix_json, fixes))} if fixes else {}),
        }
        print_json("banks", facts, found)
    else:
        lines = [*report.tile_lines(found, instruction)]
        lines += (f"global  the {name}'s layout: {one}" for name, one in sectors.items())
        lines += ["", *report.code_lines(found.memory)] if given["code"] else []
        lines += ["", *report.fixes_lines(fixes)] if fixes else []
        click.echo("\n".join(lines))
        print_remarks(found)
    broken = len(found.counted) < len(found.outcomes) or storage(found.memory).overlaps
    return float("inf") if broken else max((one.ways for one in found.counted.values()), default=0)


@click.command("banks", cls=Command)
@click.option("--memory", metavar="MEMORY", default="row_major", help="Such as pad(8); by default row_major.")
@click.option("--solve", is_flag=True, help="Rank swizzles and paddings, and print the best as code.")
@click.option("--code", is_flag=True, help="Print the memory as C, CuTe, CK and Triton.")
@click.option("--instruction", type=int, metavar="N", help="List every phase of this instruction.")
@click.option(
    "--pitch", type=int, metavar="N", help="Global rows are N elements apart: for sectors and cp.async."
)
@click.option("--col-major", is_flag=True, help="The global matrix's columns are contiguous.")
@click.option("--check", is_flag=True, help="Exit with 1 on a conflict, an overlap or no count.")
@click.option("--max-ways", type=click.IntRange(1), metavar="N", help="As --check, but allow N ways.")
@options.as_json
@access_options
@options.reading("--pick", metavar="NAME|LINE", help="Which memory, when the text holds several.")
@options.reading("--operand", metavar="A|B|D", help="For each layout that has operands.")
@options.together(options.shape, options.dtype, options.target)
@_one_instruction("--addresses", metavar="TEXT", help="A byte address for each lane, or a formula in lane.")
@_one_instruction("--op", metavar="OP", help="ld, st, ldmatrix, LDS.128...; by default as written, or ld.")
@_one_instruction("--block", metavar="32x8", help="The thread block, for a formula in threadIdx.")
@_one_instruction("--global-addresses", metavar="TEXT", help="For cp.async; by default consecutive vectors.")
@_one_instruction("--lane-bytes", type=int, metavar="N", help="Bytes a lane.")
@with_output(
    picture_option("--phase", type=int, metavar="N", help="The phase to draw; by default the worst."),
    picture_option("--whole", is_flag=True, help="Draw the whole tile, not only the instruction's part."),
)
def command(output: Output, **given: Any) -> None:
    """Count shared-memory bank conflicts, and find the fix.

    MEMORY and LAYOUT are text, a file, or - for standard input. A picture shows the access with the
    most conflicts, and with --solve the best fix beside it. A CuTe kernel as MEMORY needs no LAYOUT:
    its partitions of the picked tensor are the writes and reads.

    \b
    tilescope banks --shape 128x64 --read SM80_16x8x16_F32F16F16F32_TN \\
        --read-operand A --read-op ldmatrix --solve
    """
    check_accesses(given)
    if given["addresses"] is None:
        source = click.get_current_context().get_parameter_source("memory")
        given = with_partitions(given, source is not click.core.ParameterSource.DEFAULT)
    ways = _addresses(given, output) if given["addresses"] is not None else _tile(given, output)
    if given["check"] or given["max_ways"]:
        exit_unless(ways <= (given["max_ways"] or 1))
