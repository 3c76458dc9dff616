"""tilescope lesson"""

from __future__ import annotations

from pathlib import Path

import click

from ....layouts.core.wording import plural
from .. import options
from ..command import Command
from ..output import aligned, exit_unless, print_report, problem_json

_sources = click.argument("sources", metavar="[LESSONS]...", nargs=-1)


@click.group("lesson")
def command() -> None:
    """List, check and print lessons.

    LESSONS are Markdown files, folders of them, or names of shipped lessons. With none, all that are shipped.
    """


@command.command("list", cls=Command)
@_sources
@options.as_json
def list_lessons(sources: tuple[str, ...], as_json: bool) -> None:
    """Name each lesson."""
    from ...workshop.course import load

    course = load(sources)
    rows = []
    for lesson in course.lessons:
        sizes = f"{plural(len(lesson.steps), 'step')}, {plural(len(lesson.exercises), 'exercise')}"
        rows.append((lesson.id, f"{lesson.title} ({sizes})"))
    print_report("lessons", {"lessons": course.outline()}, aligned(rows))


@command.command("check", cls=Command)
@_sources
@options.as_json
def check(sources: tuple[str, ...], as_json: bool) -> None:
    """Draw every view and try every answer.

    Each problem is given with its line, and the exit status is then 1.
    """
    from ...workshop.checking import problems
    from ...workshop.course import read_all

    found, files, exercises = [], 0, 0
    for lesson, unread in read_all(sources):
        files += 1
        exercises += len(lesson.exercises) if lesson else 0
        own = [*unread, *(problems(lesson) if lesson else ())]
        found += sorted(own, key=lambda error: error.location.line if error.location else 0)
    facts = {"lessons": files, "exercises": exercises, "problems": [problem_json(error) for error in found]}
    outcome = plural(len(found), "problem") if found else "no problems"
    total = f"{plural(files, 'lesson')}, {plural(exercises, 'exercise')}: {outcome}"
    print_report("lesson check", facts, [*map(str, found), total])
    exit_unless(not found)


@command.command("export", cls=Command)
@_sources
@click.option("-o", "--output", metavar="FILE.html", required=True, help="The file to write.")
@click.option(
    "--worksheet", is_flag=True, help="A page to print, with an answer key, in place of the handout."
)
@click.option("--no-key", is_flag=True, help="Leave the answers out.")
def export(sources: tuple[str, ...], output: str, worksheet: bool, no_key: bool) -> None:
    """Write lessons as one HTML file that needs no network."""
    from ...figures.files import write_whole
    from ...workshop import printing
    from ...workshop.checking import checked

    if Path(output).suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter("the name must end in .html; a browser prints that to PDF", param_hint="-o")
    write = printing.worksheet if worksheet else printing.handout
    write_whole(output, write(checked(sources).lessons, answers=not no_key).encode())
