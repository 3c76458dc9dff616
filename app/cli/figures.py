"""tilescope figures"""

from __future__ import annotations

import contextlib
import io
import os
import sys
from pathlib import Path

import click
from rich import progress
from rich.console import Console

from ...layouts.core.errors import LayoutError, MissingSymbols, plural
from ..figures.export import write_whole
from ._manifest import Entry, read_manifest
from ._saving import Collected
from .options import as_json
from .output import BAD_INPUT, CHECK_FAILED, print_json, printable


def _draw(entry: Entry, remarks: list[str]) -> Collected:
    """Run an entry's command, keeping its files in memory. A check that fails still has its picture."""
    files, said = Collected(), io.StringIO()
    try:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(said):
            entry.command.main(entry.arguments, entry.command.name, standalone_mode=False, obj=files)
    except click.ClickException as error:
        raise LayoutError(error.format_message()) from None
    except MissingSymbols as error:
        raise LayoutError(f'{error}, as in define = {{ "{error.names[0]}" = ... }}') from None
    if not files:
        raise LayoutError(f"{entry.command.name} drew nothing with these keys. {said.getvalue()}".strip())
    remarks += [
        f"{entry.place}: {line}" for line in said.getvalue().splitlines() if line.startswith("warning")
    ]
    return files


def _is_current(path: str, data: bytes) -> bool:
    with contextlib.suppress(OSError, ValueError):
        return Path(path).is_file() and Path(path).read_bytes() == data
    return False


def _write(path: str, data: bytes) -> None:
    with contextlib.suppress(OSError, ValueError):  # Writing the file then fails, and says why.
        Path(path).parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, data)


@click.command("figures")
@click.argument("manifest")
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if any file is missing or out of date.")
@as_json
@click.pass_context
def command(ctx: click.Context, manifest: str, check: bool, as_json: bool) -> None:
    """Build every figure that a TOML manifest lists.

    Paths in it are relative to its own folder. A file that would not change is not touched.
    """
    entries = read_manifest(manifest, ctx.find_root())
    changed, current, problems, remarks = (list[str]() for _ in range(4))
    console = Console(file=sys.stderr)
    name = progress.TextColumn("{task.description}", markup=False)
    columns = progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn(), name
    bar = progress.Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    with contextlib.chdir(os.path.dirname(manifest) or "."), bar:
        task = bar.add_task("", total=len(entries))
        for entry in entries:
            bar.update(task, description=printable(entry.outputs[0]))
            try:
                for path, data in _draw(entry, remarks).items():
                    same = _is_current(path, data)
                    if not (same or check):
                        _write(path, data)
                    (current if same else changed).append(path)
            except LayoutError as error:
                problems.append(f"{entry.place} ({entry.outputs[0]}): {error}")
            bar.advance(task)
    for line in (*remarks, *(f"error: {problem}" for problem in problems)):
        click.echo(printable(line), err=True)
    if as_json:
        print_json({"stale" if check else "written": changed, "current": current, "problems": problems})
    else:
        verb = "out of date" if check else "written"
        failed = f", {plural(len(problems), 'figure')} failed" * bool(problems)
        listed = "".join(f"{verb}: {path}\n" for path in changed)
        click.echo(
            printable(f"{listed}{plural(len(changed), 'file')} {verb}, {len(current)} up to date{failed}")
        )
    ctx.exit(BAD_INPUT if problems else CHECK_FAILED if check and changed else 0)
