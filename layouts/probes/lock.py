"""One run at a time, among all of a user's processes. The system frees the lock of one that dies."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def turn(wait: Callable[[], None]) -> Iterator[None]:
    """Hold the lock. While another has it, `wait` is called again and again; it may raise to give up."""
    import fcntl  # Windows has no such module, and takes no lock.

    path = Path(tempfile.gettempdir(), f"tilescope-probes-{os.getuid()}.lock")
    with open(os.open(path, os.O_CREAT | os.O_RDWR | os.O_NOFOLLOW, 0o600), "rb") as file:
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                wait()
        yield
