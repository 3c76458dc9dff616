"""Writing a file so that a failure loses nothing."""

from __future__ import annotations

import contextlib
import os
import secrets
import stat
from collections.abc import Iterable
from pathlib import Path

from ...layouts.core.errors import LayoutError


def _mode_to_keep(path: str | os.PathLike[str], target: Path) -> int | None:
    if not target.exists():
        return None
    mode = target.stat().st_mode
    if not stat.S_ISREG(mode):
        raise LayoutError(f"cannot write {path}: it is not a plain file")
    if not mode & 0o222 or not os.access(target, os.W_OK):  # Renaming over it would succeed.
        raise LayoutError(f"cannot write {path}: it is read-only")
    return stat.S_IMODE(mode)


def write_whole(path: str | os.PathLike[str], data: bytes | Iterable[bytes]) -> None:
    """An existing file is replaced only by a whole new one, which keeps its permissions."""
    draft = None
    try:
        target = Path(os.path.realpath(path))
        mode = _mode_to_keep(path, target)
        draft = target.with_name(f".{secrets.token_hex(4)}.part")
        with draft.open("wb") as file:
            file.writelines([data] if isinstance(data, bytes) else data)
        if mode is not None:
            draft.chmod(mode)
        draft.replace(target)
    except LayoutError:
        raise
    except (OSError, ValueError) as error:
        raise LayoutError(f"cannot write {path}: {getattr(error, 'strerror', None) or error}") from None
    finally:
        with contextlib.suppress(OSError):
            if draft is not None:
                draft.unlink()
