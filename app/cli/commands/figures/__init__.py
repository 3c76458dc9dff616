"""tilescope figures"""

from __future__ import annotations

import contextlib
import io
import os
from pathlib import Path
from typing import cast

import click

from .....layouts.core.errors import LayoutError, MissingSymbols
from .....layouts.core.names import checked_names, note_asked
from .....layouts.core.wording import plural
from ....figures.files import write_whole
from ... import options
from ...command import Command
from ...output import (
    BAD_INPUT,
    CapturedFiles,
    Remarks,
    exit_unless,
    print_json,
    print_lines,
    printable,
    problem_json,
    progress_bar,
)
from .manifest import Entry, read_manifest


def _run(entry: Entry, files: CapturedFiles) -> None:
    """The exit status is ignored, since a check that fails still has its picture."""
    command = entry.command
    ctx = command.make_context(command.name, [*entry.arguments], obj=files, default_map=entry.defaults)
    with contextlib.suppress(click.exceptions.Exit), ctx:
        command.invoke(ctx)


def _draw(entry: Entry, warnings: list[str]) -> CapturedFiles:
    """Run an entry's command, keeping its files in memory."""
    files, said = CapturedFiles(), io.StringIO()
    try:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(said):
            _run(entry, files)
    except click.ClickException as error:
        raise LayoutError(error.format_message()) from None
    except MissingSymbols as error:
        raise LayoutError(f'{error}, as in define = {{ "{error.names[0]}" = ... }}') from None
    if not files:
        raise LayoutError(f"{entry.command.name} drew nothing with these keys. {said.getvalue()}".strip())
    warnings += [f"{entry.place}: {text}" for text in files.warnings]
    return files


def _shared_names(entries: list[Entry]) -> dict[str, str]:
    """The names that [defaults] defines. One is unused only if no figure uses it."""
    words = (word for entry in entries for word in cast(list[str], entry.defaults.get("define", [])))
    return dict(word.rpartition("=")[::2] for word in words)


def _is_current(path: str, data: bytes) -> bool:
    with contextlib.suppress(OSError, ValueError):
        return Path(path).is_file() and Path(path).read_bytes() == data
    return False


def _write(path: str, data: bytes) -> None:
    with contextlib.suppress(OSError, ValueError):  # Writing the file then fails, and says why.
        Path(path).parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, data)


@click.command("figures", cls=Command)
@click.argument("manifest")
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if any file is missing or out of date.")
@options.as_json
@click.pass_context
def command(ctx: click.Context, manifest: str, check: bool, as_json: bool) -> None:
    """Build every figure that a TOML manifest lists.

    Paths in it are relative to its own folder. A file that would not change is not touched.
    """
    entries = read_manifest(manifest, ctx.find_root())
    changed, current, warnings = list[str](), list[str](), list[str]()
    problems = []
    with contextlib.chdir(os.path.dirname(manifest) or "."), progress_bar(len(entries)) as update:
        drawn = []
        with checked_names(_shared_names(entries)) as names:
            for entry in entries:
                update(description=printable(entry.outputs[0]))
                try:
                    drawn.append((entry, _draw(entry, warnings)))
                except LayoutError as error:
                    problems.append(LayoutError(f"{entry.outputs[0]}: {error}", entry.place))
                    note_asked(names.defined)  # This figure might have used any of them.
                update(advance=1)
        warnings += names.warnings
        for entry, files_drawn in drawn:
            try:
                for path, data in files_drawn.items():
                    same = _is_current(path, data)
                    if not (same or check):
                        _write(path, data)
                    (current if same else changed).append(path)
            except LayoutError as error:
                problems.append(LayoutError(f"{entry.outputs[0]}: {error}", entry.place))
    if as_json:
        files = {"written": [] if check else changed, "stale": changed if check else [], "current": current}
        print_json("figures", files | {"problems": [*map(problem_json, problems)]}, Remarks(warnings))
    else:
        for problem in problems:
            click.echo(printable(f"error: {problem.location}: {problem.problem}"), err=True)
        verb = "out of date" if check else "written"
        failed = f", {plural(len(problems), 'figure')} failed" if problems else ""
        total = f"{plural(len(changed), 'file')} {verb}, {len(current)} up to date{failed}"
        print_lines([*(f"{verb}: {path}" for path in changed), total], Remarks(warnings))
    if problems:
        ctx.exit(BAD_INPUT)
    exit_unless(not (check and changed))
