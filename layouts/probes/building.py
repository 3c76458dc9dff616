"""Compile ahead on every core, while the probes themselves run one at a time."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import groupby
from typing import NamedTuple

from .backends.base import BuildError, Compiler, MissingBuiltin
from .kernel import Kernel, builtin_name, entry_name, found_in, source

_KERNELS_PER_UNIT = 12


class Entry(NamedTuple):
    image: bytes
    name: str


Outcomes = dict[Kernel, Entry | BuildError]


def _missing_builtin(compiler: Compiler, kernel: Kernel) -> MissingBuiltin | None:
    if (builtin := dict(kernel.macros).get("BUILTIN")) is None:
        return None
    try:
        compiler.build(source([Kernel.of("lacking.hip", "", BUILTIN=builtin_name(builtin))]), kernel.lanes)
    except BuildError:
        return None
    return MissingBuiltin(f"{compiler.name} is too old for it; it lacks {builtin}.")


def _build(compiler: Compiler, kernels: Sequence[Kernel]) -> Outcomes:
    try:
        built = compiler.build(source(kernels), kernels[0].lanes)
    except BuildError as error:
        if len(kernels) == 1:
            return {kernels[0]: _missing_builtin(compiler, kernels[0]) or error}
        return {kernel: _build(compiler, [kernel])[kernel] for kernel in kernels}  # Find which one fails.
    outcomes: Outcomes = {}
    for position, found in enumerate(found_in(built.assembly, kernels)):
        missing = BuildError(f"{kernels[position].instruction} is not in the compiler's output")
        outcomes[kernels[position]] = Entry(built.image, entry_name(position)) if found else missing
    return outcomes


class Builder:
    def __init__(self, compiler: Compiler, kernels: Iterable[Kernel]) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self._pool = ThreadPoolExecutor(min(cores or 1, 16))
        self._units: dict[Kernel, Future[Outcomes]] = {}
        by_lanes = sorted(dict.fromkeys(kernels), key=lambda kernel: kernel.lanes)
        for _, group in groupby(by_lanes, key=lambda kernel: kernel.lanes):
            alike = list(group)
            for start in range(0, len(alike), _KERNELS_PER_UNIT):
                unit = alike[start : start + _KERNELS_PER_UNIT]
                self._units |= dict.fromkeys(unit, self._pool.submit(_build, compiler, unit))

    def entry(self, kernel: Kernel) -> Entry:
        """The compiled kernel. This waits until its unit is built."""
        outcome = self._units[kernel].result()[kernel]
        if isinstance(outcome, BuildError):
            raise outcome
        return outcome

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
