"""What a workshop leaves on disk when it stops, and when it cannot start."""

import contextlib
import os
import shutil
import signal
import socket
import stat

import pytest
from support.attending import PATIENCE, Client, Workshop, finish
from support.terminal import run

from tilescope.app.workshop.rooms import Rooms


@pytest.mark.parametrize(
    ("send", "stop", "processes"),
    [
        (os.killpg, signal.SIGINT, "1"),  # Ctrl+C reaches every process of the terminal's group.
        (os.killpg, signal.SIGINT, "2"),
        (os.kill, signal.SIGTERM, "2"),
        (os.kill, signal.SIGHUP, "1"),
    ],
)
def test_a_stopped_room_is_one_private_file_with_every_answer(tmp_path, send, stop, processes):
    def modes():
        return {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.glob("rooms.sqlite*")}

    async def answer():
        for seat in range(4):
            client = await Client.attendee(workshop, f"seat {seat}")
            await client.ask("answer", lesson="banks", step="pad-the-rows", text="pad(1)", key="k")

    with Workshop(tmp_path, "--processes", processes) as workshop:
        finish(answer())
        assert [*modes().values()] == [0o600] * 3
        send(workshop.process.pid, stop)
        assert workshop.process.wait(PATIENCE) == 0
        assert modes() == {"rooms.sqlite": 0o600}
    with contextlib.closing(Rooms(shutil.copy(tmp_path / "rooms.sqlite", tmp_path / "moved"))) as moved:
        solved = [moved.solved(attendee.id) for attendee in moved.attendees(workshop.room)]
    assert solved == [{"banks/pad-the-rows": "pad(1)"}] * 4


def test_a_start_that_fails_changes_nothing(tmp_path):
    path = tmp_path / "rooms.sqlite"
    with socket.create_server(("127.0.0.1", 0)) as busy:
        start = ("workshop", "--no-browser", "--rooms", path, "--port", busy.getsockname()[1])
        assert "choose another with --port" in run(*start).stderr
        assert "no rooms file" in run(*start, "--room", "k7m2qx").stderr
        assert "no scheme or path" in run(*start, "--origin", "https://proxy.test").stderr
        assert not list(tmp_path.iterdir())

        with contextlib.closing(Rooms(path)) as rooms:
            rooms.create()
        before = path.read_bytes()
        assert run(*start, "--new-room").exit_code == 2
    assert "has no room 'k7m2qx'" in run(*start[:-1], 0, "--room", "k7m2qx").stderr
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])
