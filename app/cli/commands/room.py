"""tilescope room"""

from __future__ import annotations

from contextlib import closing
from pathlib import Path

import click

from ....layouts.core.errors import LayoutError
from ....layouts.core.wording import plural
from .. import options
from ..command import Command
from ..output import aligned, print_report, printable

rooms_file = click.option(
    "--rooms",
    "path",
    type=click.Path(dir_okay=False, path_type=Path),
    default="workshop.sqlite",
    show_default=True,
    help="The file that keeps rooms and their answers.",
)


def existing(path: Path) -> Path:
    if not path.exists():
        raise LayoutError(f"there is no rooms file {path}; name the one that has your rooms with --rooms")
    return path


@click.group("room")
def command() -> None:
    """List and name rooms, and export their results.

    ROOM is a code or a name. `tilescope workshop --room ROOM` reopens one.
    """


@command.command("list", cls=Command)
@rooms_file
@options.as_json
def list_rooms(path: Path, as_json: bool) -> None:
    """Name each room, the newest first."""
    from ...workshop.rooms import Rooms

    with closing(Rooms(existing(path))) as rooms:
        listed = rooms.listed()
    rows = [
        (
            room.code,
            room.name,
            plural(room.attendees, "attendee"),
            plural(room.answers, "answer"),
            room.last_answer[:10],
        )
        for room in listed
    ]
    print_report(
        "rooms", {"rooms": [room._asdict() for room in listed]}, aligned(rows) or ["There are no rooms."]
    )


@command.command("name", cls=Command)
@click.argument("room")
@click.argument("name")
@rooms_file
def name_room(room: str, name: str, path: Path) -> None:
    """Give a room a name."""
    from ...workshop.rooms import Rooms

    with closing(Rooms(existing(path))) as rooms:
        rooms.name(rooms.called(room).code, name)


@command.command("results", cls=Command)
@click.argument("room")
@rooms_file
@click.option("-o", "--output", metavar="FILE.csv", help="The file to write, in place of printing.")
@click.option(
    "--lessons", "sources", metavar="FOLDER", multiple=True, help="The lessons whose order the rows follow."
)
def export_results(room: str, path: Path, output: str | None, sources: tuple[str, ...]) -> None:
    """A room's results as CSV."""
    from ...figures.files import write_whole
    from ...workshop.course import load
    from ...workshop.results import to_csv
    from ...workshop.rooms import Rooms

    if output and Path(output).suffix.lower() != ".csv":
        raise click.BadParameter("the name must end in .csv", param_hint="-o")
    with closing(Rooms(existing(path))) as rooms:
        text = to_csv(rooms, rooms.called(room).code, load(sources))
    if output:
        write_whole(output, text.encode("utf-8-sig"))  # The mark makes spreadsheets read it as UTF-8.
    else:
        click.echo("\n".join(map(printable, text.splitlines())))
