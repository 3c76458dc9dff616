"""One visitor's run: it waits for the shared runner on a thread, and reports back on the visitor's loop."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ....layouts.core.errors import LayoutError
from ....layouts.probes.backends.base import Unavailable
from ....layouts.probes.messages import Job, Survey
from ....layouts.probes.report import ERROR, FAILED, Report, Result
from ....layouts.probes.runner import RUNNER
from ..pool import Schedule

_UPDATE_SECONDS = 0.2


class Progress(NamedTuple):
    total: int = 0
    done: int = 0
    bad: int = 0
    doing: str = "Preparing…"


def look_for_cards(schedule: Schedule, deliver: Callable[[Survey], None]) -> None:
    threading.Thread(target=lambda: schedule(partial(deliver, RUNNER.survey())), daemon=True).start()


class Run:
    def __init__(
        self,
        schedule: Schedule,
        on_progress: Callable[[Progress], None],
        on_end: Callable[[Report | LayoutError], None],
    ) -> None:
        self._schedule, self._on_progress, self._on_end = schedule, on_progress, on_end
        self._progress, self._told_at = Progress(), 0.0
        self.cancelled = threading.Event()

    def start(self, job: Job) -> None:
        self._tell(total=len(job.probes), doing="Compiling…")
        threading.Thread(target=self._work, args=(job,), daemon=True).start()

    def _tell(self, **changes: object) -> None:
        self._progress = self._progress._replace(**changes)  # type: ignore[arg-type]
        if time.monotonic() - self._told_at > _UPDATE_SECONDS:
            self._told_at = time.monotonic()
            self._schedule(partial(self._on_progress, self._progress))

    def _count(self, result: Result) -> None:
        bad = self._progress.bad + (result.status in (FAILED, ERROR))
        self._tell(done=self._progress.done + 1, bad=bad, doing=result.name)

    def _work(self, job: Job) -> None:
        outcome: Report | LayoutError
        waiting = partial(self._tell, doing="Waiting for another run to end…")
        try:
            outcome = RUNNER.run(job, on_result=self._count, on_wait=waiting, cancel=self.cancelled)
        except Unavailable as error:
            outcome = LayoutError(str(error))
        except Exception:  # The page must not be left waiting.
            logging.getLogger(__name__).exception("a run of probes failed")
            outcome = LayoutError("tilescope itself failed on this run; the server's log has the details")
        self._schedule(partial(self._on_end, outcome))
