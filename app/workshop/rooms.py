"""Rooms, their attendees and their answers. A method returns once its write is on disk."""

from __future__ import annotations

import hashlib
import json
import secrets
from typing import Any, NamedTuple

from ...layouts.core.errors import LayoutError, LimitError
from ...layouts.core.wording import quoted
from .database import Database

MOST_ATTENDEES = 2000
MOST_TRIES = 200  # Wrong answers that are kept for one attendee and one exercise, and as many right ones.
LONGEST_NAME = 80
_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # Without i, l, o, 0 and 1, which are easily misread.


class Room(NamedTuple):
    code: str
    secret: str

    @classmethod
    def new(cls) -> Room:
        return cls("".join(secrets.choice(_LETTERS) for _ in range(6)), secrets.token_urlsafe(18))


class Listed(NamedTuple):
    """A room in the list of them."""

    code: str
    name: str
    attendees: int
    answers: int
    last_answer: str  # Its time in UTC; empty if there is none.


class Stage(NamedTuple):
    """What the presenter shows. `revision` grows with every change."""

    revision: int
    place: dict[str, Any]
    revealed: list[str]
    board: int = 0  # The id of the view on the board, if there is one.


class Attendee(NamedTuple):
    id: int
    name: str


class Attempt(NamedTuple):
    """`key` is chosen by the browser, so that an answer sent twice is stored once."""

    key: str
    lesson: str
    step: str
    text: str
    meaning: str  # The same for answers that differ only in spelling.
    right: bool
    edition: str = ""  # Of the exercise that judged it.


