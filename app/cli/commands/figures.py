"""tilescope figures. Each entry of a manifest becomes the command line that draws it."""

from __future__ import annotations

import contextlib
import io
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, cast

import click

from ....layouts.core import limits
from ....layouts.core.errors import LayoutError, Location, MissingSymbols
from ....layouts.core.names import checked_names, note_asked
from ....layouts.core.wording import plural, quoted
from ....layouts.syntax.source import decode
from ...figures.export import format_of
from ...figures.files import write_whole
from ...workshop.blocks import Block, File, lines_of
from .. import options
from ..command import Command, long_flag
from ..output import (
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
from ..texts import read_file

VERSION = 1
_HEADER = re.compile(r"\s*\[\[\s*figure\s*\]\]", re.IGNORECASE)


class Entry(NamedTuple):
    command: click.Command
    arguments: list[str]
    defaults: dict[str, object]  # By parameter. Unlike an argument, one that does not apply is passed over.
    outputs: list[str]  # Relative to the manifest's folder.
    place: Location


def _keys(command: click.Command) -> dict[str, click.Parameter]:
    """A command's arguments by their names, and its options by their long flags."""
    found: dict[str, click.Parameter] = {}
    for parameter in command.params:
        flags = parameter.opts if isinstance(parameter, click.Option) else [f"--{parameter.name}"]
        found |= {flag[2:].replace("-", "_"): parameter for flag in flags if flag.startswith("--")}
    return found


def _words(block: Block, key: str, parameter: click.Parameter) -> list[str]:
    """A key's value, as the one or several values that its option would be given."""

    def word(value: Any) -> str:
        if isinstance(value, list) and all(type(part) is int for part in value):
            return ",".join(map(str, value))
        if not isinstance(value, str | int | float) or value == "-":
            raise block.error(key, f"'{key}' must be text, a number, or a list of numbers")
        return str(value).lower() if isinstance(value, bool) else str(value)

    value, several = block.values[key], parameter.multiple or parameter.nargs != 1
    if several and isinstance(value, dict):
        return [f"{name}={word(part)}" for name, part in value.items()]
    if value is False and key in ("title", "caption"):
        return [""]
    return [word(part) for part in value] if several and isinstance(value, list) else [word(value)]


def _arguments(
    keys: Mapping[str, click.Parameter], block: Block, defaults: Block
) -> tuple[list[str], dict[str, object]]:
    """A figure's own keys as a command line, and the values of the defaults that it leaves alone."""
    sources = {
        keys[key]: (source, key) for source in (defaults, block) for key in source.values if key in keys
    }
    options, positional, usual = [], [], dict[str, object]()
    for parameter in dict.fromkeys(keys.values()):
        if parameter not in sources or parameter.name == "output":
            continue
        source, key = sources[parameter]
        if not isinstance(parameter, click.Option):
            positional += _words(source, key, parameter)
        elif source is defaults:
            words = [source.get(key, bool)] if parameter.is_flag else _words(source, key, parameter)
            usual[parameter.name or ""] = words if parameter.multiple else words[0]
        elif parameter.is_flag:
            options += (parameter.opts if source.get(key, bool) else parameter.secondary_opts)[:1]
        else:
            options += [f"{long_flag(parameter)}={word}" for word in _words(source, key, parameter)]
    return [*options, "--", *positional], usual


def _figure_blocks(top: Block) -> Iterator[Block]:
    tables, lines = top.values.get("figure"), top.file.lines
    if not tables or not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise top.error("figure", "each figure starts with [[figure]], in double brackets")
    starts = [row + 1 for row, line in enumerate(lines) if _HEADER.match(line)]
    if len(starts) != len(tables):  # They are written some other way, so complaints point at the whole.
        return (Block(top.file, top.rows, table, "figure") for table in tables)
    ends = [*starts[1:], len(lines)]
    return (Block(top.file, range(*rows), table) for *rows, table in zip(starts, ends, tables, strict=True))


def _with_underscores(block: Block) -> Block:
    block.values = {key.replace("-", "_"): value for key, value in block.values.items()}
    return block


def _command(block: Block, root: click.Context) -> click.Command:
    assert isinstance(root.command, click.Group)
    name = block.choice("command", root.command.list_commands(root), "export")
    command = root.command.get_command(root, name)
    if command is None or not {"output", "theme"} <= set(_keys(command)):
        raise block.error("command", f"the command {name} draws no figure; use one such as export or banks")
    return command


def read_manifest(path: str, root: click.Context) -> list[Entry]:
    """`root` is the context of the whole command line, which knows its commands."""
    data = read_file(path)
    if len(data) > limits.TEXT_BYTES:
        raise limits.too_large(path)
    return entries_in(data, path, root)


def entries_in(data: bytes, path: str, root: click.Context) -> list[Entry]:
    lines = lines_of(decode(data, path))
    top = Block.read(File(path, lines), range(len(lines)))
    top.allow(("version", "folder", "defaults", "figure"), "a manifest")
    if top.get("version", int) not in (None, VERSION):
        raise top.error("version", f"only version {VERSION} of the manifest is known; upgrade tilescope")
    defaults, folder = _with_underscores(top.table("defaults")), top.get("folder", str) or ""
    entries, taken, known = [], set(), dict[str, click.Parameter]()
    for block in map(_with_underscores, _figure_blocks(top)):
        command = _command(block, root)
        keys = _keys(command)
        known |= keys
        block.allow(["command", *keys], f"a figure of {command.name}")
        block.require(["output"], "a figure")
        outputs = [os.path.join(folder, name) for name in _words(block, "output", keys["output"])]
        if not outputs:
            raise block.error("output", "'output' must name at least one file")
        for output in outputs:
            try:
                format_of(output)
            except LayoutError as error:
                raise block.error("output", error.problem) from None
            if os.path.normpath(output) in taken:
                raise block.error("output", f"an earlier figure also writes {quoted(output)}")
            taken.add(os.path.normpath(output))
        arguments, usual = _arguments(keys, block, defaults)
        arguments[:0] = [f"--output={output}" for output in outputs]
        entries.append(Entry(command, arguments, usual, outputs, block.place()))
    defaults.allow([key for key in known if key != "output"], "[defaults]")
    return entries


def _draw(entry: Entry, warnings: list[str]) -> CapturedFiles:
    """Run an entry's command, keeping its files in memory. A check that fails still has its picture."""
    command, files, said = entry.command, CapturedFiles(), io.StringIO()
    try:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(said):
            ctx = command.make_context(
                command.name, [*entry.arguments], obj=files, default_map=entry.defaults
            )
            with contextlib.suppress(click.exceptions.Exit), ctx:
                command.invoke(ctx)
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
    return {pair[0]: pair[-1] for pair in map(options.split_define, words)}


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
