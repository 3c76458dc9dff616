"""What the learners of one server process share: the course, finished pictures, and news of their rooms."""

from __future__ import annotations

import asyncio
import json
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property, partial
from typing import Any, Protocol, TypeVar

from tornado.ioloop import PeriodicCallback

from ....layouts.core.errors import LayoutError
from ...workshop import results
from ...workshop.board import LESSON, Board
from ...workshop.course import Course, shipped
from ...workshop.lesson import Lesson, Step
from ...workshop.revising import revise
from ...workshop.rooms import Rooms
from .. import pool
from . import jobs

T = TypeVar("T")
_FILE_SECONDS = 120
_AT_ONCE = 2  # Steps that are drawn ahead at one time.
_MOST_RECENT = 1024  # Results for learners' own texts that are cached.
_POLL_MS = 100
_TALLY_SECONDS = 0.4


class Member(Protocol):
    presents: bool
    push: Callable[[str, Any], None]  # Takes the kind of news, and its content.


async def _cached_job(
    cache: dict[Any, asyncio.Future[Any]], key: Hashable, job: Callable[[], T], **options: Any
) -> T:
    """Run a job in the pool, unless `cache` has it already, finished or not."""
    if key not in cache:
        cache[key] = asyncio.wrap_future(pool.submit(job, **options))
    try:
        result: T = await asyncio.shield(cache[key])
    except Exception:
        cache.pop(key, None)  # It may have timed out on a busy machine, so it is tried again next time.
        raise
    return result


