"""Checking AMD's assembly."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from ...core.errors import LayoutError, MissingOption
from ...core.wording import all_of, quoted
from ...hardware.arch import Arch, find_arch
from ...syntax.amd import Assembly, Kernel, targets_of
from ...tracing import amd
from ...tracing.amd.code import Code
from ...tracing.amd.parameters import Uses, parameters_of
from ...tracing.launch import MOST_THREADS, NO_GRID, Launch, Parameter
from ...tracing.symbols import Signature, choices, chosen, signatures
from ...tracing.trace import SharedBuffer
from .explain import explain
from .lines import Lines
from .of_ptx import typed
from .report import CheckedKernel, Listing
from .request import CheckRequest

FAMILIES = ("cdna1", "cdna2", "cdna3", "cdna4", "rdna3", "rdna4")
TARGETS = "gfx908, gfx90a, gfx942, gfx950, gfx11 and gfx12"
NO_CARD = " Nothing here has run on an AMD card."
EVIDENCE = (
    "One workgroup was run on the CPU, with its addresses computed and its data only tagged. Loads land at "
    "once there, so a missing s_waitcnt is not found. The instructions and the bank rules follow AMD's "
    f"documents and others' measurements.{NO_CARD}"
)
_LDS = "LDS"


class Entry(NamedTuple):
    """A kernel of some assembly, ready to be launched."""

    kernel: Kernel
    code: Code
    signature: Signature
    parameters: list[Parameter]
    others: list[str]  # The names of all the text's kernels.
    is_triton: bool
    reads_grid: bool


def kernels_of(assembly: Assembly) -> list[Signature]:
    return signatures(list(assembly.kernels))


def entry_of(assembly: Assembly, wanted: str | None) -> Entry:
    kernels = kernels_of(assembly)
    signature = chosen(kernels, wanted)
    kernel = assembly.kernel(signature.symbol)
    code, is_python = Code(kernel), any(file.endswith(".py") for file in assembly.files.values())
    uses = Uses(kernel, code)
    parameters = parameters_of(kernel, uses, is_python)
    is_triton = any(parameter.hidden for parameter in parameters)
    if signature.types and len(signature.types) == len(parameters):
        parameters = list(map(typed, parameters, signature.types))
    return Entry(kernel, code, signature, parameters, choices(kernels), is_triton, uses.reads_grid)


def check_amd(request: CheckRequest) -> CheckedKernel:
    assembly = Assembly(_own_part(request), request.name)
    if not assembly.kernels:
        raise LayoutError(
            "the assembly has no .amdhsa_kernel, which says how a kernel starts; give the whole .s file that "
            "`hipcc -S --cuda-device-only -gline-tables-only` writes, or Triton's .amdgcn"
        )
    entry = entry_of(assembly, request.kernel)
    kernel = traced(request, entry, launch_of(request, entry), Lines(request.name))
    if request.name in kernel.files:
        kernel.sources = {request.name: request.text}
        kernel.notes.append(
            "The lines are the assembly's own. Compile with -gline-tables-only for those of the source."
        )
    return kernel


def _own_part(request: CheckRequest) -> str:
    parts = targets_of(request.text)
    if len(parts) == 1:
        return next(iter(parts.values()))
    if request.arch and request.arch.name in parts:
        return parts[request.arch.name]
    raise MissingOption(
        f"the text has code for {all_of(parts)}; choose one as the target", "arch", list(parts)
    )


def launch_of(request: CheckRequest, entry: Entry) -> Launch:
    """Triton always launches the largest workgroup that it allows."""
    kernel = entry.kernel
    required = kernel.required_block or ((kernel.most_threads,) if entry.is_triton else ())
    most = (kernel.most_threads,) if kernel.most_threads < MOST_THREADS else ()
    launch = request.launch(entry.parameters, required, most)
    if entry.reads_grid and not launch.grid:
        launch.notes.append(NO_GRID)
    return launch


def _arch(request: CheckRequest, kernel: Kernel) -> Arch:
    target, own = kernel.assembly.target or (request.arch.name if request.arch else ""), None
    if not target:
        raise MissingOption("the assembly has no .amdgcn_target; give its target, such as gfx942", "arch")
    with suppress(LayoutError):  # A generic target, such as gfx11-generic, runs on several chips.
        own = find_arch({"gfx9-4-generic": "gfx942"}.get(target, target.removesuffix("-generic")))
    if own is None or own.family not in FAMILIES:
        raise LayoutError(f"assembly for {quoted(target)} cannot be checked; that for {TARGETS} can")
    arch = request.arch or own
    if arch.family != own.family and (target, arch.family) != ("gfx9-4-generic", "cdna4"):
        raise LayoutError(
            f"this is assembly for {target}, which {arch.name} does not run; leave the target out"
        )
    arch.wave(kernel.lanes)
    return arch


def traced(
    request: CheckRequest, entry: Entry, launch: Launch, lines: Lines, buffers: Sequence[SharedBuffer] = ()
) -> CheckedKernel:
    """`buffers` are those of LDS, where they are known. The assembly has only their total size."""
    kernel = entry.kernel
    buffers = buffers or [SharedBuffer(_LDS, 0, None)]
    trace = amd.run(kernel, entry.code, entry.signature.shown, _arch(request, kernel), launch, buffers)
    checked = explain(trace, lines, {})
    checked.kernels, checked.evidence = entry.others, EVIDENCE
    checked.listing = Listing(kernel.assembly.text, kernel.symbol, trace)
    return checked
