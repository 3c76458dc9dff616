"""The way in: text in any notation to a layout, or to the list of layouts in it."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from ..core.arguments import flag, name_or_line, whole, word
from ..core.errors import LayoutError
from ..core.kernel import Entries, Entry, Found, Kernel, Listed, Pick, WrongKind
from ..core.layout import Layout
from ..core.limits import AXES, nesting_limit
from ..core.memory import Memory
from ..core.names import checked_names, note_asked, note_text, note_used
from ..core.query import Query, as_pairs
from ..core.wording import as_text, shape_text
from ..evaluation.defines import Define, Defines
from ..syntax.shapes import read_shape
from ..syntax.source import Text, decoded_files
from ..syntax.whole_kernel import pointing_to_check
from . import live
from .detection import INSTRUCTION_SETS, by_notation, load, notation_of, open_notation
from .document import Document, Given, Request, Sign
from .evaluated import open_text as open_evaluated
from .evaluated import table_in

_LONGEST_FORMULA = 2000  # Characters of a text with no layout that are tried as a memory.


def _request(text: Text, *, shape: Sequence[int] | str | None = None, **options: Any) -> Request:
    if not isinstance(options.get("modifiers"), Mapping | None):
        raise LayoutError("modifiers maps names to values, such as {'cbsz': 1}")
    Defines(options.get("define"))  # It is checked here, since not every notation needs it.
    for name, check in (("operand", word), ("arch", word), ("wave", whole)):
        if options.get(name) is not None:
            options[name] = check(options[name], name)
    # CK's tiles may be empty, and may have more axes than those of other notations.
    lengths = None if shape is None else read_shape(shape, ranks=range(1, 2 * AXES + 1), least=0)
    return Request.of(text, shape=lengths, **options)


def open_kernel(text: Text, **options: Any) -> Kernel[Document]:
    """All that the notations find in a text. The options are those of `parse`, but for `pick`."""
    request = _request(text, **options)
    if request.define:
        note_text(request.source.code)
    if exported := open_evaluated(request):
        return Kernel(sections=(exported,))
    sections, instructions, failures = list[Document](), list[Document](), list[Entry]()
    instruction_sets = [*map(load, INSTRUCTION_SETS)]
    for group in by_notation(request):
        notation, sign = notation_of(group)
        open_layouts = partial(open_notation, notation)
        if sign is Sign.LEADING:
            sections.append(open_layouts(group))
            for opening in instruction_sets:
                instructions += _attempt(partial(opening, beside_layouts=True), group, failures)
        elif used := [document for opening in instruction_sets if (document := opening(group))]:
            sections += used + (_attempt(open_layouts, group, failures) if sign is Sign.PLAIN else [])
        else:
            sections.append(open_layouts(group))
    memories = partial(_memories, sections)
    return Kernel(sections=sections, instructions=instructions, open_memories=memories, failures=failures)


def _memories(sections: Sequence[Document]) -> list[Document]:
    from .memory.reading import MemoryDocument

    return [MemoryDocument(section.request, section) for section in sections if section.omits_memories]


def _attempt(
    opening: Callable[[Request], Document | None], request: Request, failures: list[Entry]
) -> list[Document]:
    """What stands beside a text's subject. If it cannot be read, that is noted, and the subject still can."""
    try:
        document = opening(request)
        return [document] if document and document.listed() else []
    except LayoutError as error:
        file, line = error.location[:2] if error.location else (request.source.files[0].name, 1)
        failures.append(Entry("not read", line, (), file, problem=error.problem))
        return []


def open_text(text: Text, **options: Any) -> Document:
    """What the text's main notation found in it."""
    return open_kernel(text, **options).sections[0]


def select(query: Query) -> tuple[Document, Pick]:
    """The document that holds what a query picks, and the pick as that document knows it."""
    options = query.options
    pick = options.pop("pick")
    return open_kernel(dict(query.files), **options).select(pick)


def _select_layout(kernel: Kernel[Document], pick: Pick) -> tuple[Document, Pick]:
    """As `select`, but a text that has only memories says so."""
    document, own = kernel.select(pick)
    if pick is None and document.omits_memories and document.is_empty():
        request = document.request
        if kernel.everything or _is_memory(request):
            raise WrongKind.memory("this")
    return document, own


def _is_memory(request: Request) -> bool:
    """Whether a text with no layout is a memory such as pad(8). Any element type will do to tell."""
    if len(request.source.text) <= _LONGEST_FORMULA:
        with suppress(LayoutError):
            return bool(memory_in(request.given, shape=request.shape, define=request.define, dtype="f16"))
    return False


