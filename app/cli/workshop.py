"""tilescope workshop"""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import click

from ...layouts.core.wording import plural
from ..pages.loopback import is_loopback
from .command import Command
from .output import print_lines
from .serve import with_server_options

if TYPE_CHECKING:
    from ..pages.server import Listening
    from ..workshop.rooms import Room


def _public_url(ctx: click.Context, option: click.Parameter, given: str | None) -> str | None:
    try:
        parts = urlsplit(given or "")
    except ValueError:
        parts = urlsplit("")
    if given is not None and not (parts.scheme in ("http", "https") and parts.netloc and not parts.query):
        raise click.BadParameter("give a whole address, such as https://example.org/course")
    return given and given.rstrip("/") + "/"


def _bases(url: str, address: str) -> list[str]:
    """The app's addresses as other machines would write them, the likeliest first."""
    from ..workshop.invitation import network_addresses

    hosts = network_addresses() if address in ("0.0.0.0", "::") else []
    return [url.replace("localhost", host, 1) for host in hosts] or [url]


def _announce(bases: list[str], room: Room, remark: str) -> None:
    from ..workshop.invitation import qr_text

    first, *others = (f"{base}join/{room.code}" for base in bases)
    print_lines([f"tilescope is at {bases[0]} (Ctrl+C stops it)", ""])
    for line in qr_text(first).splitlines():
        click.echo(f"  {click.style(line, fg='bright_white', bg='black')}")
    joining = [f"Join:       {first}", *(f"        or  {link}" for link in others)]
    presenting = f"Presenter:  {bases[0]}present/{room.code}#{room.secret}   (keep it secret)"
    print_lines(["", *joining, presenting, "", remark])


@click.command("workshop", cls=Command)
@with_server_options
@click.option(
    "--lessons",
    "sources",
    metavar="FOLDER",
    multiple=True,
    help="Your own lessons, in place of the shipped ones; add --lessons shipped for both.",
)
@click.option(
    "--rooms",
    "path",
    type=click.Path(dir_okay=False, path_type=Path),
    default="workshop.sqlite",
    show_default=True,
    help="The file that keeps the room and its answers.",
)
@click.option("--new-room", is_flag=True, help="Start an empty room with new links.")
@click.option("--room", "code", metavar="CODE", help="Resume this room, and not the newest.")
@click.option(
    "--public-url", metavar="URL", callback=_public_url, help="The address that a proxy serves this at."
)
def command(
    listening: Listening,
    show: Callable[[str], None],
    sources: tuple[str, ...],
    path: Path,
    new_room: bool,
    code: str | None,
    public_url: str | None,
) -> None:
    """Run the web app with a room for a class.

    It prints a link to join by, and a secret one to present by. Run it again, and the room goes on where
    it stopped.
    """
    from ..pages.learn.routes import routes
    from ..pages.server import serve
    from ..workshop.checking import checked
    from ..workshop.rooms import Rooms

    if new_room and code:
        raise click.UsageError("give --new-room or --room, not both")
    if public_url and (wanted := urlsplit(public_url).path[:-1]) != listening.settings.prefix:
        raise click.UsageError(f"the proxy must keep the path, so this URL needs --prefix {wanted or '/'}")
    course, rooms = checked(sources), Rooms(path)
    kept = rooms.find(code) if code else None if new_room else rooms.newest()
    room = kept or rooms.create()
    remark = f"Room {room.code} has {plural(len(course.lessons), 'lesson')}, and is kept in {path}."
    if kept:
        remark += f" It goes on with {plural(rooms.joined(room.code), 'attendee')}; --new-room starts afresh."
    if public_url:
        listening = listening._replace(origins=[*listening.origins, urlsplit(public_url).netloc])
    elif is_loopback(listening.address):
        remark += "\nOnly this computer can join. To let the network in, add --address 0.0.0.0."
    rooms.close()

    def ready(url: str) -> None:
        bases = [public_url] if public_url else _bases(url, listening.address)
        _announce(bases, room, remark)
        show(f"{bases[0]}present/{room.code}#{room.secret}")

    serve(listening, ready, routes(listening.origins, course, rooms))