class Rooms(Database):
    def create(self, room: Room | None = None) -> Room:
        """A room that is there already stays as it is."""
        room = room or Room.new()
        self.run("INSERT OR IGNORE INTO rooms (code, secret) VALUES (?, ?)", *room)
        return room

    def newest(self) -> Room | None:
        row = self.one("SELECT code, secret FROM rooms ORDER BY rowid DESC")
        return Room(*row) if row else None

    def find(self, code: str) -> Room:
        row = self.one("SELECT code, secret FROM rooms WHERE code = ?", code.lower())
        if row is None:
            raise LayoutError("there is no such room on this server; check the link against the presenter's")
        return Room(*row)

    def listed(self) -> list[Listed]:
        """The newest first."""
        rows = self.run(
            "SELECT code, name, (SELECT count(*) FROM attendees WHERE room = code),"
            " (SELECT count(*) FROM answers WHERE room = code),"
            " (SELECT coalesce(max(at), '') FROM answers WHERE room = code) FROM rooms ORDER BY rowid DESC"
        )
        return [Listed(*row) for row in rows]

    def _called(self, words: str) -> Listed | None:
        wanted = " ".join(words.split()).casefold()
        return next((one for one in self.listed() if wanted in (one.code, one.name.casefold() or None)), None)

    def called(self, words: str) -> Room:
        """By its code or its name. Only teachers may look a room up by name, since a name can be guessed."""
        if found := self._called(words):
            return self.find(found.code)
        raise LayoutError(f"{self.path} has no room {quoted(words)}; `tilescope room list` names its rooms")

    def free_name(self, code: str, name: str) -> str:
        """The name as it would be stored. Raises if the room with this code cannot have it."""
        name = " ".join(name.split())
        if len(name) > LONGEST_NAME:
            raise LimitError(f"a room's name may have at most {LONGEST_NAME} characters")
        if (other := self._called(name)) and other.code != code:
            raise LayoutError(f"the room {other.code} is called {quoted(name)} already; choose another name")
        return name

    def name(self, code: str, name: str) -> None:
        with self.transaction():
            self.run("UPDATE rooms SET name = ? WHERE code = ?", self.free_name(code, name), code)

    def start_server(self, port: int, code: str, asked: str) -> None:
        """`asked` says how the command chose its room, so that the same command can be known again."""
        self.run("INSERT OR REPLACE INTO servers VALUES (?, ?, ?)", port, code, asked)

    def stop_server(self, port: int) -> None:
        self.run("DELETE FROM servers WHERE port = ?", port)

    def interrupted(self, port: int, asked: str) -> Room | None:
        """The room that this command had open when it crashed. Port 0 stands for any."""
        query = "SELECT room FROM servers WHERE ? IN (0, port) AND asked = ? ORDER BY rowid DESC"
        row = self.one(query, port, asked)
        return self.find(row[0]) if row else None

    def open_on(self, port: int) -> str:
        """The code of the room that a server has open."""
        row = self.one("SELECT room FROM servers WHERE port = ?", port)
        return str(row[0]) if row else ""

    def reopen(self, port: int, code: str) -> None:
        self.run("UPDATE servers SET room = ? WHERE port = ?", code, port)

    def stage(self, code: str) -> Stage:
        revision, place, board = self.one(
            "SELECT revision, place, (SELECT id FROM boards WHERE room = code AND NOT attendee)"
            " FROM rooms WHERE code = ?",
            code,
        )
        rows = self.run("SELECT lesson, step FROM reveals WHERE room = ? AND shown", code)
        return Stage(revision, json.loads(place), ["/".join(row) for row in rows], board or 0)

    def steer(self, code: str, place: dict[str, Any]) -> None:
        self.run(
            "UPDATE rooms SET place = ?, revision = revision + 1 WHERE code = ?", json.dumps(place), code
        )

    def reveal(self, code: str, lesson: str, step: str, shown: bool) -> None:
        with self.transaction():
            self.run("INSERT OR REPLACE INTO reveals VALUES (?, ?, ?, ?)", code, lesson, step, shown)
            self.run("UPDATE rooms SET revision = revision + 1 WHERE code = ?", code)

    def attendee(self, code: str, token: str) -> Attendee | None:
        """The one whose browser holds `token`."""
        row = self.one("SELECT id, name FROM attendees WHERE room = ? AND token = ?", code, _hashed(token))
        return Attendee(*row) if row else None

    def join(self, code: str, token: str) -> Attendee:
        """As `attendee`, who is added if new. Only the token's hash is kept."""
        while (attendee := self.attendee(code, token)) is None:
            with self.transaction():
                if self.joined(code) >= MOST_ATTENDEES:
                    raise LimitError(f"this room is full; the limit is {MOST_ATTENDEES:,} attendees")
                self.run("INSERT OR IGNORE INTO attendees (room, token) VALUES (?, ?)", code, _hashed(token))
        return attendee

    def joined(self, code: str) -> int:
        return int(self.one("SELECT count(*) FROM attendees WHERE room = ?", code)[0])

    def attendees(self, code: str) -> list[Attendee]:
        rows = self.run("SELECT id, name FROM attendees WHERE room = ? ORDER BY id", code)
        return [Attendee(*row) for row in rows]

    def names(self, code: str) -> dict[int, str]:
        """By attendee. One who gave no name goes by their number in the results."""
        return {one.id: one.name or f"Attendee {n}" for n, one in enumerate(self.attendees(code), 1)}

    def rename(self, attendee: int, name: str) -> None:
        self.run("UPDATE attendees SET name = ? WHERE id = ?", name, attendee)

    def record(self, code: str, attendee: int, answer: Attempt) -> None:
        exercise = answer.lesson, answer.step
        with self.transaction():
            query = (
                "SELECT count(*) FROM answers WHERE attendee = ? AND lesson = ? AND step = ? AND correct = ?"
            )
            if self.one(query, attendee, *exercise, answer.right)[0] >= MOST_TRIES:
                raise LimitError(f"the limit is {MOST_TRIES} tries at one exercise; ask the presenter")
            seen = self.one(
                "SELECT 1 FROM reveals WHERE room = ? AND lesson = ? AND step = ?", code, *exercise
            )
            self.run(
                "INSERT OR IGNORE INTO answers (room, attendee, key, lesson, step, text, meaning, correct,"
                " edition, after_reveal) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                *(code, attendee, *answer, seen is not None),
            )

    def solved(self, attendee: int) -> dict[str, str]:
        """An attendee's latest right answers, by 'lesson/step'."""
        query = "SELECT lesson, step, text FROM answers WHERE attendee = ? AND correct ORDER BY id"
        return {f"{lesson}/{step}": text for lesson, step, text in self.run(query, attendee)}


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
