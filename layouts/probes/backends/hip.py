"""AMD's cards, through hip-python. The launching calls have not yet run on a real card."""

from __future__ import annotations

import ctypes
import importlib
from contextlib import ExitStack, suppress
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from ..probe import BlockLaunch, Launch, Words
from ..report import Card
from .base import Unavailable, checked, install

_NO_DEVICE = 100


def bindings(module: str) -> Any:
    """A module of hip-python. It imports without ROCm, and its first call then raises RuntimeError."""
    package = "rocm.bindings" if find_spec("rocm") and find_spec("rocm.bindings") else "hip"
    try:
        return importlib.import_module(f"{package}.{module}")
    except ImportError as error:
        raise Unavailable(f"HIP's bindings do not load ({error}). Run\n    {install('hip')}") from None


def loader_words(error: RuntimeError) -> str:
    """hip-python quotes the loader's message as Python's bytes."""
    return str(error).rpartition(": b'")[2].removesuffix("'")


def _rocm_release() -> str:
    """The release of the loaded runtime, which need not be ROCM_PATH's. HIP is numbered differently."""
    with suppress(OSError, StopIteration, metadata.PackageNotFoundError):
        mapped = (line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_text().splitlines())
        root = next(path for path in map(Path, mapped) if path.name.startswith("libamdhip64")).parents[1]
        if root.name == "_rocm_sdk_core":  # ROCm's own wheels.
            return f"ROCm {metadata.version('rocm-sdk-core')}"
        return f"ROCm {(root / '.info' / 'version').read_text().strip()}"
    return "ROCm of an unknown release"


def _word(field: str | bytes) -> str:
    return (field.decode() if isinstance(field, bytes) else str(field)).partition("\0")[0]


def cards() -> list[Card]:
    hip = bindings("hip")
    try:
        status, count = hip.hipGetDeviceCount()
    except RuntimeError as error:
        raise Unavailable(f"ROCm's runtime does not load ({loader_words(error)})") from None
    if int(status) not in (0, _NO_DEVICE):
        raise Unavailable(f"the driver does not start ({status.name})")
    if int(status) or not count:
        raise Unavailable("the runtime finds no GPU")
    number = checked(hip.hipDriverGetVersion())
    driver = f"HIP {number // 10**7}.{number // 10**5 % 100}.{number % 10**5}, {_rocm_release()}"
    described = (checked(hip.hipGetDeviceProperties(ordinal)) for ordinal in range(count))
    return [
        Card(_word(card.name), _word(card.gcnArchName).partition(":")[0], driver, ordinal)
        for ordinal, card in enumerate(described)
    ]


class HipDevice:
    def __init__(self, card: Card) -> None:
        self._hip = bindings("hip")
        self._ordinal = card.ordinal
        self._all_shared = int(checked(self._hip.hipGetDeviceProperties(card.ordinal)).sharedMemPerBlock)

    def _upload(self, words: Words, cleanup: ExitStack) -> Any:
        hip = self._hip
        buffer = checked(hip.hipMalloc(words.nbytes))
        cleanup.callback(hip.hipFree, buffer)
        checked(hip.hipMemcpy(buffer, words, words.nbytes, hip.hipMemcpyKind.hipMemcpyHostToDevice))
        return buffer

    def run(self, image: bytes, entry: str, launch: Launch) -> Words:
        hip = self._hip
        checked(hip.hipSetDevice(self._ordinal))
        received, sizes = launch.blank(), launch.sizes(self._all_shared)
        with ExitStack() as cleanup:
            module = checked(hip.hipModuleLoadData(image))
            cleanup.callback(hip.hipModuleUnload, module)
            function = checked(hip.hipModuleGetFunction(module, entry.encode()))
            source, result = (self._upload(np.ascontiguousarray(w), cleanup) for w in (launch.sent, received))
            checked(hip.hipModuleLaunchKernel(function, *sizes, None, None, (source, result)))
            checked(hip.hipDeviceSynchronize())
            checked(hip.hipMemcpy(received, result, received.nbytes, hip.hipMemcpyKind.hipMemcpyDeviceToHost))
        return received

    def run_block(self, launch: BlockLaunch) -> Words:
        hip = self._hip
        checked(hip.hipSetDevice(self._ordinal))
        received, arguments = np.empty_like(launch.sent), bytearray(launch.arguments)
        with ExitStack() as cleanup:
            module = checked(hip.hipModuleLoadData(launch.image))
            cleanup.callback(hip.hipModuleUnload, module)
            function = checked(hip.hipModuleGetFunction(module, launch.entry.encode()))
            data = self._upload(launch.sent, cleanup)
            for offset, start, *_ in launch.pointers:
                arguments[offset : offset + 8] = (int(data) + start).to_bytes(8, "little")
            static = hip.hipFunction_attribute.HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES
            spare = self._all_shared - checked(hip.hipFuncGetAttribute(static, function))
            whole = tuple(ctypes.c_uint8(byte) for byte in arguments)
            shared = spare if launch.has_dynamic_shared else 0
            checked(hip.hipModuleLaunchKernel(function, 1, 1, 1, *launch.block, shared, None, None, whole))
            checked(hip.hipDeviceSynchronize())
            checked(hip.hipMemcpy(received, data, received.nbytes, hip.hipMemcpyKind.hipMemcpyDeviceToHost))
        return received
