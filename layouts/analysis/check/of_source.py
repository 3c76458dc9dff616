"""What CUDA and HIP source share: the kernel is compiled, and its text gives names and the launch."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from ...core.wording import all_of, shape_text
from ...tracing.compilers.host_code import declared_parameters, written_launch
from ...tracing.compilers.sources import Compiled, Unit, read_sources
from ...tracing.compilers.struct_fields import with_field_names
from ...tracing.launch import Launch, Parameter, read_block, read_dims
from ...tracing.symbols import Signature, matching, plain_name
from .lines import Lines
from .of_ptx import typed
from .report import CheckedKernel
from .request import CheckRequest


def with_name(request: CheckRequest, name: str) -> CheckRequest:
    """Give this name to pasted text, which has none."""
    return replace(request, files={own or name: text for own, text in request.files.items()})


class Sources:
    """A unit, compiled so that it has the kernel that is wanted."""

    def __init__(
        self,
        request: CheckRequest,
        unit: Unit,
        compiler: Callable[[Unit], Compiled],
        kernels_of: Callable[[str], Sequence[Signature]],
    ) -> None:
        self._request, self._unit, self._compiler = request, unit, compiler
        wanted, is_instance = request.kernel, "<" in (request.kernel or "")
        compiled = compiler(unit.with_instance(wanted) if wanted and is_instance else unit)
        if wanted and not matching(kernels_of(compiled.listing), wanted):
            if is_instance:  # Its arguments are spelled otherwise in its symbol, so its address tells it.
                listing = self._with(f"\n__device__ void* tilescope_kernel = (void*)&{wanted};\n")
                found = re.search(r"tilescope_kernel(?:\s*=|:\s*\.quad)\s*([\w$]+)", listing)
                wanted = found[1] if found else wanted
            elif re.search(rf"\b{re.escape(wanted)}\s*\(", compiled.preprocessed):  # Such as a static one.
                compiled = compiler(unit.with_instance(wanted))
        self.compiled, self.wanted = compiled, wanted

    def _with(self, ending: str) -> str:
        return self._compiler(replace(self._unit, ending=ending)).listing

    def named(self, parameters: list[Parameter], kernel: Signature) -> list[Parameter]:
        preprocessed = self.compiled.preprocessed
        declared = declared_parameters(preprocessed, plain_name(kernel.symbol), len(parameters))
        if declared:
            parameters = [_renamed(one, *pair) for one, pair in zip(parameters, declared, strict=True)]
        types = kernel.types or [text for _, text in declared or ()]
        if any(one.fields for one in parameters) and len(types) == len(parameters):
            return with_field_names(parameters, self._with, preprocessed, kernel, types)
        return parameters

    def launch(
        self,
        parameters: Sequence[Parameter],
        kernel: Signature,
        reads_grid: bool,
        launch_of: Callable[[CheckRequest], Launch],
    ) -> Launch:
        """What the user does not give is taken from the source's own launch, where that is constant."""
        request = self._request
        written = written_launch(request.text, plain_name(kernel.symbol), request.define)
        taken = []
        if written.block and not request.block:
            request = replace(request, block=read_block(written.block))
            taken.append(f"the block {shape_text(written.block)}")
        if written.grid and not request.grid and reads_grid:
            request = replace(request, grid=read_dims(written.grid, "grid"))
            taken.append(f"the grid {shape_text(written.grid)}")
        defaults = {
            one.name: number
            for one, number in zip(parameters, written.arguments, strict=False)
            if number is not None and one.kind in ("integer", "float")
        }
        launch = launch_of(replace(request, defaults=defaults))
        taken += [f"{name} = {defaults[name]}" for name in launch.defaulted]
        if taken:
            launch.notes.append(f"Taken from the launch in the source: {all_of(taken)}.")
        launch.notes += self.compiled.notes
        return launch

    def lines(self, listing: str) -> Lines:
        beside = self._request.include[:1] if Path(self._request.name).is_file() else ()
        return Lines(listing, [*self._unit.files, *(str(Path(folder, "any").resolve()) for folder in beside)])

    def texts(self, kernel: CheckedKernel) -> dict[str, str]:
        """The given files, and each other file that the compiler read and the report points into."""
        return dict(self._unit.files) | read_sources(set(kernel.files) - set(self._unit.files))


def _renamed(parameter: Parameter, name: str, declared: str) -> Parameter:
    name = name or parameter.name
    fields = tuple(one._replace(name=one.name.replace(parameter.name, name, 1)) for one in parameter.fields)
    return typed(parameter, declared)._replace(
        name=name, fields=fields, aliases=(parameter.name, *parameter.aliases)
    )
