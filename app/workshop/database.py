"""The SQLite file that keeps rooms. Every server process shares it."""

from __future__ import annotations

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...layouts.core.errors import LayoutError

VERSION = 2
_APPLICATION = int.from_bytes(b"tile")
_SCHEMA = Path(__file__).with_name("schema")  # N.sql takes a file of version N - 1 to version N.


class Database:
    """Each thread gets its own connection. Call `close` before a fork.

    Writes go to a -wal file first. SQLite folds that into the main file when the last connection closes.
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
    def _connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "connection"):
            self._local.connection = sqlite3.connect(self.path, timeout=20, isolation_level=None)
            self._local.connection.execute("PRAGMA synchronous = FULL")
        connection: sqlite3.Connection = self._local.connection
        return connection

    def close(self) -> None:
        if connection := vars(self._local).pop("connection", None):
            connection.close()

    def run(self, query: str, *values: object) -> sqlite3.Cursor:
        return self._connection.execute(query, values)

    def one(self, query: str, *values: object) -> Any:
        return self.run(query, *values).fetchone()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._connection:
            self.run("BEGIN IMMEDIATE")
            yield

    def changes(self) -> int:
        """A number that changes when another connection, in any process, has written."""
        return int(self.one("PRAGMA data_version")[0])

    def _prepare(self) -> None:
        if not self.one("SELECT count(*) FROM sqlite_master")[0]:
            self.run("PRAGMA journal_mode = WAL")
        elif self.one("PRAGMA application_id")[0] != _APPLICATION:
            raise sqlite3.DatabaseError("it is another program's database")
        if (stored := self.one("PRAGMA user_version")[0]) > VERSION:
            raise sqlite3.DatabaseError("a newer tilescope wrote it")
        for version in range(stored + 1, VERSION + 1):
            self._connection.executescript((_SCHEMA / f"{version}.sql").read_text("utf-8"))

    def _make_private(self) -> None:
        """The file holds the presenters' secrets, and a copy may have lost its mode."""
        for suffix in ("", "-wal", "-shm"):
            part = Path(f"{self.path.resolve()}{suffix}")
            if part.exists() and part.stat().st_mode & 0o077:
                part.chmod(0o600)
