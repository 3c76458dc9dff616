"""What the learners of one server process share: the course, finished pictures, and news of their rooms."""

from __future__ import annotations

import asyncio
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property, partial
from typing import Any, Protocol, TypeVar

from tornado.ioloop import PeriodicCallback

from ....layouts.core.errors import LayoutError
from ...server import pool
from ...workshop.course import Course, shipped
from ...workshop.lesson import Lesson, Step
from ...workshop.rooms import Rooms
from . import jobs

T = TypeVar("T")
_JOB_SECONDS, _FILE_SECONDS = 15, 120
_AT_ONCE = 2
_TURN_SECONDS = 0.5  # A job that takes longer runs on, but holds up nobody.
_RECENT = 1024
_POLL_MS = 100
_TALLY_SECONDS = 0.4


class Member(Protocol):
    presents: bool

    def push(self, news: str, content: Any) -> None: ...


def _pooled(job: Callable[[], T], aside: bool = False) -> asyncio.Future[T]:
    return asyncio.wrap_future(pool.submit(job, _FILE_SECONDS if aside else _JOB_SECONDS, aside))


async def _shared(
    results: dict[Any, asyncio.Future[Any]], key: Hashable, start: Callable[[], Awaitable[T]]
) -> T:
    if key not in results:
        results[key] = asyncio.ensure_future(start())
    try:
        result: T = await asyncio.shield(results[key])
    except Exception:
        results.pop(key, None)  # A busy moment may be why it ran out of time.
        raise
    return result


class Hub:
    """Processes learn of each other's writes by asking SQLite, so they need no other channel."""

    def __init__(self, course: Course | None = None, rooms: Rooms | None = None, room: str = "") -> None:
        """With no course, the shipped lessons. `room` is the code of the one that is being led."""
        self.room = room
        self.join_base = ""  # The server's address as attendees write it.
        self._course = course
        self._rooms = rooms
        self._kept: dict[Hashable, asyncio.Future[Any]] = {}
        self._recent: OrderedDict[Hashable, asyncio.Future[Any]] = OrderedDict()
        self._turns = asyncio.Semaphore(_AT_ONCE)
        self._preparing: list[asyncio.Task[None]] = []
        self._members: dict[str, set[Member]] = {}
        self._revisions: dict[str, int] = {}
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

    async def _in_turn(self, job: Callable[[], T]) -> T:
        """Else a burst would start more workers, which must first import the engine."""
        async with self._turns:
            running = _pooled(job)
            await asyncio.wait([running], timeout=_TURN_SECONDS)
        return await running

    async def compute(self, job: Callable[..., T], *arguments: Any) -> T:
        """Run a job on a learner's text, once for everyone who asks for the same thing."""
        key = job, *arguments
        if key in self._recent:
            self._recent.move_to_end(key)
        elif len(self._recent) >= _RECENT:
            self._recent.popitem(last=False)
        return await _shared(self._recent, key, lambda: self._in_turn(partial(job, *arguments)))

    async def picture(self, step: Step) -> dict[str, Any]:
        """A step as its lesson has it. It is kept for good, and never waits behind edits."""
        return await _shared(self._kept, step, lambda: _pooled(partial(jobs.draw, step, None)))

    async def printed(self, lesson: Lesson, form: str) -> str:
        job = partial(jobs.printed, lesson, form, answers=not self.room)
        return await _shared(self._kept, (lesson.id, form), lambda: _pooled(job, aside=True))

    async def _prepare(self, steps: Iterator[Step]) -> None:
        """Draw the course ahead of the presenter. That also has the workers load all that it uses."""
        for step in steps:
            async with self._turns:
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

    async def _tally(self) -> None:
        for code, members in list(self._members.items()):
            if presenters := [member for member in members if member.presents]:
                lesson = self.rooms.stage(code).place.get("lesson", "")
                steps = await self.on_disk(self.rooms.tally, code, lesson)
                for presenter in presenters:
                    presenter.push("tally", {"joined": self.rooms.joined(code), "steps": steps})
