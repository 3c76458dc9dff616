"""Checking a unit by its own compile command: the layouts in its types, and one block of a kernel, traced."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...core.errors import LayoutError, MissingOption
from ...core.wording import all_of, plural, quoted
from ...hardware.arch import find_arch
from ...tracing.compilers.calls import Uses
from ...tracing.compilers.command import CompileCommand, database_entry, read_command
from ...tracing.compilers.sources import Unit, read_sources
from ...tracing.compilers.units import Progress, assembly_of, uses_in
from ...tracing.launch import MissingArguments
from ...tracing.symbols import Signature, choices, matching, plain_name, signatures
from .ck_gemms import add_gemms
from .ck_windows import add_loose, add_windows, window_uses
from .cute_partitions import add_partitions
from .declared import Findings
from .entry import check_request, request_of
from .report import CheckedKernel
from .request import CheckRequest

EVIDENCE = (
    "The layouts and memories are the types that your compiler gave the unit, and their conflicts are "
    "computed from those. Nothing was run on a GPU."
)
_INNER = re.compile(r"<.*?(\w+)<")  # The first template among a template's arguments.
# CK's host headers bring these kernels into any unit.
_CK_HOUSEKEEPING = re.compile(r"_ZN(7ck_tile|2ck)L?\d+(flush_i?cache|set_buffer_value)[EI]")
_ENTRIES = ("kentry", "device_kernel", "Kernel")  # Libraries' kernels, which only call the real one.


def check_command(
    command: Sequence[str] | str | Path,
    *,
    file: str | Path | None = None,
    folder: str | Path = ".",
    progress: Callable[[str], None] = lambda step: None,
    **options: Any,
) -> CheckedKernel:
    """Check the unit that a hipcc, clang or nvcc command compiles: CK's windows and CuTe's partitions.

    `command` runs in `folder`, and writes nothing there. A Path is a compile_commands.json or its folder, in
    which `file` is looked up. The options are those of `check`; with `kernel`, `block` or `args`, and for a
    unit that has neither CK nor CuTe, one block is traced too. `progress` is told each step as it starts.
    """
    notes = []
    if not isinstance(command, Path):
        read = read_command(command, folder, None if file is None else str(file))
    elif file is None:
        raise LayoutError("say which file's command to take from the compile commands")
    else:
        read, count = database_entry(command, str(file))
        notes += [f"The file has {count} compile commands, and this is the first."] if count > 1 else []
    request = request_of(Path(read.path), **options)
    if request.arch is None and read.targets[1:]:
        notes.append(f"The command is for {all_of(read.targets)}; this is {read.targets[0]}.")
    added = [*(f"-D{name}={value}" for name, value in request.define.items())]
    added += (f"-I{Path(one).resolve()}" for one in request.include[1:])
    kernel = _checked(
        request, replace(read.for_arch(request.arch), options=(*read.options, *added)), progress
    )
    kernel.notes += notes
    callers = (path for access in kernel.accesses for one in access.apart() for path, _ in one.callers)
    kernel.sources |= read_sources({*kernel.files, *callers} - kernel.sources.keys())
    return kernel


def _checked(request: CheckRequest, command: CompileCommand, progress: Progress) -> CheckedKernel:
    unit = uses_in(command, progress)
    kernels = signatures(unit.kernels)
    names = _names(kernels)
    having = sorted({kernel for use in unit.uses for call in use.calls for kernel in call.kernels})
    wanted = _meant(kernels, names, request.kernel) if request.kernel else having
    if not set(wanted) & set(having):
        wanted = wanted if request.kernel else _beside_housekeeping(kernels, names, Path(command.source).name)
        if len(wanted) == 1:
            request = replace(request, kernel=unit.kernels[wanted[0]])
        return _traced(request, command, unit, progress)
    progress("Counting conflicts")
    declared = _declared(unit, names, wanted, Path(command.source).name)
    if wanted[1:]:
        own = [names[index] for index in wanted]
        if request.has_launch:
            raise MissingOption(
                f"{len(own)} kernels could be traced; choose from {', '.join(own)}", "kernel", own
            )
        return declared
    if not request.has_launch and not request.kernel:
        return declared
    try:
        traced = _traced(replace(request, kernel=unit.kernels[wanted[0]]), command, unit, progress)
    except MissingArguments as missing:
        if request.has_launch:
            raise
        declared.notes.append(
            f"No block was traced, since that needs {all_of(need.name for need in missing.needs)}."
        )
        return declared
    traced.accesses += (one for one in declared.accesses if one.declared)
    traced.products += declared.products
    traced.tiles += declared.tiles
    traced.warnings += declared.warnings
    traced.kernels, traced.evidence = names, f"{traced.evidence} {EVIDENCE}"
    return traced


def _names(kernels: Sequence[Signature]) -> list[str]:
    """A name for each kernel that means only it. A library's entry goes by the kernel inside it."""
    inner = [
        found[1] if plain_name(one.symbol) in _ENTRIES and (found := _INNER.search(one.name)) else ""
        for one in kernels
    ]
    return [
        (name if inner.count(name) == 1 else f"{name}#{number}") if name else short
        for number, (name, short) in enumerate(zip(inner, choices(kernels), strict=True), 1)
    ]


