"""The process that touches the GPU. It takes pickled requests on standard input, and answers likewise."""

from __future__ import annotations

import os
import pickle
import queue
import signal
import sys
import threading
import zlib
from collections.abc import Iterator
from contextlib import closing
from functools import cache

import numpy as np

from .backends import cuda, hip
from .backends.amd_compilers import amd_compiler
from .backends.base import BuildError, Compiler, Device, Fault, MissingBuiltin, Unavailable
from .building import Builder
from .judging import conclude, result_of
from .probe import Dump, Probe
from .report import COMPILED, ERROR, SKIPPED, Card, Result
from .runner import Job, Ready, Survey

_IDLE_SECONDS = 300  # An idle process ends after this long, which frees the card's memory.


def survey() -> Survey:
    cards, missing = [], []
    for vendor, find in (("NVIDIA", cuda.cards), ("AMD", hip.cards)):
        try:
            cards += find()
        except (Unavailable, Fault) as error:
            missing.append(f"{vendor}: {error}")
    return Survey(tuple(cards), tuple(missing))


@cache
def compiler_for(target: str, loadable: bool) -> Compiler:
    return amd_compiler(target, loadable) if target.startswith("gfx") else cuda.Nvrtc(target)


@cache
def device_for(card: Card) -> Device:
    try:
        return hip.HipDevice(card) if card.arch.startswith("gfx") else cuda.CudaDevice(card)
    except Fault as error:
        raise Unavailable(f"{card.name} cannot be opened ({error})") from None


def dumps_of(probe: Probe, builder: Builder, device: Device, seed: int) -> list[Dump]:
    """A probe's input depends on the seed and its own name, so it can be repeated alone."""
    random = np.random.default_rng([seed, zlib.crc32(probe.name.encode(errors="replace"))])
    if block := probe.block_launch(random):
        return [Dump(block.sent, device.run_block(block))]
    return [
        Dump(launch.sent, device.run(*builder.entry(launch.kernel), launch))
        for launch in probe.launches(random)
    ]


def _result(probe: Probe, compiler: Compiler, builder: Builder, device: Device | None, seed: int) -> Result:
    if probe.oldest_compiler > compiler.release:
        needed = ".".join(map(str, probe.oldest_compiler))
        return result_of(probe, SKIPPED, f"{compiler.name} is too old for it; it needs {needed}.")
    try:
        for kernel in probe.kernels():
            builder.entry(kernel)
    except MissingBuiltin as error:
        return result_of(probe, SKIPPED, str(error))
    except BuildError as error:
        return result_of(probe, ERROR, f"It does not compile: {error}")
    if device is None:
        return result_of(probe, COMPILED, "Compiled, with its instruction in the output. Not run.")
    return conclude(probe, dumps_of(probe, builder, device, seed))


def _answers(request: Job | None) -> Iterator[object]:
    if request is None:
        yield survey()
        return
    compiler = compiler_for(request.target, request.card is not None)
    possible = (probe for probe in request.probes if probe.oldest_compiler <= compiler.release)
    kernels = (kernel for probe in possible for kernel in probe.kernels())
    with closing(Builder(compiler, kernels)) as builder:
        device = device_for(request.card) if request.card else None
        yield Ready(compiler.name)
        for probe in request.probes:
            try:
                yield _result(probe, compiler, builder, device, request.seed)
            except Fault as error:
                yield Fault(f"The card reported {error}.")
            except Exception as error:  # Whatever went wrong, the parent must hear of it.
                yield Fault(f"The probe raised {type(error).__name__}: {error}")


def _listen(requests: queue.SimpleQueue[Job | None]) -> None:
    """When the parent is gone, end at once, even in the middle of a kernel that hangs."""
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # A vendor's library may print.
    requests: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()

    def send(answer: object) -> None:
        pickle.dump(answer, answers)
        answers.flush()

    while True:
        try:
            for answer in _answers(requests.get(timeout=_IDLE_SECONDS)):
                send(answer)
                if isinstance(answer, Fault):
                    os._exit(1)
        except Unavailable as error:
            send(error)
        except queue.Empty:
            os._exit(0)
        except Exception as error:  # In a vendor's library, before any probe began.
            send(Fault(f"The GPU's libraries raised {type(error).__name__}: {error}"))
            os._exit(1)


if __name__ == "__main__":
    main()
