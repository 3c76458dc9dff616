"""Which notations some files are written in."""

from __future__ import annotations

import importlib
from collections import defaultdict
from collections.abc import Iterator
from types import ModuleType

from ..syntax.language import Language, language_of
from ..syntax.source import Source, decoded_files
from .document import Document, Request, Sign

# Each module has `sign(request)`, which is quick, and `open_text(request)`. Among equal signs the first wins.
NOTATIONS = (
    "ck.detection",
    "mojo.detection",
    "block.detection",
    "triton.detection",
    "cute.detection",
)
# An instruction may stand in any notation's code. Here `open_text` gives None for a text that has none.
INSTRUCTION_SETS = ("tmem.detection", "instruction.detection")


def _module(name: str) -> ModuleType:
    return importlib.import_module(f"{__package__}.{name}")


def notation_of(request: Request) -> tuple[ModuleType, Sign]:
    """The notation with the strongest sign. A text with no sign at all goes to the first."""
    signs = []
    for module in map(_module, NOTATIONS):
        signs.append((module, module.sign(request)))
        if signs[-1][1] is Sign.LEADING:
            break
    return max(signs, key=lambda found: found[1])


def instruction_sets() -> Iterator[ModuleType]:
    return map(_module, INSTRUCTION_SETS)


def open_notation(name: str, request: Request) -> Document:
    document: Document = _module(f"{name}.detection").open_text(request)
    return document


def by_notation(request: Request) -> list[Request]:
    """The files, in groups that are read together: one for each notation and language among them.

    A file that is not plainly in any notation may hold constants, so it joins each group of its language.
    """
    if not request.source.files[1:]:
        return [request]
    texts = dict(decoded_files(request.given))
    groups, helpers = defaultdict[tuple[ModuleType, bool], set[str]](set), {}
    for file in request.source.files:
        source = Source.of(request.source.text[file.start : file.end], file.name)
        (notation, sign), language = notation_of(Request(source, source.text)), language_of(source)
        if sign > Sign.NONE:
            groups[notation, language is Language.PYTHON].add(file.name)
        if sign <= Sign.FAINT:
            helpers[file.name] = language
    if len(groups) < 2:
        return [request]
    requests = []
    for (_, is_python), names in groups.items():
        foreign = Language.CPP if is_python else Language.PYTHON
        given = {
            name: text
            for name, text in texts.items()
            if name in names or helpers.get(name, foreign) != foreign
        }
        requests.append(request._replace(source=Source.read(given), given=given))
    return requests
