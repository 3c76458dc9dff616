"""Compiling a file's kernels where a library that only its host code uses, such as PyTorch, is missing."""

from __future__ import annotations

import re
from collections.abc import Collection

from .host_code import NOT_CODE
from .tools import CompileError

_MISSING_HEADER = re.compile(
    r"'?((?:hipblas|rocblas|hipsparse|rccl|roctx|cublas|cudnn|cusparse|cusolver|cufft|curand(?=\.)|nccl|nvml|nvToolsExt|nvtx3/|cuda_profiler_api|mpi(?=\.)"
    r"|Python(?=\.)|torch/|ATen/|c10/|pybind11/|nanobind/)(?:\w+/)*\w*\.\w+)"
    r"(?:: No such file or directory|' file not found)"
)
_MISSING_HANDLE = re.compile(
    r'identifier "((?:cublas|cudnn|cusparse|cusolver|cufft|curand|nccl)\w*_t)" is undefined'
)
# What those libraries' headers bring with them, and kernels rely on.
_STAND_IN = """#include <cstdio>
#include <cstdint>
#ifdef __HIP__
#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>
#else
#include <cuda_fp16.h>
#include <cuda_bf16.h>
#endif
"""
_ON_DEVICE = re.compile(r"\b(__global__|__device__|__constant__|struct|class|using|typedef|enum|constexpr)\b")
_TRANSPARENT = re.compile(r"\s*(inline\s+)?(namespace[\w\s:]*|extern\s*)\{")


class AbsentLibraries:
    """Only host functions are ever left out, so the kernels' code is what it would be with the library."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.headers: dict[str, str] = {}  # The text that stands for each.

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(
            f"There is no {name} here, so host code that needs it was left out." for name in self.headers
        )

    def work_around(self, error: CompileError, file: str) -> bool:
        """Whether another try may get further. `file` is the name of the text."""
        before = self.text, dict(self.headers)
        for one in error.errors:
            if header := _MISSING_HEADER.fullmatch(one.problem):
                self.headers.setdefault(header[1], _STAND_IN)
            elif self.headers and (handle := _MISSING_HANDLE.fullmatch(one.problem)):
                first, declaration = next(iter(self.headers)), f"typedef int {handle[1]};\n"
                self.headers[first] += declaration if declaration not in self.headers[first] else ""
        if self.headers and self.headers == before[1]:
            lines = [one.location.line for one in error.errors if one.location and one.location.file == file]
            self.text = _without_host_code(self.text, lines)
        return (self.text, self.headers) != before


def _without_host_code(text: str, lines: Collection[int]) -> str:
    """The text without the host functions and variables on some lines. Lines keep their numbers."""
    code = NOT_CODE.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), text)
    kept, start, depth = list(text), 0, 0
    for mark in re.finditer(r"[{};]", code):
        if depth == 0 and (mark[0] == "}" or _TRANSPARENT.fullmatch(code, start, mark.end())):
            start = mark.end()
            continue
        depth += {"{": 1, "}": -1}.get(mark[0], 0)
        if depth == 0:
            first = mark.end() - len(code[start : mark.end()].lstrip())
            own = range(code.count("\n", 0, first) + 1, code.count("\n", 0, mark.end()) + 2)
            is_host = not _ON_DEVICE.search(code[first : mark.end()].partition("{")[0])
            if is_host and any(line in own for line in lines):
                kept[first : mark.end()] = re.sub(r"[^\n]", " ", text[first : mark.end()])
            start = mark.end()
    return "".join(kept)
