"""CUDA source to PTX."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ...core.errors import LayoutError
from ...core.installing import EXTRAS, pip_command
from ...core.wording import quoted
from ...hardware.arch import Arch
from .absent_libraries import AbsentLibraries
from .cache import Made, cached
from .tools import CompileError, NoCompiler, nvidia_tool, run_tool

_OPTIONS = ("-std=c++20", "--expt-relaxed-constexpr", "--extended-lambda", "-w")
_MOST_TRIES = 20
_LINE_MARKER = re.compile(r'^# \d+ "([^"<][^"]*)"', re.MULTILINE)  # It names each file that was read.
_INSTANCE = re.compile(r"[A-Za-z_][\w:]*(<[\w\s:,<>*()+-]*>)?")


class Compiled(NamedTuple):
    ptx: str
    preprocessed: str
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Unit:
    """Files to compile. They are copied to a folder of their own, so nothing is written beside them."""

    files: Mapping[str, str]  # The first is the one that is compiled.
    options: Sequence[str] = ()
    folder: str | None = None  # Where relative paths in `options` start.
    nvcc: str | None = None
    ending: str = field(default="", repr=False)  # Code of ours, to follow the first file.

    def with_instance(self, name: str) -> Unit:
        """So that a kernel that nothing launches, such as an instance of a template, is compiled."""
        if not _INSTANCE.fullmatch(name):
            raise LayoutError(f"{quoted(name)} is not the name of a kernel, such as gemm<128, 64>")
        return replace(self, ending=f"\nvoid* tilescope_kernel = (void*)&{name};\n")


def target_of(arch: Arch) -> str:
    """With the instructions that only that very chip has."""
    return arch.name + ("a" if arch.sm >= 90 else "")


def options_for(arch: Arch, define: Mapping[str, str], include: Sequence[str]) -> list[str]:
    for name, value in define.items():
        # nvcc passes these on through a shell.
        if not re.fullmatch(r"[A-Za-z_]\w*", name) or not re.fullmatch(r"[\w \t.:<>()*/+&|!=%?-]*", value):
            raise LayoutError(
                f"{quoted(f'{name}={value}')} cannot go to the compiler; define it in the source"
            )
    for folder in include:
        if re.search(r'["$`\\,\n]', Path(folder).resolve().as_posix()):
            raise LayoutError(f"nvcc cannot take the folder {quoted(folder)}, for a character in its path")
    folders = (f"-I{Path(folder).resolve()}" for folder in include)
    return [
        f"-arch={target_of(arch)}",
        *_OPTIONS,
        *folders,
        *(f"-D{name}={value}" for name, value in define.items()),
    ]


def _copies(files: Mapping[str, str]) -> dict[str, str]:
    """Each file's place in the folder. A header keeps its own name, so that it can be included."""
    first, *others = files
    places = {first: "unit.cu"}
    for name in others:
        path = PurePath(name)
        places[name] = path.name if path.is_absolute() or ".." in path.parts else path.as_posix()
    return {name: place for name, place in places.items() if place not in ("", ".", "..")}


def compile_ptx(unit: Unit) -> Compiled:
    nvcc = unit.nvcc or nvidia_tool("nvcc")
    if not nvcc:
        raise NoCompiler(
            "checking CUDA source needs nvcc, and there is none on PATH. NVIDIA's wheels have one, which "
            f"needs g++:\n  {pip_command('install', *EXTRAS['cuda'])}\nPTX needs no compiler: make it with "
            "nvcc -ptx -lineinfo, and check that"
        )

    def make() -> Made:
        compiled = _compiled(unit, nvcc)
        return Made(compiled, _LINE_MARKER.findall(compiled.preprocessed))

    step = ["ptx", [*unit.files.items()], unit.ending]
    ptx, preprocessed, notes = cached([nvcc, *unit.options], unit.folder, step, make)
    return Compiled(ptx, preprocessed, tuple(notes))


def _compiled(unit: Unit, nvcc: str) -> Compiled:
    places, main = _copies(unit.files), next(iter(unit.files))
    with TemporaryDirectory(prefix="tilescope-") as name:
        folder = Path(name).resolve()
        absent = AbsentLibraries(unit.files[main])
        for file, place in places.items():
            _write(folder / "source" / place, unit.files[file])

        def named(output: str) -> str:
            for file, place in places.items():
                output = output.replace(
                    str(folder / "source" / place), file.replace("\\", "/").replace('"', "'")
                )
            return output

        command = [
            nvcc,
            *unit.options,
            f"-I{folder / 'absent'}",
            "-ptx",
            "-lineinfo",
            "--keep",
            f"--keep-dir={folder}",
        ]
        command += [str(folder / "source" / "unit.cu"), "-o", str(folder / "unit.ptx")]
        for _ in range(_MOST_TRIES):
            _write(folder / "source" / "unit.cu", absent.text + unit.ending)
            for header, stand_in in absent.headers.items():
                _write(folder / "absent" / header, stand_in)
            passed, output = run_tool(command, unit.folder or folder)
            if passed:
                ptx, preprocessed = (
                    next(folder.glob(end)).read_text(errors="replace") for end in ("unit.ptx", "*.ii")
                )
                return Compiled(named(ptx), preprocessed, absent.notes)
            error = CompileError(named(output), unit.files)
            if not absent.work_around(error, main):
                break
    raise error


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8", "replace")
