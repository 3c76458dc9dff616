"""`check`: from a kernel's text, of whichever kind, to its report."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from ...core.errors import LayoutError, LimitError
from ...core.wording import as_text
from ...hardware.arch import find_arch
from ...syntax.amd import SIGN_OF_AMD
from ...syntax.mlir import SIGN_OF_TTGIR
from ...syntax.ptx import SIGN_OF_PTX
from ...syntax.source import Text, clean, decoded_files
from ...tracing.launch import Arguments, read_block, read_dims
from .report import CheckedKernel
from .request import CheckRequest, NotAllowed

MOST_BYTES = 64 * 2**20  # A compiler's listing is much longer than any source.


class Language(NamedTuple):
    name: str
    sign: re.Pattern[str]
    module: str  # Its function `check_<name>` takes a CheckRequest.
    is_source: bool = False


_CUDA = Language(
    "cuda", re.compile(r"\b__global__\b|^\s*#\s*include\b", re.MULTILINE), "of_cuda", is_source=True
)
_HIP = Language(
    "hip",
    re.compile(r"#\s*include\s*[<\"](?:hip|ck_tile|ck|rocwmma)/|__builtin_amdgcn_|__attribute__\(\(global\b"),
    "of_hip",
    is_source=True,
)
# The first whose sign is in the text takes it.
LANGUAGES = (
    Language("report", re.compile(r'\A\s*\{(?=[^{]*"kind"\s*:\s*"check")'), "stored"),
    Language("ptx", SIGN_OF_PTX, "of_ptx"),
    Language("ttgir", SIGN_OF_TTGIR, "ttgir.kernel"),
    Language("amd", SIGN_OF_AMD, "of_amd"),
    _HIP,
    _CUDA,
)


def language_of(text: str) -> Language | None:
    return next((language for language in LANGUAGES if language.sign.search(text)), None)


def _files(text: Text | Path) -> dict[str, str]:
    if isinstance(text, Path):
        try:
            with text.open("rb") as file:
                text = {str(text): file.read(MOST_BYTES + 1)}
        except OSError as error:
            raise LayoutError(f"cannot read {text}: {error.strerror}") from None
    contents = text.values() if isinstance(text, Mapping) else [text]
    if not contents or not all(isinstance(content, str | bytes) for content in contents):
        raise LayoutError("give the kernel's text: a str, bytes, a Path, or a mapping of file names to texts")
    if sum(map(len, contents)) > MOST_BYTES:
        raise LimitError(f"the text is longer than the limit of {MOST_BYTES // 2**20} MB")
    files = {
        name: own if LANGUAGES[0].sign.match(own) else clean(own)[0] for name, own in decoded_files(text)
    }
    main = min(
        files,
        key=lambda name: (bool(re.search(r"\.(cuh|h|hpp|inc|inl)$", name)), not language_of(files[name])),
    )
    return {main: files[main]} | files


def request_of(
    text: Text | Path,
    *,
    kernel: str | None = None,
    block: Any = None,
    args: Arguments = None,
    arch: str | None = None,
    define: Mapping[str, Any] | None = None,
    include: Sequence[str | Path] = (),
    grid: Any = None,
    index: Any = None,
    may_compile: bool = True,
) -> CheckRequest:
    if not isinstance(define, Mapping | None):
        raise LayoutError("define maps names to values, such as {'BLOCK': 128}")
    files = _files(text)
    beside = [text.parent] if isinstance(text, Path) else []
    return CheckRequest(
        files=files,
        kernel=as_text(kernel).strip() if kernel else None,
        block=None if block is None else read_block(block),
        args=args,
        arch=None if arch is None else find_arch(arch),
        define={
            as_text(name): as_text(int(value) if isinstance(value, bool) else value)
            for name, value in (define or {}).items()
        },
        include=[
            str(folder) for folder in (*beside, *([include] if isinstance(include, str | Path) else include))
        ],
        grid=None if grid is None else read_dims(grid, "grid"),
        index=(0, 0, 0) if index is None else read_dims(index, "block's index", least=0),
        may_compile=may_compile,
    )


def _of_source(request: CheckRequest, by_sign: Language) -> Language:
    """One kernel may be both CUDA and HIP, so its target counts first, and then its file's suffix."""
    if arch := request.arch or request.usual_arch:
        return _HIP if arch.vendor == "AMD" else _CUDA
    if request.name.endswith(".hip"):
        return _HIP
    return _CUDA if re.search(r"#\s*include\s*[<\"]cuda", request.text) else by_sign


def check_request(request: CheckRequest) -> CheckedKernel:
    language = language_of(request.text)
    if language is None:
        if re.fullmatch(r"[\w./\\:~ -]+\.\w+\s*", request.text):
            raise LayoutError("this looks like a file's name; give the file's text, or a pathlib.Path")
        raise LayoutError(
            "this is no kernel: give CUDA or HIP source with a __global__ function, PTX, AMD assembly, "
            "TTGIR, or a report of `tilescope check --json`"
        )
    if language.is_source and not request.may_compile:
        raise NotAllowed(
            "this is source, and it may not be compiled from here; give its PTX, its assembly or a report"
        )
    if request.define and not language.is_source:
        raise LayoutError("this text is compiled already, so defining a name has no effect; leave it out")
    language = _of_source(request, language) if language.is_source else language
    run: Callable[[CheckRequest], CheckedKernel] = getattr(
        import_module(f".{language.module}", __package__), f"check_{language.name}"
    )
    return run(request)


def check(
    text: Text | Path,
    *,
    kernel: str | None = None,
    block: Sequence[int] | str | int | None = None,
    args: Arguments = None,
    arch: str | None = None,
    define: Mapping[str, Any] | None = None,
    include: Sequence[str | Path] = (),
    grid: Sequence[int] | str | int | None = None,
    index: Sequence[int] | str | int | None = None,
) -> CheckedKernel:
    """Run one block of a kernel on the CPU, and report its accesses, what it computes, and its problems.

    `text` is CUDA or HIP source, PTX, AMD assembly, TTGIR, or what `tilescope check --json` printed.
    `args` has an entry for each parameter, in order or by name: a number, a row-major tensor such as
    "64x128 f16", or a tensor map such as "64x128 f16 tma(box=64x64, swizzle=128)". `include` lists folders
    of headers. `index` names the block to run, and `grid` is needed only if the kernel reads its size.
    """
    given: dict[str, Any] = {"kernel": kernel, "block": block, "args": args, "arch": arch, "define": define}
    return check_request(request_of(text, include=include, grid=grid, index=index, **given))
