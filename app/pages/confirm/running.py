"""One visitor's run: it waits for the shared runner on a thread, and reports back on the visitor's loop."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from ....layouts.core.errors import LayoutError
from ....layouts.probes.backends.base import Unavailable
from ....layouts.probes.report import ERROR, FAILED, Report, Result
from ....layouts.probes.runner import RUNNER, Job, Survey
from ...server.pool import Schedule, internal_error

Ending = Callable[[Report | LayoutError], None]

_UPDATE_SECONDS = 0.2


class Progress(NamedTuple):
    total: int = 0
    done: int = 0
    bad: int = 0
    doing: str = "Preparing…"


def look_for_cards(schedule: Schedule, deliver: Callable[[Survey], None]) -> None:
    threading.Thread(target=lambda: schedule(partial(deliver, RUNNER.survey())), daemon=True).start()


class Run:
    def __init__(self, schedule: Schedule, on_progress: Callable[[Progress], None]) -> None:
        self._schedule, self._on_progress = schedule, on_progress
        self._progress, self._telling = Progress(), threading.Event()
        self.cancelled = threading.Event()

    def start(self, job: Job, on_end: Ending) -> None:
        self._tell(total=len(job.probes), doing="Compiling…")
        threading.Thread(target=self._work, args=(job, on_end), daemon=True).start()

    def _tell(self, **changes: Any) -> None:
        self._progress = self._progress._replace(**changes)
        if not self._telling.is_set():  # One update for all that happens in the next moment.
            self._telling.set()
            threading.Timer(_UPDATE_SECONDS, self._schedule, [self._deliver]).start()

    def _deliver(self) -> None:
        self._telling.clear()
        self._on_progress(self._progress)

    def _count(self, result: Result) -> None:
        bad = self._progress.bad + (result.status in (FAILED, ERROR))
        self._tell(done=self._progress.done + 1, bad=bad, doing=result.name)

    def _work(self, job: Job, on_end: Ending) -> None:
        outcome: Report | LayoutError
        waiting = partial(self._tell, doing="Waiting for another run to end…")
        try:
            outcome = RUNNER.run(job, on_result=self._count, on_wait=waiting, cancel=self.cancelled)
        except (Unavailable, OSError) as error:
            outcome = LayoutError(str(error))
        except Exception as error:  # The page must not be left waiting.
            outcome = internal_error(error)
        self._schedule(partial(on_end, outcome))
