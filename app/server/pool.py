"""Work that may be slow runs in other processes, so that one visitor never stalls the rest."""

from __future__ import annotations

import logging
import multiprocessing
import os
import pickle
import sys
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, TypeVar
from weakref import WeakValueDictionary

import psutil
from pebble import CONSTS, ProcessExpired, ProcessPool

from ...layouts.core.errors import LayoutError, LimitError

T = TypeVar("T")
Schedule = Callable[[Callable[[], None]], Any]

JOB_SECONDS = 15
WORKERS = 5
_WORKERS_ASIDE = 2
_JOBS_PER_VISITOR = 2  # So two busy visitors still leave a worker for the rest.
_TRIES = 3  # For a job whose worker dies. The system may have killed it for another's sake.
_MOST_SHARED = 64
CONSTS.sleep_unit = 0.5  # Seconds between Pebble's looks at its deadlines. Each look costs an idle server.

_shared: dict[bytes, Future[Any]] = {}  # By pickled job, the longest unused first.
_starting = threading.Lock()
_pools: dict[bool, ProcessPool] = {}  # By `aside`. Each is made on first use, which is after any fork.


def _kill_with_children(pid: int | None) -> None:
    with suppress(psutil.NoSuchProcess):
        worker = psutil.Process(pid)
        for process in (*worker.children(recursive=True), worker):
            with suppress(psutil.NoSuchProcess):
                process.kill()


# A fork server imports the engine once for all the workers. Windows has none.
_START: Any = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")


class _Worker(_START.Process):  # type: ignore[misc]
    def terminate(self) -> None:
        """Pebble calls this at a deadline. Its SIGTERM would wait for native code and miss the children."""
        _kill_with_children(self.pid)


class _Context(type(_START)):  # type: ignore[misc]
    Process = _Worker


def _die_with_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        _kill_with_children(os.getpid())


def _start_worker(aside: bool) -> None:
    threading.Thread(target=_die_with_server, daemon=True).start()
    if aside and hasattr(os, "nice"):
        os.nice(5)


def running_pool(aside: bool = False, preload: Sequence[str] = ()) -> ProcessPool:
    """New workers import `preload`. A pool that broke, as when an idle worker is killed, is replaced."""
    with _starting:
        if aside in _pools and not _pools[aside].active:
            _pools.pop(aside).join()
        if aside not in _pools:
            if preload:
                _START.set_forkserver_preload(list(preload))
            workers = _WORKERS_ASIDE if aside else WORKERS
            _pools[aside] = ProcessPool(workers, 0, _start_worker, (aside,), _Context())
            _pools[aside].schedule(int)  # Pebble starts its workers with the first job.
        return _pools[aside]


def internal_error(error: BaseException) -> LayoutError:
    """Log an error that is not the user's, and give the message for the user."""
    logging.getLogger(__name__).error("a request failed", exc_info=error)
    return LayoutError("tilescope itself failed on this input; the server's log has the details")


def submit(job: Callable[[], T], seconds: float = JOB_SECONDS, aside: bool = False) -> Future[T]:
    """The future fails only with a LayoutError. Jobs run `aside` have workers of a lower priority."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def start(tries: int) -> None:
        running_pool(aside).schedule(job, timeout=seconds).add_done_callback(partial(settle, tries))

    def settle(tries: int, done: Future[T]) -> None:
        match done.exception():
            case None:
                outcome.set_result(done.result())
            case LayoutError() as error:
                outcome.set_exception(error)
            case TimeoutError():
                problem = f"this took longer than the limit of {seconds:g} seconds; try a smaller part"
                outcome.set_exception(LimitError(problem))
            case ProcessExpired() | BrokenProcessPool() if tries < _TRIES:
                # This is one of the pool's own threads, which cannot wait for a broken pool to end.
                threading.Thread(target=start, args=[tries + 1], daemon=True).start()
            case error:
                outcome.set_exception(internal_error(error))

    start(1)
    return outcome


def _shared_future(key: bytes) -> Future[Any] | None:
    """That of a pickled job which is running or has succeeded. One that failed is forgotten."""
    future = _shared.pop(key, None)
    if future is None or (future.done() and future.exception()):
        return None
    _shared[key] = future
    return future


def submit_once(job: Callable[[], T]) -> Future[T]:
    """For a pure job that many visitors ask for, as an example's is. They share a good result."""
    key = pickle.dumps(job)
    future = _shared[key] = _shared_future(key) or submit(job)
    if len(_shared) > _MOST_SHARED:
        del _shared[next(iter(_shared))]
    return future


@dataclass
class _Visitor:
    """One visitor's running and waiting jobs. Only the visitor's event loop touches it."""

    running: int = 0
    waiting: deque[Callable[[], None]] = field(default_factory=deque)

    def start_waiting(self) -> None:
        while self.waiting and self.running < _JOBS_PER_VISITOR:
            self.running += 1
            self.waiting.popleft()()


_visitors: WeakValueDictionary[Schedule, _Visitor] = WeakValueDictionary()


def is_busy(schedule: Schedule) -> bool:
    """Whether this visitor waits for a job."""
    return _visitors.get(schedule, _Visitor()).running > 0


class Latest(Generic[T]):
    """Runs one job at a time for one visitor, and drops every result that a newer job supersedes.

    `schedule` runs a callback on the visitor's own event loop, from any thread.
    """

    def __init__(
        self,
        schedule: Schedule,
        deliver: Callable[[T], None],
        fail: Callable[[LayoutError], None],
        seconds: float = JOB_SECONDS,
        aside: bool = False,
    ) -> None:
        self._schedule = schedule
        self._deliver = deliver
        self._fail = fail
        self._submit = partial(submit, seconds=seconds, aside=aside)
        self.running = False
        self._waiting: Callable[[], Future[T]] | None = None  # It submits the newest job.

    def run(self, job: Callable[[], T], shared: bool = False) -> None:
        """A `shared` job is run as by `submit_once`. If its result is at hand, that is delivered at once."""
        known = _shared_future(pickle.dumps(job)) if shared and not self.running else None
        if known and known.done() and not known.exception():
            self._deliver(known.result())
            return
        self._waiting = partial(submit_once if shared else self._submit, job)
        if not self.running:
            self._queue()

    def _queue(self) -> None:
        self.running = True
        visitor = _visitors.setdefault(self._schedule, _Visitor())
        visitor.waiting.append(partial(self._start, visitor))
        visitor.start_waiting()

    def _start(self, visitor: _Visitor) -> None:
        start, self._waiting = self._waiting, None
        assert start is not None
        start().add_done_callback(lambda done: self._schedule(partial(self._finish, visitor, done)))

    def _finish(self, visitor: _Visitor, future: Future[T]) -> None:
        visitor.running -= 1
        visitor.start_waiting()
        self.running = False
        if self._waiting is not None:
            self._queue()
        elif isinstance(error := future.exception(), LayoutError):
            self._fail(error)
        else:
            self._deliver(future.result())
