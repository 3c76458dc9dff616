"""What CUDA and HIP source share: the kernel is compiled, and its text gives names and the launch."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from ...core.errors import MissingOption
from ...core.wording import all_of, quoted, shape_text
from ...tracing.compilers.host_code import declared_parameters, written_launch
from ...tracing.compilers.sources import Compiled, Unit, read_sources
from ...tracing.compilers.struct_fields import with_field_names
from ...tracing.compilers.templates import kernel_templates
from ...tracing.compilers.tools import CompileError
from ...tracing.launch import Launch, Parameter, read_block, read_dims
from ...tracing.symbols import MOST_LISTED, Signature, choices, matching, plain_name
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
        self._request, self._unit, self._compiler, self._kernels_of = request, unit, compiler, kernels_of
        wanted = request.kernel
        if wanted and "<" in wanted:
            self._instantiate(wanted)
            return
        self.wanted = wanted
        self._take(compiler(unit))
        kernels, templates = self._kernels, self._templates
        if len(matching(kernels, wanted) if wanted else kernels) == 1:
            return
        named = [one for one in templates if not wanted or f"::{one.name}".endswith(f"::{wanted}")]
        if len(named) == 1 and (wanted or not kernels):
            if named[0].required:
                raise self._choose(f"{named[0].name} is a template")
            self._instantiate(f"{named[0].name}<>")
        elif wanted and matching(kernels, wanted):
            return
        elif wanted and re.search(
            rf"\b{re.escape(wanted.rpartition('::')[2])}\s*\(", self.compiled.preprocessed
        ):
            self._instantiate(wanted)  # Such as a static one.
        elif templates:
            count = len(kernels) + len(templates)
            raise self._choose(
                f"no kernel is called {quoted(wanted)}" if wanted else f"the text has {count} kernels"
            )

    def _take(self, compiled: Compiled) -> None:
        """`_templates` are those that have no instance."""
        self.compiled, self._kernels = compiled, self._kernels_of(compiled.listing)
        folders = {Path(folder).resolve() for folder in self._beside}
        templates = kernel_templates(
            compiled.preprocessed, lambda file: file in self._unit.files or Path(file).parent in folders
        )
        self._templates = [one for one in templates if not matching(self._kernels, one.name)]

    def _instantiate(self, name: str) -> None:
        try:
            self._take(self._compiler(self._unit.with_instance(name)))
        except CompileError as error:
            place, lines = (
                error.errors[0].location if error.errors else None,
                self._request.text.count("\n") + 1,
            )
            if not place or place.file != self._request.name or place.line <= lines:
                raise
            self._take(self._compiler(self._unit))
            raise self._choose(f"{quoted(name)} names no kernel ({error.errors[0].problem})") from None
        self.wanted = name
        if "<" not in name or matching(self._kernels, name):
            return
        if len(instances := matching(self._kernels, name.partition("<")[0])) == 1:
            self.wanted = instances[0].symbol
        else:  # Its arguments are spelled otherwise in its symbol, so its address tells it.
            listing = self._with(f"\n__device__ void* tilescope_kernel = (void*)&{name};\n")
            found = re.search(r"tilescope_kernel(?:\s*=|:\s*\.quad)\s*([\w$]+)", listing)
            self.wanted = found[1] if found else name

    @property
    def choices(self) -> list[str]:
        """What to type for each kernel."""
        return [*choices(self._kernels), *(one.choice for one in self._templates)]

    def _choose(self, problem: str) -> MissingOption:
        listed = "".join(f"\n  {one}" for one in [*choices(self._kernels), *self._templates][:MOST_LISTED])
        advice = f"choose one of{listed}" if listed else "name an instance of a template as in gemm<128, 64>"
        return MissingOption(f"{problem}; {advice}", "kernel", self.choices)

    @property
    def _beside(self) -> Sequence[str]:
        """The folder of the main file, if that is on disk."""
        return self._request.include[:1] if Path(self._request.name).is_file() else ()

    def _with(self, ending: str) -> str:
        return self._compiler(replace(self._unit, ending=ending)).listing

    def named(self, parameters: list[Parameter], kernel: Signature) -> list[Parameter]:
        preprocessed = self.compiled.preprocessed
        declared = declared_parameters(preprocessed, plain_name(kernel.symbol), len(parameters))
        if declared:
            # A symbol's types have been applied already, and no typedef hides them.
            pairs = zip(parameters, declared, strict=True)
            parameters = [
                _renamed(one if kernel.types else typed(one, text), name) for one, (name, text) in pairs
            ]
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
        if self._templates and not request.kernel:
            others = all_of(one.choice for one in self._templates[:MOST_LISTED])
            launch.notes.append(
                f"Templates with no instance were not checked. Name one as the kernel: {others}."
            )
        launch.notes += self.compiled.notes
        return launch

    def lines(self, listing: str) -> Lines:
        beside = (str(Path(folder, "any").resolve()) for folder in self._beside)
        return Lines(listing, [*self._unit.files, *beside])

    def texts(self, kernel: CheckedKernel) -> dict[str, str]:
        """The given files, and each other file that the compiler read and the report points into."""
        return dict(self._unit.files) | read_sources(set(kernel.files) - set(self._unit.files))


def _renamed(parameter: Parameter, name: str) -> Parameter:
    name = name or parameter.name
    fields = tuple(one._replace(name=one.name.replace(parameter.name, name, 1)) for one in parameter.fields)
    return parameter._replace(name=name, fields=fields, aliases=(parameter.name, *parameter.aliases))
