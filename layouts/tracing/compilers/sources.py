"""Compiling the user's files in a folder of our own, whichever the compiler is."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ...core.errors import LayoutError
from ...core.limits import TEXT_BYTES
from ...core.wording import quoted
from ...syntax.source import decode
from .absent_libraries import AbsentLibraries
from .cache import Made, cached
from .lds_variables import Variable
from .tools import CompileError

_MOST_TRIES = 20
_LINE_MARKER = re.compile(r'^# \d+ "([^"<][^"]*)"', re.MULTILINE)  # It names each file that was read.
_INSTANCE = re.compile(r"[A-Za-z_][\w:]*(<[\w\s:,<>*()+-]*>)?")


class Compiled(NamedTuple):
    listing: str  # PTX, or AMD's assembly.
    preprocessed: str
    notes: tuple[str, ...] = ()
    variables: tuple[Variable, ...] = ()  # Those in LDS. PTX names its own.


@dataclass(frozen=True)
class Unit:
    """Files to compile. They are copied to a folder of their own, so nothing is written beside them."""

    files: Mapping[str, str]  # The first is the one that is compiled.
    options: Sequence[str] = ()
    folder: str | None = None  # Where relative paths in `options` start.
    compiler: str | None = None
    ending: str = field(default="", repr=False)  # Code of ours, to follow the first file.

    def with_instance(self, name: str) -> Unit:
        """So that a kernel that nothing launches, such as an instance of a template, is compiled."""
        if not _INSTANCE.fullmatch(name):
            raise LayoutError(f"{quoted(name)} is not the name of a kernel, such as gemm<128, 64>")
        return replace(self, ending=f"\nvoid* tilescope_kernel = (void*)&{name};\n")


# From a compiler with its options, a source, and the folder to run in: the result, or what it complained of.
Attempt = Callable[[list[str], Path, str | Path], Compiled | str]


def read_sources(paths: Iterable[str]) -> dict[str, str]:
    """The text of each file that can be read."""
    texts = {}
    for path in paths:
        with suppress(OSError, LayoutError), open(path, "rb") as stream:
            texts[path] = decode(stream.read(TEXT_BYTES))
    return texts


def user_options(define: Mapping[str, str], include: Sequence[str]) -> list[str]:
    for name, value in define.items():
        # nvcc and hipcc pass these on through a shell.
        if not re.fullmatch(r"[A-Za-z_]\w*", name) or not re.fullmatch(r"[\w \t.:<>()*/+&|!=%?-]*", value):
            raise LayoutError(
                f"{quoted(f'{name}={value}')} cannot go to the compiler; define it in the source"
            )
    for folder in include:
        if re.search(r'["$`\\,\n]', Path(folder).resolve().as_posix()):
            raise LayoutError(
                f"no compiler can take the folder {quoted(folder)}, for a character in its path"
            )
    folders = (f"-I{Path(folder).resolve()}" for folder in include)
    return [*folders, *(f"-D{name}={value}" for name, value in define.items())]


def _copies(files: Mapping[str, str]) -> dict[str, str]:
    """Each file's place in the folder. A header keeps its own name, so that it can be included."""
    first, *others = files
    places = {first: "unit.cu"}
    for name in others:
        path = PurePath(name)
        places[name] = path.name if path.is_absolute() or ".." in path.parts else path.as_posix()
    return {name: place for name, place in places.items() if place not in ("", ".", "..")}


def compile_unit(unit: Unit, compiler: str, result: str, attempt: Attempt) -> Compiled:
    """`result` names what `attempt` makes, for the cache."""

    def make() -> Made:
        compiled = _compiled(unit, compiler, attempt)
        return Made(compiled, _LINE_MARKER.findall(compiled.preprocessed))

    step = [result, [*unit.files.items()], unit.ending]
    listing, preprocessed, notes, variables = cached([compiler, *unit.options], unit.folder, step, make)
    return Compiled(listing, preprocessed, tuple(notes), tuple(Variable(*one) for one in variables))


def _compiled(unit: Unit, compiler: str, attempt: Attempt) -> Compiled:
    places, main = _copies(unit.files), next(iter(unit.files))
    with TemporaryDirectory(prefix="tilescope-") as name:
        folder = Path(name).resolve()
        absent, source = AbsentLibraries(unit.files[main]), folder / "source" / places[main]
        for file, place in places.items():
            _write(folder / "source" / place, unit.files[file])

        def named(output: str) -> str:
            for file, place in places.items():
                shown = file.replace("\\", "/").replace('"', "'")
                output = output.replace(str(folder / "source" / place), shown)
            return output

        for _ in range(_MOST_TRIES):
            _write(source, absent.text + unit.ending)
            for header, stand_in in absent.headers.items():
                _write(folder / "absent" / header, stand_in)
            made = attempt([compiler, *unit.options, f"-I{folder / 'absent'}"], source, unit.folder or folder)
            if isinstance(made, Compiled):
                return made._replace(listing=named(made.listing), notes=absent.notes)
            error = CompileError(named(made), unit.files)
            if not absent.work_around(error, main):
                break
    raise error


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8", "replace")