def memory_in(text: Text, *, pick: Pick = None, dtype: str | None = None, **options: Any) -> Memory:
    """The memory for which `parse`, given these arguments, raises WrongKind."""
    from .memory.reading import parse_memory

    if not table_in(text):
        with nesting_limit():
            document, pick = open_kernel(text, **options).select(pick)
        text = document.request.given
    known = {name: options.get(name) for name in ("shape", "define", "arch")}
    return parse_memory(text, pick=pick, dtype=dtype, **known)


def evaluate(document: Document, pick: Pick) -> Layout:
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


def _query(text: Text, request: Request, pick: Pick) -> Query:
    return Query(
        decoded_files(text),
        as_pairs(request.define),
        None if pick is None else str(pick),
        request.operand,
        request.arch,
        request.wave,
        None if request.shape is None else shape_text(request.shape),
        as_pairs(request.modifiers),
    )


def parse(
    text: Given,
    *,
    define: Define | None = None,
    pick: Pick = None,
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

    It may also be a Path, a layout of tensor-layouts, the CuTe DSL or Gluon, an array [thread, value, dim],
    or a function of (thread, value), for which `define` gives `threads` and `values`.
    """
    options: dict[str, Any] = {
        "arch": arch,
        "wave": wave,
        "operand": operand,
        "shape": shape,
        "modifiers": modifiers,
    }
    written = live.text_of(text, operand)
    if live.is_atom(text):
        options["operand"] = None
    with live.noticing_paths(text), checked_names(define) as names:
        if written is not None:
            layout = _parse(written, name_or_line(pick), define=define, **options)
        elif pick is None and operand is None and not modifiers:
            layout = live.layout_of(text, _request("", define=define, **options))
        else:
            raise LayoutError("an array or a function is one layout; leave pick, operand and modifiers out")
    return replace(layout, warnings=(*layout.warnings, *names.warnings)) if names.warnings else layout


def _parse(text: Text, pick: Pick, **options: Any) -> Layout:
    with nesting_limit(), pointing_to_check(text):
        document, own = _select_layout(open_kernel(text, **options), pick)
        return replace(evaluate(document, own), source=_query(text, document.request, pick))


def parse_query(query: Query) -> Layout:
    """Its names are not judged: a query may hold those of all the texts that a command read."""
    return _parse(dict(query.files), **query.options)


def scan(
    text: Given,
    *,
    define: Define | None = None,
    arch: str | None = None,
    wave: int | None = None,
    derived: bool = False,
    memories: bool = False,
) -> Entries:
    """One entry for each layout that is written out, in every branch.

    With `derived`, also the functions and variables that choose among them or build on them. With `memories`,
    also Triton's shared encodings and CK's descriptors. Each entry's `kind` says what it is.
    A defined name that none of them uses gives a UserWarning.
    """
    derived, memories = flag(derived, "derived"), flag(memories, "memories")
    if (written := live.text_of(text)) is None:
        raise LayoutError(
            "an array or a function is one layout, so there is nothing to list; give it to parse"
        )
    with live.noticing_paths(text), checked_names(define) as names:
        options: dict[str, Any] = {"define": define, "arch": arch, "wave": wave}
        entries = Entries(entries_in(written, partial(map, Found.entry), derived, memories, **options))
        if not entries and live.looks_like_path(text):
            raise live.path_error(text)
    for warning in names.warnings:
        warnings.warn(warning, stacklevel=2)
    return entries


def entries_in(
    text: Text,
    evaluate: Callable[[Sequence[Found[Document]]], Iterable[Entry]],
    derived: bool,
    memories: bool,
    **options: Any,
) -> list[Entry]:
    """What `scan` lists, and last what was not read. `evaluate` may share out the work."""
    with nesting_limit():
        kernel = open_kernel(text, **options)
        found = kernel.everything if memories else kernel.layouts
        entries = [*evaluate([one for one in found if derived or not one.listed.derived]), *kernel.failures]
    note_asked([name for entry in entries for name in entry.needs])
    documents, defined = (*kernel.sections, *kernel.instructions), map(as_text, options.get("define") or ())
    note_asked([name for name in defined if any(one.reads(name) for one in documents)])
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
            kernel = open_kernel(dict(query.files), **options)
            found = found._replace(notation=kernel.sections[0].notation)
            found = found._replace(listed=tuple(one.listed for one in kernel.layouts))
            found = found._replace(pick=kernel.nearest(query.pick))
            document, own = _select_layout(kernel, found.pick)
            found = found._replace(notation=document.notation)
            found = found._replace(operands=tuple(document.operands(own)))
            layout = evaluate(document, None if own is None else str(own))
    except LayoutError as error:
        return found._replace(problem=error)
    unused = frozenset(name for name, _ in query.define if not document.reads(name))
    if names.warnings:
        layout = replace(layout, warnings=(*layout.warnings, *names.warnings))
    return found._replace(layout=layout, unused=unused)
