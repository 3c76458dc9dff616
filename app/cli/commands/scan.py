"""tilescope scan"""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import Any

import click

from ....layouts.core.kernel import Entry, Found, LayoutKind
from ....layouts.core.wording import plural, shape_text
from ....layouts.notations.document import Document
from ....layouts.notations.folders import entries_of
from ....layouts.notations.reading import entries_in, scan
from ....layouts.syntax.includes import include_to_add
from ....layouts.syntax.source import Source
from ....layouts.syntax.whole_kernel import pointers
from .. import options
from ..command import Command
from ..cores import across_cores
from ..output import Remarks, print_json, print_remarks, printable, progress_bar, styled, using_names
from ..texts import is_file, no_file, read_folders, read_texts

_MEMORIES = (LayoutKind.SHARED, LayoutKind.TENSOR)


def _state(entry: Entry) -> str:
    size = f"needs {', '.join(entry.needs)}" if entry.needs else shape_text(entry.shape or ())
    facts = [entry.problem or size]
    if entry.kind in _MEMORIES:
        facts.insert(0, entry.kind)
    if entry.unit == "bytes":
        facts.append("its swizzle counts bytes")
    if entry.instruction.lower() not in entry.name.lower():
        facts.append(entry.instruction)
    return ", ".join(filter(None, facts))


def _section(heading: str, entries: Sequence[Entry], with_files: bool) -> str:
    lines = [styled(heading, bold=True)]
    for entry in entries:
        place = f"{entry.file}:{entry.line}" if with_files and entry.file else f"line {entry.line}"
        lines += f"  {styled(entry.name, fg='cyan')}  {printable(place)}", f"    {printable(_state(entry))}"
    return "\n".join(lines)


def _in_folders(
    folders: Sequence[str], also: Sequence[str], listed: set[str], target: dict[str, Any]
) -> list[Entry]:
    paths = [path for path in read_folders(folders).paths if path not in listed]
    headers, entries = read_folders([*folders, *filter(os.path.isdir, also)]), list[Entry]()
    with (
        across_cores(lambda path: list(entries_of(path, headers, **target)), paths) as results,
        progress_bar(len(paths)) as update,
    ):
        for path, found in zip(paths, results, strict=True):
            update(description=printable(path), advance=1)
            entries += found
    return entries


def _evaluated(found: Sequence[Found[Document]]) -> list[Entry]:
    with across_cores(Found.entry, found) as entries:
        return list(entries)


@click.command("scan", cls=Command)
@click.argument("files", metavar="PATH...", nargs=-1, required=True)
@options.also
@options.target
@options.as_json
def command(files: tuple[str, ...], also: tuple[str, ...], as_json: bool, **target: Any) -> None:
    """List the layouts and memories in files.

    Each is given with the names that it needs. The files are read together.
    One may be - for standard input, or the text itself. In a folder, each file is read by itself,
    with the headers that it includes from there.
    """
    with using_names(target["define"]):
        for word in files:
            if re.fullmatch(r"[\w.*?-]+", word) and not is_file(word) and not scan(word, **target):
                raise no_file(word)
        folders = [path for path in files if os.path.isdir(path)]
        named = [path for path in files if path not in folders]
        texts = read_texts(named, [*also, *folders]) if named else {}
        entries = entries_in(texts, _evaluated, derived=True, memories=True, **target) if texts else []
        if folders:
            entries += _in_folders(folders, also, {entry.file for entry in entries}, target)
    notes = list(pointers(texts)) if texts else []
    if texts and not entries and (advice := include_to_add(Source.read(texts))):
        notes.append(f"It has no layout of its own; {advice}.")
    memories = [entry for entry in entries if entry.kind is LayoutKind.SHARED]
    others = [entry for entry in entries if entry.kind is not LayoutKind.SHARED]
    written, derived = ([entry for entry in others if entry.derived == built] for built in (False, True))
    if as_json:
        groups = {"layouts": written, "derived": derived, "memories": memories}
        print_json("scan", {name: [entry._asdict() for entry in group] for name, group in groups.items()})
        return
    headings = {
        plural(len(written), "layout"): written,
        f"{len(derived)} built from others": derived,
        f"{len(memories)} {'memories' if memories[1:] else 'memory'}": memories,
    }
    shown = {heading: group for heading, group in headings.items() if group} or {"0 layouts": []}
    with_files = bool(files[1:] or also) or bool(folders)
    click.echo("\n\n".join(_section(heading, group, with_files) for heading, group in shown.items()))
    print_remarks(Remarks(notes=notes))
