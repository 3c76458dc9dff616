"""One run at a time, among all of a user's processes. The system frees the lock of one that dies."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path


def turn(wait: Callable[[], None]) -> AbstractContextManager[object]:
    """Take the lock, for a `with` block. While another process has it, `wait` is called; it may raise."""
    from filelock import FileLock, Timeout

    lock = FileLock(Path(tempfile.gettempdir(), f"tilescope-probes-{os.getuid()}.lock"), mode=0o600)
    while True:
        try:
            return lock.acquire(blocking=False)
        except Timeout:
            wait()
