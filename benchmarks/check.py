"""From PTX to a kernel's whole report, beside ptxas, which assembles the same PTX."""

import statistics
import sys
from functools import partial
from pathlib import Path

from timing import medians, verdict

import tilescope as ts
from tilescope.layouts.analysis.check.stored import report_json
from tilescope.layouts.tracing.compilers import ptxas

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.kernels import CASES

# The most work that a 128x128 tile can be: every product is a scalar instruction.
SCALAR_GEMM = """
extern "C" __global__ void gemm(const float* A, const float* B, float* C, int K) {
    __shared__ __align__(16) float As[8][132], Bs[8][128];
    int t = threadIdx.x, row = t / 16 * 8, col = t % 16 * 8;
    float sum[8][8] = {};
    for (int k0 = 0; k0 < K; k0 += 8) {
        for (int i = t; i < 1024; i += 256) {
            As[i % 8][i / 8] = A[i / 8 * K + k0 + i % 8];
            Bs[i / 128][i % 128] = B[k0 * 128 + i];
        }
        __syncthreads();
        for (int k = 0; k < 8; ++k)
            for (int i = 0; i < 8; ++i)
                for (int j = 0; j < 8; ++j) sum[i][j] += As[k][row + i] * Bs[k][col + j];
        __syncthreads();
    }
    for (int i = 0; i < 8; ++i)
        for (int j = 0; j < 8; ++j) C[(row + i) * 128 + col + j] = sum[i][j];
}
"""


def report(text: str, block: object, args: object) -> str:
    """With its fixes, and with nothing remembered of ptxas."""
    ptxas._assembled.cache_clear()
    return report_json(ts.check(text, block=block, args=args))


def scalar_args(k: int) -> list[object]:
    return [f"128x{k} f32", f"{k}x128 f32", "128x128 f32", k]


def timed(text: str, entry: str, block: object, args: object) -> list[float]:
    return medians(3, partial(report, text, block, args), partial(ptxas.machine_code, text, entry, "sm_90a"))


def main() -> bool:
    times = {
        name: timed(case["text"], case["kernel"], case["block"], case["args"]) for name, case in CASES.items()
    }
    ours, theirs = map(statistics.median, zip(*times.values(), strict=True))
    met = verdict(
        ours < 0.3, f"the median of {len(times)} kernels: {ours:.2f} s, ptxas {theirs:.2f} s (target 0.3 s)"
    )
    scalar = ts.check(SCALAR_GEMM, block=256, args=scalar_args(8)).listing.text
    gemms = {
        "wgmma": times["triton_matmul_128x128x64_f16_s3"],
        "fma": timed(scalar, "gemm", 256, scalar_args(256)),
    }
    for name, (ours, theirs) in gemms.items():
        met &= verdict(ours < 3, f"128x128x256 by {name}: {ours:.2f} s, ptxas {theirs:.2f} s (target 3 s)")
    depths = (128, 256, 512)
    counts = [ts.check(scalar, block=256, args=scalar_args(k)).instructions for k in depths]
    seconds = medians(3, *(partial(report, scalar, 256, scalar_args(k)) for k in depths))
    each = [1e6 * taken / count for taken, count in zip(seconds, counts, strict=True)]
    figures = ", ".join(f"{micro:.0f} µs at {count:,}" for micro, count in zip(each, counts, strict=True))
    return (
        verdict(each[-1] < 1.25 * each[0], f"an instruction takes {figures} (target: no more with more)")
        and met
    )


if __name__ == "__main__":
    sys.exit(not main())
