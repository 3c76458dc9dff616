"""Checking PTX."""

from __future__ import annotations

import re
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from ...core.errors import LayoutError
from ...hardware.arch import Arch, find_arch
from ...syntax.ptx import Function, Module
from ...tracing import ptx
from ...tracing.compilers.ptxas import emitted_widths
from ...tracing.launch import Launch, Parameter
from ...tracing.ptx.parameters import parameters_of
from ...tracing.symbols import Signature, choices, chosen, plain_name, signatures
from .explain import explain
from .lines import Lines
from .report import CheckedKernel, Listing
from .request import CheckRequest

DEFAULT_ARCH = "sm_90"
_LONGEST_TYPE = 120
_BF16 = r"(__)?(nv|hip)_bfloat16|bfloat16_t|__bf16"
_FLOAT = rf"float|double|(__)?half|half_t|_Float16|__fp16|{_BF16}"
_INTEGER = r"((unsigned|signed|char|short|int|long)\b\s*)+|bool|size_t|ptrdiff_t|u?int\d+_t"


class Entry(NamedTuple):
    """A kernel of a module, ready to be launched."""

    function: Function
    signature: Signature
    parameters: list[Parameter]
    others: list[str]  # The names of all the module's kernels.


def kernels_of(module: Module) -> list[Signature]:
    """CUB adds an empty kernel to every file that includes it."""
    kernels = (name for name, one in module.functions.items() if one.is_kernel and one.span)
    return signatures([name for name in kernels if not re.match(r"_ZN3cub.*11EmptyKernel", name)])


def entry_of(module: Module, wanted: str | None) -> Entry:
    kernels = kernels_of(module)
    signature = chosen(kernels, wanted)
    function = module.functions[signature.symbol]
    parameters = parameters_of(function)
    if signature.types and len(signature.types) == len(parameters):
        pairs = zip(parameters, signature.types, strict=True)
        parameters = [typed(one, text)._replace(type=_shortened(text)) for one, text in pairs]
    return Entry(function, signature, parameters, choices(kernels))


def _shortened(type: str) -> str:
    short = re.sub(r"\b\w+::| (?=>)", "", type)
    return short if len(short) <= _LONGEST_TYPE else f"{short[:_LONGEST_TYPE]}..."


def typed(parameter: Parameter, declared: str) -> Parameter:
    """Its C++ type decides over its uses. `declared` may end with its name."""
    if parameter.kind not in ("integer", "number", "float", "pointer"):
        return parameter
    if re.search(r"\*[\w\s]*$", declared):
        return parameter._replace(kind="pointer")
    bare = re.sub(r"\b(const|volatile|__grid_constant__|\w+::)\s*", "", declared).strip()

    def is_one_of(types: str) -> bool:
        return bool(re.fullmatch(rf"({types})(\s+\w+)?", bare))

    if is_one_of(_FLOAT):
        return parameter._replace(kind="float", is_bf16=is_one_of(_BF16))
    return parameter._replace(kind="integer") if is_one_of(_INTEGER) else parameter


def check_ptx(request: CheckRequest) -> CheckedKernel:
    entry = entry_of(Module(request.text, request.name), request.kernel)
    kernel = traced(request, entry, launch_of(request, entry), Lines(request.name))
    if request.name in kernel.files:
        kernel.sources = {request.name: request.text}
        kernel.notes.append("The lines are the PTX's own. Compile with -lineinfo for those of the source.")
    return kernel


def launch_of(request: CheckRequest, entry: Entry) -> Launch:
    return request.launch(entry.parameters, entry.function.dims("reqntid"), entry.function.dims("maxntid"))


def traced(request: CheckRequest, entry: Entry, launch: Launch, lines: Lines) -> CheckedKernel:
    function, target = entry.function, entry.function.module.target
    own: Arch | None = None
    with suppress(LayoutError):
        own = find_arch(target)
    arch = request.arch or own or find_arch(DEFAULT_ARCH)
    if arch.vendor != "NVIDIA":
        raise LayoutError(f"this is PTX, which {arch.name} does not run; leave the target out")
    if not request.arch and not own:
        launch.notes.append(f"The PTX names no target that is known, so it is counted for {DEFAULT_ARCH}.")
    if function.dims("reqnctapercluster") not in ([], [1], [1, 1], [1, 1, 1]):
        launch.notes.append("The kernel runs in clusters, and only one block of a cluster is traced.")
    trace = ptx.run(function, entry.signature.shown, arch, launch)
    ask = partial(emitted_widths, function, target if arch == own else arch.name)
    names = {buffer.name: plain_name(buffer.name) for buffer in trace.buffers}
    kernel = explain(trace, lines, names, ask if request.may_compile else lambda: None)
    kernel.kernels, kernel.listing = entry.others, Listing(function.module.text, function.name, trace)
    return kernel
