"""What every command prints the same way."""

from __future__ import annotations

import json
import re
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple, NoReturn, Protocol

import click

from ...layouts.core.errors import LayoutError, MissingOption, MissingSymbols
from ...layouts.core.names import checked_names

CHECK_FAILED, BAD_INPUT, NO_GPU = 1, 2, 3
INTERRUPTED, PIPE_CLOSED = 130, 141  # As a shell reports SIGINT and SIGPIPE.
VERSION = 1  # Of what --json prints.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Remarked(Protocol):
    @property
    def warnings(self) -> Sequence[str]: ...

    @property
    def notes(self) -> Sequence[str]: ...


class Remarks(NamedTuple):
    warnings: Sequence[str] = ()
    notes: Sequence[str] = ()

    @classmethod
    def of(cls, *things: Remarked) -> Remarks:
        """The warnings and notes of several things, without repeats."""
        warnings = dict.fromkeys(warning for thing in things for warning in thing.warnings)
        return cls([*warnings], [*dict.fromkeys(note for thing in things for note in thing.notes)])


class CapturedFiles(dict[str, bytes]):
    """As a command's context object, this receives its files in place of the disk, and its warnings."""

    def __init__(self) -> None:
        self.warnings: list[str] = []


def printable(text: str) -> str:
    """Text that cannot steer the terminal."""
    return _CONTROLS.sub("?", text)


def styled(text: object, **style: Any) -> str:
    return click.style(printable(str(text)), **style)


def aligned(rows: Iterable[Sequence[object]], indent: str = "") -> list[str]:
    """A table's lines, with each column as wide as its widest cell."""
    texts = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    return [indent + "  ".join(map(str.ljust, row, widths)).rstrip() for row in texts]


def print_remarks(thing: Remarked) -> None:
    """On standard error, so that they never mix with a result."""
    if (captured := click.get_current_context().find_object(CapturedFiles)) is not None:
        captured.warnings += map(printable, thing.warnings)
    for kind, remarks in (("warning", thing.warnings), ("note", thing.notes)):
        for remark in remarks:
            click.echo(printable(f"{kind}: {remark}"), err=True)


@contextmanager
def using_names(define: Mapping[str, str]) -> Iterator[None]:
    """Read all of a command's texts in this block. A name of -D is unused only if none of them uses it."""
    with checked_names(define) as names:
        yield
    ctx = click.get_current_context()
    if ctx.params.get("as_json"):
        ctx.meta["unused names"] = names.warnings
    else:
        print_remarks(Remarks(names.warnings))


def print_lines(lines: Iterable[str], remarked: Remarked | None = None) -> None:
    """Lines with no style of their own, and then the remarks."""
    click.echo(printable("\n".join(lines)))
    print_remarks(remarked or Remarks())


def print_json(kind: str, facts: Mapping[str, Any], remarked: Remarked | None = None) -> None:
    """The remarks are part of the document, and are not printed beside it."""
    if unused := click.get_current_context().meta.get("unused names"):
        remarked = Remarks.of(remarked or Remarks(), Remarks(unused))
    remarks = {} if remarked is None else {"warnings": remarked.warnings, "notes": remarked.notes}
    click.echo(json.dumps({"version": VERSION, "kind": kind, **facts, **remarks}, indent=2))


def print_report(
    kind: str, facts: Mapping[str, Any], lines: Iterable[str], remarked: Remarked | None = None
) -> None:
    """The facts if the command was given --json, and else the lines."""
    if click.get_current_context().params["as_json"]:
        print_json(kind, facts, remarked)
    else:
        print_lines(lines, remarked)


@contextmanager
def progress_bar(total: int | None, title: str = "") -> Iterator[Callable[..., None]]:
    """A bar on standard error, if that is a terminal; with no total, a spinner. It gives rich's `update`."""
    from rich import console, progress

    terminal, name = console.Console(file=sys.stderr), progress.TextColumn("{task.description}", markup=False)
    done = (
        [progress.SpinnerColumn()] if total is None else [progress.BarColumn(), progress.MofNCompleteColumn()]
    )
    columns = *done, progress.TimeElapsedColumn(), name
    with progress.Progress(
        *columns, console=terminal, transient=True, disable=not terminal.is_terminal
    ) as bar:
        yield partial(bar.update, bar.add_task(printable(title), total=total))


def problem_json(error: LayoutError) -> dict[str, Any]:
    place = error.location
    return {"file": place and place.file, "line": place and place.line, "problem": error.problem}


def exit_unless(passed: bool) -> None:
    """End a command that checks something."""
    if not passed:
        raise click.exceptions.Exit(CHECK_FAILED)


def fail(problem: str, status: int) -> NoReturn:
    click.echo(printable(f"error: {problem}"), err=True)
    raise click.exceptions.Exit(status) from None


def _some(choices: Sequence[str]) -> str:
    return "|".join(choices if len(choices) <= 6 else [*choices[:3], "..."])


def missing_flags(error: LayoutError, command: click.Command) -> str:
    """The flags of a command that would supply what an error asks for, each on a line."""
    if isinstance(error, MissingOption):
        flag = f"--{error.option.replace('_', '-')}"
        value = _some(error.choices) or ("ROWSxCOLUMNS" if flag.endswith("shape") else flag.split("-")[-1])
        is_known = any(flag in parameter.opts for parameter in command.params)
        return f"\n  {flag} <{value}>" if is_known else ""
    return "".join(
        f"\n  -D {shlex.quote(need.name)}=<{_some(need.options) or need.kind}>"
        + (f"   # {need.why}" if need.why else "")
        for need in (error.needs if isinstance(error, MissingSymbols) else ())
    )
