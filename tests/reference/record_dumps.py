"""Record what a card returns for some probes, so that the judging code can be tested without one.

On a machine with an H100:  python tests/reference/record_dumps.py tests/reference/h100-dumps.npz
"""

import sys
from contextlib import closing

import numpy as np

from tilescope.layouts.hardware.arch import find_arch
from tilescope.layouts.probes import child
from tilescope.layouts.probes.building import Builder
from tilescope.layouts.probes.clock import ClockProbe
from tilescope.layouts.probes.suite import suite
from tilescope.layouts.tracing.compilers.nvcc import target_of

SEED = 1
NAMES = (
    "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32",
    "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64",
    "mma.sync.aligned.m8n8k4.col.row.f32.f16.f16.f16",
    "mma.sync.aligned.m8n8k128.row.col.s32.b1.b1.s32.xor.popc",
    "mma.sync.aligned.m16n8k16.row.col.f16.e4m3.e5m2.f16",
    "mma.sp::ordered_metadata.sync.aligned.m16n8k16.row.col.f32.tf32.tf32.f32",
    "mma.sp::ordered_metadata.sync.aligned.m16n8k64.row.col.s32.s4.u4.s32",
    "wgmma.mma_async.sync.aligned.m64n8k16.f32.bf16.bf16",
    "wgmma.mma_async.sp.sync.aligned.m64n8k32.f16.f16.f16",
    "ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16",
    "stmatrix.sync.aligned.m8n8.x4.shared.b16",
    "tma swizzle=128",
    "wgmma descriptor MN 64B",
    "banks of ld.shared.b128",
    "banks of stmatrix.x2",
    "a sample with digits: index arithmetic",
)


def recorded_probes():
    return {probe.name: probe for probe in suite(find_arch("sm_90"), SEED) if probe.name in NAMES}


def main(path):
    card, probes, arrays = child.survey().card(0), recorded_probes(), {}
    kernels = [kernel for probe in probes.values() for kernel in probe.kernels()]
    with closing(Builder(child.compiler_for(target_of(find_arch(card.arch)), True), kernels)) as builder:
        for name in NAMES:
            for number, dump in enumerate(
                child.dumps_of(probes[name], builder, child.device_for(card), SEED)
            ):
                arrays |= {f"{name}|{number}|{part}": words for part, words in dump._asdict().items()}
            if isinstance(probes[name], ClockProbe):  # numpy's random streams may change between releases.
                arrays[f"{name}|patterns"] = probes[name].patterns()[0]
    np.savez_compressed(path, card=f"{card}, driver {card.driver}", **arrays)


if __name__ == "__main__":
    main(sys.argv[1])
