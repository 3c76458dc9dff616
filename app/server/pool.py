"""Work that may be slow runs in other processes, so that one visitor never stalls the rest."""

from __future__ import annotations

import importlib
import logging
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache, partial
from typing import Any, ClassVar, Generic, TypeVar
from weakref import WeakValueDictionary

from ...layouts.core.errors import LayoutError, LimitError

T = TypeVar("T")
Schedule = Callable[[Callable[[], None]], Any]

WORKERS = 6  # Started as they are needed.
_WARM = 2
_ASIDE = 2
_SHARE = 2  # The most that one visitor keeps busy, so that there are always some for the others.


def _start_worker(aside: bool) -> None:
    if aside and hasattr(os, "nice"):
        os.nice(5)
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def leave_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    threading.Thread(target=leave_with_parent, daemon=True).start()


@cache
def _executor(pid: int, aside: bool) -> ProcessPoolExecutor:
    """Two for each server process, made after any fork. Their workers start when first needed."""
    workers = _ASIDE if aside else WORKERS
    return ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), partial(_start_worker, aside))


class _Late(BaseException):
    """Not an Exception, so that nothing in a job can pass over it."""


def _within(seconds: float, job: Callable[[], T]) -> T:
    def interrupt(*_: object) -> None:
        raise _Late

    if not hasattr(signal, "setitimer"):  # On Windows the engine's own limits have to do.
        return job()
    signal.signal(signal.SIGALRM, interrupt)
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        try:
            return job()
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    except _Late:
        raise LimitError(
            f"this took longer than the limit of {seconds:g} seconds; try a smaller part"
        ) from None


def submit(job: Callable[[], T], seconds: float, aside: bool = False) -> Future[T]:
    """A job that is run `aside` has workers of a lower priority, so that edits never queue behind it."""
    try:
        return _executor(os.getpid(), aside).submit(_within, seconds, job)
    except BrokenProcessPool:
        _executor.cache_clear()
        return _executor(os.getpid(), aside).submit(_within, seconds, job)


def _load(module: str) -> None:
    importlib.import_module(module)


def warm_up(module: str) -> None:
    """Start the workers and have them import the jobs, before the first visitor waits for that."""
    for _ in range(_WARM):
        submit(partial(_load, module), 60)


class _Share:
    """One visitor's running and waiting jobs. Only the visitor's event loop touches it."""

    _all: ClassVar[WeakValueDictionary[Schedule, _Share]] = WeakValueDictionary()

    def __init__(self) -> None:
        self.running = 0
        self._waiting: deque[Callable[[_Share], None]] = deque()

    @classmethod
    def of(cls, schedule: Schedule) -> _Share:
        return cls._all.setdefault(schedule, cls())

    def ask(self, start: Callable[[_Share], None]) -> None:
        if self.running < _SHARE:
            self.running += 1
            start(self)
        else:
            self._waiting.append(start)

    def release(self) -> None:
        self.running -= 1
        if self._waiting:
            self.ask(self._waiting.popleft())


def is_busy(schedule: Schedule) -> bool:
    """Whether this visitor waits for a job."""
    return _Share.of(schedule).running > 0


class Latest(Generic[T]):
    """Runs one job at a time for one visitor, and drops every result that a newer job supersedes.

    `schedule` runs a callback on the visitor's own event loop, from any thread.
    """

    def __init__(
        self,
        schedule: Schedule,
        deliver: Callable[[T], None],
        fail: Callable[[LayoutError], None],
        seconds: float = 15,
        aside: bool = False,
    ) -> None:
        self._schedule = schedule
        self._deliver = deliver
        self._fail = fail
        self._submit = partial(submit, seconds=seconds, aside=aside)
        self._running = False
        self._waiting: Callable[[], T] | None = None

    def run(self, job: Callable[[], T]) -> None:
        if self._running:
            self._waiting = job
            return
        self._running, self._waiting = True, job
        _Share.of(self._schedule).ask(self._start)

    def _start(self, share: _Share) -> None:
        job, self._waiting = self._waiting, None
        assert job is not None

        def done(future: Future[T]) -> None:
            share.release()
            self._finish(future)

        self._submit(job).add_done_callback(lambda future: self._schedule(partial(done, future)))

    def _finish(self, future: Future[T]) -> None:
        self._running = False
        if self._waiting is not None:
            self.run(self._waiting)
        elif (error := future.exception()) is None:
            self._deliver(future.result())
        elif isinstance(error, LayoutError):
            self._fail(error)
        else:
            logging.getLogger(__name__).error("a job failed", exc_info=error)
            self._fail(LayoutError("tilescope itself failed on this input; the server's log has the details"))
