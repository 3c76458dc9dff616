"""Compiling the user's files in a folder of our own, whichever the compiler is."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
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
from .overlay import make_overlay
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


def _include_folders(unit: Unit) -> dict[str, str]:
    """The absolute path of each option that is written as -Ifolder."""
    options = (one for one in unit.options if one.startswith("-I") and one[2:])
    return {one: os.path.abspath(os.path.join(unit.folder or "", one[2:])) for one in options}


def _own_text(unit: Unit, file: str) -> str | None:
    """Of a given file, or of a header in an -I folder."""
    if file in unit.files:
        return unit.files[file]
    is_own = any(Path(file).is_relative_to(folder) for folder in _include_folders(unit).values())
    return read_sources([file]).get(file) if is_own else None


def _compiled(unit: Unit, compiler: str, attempt: Attempt) -> Compiled:
    places, main = _copies(unit.files), next(iter(unit.files))
    absent, includes = AbsentLibraries(partial(_own_text, unit)), _include_folders(unit)
    with TemporaryDirectory(prefix="tilescope-") as name:
        folder = Path(name).resolve()
        source = folder / "source" / places[main]

        def named(output: str, overlay: Path) -> str:
            for file, place in places.items():
                shown = file.replace("\\", "/").replace('"', "'")
                output = output.replace(str(folder / "source" / place), shown)
            return output.replace(str(overlay), "")

        for number in range(_MOST_TRIES):
            for file, place in places.items():
                text = absent.texts.get(file, unit.files[file])
                _write(folder / "source" / place, text + unit.ending if file == main else text)
            for header, stand_in in absent.headers.items():
                _write(folder / "absent" / header, stand_in)
            options, overlay = unit.options, folder / f"overlay{number}"
            if changed := {file: text for file, text in absent.texts.items() if file not in unit.files}:
                make_overlay(overlay, changed, includes.values())
                options = [f"-I{overlay}{includes[one]}" if one in includes else one for one in options]
            made = attempt([compiler, *options, f"-I{folder / 'absent'}"], source, unit.folder or folder)
            if isinstance(made, Compiled):
                listing, preprocessed = named(made.listing, overlay), named(made.preprocessed, overlay)
                return made._replace(listing=listing, preprocessed=preprocessed, notes=absent.notes)
            error = CompileError(named(made, overlay), unit.files, list(absent.headers))
            if not absent.work_around(error):
                break
    raise error


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8", "replace")
