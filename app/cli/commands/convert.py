"""tilescope convert"""

from __future__ import annotations

import click

from ....layouts.core.errors import LayoutError
from ....layouts.core.wording import quoted
from ....layouts.notations.reading import parse
from ....layouts.notations.translate import NOTATIONS, translation
from .. import options
from ..command import Command, refuse
from ..options import Given
from ..output import Remarks, print_report
from ..texts import Texts

# The other spellings of each notation, under the names that --to takes.
_SPELLINGS = {
    "cute-cpp": ("cute", "C++"),
    "cute-python": ("cute", "Python DSL"),
    "gluon": ("triton", "Gluon"),
}


def _of_layout(texts: Texts, chosen: Given, to: str, transposed: bool, every: bool) -> tuple[Given, Remarks]:
    if to == "c":
        raise LayoutError("--to c goes with --memory; a layout is written as ck, cute or triton")
    refuse(["dtype"], "goes with --memory")
    layout = parse(texts, **chosen)
    layout = layout.transposed() if transposed else layout
    notation, spelling = _SPELLINGS.get(to, (to, ""))
    spellings, notes = translation(layout, notation, every=every or bool(spelling))
    facts = {"notation": notation, "text": spellings[spelling or next(iter(spellings))]}
    more = {"shape": layout.shape, "dims": layout.dims, "spellings": spellings}
    return facts | more, Remarks.of(layout, Remarks(notes=notes))


def _of_memory(texts: Texts, chosen: Given, to: str, transposed: bool) -> tuple[Given, Remarks]:
    from ....layouts.notations.memory.reading import parse_memory

    if to in _SPELLINGS:
        raise LayoutError(f"a memory is written as c, cute, ck or triton, not {quoted(to)}")
    refuse(["operand", "wave", "modifiers"], "is for a layout, not for a memory")
    memory = parse_memory(texts, **options.some(chosen, "shape", "dtype", "define", "pick", "arch"))
    memory = memory.transposed() if transposed else memory
    return {"notation": to, "text": memory.to(to), "shape": memory.shape}, Remarks.of(memory)


@click.command("convert", cls=Command)
@options.with_texts
@click.option(
    "--to",
    required=True,
    type=click.Choice([*NOTATIONS, *_SPELLINGS, "c"], case_sensitive=False),
    help="The notation to write; c is for a memory.",
)
@click.option("--transposed", is_flag=True, help="Swap the last two axes first.")
@click.option("--memory", is_flag=True, help="Read the text as a memory, such as pad(8).")
@options.dtype
@options.as_json
def command(
    texts: Texts, chosen: Given, to: str, transposed: bool, memory: bool, dtype: str | None, as_json: bool
) -> None:
    """Write a layout or a memory in another notation.

    LAYOUT is text, a file, or - for standard input. The result is parsed back and checked before it is
    printed.
    """
    if memory:
        facts, remarks = _of_memory(texts, chosen | {"dtype": dtype}, to, transposed)
    else:
        facts, remarks = _of_layout(texts, chosen, to, transposed, every=as_json)
    print_report("translation", facts, [facts["text"]], remarks)
