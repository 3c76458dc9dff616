"""tilescope list"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import click

from ....layouts.core.errors import LayoutError
from ....layouts.core.wording import plural, quoted
from ....layouts.hardware.arch import find_arch
from ....layouts.hardware.instructions import sheet
from ....layouts.hardware.instructions.catalogue import search
from ....layouts.hardware.instructions.formula import c_formula
from ....layouts.hardware.instructions.instruction import Instruction
from ....layouts.hardware.instructions.lookup import nearest
from ....layouts.hardware.instructions.modifiers import Modifiers, describe_values
from ....layouts.notations.instruction.document import atlas
from ....layouts.syntax.source import plain
from ...figures.product.search import look_up
from .. import options
from ..command import Command
from ..output import aligned, print_json

_MOST_SHEETS = 8


def _record(instruction: Instruction) -> dict[str, Any]:
    names = ("name", "vendor", "family", "targets", "m", "n", "k", "blocks", "threads", "sparse", "cycles")
    return {name: getattr(instruction, name) for name in names} | {
        "wave": instruction.lanes,
        "flops": instruction.flops,
        "types": {operand: getattr(instruction, operand.lower()) for operand in "ABCD"},
        "registers": {operand: instruction.registers(operand) for operand in instruction.operands},
        "modifiers": {name: list(values) for name, values in instruction.modifiers.items()},
        "builtin": instruction.builtin or None,
        "cute": instruction.cute or None,
    }


def _sheet(instruction: Instruction, modifiers: Modifiers) -> Iterator[str]:
    target = f"  ({instruction.generation}, wave{instruction.lanes})" if instruction.vendor == "AMD" else ""
    yield click.style(instruction.name, bold=True) + target
    rows = sheet.facts(instruction, modifiers) + sheet.other_names(instruction)
    if legal := instruction.modifiers:
        rows.append(
            ("modifiers", "; ".join(f"{name} {describe_values(name, legal[name])}" for name in legal))
        )
    yield from aligned(rows, "  ")
    yield from (f"  {note}" for note in instruction.notes)
    for operand, line in zip(instruction.roles, sheet.operand_lines(instruction, modifiers), strict=False):
        heading = f"\n  {click.style(line.name, fg='cyan', bold=True)}  "
        if operand not in instruction.operands:
            yield f"{heading}{line.evidence}."
            continue
        yield f"{heading}{line.shape} of {line.dtype}, in {line.registers}: {line.slots}"
        yield from (f"    {words}" for words in (f"Evidence: {line.evidence}.", *line.notes))
        for code in c_formula(instruction.fragment(operand, modifiers)):
            yield from (f"      {statement}" for statement in code.splitlines())


def _no_match(words: str, arch: str | None) -> LayoutError:
    """A single word that nothing fits is probably a misspelt name."""
    if len(words.split()) != 1 or search(words, among=atlas()):
        return LayoutError("no instruction fits all of that; leave out a word or a filter")
    names = "".join(f"\n  {found.name}" for found in nearest(words, find_arch(arch) if arch else None))
    return LayoutError(f"no instruction is called {quoted(words)}; the nearest are:{names}")


@click.command("list", cls=Command)
@click.argument("words", nargs=-1)
@click.option("--vendor", metavar="AMD|NVIDIA", help="Only this vendor's.")
@click.option("--arch", metavar="NAME", help="Only those that this target runs, such as MI300X or sm_90.")
@click.option("--dtype", metavar="TYPE", help="Only those with this input type, such as bf16.")
@click.option("--shape", metavar="MxN[xK]", help="Only those of this shape, such as 16x16x16.")
@click.option("--wave", type=int, metavar="32|64", help="Only those for this many lanes.")
@click.option("--detail", is_flag=True, help="Give each one's facts and C formulas, as a single match does.")
@options.as_json
def command(words: tuple[str, ...], detail: bool, as_json: bool, **filters: Any) -> None:
    """Search the matrix instructions of both vendors.

    It lists those that fit all the WORDS. A word is part of a name, a vendor, a target, a type or
    a shape; or sparse, dense, scaled or copy. A line of assembly or PTX, in quotes, gives its instruction.
    """
    wanted = plain(" ".join(words))
    match = look_up(wanted, **filters)
    found = search(among=match.instructions, **filters)
    if not found:
        raise _no_match(wanted, filters["arch"])
    if as_json:
        print_json("instructions", {"instructions": [_record(instruction) for instruction in found]})
        return
    entries, modifiers = sheet.entries(found), dict(match.variant.modifiers if match.variant else ())
    if match.remark and len(found) == 1:
        click.echo(match.remark, err=True)
    if detail or (len(entries) == 1 and len(found) <= _MOST_SHEETS):
        click.echo("\n\n".join("\n".join(_sheet(one, modifiers)) for one in found))
        return
    rows = [(entry.shape, entry.types, entry.targets, entry.name) for entry in entries]
    heading, *lines = aligned([("shape", "types", "runs on", "name"), *rows])
    click.echo("\n".join([click.style(heading, bold=True), *lines]))
    click.echo(
        f"{plural(len(entries), 'instruction')}; give one's name for its facts and formulas.", err=True
    )
