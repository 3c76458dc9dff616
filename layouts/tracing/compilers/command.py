"""The user's own compile command, less all that would write a file or choose what is made."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...core.errors import LayoutError
from ...core.wording import all_of, either, quoted
from ...hardware.arch import Arch
from ...syntax.source import decode
from .nvcc import target_of
from .tools import NoCompiler, nvidia_tool

DATABASE = "compile_commands.json"
_LAUNCHERS = ("ccache", "sccache", "distcc")
_COMPILER = re.compile(r"(?:(nvcc)|hipcc|(?:amd)?clang(?:\+\+)?)(?:-[\d.]+)?(?:\.exe|\.bin|\.pl)?")
_SOURCE = re.compile(r"[^-].*\.(?:cpp|cc|cxx|c\+\+|C|c|hip|cu|cuh|hpp|h)")
_LINKED = re.compile(r"[^-].*\.(?:o|obj|a|lib|so(?:\.\d+)*)")
_MOST_RESPONSE_FILES = 16

# Each pattern is of an option's name. The value of those that have one is the next word, or follows a '='.
_KEPT_WITH_VALUE = re.compile(
    r"-(?:[IDULxB]|include|imacros|isystem|iquote|idirafter|isysroot|include-pch|mllvm|target|ccbin|std|X[\w-]+)"
    r"|--(?:sysroot|pre-include|include-path|system-include|define-macro|compiler-(?:bindir|options)|std|x)"
)
_DROPPED_WITH_VALUE = re.compile(
    r"-(?:o|M[FTQJ]|odir|keep-dir|time|code|rdc|t|dependency-file|dumpdir|fdevice-time-trace)"
    r"|--(?:output(?:-file|-directory)?|dependency-(?:output|target-name)|keep-dir|time|gpu-code|threads"
    r"|relocatable-device-code)|--?serialize-diagnostics"
)
_DROPPED = re.compile(
    r"-(?:[cSEGv]|M|MM|MM?D|M[PG]|###|dc|dw|dlink|dlto|ptx|cubin|fatbin|cuda|lib|run|shared|lineinfo|emit-llvm"
    r"|o(?!bj|pt|ffload).+|M[FTQJ].+|l.+|W[lp],(?:-M|(?<=l,)).*|g(?:\d|gdb\d?|split-dwarf.*|line-.*)?"
    r"|f(?:syntax-only|gpu-rdc|lto.*|offload-lto.*|time-trace.*|proc-stat-report.*|stack-usage|test-coverage"
    r"|save-optimization-record.*|optimization-record-.*|crash-diagnostics.*|module-output.*))"
    r"|--?(?:save-(?:temps|stats).*|keep|dryrun|coverage)"
    r"|--(?:compile|ptx|cubin|fatbin|cuda|run|shared|genco|hip-link|device-(?:c|w|debug|link)"
    r"|(?:cuda|offload)-(?:host|device)-only|generate-(?:line-info|(?:nonsystem-)?dependencies.*))"
)
_TARGETS = re.compile(
    r"--(?:offload-arch|cuda-gpu-arch|amdgpu-target|gpu-architecture|generate-code|gencode)|-arch|-gencode"
)


@dataclass(frozen=True)
class CompileCommand:
    compiler: str  # Its path.
    options: tuple[str, ...]  # Without the source and the targets.
    source: str  # As the command names it.
    folder: str  # Where it runs.
    targets: tuple[str, ...] = ()  # Only the first is compiled for.
    is_nvcc: bool = False

    @property
    def path(self) -> str:
        return os.path.normpath(os.path.join(self.folder, self.source))

    @property
    def words(self) -> list[str]:
        """The compiler and its options, for one target."""
        option = "-arch" if self.is_nvcc else "--offload-arch"
        return [self.compiler, *self.options, *(f"{option}={target}" for target in self.targets[:1])]

    def for_arch(self, arch: Arch | None) -> CompileCommand:
        """For one of its own targets, as it spells that, or for another."""
        if arch is None:
            return self
        if self.is_nvcc and arch.vendor != "NVIDIA":
            raise LayoutError(f"nvcc does not compile for {arch.name}; leave the target out")
        own = (one for one in self.targets if re.match(rf"{arch.name}(?:[af]?$|:)", one))
        return replace(self, targets=(next(own, target_of(arch)),))


def read_command(
    words: Sequence[str] | str, folder: str | Path = ".", file: str | None = None
) -> CompileCommand:
    """`file` chooses among several sources."""
    folder = os.path.abspath(folder)
    given = _split(words) if isinstance(words, str) else [*map(os.fspath, words)]
    while given and Path(given[0]).name in _LAUNCHERS:
        del given[0]
    if not given:
        raise LayoutError("the compile command is empty; give one such as hipcc -O3 -Iinclude -c gemm.cpp")
    kind = _COMPILER.fullmatch(Path(given[0]).name)
    if not kind:
        raise LayoutError(f"a compile command starts with hipcc, clang or nvcc, not {quoted(given[0])}")
    options, sources, targets = list[str](), list[str](), list[str]()
    rest = _expanded(given[1:], folder)
    for word in rest:
        name, joined, value = word.partition("=")
        if _TARGETS.fullmatch(name):
            targets += _targets(value if joined else next(rest, ""))
        elif _DROPPED_WITH_VALUE.fullmatch(name):
            if not joined:
                next(rest, None)
        elif _KEPT_WITH_VALUE.fullmatch(word):
            pair = [word, next(rest, "")]
            if not _writes_through(*pair):
                options += pair
        elif _SOURCE.fullmatch(word):
            sources.append(word)
        elif not (_DROPPED.fullmatch(word) or _LINKED.fullmatch(word) or _writes_through(name, value)):
            options.append(word)
    source = _one_source(sources, folder, file)
    compiler = _found(given[0], folder)
    return CompileCommand(compiler, tuple(options), source, folder, (*dict.fromkeys(targets),), bool(kind[1]))


def _writes_through(option: str, value: str) -> bool:
    """Whether an option only hands another program one that is dropped, or ends the sources of a -x."""
    hands_on = option.startswith("-X") or option == "--compiler-options"
    is_dropped = bool(_DROPPED.fullmatch(value)) and value != "-v"
    return (hands_on and is_dropped) or (option, value) == ("-x", "none")


def _targets(value: str) -> list[str]:
    if virtual := re.search(r"compute_(\d+[af]?)", value):
        return [f"sm_{virtual[1]}"]
    return [one for one in re.split(r"[,;]", value) if one]


def _split(text: str) -> list[str]:
    try:
        return shlex.split(text.replace("\\\n", " "))
    except ValueError as error:
        raise LayoutError(f"the compile command cannot be split into words: {str(error).lower()}") from None


def _text_of(path: Path) -> str:
    try:
        return decode(path.read_bytes(), str(path))
    except OSError as error:
        raise LayoutError(f"cannot read {path}: {error.strerror}") from None


def _expanded(words: Sequence[str], folder: str) -> Iterator[str]:
    """With each response file's words in its place."""
    waiting, opened = list(reversed(words)), 0
    while waiting:
        word = waiting.pop()
        if word in ("--options-file", "-optf") and waiting:
            word = f"@{waiting.pop()}"
        if not (response := re.fullmatch(r"(?:@|--options-file=|-optf=)(.+)", word)):
            yield word
            continue
        opened += 1
        if opened > _MOST_RESPONSE_FILES:
            raise LayoutError(f"the command has more response files than the limit of {_MOST_RESPONSE_FILES}")
        waiting += reversed(_split(_text_of(Path(folder, response[1]))))


