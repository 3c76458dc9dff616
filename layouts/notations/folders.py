"""The layouts of a folder. Each file is read apart from the others, with the headers that it includes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ..core.errors import LayoutError
from ..core.kernel import Entry
from ..core.limits import nesting_limit
from ..core.names import note_asked
from ..syntax.includes import Folder
from .detection import notation_of
from .document import Request, Sign
from .memory.reading import has_memories
from .reading import open_kernel


def has_layouts(name: str, text: str) -> bool:
    """By its look alone."""
    try:
        request = Request.of({name: text})
    except LayoutError:
        return False
    return notation_of(request)[1] > Sign.FAINT or has_memories(request.source)


def entries_of(path: str, folder: Folder, **target: Any) -> Iterator[Entry]:
    """Those that stand in one of its files. `target` is the `define`, `arch` and `wave` of `scan`."""
    try:
        own = {path: folder.text(path)}
        if not has_layouts(path, own[path]):
            return
        with nesting_limit():
            for found in open_kernel(folder.included_by(own) | own, **target).everything:
                if found.listed.location.file == path:
                    entry = found.entry()
                    note_asked(entry.needs)
                    yield entry
    except LayoutError as error:
        line = error.location.line if error.location and error.location.file == path else 1
        yield Entry("not read", line, (), path, problem=error.problem)


def wanted_from(dropped: Mapping[str, str], kept: Mapping[str, str]) -> dict[str, str]:
    """Of a folder's files, those that the kept ones include; or else those with layouts, and theirs."""
    folder = Folder(dropped, dropped.__getitem__)
    if headers := folder.included_by(kept):
        return headers
    having = {name: text for name, text in dropped.items() if has_layouts(name, text)}
    if not having:
        raise LayoutError("no file in this folder has a layout")
    return folder.included_by(having) | having
