"""Running the user's compile command in a folder of our own, for a unit's uses or its assembly."""

from __future__ import annotations

import json
import os
import re
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ...core.errors import LayoutError
from ..trace import Place
from .cache import Made, cached, prerequisites
from .calls import CallGraph, Uses, is_plumbing, issues_instructions
from .command import CompileCommand
from .llvm_ir import Emitted, Module
from .tools import CompileError, run_tool

Progress = Callable[[str], None]  # It is told each step as that starts.

_DEVICE_ONLY = ("--cuda-device-only", "-c", "-S", "-gline-tables-only", "-w", "-fno-crash-diagnostics")
_UNOPTIMISED_IR = ("-emit-llvm", "-Xclang", "-disable-llvm-passes")
# nvcc inlines what CuTe marks so even under -G, and the calls are what is wanted.
_NO_FORCED_INLINING = "#undef __forceinline__\n#define __forceinline__ inline\n"
_NOWHERE = Place("", 0)
_PTX_FUNCTION = re.compile(r"(?:\.\w+ )*\.(entry|func)\s+(?:\([^)]*\)\s*)?([\w$]+)")
_PTX_CALLEE = re.compile(r"\s*call[.\w]*\s+(?:\([^)]*\)\s*,\s*)?([\w$]+)")
_PTX_FILE = re.compile(r'\s*\.file\s+(\d+)\s+"([^"]*)"')


def _run(command: CompileCommand, words: Sequence[str | Path]) -> str:
    try:
        passed, output = run_tool(words, command.folder)
    except OSError as error:
        raise LayoutError(f"cannot run {words[0]} in {command.folder}: {error.strerror}") from None
    if not passed:
        raise CompileError(output, {})
    return output


def _listing_headers(command: CompileCommand, rule: Path) -> list[str]:
    if command.is_nvcc:
        return ["-MD", "-MF", str(rule)]
    # clang's driver passes -MD only to the host's compile.
    own = ("-dependency-file", str(rule), "-MT", "unit", "-sys-header-deps")
    return [word for option in own for word in ("-Xclang", option)]


def _compiled(command: CompileCommand, step: str, read: Callable[[Path, list[str]], Any]) -> Any:
    """What `read` gives, from a scratch folder and the options that list the headers there."""

    def make() -> Made:
        with TemporaryDirectory(prefix="tilescope-") as name:
            rule = Path(name, "unit.d")
            value = json.loads(json.dumps(read(Path(name), _listing_headers(command, rule))))
            return Made(value, [command.source, *prerequisites(rule.read_text("utf-8", "surrogateescape"))])

    return cached(command.words, command.folder, [step, command.source], make)


def uses_in(command: CompileCommand, progress: Progress) -> Uses:
    def read(folder: Path, listing_headers: list[str]) -> Uses:
        progress(f"Compiling {Path(command.source).name}")
        ask = _ask_nvcc if command.is_nvcc else _ask_clang
        graph, emitted = ask(command, folder, listing_headers, progress)
        uses = graph.uses(command.compiler, emitted.by_function)
        return Uses(graph.target, list(graph.kernels.values()), uses, emitted.loose)

    return Uses.of_json(_compiled(command, "uses", read))


def assembly_of(command: CompileCommand, progress: Progress) -> str:
    """What clang or hipcc makes of the unit for its GPU, with line tables: AMD's assembly, or PTX."""

    def read(folder: Path, listing_headers: list[str]) -> str:
        progress(f"Compiling {Path(command.source).name} to assembly")
        _run(
            command,
            [*command.words, *_DEVICE_ONLY, *listing_headers, command.source, "-o", folder / "unit.s"],
        )
        return (folder / "unit.s").read_text("utf-8", "replace")

    return str(_compiled(command, "assembly", read))


