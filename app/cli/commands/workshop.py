"""tilescope workshop"""

from __future__ import annotations

import os
import socket
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import click

from ....layouts.core.wording import plural
from ..command import Command
from ..output import print_lines
from .room import existing, rooms_file
from .serve import serve_pages, with_server_options

if TYPE_CHECKING:
    from ...server.server import Listening
    from ...workshop.rooms import Room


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
    from ...workshop.invitation import network_addresses

    # A server on :: takes no IPv4.
    hosts = network_addresses() if address == "0.0.0.0" else [socket.gethostname()] if address == "::" else []
    return [url.replace("localhost", host, 1) for host in hosts] or [url]


def _announce(bases: list[str], room: Room, presenter_link: str, remark: str) -> None:
    from ...workshop.invitation import qr_text

    first, *others = (f"{base}join/{room.code}" for base in bases)
    print_lines([f"tilescope is at {bases[0]} (Ctrl+C stops it)", ""])
    for line in qr_text(first).splitlines():
        click.echo(f"  {click.style(line, fg='bright_white', bg='black')}")
    joining = [f"Join:       {first}", *(f"        or  {link}" for link in others)]
    presenting = f"Presenter:  {presenter_link}   (keep it secret)"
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
@rooms_file
@click.option("--new-room", is_flag=True, help="Start an empty room with new links.")
@click.option("--room", "code", metavar="ROOM", help="Reopen the room with this code or name.")
@click.option("--name", help="What to call the room in the list of rooms.")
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
    name: str | None,
    public_url: str | None,
) -> None:
    """Run the web app with a room for a class.

    It prints a link to join by, and a secret one to present by. Run it again, and the room goes on where
    it stopped. After a crash that holds for --new-room too.
    """
    from ...server.gate import is_loopback
    from ...server.lessons.hub import Hub
    from ...server.server import check_port
    from ...workshop.checking import checked
    from ...workshop.revising import revise
    from ...workshop.rooms import Room, Rooms

    if new_room and code:
        raise click.UsageError("give --new-room or --room, not both")
    if public_url and (wanted := urlsplit(public_url).path[:-1]) != listening.prefix:
        raise click.UsageError(f"the proxy must keep the path, so this URL needs --prefix {wanted or '/'}")
    if code:
        existing(path)
    course = checked(sources)
    check_port(listening)
    asked = f"new {name or ''}" if new_room else f"room {code}" if code else "newest"
    with closing(Rooms(path)) as rooms:
        crashed = rooms.interrupted(listening.port, asked)
        kept = crashed or (rooms.called(code) if code else None if new_room else rooms.newest())
        room = kept or Room.new()
        rooms.free_name(room.code, name or "")
        remark = f"Room {room.code} has {plural(len(course.lessons), 'lesson')}, and is kept in {path}."
        if kept:
            revise(path, room.code, course)
            remark += f" It goes on with {plural(rooms.joined(room.code), 'attendee')}"
            if new_room:
                remark += (
                    ", since its last run was cut off; stop it with Ctrl+C and run this again for a new one."
                )
            else:
                remark += "; --new-room starts afresh."
    if public_url:
        listening = listening._replace(origins=[*listening.origins, urlsplit(public_url).netloc])
    elif is_loopback(listening.address):
        remark += "\nOnly this computer can join. To let the network in, add --address 0.0.0.0."
    hub, parent = Hub(course, rooms), os.getpid()

    def bases(url: str) -> list[str]:
        return [public_url] if public_url else _bases(url, listening.address)

    def started(url: str) -> None:
        rooms.create(room)  # Only now is it sure that the start has not failed.
        if name is not None and not crashed:
            rooms.name(room.code, name)
        hub.port, hub.join_base = urlsplit(url).port or 0, bases(url)[0]
        rooms.start_server(hub.port, room.code, asked)

    def ready(url: str) -> None:
        presenter_link = f"{public_url or url}present/{room.code}#{room.secret}"
        _announce(bases(url), room, presenter_link, remark)
        show(presenter_link)

    try:
        serve_pages(listening, hub, ready, started)
        if parent in (os.getpid(), os.getppid()):  # A process that has lost its parent is part of a crash.
            rooms.stop_server(hub.port)
    finally:
        hub.close()
        if os.getpid() == parent and path.exists():
            Rooms(path).close()  # Processes that close at the same moment each leave the -wal to the other.
