"""Profile random cp.async instructions on a Hopper GPU. It needs nvcc and ncu.

python tests/reference/record_cp_async.py SEED LAUNCHES > tests/reference/hopper-cp-async.json
"""

import csv
import json
import random
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

FORMS = (("ca", 4), ("ca", 8), ("ca", 16), ("cg", 16))
EACH = 256  # Instructions in a launch. They are unrolled, since the profiler counts by address.
COLUMNS = ("L1 Wavefronts Shared", "L2 Theoretical Sectors Global")

# The last operand, ignore-src, is always false. Without it the profiler gives 0 for a predicated cg.
PROGRAM = r"""
#include <cstdio>
extern __shared__ __align__(1024) char tile[];
__global__ void copies(const int2* lanes, const char* matrix, int zero) {
  unsigned base = __cvta_generic_to_shared(tile);
#pragma unroll
  for (int i = 0; i < EACH; i++) {
    int2 at = lanes[i * 32 + threadIdx.x];
    asm volatile("{.reg .pred on, skip; setp.ge.s32 on, %2, 0; setp.ne.s32 skip, %3, 0;"
                 "@on cp.async.CACHE.shared.global [%0], [%1], WIDTH, skip; cp.async.wait_all;}"
                 :: "r"(base + at.y), "l"(matrix + at.x), "r"(at.x), "r"(zero) : "memory");
    __syncwarp();
  }
}
int main() {
  static int2 given[EACH * 32];
  int2* lanes; char* matrix;
  cudaMalloc(&lanes, sizeof given); cudaMalloc(&matrix, 1 << 24);
  if (fread(given, sizeof given, 1, fopen("lanes", "rb")) != 1) return 1;
  cudaMemcpy(lanes, given, sizeof given, cudaMemcpyHostToDevice);
  copies<<<1, 32, 48 * 1024>>>(lanes, matrix, 0);
  return cudaDeviceSynchronize();
}
"""


def of_a_tile(rng, width):
    """Rows that are padded, swizzled and shifted, taken along or down."""
    row = rng.choice((16, 32, 48, 64, 64, 96, 128, 128, 128, 192, 256, 512))
    pitch = rng.choice((row, 1024, 4096, row + width * rng.randrange(24)))
    stride = row + rng.choice((0, 0, 16, 32, width * rng.randrange(16)))
    start, base = (rng.choice((0, 0, width * rng.randrange(32))) for _ in "gs")
    first, down, mask = rng.randrange(16), rng.choice((0, 0, 0, 4, 8, 32)), rng.choice((0, 0, 1, 3, 7))
    lanes = []
    for lane in range(32):
        across = row // width
        line, place = (lane % down, lane // down % across) if down else divmod(lane, across)
        shared = (first + line) * stride + place * width
        lanes.append((start + line * pitch + place * width, base + (shared ^ (shared >> 7 & mask) << 4)))
    return lanes


def scattered(rng, width):
    """Different vectors from a few lines to a few lines."""
    sides = (rng.sample(range(0, max(32 * width, rng.choice((256, 512, 1024))), width), 32) for _ in "gs")
    return list(zip(*sides, strict=True))


def pattern(rng, width):
    lanes = rng.choice((of_a_tile, of_a_tile, scattered))(rng, width)
    if rng.random() < 0.1:
        kept = rng.randrange(32)
        lanes = [lanes[lane & kept] for lane in range(32)]
    if rng.random() < 0.1:
        rng.shuffle(lanes)
    active = rng.sample(range(32), rng.choice((32, 32, 32, rng.randrange(1, 32))))
    return [pair if lane in active else (-1, -1) for lane, pair in enumerate(lanes)]


def run(*command, folder=None):
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def record(rng, cache, width, launches, folder):
    source = PROGRAM.replace("EACH", str(EACH)).replace("CACHE", cache).replace("WIDTH", str(width))
    (folder / "copies.cu").write_text(source)
    run("nvcc", "-arch=sm_90a", "copies.cu", "-o", "copies", folder=folder)
    for _ in range(launches):
        patterns = [pattern(rng, width) for _ in range(EACH)]
        (folder / "lanes").write_bytes(b"".join(struct.pack("2i", *at) for one in patterns for at in one))
        options = "--clock-control none --section SourceCounters --page source --csv --print-units base"
        rows = list(csv.reader(run("ncu", *options.split(), "./copies", folder=folder).splitlines()))
        head = next(row for row in rows if row[:1] == ["Address"])
        copies = [row for row in rows if row[1:] and "LDGSTS" in row[1]][:EACH]
        for lanes, row in zip(patterns, copies, strict=True):
            sides = (" ".join("-" if at < 0 else str(at) for at in side) for side in zip(*lanes, strict=True))
            yield [cache, width, *sides, *(int(row[head.index(name)]) for name in COLUMNS)]


def main(seed, launches):
    rng = random.Random(seed)
    with tempfile.TemporaryDirectory() as folder:
        cases = [case for form in FORMS for case in record(rng, *form, launches, Path(folder))]
    card = run("nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader").strip()
    profiler = run("ncu", "--version").splitlines()[-1]
    source = f"{card}, Nsight Compute {profiler}; global and shared addresses, then {' and '.join(COLUMNS)}"
    lines = ",\n".join(json.dumps(case, separators=(",", ":")) for case in cases)
    remake = [
        "On a Hopper card with nvcc and ncu:",
        f"python tests/reference/record_cp_async.py {seed} {launches} > tests/reference/hopper-cp-async.json",
    ]
    print(f'{{"remake": {json.dumps(remake, indent=1)},')
    print(f'"sources": [\n {json.dumps(source)}\n],\n"cases": [\n{lines}\n]}}')


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
