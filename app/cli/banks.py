"""tilescope banks"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import click

from ...layouts.analysis.accesses import Unfit
from ...layouts.analysis.coalescing import coalescing
from ...layouts.analysis.storage import storage
from ...layouts.core.errors import LayoutError, MissingOption
from ...layouts.notations.memory.addresses import read_instruction
from ...layouts.notations.memory.study import Study
from . import _banks_report as report
from . import options
from ._banks_input import Given, files, read_study, role_options
from ._saving import Output, with_output
from .output import CHECK_FAILED, print_json, printable


@click.command("banks")
@click.option("--memory", metavar="MEMORY", default="row_major", help="Such as pad(8); by default row_major.")
@click.option("--pick", metavar="NAME|LINE", help="Which memory, when the text holds several.")
@click.option("--shape", metavar="128x64", help="The tile's shape, where the memory does not give it.")
@click.option("--dtype", metavar="f16", help="The element type, where nothing else gives it.")
@role_options("write", "st")
@role_options("read", "ld")
@click.option("--operand", metavar="A|B|D", help="For each layout that has operands.")
@options.target_options
@click.option("--solve", is_flag=True, help="Rank swizzles and paddings, and print the best as code.")
@click.option("--code", is_flag=True, help="Print the memory as C, CuTe, CK and Triton.")
@click.option("--pitch", type=int, help="Also count global sectors, with rows this many elements apart.")
@click.option("--col-major", is_flag=True, help="With --pitch: the global matrix's columns are contiguous.")
@click.option("--addresses", metavar="TEXT", help="One instruction: byte addresses, or a formula in lane.")
@click.option("--op", metavar="OP", default="ld", help="With --addresses: ld, st, ldmatrix or stmatrix.")
@click.option("--lane-bytes", type=int, help="With --addresses: bytes a lane.")
@click.option("--instruction", type=int, help="Show every phase of this instruction.")
@click.option("--phase", type=int, help="The phase that a picture shows; by default the worst.")
@click.option("--whole", is_flag=True, help="Draw the whole tile, not only the instruction's part.")
@click.option("--check", is_flag=True, help="Exit with 1 on any conflict or overlap.")
@click.option("--max-ways", type=click.IntRange(1), help="As --check, but allow this many ways.")
@options.as_json
@with_output
def command(output: Output, **given: Any) -> None:
    """Count shared-memory bank conflicts, and find the fix.

    MEMORY and LAYOUT are text, a file, or - for standard input. A picture shows the access with the
    most conflicts, and with --solve the best fix beside it.
    """
    ways = _addresses(given, output) if given["addresses"] is not None else _tile(given, output)
    if (given["check"] or given["max_ways"]) and ways > (given["max_ways"] or 1):
        raise SystemExit(CHECK_FAILED)


def _echo(lines: Iterator[str] | Sequence[str]) -> None:
    click.echo("\n".join(lines))


def _addresses(given: Given, output: Output) -> int:
    if any(given[name] for name in ("write", "read", "solve", "pitch")):
        raise LayoutError(
            "--addresses is one instruction; --write, --read, --solve and --pitch are for a tile"
        )
    chosen = {name: given[name] for name in ("op", "lane_bytes", "arch", "wave", "define")}
    try:
        traffic = read_instruction(files(given["addresses"])[0][1], **chosen)
    except MissingOption as missing:
        raise MissingOption(missing.problem, missing.option.replace("_", "-")) from None
    output.save(traffic, phase=given["phase"])
    if given["as_json"]:
        print_json({"kind": "banks", "accesses": [report.traffic_json(traffic, 0)]})
    else:
        _echo(report.traffic_lines(traffic, "", 0))
    return traffic.ways


def _tile(given: Given, output: Output) -> float:
    """Report on a tile, and give the ways of its worst phase; infinite if it cannot work at all."""
    found, instruction = read_study(given), given["instruction"]
    unfit = [(one.access.name, one.result) for one in found.outcomes if isinstance(one.result, Unfit)]
    if unfit and not any(given[name] for name in ("solve", "check", "max_ways")):
        raise LayoutError("the {}: {}. --solve looks for a memory that allows it".format(*unfit[0]))
    for name, one in found.counted.items():
        if instruction is not None and not 0 <= instruction < len(one.traffic.addresses):
            raise LayoutError(f"the {name} has instructions 0 to {len(one.traffic.addresses) - 1}")
    matrix = {"pitch": given["pitch"], "col_major": given["col_major"], "dtype": found.memory.dtype}
    sectors = {
        access.name: coalescing(access.layout, arch=found.arch, **matrix)
        for access, _, _ in (found.outcomes if given["pitch"] is not None else ())
    }
    fixes = found.fixes if given["solve"] else None
    _draw(found, given, output)
    if given["as_json"]:
        print_json(
            {
                "kind": "banks",
                "memory": report.memory_json(found.memory),
                **({"code": report.code_json(found.memory)} if given["code"] else {}),
                "accesses": [report.outcome_json(one, instruction) for one in found.outcomes],
                "global": {name: report.coalescing_json(one) for name, one in sectors.items()},
                **({"finding": fixes.finding, "fixes": list(map(report.fix_json, fixes))} if fixes else {}),
                "warnings": found.warnings,
                "notes": found.notes,
            }
        )
    else:
        lines = [*report.study_lines(found, instruction)]
        lines += (f"global  the {name}'s layout: {one}" for name, one in sectors.items())
        lines += ["", *report.code_lines(found.memory)] if given["code"] else []
        _echo([*lines, *(["", *report.fixes_lines(fixes)] if fixes else [])])
        for kind, remarks in (("warning", found.warnings), ("note", found.notes)):
            for remark in remarks:
                click.echo(printable(f"{kind}: {remark}"), err=True)
    broken = unfit or storage(found.memory).overlaps
    return float("inf") if broken else max((one.ways for one in found.counted.values()), default=0)


def _draw(found: Study, given: Given, output: Output) -> None:
    if not output:
        return
    from ..figures.banks.state import joint_state

    if not found.counted:
        output.save(found.fixes[0] if given["solve"] else found.memory)
        return
    name = found.worst
    index = [one.access.name for one in found.outcomes].index(name)
    after = found.fixes[0].accesses[index] if given["solve"] and found.improves else None
    view: dict[str, Any] = {name: given[name] for name in ("instruction", "phase", "whole")}
    view["after"] = after
    state = joint_state(found.counted[name], found.counted.values(), **view)
    output.save(found.counted[name], state=state, **view)
