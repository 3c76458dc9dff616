"""A checked kernel as a state of the Kernel page, and back."""

from __future__ import annotations

import hashlib
import json
from dataclasses import replace
from functools import lru_cache
from pathlib import PurePosixPath

from ....layouts.analysis.check.report import CheckedKernel
from ....layouts.analysis.check.stored import read_report, report_json
from ....layouts.core.query import NO_TEXT, Query
from ....layouts.core.wording import shape_text
from ...states import KernelState
from ..figure import unquoted
from .stages import Stages


def base_name(path: str) -> str:
    return PurePosixPath(path.replace("\\", "/")).name


def digest(state: KernelState) -> str:
    """Of all that decides a report."""
    inputs = [getattr(state, name) for name in KernelState.INPUTS]
    return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()[:24]


def with_report(state: KernelState, report: str) -> KernelState:
    return replace(state, report=report, checked=digest(state))


@lru_cache(8)
def stages_in(report: str) -> Stages:
    return Stages(read_report(report))


def kernel_state(kernel: CheckedKernel) -> KernelState:
    """With its source, where that is at hand. Files go by their last names, as in the report."""
    files = tuple({base_name(name): text for name, text in reversed(kernel.sources.items())}.items())[::-1]
    source = Query(files or NO_TEXT, arch=kernel.arch, pick=kernel.name if kernel.kernels[1:] else None)
    state = KernelState(source=source, block=shape_text(kernel.block), args=tuple(kernel.args.items()))
    return with_report(state, report_json(kernel))


def redacted(state: KernelState) -> KernelState:
    """Only the report and what is chosen in it. Its notes and warnings may quote the source."""
    kernel = read_report(state.report)
    kernel.notes, kernel.warnings = [], list(map(unquoted, kernel.warnings))
    kernel.kernels = []
    chosen = {name: getattr(state, name) for name in KernelState.CHOICES}
    return KernelState(report=report_json(kernel), **chosen)
