"""Rooms in one SQLite file, which every server process shares. A method returns once its write is on disk."""

from __future__ import annotations

import hashlib
import json
import os
import secrets
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from ...layouts.core.errors import LayoutError, LimitError

VERSION = 1
MOST_ATTENDEES = 2000
MOST_TRIES = 200  # Wrong answers that are kept, for one attendee and one exercise.
_APPLICATION = int.from_bytes(b"tile")
_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # Without i, l, o, 0 and 1, which are easily misread.
_SCHEMA = Path(__file__).with_name("rooms.sql")
_SHOWN_MISTAKES = 5


class Room(NamedTuple):
    code: str
    secret: str

    @classmethod
    def new(cls) -> Room:
        return cls("".join(secrets.choice(_LETTERS) for _ in range(6)), secrets.token_urlsafe(18))


class Stage(NamedTuple):
    """What the presenter shows. `revision` grows with every change."""

    revision: int
    place: dict[str, Any]
    revealed: list[str]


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


class Result(NamedTuple):
    """How one attendee did on one exercise."""

    attendee: int
    lesson: str
    step: str
    tries: int  # Up to and including the first right answer.
    solved_at: str  # Empty if never.
    after_reveal: bool
    text: str  # The first right answer, or else the last one.


class Rooms:
    """Each thread gets its own connection. Call `close` before a fork.

    Answers go to a -wal file first. SQLite folds that into the main file when the last connection closes.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._local = threading.local()
        try:
            os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
            self._prepare()
            self._make_private()
        except (OSError, sqlite3.Error) as error:
            self.close()
            why = error.strerror if isinstance(error, OSError) else error
            raise LayoutError(f"cannot keep rooms in {path}: {why}; name another file with --rooms") from None

    @property
    def _database(self) -> sqlite3.Connection:
        if not hasattr(self._local, "connection"):
            self._local.connection = sqlite3.connect(self.path, timeout=20, isolation_level=None)
            self._local.connection.execute("PRAGMA synchronous = FULL")
        connection: sqlite3.Connection = self._local.connection
        return connection

    def close(self) -> None:
        if connection := vars(self._local).pop("connection", None):
            connection.close()

    def _one(self, query: str, *values: object) -> Any:
        return self._database.execute(query, values).fetchone()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._database as database:
            database.execute("BEGIN IMMEDIATE")
            yield database

    def _prepare(self) -> None:
        if not self._one("SELECT count(*) FROM sqlite_master")[0]:
            self._database.execute("PRAGMA journal_mode = WAL")
            self._database.executescript(_SCHEMA.read_text("utf-8"))
        if self._one("PRAGMA application_id")[0] != _APPLICATION:
            raise sqlite3.DatabaseError("it is another program's database")
        if self._one("PRAGMA user_version")[0] > VERSION:
            raise sqlite3.DatabaseError("a newer tilescope wrote it")

    def _make_private(self) -> None:
        """The file holds the presenters' secrets, and a copy may have lost its mode."""
        for suffix in ("", "-wal", "-shm"):
            part = Path(f"{self.path.resolve()}{suffix}")
            if part.exists() and part.stat().st_mode & 0o077:
                part.chmod(0o600)

    def create(self, room: Room | None = None) -> Room:
        """A room that is there already stays as it is."""
        room = room or Room.new()
        self._database.execute("INSERT OR IGNORE INTO rooms (code, secret) VALUES (?, ?)", room)
        return room

    def newest(self) -> Room | None:
        row = self._one("SELECT code, secret FROM rooms ORDER BY rowid DESC")
        return Room(*row) if row else None

    def find(self, code: str) -> Room:
        row = self._one("SELECT code, secret FROM rooms WHERE code = ?", code.lower())
        if row is None:
            raise LayoutError("there is no such room on this server; check the link against the presenter's")
        return Room(*row)

    def changes(self) -> int:
        """A number that changes when another connection, in any process, has written."""
        return int(self._one("PRAGMA data_version")[0])

    def stage(self, code: str) -> Stage:
        revision, place = self._one("SELECT revision, place FROM rooms WHERE code = ?", code)
        rows = self._database.execute("SELECT lesson, step FROM reveals WHERE room = ? AND shown", (code,))
        return Stage(revision, json.loads(place), ["/".join(row) for row in rows])

    def steer(self, code: str, place: dict[str, Any]) -> None:
        query = "UPDATE rooms SET place = ?, revision = revision + 1 WHERE code = ?"
        self._database.execute(query, (json.dumps(place), code))

    def reveal(self, code: str, lesson: str, step: str, shown: bool) -> None:
        with self._transaction() as database:
            database.execute(
                "INSERT OR REPLACE INTO reveals VALUES (?, ?, ?, ?)", (code, lesson, step, shown)
            )
            database.execute("UPDATE rooms SET revision = revision + 1 WHERE code = ?", (code,))

    def join(self, code: str, token: str) -> Attendee:
        """The attendee whose browser holds `token`, who is added if new. Only its hash is kept."""
        digest = hashlib.sha256(token.encode()).hexdigest()
        query = "SELECT id, name FROM attendees WHERE room = ? AND token = ?"
        if self._one(query, code, digest) is None:
            with self._transaction() as database:
                if self.joined(code) >= MOST_ATTENDEES:
                    raise LimitError(f"this room is full; the limit is {MOST_ATTENDEES:,} attendees")
                database.execute(
                    "INSERT OR IGNORE INTO attendees (room, token) VALUES (?, ?)", (code, digest)
                )
        return Attendee(*self._one(query, code, digest))

    def joined(self, code: str) -> int:
        return int(self._one("SELECT count(*) FROM attendees WHERE room = ?", code)[0])

    def attendees(self, code: str) -> list[Attendee]:
        rows = self._database.execute("SELECT id, name FROM attendees WHERE room = ? ORDER BY id", (code,))
        return [Attendee(*row) for row in rows]

    def rename(self, attendee: int, name: str) -> None:
        self._database.execute("UPDATE attendees SET name = ? WHERE id = ?", (name, attendee))

    def record(self, code: str, attendee: int, answer: Attempt) -> None:
        exercise = answer.lesson, answer.step
        with self._transaction() as database:
            query = (
                "SELECT count(*) FROM answers WHERE attendee = ? AND lesson = ? AND step = ? AND correct = ?"
            )
            if self._one(query, attendee, *exercise, answer.right)[0] >= MOST_TRIES:
                raise LimitError(f"the limit is {MOST_TRIES} tries at one exercise; ask the presenter")
            seen = self._one(
                "SELECT 1 FROM reveals WHERE room = ? AND lesson = ? AND step = ?", code, *exercise
            )
            database.execute(
                "INSERT OR IGNORE INTO answers (room, attendee, key, lesson, step, text, meaning, correct,"
                " after_reveal) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (code, attendee, *answer, seen is not None),
            )

    def solved(self, attendee: int) -> dict[str, str]:
        """An attendee's latest right answers, by 'lesson/step'."""
        query = "SELECT lesson, step, text FROM answers WHERE attendee = ? AND correct ORDER BY id"
        return {f"{lesson}/{step}": text for lesson, step, text in self._database.execute(query, (attendee,))}

    def tally(self, code: str, lesson: str) -> dict[str, dict[str, Any]]:
        """How many people tried and solved each 'lesson/step', with the commonest mistakes in one lesson."""
        counts = self._database.execute(
            "SELECT lesson || '/' || step, count(DISTINCT attendee),"
            " count(DISTINCT CASE WHEN correct THEN attendee END)"
            " FROM answers WHERE room = ? GROUP BY lesson, step",
            (code,),
        )
        tally = {name: {"tried": tried, "solved": solved, "wrong": []} for name, tried, solved in counts}
        wrong = self._database.execute(
            "SELECT lesson || '/' || step, text, count(DISTINCT attendee) AS people, min(id) AS first"
            " FROM answers WHERE room = ? AND lesson = ? AND NOT correct"
            " GROUP BY step, meaning ORDER BY people DESC, first",
            (code, lesson),
        )
        for name, text, people, _ in wrong:
            if name in tally and len(tally[name]["wrong"]) < _SHOWN_MISTAKES:
                tally[name]["wrong"].append({"text": text, "people": people})
        return tally

    def results(self, code: str) -> list[Result]:
        results: dict[tuple[int, str, str], Result] = {}
        rows = self._database.execute(
            "SELECT attendee, lesson, step, text, correct, after_reveal, at"
            " FROM answers WHERE room = ? ORDER BY id",
            (code,),
        )
        for attendee, lesson, step, text, right, after_reveal, at in rows:
            before = results.get((attendee, lesson, step))
            if before is None or not before.solved_at:
                tries = before.tries + 1 if before else 1
                result = Result(attendee, lesson, step, tries, at if right else "", bool(after_reveal), text)
                results[attendee, lesson, step] = result
        return list(results.values())
