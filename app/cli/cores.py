"""Spreading a command's independent steps over the processor's cores."""

from __future__ import annotations

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from ...layouts.core.names import checked_names, note_asked, note_used

T = TypeVar("T")
R = TypeVar("R")

_LEAST_STEPS = 8  # For each process, since starting one takes as long as a few steps.
_MOST_PROCESSES = 8
_BATCHES = 8  # For each process. Neighbouring steps share work, but the last batch must not take long.
_inherited: list[Callable[[int], Any]] = []  # A worker's step. Neither it nor the text it reads is pickled.


@contextmanager
def across_cores(step: Callable[[T], R], items: Sequence[T]) -> Iterator[Iterator[R]]:
    """As `map`, in order. Only Linux can safely fork, so elsewhere this process does all the work."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1
    count = min(cores, _MOST_PROCESSES, len(items) // _LEAST_STEPS)
    if count < 2:
        yield map(step, items)
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    gc.freeze()  # A collection would touch, and so copy, every page that the processes share.
    pool = ProcessPoolExecutor(count, get_context("fork"), _start, (lambda index: step(items[index]),))
    try:
        batch = max(len(items) // (count * _BATCHES), 1)
        yield map(_with_names_noted, pool.map(_run, range(len(items)), chunksize=batch))
    finally:
        pool.shutdown(cancel_futures=True)


def _start(step: Callable[[int], Any]) -> None:
    _inherited.append(step)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_end_with_command, daemon=True).start()


def _end_with_command() -> None:
    from multiprocessing import parent_process

    if command := parent_process():
        command.join()
        os._exit(1)


def _run(index: int) -> tuple[Any, set[str], set[str]]:
    with checked_names(None) as names:
        return _inherited[0](index), names.used, names.asked


def _with_names_noted(outcome: tuple[R, set[str], set[str]]) -> R:
    """The defined names that another process used count as used in this one."""
    result, used, asked = outcome
    for name in used:
        note_used(name)
    note_asked(asked)
    return result
