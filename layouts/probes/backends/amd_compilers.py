"""Kernels for AMD's cards: hipRTC where ROCm is installed, else clang."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path

from ...tracing.compilers.hip import CLANGS, rocm_tool
from ..kernel import Kernel, source
from .base import BuildError, Built, Compiler, Unavailable, checked, first_errors
from .hip import bindings, loader_words


def _output(*command: str | Path, given: str = "") -> str:
    done = subprocess.run(command, input=given, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise BuildError(first_errors(done.stderr))
    return done.stdout


def _options(target: str, lanes: int) -> list[str]:
    wave = ["-mwavefrontsize64"] if lanes == 64 and target.startswith("gfx1") else []
    return [f"--offload-arch={target}", "-O2", "-std=c++17", "-w", *wave]


class Hiprtc:
    """hipRTC gives no assembly, so its code object is disassembled."""

    release: tuple[int, ...] = ()

    def __init__(self, target: str) -> None:
        self._hiprtc, self._target = bindings("hiprtc"), target
        try:
            major, minor = checked(self._hiprtc.hiprtcVersion())
        except RuntimeError as error:
            raise Unavailable(f"hipRTC does not load ({loader_words(error)})") from None
        self.name = f"hipRTC {major}.{minor}"
        disassembler = rocm_tool("llvm-objdump-22") or rocm_tool("llvm-objdump")
        if not disassembler:
            raise Unavailable("llvm-objdump was not found; set ROCM_PATH")
        self._disassembler = disassembler

    def _code(self, text: str, lanes: int) -> bytes:
        hiprtc = self._hiprtc
        options = [option.encode() for option in _options(self._target, lanes)]
        program = checked(hiprtc.hiprtcCreateProgram(text.encode(), b"probe.hip", 0, [], []))
        try:
            (status,) = hiprtc.hiprtcCompileProgram(program, len(options), options)
            what = "ProgramLog" if int(status) else "Code"
            buffer = bytearray(checked(getattr(hiprtc, f"hiprtcGet{what}Size")(program)) + 1)
            checked(getattr(hiprtc, f"hiprtcGet{what}")(program, buffer))
        finally:
            hiprtc.hiprtcDestroyProgram(program.createRef())
        if int(status):
            raise BuildError(first_errors(buffer.decode(errors="replace")) or status.name)
        return bytes(buffer[:-1])

    def build(self, text: str, lanes: int) -> Built:
        code = self._code(text, lanes)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "probe.hsaco")
            path.write_bytes(code)
            wave = ["--mattr=+wavefrontsize64"] if lanes == 64 else []
            return Built(code, _output(self._disassembler, "-d", f"--mcpu={self._target}", *wave, path))


class Clang:
    """Needs no ROCm. Code that can be loaded also needs the matching lld."""

    release: tuple[int, ...] = ()

    def __init__(self, target: str, loadable: bool) -> None:
        self._target, self._loadable = target, loadable
        for name in CLANGS:
            path = rocm_tool(name)
            if path and self._knows_target(path):
                self._path, self.name = path, f"clang {_output(path, '-dumpversion').strip()}"
                return
        raise Unavailable(f"no clang that knows {target} was found; it takes clang 22 or later")

    def _knows_target(self, path: str) -> bool:
        try:
            _output(path, *self._arguments(32), "-fsyntax-only", "-")
        except BuildError:
            return False
        return True

    def _arguments(self, lanes: int) -> list[str]:
        return ["-x", "hip", "-nogpulib", "-nogpuinc", "--cuda-device-only", *_options(self._target, lanes)]

    def build(self, text: str, lanes: int) -> Built:
        command = [self._path, *self._arguments(lanes)]
        assembly = _output(*command, "-S", "-o", "-", "-", given=text)
        if not self._loadable:
            return Built(b"", assembly)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "probe.hsaco")
            _output(*command, "-c", "--no-gpu-bundle-output", "-o", path, "-", given=text)
            return Built(path.read_bytes(), assembly)


def _hiprtc(target: str) -> Hiprtc:
    """hipRTC crashes on a target that is newer than itself, so another process tries first."""
    hiprtc = Hiprtc(target)
    command = [sys.executable, "-P", "-m", __name__, target]
    trial = subprocess.run(command, input="", capture_output=True, text=True, errors="replace", check=False)
    if trial.returncode:
        why = trial.stderr.strip().rpartition("\n")[2] or f"it ended with status {trial.returncode}"
        raise Unavailable(f"{hiprtc.name} cannot compile for {target} ({why})")
    return hiprtc


def amd_compiler(target: str, loadable: bool) -> Compiler:
    try:
        return _hiprtc(target)
    except Unavailable as without_hiprtc:
        try:
            return Clang(target, loadable)
        except Unavailable as without_clang:
            reasons = (f"there is no compiler for {target}", str(without_hiprtc), str(without_clang))
            raise Unavailable("\n  ".join(reasons)) from None


if __name__ == "__main__":
    Hiprtc(sys.argv[1]).build(source([Kernel.of("nothing.cu", "")]), 32)
