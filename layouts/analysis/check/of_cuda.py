"""Checking CUDA source: it is compiled to PTX, and its text gives names and the launch."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...core.errors import LayoutError
from ...core.limits import TEXT_BYTES
from ...core.wording import all_of, shape_text
from ...hardware.arch import find_arch
from ...syntax.ptx import Module
from ...syntax.source import decode
from ...tracing.compilers.host_code import declared_parameters, written_launch
from ...tracing.compilers.nvcc import Unit, compile_ptx, options_for
from ...tracing.compilers.struct_fields import with_field_names
from ...tracing.launch import Launch, Parameter, read_block, read_dims
from ...tracing.symbols import matching, plain_name
from .lines import Lines
from .of_ptx import DEFAULT_ARCH, Entry, entry_of, kernels_of, launch_of, traced, typed
from .report import CheckedKernel
from .request import CheckRequest

_FOR_BLACKWELL = re.compile(r"tcgen05|SM100_")


def check_cuda(request: CheckRequest) -> CheckedKernel:
    if not request.name:
        request = replace(request, files={name or "kernel.cu": text for name, text in request.files.items()})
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
    wanted, is_instance = request.kernel, "<" in (request.kernel or "")
    compiled = compile_ptx(unit.with_instance(wanted) if wanted and is_instance else unit)
    module = Module(compiled.ptx, "PTX")
    if wanted and not matching(kernels_of(module), wanted):
        if is_instance:  # Its arguments are spelled otherwise in its symbol, so it is told by its address.
            wanted = _instance_symbol(unit, wanted)
        elif re.search(rf"\b{re.escape(wanted)}\s*\(", compiled.preprocessed):  # Such as a static one.
            compiled = compile_ptx(unit.with_instance(wanted))
            module = Module(compiled.ptx, "PTX")
    entry = entry_of(module, wanted)
    declared = declared_parameters(
        compiled.preprocessed, plain_name(entry.function.name), len(entry.parameters)
    )
    if declared:
        entry = entry._replace(
            parameters=[_renamed(one, *pair) for one, pair in zip(entry.parameters, declared, strict=True)]
        )
    types = entry.signature.types or [text for _, text in declared or ()]
    if any(one.fields for one in entry.parameters) and len(types) == len(entry.parameters):
        entry = entry._replace(
            parameters=with_field_names(entry.parameters, unit, compiled.preprocessed, entry.signature, types)
        )
    launch = _written_launch(request, entry)
    launch.notes += compiled.notes
    folders = [
        str(Path(folder, "any").resolve()) for folder in request.include[:1] if Path(request.name).is_file()
    ]
    kernel = traced(request, entry, launch, Lines("PTX", [*unit.files, *folders]))
    kernel.sources = _sources(kernel, dict(unit.files))
    return kernel


def _instance_symbol(unit: Unit, name: str) -> str:
    ptx_text = compile_ptx(
        replace(unit, ending=f"\n__device__ void* tilescope_kernel = (void*)&{name};\n")
    ).ptx
    found = re.search(r"tilescope_kernel\s*=\s*([\w$]+)", ptx_text)
    return found[1] if found else name


def _renamed(parameter: Parameter, name: str, declared: str) -> Parameter:
    name = name or parameter.name
    fields = tuple(one._replace(name=one.name.replace(parameter.name, name, 1)) for one in parameter.fields)
    return typed(parameter, declared)._replace(
        name=name, fields=fields, aliases=(parameter.name, *parameter.aliases)
    )


def _written_launch(request: CheckRequest, entry: Entry) -> Launch:
    """What the user does not give is taken from the source's own launch, where that is constant."""
    written = written_launch(request.text, plain_name(entry.function.name), request.define)
    taken = []
    if written.block and not request.block:
        request = replace(request, block=read_block(written.block))
        taken.append(f"the block {shape_text(written.block)}")
    if written.grid and not request.grid and "%nctaid" in entry.function.module.code:
        request = replace(request, grid=read_dims(written.grid, "grid"))
        taken.append(f"the grid {shape_text(written.grid)}")
    defaults = {
        one.name: number
        for one, number in zip(entry.parameters, written.arguments, strict=False)
        if number is not None and one.kind in ("integer", "float")
    }
    launch = launch_of(replace(request, defaults=defaults), entry)
    taken += [f"{name} = {defaults[name]}" for name in launch.defaulted]
    if taken:
        launch.notes.append(f"Taken from the launch in the source: {all_of(taken)}.")
    return launch


def _sources(kernel: CheckedKernel, given: dict[str, str]) -> dict[str, str]:
    """The given files, and each other file that the compiler read and the report points into."""
    for file in set(kernel.files) - set(given):
        with suppress(OSError, LayoutError), open(file, "rb") as stream:
            given[file] = decode(stream.read(TEXT_BYTES))
    return given
