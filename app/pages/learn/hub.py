"""What the learners of one server process share: the course, finished pictures, and news of their rooms."""

from __future__ import annotations

import asyncio
import time
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from typing import Any, Literal, Protocol, TypeVar

from tornado.ioloop import PeriodicCallback

from ....layouts.core.errors import LayoutError
from ...workshop.course import Course, shipped
from ...workshop.rooms import Rooms
from .. import pool
from . import jobs

T = TypeVar("T")
Priority = Literal["step", "edit", "file"]  # A step as the lesson has it never waits behind edits.
_SECONDS = {"step": 30, "edit": 10, "file": 120}
_AT_ONCE = 2
_TURN_SECONDS = 0.5  # A job that takes longer runs on, but holds up nobody.
_KEPT_RESULTS = 1024
_POLL_MS = 100
_TALLY_SECONDS = 0.4


class Member(Protocol):
    presents: bool

    def push(self, news: str, content: Any) -> None: ...


class Hub:
    """Processes learn of each other's writes by asking SQLite, so they need no other channel."""

    def __init__(self, course: Course | None, rooms: Rooms | None) -> None:
        self._course = course
        self._rooms = rooms
        self._results: OrderedDict[tuple[Any, ...], asyncio.Future[Any]] = OrderedDict()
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

    async def on_disk(self, action: Callable[..., T], *arguments: Any) -> T:
        """Wait for the database without holding up the event loop."""
        return await asyncio.wrap_future(self._writer.submit(action, *arguments))

    @cached_property
    def _turns(self) -> asyncio.Semaphore:
        pool.warm_up(jobs.__name__)
        return asyncio.Semaphore(_AT_ONCE)

    async def _run(self, job: Callable[[], T], priority: Priority) -> T:
        """Edits take turns, lest a burst start more workers, which must first import the engine."""
        turns = self._turns
        if priority != "edit":
            return await asyncio.wrap_future(pool.submit(job, _SECONDS[priority], aside=priority == "file"))
        async with turns:
            running = asyncio.wrap_future(pool.submit(job, _SECONDS[priority]))
            await asyncio.wait([running], timeout=_TURN_SECONDS)
        return await running

    async def compute(self, priority: Priority, job: Callable[..., T], *arguments: Any) -> T:
        """Run a job in the pool, once for everyone who asks for the same thing."""
        key = job, *arguments
        if key not in self._results:
            self._results[key] = asyncio.ensure_future(self._run(partial(job, *arguments), priority))
        self._results.move_to_end(key)
        pending = self._results[key]
        if len(self._results) > _KEPT_RESULTS:
            self._results.popitem(last=False)
        try:
            result: T = await asyncio.shield(pending)
        except Exception:
            self._results.pop(key, None)  # A busy moment may be why it ran out of time.
            raise
        return result

    def enter(self, code: str, member: Member) -> None:
        self._members.setdefault(code, set()).add(member)
        self._revisions.setdefault(code, -1)
        self._tallied_changes = -1
        if not self._poll.is_running():
            self._poll.start()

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
                    presenter.push(
                        "tally", {"joined": self.rooms.joined(code), "lesson": lesson, "steps": steps}
                    )
