"""tilescope scan"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

import click

from ....layouts.core.wording import plural, shape_text
from ....layouts.notations.document import Entry
from ....layouts.notations.reading import scan
from .. import options
from ..command import Command
from ..output import print_json, printable, styled, using_names
from ..texts import is_file, no_file, read_texts


def _lines(entries: Sequence[Entry], with_files: bool) -> Iterator[str]:
    for entry in entries:
        place = f"{entry.file}:{entry.line}" if with_files and entry.file else f"line {entry.line}"
        state = f"needs {', '.join(entry.needs)}" if entry.needs else shape_text(entry.shape or ())
        yield f"  {styled(entry.name, fg='cyan')}  {printable(place)}"
        yield f"    {printable(entry.problem or state)}"


@click.command("scan", cls=Command)
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@options.target
@options.as_json
def command(files: tuple[str, ...], as_json: bool, **target: Any) -> None:
    """List the layouts in files, and the names that each needs.

    The files are read together. One may be - for standard input, or the text itself.
    """
    with using_names(target["define"]):
        for word in files:
            if re.fullmatch(r"[\w.*?-]+", word) and not is_file(word) and not scan(word, **target):
                raise no_file(word)
        entries = scan(read_texts(files), derived=True, **target)
    written, derived = ([entry for entry in entries if entry.derived == kind] for kind in (False, True))
    if as_json:
        groups = {"layouts": written, "derived": derived}
        print_json("scan", {name: [entry._asdict() for entry in group] for name, group in groups.items()})
        return
    lines = [styled(plural(len(written), "layout"), bold=True), *_lines(written, len(files) > 1)]
    if derived:
        lines += [
            "",
            styled(f"{len(derived)} built from others", bold=True),
            *_lines(derived, len(files) > 1),
        ]
    click.echo("\n".join(lines))
