"""What compilers gave, kept on disk for as long as every file that they read is unchanged."""

from __future__ import annotations

import gzip
import hashlib
import json
import os
import re
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, NamedTuple

from platformdirs import user_cache_path

VERSION = 4  # Raise it when a step's result changes its form or its meaning.
MOST_BYTES = 2**30  # Past this, the entries that were used longest ago are removed.
_INCLUDE_PATHS = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH")
_STEERS_COMPILERS = re.compile(
    r"(HIP|ROCM|HCC|NVCC|CUDA|CCC|GCC|DEVICE_LIB)\w*|PATH|" + "|".join(_INCLUDE_PATHS)
)
_INCLUDE = re.compile(r"-I|-isystem=?|-iquote|-idirafter|--include-path=?|--system-include=?")
_DEEPEST_INCLUDE = 8  # Parts of the name in an #include.


class Made(NamedTuple):
    value: Any  # Ready for JSON.
    read: Iterable[str]  # The paths of the files that it depends on.


def cache_folder() -> Path:
    return Path(os.environ.get("TILESCOPE_CACHE") or user_cache_path("tilescope"), "compiled")


def cached(command: Sequence[str], folder: str | None, step: object, make: Callable[[], Made]) -> Any:
    """What `make` gives. `command` runs in `folder`, and `step` is all else that decides the result."""
    environment = sorted(pair for pair in os.environ.items() if _STEERS_COMPILERS.fullmatch(pair[0]))
    compiler = os.path.realpath(command[0])
    key = json.dumps([VERSION, command, folder, step, environment, compiler, _stamp(compiler)])
    path = cache_folder() / f"{hashlib.sha256(key.encode()).hexdigest()}.json.gz"
    searched = [os.path.join(folder or "", one) for one in _searched(command)]
    with suppress(OSError, ValueError, LookupError, EOFError, zlib.error):
        entry = json.loads(gzip.decompress(path.read_bytes()))
        if entry["state"] == _state(entry["read"], searched):
            with suppress(OSError):
                path.touch()
            return entry["value"]
    started = time.time_ns()
    value, files = make()
    read = sorted(filter(os.path.isfile, {os.path.join(folder or "", file) for file in files}))
    entry = {"read": read, "state": _state(read, searched), "value": value}
    # If a file was saved while the compiler ran, there is no telling which version it read.
    if not any(started <= _stamp(file)[0] <= time.time_ns() for file in read):
        with suppress(OSError):
            _store(path, gzip.compress(json.dumps(entry).encode(), 1))
    return value


def prerequisites(rule: str) -> list[str]:
    """The files in a make rule, as a compiler's -MD writes it."""
    words = re.findall(r"(?:\\[ #]|\S)+", rule.partition(": ")[2].replace("\\\n", " "))
    return [re.sub(r"\\([ #])", r"\1", word).replace("$$", "$") for word in words]


def _searched(command: Sequence[str]) -> Iterator[str]:
    """The folders in which the command says to look for headers."""
    for word, following in zip(command, [*command[1:], ""], strict=True):
        if option := _INCLUDE.match(word):
            yield from (word[option.end() :] or following).split(",")
    for name in _INCLUDE_PATHS:
        yield from filter(None, os.environ.get(name, "").split(os.pathsep))


def _stamp(path: str) -> tuple[int, int]:
    try:
        facts = os.stat(path)
    except OSError:
        return -1, -1
    return facts.st_mtime_ns, facts.st_size


def _state(read: Sequence[str], searched: Sequence[str]) -> str:
    """A digest of the files' contents, and of which other files an #include could find in their place."""
    digest = hashlib.sha256()
    for file in read:
        with suppress(OSError), open(file, "rb") as stream:
            digest.update(os.fsencode(file) + hashlib.file_digest(stream, "sha256").digest())
    endings: dict[str, set[str]] = {}
    for parts in (file.split(os.sep) for file in read):
        for start in range(max(len(parts) - _DEEPEST_INCLUDE, 0), len(parts)):
            endings.setdefault(parts[start], set()).add(os.sep.join(parts[start:]))
    for folder in sorted({*searched, *map(os.path.dirname, read)}):
        with suppress(OSError):
            names = (ending for name in os.listdir(folder) for ending in endings.get(name, ()))
            found = sorted(name for name in names if os.path.isfile(os.path.join(folder, name)))
            digest.update(json.dumps([folder, found]).encode())
    return digest.hexdigest()


def _store(path: Path, data: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with NamedTemporaryFile(dir=path.parent, suffix=".partial", delete=False) as partial:
        partial.write(data)
    os.replace(partial.name, path)
    kept = 0
    for (_, size), entry in sorted(((_stamp(str(one)), one) for one in path.parent.iterdir()), reverse=True):
        kept += size
        if kept > MOST_BYTES:
            entry.unlink(missing_ok=True)
