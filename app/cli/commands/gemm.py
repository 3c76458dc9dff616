"""tilescope gemm"""

from __future__ import annotations

from typing import Any

import click

from ....layouts.core.errors import LayoutError
from ....layouts.core.layout import Layout
from ....layouts.hardware.instructions.block import CHOICES
from ....layouts.notations.gemm import Gemm, gemm_in
from ....layouts.notations.reading import parse, parse_query
from ....layouts.syntax.source import numbers
from ...figures import gemm as pictures
from .. import options
from ..command import Command
from ..options import Given
from ..output import aligned, print_report, using_names
from ..saving import Output, with_output
from ..texts import Texts


def _facts(gemm: Gemm) -> dict[str, Any]:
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


def _choice(name: str, text: str) -> options.Decorator:
    choices, flag = CHOICES[name], f"--{name.replace('_', '-')}"
    kind = click.Choice(choices, case_sensitive=False)
    return click.option(flag, type=kind, help=f"{text}; by default {choices[0]}.")


@click.command("gemm", cls=Command)
@options.with_texts
@click.option("--warps", metavar="2x2", help="Warps along m and n.")
@click.option("--warpgroups", metavar="2x1", help="The same, for wgmma.")
@click.option("--repeats", metavar="4x2x1", help="Issues of each warp along m, n and k.")
@click.option("--tile", metavar="128x128x32", help="The block's tile, in place of --repeats.")
@_choice("warp_order", "How warps are numbered")
@_choice("spread", "Where a warp's repeats lie")
@_choice("k_order", "Where a lane's repeats along k lie")
@click.option("--at", metavar="17,40", help="Say who holds this element of C, and who feeds it.")
@options.as_json
@with_output()
def command(
    texts: Texts, chosen: Given, at: str | None, output: Output, as_json: bool, **arrangement: str | None
) -> None:
    """Describe a whole product: tile, warps and registers.

    LAYOUT is an instruction, block_gemm(...), or one of CK's warp GEMMs, selectors or XDL traits.
    """
    with using_names(chosen["define"]):
        gemm = _arranged(parse(texts, **chosen), arrangement)
    element = None if at is None else numbers(at, "an element such as 17,40")
    pick = None if element is None else pictures.cell_of(gemm, element)
    selection = pictures.selection(gemm, pick)
    if output:
        output.save(parse_query(gemm.query), view="gemm", at=element)
    lines = [gemm.title, pictures.finding(gemm), *aligned(gemm.facts.items(), "  ")]
    lines += [*selection, f"Evidence: {'; '.join(gemm.evidence)}."]
    if gemm.is_built:
        lines.append(f"As text: {gemm.query.text}")
    print_report("gemm", _facts(gemm) | ({"selection": selection} if pick else {}), lines, gemm)