def _one_source(sources: Sequence[str], folder: str, file: str | None) -> str:
    if not sources:
        raise LayoutError("the command compiles no source; add the file, such as gemm.cpp")
    meant = [one for one in sources if file is None or _is_named(Path(folder, one), file)]
    if not meant:
        raise LayoutError(f"the command compiles {all_of(sources)}, and not {file}")
    if meant[1:]:
        raise LayoutError(f"the command compiles several files; put {either(meant)} before the --")
    if not Path(folder, meant[0]).is_file():
        raise LayoutError(f"there is no file {Path(folder, meant[0])}")
    return meant[0]


def _is_named(path: Path, file: str) -> bool:
    """Whether `file` is its path or, if there is no such file here, the end of its path."""
    if os.path.exists(file):
        return os.path.realpath(file) == os.path.realpath(path)
    parts = Path(file).parts
    return Path(os.path.normpath(path)).parts[-len(parts) :] == parts


def _found(compiler: str, folder: str) -> str:
    path = shutil.which(os.path.join(folder, compiler) if os.sep in compiler else compiler)
    if not (path := path or (nvidia_tool("nvcc") if compiler == "nvcc" else None)):
        raise NoCompiler(
            f"there is no {compiler} here. Run the check where the kernel is built, with --json; "
            "that report opens on any machine"
        )
    return os.path.abspath(path)


def database_entry(database: str | Path, file: str) -> tuple[CompileCommand, int]:
    """The first command for a file in a compile_commands.json or its folder, and how many it has."""
    path = Path(database, DATABASE) if Path(database).is_dir() else Path(database)
    try:
        entries = [
            (path.parent / entry["directory"], entry["file"], entry.get("arguments") or entry["command"])
            for entry in json.loads(_text_of(path))
        ]
        name = Path(file).name
        found = [
            entry for entry in entries if Path(entry[1]).name == name and _is_named(entry[0] / entry[1], file)
        ]
        paths = [*dict.fromkeys(os.path.realpath(folder / own) for folder, own, _ in found)]
        if len(paths) == 1:
            return read_command(found[0][2], found[0][0], paths[0]), len(found)
    except LayoutError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        raise LayoutError(f"{path} is no list of compile commands, as CMake and Bear write them") from None
    if paths:
        raise LayoutError(f"{path} has {len(paths)} files called {file}; give {either(paths[:4])}")
    header = (
        "; a header has none, so name a source that includes it" if re.search(r"\.(cu)?h(pp)?$", file) else ""
    )
    raise LayoutError(f"{path} has no command for {file}{header}")
