"""Checking CUDA source: it is compiled to PTX, and its text gives names and the launch."""

from __future__ import annotations

import re

from ...hardware.arch import find_arch
from ...syntax.ptx import Module
from ...tracing.compilers.nvcc import compile_ptx, options_for
from ...tracing.compilers.sources import Unit
from .of_ptx import DEFAULT_ARCH, entry_of, kernels_of, launch_of, traced
from .of_source import Sources, with_name
from .report import CheckedKernel
from .request import CheckRequest

_FOR_BLACKWELL = re.compile(r"tcgen05|SM100_")


def check_cuda(request: CheckRequest) -> CheckedKernel:
    request = with_name(request, "kernel.cu")
    arch = (
        request.arch
        or request.usual_arch
        or find_arch("sm_100" if _FOR_BLACKWELL.search(request.text) else DEFAULT_ARCH)
    )
    kernel = check_unit(request, Unit(request.files, options_for(arch, request.define, request.include)))
    if not request.arch and not request.usual_arch:
        kernel.notes.append(f"It was compiled for {arch.name}, since no target was given.")
    return kernel


def check_unit(request: CheckRequest, unit: Unit) -> CheckedKernel:
    sources = Sources(request, unit, compile_ptx, lambda text: kernels_of(Module(text, "PTX")))
    entry = entry_of(Module(sources.compiled.listing, "PTX"), sources.wanted)
    entry = entry._replace(parameters=sources.named(entry.parameters, entry.signature))
    reads_grid = "%nctaid" in entry.function.module.code
    launch = sources.launch(entry.parameters, entry.signature, reads_grid, lambda own: launch_of(own, entry))
    kernel = traced(request, entry, launch, sources.lines("PTX"))
    kernel.sources, kernel.kernels = sources.texts(kernel), sources.choices
    return kernel
