"""Finding NVIDIA's programs, running a compiler, and turning its complaint into an error at a line."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from ...core.errors import LayoutError, LimitError, Location
from ...core.wording import all_of

MOST_SECONDS = 1800
_DIAGNOSTIC = re.compile(
    r"^(?P<file>[^\n]+?)(?:\((?P<line>\d+)\)|:(?P<gnu_line>\d+)(?::(?P<column>\d+))?): "
    r"(?:fatal |catastrophic )?error(?: #[\w-]+)?: (?P<text>.*)",
    re.MULTILINE,
)
_MOST_SHOWN = 20  # Lines of a compiler's output.


class NoCompiler(LayoutError):
    """Source cannot be compiled here. The message says how to get a compiler."""


class CompileError(LayoutError):
    """`errors` has each of the compiler's errors at its line."""

    def __init__(self, output: str, sources: Mapping[str, str], absent: Sequence[str] = ()) -> None:
        """`absent` are the headers that were not found, and had a stand-in."""
        why = f"with {all_of(absent)} not found (give -I), and host code left out, " if absent else ""
        self.errors = [_error(found, sources) for found in _DIAGNOSTIC.finditer(output)]
        own = next((error for error in self.errors if error.location and error.location.text), None)
        if own and own is self.errors[0]:
            more = f" (and {len(self.errors) - 1} more)" if self.errors[1:] else ""
            super().__init__(f"{why}the compiler says: {own.problem}{more}", own.location)
        else:
            first = _DIAGNOSTIC.search(output)
            lines = output[first.start() if first else 0 :].strip().splitlines()[:_MOST_SHOWN]
            super().__init__(f"{why}the compiler says:\n" + "\n".join(line[:400] for line in lines))


def _error(found: re.Match[str], sources: Mapping[str, str]) -> LayoutError:
    line = int(found["line"] or found["gnu_line"])
    text = "".join(sources.get(found["file"], "").split("\n")[line - 1 : line])
    start = min(int(found["column"]) - 1, len(text)) if found["column"] else len(text) - len(text.lstrip())
    file = os.path.normpath(found["file"]) if found["file"] not in sources else found["file"]
    return LayoutError(found["text"], Location(file, line, start, len(text.rstrip()) - start, text))


def nvidia_tool(name: str) -> str | None:
    """The one on PATH, else the one beside nvcc, else that of NVIDIA's wheels."""
    nvcc, wheels = shutil.which("nvcc"), find_spec("nvidia")
    folders = [Path(nvcc).resolve().parent] if nvcc else []
    for root in (wheels and wheels.submodule_search_locations) or ():
        folders += [Path(root, "cu13", "bin"), Path(root, "cuda_nvcc", "bin")]
    return shutil.which(name) or shutil.which(name, path=os.pathsep.join(map(str, folders)))


def run_tool(
    command: Sequence[str | Path], folder: str | Path, seconds: int = MOST_SECONDS
) -> tuple[bool, str]:
    """Whether it succeeded, and what it printed. If it is interrupted, all that it started ends too."""
    import psutil

    with subprocess.Popen(
        command,
        cwd=folder,
        env=os.environ | {"LC_ALL": "C"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as process:
        try:
            output = process.communicate(timeout=seconds)[0]
        except BaseException as error:
            with suppress(psutil.Error):
                for child in psutil.Process(process.pid).children(recursive=True):
                    child.kill()
            process.kill()
            if isinstance(error, subprocess.TimeoutExpired):
                raise LimitError(f"{Path(command[0]).name} took more than the limit of {seconds} s") from None
            raise
    if process.returncode < 0:
        name, number = Path(command[0]).name, -process.returncode
        output += f"\n{name} was ended by signal {number}, as happens when memory or CPU time runs out."
    return process.returncode == 0, output
