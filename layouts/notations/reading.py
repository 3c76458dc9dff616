"""The way in: text in any notation to a layout, or to the list of layouts in it."""

from __future__ import annotations

import importlib
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from ..core.arguments import flag, name_or_line, whole, word
from ..core.errors import LayoutError
from ..core.layout import Layout
from ..core.limits import AXES, nesting_limit
from ..core.names import checked_names, note_asked, note_text, note_used
from ..core.query import Query, as_pairs
from ..core.wording import as_text, shape_text
from ..evaluation.defines import Define, Defines
from ..syntax.shapes import read_shape
from ..syntax.source import Source, Text, decoded_files
from .document import Document, Entry, Listed, Request
from .evaluated import open_text as open_evaluated
from .tmem.document import TmemDocument

# Each has `open_text(request)`, which gives None for text that is not its own. They are imported as needed.
_NOTATIONS = ("tmem", "block", "instruction", "triton", "cute", "ck")
_SURELY_CK = "tile_distribution"


def open_text(text: Text, *, shape: Sequence[int] | str | None = None, **options: Any) -> Document:
    """The text, in the hands of the notation that it is written in."""
    if not isinstance(options.get("modifiers"), Mapping | None):
        raise LayoutError("modifiers maps names to values, such as {'cbsz': 1}")
    Defines(options.get("define"))  # It is checked here, since not every notation needs it.
    for name, check in (("operand", word), ("arch", word), ("wave", whole)):
        if options.get(name) is not None:
            options[name] = check(options[name], name)
    # CK's tiles may be empty, and may have more axes than those of other notations.
    lengths = None if shape is None else read_shape(shape, ranks=range(1, 2 * AXES + 1), least=0)
    request = Request(Source.read(text), text, shape=lengths, **options)
    if request.define:
        note_text(request.source.code)
    if evaluated := open_evaluated(request):
        return evaluated
    for name in _NOTATIONS[-1:] if _SURELY_CK in request.source.code else _NOTATIONS:
        document = _opened(name, request)
        if isinstance(document, TmemDocument):
            return document.beside(_opened("instruction", request) or _cute_beside(request))
        if document is not None:
            return document
    raise AssertionError("the last notation takes any text")


def _opened(notation: str, request: Request) -> Document | None:
    document: Document | None = importlib.import_module(f"{__package__}.{notation}.document").open_text(
        request
    )
    return document


def _cute_beside(request: Request) -> Document | None:
    """The CuTe layouts of a kernel that uses tcgen05. If they cannot be read, its instructions still can."""
    with suppress(LayoutError):
        document = _opened("cute", request) if "make_" in request.source.code else None
        return document if document and document.listed() else None
    return None


def evaluate(document: Document, pick: str | int | None) -> Layout:
    """A document's layout, once every option that was given is known to apply to it."""
    request = document.request
    if request.operand is not None and not document.operands(pick):
        raise LayoutError("this layout has no operands; leave operand out, and use pick to choose a layout")
    if request.modifiers and not document.takes_modifiers:
        raise LayoutError("only instructions take modifiers; leave them out")
    layout = document.layout(pick)
    if request.shape not in (None, layout.shape):
        sizes = [shape_text(lengths or ()) for lengths in (layout.shape, request.shape)]
        raise LayoutError(f"the text describes a {sizes[0]} tile, not {sizes[1]}; leave the shape out")
    for name in request.define or ():
        if document.reads(as_text(name)):
            note_used(as_text(name))
    return layout


def _query(request: Request, pick: str | int | None) -> Query:
    return Query(
        decoded_files(request.given),
        as_pairs(request.define),
        None if pick is None else str(pick),
        request.operand,
        request.arch,
        request.wave,
        None if request.shape is None else shape_text(request.shape),
        as_pairs(request.modifiers),
    )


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

    `text` is source, a printout, a compiler's message or an instruction's name; a mapping of file
    names to texts reads several files together. `define` gives values to names, and `pick` chooses
    among several layouts by name or line. Raises MissingSymbols if names are unbound, else LayoutError.
    """
    options = {"arch": arch, "wave": wave, "operand": operand, "shape": shape, "modifiers": modifiers}
    with checked_names(define) as names:
        layout = _parse(text, name_or_line(pick), define=define, **options)
    return replace(layout, warnings=(*layout.warnings, *names.warnings)) if names.warnings else layout


def _parse(text: Text, pick: str | int | None, **options: Any) -> Layout:
    with nesting_limit():
        document = open_text(text, **options)
        return replace(evaluate(document, pick), source=_query(document.request, pick))


def parse_query(query: Query) -> Layout:
    """Its names are not judged: a query may hold those of all the texts that a command read."""
    return _parse(dict(query.files), **query.options)


def scan(
    text: Text,
    *,
    define: Define | None = None,
    arch: str | None = None,
    wave: int | None = None,
    derived: bool = False,
) -> list[Entry]:
    """One entry for each layout that is written out, in every branch.

    With `derived`, also the functions and variables that choose among them or build on them.
    A defined name that none of them uses gives a UserWarning.
    """
    derived = flag(derived, "derived")
    with nesting_limit(), checked_names(define) as names:
        document = open_text(text, define=define, arch=arch, wave=wave)
        entries = [document.entry(listed) for listed in document.listed() if derived or not listed.derived]
        note_asked([name for entry in entries for name in entry.needs])
        note_asked([name for name in map(as_text, define or ()) if document.reads(name)])
    for warning in names.warnings:
        warnings.warn(warning, stacklevel=2)
    return entries


class Reading(NamedTuple):
    """A layout or the reason there is none, with all that an editor shows beside the text."""

    layout: Layout | None = None
    problem: LayoutError | None = None
    notation: str = ""
    listed: tuple[Listed, ...] = ()
    pick: str | None = None  # The one that was evaluated.
    operands: tuple[str, ...] = ()
    unused: frozenset[str] = frozenset()  # Defined names that the layout does not depend on.


def read(query: Query, evaluate: Callable[[Document, str | None], Layout] = evaluate) -> Reading:
    """As `parse`, for text that is being edited: it never raises, and it picks a layout if need be."""
    found, options = Reading(), query.options
    del options["pick"]
    try:
        with nesting_limit(), checked_names(options["define"]) as names:
            document = open_text(dict(query.files), **options)
            found = found._replace(notation=document.notation, listed=tuple(document.listed()))
            found = found._replace(pick=document.nearest(query.pick))
            found = found._replace(operands=tuple(document.operands(found.pick)))
            layout = evaluate(document, found.pick)
    except LayoutError as error:
        return found._replace(problem=error)
    unused = frozenset(name for name, _ in query.define if not document.reads(name))
    if names.warnings:
        layout = replace(layout, warnings=(*layout.warnings, *names.warnings))
    return found._replace(layout=layout, unused=unused)
