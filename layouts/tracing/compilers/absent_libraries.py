"""Compiling a file's kernels where a library that only its host code uses, such as PyTorch, is missing."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator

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
# The libraries declare these as pointers. Their other types are taken for enums.
_POINTER = re.compile(r"\w*(Handle|Descriptor|Desc|Descr|Layout|Preference|Generator|Comm)_t")
_ON_DEVICE = re.compile(
    r"\b(__global__|__device__|__constant__|(\w+_)?DEVICE(_[A-Z]+)*"
    r"|struct|class|using|typedef|enum|constexpr|virtual)\b"
)
_TEMPLATE = re.compile(r"\s*template\s*<(?:[^<>]|<[^<>]*>)*>")
_NAMESPACE = re.compile(r"\s*(inline\s+)?(namespace[\w\s:]*|extern\s*)")
_CLASS = re.compile(r"\s*(struct|class)\b[^()=]*")
_ACCESS = re.compile(r"(\s*(public|protected|private)\s*:)*\s*")
_FUNCTION = re.compile(r"[\w~][^=]*\(.*\)(\s*(const|noexcept|override|final))*", re.DOTALL)


class AbsentLibraries:
    """Only host functions are ever left out, so the kernels' code is what it would be with the library."""

    def __init__(self, read: Callable[[str], str | None]) -> None:
        """`read` gives the text of a file that an error names, if it is one of the user's."""
        self._read = read
        self.texts: dict[str, str] = {}  # Of the files that have lost some host code.
        self.headers: dict[str, str] = {}  # The text that stands for each.

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(
            f"There is no {name} here, so host code that needs it was left out." for name in self.headers
        )

    def work_around(self, error: CompileError) -> bool:
        """Whether another try may get further."""
        before = dict(self.texts), dict(self.headers)
        lines: dict[str, list[int]] = {}
        for one in error.errors:
            if header := _MISSING_HEADER.fullmatch(one.problem):
                self.headers.setdefault(header[1], _STAND_IN)
            elif self.headers and (handle := _MISSING_HANDLE.fullmatch(one.problem)):
                declaration = f"typedef {'void*' if _POINTER.fullmatch(handle[1]) else 'int'} {handle[1]};\n"
                for name, text in self.headers.items():
                    self.headers[name] = text if declaration in text else text + declaration
            if one.location:
                lines.setdefault(one.location.file, []).append(one.location.line)
        for file in lines if self.headers and self.headers == before[1] else ():
            whole = self.texts.get(file) or self._read(file)
            if whole and (rest := _without_host_code(whole, lines[file])) != whole:
                self.texts[file] = rest
        return (self.texts, self.headers) != before


def _host_code(code: str) -> Iterator[slice]:
    """Each host function, and each variable outside a class. A class keeps all that gives it its layout."""
    start, depth, scopes = 0, 0, list[bool]()  # For each open namespace or class, whether it is a class.
    first, head = 0, ""
    for mark in re.finditer(r"[{};]", code):
        if depth == 0:
            first = access.end() if (access := _ACCESS.match(code, start)) else start
            template = _TEMPLATE.match(code, first)
            head = code[template.end() if template else first : mark.start()].strip()
            is_class = bool(_CLASS.fullmatch(head))
            if mark[0] == "}" or (mark[0] == "{" and (is_class or _NAMESPACE.fullmatch(head))):
                scopes = scopes[:-1] if mark[0] == "}" else [*scopes, is_class]
                start = mark.end()
                continue
        depth += {"{": 1, "}": -1}.get(mark[0], 0)
        if depth == 0:
            may_go = (mark[0] == "}" and _FUNCTION.fullmatch(head)) if any(scopes) else head
            if may_go and not _ON_DEVICE.search(head):
                yield slice(first, mark.end())
            start = mark.end()


def _without_host_code(text: str, lines: Collection[int]) -> str:
    """The text without the host code on some lines. Lines keep their numbers, and directives stay."""
    code, kept = NOT_CODE.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), text), list(text)
    for part in _host_code(code):
        own = range(code.count("\n", 0, part.start) + 1, code.count("\n", 0, part.stop) + 2)
        if any(line in own for line in lines):
            kept[part] = re.sub(r"[^\n]", " ", text[part])
    for found in NOT_CODE.finditer(text):
        if found[0].lstrip().startswith("#"):
            kept[found.start() : found.end()] = found[0]
    return "".join(kept)
