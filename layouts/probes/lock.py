"""One run at a time, among all of a user's processes. The system frees the lock of one that dies."""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .backends.base import Unavailable

if sys.platform == "win32":
    import msvcrt

    _NAME, _FLAGS = "tilescope-probes.lock", 0

    def _take(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

else:
    import fcntl

    _NAME, _FLAGS = f"tilescope-probes-{os.getuid()}.lock", os.O_NOFOLLOW

    def _take(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


@contextmanager
def turn(wait: Callable[[], None]) -> Iterator[None]:
    """Hold the lock. While another has it, `wait` is called again and again; it may raise to give up."""
    path = Path(tempfile.gettempdir(), _NAME)
    try:
        descriptor = os.open(path, os.O_CREAT | os.O_RDWR | _FLAGS, 0o600)
    except OSError as error:
        raise Unavailable(f"the lock file {path} cannot be opened ({error.strerror}); set TMPDIR") from None
    try:
        while True:
            try:
                _take(descriptor)
                break
            except (BlockingIOError, PermissionError):
                wait()
            except OSError as error:
                raise Unavailable(f"{path} cannot be locked ({error.strerror}); set TMPDIR") from None
        yield
    finally:
        os.close(descriptor)
