"""tilescope gemm"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import click

from ...layouts.core.errors import LayoutError
from ...layouts.core.layout import Layout
from ...layouts.instructions.block import CHOICES
from ...layouts.notations.gemm import Gemm, gemm_in
from ...layouts.notations.reading import parse_query
from ...layouts.notations.source import numbers
from ..figures import gemm as pictures
from . import options
from ._saving import Output, with_output
from .output import aligned, print_json, print_remarks, printable


def _document(gemm: Gemm) -> dict[str, Any]:
    result = gemm.operands["C"]
    return {
        "name": gemm.title,
        "text": gemm.query.text,
        "arch": result.arch,
        "tile": gemm.tile,
        "threads": result.threads,
        "lanes": result.lanes,
        "registers": gemm.registers,
        "register_limit": gemm.register_limit,
        "facts": gemm.facts,
        "evidence": gemm.evidence,
        "warnings": gemm.warnings,
        "notes": gemm.notes,
    }


def _arranged(layout: Layout, arrangement: dict[str, str | None]) -> Gemm:
    """The product that the text describes; with options, a block of the instruction that it names."""
    assert layout.source is not None
    gemm = gemm_in(layout.source)
    given = "".join(f", {name}={value}" for name, value in arrangement.items() if value is not None)
    if not given:
        return gemm
    if gemm.alone is None:
        raise LayoutError("these options arrange one instruction; name only that, or leave them out")
    return gemm_in(gemm.alone._replace(files=(("", f"block_gemm({gemm.alone.text}{given})"),)))


@click.command("gemm")
@options.with_layout
@click.option("--warps", metavar="2x2", help="Warps along m and n.")
@click.option("--warpgroups", metavar="2x1", help="The same, for wgmma.")
@click.option("--repeats", metavar="4x2x1", help="Issues of each warp along m, n and k.")
@click.option("--tile", metavar="128x128x32", help="The block's tile, in place of --repeats.")
@click.option("--warp-order", type=click.Choice(CHOICES["warp_order"]), help="How warps are numbered.")
@click.option("--spread", type=click.Choice(CHOICES["spread"]), help="Where a warp's repeats lie.")
@click.option("--k-order", type=click.Choice(CHOICES["k_order"]), help="Where a lane's repeats along k lie.")
@click.option("--at", metavar="17,40", help="Say who holds this element of C, and who feeds it.")
@with_output
@options.as_json
def command(layout: Layout, at: str | None, output: Output, as_json: bool, **arrangement: str | None) -> None:
    """Describe a whole product: its tile, warps and registers per thread.

    LAYOUT is an instruction, block_gemm(...), or one of CK's warp GEMMs, selectors or XDL traits.
    """
    gemm = _arranged(layout, arrangement)
    element = None if at is None else numbers(at, "an element such as 17,40")
    pick = None if element is None else pictures.cell_of(gemm, element)
    selection = pictures.selection(gemm, pick)
    if output:
        output.save(parse_query(gemm.query), "gemm", at=element)
    if as_json:
        print_json(_document(gemm) | ({"selection": selection} if pick else {}))
        return
    lines = [gemm.title, pictures.finding(gemm), *aligned(gemm.facts.items(), "  ")]
    lines += [*selection, f"Evidence: {'; '.join(gemm.evidence)}."]
    lines += [f"As text: {gemm.query.text}"] * gemm.query.text.startswith("block_gemm")
    click.echo(printable("\n".join(lines)))
    print_remarks(replace(layout, warnings=gemm.warnings, notes=gemm.notes))
