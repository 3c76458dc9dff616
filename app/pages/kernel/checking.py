"""Checking a state's source. This runs in the pool, and is the only job that may start a compiler."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ....layouts.analysis.check.entry import check_request, language_of, request_of
from ....layouts.analysis.check.report import CheckedKernel
from ....layouts.analysis.check.stored import report_json
from ....layouts.core.errors import LayoutError, MissingOption
from ....layouts.tracing.launch import MissingArguments, Parameter, UnknownArgument
from ...states import KernelState

_HEADER = re.compile(r"\.(cuh|h|hpp|inc|inl)$")


class Checked(NamedTuple):
    """A report or a problem, and what was learnt of the kernel for the form."""

    report: str = ""
    problem: LayoutError | None = None
    kernels: tuple[str, ...] | None = None  # None where it is not known, as is `parameters`.
    parameters: tuple[tuple[str, str], ...] | None = None  # Each one's name and kind.
    unused: tuple[str, ...] = ()  # Arguments that the kernel has no parameter for.


def in_order(state: KernelState) -> dict[str, str]:
    """The files, with the one to check first. A listing comes before source, which then only gets marks."""

    def rank(file: tuple[str, str]) -> tuple[bool, bool, bool]:
        language = language_of(file[1])
        return bool(_HEADER.search(file[0])), language is None, bool(language and language.is_source)

    return dict(sorted((file for file in state.source.files if file[1].strip()), key=rank))


def _listed(parameters: Sequence[Parameter]) -> tuple[tuple[str, str], ...]:
    every = (one for whole in parameters for one in whole.fields or (whole,))
    return tuple((one.name, one.kind) for one in every if not one.hidden)


def _kernel(state: KernelState, may_compile: bool) -> CheckedKernel:
    """A page gives no command and no folder of headers: a compiler sees only the visitor's own files."""
    request = request_of(
        in_order(state),
        kernel=state.source.pick,
        arch=state.source.arch,
        define=dict(state.source.define),
        block=state.block or None,
        args=dict(state.args),
        grid=state.grid or None,
        index=state.index or None,
        may_compile=may_compile,
    )
    return check_request(request)


def check(state: KernelState, may_compile: bool) -> Checked:
    try:
        kernel = _kernel(state, may_compile)
    except UnknownArgument as error:  # It is left from another kernel, or an edit renamed its parameter.
        unused = tuple(name for name, _ in state.args if not error.takes(name))
        if not unused:
            return Checked(problem=error)
        kept = tuple(pair for pair in state.args if pair[0] not in unused)
        again = check(replace(state, args=kept), may_compile)
        return again._replace(unused=unused + again.unused)
    except MissingArguments as error:
        return Checked(problem=error, parameters=_listed(error.parameters))
    except MissingOption as error:
        return Checked(problem=error, kernels=error.choices if error.option == "kernel" else None)
    except LayoutError as error:
        return Checked(problem=error)
    parameters = _listed(kernel.listing.trace.launch.parameters) if kernel.listing else None
    return Checked(report_json(kernel), None, tuple(kernel.kernels), parameters)
