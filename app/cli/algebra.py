"""tilescope algebra"""

from __future__ import annotations

from dataclasses import replace

import click

from ...layouts.core.query import Query, as_pairs
from ...layouts.notations.cpp.program import deep_stack
from ...layouts.notations.cute.reader import open_cute
from ...layouts.notations.cute.strided import spellings
from ...layouts.notations.cute.worked import Operand, work_through
from ...layouts.notations.source import decoded_files
from . import options
from ._saving import Output, with_output
from .output import print_json, print_remarks, printable

_ROWS, _COLUMNS = 32, 24  # The largest table that is printed.


def _print(operand: Operand) -> None:
    click.secho(printable(f"{operand.role} = {operand.function}"), bold=True)
    offsets = operand.function.offsets()
    table = offsets.reshape(len(offsets), -1, order="F") if offsets.ndim > 1 else offsets[None]
    if len(table) <= _ROWS and table.shape[1] <= _COLUMNS:
        width = max(len(str(end)) for end in (table.min(), table.max())) + 2
        click.echo("\n".join("".join(f"{offset:>{width}}" for offset in row) for row in table.tolist()))
    click.echo()


@click.command("algebra")
@click.argument("expression")
@click.option("--pick", metavar="NAME|LINE", help="Which layout, when the text holds several.")
@options.define_option
@options.as_json
@with_output
def command(expression: str, pick: str | None, define: dict[str, str], as_json: bool, output: Output) -> None:
    """Evaluate an EXPRESSION of CuTe's layout algebra, and show it with its operands.

    It is text such as 'logical_divide(24:1, 4:2)', a file, or - for standard input.
    """
    texts = options.read_texts([expression])
    with deep_stack():
        worked = work_through(open_cute(texts, define), pick)
    output.save(replace(worked, source=Query(decoded_files(texts), as_pairs(define), pick)))
    function = worked.result.function
    if as_json:
        operands = {operand.role: str(operand.function) for operand in worked.operands}
        facts = {"operands": operands, "law": worked.law, "offsets": function.offsets().tolist()}
        print_json({"kind": "algebra", "text": str(function), "spellings": spellings(function), **facts})
    else:
        for operand in (*worked.operands, worked.result):
            _print(operand)
        click.echo(f"{worked.finding} {worked.law}".strip())
    print_remarks(worked)