class Hub:
    """Processes learn of each other's writes by asking SQLite, so they need no other channel."""

    def __init__(self, course: Course | None = None, rooms: Rooms | None = None) -> None:
        """With no course, the shipped lessons."""
        self.port = 0  # The rooms file knows a server by its port.
        self.join_base = ""  # The server's address as attendees write it.
        self._course = course
        self._rooms = rooms
        self._kept: dict[Hashable, asyncio.Future[Any]] = {}
        self._recent: OrderedDict[Hashable, asyncio.Future[Any]] = OrderedDict()
        self._preparing: list[asyncio.Task[None]] = []  # The event loop holds its tasks only weakly.
        self._members: dict[str, set[Member]] = {}
        self._revisions: dict[str, int] = {}
        self._boards: dict[str, dict[str, Any]] = {}
        self._changes = self._tallied_changes = -1
        self._tallied_at = 0.0
        self._tallying: asyncio.Task[None] | None = None

    @property
    def course(self) -> Course:
        return self._course or shipped()

    @cached_property
    def outline(self) -> dict[str, Any]:
        return {"lessons": self.course.outline(), "edition": self.course.edition()}

    @property
    def rooms(self) -> Rooms:
        """Reads never wait for a writer, so they may run on the event loop."""
        if self._rooms is None:
            raise LayoutError("this server has no rooms; `tilescope workshop` starts one that has")
        return self._rooms

    @property
    def has_rooms(self) -> bool:
        return self._rooms is not None

    @property
    def room(self) -> str:
        """The code of the room that is open, if any."""
        return self.rooms.open_on(self.port) if self.has_rooms else ""

    @cached_property
    def _writer(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(1, "rooms")

    @cached_property
    def _poll(self) -> PeriodicCallback:
        return PeriodicCallback(self.spread_news, _POLL_MS)

    def close(self) -> None:
        """Finish the writes that are waiting, and let go of the rooms file."""
        self._writer.submit(self.rooms.close)
        self._writer.shutdown()
        self.rooms.close()

    async def on_disk(self, action: Callable[..., T], *arguments: Any) -> T:
        """Wait for the database without holding up the event loop."""
        return await asyncio.wrap_future(self._writer.submit(action, *arguments))

    async def write(self, action: Callable[..., T], *arguments: Any) -> T:
        """As `on_disk`, for a change that the room must hear of at once."""
        result = await self.on_disk(action, *arguments)
        self.spread_news()
        return result

    async def reopen(self, code: str) -> None:
        """Make an earlier room the open one, in every process."""
        job = partial(revise, self.rooms.path, code, self.course)
        await asyncio.wrap_future(pool.submit(job, _FILE_SECONDS, aside=True))
        await self.write(self.rooms.reopen, self.port, code)

    def step(self, code: str, lesson: str, name: str) -> Step:
        """A step of the course, or a question from this room's board."""
        if lesson == LESSON:
            return Board(self.rooms, code).question(name)
        return self.course.lesson(lesson).step(name)

    def board_picture(self, code: str) -> dict[str, Any]:
        """The view on a room's board. It is read once for all who follow."""
        if self._boards.get(code, {}).get("board") != self.rooms.stage(code).board:
            number, sent = Board(self.rooms, code).on_show()
            facts = {"board": number, "title": sent.title, "askable": bool(sent.layout), "goals": []}
            self._boards[code] = json.loads(sent.picture) | facts
        return self._boards[code]

    async def compute(self, job: Callable[..., T], *arguments: Any) -> T:
        """Run a job on a learner's text, once for everyone who asks for the same thing."""
        key = job, *arguments
        if key in self._recent:
            self._recent.move_to_end(key)
        elif len(self._recent) >= _MOST_RECENT:
            self._recent.popitem(last=False)
        return await _cached_job(self._recent, key, partial(job, *arguments))

    async def picture(self, step: Step) -> dict[str, Any]:
        """A step as its lesson has it. It is cached for as long as the server runs."""
        return await _cached_job(self._kept, step, partial(jobs.draw, step, None))

    async def printed(self, lesson: Lesson, form: str) -> str:
        job = partial(jobs.printed, lesson, form, answers=not self.has_rooms)
        return await _cached_job(self._kept, (lesson.id, form), job, seconds=_FILE_SECONDS, aside=True)

    async def _prepare(self, steps: Iterator[Step]) -> None:
        """Draw the course ahead of the presenter. That also has the workers load all that it uses."""
        for step in steps:
            with suppress(LayoutError):
                await self.picture(step)

    def enter(self, code: str, member: Member) -> None:
        self._members.setdefault(code, set()).add(member)
        self._revisions.setdefault(code, -1)
        self._tallied_changes = -1
        if not self._poll.is_running():
            self._poll.start()
            steps = (step for lesson in self.course.lessons for step in lesson.steps)
            self._preparing = [asyncio.create_task(self._prepare(steps)) for _ in range(_AT_ONCE)]

    def leave(self, code: str, member: Member) -> None:
        self._members.get(code, set()).discard(member)

    def spread_news(self) -> None:
        changes = self.rooms.changes()
        if changes != self._changes:
            self._changes = changes
            for code, members in self._members.items():
                stage = self.rooms.stage(code)
                if stage.revision != self._revisions[code]:
                    self._revisions[code] = stage.revision
                    for member in list(members):
                        member.push("stage", stage._asdict())
        due = time.monotonic() - self._tallied_at > _TALLY_SECONDS
        if due and changes != self._tallied_changes and (self._tallying is None or self._tallying.done()):
            self._tallied_changes, self._tallied_at = changes, time.monotonic()
            self._tallying = asyncio.ensure_future(self._tally())

    def _tally_of(self, code: str) -> dict[str, Any]:
        return {
            "joined": self.rooms.joined(code),
            "steps": results.tally(self.rooms, code, self.rooms.stage(code).place.get("lesson", "")),
            "stuck": results.stuck(self.rooms, code),
            "offers": Board(self.rooms, code).offers(),
            "open": self.room,
        }

    async def _tally(self) -> None:
        for code, members in list(self._members.items()):
            if presenters := [member for member in members if member.presents]:
                tally = await self.on_disk(self._tally_of, code)
                for presenter in presenters:
                    presenter.push("tally", tally)
