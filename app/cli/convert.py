"""tilescope convert"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import click

from ...layouts.core.errors import LayoutError, quoted
from ...layouts.notations.reading import parse
from ...layouts.notations.translate import NOTATIONS, translation
from . import options
from .output import print_json, print_remarks, printable

# The other spellings of each notation, under the names that --to takes.
_SPELLINGS = {
    "cute-cpp": ("cute", "C++"),
    "cute-python": ("cute", "Python DSL"),
    "gluon": ("triton", "Gluon"),
}


@click.command("convert")
@options.parse_options
@click.option(
    "--to",
    "target",
    required=True,
    type=click.Choice([*NOTATIONS, *_SPELLINGS, "c"], case_sensitive=False),
    help="The notation to write. c is for memories.",
)
@click.option("--transpose", is_flag=True, help="Swap the last two axes first.")
@click.option("--memory", is_flag=True, help="Read the text as a shared-memory layout.")
@click.option("--dtype", help="A memory's element type, where its offsets depend on it.")
@options.as_json
def command(
    text: Any,
    given: dict[str, Any],
    target: str,
    transpose: bool,
    memory: bool,
    dtype: str | None,
    as_json: bool,
) -> None:
    """Write LAYOUT in another notation. The result is parsed back and checked before it is printed.

    LAYOUT is text, a file, or - for standard input.
    """
    if memory:
        _convert_memory(text, given, target, transpose, dtype, as_json)
        return
    if target == "c" or dtype:
        raise LayoutError("--to c and --dtype are for memories; add --memory")
    layout = parse(text, **given)
    layout = layout.transposed() if transpose else layout
    notation, spelling = _SPELLINGS.get(target, (target, ""))
    spellings, notes = translation(layout, notation, every=as_json or bool(spelling))
    written = spellings[spelling or next(iter(spellings))]
    if as_json:
        facts = {"shape": layout.shape, "dims": layout.dims, "spellings": spellings, "notes": notes}
        print_json({"kind": "translation", "notation": notation, "text": written, **facts})
    else:
        click.echo(printable(written))
    print_remarks(replace(layout, notes=(*layout.notes, *notes)))


def _convert_memory(
    text: Any, given: dict[str, Any], target: str, transpose: bool, dtype: str | None, as_json: bool
) -> None:
    from ...layouts.notations.memory.reading import parse_memory

    if target in _SPELLINGS:
        raise LayoutError(f"a memory is written as c, cute, ck or triton, not {quoted(target)}")
    if stray := [name for name in ("operand", "wave", "modifiers") if given.pop(name)]:
        raise LayoutError(f"a memory has no {stray[0]}; leave it out")
    stored = parse_memory(text, dtype=dtype, **given)
    stored = stored.transposed() if transpose else stored
    written = stored.to(target)
    if as_json:
        print_json({"kind": "translation", "notation": target, "text": written, "shape": stored.shape})
    else:
        click.echo(printable(written))
    print_remarks(stored)
