"""Checking HIP source: it is compiled to AMD's assembly, and its text gives names and the launch."""

from __future__ import annotations

import re

from ...hardware.arch import find_arch
from ...syntax.amd import Assembly
from ...tracing.compilers.hip import HEADERS, compile_assembly, unit_for
from ...tracing.compilers.lds_variables import buffers_of
from ...tracing.compilers.sources import Unit
from .of_amd import entry_of, kernels_of, launch_of, traced
from .of_source import Sources, with_name
from .report import CheckedKernel
from .request import CheckRequest

_LISTING = "assembly"
# With no target given, it is the first whose builtins the source uses.
_TARGETS = {
    "gfx950": r"amdgcn_(ds_read_tr|mfma_scale|mfma_f32_(32x32x16|16x16x32)_b?f16|permlane\d+_swap)",
    "gfx942": r"amdgcn_s?mfma",
    "gfx1200": r"amdgcn_(wmma\w+_gfx12|swmmac)",
    "gfx1100": r"amdgcn_wmma",
}
_USUAL = "gfx942"
_STAND_INS = (
    "There is no hipcc here, so clang compiled it with tilescope's own stand-ins for HIP's headers. "
    "hipcc may join or order its accesses otherwise."
)


def check_hip(request: CheckRequest) -> CheckedKernel:
    request = with_name(request, "kernel.hip")
    guess = next((name for name, sign in _TARGETS.items() if re.search(sign, request.text)), _USUAL)
    arch = request.arch or request.usual_arch or find_arch(guess)
    kernel = check_unit(request, unit_for(request.files, arch, request.define, request.include))
    if not request.arch and not request.usual_arch:
        kernel.notes.append(f"It was compiled for {arch.name}, since no target was given.")
    return kernel


def check_unit(request: CheckRequest, unit: Unit) -> CheckedKernel:
    sources = Sources(request, unit, compile_assembly, lambda text: kernels_of(Assembly(text, _LISTING)))
    compiled = sources.compiled
    entry = entry_of(Assembly(compiled.listing, _LISTING), sources.wanted)
    entry = entry._replace(parameters=sources.named(entry.parameters, entry.signature))
    launch = sources.launch(
        entry.parameters, entry.signature, entry.reads_grid, lambda own: launch_of(own, entry)
    )
    if f"{HEADERS / 'hip'}" in compiled.preprocessed:
        launch.notes.append(_STAND_INS)
    variables = [one for one in compiled.variables if one.kernel == entry.kernel.symbol]
    buffers = buffers_of(variables, entry.kernel.settings.get("group_segment_fixed_size", 0))
    kernel = traced(request, entry, launch, sources.lines(_LISTING), buffers)
    kernel.sources, kernel.kernels = sources.texts(kernel), sources.choices
    return kernel
