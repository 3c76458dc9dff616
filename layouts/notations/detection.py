"""Which notations some files are written in."""

from __future__ import annotations

import pkgutil
from collections import defaultdict
from functools import cache
from typing import Any

from ..syntax.language import Language, language_of
from ..syntax.source import Source, decoded_files
from .document import Document, Request, Sign

# Each folder's `detection.sign(request)` is quick. Only the notation with the strongest sign, or the first
# among equals, has its Document loaded.
NOTATIONS = {
    "ck": "document:CkDocument",
    "mojo": "reader:open_mojo",
    "block": "document:BlockDocument",
    "iree": "document:IreeDocument",
    "triton": "reader:open_triton",
    "tilelang": "document:open_tilelang",
    "formula": "document:FormulaDocument",
    "cute": "reader:CuteDocument",
}
# An instruction may stand in any notation's code. These give None for a text that has none.
INSTRUCTION_SETS = ("tmem.detection:open_text", "instruction.detection:open_text")


@cache
def load(name: str) -> Any:
    """A "module:member" of this package, imported when it is first needed."""
    return pkgutil.resolve_name(f"{__package__}.{name}")


def notation_of(request: Request) -> tuple[str, Sign]:
    signs = []
    for name in NOTATIONS:
        signs.append((name, load(f"{name}.detection:sign")(request)))
        if signs[-1][1] is Sign.LEADING:
            break
    return max(signs, key=lambda found: found[1])


def open_notation(name: str, request: Request) -> Document:
    document: Document = load(f"{name}.{NOTATIONS[name]}")(request)
    return document


def by_notation(request: Request) -> list[Request]:
    """The files, in groups that are read together: one for each notation and language among them.

    A file that is not plainly in any notation may hold constants, so it joins each group of its language.
    """
    if not request.source.files[1:]:
        return [request]
    texts = dict(decoded_files(request.given))
    groups, helpers = defaultdict[tuple[str, bool], set[str]](set), {}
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
