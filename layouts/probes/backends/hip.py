"""AMD's cards, through hip-python. The launching calls have not yet met a real card."""

from __future__ import annotations

import importlib
from contextlib import ExitStack
from typing import Any

import numpy as np

from ..probe import Launch, Words
from ..report import Card
from .base import Fault, Unavailable, checked, install

_NO_DEVICE = 100


def bindings(module: str) -> Any:
    """They import without ROCm; the first call then raises RuntimeError."""
    for package in ("rocm.bindings", "hip"):
        try:
            return importlib.import_module(f"{package}.{module}")
        except ImportError:
            continue
    raise Unavailable(install("hip"))


def _word(field: str | bytes) -> str:
    return (field.decode() if isinstance(field, bytes) else str(field)).partition("\0")[0]


def cards() -> list[Card]:
    hip = bindings("hip")
    try:
        status, count = hip.hipGetDeviceCount()
    except RuntimeError:
        raise Unavailable("no ROCm runtime is installed (libamdhip64 was not found)") from None
    if int(status) not in (0, _NO_DEVICE):
        raise Unavailable(f"the driver does not start ({status.name})")
    if int(status) or not count:
        raise Unavailable("the runtime finds no GPU")
    number = checked(hip.hipDriverGetVersion())
    driver = f"HIP {number // 10**7}.{number // 10**5 % 100}.{number % 10**5}"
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
        if launch.box:
            raise Fault("this card has no tensor maps")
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
