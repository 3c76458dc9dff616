"""tilescope algebra"""

from __future__ import annotations

from collections.abc import Iterator

import click

from ....layouts.core.query import Query, as_pairs
from ....layouts.notations.cute.strided import spellings
from ....layouts.notations.cute.worked import Operand, work_query
from ....layouts.syntax.source import decoded_files
from .. import options
from ..command import Command
from ..output import print_json, print_remarks, printable, styled, using_names
from ..saving import Output, with_output
from ..texts import read_texts

_ROWS, _COLUMNS = 32, 24  # The largest table that is printed.


def _lines(operand: Operand) -> Iterator[str]:
    yield styled(f"{operand.role} = {operand.function}", bold=True)
    offsets = operand.function.offsets()
    table = offsets.reshape(len(offsets), -1, order="F") if offsets.ndim > 1 else offsets[None]
    if len(table) <= _ROWS and table.shape[1] <= _COLUMNS:
        width = max(len(str(end)) for end in (table.min(), table.max())) + 2
        yield from ("".join(f"{offset:>{width}}" for offset in row) for row in table.tolist())
    else:
        yield "  Its table is too large to print; -o FILE draws it."
    yield ""


@click.command("algebra", cls=Command)
@click.argument("expression")
@options.pick
@options.define
@options.as_json
@with_output()
def command(expression: str, pick: str | None, define: dict[str, str], as_json: bool, output: Output) -> None:
    """Evaluate CuTe's layout algebra.

    EXPRESSION is text such as 'logical_divide(24:1, 4:2)', a file, or - for standard input. The result is
    shown with its operands.
    """
    query = Query(decoded_files(read_texts([expression])), as_pairs(define), pick)
    with using_names(define):
        worked = work_query(query)
    output.save(worked)
    function = worked.result.function
    if as_json:
        operands = {operand.role: str(operand.function) for operand in worked.operands}
        facts = {"operands": operands, "law": worked.law, "offsets": function.offsets().tolist()}
        print_json("algebra", {"text": str(function), "spellings": spellings(function), **facts}, worked)
        return
    lines = [line for operand in (*worked.operands, worked.result) for line in _lines(operand)]
    click.echo("\n".join([*lines, printable(f"{worked.finding} {worked.law}".strip())]))
    print_remarks(worked)
