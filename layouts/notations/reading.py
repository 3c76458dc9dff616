"""The way in: text in any notation to a layout, or to the list of layouts in it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..core.errors import LayoutError, MissingSymbols
from ..core.layout import Layout
from .ck.catalogue import Choice
from .ck.reader import OutOfSteps, Reader
from .cpp.defines import Define
from .cpp.program import deep_stack
from .source import Text, numbers


class Entry(NamedTuple):
    """One layout of a text. `pick=entry.name` evaluates it."""

    name: str
    line: int
    needs: tuple[str, ...]  # Names to define first. Defining them may bring up more.
    file: str = ""
    shape: tuple[int, ...] | None = None  # Known once nothing is needed.
    problem: str = ""  # Why it gives no layout, if not for want of names.
    derived: bool = False


def parse(
    text: Text,
    *,
    define: Define | None = None,
    pick: str | int | None = None,
    operand: str | None = None,
    arch: str | None = None,
    wave: int | None = None,
    shape: Sequence[int] | str | None = None,
    modifiers: Mapping[str, int | str] | None = None,
) -> Layout:
    """The layout that a text describes.

    `text` is source, a printout or a compiler's message; a mapping of file names to texts reads
    several files together. `define` gives values to names, and `pick` chooses among several
    layouts by name or line. Raises MissingSymbols if names are unbound, else LayoutError.
    """
    if operand is not None or modifiers:
        raise LayoutError("a CK encoding has no operands or modifiers; use pick to choose among layouts")
    with deep_stack():
        reader = Reader(text, define, arch, wave)
        layout = reader.layout(reader.evaluate(reader.catalogue.find(pick)))
    if shape is not None:
        wanted = numbers(shape if isinstance(shape, str) else str(shape), "a shape such as 128x64")
        if wanted != layout.shape:
            sizes = ["x".join(map(str, lengths)) for lengths in (layout.shape, wanted)]
            raise LayoutError(f"the text describes a {sizes[0]} tile, not {sizes[1]}; leave the shape out")
    return layout


def scan(
    text: Text,
    *,
    define: Define | None = None,
    arch: str | None = None,
    wave: int | None = None,
    derived: bool = False,
) -> list[Entry]:
    """One entry for each encoding that is written out and each use of a pattern, in every branch.

    With `derived`, also the functions and variables that choose among them or build on them.
    """
    with deep_stack():
        reader = Reader(text, define, arch, wave)
        return [
            _entry(reader, choice) for choice in reader.catalogue.choices if derived or choice.site.written
        ]


def _entry(reader: Reader, choice: Choice) -> Entry:
    entry = Entry(
        choice.name, choice.location.line, (), choice.location.file, derived=not choice.site.written
    )
    try:
        return entry._replace(shape=reader.layout(reader.evaluate(choice)).shape)
    except MissingSymbols as missing:
        return entry._replace(needs=missing.names)
    except OutOfSteps:
        raise
    except LayoutError as error:
        return entry._replace(problem=error.problem)
