"""Run probes in one child process, which is reused, and replaced after a fault, a time-out or a cancel.

The vendors' libraries are never loaded here, so nothing that a kernel does can hurt the caller.
"""

from __future__ import annotations

import atexit
import os
import pickle
import queue
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from ..core.errors import LayoutError
from ..hardware.arch import ARCHS
from .backends.base import Fault, Unavailable
from .judging import result_of
from .methods import KINDS
from .probe import Probe
from .report import ERROR, Card, Report, Result

TIMEOUT_SECONDS = 60.0  # For one probe, its compiling included.
_POLL_SECONDS = 0.05


class Survey(NamedTuple):
    """The cards of this machine. The child sends it when the request is None."""

    cards: tuple[Card, ...]
    missing: tuple[str, ...]  # For each vendor with no card, why.

    @property
    def usable(self) -> tuple[Card, ...]:
        return tuple(card for card in self.cards if card.arch in ARCHS)

    def card(self, number: int) -> Card:
        if not self.cards:
            raise Unavailable("\n  ".join(("no usable GPU was found", *self.missing)))
        if not 0 <= number < len(self.cards):
            known = "; ".join(f"{number}: {card}" for number, card in enumerate(self.cards))
            raise LayoutError(f"there is no card {number}; the cards are {known}")
        return self.cards[number]


class Job(NamedTuple):
    """The child answers Unavailable, or else Ready and a Result for each probe. After a Fault it exits."""

    probes: tuple[Probe, ...]
    target: str  # As the compiler spells it.
    card: Card | None  # None: only compile.
    seed: int


class Ready(NamedTuple):
    compiler: str


def gpu_lock(wait: Callable[[], None]) -> AbstractContextManager[object]:
    """The lock among a user's processes, which the system frees if one dies. `wait` is called until then."""
    from filelock import FileLock, Timeout

    lock = FileLock(Path(tempfile.gettempdir(), f"tilescope-probes-{os.getuid()}.lock"), mode=0o600)
    while True:
        try:
            return lock.acquire(blocking=False)
        except Timeout:
            wait()


class _Cancelled(Exception):
    pass


class _Child:
    def __init__(self) -> None:
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
        )
        self.answers: queue.SimpleQueue[object] = queue.SimpleQueue()
        self._closed = False
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self.process.stdout
        with self.process.stdout as stream, suppress(EOFError, pickle.UnpicklingError):
            while True:
                self.answers.put(pickle.load(stream))
        self._closed = True
        self.answers.put(Fault(f"The probes' process ended with status {self.process.wait()}."))

    @property
    def gone(self) -> bool:
        """`poll` alone gives None for an ended process while the listener is waiting for it."""
        return self.process.poll() is not None or self._closed

    def send(self, request: Job | None) -> None:
        assert self.process.stdin
        with suppress(OSError):  # If it has died, the listener says so.
            pickle.dump(request, self.process.stdin)
            self.process.stdin.flush()

    def stop(self) -> None:
        assert self.process.stdin
        self.process.kill()
        with suppress(OSError):
            self.process.stdin.close()
        with suppress(subprocess.TimeoutExpired):  # A driver can hold a dying process for a while.
            self.process.wait(5)


def _version() -> str:
    try:
        return metadata.version("tilescope")
    except metadata.PackageNotFoundError:
        return "unknown"


class Runner:
    """Its methods may be called from any thread; they take turns."""

    def __init__(self) -> None:
        self._child: _Child | None = None
        self._busy = threading.Lock()
        self._survey: Survey | None = None
        atexit.register(self.stop)

    def stop(self) -> None:
        child, self._child = self._child, None
        if child:
            child.stop()

    @contextmanager
    def _own_turn(self, wait: Callable[[], None]) -> Iterator[None]:
        while not self._busy.acquire(blocking=False):
            wait()
        try:
            yield
        finally:
            self._busy.release()

    def _send(self, request: Job | None) -> None:
        if self._child is None or self._child.gone:
            self.stop()
            self._child = _Child()
        self._child.send(request)

    def _answer(self, cancel: threading.Event, timeout: float) -> object:
        """The child's next answer. After a fault, a time-out or a cancel, the child is stopped."""
        assert self._child
        deadline = time.monotonic() + timeout
        answer: object = None
        try:
            while answer is None:
                if cancel.is_set():
                    raise _Cancelled
                with suppress(queue.Empty):
                    answer = self._child.answers.get(timeout=_POLL_SECONDS)
                if answer is None and time.monotonic() > deadline:
                    answer = Fault(f"It was stopped after {timeout:g} s.")
        finally:
            if answer is None or isinstance(answer, Fault):
                self.stop()
        return answer

    def survey(self) -> Survey:
        """The cards of this machine. They are looked for once."""
        if self._survey is None:
            with self._own_turn(lambda: time.sleep(_POLL_SECONDS)):
                self._send(None)
                answer = self._answer(threading.Event(), TIMEOUT_SECONDS)
                if not isinstance(answer, Survey):
                    answer = Survey((), (f"Looking for cards failed. {answer}",))
                self._survey = answer
                if not answer.cards:
                    self.stop()
        return self._survey

    def _answers(self, job: Job, cancel: threading.Event, timeout: float) -> Iterator[Ready | Result]:
        waiting = job.probes
        while waiting:
            self._send(job._replace(probes=waiting))
            answer = self._answer(cancel, max(timeout, TIMEOUT_SECONDS))
            if not isinstance(answer, Ready):
                raise Unavailable(str(answer))
            yield answer
            while waiting and not isinstance(answer, Fault):
                answer = self._answer(cancel, timeout)
                probe, waiting = waiting[0], waiting[1:]
                if isinstance(answer, Fault):
                    yield result_of(probe, ERROR, str(answer))
                elif isinstance(answer, Result):
                    yield answer

    def run(
        self,
        job: Job,
        *,
        on_result: Callable[[Result], None] = lambda result: None,
        on_wait: Callable[[], None] = lambda: None,
        cancel: threading.Event | None = None,
        timeout: float = TIMEOUT_SECONDS,
    ) -> Report:
        """Run a job. Once `cancel` is set, it returns what was found so far."""
        stop = cancel or threading.Event()
        results: list[Result] = []
        compiler, started = "", time.monotonic()

        def wait() -> None:
            on_wait()
            if stop.wait(2 * _POLL_SECONDS):
                raise _Cancelled

        with suppress(_Cancelled), ExitStack() as turns:
            turns.enter_context(self._own_turn(wait))
            if job.card and os.name == "posix":
                turns.enter_context(gpu_lock(wait))
            started = time.monotonic()
            try:
                for answer in self._answers(job, stop, timeout):
                    if isinstance(answer, Ready):
                        compiler = answer.compiler
                    else:
                        results.append(answer)
                        on_result(answer)
            finally:
                if len(results) < len(job.probes):
                    self.stop()  # Or its remaining answers would go to the next job.
        return Report(
            tilescope=_version(),
            date=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
            target=job.target,
            card=job.card,
            compiler=compiler,
            seed=job.seed,
            seconds=round(time.monotonic() - started, 1),
            planned=len(job.probes),
            methods={result.kind: KINDS[result.kind].method for result in results},
            results=tuple(results),
        )


RUNNER = Runner()