def _ask_clang(
    command: CompileCommand, folder: Path, listing_headers: list[str], progress: Progress
) -> tuple[CallGraph, Emitted]:
    ir, marked, assembly = folder / "unit.ll", folder / "marked.ll", folder / "unit.s"
    _run(
        command, [*command.words, *_DEVICE_ONLY, *_UNOPTIMISED_IR, *listing_headers, command.source, "-o", ir]
    )
    progress("Reading its types")
    module = Module(ir)
    module.graph.target = module.graph.target or _planned_target(command, assembly)
    issuing = [number for number, symbol in module.graph.wanted().items() if issues_instructions(symbol)]
    if not issuing:
        return module.graph, Emitted({}, [])
    module.write_marked(issuing, marked)
    ir.unlink()
    progress("Optimising it, to see each access's width")
    _run(command, [*_back_end(command, assembly), "-o", assembly, "-x", "ir", marked])
    return module.graph, module.emitted(assembly)


def _plan(command: CompileCommand, output: Path) -> str:
    """The programs that the driver would run to make assembly, a line for each."""
    return _run(command, [*command.words, *_DEVICE_ONLY, command.source, "-o", output, "-###"])


def _planned_target(command: CompileCommand, output: Path) -> str:
    """IR names its target only on functions, and a unit of host code and templates has none."""
    target = re.search(r'"-target-cpu" "(gfx\w+|sm_\w+)"', _plan(command, output))
    if not target:
        raise LayoutError(f"the command does not compile {command.source} for a GPU; add -x hip or -x cuda")
    return target[1]


def _back_end(command: CompileCommand, output: Path) -> list[str]:
    """The compiler proper, with each option that the driver would give it but for its input and output."""
    plan = _plan(command, output)
    jobs = (shlex.split(line) for line in plan.splitlines() if '"-cc1"' in line and "amdgcn" in line)
    job = iter(next(jobs, ()))
    kept = []
    for word in job:
        if word in ("-o", "-x", "-mlink-builtin-bitcode"):  # The libraries are in the IR already.
            next(job, None)
        else:
            kept.append(word)
    if not kept:
        raise CompileError(plan, {})
    return kept[:-1]


def _ask_nvcc(
    command: CompileCommand, folder: Path, listing_headers: list[str], progress: Progress
) -> tuple[CallGraph, Emitted]:
    header, ptx = folder / "calls.h", folder / "unit.ptx"
    header.write_text(_NO_FORCED_INLINING)
    own = ["-ptx", "-G", "-w", "-include", str(header), "--keep", f"--keep-dir={folder}", *listing_headers]
    _run(command, [*command.words, *own, command.source, "-o", ptx])
    progress("Reading its types")
    return _ptx_graph(ptx, command.folder), Emitted({}, [])


def _ptx_graph(path: Path, folder: str) -> CallGraph:
    with path.open(encoding="utf-8", errors="replace") as lines:
        named = (_PTX_FILE.match(line) for line in lines if ".file" in line)
        files = {found[1]: os.path.normpath(Path(folder, found[2])) for found in named if found}
    graph, function, place = CallGraph(), -1, _NOWHERE
    with path.open(encoding="utf-8", errors="replace") as lines:
        for line in lines:
            word = line.lstrip()[:5].rstrip()
            if word == ".loc":
                _, file, number, *_ = line.split()
                # nvcc still inlines the smallest functions, and does not say from which line.
                if not place.line or is_plumbing(place.file) or not is_plumbing(files.get(file, "")):
                    place = Place(files.get(file, ""), int(number))
            elif word in ("call", "call."):
                statement = line if ";" in line else line + next(lines, "")
                if callee := _PTX_CALLEE.match(statement):
                    graph.add_call(function, graph.number(callee[1]), place)
            elif word == ".targ":
                graph.target = line.split()[1].rstrip(",")
            elif line[0] == "." and (head := _PTX_FUNCTION.match(line)):
                function, place = graph.number(head[2]), _NOWHERE
                if head[1] == "entry":
                    graph.kernels[function] = head[2]
    return graph