def _meant(kernels: Sequence[Signature], names: Sequence[str], wanted: str) -> list[int]:
    """The kernels that a name means; none for an instance that nothing launches, which tracing makes."""
    found = [index for index, name in enumerate(names) if wanted in (name, name.partition("#")[0])]
    found = found or [kernels.index(one) for one in matching(kernels, wanted)]
    if not found and names and "<" not in wanted:
        raise MissingOption(
            f"no kernel is called {quoted(wanted)}; choose from {', '.join(names)}", "kernel", names
        )
    return found


def _beside_housekeeping(kernels: Sequence[Signature], names: Sequence[str], file: str) -> list[int]:
    """The one kernel to trace in a CK unit that has no tile window. In any other unit, the tracer chooses."""
    own = [index for index, one in enumerate(kernels) if not _CK_HOUSEKEEPING.match(one.symbol)]
    if not own:
        raise MissingOption(
            f"{file} compiles to no kernel of its own. If it has only host code, check the file that "
            "launches the kernel: in CK, that is often in a folder of instances, or is generated. If its "
            "kernel is a template that nothing launches, name an instance, such as gemm<128, 64>",
            "kernel",
        )
    if len(own) == len(kernels):
        return []
    if own[1:]:
        options = [names[index] for index in own]
        problem = (
            f"the kernels of {file} use no tile window, so one is traced; choose from {', '.join(options)}"
        )
        raise MissingOption(problem, "kernel", options)
    return own


def _declared(unit: Uses, names: Sequence[str], chosen: Sequence[int], file: str) -> CheckedKernel:
    found = Findings(find_arch(unit.target), names, chosen)
    windows = window_uses(unit.uses, found)
    add_windows(windows, found)
    add_loose(unit, windows, found)
    add_gemms(unit.uses, windows, found)
    add_partitions(unit.uses, found)
    for use in unit.uses:
        if use.name.startswith("_Z") and (calls := found.reached(use.calls)):
            found.unread(calls[0], "a type", "no demangler here knows its name; put llvm-cxxfilt on PATH")
    if chosen[1:]:
        found.notes.append(
            f"This covers {plural(len(chosen), 'kernel')}. Name one to see it alone, or to trace it."
        )
    return CheckedKernel(
        name=file if chosen[1:] else names[chosen[0]],
        arch=found.arch.name,
        accesses=found.accesses,
        products=found.products,
        tiles=found.tiles,
        warnings=list(dict.fromkeys(found.warnings)),
        notes=list(dict.fromkeys(found.notes)),
        evidence=EVIDENCE,
        kernels=list(names),
    )


def _traced(request: CheckRequest, command: CompileCommand, unit: Uses, progress: Progress) -> CheckedKernel:
    request = replace(request, arch=find_arch(unit.target))
    if command.is_nvcc or unit.target.startswith("gfx"):
        from . import of_cuda, of_hip

        progress("Compiling it for the trace, and tracing a block")
        options = [f"-I{Path(command.path).parent}", *command.words[1:]]
        check_unit = of_cuda.check_unit if command.is_nvcc else of_hip.check_unit
        return check_unit(request, Unit(request.files, options, command.folder, command.compiler))
    listing = assembly_of(command, progress)
    progress("Tracing a block")
    return check_request(replace(request, files={"listing": listing}, define={}))
