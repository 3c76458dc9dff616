"""tilescope lesson"""

from __future__ import annotations

import sys
from pathlib import Path

import click

from ...layouts.core.errors import plural
from . import options
from .output import CHECK_FAILED, print_json, printable

_sources = click.argument("sources", metavar="[LESSONS]...", nargs=-1)


@click.group("lesson")
def command() -> None:
    """List, check and print lessons.

    LESSONS are Markdown files, folders of them, or names of shipped lessons. With none, all that are shipped.
    """


@command.command("list")
@_sources
@options.as_json
def list_lessons(sources: tuple[str, ...], as_json: bool) -> None:
    """Name each lesson."""
    from ..workshop.course import load

    course = load(sources)
    if as_json:
        print_json({"lessons": course.outline()})
        return
    width = max(len(lesson.id) for lesson in course.lessons)
    for lesson in course.lessons:
        sizes = f"{plural(len(lesson.steps), 'step')}, {plural(len(lesson.exercises), 'exercise')}"
        click.echo(printable(f"{lesson.id:{width}}  {lesson.title} ({sizes})"))


@command.command("check")
@_sources
@options.as_json
def check(sources: tuple[str, ...], as_json: bool) -> None:
    """Draw every view and try every answer. Each problem is given with its line, and the status is then 1."""
    from ..workshop.checking import problems
    from ..workshop.course import read_all

    found, files, exercises = [], 0, 0
    for lesson, unread in read_all(sources):
        files += 1
        exercises += len(lesson.exercises) if lesson else 0
        own = [*unread, *(problems(lesson) if lesson else ())]
        found += sorted(own, key=lambda error: error.location.line if error.location else 0)
    if as_json:
        listed = [
            {
                "file": e.location and e.location.file,
                "line": e.location and e.location.line,
                "problem": e.problem,
            }
            for e in found
        ]
        print_json({"lessons": files, "exercises": exercises, "problems": listed})
    else:
        for error in found:
            click.echo(printable(str(error)))
        outcome = plural(len(found), "problem") if found else "no problems"
        click.echo(f"{plural(files, 'lesson')}, {plural(exercises, 'exercise')}: {outcome}")
    if found:
        sys.exit(CHECK_FAILED)


@command.command("export")
@_sources
@click.option("-o", "--output", metavar="FILE.html", required=True, help="The file to write.")
@click.option(
    "--worksheet", is_flag=True, help="A page to print, with an answer key, in place of the handout."
)
@click.option("--no-key", is_flag=True, help="Leave the answers out.")
def export(sources: tuple[str, ...], output: str, worksheet: bool, no_key: bool) -> None:
    """Write lessons as one HTML file that needs no network."""
    from ..figures.export import write_whole
    from ..workshop import printing
    from ..workshop.checking import checked

    if Path(output).suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter("the name must end in .html; a browser prints that to PDF", param_hint="-o")
    write = printing.worksheet if worksheet else printing.handout
    write_whole(output, write(checked(sources).lessons, answers=not no_key).encode())
